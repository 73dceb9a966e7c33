//! Names in a target description.

use mirplug_abi::{Namespace, Opcode, Str, TargetTable, TargetView};
use mirplug_target::Subtarget;

pub(super) static TABLE: TargetTable = TargetTable { find, name, related };

/// # Safety
/// `view` must be null or what the host gave to a pass, which is a `Subtarget` seen through its first field.
pub(super) unsafe fn subtarget(view: *const TargetView<'static>) -> Option<&'static Subtarget> {
    // SAFETY: the caller's promise; a subtarget is never freed.
    unsafe { view.cast::<Subtarget>().as_ref() }
}

unsafe extern "C" fn find(view: *const TargetView<'static>, space: Namespace, name: Str) -> u32 {
    // SAFETY: the ABI asks for the host's own pointer.
    unsafe { subtarget(view) }.and_then(|target| target.find(space, name.as_str())).unwrap_or(u32::MAX)
}

unsafe extern "C" fn name(view: *const TargetView<'static>, space: Namespace, number: u32) -> Str<'static> {
    // SAFETY: as in `find`.
    Str::new(unsafe { subtarget(view) }.and_then(|target| target.name(space, number)).unwrap_or_default())
}

unsafe extern "C" fn related(view: *const TargetView<'static>, relation: u32, opcode: Opcode) -> Opcode {
    // SAFETY: as in `find`.
    unsafe { subtarget(view) }.and_then(|target| target.related(relation, opcode)).unwrap_or(Opcode::NONE)
}
