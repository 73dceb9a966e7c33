//! How many registers the virtual ones take up, and how many waves of a GPU that leaves room for.

use crate::cpu::members;
use mirplug_abi::*;
use mirplug_ir::Function;
use std::collections::HashMap;

/// For each live register, a bit for each part that is as large as one of the class in question.
type Live = HashMap<VReg, u64>;

struct Meter<'f> {
    f: &'f Function,
    unit: u32,
    /// By class: whether its registers are made of those in question.
    competes: Vec<bool>,
}

impl Meter<'_> {
    fn parts(&self, operand: Operand) -> Option<(VReg, u64)> {
        let (vreg, target) = (operand.vreg()?, self.f.target());
        let class = Some(self.f.vreg(vreg).class).filter(|class| self.competes.get(class.index()) == Some(&true))?;
        let part = target.subregs.get(operand.sub_reg().index()).filter(|part| part.bits != 0);
        let (offset, bits) = part.map_or((0, target.class_info(class).bits), |part| (part.offset, part.bits));
        let (first, end) = ((offset / self.unit).min(63), (offset + bits).div_ceil(self.unit).clamp(1, 64));
        Some((vreg, u64::MAX >> (64 - end) & u64::MAX << first))
    }

    /// What is live at the start of a block. `seen` gets each instruction's pressure.
    fn walk(&self, block: Block, entering: &[Live], mut seen: impl FnMut(Inst, u32)) -> Live {
        let (f, mut live) = (self.f, Live::new());
        for &next in &f.block_detail(block).successors {
            let phis = f.insts(next).take_while(|&inst| f.inst(inst).opcode.is_phi());
            let fed = phis
                .flat_map(|phi| f.operands(phi).get(1..).unwrap_or_default().chunks(2))
                .filter(|it| it.get(1) == Some(&Operand::block(block)));
            let passed = entering[next.index()].iter().map(|(&vreg, &parts)| (vreg, parts));
            passed
                .chain(fed.filter_map(|pair| self.parts(pair[0])))
                .for_each(|(vreg, parts)| *live.entry(vreg).or_default() |= parts);
        }
        let mut count: u32 = live.values().map(|parts| parts.count_ones()).sum();
        for inst in std::iter::successors(f.block(block).last.get(), |&inst| f.inst(inst).prev.get()) {
            let operands = if f.inst(inst).opcode.is_debug() { &[] } else { f.operands(inst) };
            let mut after = count;
            for (vreg, written) in operands.iter().filter(|it| it.is_def()).filter_map(|&it| self.parts(it)) {
                let own = live.entry(vreg).or_default();
                // A result that nothing reads still needs a register.
                after += (written & !*own).count_ones();
                count -= (written & *own).count_ones();
                *own &= !written;
            }
            let is_read =
                |it: &&Operand| it.is_use() && !it.reg_flags().has(RegFlags::UNDEF) && !f.inst(inst).opcode.is_phi();
            for (vreg, read) in operands.iter().filter(is_read).filter_map(|&it| self.parts(it)) {
                let own = live.entry(vreg).or_default();
                count += (read & !*own).count_ones();
                *own |= read;
            }
            seen(inst, after.max(count));
        }
        live.retain(|_, parts| *parts != 0);
        live
    }
}

/// Indexed by instruction: the most registers of a class that are taken up just before or after it.
pub fn pressure(f: &Function, class: RegClass) -> Vec<u32> {
    let target = f.target();
    let mut is_own = vec![false; usize::from(u16::MAX) + 1];
    members(f, class).flat_map(|reg| target.units_of(reg)).for_each(|&unit| is_own[usize::from(unit)] = true);
    let mut competes = vec![false; target.classes.len()];
    let mut used: Vec<_> = f.vregs().iter().map(|vreg| vreg.class).filter(|it| it.index() < competes.len()).collect();
    used.sort_unstable();
    used.dedup();
    for other in used {
        competes[other.index()] =
            members(f, other).flat_map(|reg| target.units_of(reg)).any(|&it| is_own[usize::from(it)]);
    }
    let meter = Meter { f, unit: target.class_info(class).bits.max(1), competes };
    let mut entering = vec![Live::new(); f.block_count()];
    let mut all = vec![0; f.view(Stage::NONE).insts.len()];
    loop {
        let mut is_settled = true;
        for &block in f.flow().order.iter().rev() {
            let live = meter.walk(block, &entering, |inst, count| all[inst.index()] = count);
            is_settled &= std::mem::replace(&mut entering[block.index()], live) == entering[block.index()];
        }
        if is_settled {
            return all;
        }
    }
}

/// The waves in a SIMD that so many VGPRs leave room for, by the sizes in AMD's instruction set manuals.
pub fn occupancy(f: &Function, vgprs: u32) -> u32 {
    let has = |feature| f.target().has_feature(feature);
    // A register file holds twice as many registers for waves that are half as wide.
    let narrow = if has("wavefrontsize64") { 1 } else { 2 };
    let (file, granule, most) = match () {
        () if f.target().arch.as_str() != "amdgcn" => return 0,
        () if has("gfx90a-insts") => (512, 8, 8),
        () if has("1536-physical-vgprs") || has("allocate1_5xvgprs") => (768 * narrow, 12 * narrow, 16),
        () if has("gfx10-3-insts") => (512 * narrow, 8 * narrow, 16),
        () if has("gfx10-insts") => (512 * narrow, 4 * narrow, 20),
        () => (256, 4, 10),
    };
    (file / vgprs.clamp(1, file).next_multiple_of(granule)).clamp(1, most)
}
