//! What a function holds besides its instructions.

use crate::*;
use abi_stable::StableAbi;

type View = FunctionView<'static>;

/// Jump tables. An operand of another kind gets an empty answer.
#[repr(C)]
#[derive(StableAbi)]
pub struct FrameTable {
    /// The destinations of a `JUMP_TABLE` operand.
    pub jump_table: unsafe extern "C" fn(function: *mut View, operand: Operand) -> Array<'static, Block>,
}

impl Table for FrameTable {
    const ID: &'static str = "mirplug.frame.1";
}
