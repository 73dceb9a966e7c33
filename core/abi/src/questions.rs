//! What only a running LLVM can answer.

use crate::*;
use abi_stable::StableAbi;

type View = FunctionView<'static>;

/// How a block ends, whichever of its ways is a fall-through.
#[repr(C)]
#[derive(Clone, Copy, Default, StableAbi)]
pub struct BranchView<'a> {
    /// In the target's own form. Empty for a jump.
    pub condition: Array<'a, Operand>,
    /// Where control goes if the condition holds. `NONE` if the block ends in some other way, such as a return.
    pub taken: Block,
    /// Where it goes otherwise. `NONE` for a jump.
    pub otherwise: Block,
}

/// The bytes that an instruction takes in the object.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
pub struct InstSize {
    /// At least this many.
    pub least: u32,
    /// At most this many; all ones if that is not known. The size is exact if the two are equal.
    pub most: u32,
}

open_enum! {
    /// Why one instruction must stay before another.
    DependenceKind: u32 {
        /// The second reads a register that the first writes.
        DATA = 0, "data";
        /// The second writes a register that the first reads.
        ANTI = 1, "anti";
        /// Both write one register.
        OUTPUT = 2, "output";
        /// Memory, or another effect.
        ORDER = 3, "order";
        /// One of them is a call, a label or some other end of a scheduling region.
        BOUNDARY = 4, "boundary";
    }
}

/// An edge of a block's scheduling graph.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
#[cfg_attr(feature = "pod", derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct Dependence {
    /// The earlier instruction.
    pub from: Inst,
    /// The later one.
    pub to: Inst,
    /// Why.
    pub kind: DependenceKind,
    /// The cycles between their starts, in LLVM's model of the CPU.
    pub latency: u32,
}

/// What LLVM IR says of a function's place in the program.
#[repr(C)]
#[derive(Clone, Copy, Default, StableAbi)]
pub struct ContextView<'a> {
    /// Empty unless the source names one.
    pub section: Str<'a>,
    /// The strings of its `annotate` attributes.
    pub annotations: Array<'a, Str<'a>>,
    /// Any linkage under which the linker keeps one of several definitions is `WEAK`.
    pub linkage: Linkage,
}

/// A place in the source.
#[repr(C)]
#[derive(Clone, Copy, Default, StableAbi)]
pub struct SourceView<'a> {
    /// As the compiler was given it. Empty if the instruction has no place.
    pub file: Str<'a>,
    /// From 1; 0 if the code belongs to no one line.
    pub line: u32,
    /// The same.
    pub column: u32,
}

/// Questions for LLVM, about the function as edits have left it. They are refused unless the pass has
/// [`PassFlags::ASKS_LLVM`]; [`EditTable`] has the reason for a refusal. Each counts as an edit, and what it stores
/// lives until the next question.
#[repr(C)]
#[derive(StableAbi)]
pub struct QuestionTable {
    /// How a block ends.
    pub analyze_branch:
        unsafe extern "C" fn(function: *mut View, block: Block, out: *mut BranchView<'static>) -> Status,
    /// The opposite of a condition; empty if the target has none.
    pub reverse_condition: unsafe extern "C" fn(
        function: *mut View,
        condition: Array<'_, Operand>,
        out: *mut Array<'static, Operand>,
    ) -> Status,
    /// Replaces a block's branches with the fewest that do this in the present layout, and makes its edges agree.
    /// A new successor's phis and live-ins are not changed.
    pub set_branch: unsafe extern "C" fn(function: *mut View, block: Block, branch: BranchView<'_>) -> Status,
    /// An instruction's size, after register allocation.
    pub size: unsafe extern "C" fn(function: *mut View, inst: Inst, out: *mut InstSize) -> Status,
    /// The cycles until an instruction's results are ready.
    pub latency: unsafe extern "C" fn(function: *mut View, inst: Inst, out: *mut u32) -> Status,
    /// 0 if neither instruction can write memory that the other reads or writes, and otherwise 1.
    pub may_alias: unsafe extern "C" fn(function: *mut View, one: Inst, other: Inst, out: *mut u32) -> Status,
    /// Edges that any new order of a block must respect, sorted by the place of `to`. Debug instructions have none, and
    /// a bundle's are its head's.
    pub dependences:
        unsafe extern "C" fn(function: *mut View, block: Block, out: *mut Array<'static, Dependence>) -> Status,
    /// The function's section, linkage and annotations.
    pub context: unsafe extern "C" fn(function: *mut View, out: *mut ContextView<'static>) -> Status,
    /// An instruction's file and line.
    pub source: unsafe extern "C" fn(function: *mut View, inst: Inst, out: *mut SourceView<'static>) -> Status,
    /// Keeps a physical register from the allocator and from all later passes of this function. It is for the stages
    /// from `generic` to `post-sched`, inside a compiler.
    pub reserve_register: unsafe extern "C" fn(function: *mut View, reg: Reg) -> Status,
    /// Adds a function with no prologue, unless the module has one of that name. The passes at this stage get it after
    /// the module's others, as one empty block to fill.
    pub add_function: unsafe extern "C" fn(function: *mut View, name: Str<'_>, linkage: Linkage) -> Status,
}

impl Table for QuestionTable {
    const ID: &'static str = "mirplug.questions.1";
}

/// How many registers code needs, before they are allocated.
#[repr(C)]
#[derive(StableAbi)]
pub struct PressureTable {
    /// Indexed by [`Inst`]: how many registers like those of a class the virtual ones take up at each instruction.
    /// The list lives until the next call of this.
    pub pressure: unsafe extern "C" fn(function: *mut View, of: RegClass) -> Array<'static, u32>,
    /// How many waves of an amdgcn function fit in one SIMD if each uses so many VGPRs; 0 on any other target.
    pub occupancy: unsafe extern "C" fn(function: *mut View, vgprs: u32) -> u32,
}

impl Table for PressureTable {
    const ID: &'static str = "mirplug.pressure.1";
}
