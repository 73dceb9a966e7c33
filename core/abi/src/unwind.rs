//! A frame that has been laid out, as it is at each point, and the directives that tell an unwinder so.

use crate::*;
use abi_stable::StableAbi;

type View = FunctionView<'static>;

open_enum! {
    /// What a [`Cfi`] says. The CFA is the caller's stack pointer.
    CfiKind: u32 {
        /// One that only has its text.
        OTHER = 0, "other";
        /// The CFA is `reg + offset`.
        DEF_CFA = 1, "def_cfa";
        /// The CFA is now counted from `reg`.
        DEF_CFA_REGISTER = 2, "def_cfa_register";
        /// The CFA is now `offset` from its register.
        DEF_CFA_OFFSET = 3, "def_cfa_offset";
        /// The CFA is `offset` further from its register.
        ADJUST_CFA_OFFSET = 4, "adjust_cfa_offset";
        /// `reg` is saved at the CFA plus `offset`.
        OFFSET = 5, "offset";
        /// `reg` is saved at the CFA's register plus `offset`.
        REL_OFFSET = 6, "rel_offset";
        /// `reg` is saved in `other`.
        REGISTER = 7, "register";
        /// `reg` is where it was on entry.
        RESTORE = 8, "restore";
        /// `reg` holds the caller's value.
        SAME_VALUE = 9, "same_value";
        /// The caller's value of `reg` is lost.
        UNDEFINED = 10, "undefined";
        REMEMBER_STATE = 11, "remember_state";
        RESTORE_STATE = 12, "restore_state";
        /// Bytes of DWARF, which only its text has.
        ESCAPE = 13, "escape";
    }
}

/// An unwind directive. What its kind does not use is zero.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
pub struct Cfi {
    /// See [`CfiKind`].
    pub offset: i64,
    /// What it says.
    pub kind: CfiKind,
    /// See [`CfiKind`].
    pub reg: Reg,
    /// See [`CfiKind`].
    pub other: Reg,
}

/// Where a value is: in `reg`, or with `in_memory` at `reg + offset`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
pub struct Location {
    /// Bytes.
    pub offset: i64,
    /// [`Reg::NONE`] if the value cannot be found.
    pub reg: Reg,
    /// 0 or 1.
    pub in_memory: u32,
}

/// The frame of a function for x86-64, AArch64 or RISC-V 64, once it is laid out. A location holds at the point that
/// it was asked for.
#[repr(C)]
#[derive(StableAbi)]
pub struct UnwindTable {
    /// The first point at which the frame is whole, in whatever block shrink-wrapping has put that.
    pub prologue_end: unsafe extern "C" fn(function: *mut View) -> Position,
    /// The last points at which the frame is whole. Each path from the prologue to a return or a tail call passes one.
    /// The list lives until the next call of this.
    pub epilogue_starts: unsafe extern "C" fn(function: *mut View) -> Array<'static, Position>,
    /// Where the address is that the function will return to.
    pub return_address: unsafe extern "C" fn(function: *mut View, at: Position) -> Location,
    /// Where the caller's value of a callee-saved register is.
    pub saved_register: unsafe extern "C" fn(function: *mut View, at: Position, reg: Reg) -> Location,
    /// Where a stack object is.
    pub stack_object: unsafe extern "C" fn(function: *mut View, at: Position, object: Operand) -> Location,
    /// What a `CFI` operand says.
    pub cfi: unsafe extern "C" fn(function: *mut View, operand: Operand) -> Cfi,
    /// Makes the operand for a `CFI_INSTRUCTION`. An edit.
    pub new_cfi: unsafe extern "C" fn(function: *mut View, directive: Cfi, operand: *mut Operand) -> Status,
}

impl Table for UnwindTable {
    const ID: &'static str = "mirplug.unwind.1";
}
