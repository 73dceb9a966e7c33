//! A function on loan to a pass.

use super::{Notes, Workspace};
use crate::random::Random;
use mirplug_abi::*;
use mirplug_ir::{EditError, Function, NewInst, Operations};
use std::cell::RefCell;
use std::collections::HashMap;

pub(super) type View = FunctionView<'static>;

/// What a pass may ask about besides its function.
pub(crate) struct Surroundings<'a, 'v, 'c> {
    pub stage: Stage,
    pub operations: &'a Operations,
    pub rows: &'a [Operation<'a>],
    pub random: Random,
    pub notes: &'a mut Notes,
    pub workspace: &'a mut Workspace<'v, 'c>,
}

/// The pass gets a pointer to the first field, and hands it back with each call.
///
/// What is lent is marked `'static`, because the ABI's prose says how long it lives and its types cannot.
#[repr(C)]
pub(crate) struct Session {
    view: View,
    function: *mut Function,
    pub(super) module: *mut ModuleView<'static>,
    pub(super) operations: *const Operations,
    pub(super) rows: *const [Operation<'static>],
    pub(super) random: Random,
    pub(super) notes: *mut Notes,
    workspace: *mut Workspace<'static, 'static>,
    pub(super) refusal: String,
    lent_text: RefCell<String>,
    /// The constructs whose text the pass has read, so that the same text gets it the same name back.
    pub(super) construct_names: RefCell<HashMap<String, Name>>,
    /// Room to copy the parts of the instruction that is being made.
    operands: Vec<Operand>,
    accesses: Vec<MemoryAccess>,
}

impl Session {
    pub fn lend<T>(
        function: &mut Function,
        module: *mut ModuleView<'static>,
        Surroundings { stage, operations, rows, random, notes, workspace }: Surroundings,
        work: impl FnOnce(*mut View) -> T,
    ) -> T {
        let function = std::ptr::from_mut(function);
        let rows = std::ptr::slice_from_raw_parts(rows.as_ptr().cast(), rows.len());
        // SAFETY: the pointer was a reference just now, and `edit` renews the view after each change.
        let view = unsafe { (*function).view(stage) };
        let (refusal, lent_text, construct_names, operands, accesses) = Default::default();
        let mut session = Self {
            view,
            function,
            module,
            operations,
            rows,
            random,
            notes,
            workspace: std::ptr::from_mut(workspace).cast(),
            refusal,
            lent_text,
            construct_names,
            operands,
            accesses,
        };
        super::loan::lend((&raw mut session).cast(), work)
    }

    /// Renews the view after an edit, and keeps the reason for a refusal.
    ///
    /// # Safety
    /// The function must still be on loan.
    #[inline(always)]
    unsafe fn conclude<T>(&mut self, result: Result<T, EditError>) -> Option<T> {
        // SAFETY: the caller's promise.
        self.view = unsafe { (*self.function).view(self.view.stage) };
        result.map_err(|error| self.note_refusal(&error)).ok()
    }

    #[cold]
    fn note_refusal(&mut self, error: &EditError) {
        self.refusal = error.to_string();
    }

    /// Keeps `text` until the next is lent.
    pub(super) fn lend_text(&self, text: String) -> Str<'static> {
        self.lent_text.replace(text);
        // SAFETY: the ABI says that the text lives only until the next call that lends one.
        Str::new(unsafe { &*self.lent_text.as_ptr() })
    }
}

/// # Safety
/// `view` must come from a [`Session::lend`] that has not returned, on this thread.
pub(super) unsafe fn read(view: *mut View) -> (&'static Session, &'static Function) {
    // SAFETY: the caller's promise.
    unsafe {
        let session = &*view.cast::<Session>();
        (session, &*session.function)
    }
}

/// # Safety
/// As for [`read`]. The ABI also demands that the pass holds nothing that it has read.
#[inline(always)]
pub(super) unsafe fn edit<T>(view: *mut View, change: impl FnOnce(&mut Function) -> Result<T, EditError>) -> Option<T> {
    // SAFETY: the caller's promise.
    unsafe {
        let result = change(&mut *(*view.cast::<Session>()).function);
        (*view.cast::<Session>()).conclude(result)
    }
}

/// # Safety
/// As for [`read`]. The last answer of this must no longer be in use.
pub(super) unsafe fn workspace(view: *mut View) -> &'static mut Workspace<'static, 'static> {
    // SAFETY: the caller's promise.
    unsafe { &mut *(*view.cast::<Session>()).workspace }
}

/// Hands a value to the pass, unless it has given no place for it.
///
/// # Safety
/// `place` must be null, or valid for a write.
pub(super) unsafe fn store<T>(place: *mut T, value: T) {
    if !place.is_null() {
        // SAFETY: the caller's promise.
        unsafe { place.write(value) }
    }
}

/// An edit that makes an instruction from `spec`.
///
/// # Safety
/// As for [`edit`].
#[inline(always)]
pub(super) unsafe fn edit_with<T>(
    view: *mut View,
    spec: InstSpec,
    change: impl FnOnce(&mut Function, &NewInst) -> Result<T, EditError>,
) -> Option<T> {
    // SAFETY: the caller's promise.
    let session = unsafe { &mut *view.cast::<Session>() };
    let operands = detached(spec.operands, session.view.operands, &mut session.operands);
    let accesses = detached(spec.accesses, session.view.accesses, &mut session.accesses);
    let InstSpec { opcode, flags, debug_location, .. } = spec;
    let new = NewInst { opcode, flags, operands, accesses, debug_location };
    // SAFETY: the caller's promise.
    unsafe {
        let result = change(&mut *session.function, &new);
        session.conclude(result)
    }
}

/// `records` as a slice that stays put while `pool` grows. They are copied if they lie in it, or have gaps.
#[inline(always)]
fn detached<'a, T: Copy>(records: Array<'a, T>, pool: Array<T>, copy: &'a mut Vec<T>) -> &'a [T] {
    let address = |record: Option<&T>| record.map_or(0, |record| std::ptr::from_ref(record).addr());
    let (start, pool_start) = (address(records.get(0)), address(pool.get(0)));
    let is_in_pool = start.wrapping_sub(pool_start) < pool.len() * size_of::<T>();
    if records.is_empty() || (!is_in_pool && address(records.get(1)) == start + size_of::<T>()) {
        return records.as_slice();
    }
    copy.clear();
    copy.extend(records.iter().copied());
    copy
}

pub(super) fn status(outcome: Option<()>) -> Status {
    outcome.map_or(Status::FAILED, |()| Status::OK)
}
