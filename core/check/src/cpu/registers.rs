//! Where each register's bytes lie. A physical register is a part of a whole one, such as `$al` of `$rax`.

use super::isa::{Isa, register};
use super::lanes::WORD;
use hashbrown::HashMap;
use mirplug_abi::*;
use mirplug_ir::Function;
use mirplug_target::Subtarget;
use smallvec::SmallVec;

/// Something that holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Location {
    Whole(Reg),
    Virtual(VReg),
    /// Eight bytes that only the function itself can reach, by their number from the stack pointer on entry.
    StackWord(i64),
    /// All other memory.
    Memory,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    General,
    Vector,
    /// The flags, a mode, or some other register that is in no class of whole ones.
    Special,
}

/// The bytes that an operand names.
#[derive(Clone)]
pub(super) struct Part {
    /// Several for a tuple, which has equal shares of each; none for the zero register.
    pub locations: SmallVec<[Location; 1]>,
    pub start: usize,
    pub size: usize,
    pub kind: Kind,
    /// Whether it is one run of bytes, which a copy takes as they are.
    pub is_plain: bool,
}

/// The size given to a register that holds no data.
const SPECIAL_SIZE: usize = 2;

pub(super) struct Registers {
    pub isa: Isa,
    pub target: &'static Subtarget,
    pub stack_pointer: Reg,
    pub frame_pointer: Reg,
    pub link: Reg,
    /// The halves of a GPU's mask of active lanes.
    pub exec: Vec<Reg>,
    zero: Reg,
    wholes: Vec<(Reg, Kind)>,
    parts: HashMap<Reg, Part>,
    kinds: HashMap<RegClass, Kind>,
    /// For each whole register that either function names, the most bytes that it does.
    pub sizes: std::collections::BTreeMap<Reg, usize>,
}

pub(super) fn members(target: &Subtarget, class: RegClass) -> impl Iterator<Item = Reg> {
    (1..target.registers.len() as u32).map(Reg).filter(move |&reg| target.class_contains(class, reg))
}

/// Only x86's `$ah` and its like do not start where their whole register does.
pub(super) fn first_byte(target: &Subtarget, reg: Reg) -> usize {
    target.find(Namespace::CLASS, "gr8_abcd_h").is_some_and(|it| target.class_contains(RegClass(it as u16), reg)).into()
}

impl Registers {
    pub fn new(isa: Isa, functions: [&Function; 2]) -> Self {
        let target = functions[0].target();
        let [stack_pointer, frame_pointer, link, zero] = isa.special_registers().map(|name| register(target, name));
        let kinds = [Kind::General].into_iter().chain(std::iter::repeat(Kind::Vector));
        let classes = isa.whole_classes().iter().filter_map(|name| target.find(Namespace::CLASS, name)).zip(kinds);
        let wholes =
            classes.flat_map(|(class, kind)| members(target, RegClass(class as u16)).map(move |reg| (reg, kind)));
        let (mut wholes, parts, sizes) = (Vec::from_iter(wholes), HashMap::new(), Default::default());
        let on_gpu =
            |names: &[&str]| Vec::from_iter(names.iter().filter(|_| isa == Isa::Amdgcn).map(|it| register(target, it)));
        // A pair has its low half first, though LLVM numbers these after the high ones.
        let lows = on_gpu(&["exec_lo", "vcc_lo", "flat_scr_lo", "xnack_mask_lo", "tba_lo", "tma_lo"]);
        wholes.sort_by_key(|(whole, _)| !lows.contains(whole));
        let (exec, derived) = (on_gpu(&["exec_lo", "exec_hi"]), on_gpu(&["src_scc", "src_vccz", "src_execz"]));
        let mut registers = Self {
            isa,
            target,
            stack_pointer,
            frame_pointer,
            link,
            exec,
            zero,
            wholes,
            parts,
            kinds: HashMap::new(),
            sizes,
        };
        for class in functions.into_iter().flat_map(Function::vregs).map(|vreg| vreg.class) {
            if !registers.kinds.contains_key(&class) {
                let kind = members(target, class).next().map(|first| registers.locate(first).kind);
                registers.kinds.extend(kind.map(|kind| (class, kind)));
            }
        }
        let named = functions.into_iter().flat_map(|f| f.all_insts().flat_map(|inst| f.operands(inst)));
        let named = named.filter_map(|operand| operand.reg());
        for reg in named.chain([stack_pointer, link]).chain(registers.exec.clone()).filter(|reg| reg.is_physical()) {
            if !registers.parts.contains_key(&reg) {
                let part = registers.locate(reg);
                if isa == Isa::Amdgcn && (!part.is_plain || derived.contains(&reg)) {
                    continue;
                }
                for &location in &part.locations {
                    let (Location::Whole(whole), share) = (location, part.size / part.locations.len()) else {
                        continue;
                    };
                    let size = registers.sizes.entry(whole).or_insert(if part.kind == Kind::Special {
                        0
                    } else {
                        isa.word_bytes()
                    });
                    *size = (part.start + share).max(*size);
                }
                registers.parts.insert(reg, part);
            }
        }
        registers
    }

