//! Edits. Each checks its handles first, so a refused edit changes nothing.

use crate::blocks::List;
use crate::{Edit, Function};
use mirplug_abi::*;
use std::fmt;

/// All that an instruction is, apart from its place.
#[derive(Clone, Copy, Debug)]
pub struct NewInst<'a> {
    /// What it does.
    pub opcode: Opcode,
    /// Its flags.
    pub flags: InstFlags,
    /// Its operands, the implicit ones included.
    pub operands: &'a [Operand],
    /// Its memory operands.
    pub accesses: &'a [MemoryAccess],
    /// Its source location.
    pub debug_location: Name,
}

impl<'a> NewInst<'a> {
    /// An instruction with nothing but operands.
    pub fn new(opcode: Opcode, operands: &'a [Operand]) -> Self {
        Self { opcode, flags: InstFlags::NONE, operands, accesses: &[], debug_location: Name::NONE }
    }
}

/// Why an edit was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EditError(Box<str>);

impl fmt::Display for EditError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for EditError {}

pub(crate) type Result<T = ()> = std::result::Result<T, EditError>;

/// Refuses an edit.
#[cold]
pub fn refuse<T>(reason: impl fmt::Display) -> Result<T> {
    Err(EditError(reason.to_string().into()))
}

#[inline]
pub(crate) fn ensure(holds: bool, what: &str, number: impl Into<u64>) -> Result {
    #[cold]
    fn missing(what: &str, number: u64) -> EditError {
        EditError(format!("there is no {what} {number}").into())
    }
    if holds { Ok(()) } else { Err(missing(what, number.into())) }
}

impl Function {
    /// Makes a virtual register.
    #[inline]
    pub fn new_vreg(&mut self, class: RegClass, bank: Bank, ty: Type) -> Result<VReg> {
        self.check_constraint(class, bank, ty)?;
        if self.is_allocated {
            return refuse("registers have been allocated, so there can be no new virtual one");
        }
        let number = self.next_vreg_number;
        self.next_vreg_number = number.checked_add(1).ok_or_else(|| EditError("out of register numbers".into()))?;
        let vreg = VReg(self.vregs.len() as u32);
        self.vregs.push(VRegRecord { class, bank, ty, number, ..VRegRecord::default() });
        self.journal.push(Edit::NewVReg(vreg));
        Ok(vreg)
    }

    /// Changes what a virtual register can hold.
    pub fn constrain(&mut self, vreg: VReg, class: RegClass, bank: Bank, ty: Type) -> Result {
        ensure(vreg.index() < self.vregs.len(), "virtual register with handle", vreg.0)?;
        self.check_constraint(class, bank, ty)?;
        let record = &mut self.vregs[vreg.index()];
        self.journal.push(Edit::Constrain { vreg, class: record.class, bank: record.bank, ty: record.ty });
        (record.class, record.bank, record.ty) = (class, bank, ty);
        Ok(())
    }

    /// Makes an instruction. Within a bundle, it joins the bundle.
    #[inline]
    pub fn insert(&mut self, at: Position, new: &NewInst) -> Result<Inst> {
        self.check_position(at)?;
        self.check_new(new)?;
        let inst = self.add(at, &NewInst { flags: self.bundling_at(at, new.flags), ..*new });
        self.journal.push(Edit::Insert(inst));
        Ok(inst)
    }

    /// Rewrites an instruction in place. It keeps its handle, its bundle and its annotations.
    pub fn replace(&mut self, inst: Inst, new: &NewInst) -> Result {
        self.check_inst(inst)?;
        self.check_new(new)?;
        let old = *self.inst(inst);
        let flags = new.flags.without(InstFlags::BUNDLED) | (old.flags & InstFlags::BUNDLED);
        self.unlink_operands(inst);
        let record = self.store(inst, &NewInst { flags, ..*new });
        self.insts[inst.index()] = InstRecord { block: old.block, prev: old.prev, next: old.next, ..record };
        self.journal.push(Edit::Replace { inst, old });
        Ok(())
    }

    /// Changes one operand.
    pub fn set_operand(&mut self, inst: Inst, index: u32, operand: Operand) -> Result {
        self.check_inst(inst)?;
        ensure(index < self.inst(inst).operand_count, "operand with index", index)?;
        self.check_operand(&operand)?;
        let old = self.swap_operand(inst, index, operand);
        if old != operand {
            self.journal.push(Edit::SetOperand { inst, index, old });
        }
        Ok(())
    }

