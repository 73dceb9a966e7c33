//! What is known at one point.

use super::unwind::Table;
use crate::cpu::Roles;
use mirplug_abi::*;
use mirplug_ir::Function;
use smallvec::SmallVec;
use std::rc::Rc;

/// The registers whose values the caller wants back.
pub(crate) struct Tracked {
    pub roles: Roles,
    pub saved: Vec<Reg>,
    /// Those of them that the function has for its own, or its convention lets it spoil.
    pub reserved: Vec<Reg>,
}

impl Tracked {
    pub fn of(f: &Function, roles: Roles) -> Self {
        let convention = f.convention().cloned().or_else(|| f.target().convention()).unwrap_or_default();
        let mut saved = [&convention.callee_saved[..], &[roles.link, roles.frame_pointer]].concat();
        saved.sort_unstable();
        saved.dedup();
        let is_kept = |&reg: &Reg| match reg {
            _ if reg == roles.frame_pointer => {
                f.convention().is_some_and(|it| !it.reserves(reg) && !it.callee_saved.contains(&reg))
            }
            _ => convention.reserves(reg) && reg != roles.link,
        };
        Self { roles, reserved: saved.iter().copied().filter(is_kept).collect(), saved }
    }

    pub fn overlaps(&self, f: &Function, reg: Reg) -> bool {
        self.saved.iter().chain([&self.roles.stack_pointer]).any(|&own| f.target().overlap(own, reg))
    }
}

/// An address that others are counted from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Anchor {
    /// The caller's stack pointer.
    Cfa,
    /// The stack pointer after an instruction that cannot be followed.
    After(Inst),
    /// The stack pointer at a block whose predecessors disagree.
    Entering(Block),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Value {
    Offset(Anchor, i64),
    /// The same, shifted left by no more bits than an address has to spare.
    Shifted(Anchor, i64, i64),
    Constant(i64),
    /// What a register held on entry.
    Callers(Reg),
}

impl Value {
    pub fn plus(self, bytes: i64) -> Option<Self> {
        match self {
            Self::Offset(anchor, offset) => Some(Self::Offset(anchor, offset.wrapping_add(bytes))),
            Self::Constant(value) => Some(Self::Constant(value.wrapping_add(bytes))),
            Self::Callers(_) | Self::Shifted(..) => (bytes == 0).then_some(self),
        }
    }
}

#[derive(Clone)]
pub(crate) struct State {
    pub tracked: Rc<Tracked>,
    pub regs: SmallVec<[(Reg, Value); 8]>,
    /// The words, by their distance from the CFA, that hold the caller's value of a register.
    pub slots: SmallVec<[(i64, Reg); 8]>,
    pub table: Table,
}

impl State {
    pub fn unknown(tracked: &Rc<Tracked>) -> Self {
        Self { tracked: tracked.clone(), regs: SmallVec::new(), slots: SmallVec::new(), table: Table::default() }
    }

    pub fn on_entry(tracked: &Rc<Tracked>) -> Self {
        let (roles, mut state) =
            (tracked.roles, Self { table: Table::on_entry(tracked.roles), ..Self::unknown(tracked) });
        let is_pushed = |reg| reg == roles.link && roles.call_bytes() != 0;
        state.regs.push((roles.stack_pointer, Value::Offset(Anchor::Cfa, -roles.call_bytes())));
        state.regs.extend(tracked.saved.iter().filter(|&&reg| !is_pushed(reg)).map(|&reg| (reg, Value::Callers(reg))));
        state.slots.extend(is_pushed(roles.link).then_some((-roles.call_bytes(), roles.link)));
        state
    }

    pub fn value(&self, reg: Reg) -> Option<Value> {
        self.regs.iter().find(|(own, _)| *own == reg).map(|&(_, value)| value)
    }

    pub fn distance_to_cfa(&self, reg: Reg) -> Option<i64> {
        if let Some(Value::Offset(Anchor::Cfa, offset)) = self.value(reg) { Some(-offset) } else { None }
    }

    pub fn may_be_at_entry_depth(&self) -> bool {
        let roles = self.tracked.roles;
        self.distance_to_cfa(roles.stack_pointer).is_none_or(|distance| distance == roles.call_bytes())
    }

    /// Keeps what `other` agrees with, and says whether that is less. The directives stay those of the first path.
    pub fn meet(&mut self, other: &Self, block: Block) -> bool {
        let (stack, before) = (self.tracked.roles.stack_pointer, (self.regs.clone(), self.slots.len()));
        self.regs.retain(|(reg, value)| {
            let agrees = other.value(*reg) == Some(*value);
            if !agrees && *reg == stack {
                *value = Value::Offset(Anchor::Entering(block), 0);
            }
            agrees || *reg == stack
        });
        self.slots.retain(|slot| other.slots.contains(slot));
        before != (self.regs.clone(), self.slots.len())
    }

    /// An edit that only writes other registers is not taken as a reason to look again.
    pub fn forget_scratch(&mut self) {
        let tracked = &self.tracked;
        self.regs.retain(|(reg, _)| *reg == tracked.roles.stack_pointer || tracked.saved.contains(reg));
    }

    /// A way to an address, through a register that a pass will not overwrite.
    pub fn reach(&self, anchor: Anchor, offset: i64) -> Option<Location> {
        let roles = self.tracked.roles;
        [roles.stack_pointer, roles.frame_pointer].iter().chain(&self.tracked.reserved).find_map(|&reg| {
            match self.value(reg) {
                Some(Value::Offset(own, from)) if own == anchor => {
                    Some(Location { offset: offset - from, reg, in_memory: 1 })
                }
                _ => None,
            }
        })
    }

    /// Where the caller's value of a register is. A slot that is still on the stack is what the epilogue will read.
    pub fn find(&self, reg: Reg) -> Option<Location> {
        let depth = self.distance_to_cfa(self.tracked.roles.stack_pointer).unwrap_or(i64::MAX);
        let slot = self.slots.iter().find(|&&(offset, own)| own == reg && -offset <= depth);
        let holders = [reg].into_iter().chain(self.regs.iter().map(|&(holder, _)| holder));
        let holder = holders.into_iter().find(|&holder| self.value(holder) == Some(Value::Callers(reg)));
        slot.and_then(|&(offset, _)| self.reach(Anchor::Cfa, offset))
            .or(holder.map(|reg| Location { reg, ..Location::default() }))
    }
}