    pub fn locate(&self, reg: Reg) -> Part {
        let target = self.target;
        let classes = (1..target.classes.len() as u16).map(RegClass).filter(|&class| target.class_contains(class, reg));
        let size = classes.map(|class| target.class_info(class).bits.div_ceil(8) as usize).max().unwrap_or(0);
        let wholes: Vec<_> = self.wholes.iter().filter(|(whole, _)| target.overlap(*whole, reg)).collect();
        let Some(&&(first, kind)) = wholes.first() else {
            // Such registers may overlap too, and the first of them then stands for all.
            let first =
                (1..reg.0).map(Reg).find(|&other| target.units_of(other) == target.units_of(reg)).unwrap_or(reg);
            let size = if reg == target.flags_register { SPECIAL_SIZE } else { size.max(SPECIAL_SIZE) };
            return Part {
                locations: [Location::Whole(first)].into(),
                start: 0,
                size,
                kind: Kind::Special,
                is_plain: true,
            };
        };
        let (own, all) = (target.units_of(reg), target.units_of(first));
        let locations =
            wholes.iter().filter(|_| first != self.zero).map(|(whole, _)| Location::Whole(*whole)).collect();
        if self.isa == Isa::Amdgcn {
            let units: usize = wholes.iter().map(|(whole, _)| target.units_of(*whole).len()).sum();
            return Part { locations, start: 0, size: WORD * wholes.len(), kind, is_plain: units == own.len() };
        }
        let is_plain = own.iter().all(|unit| all.contains(unit));
        Part { locations, start: first_byte(target, reg), size: size.max(wholes.len()), kind, is_plain }
    }

    /// None if the operand is no register, or a part of one that is not a run of whole bytes.
    pub fn part(&self, f: &Function, operand: Operand) -> Option<Part> {
        let Some(vreg) = operand.vreg() else { return self.parts.get(&operand.reg()?).cloned() };
        let class = f.vreg(vreg).class;
        let kind = *self.kinds.get(&class)?;
        let size = self.target.class_info(class).bits.div_ceil(8) as usize;
        let span =
            operand.sub_reg().get().map_or(Some(0..size), |index| self.span(index).filter(|it| it.end <= size))?;
        Some(Part {
            locations: [Location::Virtual(vreg)].into(),
            start: span.start,
            size: span.len(),
            kind,
            is_plain: true,
        })
    }

    /// One that either function names, or the stack pointer or the link register.
    pub fn physical(&self, reg: Reg) -> &Part {
        &self.parts[&reg]
    }

    /// Whether a write of a register may leave some of its lanes.
    pub fn has_lanes(&self, whole: Reg) -> bool {
        self.isa == Isa::Amdgcn && self.wholes.contains(&(whole, Kind::Vector))
    }

    pub fn span(&self, index: SubReg) -> Option<std::ops::Range<usize>> {
        let info =
            self.target.subregs.get(index.index()).filter(|it| it.bits != 0 && (it.bits | it.offset) % 8 == 0)?;
        Some(info.offset as usize / 8..(info.offset + info.bits) as usize / 8)
    }

    pub fn is_zero(&self, operand: Operand) -> bool {
        operand
            .reg()
            .is_some_and(|reg| reg.is_physical() && self.zero != Reg::NONE && self.target.overlap(reg, self.zero))
    }

    /// For each whole register that holds data, how many of its bytes a call with this mask leaves alone.
    pub fn preserved_by(&self, mask: &str) -> Option<Vec<(Reg, usize)>> {
        let (target, set) = (self.target, SetId(self.target.find(Namespace::MASK, mask)? as u16));
        let kept: Vec<Reg> =
            (1..target.registers.len()).filter(|&it| target.set_contains(set, it)).map(|it| Reg(it as u32)).collect();
        let bytes = |whole| {
            let parts = kept.iter().filter(|&&reg| target.overlap(reg, whole)).map(|&reg| self.locate(reg));
            parts.filter(|part| part.is_plain && part.start == 0).map(|part| part.size).max().unwrap_or(0)
        };
        let holds_data =
            |whole: &Reg| self.wholes.iter().any(|(own, _)| own == whole) || *whole == target.flags_register;
        let is_lost =
            |whole: &Reg| if self.isa == Isa::Amdgcn { !self.exec.contains(whole) } else { holds_data(whole) };
        let lost = self.sizes.keys().copied().filter(|whole| is_lost(whole) && *whole != self.stack_pointer);
        Some(lost.map(|whole| (whole, bytes(whole))).collect())
    }
}
