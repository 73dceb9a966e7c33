//! What a pass leaves for a later one.

#![allow(unsafe_code)]

use crate::host::tables;
use crate::{Function, Result};
use mirplug_abi::*;

impl Function {
    /// Leaves bytes for a later pass on this function, which inside a compiler may be at a later stage.
    ///
    /// All plugins share the keys, so start yours with your plugin's name. Handles of instructions, blocks and virtual
    /// registers mean nothing at another stage. Notes are not written to a file.
    pub fn set_note(&mut self, key: &str, bytes: impl AsRef<[u8]>) -> Result {
        // SAFETY: the view is the running pass's, and `&mut self` shows that no note is borrowed.
        self.outcome(unsafe { (tables().notes.set_note)(self.view, Str::new(key), Array::new(bytes.as_ref())) })
    }

    /// What [`Self::set_note`] left.
    pub fn note(&self, key: &str) -> Option<&[u8]> {
        let mut bytes = Array::default();
        // SAFETY: the view is the running pass's, and the answer lives until a note is set.
        let found = unsafe { (tables().notes.note)(self.view, Str::new(key), &mut bytes) };
        (found != 0).then(|| bytes.as_slice())
    }

    /// Leaves a stack slot for a later pass, as [`Self::set_note`] leaves bytes.
    pub fn set_slot_note(&mut self, key: &str, slot: Operand) -> Result {
        // SAFETY: as in `set_note`.
        self.outcome(unsafe { (tables().notes.set_slot_note)(self.view, Str::new(key), slot) })
    }

    /// What [`Self::set_slot_note`] left, unless LLVM has since dropped the slot. Once the frame is laid out,
    /// [`Self::stack_slot`] has its offset.
    pub fn slot_note(&self, key: &str) -> Option<Operand> {
        let mut slot = Operand::imm(0);
        // SAFETY: the view is the running pass's.
        let found = unsafe { (tables().notes.slot_note)(self.view, Str::new(key), &mut slot) };
        (found != 0).then_some(slot)
    }
}
