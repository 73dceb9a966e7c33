//! What generic code means: the facts of its operations, and how its types lie in memory.

use crate::*;
use abi_stable::StableAbi;

type View = FunctionView<'static>;

flag_set! {
    /// The nature of an operation.
    OperationFlags: u32 {
        /// It divides by its second operand, so a lane that is not wanted must still hold a safe divisor.
        DIVIDES = 0, "divides";
        /// It is a `vp` intrinsic, which takes a mask and a length.
        PREDICATED = 1, "predicated";
    }
}

/// The rest of an operation's row. A `vp` intrinsic has the flags and opcodes of the operation that it stands for.
/// It is passed by value, so it never grows.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct OperationFacts {
    /// The intrinsic, where `unpredicated` is `G_INTRINSIC`. It lives as long as the process.
    pub unpredicated_intrinsic: Str<'static>,
    /// What a `vp` intrinsic does on its active lanes, if one operation says that.
    pub unpredicated: Opcode,
    /// For an intrinsic with an `i1` argument that makes an edge case poison, the opcode for when that is set.
    /// `G_ABS` names itself, and takes the flag `nsw` instead.
    pub poisoning: Opcode,
    /// For a reduction, the opcode that combines two lanes.
    pub combiner: Opcode,
    /// Its nature.
    pub flags: OperationFlags,
}

impl Default for OperationFacts {
    fn default() -> Self {
        let (unpredicated_intrinsic, flags, none) = (Str::default(), OperationFlags::NONE, Opcode::NONE);
        Self { unpredicated_intrinsic, unpredicated: none, poisoning: none, combiner: none, flags }
    }
}

/// The table of operations, beyond their signatures.
#[repr(C)]
#[derive(StableAbi)]
pub struct OperationTable {
    /// The facts of an instruction's operation. Without a row, it has no flags and every opcode is `NONE`.
    pub facts: unsafe extern "C" fn(function: *mut View, inst: Inst) -> OperationFacts,
}

impl Table for OperationTable {
    const ID: &'static str = "mirplug.operations.1";
}

/// How a type lies in memory, in bytes and for a `vscale` of 1. It is passed by value, so it never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
pub struct MemoryLayout {
    /// What a store of it overwrites.
    pub store_size: u64,
    /// From one to the next in an array.
    pub alloc_size: u64,
    /// The alignment that the ABI demands; 0 if the type has no layout.
    pub align: u64,
}

/// The module's data layout, or the triple's where the module states none.
#[repr(C)]
#[derive(StableAbi)]
pub struct LayoutTable {
    /// 1 if the high byte of a number comes first.
    pub is_big_endian: unsafe extern "C" fn(function: *mut View) -> u32,
    /// The layout of a register's type. A scalar that has no float format counts as an integer.
    pub type_layout: unsafe extern "C" fn(function: *mut View, ty: Type) -> MemoryLayout,
    /// The alignment that an access of a type has if it states none: the ABI's in LLVM IR, and its size in MIR.
    pub implied_align: unsafe extern "C" fn(function: *mut View, ty: Type) -> u64,
}

impl Table for LayoutTable {
    const ID: &'static str = "mirplug.layout.1";
}
