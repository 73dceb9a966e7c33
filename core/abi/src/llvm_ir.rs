//! What a function that was read from LLVM IR has beyond generic MIR.

use crate::*;
use abi_stable::StableAbi;

type View = FunctionView<'static>;

open_enum! {
    /// What an attribute is about. A number below these is that of an argument in LLVM IR, from 0,
    /// however many registers the arguments take.
    AttributePlace: u32 {
        RESULT = 0xFFFF_FFFE, "result";
        FUNCTION = 0xFFFF_FFFF, "function";
    }
}

open_enum! {
    /// What a call says of being its function's last act.
    TailKind: u8 {
        NONE = 0, "none";
        TAIL = 1, "tail";
        MUST_TAIL = 2, "musttail";
        NO_TAIL = 3, "notail";
    }
}

flag_set! {
    /// What the parts of an instruction take over from it.
    Inheritance: u32 {
        /// Metadata that is about each lane, such as `!fpmath`.
        METADATA = 0, "metadata";
        /// An intrinsic's attributes, for parts that call it too. `noundef` is false of a part with lanes of poison.
        CALL_ATTRIBUTES = 1, "call-attributes";
    }
}

/// What an `IR_TEXT` operand says of memory. It is passed by value, so it never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
pub struct MemoryFacts {
    /// That of the type which is allocated, indexed, loaded or stored.
    pub layout: MemoryLayout,
    /// The alignment of what is allocated, loaded or stored, whether stated or not.
    pub align: u64,
    /// Whether it loads or stores, and is volatile.
    pub flags: MemoryFlags,
    /// A fence's ordering.
    pub ordering: Ordering,
}

/// LLVM IR. A function of MIR gets empty answers.
#[repr(C)]
#[derive(StableAbi)]
pub struct LlvmIrTable {
    /// 1 if the function was read from LLVM IR.
    pub is_llvm_ir: unsafe extern "C" fn(function: *mut View) -> u32,
    /// The facts of a `G_ALLOCA`, a `G_ELEMENT_PTR`, or a `G_OPAQUE` that loads, stores or is a fence.
    pub memory_facts: unsafe extern "C" fn(function: *mut View, inst: Inst) -> MemoryFacts,
    /// 1 if a `G_ELEMENT_PTR`'s type has such indices. The bytes that they add are then stored.
    pub element_offset:
        unsafe extern "C" fn(function: *mut View, inst: Inst, indices: Array<'_, i64>, offset: *mut i64) -> u32,
    /// A call's `tail` marker.
    pub tail_kind: unsafe extern "C" fn(function: *mut View, inst: Inst) -> TailKind,
    /// 1 if a call, or a group that it names, has this attribute. Its value, often empty, is stored unless `value` is
    /// null. Both are as they are written, less quotes. A calling convention counts as an attribute of the result.
    pub call_attribute: unsafe extern "C" fn(
        function: *mut View,
        inst: Inst,
        place: AttributePlace,
        name: Str<'_>,
        value: *mut Str<'static>,
    ) -> u32,
    /// An instruction's metadata of a kind such as `fpmath`, as it is written. Loads and stores have theirs in their
    /// memory operands.
    pub metadata: unsafe extern "C" fn(function: *mut View, inst: Inst, kind: Str<'_>) -> Str<'static>,
    /// Gives new instructions, each of which does a part of `whole`'s work, what holds of them too. An edit.
    pub inherit:
        unsafe extern "C" fn(function: *mut View, whole: Inst, parts: Array<'_, Inst>, what: Inheritance) -> Status,
}

impl Table for LlvmIrTable {
    const ID: &'static str = "mirplug.llvm-ir.1";
}
