//! What a pass leaves for a later one.

use crate::*;
use abi_stable::StableAbi;

type View = FunctionView<'static>;

/// Notes on a function, by key. They last from pass to pass, and inside a compiler from stage to stage, but are not
/// written to a file. All plugins share the keys.
#[repr(C)]
#[derive(StableAbi)]
pub struct NoteTable {
    /// Keeps a copy of the bytes, in place of the key's last note. Bytes that `note` gave before are then stale.
    pub set_note: unsafe extern "C" fn(function: *mut View, key: Str<'_>, bytes: Array<'_, u8>) -> Status,
    /// Whether the key has such a note. If it has, `bytes` gets it.
    pub note: unsafe extern "C" fn(function: *mut View, key: Str<'_>, bytes: *mut Array<'static, u8>) -> u32,
    /// Keeps a `STACK_OBJECT` operand, in place of the key's last note. Bytes that `note` gave before are then stale.
    pub set_slot_note: unsafe extern "C" fn(function: *mut View, key: Str<'_>, slot: Operand) -> Status,
    /// Whether the key has such a note, and LLVM has kept the object. If so, `slot` gets the operand that now names it.
    pub slot_note: unsafe extern "C" fn(function: *mut View, key: Str<'_>, slot: *mut Operand) -> u32,
}

impl Table for NoteTable {
    const ID: &'static str = "mirplug.notes.1";
}
