//! A frame that has been laid out, and its unwind info.

#![allow(unsafe_code)]

use crate::host::tables;
use crate::{At, Draft, Error, Function, InstRef, Result};
use mirplug_abi::*;

/// Where a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// In a register.
    Register(Reg),
    /// On the stack.
    Memory(Address),
}

impl Home {
    fn of(Location { offset, reg, in_memory }: Location, what: &str) -> Result<Self> {
        match in_memory {
            _ if reg == Reg::NONE => Err(Error::new(format_args!("{what} cannot be found at that point of the frame"))),
            0 => Ok(Self::Register(reg)),
            _ => Ok(Self::Memory(Address::new(reg, offset))),
        }
    }
}

impl InstRef<'_> {
    /// What it says, if it is a `CFI_INSTRUCTION`.
    #[doc(alias = "MCCFIInstruction")]
    pub fn directive(self) -> Option<Cfi> {
        let operand = *self.operands().first().filter(|first| first.kind == OperandKind::CFI)?;
        // SAFETY: the view is the running pass's.
        Some(unsafe { (tables().unwind.cfi)(self.function().view, operand) })
    }
}

/// The points and places are those of x86-64, AArch64 and RISC-V 64, from `post-ra` on. A place holds only at the point
/// that it was asked for.
impl Function {
    /// The first point at which the frame is whole. Shrink-wrapping may have put it in any block, and some paths then
    /// return without passing it. With no frame, it is the start of the function.
    #[doc(alias = "getSavePoint")]
    pub fn prologue_end(&self) -> At {
        // SAFETY: the view is the running pass's.
        unsafe { (tables().unwind.prologue_end)(self.view) }.into()
    }

    /// The last points at which the frame is whole. Each path from the prologue to an exit passes one.
    #[doc(alias = "getRestorePoint")]
    pub fn epilogue_starts(&self) -> Vec<At> {
        // SAFETY: the view is the running pass's, and the answer is copied at once.
        unsafe { (tables().unwind.epilogue_starts)(self.view) }.iter().map(|&at| at.into()).collect()
    }

    /// The points just before its returns and tail calls, at any stage. x86 may make a tail call under a condition, so
    /// that control goes on from such a point; [`InstRef::has`] `Properties::BARRIER` tells the others.
    pub fn exits(&self) -> Vec<At> {
        self.blocks().filter(|&block| self.insts(block).any(|inst| inst.has(Properties::RETURN))).map(At::End).collect()
    }

    /// Where the address is that it will return to.
    pub fn return_address(&self, at: At) -> Result<Home> {
        // SAFETY: the view is the running pass's.
        Home::of(unsafe { (tables().unwind.return_address)(self.view, self.position(at)) }, "the return address")
    }

    /// Where the caller's value of a callee-saved register is.
    #[doc(alias = "CalleeSavedInfo")]
    pub fn saved_register(&self, at: At, reg: Reg) -> Result<Home> {
        // SAFETY: the view is the running pass's.
        Home::of(unsafe { (tables().unwind.saved_register)(self.view, self.position(at), reg) }, "the register's value")
    }

    /// The address of a stack object, between the prologue and an epilogue.
    #[doc(alias = "getFrameIndexReference")]
    pub fn stack_address(&self, at: At, object: Operand) -> Result<Address> {
        // SAFETY: the view is the running pass's.
        let found = unsafe { (tables().unwind.stack_object)(self.view, self.position(at), object) };
        Home::of(found, "the stack object").map(|_| Address::new(found.reg, found.offset))
    }

    /// Copies or loads a value from where it is.
    pub fn insert_fetch(&mut self, at: At, to: Reg, from: Home) -> Result {
        match from {
            Home::Register(reg) => self.insert_copy(at, to, reg),
            Home::Memory(address) => self.insert_load(at, to, address),
        }
    }

    /// An unwind directive. A pass that moves the stack pointer or a saved register must add those that say so.
    #[doc(alias = "addFrameInst")]
    pub fn directive(&mut self, directive: Cfi) -> Result<Draft> {
        // SAFETY: see `made`.
        let operand = self.made(|view, made| unsafe { (tables().unwind.new_cfi)(view, directive, made) })?;
        Ok(Draft::new(Opcode::CFI_INSTRUCTION).operand(operand))
    }

    /// The same in MIR's words, such as `adjust_cfa_offset 8` or `escape 0x0f`.
    pub fn cfi(&mut self, directive: &str) -> Draft {
        Draft::new(Opcode::CFI_INSTRUCTION).operand(Operand::new(OperandKind::CFI, self.intern(directive.trim()).0, 0))
    }
}
