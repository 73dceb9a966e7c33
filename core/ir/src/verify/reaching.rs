//! What live intervals need outside SSA form: a definition on each path to a read. LLVM does not check that as it
//! computes them.

use super::Fault;
use crate::Function;
use mirplug_abi::{Block, Inst, Operand, RegFlags, SubReg, VReg};

pub(super) fn check(f: &Function) -> Result<(), Fault> {
    let mut reads = reads_from_other_blocks(f);
    reads.sort_by_key(|&(vreg, _)| vreg);
    // For each block, the last register that was found to be defined at its end, or is being looked for before it.
    let mut settled = vec![VReg::NONE; f.block_count()];
    let mut pending = Vec::new();
    for reads in reads.chunk_by(|one, other| one.0 == other.0) {
        f.chain(f.vreg(reads[0].0).first_def).for_each(|(def, _)| settled[f.inst(def).block.index()] = reads[0].0);
        for &(vreg, inst) in reads {
            pending.push(f.inst(inst).block);
            while let Some(block) = pending.pop() {
                if block == f.entry {
                    let message = format!("{} is read, but some path to here does not define it", f.reg_name(vreg));
                    return Err(Fault { block: f.inst(inst).block, inst: Some(inst), message });
                }
                let predecessors = f.block_detail(block).predecessors.iter();
                pending.extend(predecessors.filter(|from| std::mem::replace(&mut settled[from.index()], vreg) != vreg));
            }
        }
    }
    Ok(())
}

/// The first read of each register in each block, if no definition there comes before it.
fn reads_from_other_blocks(f: &Function) -> Vec<(VReg, Inst)> {
    let (mut reads, mut seen_in) = (Vec::new(), vec![Block::NONE; f.vregs().len()]);
    for inst in f.all_insts().filter(|&inst| !f.inst(inst).opcode.is_debug()) {
        let (block, operands) = (f.inst(inst).block, f.operands(inst));
        for vreg in operands.iter().filter(|operand| is_read(operand)).filter_map(|operand| operand.vreg()) {
            if std::mem::replace(&mut seen_in[vreg.index()], block) != block {
                reads.push((vreg, inst));
            }
        }
        let defs = operands.iter().filter(|operand| operand.is_def()).filter_map(|operand| operand.vreg());
        defs.for_each(|vreg| seen_in[vreg.index()] = block);
    }
    reads
}

/// A write of a part keeps the rest, unless it is marked `undef`.
fn is_read(operand: &Operand) -> bool {
    !operand.reg_flags().has(RegFlags::UNDEF | RegFlags::INTERNAL)
        && (!operand.is_def() || operand.sub_reg() != SubReg::NONE)
}
