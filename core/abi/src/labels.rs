//! Labels, the tables beside the code that hold them, and what else says where code lies.

use crate::*;
use abi_stable::StableAbi;

type View = FunctionView<'static>;

open_enum! {
    /// What a [`RecordField`] holds.
    RecordFieldKind: u32 {
        /// Its `bytes`.
        BYTES = 0, "bytes";
        /// The low `size` bytes of `value`, in the target's order.
        INTEGER = 1, "integer";
        /// The address of `to`, as wide as a pointer. The section is then writable, for the dynamic linker.
        ADDRESS = 2, "address";
        /// The distance from the field to `to`, in 32 bits.
        RELATIVE = 3, "relative";
        /// The distance from the label `from` to the label `to`, in `size` bytes.
        DIFFERENCE = 4, "difference";
        /// The distance from the field to a copy of its `bytes` that ends in a zero, in 32 bits.
        STRING = 5, "string";
    }
}

/// One piece of a record. Pieces follow each other with no padding.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct RecordField<'a> {
    /// See [`RecordFieldKind`].
    pub bytes: Array<'a, u8>,
    /// A label or a global.
    pub to: Operand,
    /// A label.
    pub from: Operand,
    /// See [`RecordFieldKind`].
    pub value: u64,
    /// 1, 2, 4 or 8.
    pub size: u32,
    /// What it holds.
    pub kind: RecordFieldKind,
}

/// Each function that returns a status is an edit.
#[repr(C)]
#[derive(StableAbi)]
pub struct LabelTable {
    /// Stores the `MC_SYMBOL` operand for the address of an instruction, or with `after` that of its end. The label
    /// follows the instruction through moves and replacements.
    pub label: unsafe extern "C" fn(function: *mut View, inst: Inst, after: u32, label: *mut Operand) -> Status,
    /// Adds a record to an ELF section that is kept or dropped with the function's code. It starts at a multiple of
    /// `align`. Records reach the function, as inline assembly at its start, when the pass returns.
    pub add_record: unsafe extern "C" fn(
        function: *mut View,
        section: Str<'_>,
        align: u32,
        fields: Array<'_, RecordField<'_>>,
    ) -> Status,
    /// A block's alignment in bytes.
    pub block_align: unsafe extern "C" fn(function: *mut View, block: Block) -> u32,
    /// Aligns a block to a power of two.
    pub set_block_align: unsafe extern "C" fn(function: *mut View, block: Block, align: u32) -> Status,
    /// Makes one entry of a jump table lead to another block. No edge changes.
    pub set_jump_target: unsafe extern "C" fn(function: *mut View, table: Operand, entry: u32, block: Block) -> Status,
}

impl Table for LabelTable {
    const ID: &'static str = "mirplug.labels.1";
}
