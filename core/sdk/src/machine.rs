//! Physical registers, the frame, symbols, attributes and random numbers.

#![allow(unsafe_code)]

use crate::host::tables;
use crate::{At, Function, Result};
use mirplug_abi::*;

impl Function {
    /// What stands against overwriting a physical register at a point. Where that is unknown, everything does.
    pub fn register_state(&self, at: At, reg: Reg) -> RegState {
        // SAFETY: the view is the running pass's.
        unsafe { (tables().machine.register_state)(self.view, self.position(at), reg) }
    }

    /// Whether a physical register may be overwritten at a point: it is not live, reserved or callee-saved.
    #[doc(alias = "LivePhysRegs", alias = "LiveRegUnits")]
    pub fn is_free(&self, at: At, reg: Reg) -> bool {
        self.register_state(at, reg) == RegState::NONE
    }

    /// Whether the condition flags may be overwritten at a point, as they may on a target that has none.
    pub fn flags_are_dead(&self, at: At) -> bool {
        self.target().flags_register().is_none_or(|flags| !self.register_state(at, flags).has(RegState::LIVE))
    }

    /// A register of `class` that is free at a point, and overlaps none of `taken`.
    pub fn scratch_register(&self, at: At, class: RegClass, taken: &[Reg]) -> Option<Reg> {
        // SAFETY: the view is the running pass's, and the list lives for the call.
        let found = unsafe { (tables().machine.free_register)(self.view, self.position(at), class, Array::new(taken)) };
        Some(found).filter(|reg| reg.is_physical())
    }

    /// Whether a register is kept from the register allocator, as the stack pointer is.
    pub fn is_reserved(&self, reg: Reg) -> bool {
        self.entry().is_none_or(|entry| self.register_state(At::Start(entry), reg).has(RegState::RESERVED))
    }

    /// Whether the caller expects some part of a register to be preserved.
    pub fn is_callee_saved(&self, reg: Reg) -> bool {
        self.entry().is_none_or(|entry| self.register_state(At::Start(entry), reg).has(RegState::CALLEE_SAVED))
    }

    /// Makes a stack object, and gives the operand that names it. The frame must not be laid out yet.
    #[doc(alias = "CreateStackObject")]
    pub fn new_stack_slot(&mut self, size: u64, align: u64) -> Result<Operand> {
        let mut slot = Operand::imm(0);
        // SAFETY: the view is the running pass's, and `&mut self` shows that nothing borrows its arrays.
        self.outcome(unsafe { (tables().machine.new_stack_slot)(self.view, size, align, &mut slot) }).map(|()| slot)
    }

    /// The stack object that an operand names.
    pub fn stack_slot(&self, operand: Operand) -> Option<StackSlot> {
        // SAFETY: the view is the running pass's.
        Some(unsafe { (tables().machine.stack_slot)(self.view, operand) }).filter(|slot| slot.align != 0)
    }

    /// The address of a global or function of the module. `target_flags` is empty, or such as `"aarch64-page"`.
    pub fn global(&mut self, name: &str, target_flags: &str) -> Operand {
        self.symbol(OperandKind::GLOBAL, name, target_flags)
    }

    /// The address of a symbol that the module need not declare. `target_flags` is empty, or such as `"x86-plt"`.
    pub fn external_symbol(&mut self, name: &str, target_flags: &str) -> Operand {
        self.symbol(OperandKind::EXTERNAL_SYMBOL, name, target_flags)
    }

    fn symbol(&mut self, kind: OperandKind, name: &str, target_flags: &str) -> Operand {
        // SAFETY: as in `new_stack_slot`; both texts live for the call.
        unsafe { (tables().machine.symbol)(self.view, kind, Str::new(name), Str::new(target_flags)) }
    }

    /// The name of the global or symbol that an operand is the address of.
    pub fn symbol_name(&self, operand: Operand) -> Option<String> {
        // SAFETY: the text is copied before the next call.
        let name = unsafe { (tables().machine.symbol_name)(self.view, operand) }.as_str();
        (!name.is_empty()).then(|| name.to_owned())
    }

    /// The text in an operand's `target-flags(...)`; empty if it has none.
    pub fn target_flags(&self, operand: Operand) -> &str {
        // SAFETY: the view is the running pass's, and the answer lives until an edit.
        unsafe { (tables().machine.target_flags)(self.view, operand) }.as_str()
    }

    /// The registers that a call preserves, by a name such as `csr_64`.
    pub fn register_mask(&mut self, name: &str) -> Result<Operand> {
        self.target().find(Namespace::MASK, name)?;
        Ok(Operand::new(OperandKind::REGISTER_MASK, self.intern(name).0, 0))
    }

    /// The value of one of its LLVM IR attributes, such as `noinline` or `target-cpu`; empty if that has none.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        let mut value = Str::default();
        // SAFETY: as in `target_flags`.
        let found = unsafe { (tables().machine.attribute)(self.view, Str::new(name), &mut value) };
        (found != 0).then(|| value.as_str())
    }

    /// The next of a series that depends only on `--seed`, the pass's place in the pipeline and the function's name.
    /// It is no source of secrets.
    pub fn random(&self) -> u64 {
        // SAFETY: the view is the running pass's.
        unsafe { (tables().machine.random)(self.view) }
    }

    /// The same, below `bound`.
    pub fn random_below(&self, bound: u64) -> u64 {
        ((u128::from(self.random()) * u128::from(bound)) >> 64) as u64
    }

    /// Joins an instruction to the bundle of the one before it, or parts them. [`Self::bundle`] makes a whole one.
    pub fn set_bundled(&mut self, inst: Inst, bundled: bool) -> Result {
        // SAFETY: as in `new_stack_slot`.
        self.outcome(unsafe { (tables().machine.set_bundled)(self.view, inst, bundled.into()) })
    }
}
