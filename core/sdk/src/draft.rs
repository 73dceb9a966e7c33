//! An instruction that is being put together.

use crate::{InstRef, Operands, Target};
use mirplug_abi::*;

/// An instruction for [`Function::insert`](crate::Function::insert) or [`Function::replace`](crate::Function::replace).
/// The implicit registers that its opcode declares are added for it, and all implicit registers go last.
///
/// ```
/// # use mirplug_sdk::prelude::*;
/// # fn example(f: &mut Function, inc: Inst, add: Opcode, counter: Reg) -> Result {
/// // From nothing:
/// f.insert(At::Before(inc), Draft::new(add).def(counter).read(counter).imm(1))?;
/// // From another instruction:
/// f.replace(inc, Draft { opcode: add, ..Draft::copy_of(f.inst(inc)) }.imm(1))
/// # }
/// ```
#[derive(Clone, Debug)]
#[must_use]
#[doc(alias = "BuildMI", alias = "MachineInstrBuilder")]
pub struct Draft {
    /// What it does.
    pub opcode: Opcode,
    /// Its flags.
    pub flags: InstFlags,
    /// Its operands, results first.
    pub operands: Operands,
    /// Its memory operands.
    pub accesses: Vec<MemoryAccess>,
    /// Its source location, unless that is left to its place.
    pub debug_location: Option<Name>,
}

impl Draft {
    /// An instruction with no operands yet.
    #[inline]
    pub fn new(opcode: Opcode) -> Self {
        Self {
            opcode,
            flags: InstFlags::NONE,
            operands: Operands::default(),
            accesses: Vec::new(),
            debug_location: None,
        }
    }

    /// A copy of an instruction, to change.
    #[inline]
    pub fn copy_of(inst: InstRef) -> Self {
        Self {
            opcode: inst.opcode(),
            flags: inst.flags().without(InstFlags::BUNDLED),
            operands: inst.operands().into(),
            accesses: inst.accesses().to_vec(),
            debug_location: Some(inst.debug_location()),
        }
    }

    /// Adds a result.
    #[inline]
    pub fn def(self, reg: impl Into<Reg>) -> Self {
        self.operand(Operand::def(reg))
    }

    /// Adds a register to read.
    #[inline]
    pub fn read(self, reg: impl Into<Reg>) -> Self {
        self.operand(Operand::read(reg))
    }

    /// Adds a register that it reads, though its opcode does not say so.
    pub fn implicit_read(self, reg: impl Into<Reg>) -> Self {
        self.operand(Operand::read(reg).with_flags(RegFlags::IMPLICIT))
    }

    /// Adds a register that it writes, though its opcode does not say so.
    pub fn implicit_def(self, reg: impl Into<Reg>) -> Self {
        self.operand(Operand::def(reg).with_flags(RegFlags::IMPLICIT))
    }

    /// Adds an immediate.
    #[inline]
    pub fn imm(self, value: i64) -> Self {
        self.operand(Operand::imm(value))
    }

    /// Adds any operand.
    #[inline]
    pub fn operand(mut self, operand: Operand) -> Self {
        self.operands.push(operand);
        self
    }

    /// Adds several operands.
    #[inline]
    pub fn operands(mut self, operands: impl IntoIterator<Item = Operand>) -> Self {
        self.operands.extend(operands);
        self
    }

    /// Adds a memory operand.
    pub fn access(mut self, access: MemoryAccess) -> Self {
        self.accesses.push(access);
        self
    }

    /// Adds flags.
    #[inline]
    pub fn flags(mut self, flags: InstFlags) -> Self {
        self.flags |= flags;
        self
    }

    pub(crate) fn complete(&mut self, target: &Target, neighbour: Option<InstRef>) {
        self.debug_location = self.debug_location.or(neighbour.map(InstRef::debug_location));

        // Inline assembly counts its operands, implicit or not.
        if !self.operands.is_sorted_by_key(|operand| operand.is_implicit())
            && !matches!(self.opcode, Opcode::INLINEASM | Opcode::INLINEASM_BR)
        {
            self.operands.sort_by_key(|operand| operand.is_implicit());
        }
        // LLVM wants the declared registers before any others.
        let mut place = self.operands.iter().rposition(|operand| !operand.is_implicit()).map_or(0, |last| last + 1);
        let written = target.implicit_defs(self.opcode).iter().map(|&reg| Operand::def(reg));
        for declared in written.chain(target.implicit_uses(self.opcode).iter().map(|&reg| Operand::read(reg))) {
            let stands_for_it = |given: &Operand| {
                given.is_implicit()
                    && given.is_def() == declared.is_def()
                    && target.overlap(Reg(given.id), Reg(declared.id))
            };
            match self.operands.iter().position(stands_for_it) {
                Some(index) => place = place.max(index + 1),
                None => {
                    self.operands.insert(place, declared.with_flags(RegFlags::IMPLICIT));
                    place += 1;
                }
            }
        }
    }

    #[inline]
    pub(crate) fn spec(&self) -> InstSpec<'_> {
        InstSpec {
            operands: Array::new(&self.operands),
            accesses: Array::new(&self.accesses),
            opcode: self.opcode,
            flags: self.flags,
            debug_location: self.debug_location.unwrap_or_default(),
        }
    }
}
