//! Blocks, physical registers and the frame: what passes late in code generation need.

use crate::*;
use abi_stable::StableAbi;

type View = FunctionView<'static>;

/// The probability of an edge that is always taken.
pub const CERTAIN: u32 = 0x8000_0000;

/// A physical register that holds a value when its block is entered.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
pub struct LiveIn {
    /// The lanes that do; all ones for the whole register.
    pub lanes: u64,
    /// The register.
    pub reg: Reg,
}

/// Edits of the control-flow graph, checked as those of [`EditTable`] are. Apart from `redirect_edge`, none
/// changes a branch: keeping branches and edges in step is the pass's job, and the verifier checks it.
#[repr(C)]
#[derive(StableAbi)]
pub struct BlockTable {
    /// Makes an empty block with no edges, laid out after another.
    pub new_block: unsafe extern "C" fn(function: *mut View, after: Block) -> Block,
    /// Lays a block out after another. The entry block stays first.
    pub move_block: unsafe extern "C" fn(function: *mut View, block: Block, after: Block) -> Status,
    /// Removes a block that nothing else leads to, with its instructions and edges.
    pub erase_block: unsafe extern "C" fn(function: *mut View, block: Block) -> Status,
    /// Moves what follows a point into a new block, which the old one falls into. Edges, phis and live-ins follow.
    pub split_block: unsafe extern "C" fn(function: *mut View, at: Position) -> Block,
    /// Adds an edge, or changes its probability, out of [`CERTAIN`]. The block's other edges share the rest.
    pub add_edge: unsafe extern "C" fn(function: *mut View, from: Block, to: Block, probability: u32) -> Status,
    /// Removes an edge, and the values that phis took from it.
    pub remove_edge: unsafe extern "C" fn(function: *mut View, from: Block, to: Block) -> Status,
    /// Makes an edge, and the branches that take it, lead to another block.
    pub redirect_edge: unsafe extern "C" fn(function: *mut View, from: Block, old_to: Block, new_to: Block) -> Status,
    /// An edge's probability, out of [`CERTAIN`].
    pub edge_probability: unsafe extern "C" fn(function: *mut View, from: Block, to: Block) -> u32,
    /// A block's live-in registers.
    pub live_ins: unsafe extern "C" fn(function: *mut View, block: Block) -> Array<'static, LiveIn>,
    /// Works a block's live-in registers out again, from its instructions and its successors' live-ins.
    pub update_live_ins: unsafe extern "C" fn(function: *mut View, block: Block) -> Status,
}

impl Table for BlockTable {
    const ID: &'static str = "mirplug.blocks.1";
}

flag_set! {
    /// Why a physical register may not be overwritten at some point. With none of them, it is free.
    RegState: u32 {
        /// Some part of it may be read before it is next written.
        LIVE = 0, "live";
        /// It is kept from the register allocator, so its liveness is not tracked.
        RESERVED = 1, "reserved";
        /// The caller expects some part of it to be preserved.
        CALLEE_SAVED = 2, "callee-saved";
    }
}

/// A stack object.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
#[cfg_attr(feature = "pod", derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct StackSlot {
    /// Its bytes; 0 if they vary.
    pub size: u64,
    /// Its alignment.
    pub align: u64,
    /// Its distance from the stack pointer on entry, once the frame is laid out.
    pub offset: i64,
}

/// Physical registers, the frame, symbols, bundles and attributes.
#[repr(C)]
#[derive(StableAbi)]
pub struct MachineTable {
    /// What stands against overwriting a physical register at a point. Where that is unknown, everything does.
    pub register_state: unsafe extern "C" fn(function: *mut View, at: Position, reg: Reg) -> RegState,
    /// The first register of a class that is free at a point and overlaps none of `taken`, or [`Reg::NONE`].
    pub free_register:
        unsafe extern "C" fn(function: *mut View, at: Position, of: RegClass, taken: Array<'_, Reg>) -> Reg,
    /// Makes a stack object, which is refused once the frame is laid out. An edit.
    pub new_stack_slot: unsafe extern "C" fn(function: *mut View, size: u64, align: u64, slot: *mut Operand) -> Status,
    /// The stack object that an operand names; all zero for any other operand.
    pub stack_slot: unsafe extern "C" fn(function: *mut View, operand: Operand) -> StackSlot,
    /// An operand of kind `GLOBAL`, `EXTERNAL_SYMBOL` or `MC_SYMBOL` for a name, with `target_flags` such as
    /// `x86-plt` unless those are empty. An edit.
    pub symbol:
        unsafe extern "C" fn(function: *mut View, kind: OperandKind, name: Str<'_>, target_flags: Str<'_>) -> Operand,
    /// The name of such an operand, without MIR's quotes. It lives until the next call of this or of `print`.
    pub symbol_name: unsafe extern "C" fn(function: *mut View, operand: Operand) -> Str<'static>,
    /// The text in an operand's `target-flags(...)`.
    pub target_flags: unsafe extern "C" fn(function: *mut View, operand: Operand) -> Str<'static>,
    /// Joins an instruction to the bundle of the one before it, or with 0 parts them. An edit.
    pub set_bundled: unsafe extern "C" fn(function: *mut View, inst: Inst, bundled: u32) -> Status,
    /// 1 if the function has this LLVM IR attribute. Its value, often empty, is stored unless `value` is null.
    pub attribute: unsafe extern "C" fn(function: *mut View, name: Str<'_>, value: *mut Str<'static>) -> u32,
    /// The next of a series that depends only on `--seed`, the pass's place in the pipeline and the function's name.
    pub random: unsafe extern "C" fn(function: *mut View) -> u64,
}

impl Table for MachineTable {
    const ID: &'static str = "mirplug.machine.1";
}
