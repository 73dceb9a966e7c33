//! A function as a plugin sees it: the host's own arrays.

use crate::{
    Array, Bank, Block, Cycle, Inst, MemoryAccess, Name, Opcode, Operand, RegClass, Slot, Str, TargetView, Type,
};
use abi_stable::StableAbi;

flag_set! {
    /// What an instruction is allowed to assume, and where it came from.
    InstFlags: u32 {
        FRAME_SETUP = 0, "frame-setup";
        FRAME_DESTROY = 1, "frame-destroy";
        NO_NANS = 2, "nnan";
        NO_INFS = 3, "ninf";
        NO_SIGNED_ZEROS = 4, "nsz";
        ALLOW_RECIPROCAL = 5, "arcp";
        CONTRACT = 6, "contract";
        APPROXIMATE = 7, "afn";
        REASSOCIATE = 8, "reassoc";
        NO_UNSIGNED_WRAP = 9, "nuw";
        NO_SIGNED_WRAP = 10, "nsw";
        EXACT = 11, "exact";
        NO_FP_EXCEPT = 12, "nofpexcept";
        NO_MERGE = 13, "nomerge";
        UNPREDICTABLE = 14, "unpredictable";
        NO_CONVERGENT = 15, "noconvergent";
        NON_NEGATIVE = 16, "nneg";
        DISJOINT = 17, "disjoint";
        NO_UNSIGNED_SIGNED_WRAP = 18, "nusw";
        SAME_SIGN = 19, "samesign";
        IN_BOUNDS = 20, "inbounds";
        LIVE_RANGE_SPLIT = 21, "lr-split";
        /// It is in one bundle with the instruction before it. MIR shows this with braces.
        BUNDLED = 31, "(bundled)";
    }
}

flag_set! {
    /// How far a function has come through code generation. One that could be at several, as a
    /// function with no virtual registers can, is at all of them.
    Stage: u32 {
        /// In SSA form, and not marked as selected.
        GENERIC = 0, "generic";
        /// In SSA form, with no `G_*` instruction left.
        SSA = 1, "ssa";
        /// Out of SSA form, with virtual registers left.
        PRE_RA = 2, "pre-ra";
        /// Physical registers only.
        POST_RA = 3, "post-ra";
    }
}

impl Stage {
    /// Every stage.
    pub const ANY: Self = Self(u32::MAX);
}

flag_set! {
    /// How a block can be entered, other than by a plain branch.
    BlockFlags: u32 {
        ADDRESS_TAKEN = 0, "machine-block-address-taken";
        IR_ADDRESS_TAKEN = 1, "ir-block-address-taken";
        LANDING_PAD = 2, "landing-pad";
        INLINE_ASM_TARGET = 3, "inlineasm-br-indirect-target";
        FUNCLET_ENTRY = 4, "ehfunclet-entry";
        SCOPE_ENTRY = 5, "ehscope-entry";
        /// It is entered while the stack holds the arguments of a call to come.
        WITHIN_CALL = 6, "call-frame-size";
    }
}

/// An instruction and its place.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
pub struct InstRecord {
    /// What it does.
    pub opcode: Opcode,
    /// Its flags.
    pub flags: InstFlags,
    /// Its block; `NONE` once it is erased.
    pub block: Block,
    /// The one before it in its block.
    pub prev: Inst,
    /// The one after it in its block.
    pub next: Inst,
    /// Where its operands start.
    pub first_operand: u32,
    /// How many operands it has: definitions first, implicit registers last.
    pub operand_count: u32,
    /// Where its memory operands start.
    pub first_access: u32,
    /// How many memory operands it has.
    pub access_count: u32,
    /// Its source location, as metadata text.
    pub debug_location: Name,
}

/// Chains the operands that name one virtual register. It lies at the same [`Slot`] as its operand.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
pub struct Link {
    /// The operand's instruction.
    pub inst: Inst,
    /// The next operand in the chain.
    pub next: Slot,
    /// The previous operand in the chain.
    pub prev: Slot,
}

