//! What a function holds besides its instructions.

#![allow(unsafe_code)]

use crate::Function;
use crate::host::tables;
use mirplug_abi::{Block, Operand};

impl Function {
    /// The destinations of the jump table that an operand names.
    pub fn jump_table(&self, operand: Operand) -> &[Block] {
        // SAFETY: the view is the running pass's, and the answer lives until an edit.
        unsafe { (tables().frame.jump_table)(self.view, operand) }.as_slice()
    }
}
