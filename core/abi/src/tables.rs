//! The host's abilities, each a frozen table of functions.
//!
//! A function that takes a [`FunctionView`] must be called on the thread that runs the pass, with
//! the pointer that the pass was given; any other call is refused, or gets an empty answer. What it returns lives
//! until the next edit. The others may be called on any thread.

use crate::*;
use abi_stable::StableAbi;

/// A table that [`Host::query`] finds.
pub trait Table: StableAbi + 'static {
    /// Its id.
    const ID: &'static str;
}

type View = FunctionView<'static>;
type Target = TargetView<'static>;

/// Messages and counters. They are credited to the pass that the calling thread runs.
#[repr(C)]
#[derive(StableAbi)]
pub struct ReportTable {
    /// The most detailed level that is shown: 0 none, 1 error, 2 warning, 3 info, 4 debug, 5 trace.
    pub log_level: unsafe extern "C" fn() -> u32,
    /// Logs a message from a module of the plugin.
    pub log: unsafe extern "C" fn(level: u32, module: Str<'_>, message: Str<'_>),
    /// Adds to a counter that `--stats` shows.
    pub count: unsafe extern "C" fn(counter: Str<'_>, amount: u64),
    /// Gives the reason for the [`Status::FAILED`] that the plugin is about to return.
    pub fail: unsafe extern "C" fn(message: Str<'_>),
    /// The same, for a bug in the plugin.
    pub panic: unsafe extern "C" fn(message: Str<'_>),
}

impl Table for ReportTable {
    const ID: &'static str = "mirplug.report.1";
}

open_enum! {
    /// The kinds of thing that a target has names for.
    Namespace: u32 {
        OPCODE = 0, "opcode";
        REGISTER = 1, "register";
        CLASS = 2, "register class";
        SUBREG = 3, "sub-register index";
        BANK = 4, "register bank";
        OPERAND = 5, "operand name";
        OPERAND_TYPE = 6, "operand type";
        /// Its number is a [`SetId`] of opcodes' target indices.
        OPCODE_TRAIT = 7, "opcode trait";
        /// Its number is a [`SetId`] of classes.
        CLASS_TRAIT = 8, "class trait";
        /// Its number is a [`SetId`] of the registers that it preserves.
        MASK = 9, "register mask";
        RELATION = 10, "opcode relation";
        /// Its number is 1 if the subtarget has it, and otherwise 0.
        FEATURE = 11, "feature";
    }
}

/// Names in a target description.
#[repr(C)]
#[derive(StableAbi)]
pub struct TargetTable {
    /// The number that a name has, or `u32::MAX`.
    pub find: unsafe extern "C" fn(target: *const Target, space: Namespace, name: Str<'_>) -> u32,
    /// The name that a number has, or nothing. It lives as long as the process.
    pub name: unsafe extern "C" fn(target: *const Target, space: Namespace, number: u32) -> Str<'static>,
    /// The opcode that a relation pairs with `opcode`, or [`Opcode::NONE`].
    pub related: unsafe extern "C" fn(target: *const Target, relation: u32, opcode: Opcode) -> Opcode,
}

impl Table for TargetTable {
    const ID: &'static str = "mirplug.target.1";
}

/// What a [`FunctionView`] does not hold itself. A wrong handle gets an empty answer.
#[repr(C)]
#[derive(StableAbi)]
pub struct QueryTable {
    /// The text that a name stands for.
    pub text: unsafe extern "C" fn(function: *mut View, name: Name) -> Str<'static>,
    /// A scalar in the function's header, by a path such as `frameInfo.hasCalls`; empty if absent.
    pub property: unsafe extern "C" fn(function: *mut View, path: Str<'_>) -> Str<'static>,
    /// The blocks that a block leads to.
    pub successors: unsafe extern "C" fn(function: *mut View, block: Block) -> Array<'static, Block>,
    /// The blocks that lead to a block.
    pub predecessors: unsafe extern "C" fn(function: *mut View, block: Block) -> Array<'static, Block>,
    /// Block order, dominators and cycles.
    pub flow: unsafe extern "C" fn(function: *mut View) -> FlowView<'static>,
    /// An instruction's row in the table of operations, or null. It lives until the pass returns.
    pub operation: unsafe extern "C" fn(function: *mut View, inst: Inst) -> *const Operation<'static>,
    /// The size of a pointer in an address space, and of an offset from one.
    pub pointer_size: unsafe extern "C" fn(function: *mut View, address_space: u32) -> PointerSize,
    /// An instruction as MIR text, which lives until the next call of this or of `symbol_name`.
    pub print: unsafe extern "C" fn(function: *mut View, inst: Inst) -> Str<'static>,
}

impl Table for QueryTable {
    const ID: &'static str = "mirplug.query.1";
}

/// A point between instructions.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
pub struct Position {
    /// The block.
    pub block: Block,
    /// The instruction after the point; `NONE` for the block's end.
    pub before: Inst,
}

/// All that an instruction is, apart from its place.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct InstSpec<'a> {
    /// Its operands, the implicit ones included.
    pub operands: Array<'a, Operand>,
    /// Its memory operands.
    pub accesses: Array<'a, MemoryAccess>,
    /// What it does.
    pub opcode: Opcode,
    /// Its flags.
    pub flags: InstFlags,
    /// Its source location.
    pub debug_location: Name,
}

/// Edits. The host checks every handle; a refused edit changes nothing, and returns `FAILED` or `NONE`.
#[repr(C)]
#[derive(StableAbi)]
pub struct EditTable {
    /// Why the last refused edit was refused.
    pub refusal: unsafe extern "C" fn(function: *mut View) -> Str<'static>,
    /// The name for a text.
    pub intern: unsafe extern "C" fn(function: *mut View, text: Str<'_>) -> Name,
    /// Makes a virtual register.
    pub new_vreg: unsafe extern "C" fn(function: *mut View, class: RegClass, bank: Bank, ty: Type) -> VReg,
    /// Changes what a virtual register can hold.
    pub constrain:
        unsafe extern "C" fn(function: *mut View, vreg: VReg, class: RegClass, bank: Bank, ty: Type) -> Status,
    /// Makes an instruction.
    pub insert: unsafe extern "C" fn(function: *mut View, at: Position, spec: *const InstSpec<'_>) -> Inst,
    /// Rewrites an instruction in place. It keeps its handle, symbols, debug number and call-site information.
    pub replace: unsafe extern "C" fn(function: *mut View, inst: Inst, spec: *const InstSpec<'_>) -> Status,
    /// Changes one operand.
    pub set_operand: unsafe extern "C" fn(function: *mut View, inst: Inst, index: u32, operand: Operand) -> Status,
    /// Moves an instruction.
    pub relocate: unsafe extern "C" fn(function: *mut View, inst: Inst, to: Position) -> Status,
    /// Removes an instruction.
    pub erase: unsafe extern "C" fn(function: *mut View, inst: Inst) -> Status,
}

impl Table for EditTable {
    const ID: &'static str = "mirplug.edit.1";
}