    /// Makes the operands in a chain, such as that of a register's uses, into what `change` gives for each.
    pub fn rewrite_chain(&mut self, first: Slot, change: impl Fn(Operand) -> Operand) -> Result {
        let slots: Vec<Slot> = std::iter::successors(first.get(), |slot| self.links[slot.index()].next.get()).collect();
        slots.into_iter().try_for_each(|slot| {
            let inst = self.links[slot.index()].inst;
            self.set_operand(inst, slot.0 - self.inst(inst).first_operand, change(self.operands[slot.index()]))
        })
    }

    /// Drops the `killed` flags of a virtual register.
    pub fn clear_kills(&mut self, vreg: VReg) -> Result {
        self.rewrite_chain(self.vreg(vreg).first_use, |operand| operand.without_flags(RegFlags::KILLED))
    }

    /// Moves an instruction. It leaves its bundle, and joins any that it lands in.
    pub fn relocate(&mut self, inst: Inst, to: Position) -> Result {
        self.check_inst(inst)?;
        self.check_position(to)?;
        if to.before != inst {
            self.leave_bundle(inst);
            self.set_flags(inst, self.bundling_at(to, self.inst(inst).flags.without(InstFlags::BUNDLED)));
            let from = self.detach(inst);
            self.attach(inst, to);
            self.journal.push(Edit::Relocate { inst, from });
        }
        Ok(())
    }

    /// Removes an instruction.
    #[inline]
    pub fn erase(&mut self, inst: Inst) -> Result {
        self.check_inst(inst)?;
        self.leave_bundle(inst);
        self.unlink_operands(inst);
        let from = self.detach(inst);
        self.journal.push(Edit::Erase { inst, from });
        Ok(())
    }

    /// Joins an instruction to the bundle of the one before it, or parts them.
    pub fn set_bundled(&mut self, inst: Inst, bundled: bool) -> Result {
        self.check_inst(inst)?;
        let InstRecord { flags, prev, .. } = *self.inst(inst);
        if bundled && prev == Inst::NONE {
            return refuse("a block cannot start inside a bundle");
        }
        self.set_flags(inst, if bundled { flags | InstFlags::BUNDLED } else { flags.without(InstFlags::BUNDLED) });
        Ok(())
    }

    pub(crate) fn swap_record(&mut self, inst: Inst, record: InstRecord) {
        self.unlink_operands(inst);
        let InstRecord { block, prev, next, .. } = *self.inst(inst);
        self.insts[inst.index()] = InstRecord { block, prev, next, ..record };
        self.link_operands(inst);
    }

    pub(crate) fn swap_operand(&mut self, inst: Inst, index: u32, operand: Operand) -> Operand {
        let InstRecord { first_operand, opcode, .. } = *self.inst(inst);
        let slot = Slot(first_operand + index);
        self.unlink(slot, opcode.is_debug());
        let old = std::mem::replace(&mut self.operands[slot.index()], operand);
        self.link(slot, opcode.is_debug());
        if let Some(block) = operand.as_block() {
            self.block_places.note(List::Operands(first_operand), block, index as usize);
        }
        old
    }

    #[inline]
    fn bundling_at(&self, at: Position, flags: InstFlags) -> InstFlags {
        flags | at.before.get().map_or(InstFlags::NONE, |next| self.inst(next).flags & InstFlags::BUNDLED)
    }

    /// When a bundle loses its head, the next instruction must not join the one before.
    #[inline]
    fn leave_bundle(&mut self, inst: Inst) {
        let record = self.inst(inst);
        if let Some(next) = record.next.get().filter(|_| !record.flags.has(InstFlags::BUNDLED)) {
            self.set_flags(next, self.inst(next).flags.without(InstFlags::BUNDLED));
        }
    }

    #[inline]
    fn set_flags(&mut self, inst: Inst, flags: InstFlags) {
        let old = std::mem::replace(&mut self.insts[inst.index()].flags, flags);
        if old != flags {
            self.journal.push(Edit::SetFlags { inst, old });
        }
    }

    /// Refuses an instruction that the function does not have.
    #[inline(always)]
    pub fn check_inst(&self, inst: Inst) -> Result {
        ensure(inst.index() < self.insts.len(), "instruction with handle", inst.0)?;
        if self.contains(inst) { Ok(()) } else { refuse(format_args!("instruction {} was erased", inst.0)) }
    }