/// A virtual register.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
pub struct VRegRecord {
    /// Its type, if it is generic.
    pub ty: Type,
    /// Its class, once it has one.
    pub class: RegClass,
    /// Its bank, while it has one.
    pub bank: Bank,
    /// The chain of its definitions.
    pub first_def: Slot,
    /// The chain of its uses, less those in debug instructions.
    pub first_use: Slot,
    /// The chain of its uses in debug instructions.
    pub first_debug_use: Slot,
    /// Its number in the text, if it has no name.
    pub number: u32,
    /// Its name in the text.
    pub name: Name,
}

/// A basic block and its place.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
#[doc(alias = "MachineBasicBlock")]
pub struct BlockRecord {
    /// Its first instruction.
    pub first: Inst,
    /// Its last instruction.
    pub last: Inst,
    /// The block laid out before it.
    pub prev: Block,
    /// The block laid out after it.
    pub next: Block,
    /// Its number in the text.
    pub number: u32,
    /// Its flags.
    pub flags: BlockFlags,
}

/// A block's place in the dominator tree and among the cycles.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
pub struct BlockFacts {
    /// Its immediate dominator; `NONE` for the entry and for unreachable blocks.
    pub dominator: Block,
    /// When a walk of the dominator tree enters it, from 1; 0 if it is unreachable.
    pub enter: u32,
    /// The largest `enter` among the blocks that it dominates.
    pub leave: u32,
    /// The innermost cycle that it is in.
    pub cycle: Cycle,
}

impl BlockFacts {
    /// Whether the entry block leads to it.
    pub const fn is_reachable(&self) -> bool {
        self.enter != 0
    }

    /// Whether every path from the entry to `other` passes through this block.
    #[inline]
    pub const fn dominates(&self, other: &Self) -> bool {
        !other.is_reachable() || (self.enter <= other.enter && other.enter <= self.leave)
    }
}

/// A maximal set of blocks that all reach each other. Without its header, it splits into its children.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
pub struct CycleRecord {
    /// The entry that a depth-first walk reaches first.
    pub header: Block,
    /// The cycle around it.
    pub parent: Cycle,
    /// 1 for an outermost cycle.
    pub depth: u32,
    /// 1 if the header is its only entry, which makes it a natural loop.
    pub reducible: u32,
}

/// What follows from the control-flow graph. Valid until the graph changes or the pass returns.
#[repr(C)]
#[derive(Clone, Copy, Default, StableAbi)]
pub struct FlowView<'a> {
    /// The reachable blocks in reverse post-order.
    pub order: Array<'a, Block>,
    /// Indexed by [`Block`].
    pub blocks: Array<'a, BlockFacts>,
    /// Indexed by [`Cycle`]; a parent comes before its children.
    pub cycles: Array<'a, CycleRecord>,
}

/// The function that a pass runs on. The host rewrites it on every edit, so read it again after one.
/// It belongs to the thread that runs the pass, until the pass returns.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct FunctionView<'a> {
    /// Indexed by [`Inst`].
    pub insts: Array<'a, InstRecord>,
    /// Indexed by [`Slot`].
    pub operands: Array<'a, Operand>,
    /// Indexed by [`Slot`].
    pub links: Array<'a, Link>,
    /// The memory operands of all instructions.
    pub accesses: Array<'a, MemoryAccess>,
    /// Indexed by [`VReg`](crate::VReg).
    pub vregs: Array<'a, VRegRecord>,
    /// Indexed by [`Block`].
    pub blocks: Array<'a, BlockRecord>,
    /// Its target, which lives as long as the process.
    pub target: *const TargetView<'static>,
    /// The function's name.
    pub name: Str<'a>,
    /// The first block; `NONE` if there is no body.
    pub entry: Block,
    /// Its stages when the pass began.
    pub stage: Stage,
}
