//! What a pass could find for itself, but only by a search of the whole function or of a whole phi.

use crate::*;
use abi_stable::StableAbi;

type View = FunctionView<'static>;

/// What splitting an edge needs, in a time that does not grow with the function.
#[repr(C)]
#[derive(StableAbi)]
pub struct EdgeTable {
    /// The last block in the layout; `NONE` if there is no body.
    pub last_block: unsafe extern "C" fn(function: *mut View) -> Block,
    /// Makes the phis of a block take from one block what they took from another. An edit.
    pub replace_phi_block:
        unsafe extern "C" fn(function: *mut View, block: Block, old_from: Block, new_from: Block) -> Status,
}

impl Table for EdgeTable {
    const ID: &'static str = "mirplug.edges.1";
}