    /// Refuses a point that the function does not have.
    #[inline(always)]
    pub fn check_position(&self, at: Position) -> Result {
        let Some(before) = at.before.get() else { return self.check_block(at.block) };
        self.check_inst(before)?;
        ensure(self.inst(before).block == at.block, "instruction in that block with handle", before.0)
    }

    #[inline]
    fn check_number(&self, space: Namespace, number: u32) -> Result {
        let undescribed =
            if self.target.is_described() && self.dialect.is_none() { 0 } else { self.numbered_names.len() as u32 };
        let in_gap =
            space == Namespace::OPCODE && (Opcode::SHARED_NAMES.len() as u32..Opcode::FIRST_TARGET).contains(&number);
        ensure(number < self.target.count(space) + undescribed && !in_gap, space.name(), number)
    }

    #[inline(always)]
    fn check_name(&self, name: Name) -> Result {
        ensure(self.names.contains(name), "name with handle", name.0)
    }

    #[inline(always)]
    fn check_constraint(&self, class: RegClass, bank: Bank, ty: Type) -> Result {
        if (class, bank) != (RegClass::NONE, Bank::NONE) {
            self.check_number(Namespace::CLASS, class.0.into())?;
            self.check_number(Namespace::BANK, bank.0.into())?;
        }
        check_type(ty)
    }

    #[inline(always)]
    fn check_new(&mut self, new: &NewInst) -> Result {
        if new.opcode.0 as usize >= Opcode::SHARED_NAMES.len() {
            self.check_number(Namespace::OPCODE, new.opcode.0)?;
        }
        self.check_name(new.debug_location)?;
        for operand in new.operands {
            self.check_operand(operand)?;
        }
        new.accesses.iter().try_for_each(|access| {
            check_type(access.ty)?;
            [access.base, access.scope, access.target_flags, access.metadata]
                .into_iter()
                .try_for_each(|name| self.check_name(name))
        })
    }

    #[inline(always)]
    fn check_operand(&mut self, operand: &Operand) -> Result {
        let is_whole_vreg = operand.value == 0 && operand.vreg().is_some_and(|vreg| vreg.index() < self.vregs.len());
        if is_whole_vreg { Ok(()) } else { self.check_other_operand(operand) }
    }

    fn check_other_operand(&mut self, &operand: &Operand) -> Result {
        let Operand { kind, id, value, flags, .. } = operand;
        let check_subreg = || self.check_number(Namespace::SUBREG, u32::try_from(value).unwrap_or(u32::MAX));
        if let Some(reg) = operand.reg() {
            check_subreg()?;
            return match reg.as_virtual() {
                Some(vreg) => ensure(vreg.index() < self.vregs.len(), "virtual register with handle", vreg.0),
                None => self.check_number(Namespace::REGISTER, reg.0),
            };
        }
        ensure(usize::from(flags) <= self.numbered_names.len(), "target flag with number", flags)?;
        self.check_name(operand.name().unwrap_or_default())?;
        let small = u8::try_from(value).unwrap_or(u8::MAX);
        match kind {
            OperandKind::SUBREG_INDEX => check_subreg(),
            OperandKind::BLOCK => self.check_block(Block(id)),
            OperandKind::STACK_OBJECT => self.check_name(Name(u32::try_from(value).unwrap_or(u32::MAX))),
            OperandKind::INTEGER => ensure((1..=64).contains(&id), "narrow integer of width", id),
            OperandKind::FLOAT | OperandKind::WIDE_INTEGER | OperandKind::SHUFFLE_MASK => self.learn_value(operand),
            OperandKind::INT_PREDICATE => ensure(small <= IntPredicate::SLE.0, "integer predicate", small),
            OperandKind::FLOAT_PREDICATE => ensure(small <= FloatPredicate::TRUE.0, "float predicate", small),
            _ => ensure(kind.name() != "unknown", "operand kind", kind.0),
        }
    }
}

#[inline(always)]
pub(crate) fn check_type(ty: Type) -> Result {
    let size_is_right = match (ty.kind, Type::float(ty.kind)) {
        (_, Some(float)) => float.size == ty.size,
        (TypeKind::NONE | TypeKind::SCALAR, _) => ty.size <= Type::MAX_BITS,
        (TypeKind::POINTER, _) => true,
        (unknown, _) => return ensure(false, "type kind", unknown.0),
    };
    ensure(size_is_right, "such type of size", ty.size)
}
