//! The numbered things that operands can name: stack objects, constants and jump tables.

mod convention;
mod jump_tables;
mod pool;
mod stack;

pub use jump_tables::JumpTable;
pub use pool::{PoolConstant, PoolValue};

use crate::Function;
use mirplug_abi::{JumpTableKind, StackObject};

/// A function's numbered things. Each list is by ascending `id`, so what a pass has made comes last.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Objects {
    /// Stack objects.
    pub stack: Vec<StackObject>,
    /// Fixed stack objects.
    pub fixed_stack: Vec<StackObject>,
    /// The constant pool.
    pub constants: Vec<PoolConstant>,
    /// Jump tables.
    pub jump_tables: Vec<JumpTable>,
    /// What their entries hold.
    pub jump_table_kind: JumpTableKind,
}

impl Function {
    /// Its stack objects, constants and jump tables.
    pub fn objects(&self) -> &Objects {
        &self.objects
    }
}
