//! What a pass leaves for a later one.

use super::loan::table_functions;
use super::session::{Session, View, read, store};
use mirplug_abi::*;
use std::collections::BTreeMap;

pub(super) static TABLE: NoteTable = NoteTable { set_note, note, set_slot_note, slot_note };

/// Those of one function.
pub(crate) type Notes = BTreeMap<String, Note>;

#[derive(Clone)]
pub(crate) enum Note {
    Bytes(Vec<u8>),
    /// LLVM never renumbers stack objects, apart from the fixed ones.
    Slot(Operand),
}

/// # Safety
/// As for [`read`].
unsafe fn set(view: *mut View, key: Str, note: Note) -> Status {
    let key = key.as_str().to_owned();
    // SAFETY: the caller's promise.
    unsafe { (*read(view).0.notes).insert(key, note) };
    Status::OK
}

table_functions! {
    fn set_note(view: *mut View, key: Str, bytes: Array<u8>) -> Status {
        set(view, key, Note::Bytes(bytes.iter().copied().collect()))
    }

    fn note(view: *mut View, key: Str, bytes: *mut Array<'static, u8>) -> u32 {
        let Some(Note::Bytes(found)) = (*read(view).0.notes).get(key.as_str()) else { return 0 };
        store(bytes, Array::new(found));
        1
    }

    fn set_slot_note(view: *mut View, key: Str, slot: Operand) -> Status {
        if slot.kind != OperandKind::STACK_OBJECT || read(view).1.stack_object(slot).is_none() {
            (*view.cast::<Session>()).refusal = "a note can hold only a stack object that exists and is not fixed".into();
            return Status::FAILED;
        }
        set(view, key, Note::Slot(slot))
    }

    fn slot_note(view: *mut View, key: Str, slot: *mut Operand) -> u32 {
        let (session, function) = read(view);
        let Some(&Note::Slot(found)) = (*session.notes).get(key.as_str()) else { return 0 };
        let is_kept = |object: &StackObject| object.slot.size != 0 || object.flags.has(StackObjectFlags::VARIABLE_SIZED);
        if !function.stack_object(found).is_some_and(is_kept) {
            return 0;
        }
        store(slot, found);
        1
    }
}
