//! Knows which plugin each thread is in, so that whatever happens there is put down to it.

#![allow(unsafe_code)]

use crate::{Error, Pass, Symptom};
use std::cell::Cell;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What a plugin was called to do.
#[derive(Clone, Copy)]
pub(crate) enum CallPurpose<'a> {
    Load(&'a Path),
    Function(&'a Pass, &'a str),
    Module(&'a Pass, &'a str),
    Free(&'a Pass),
}

impl CallPurpose<'_> {
    /// An error such as "the pass `p` of plugin `q` VERB on function `f`: REASON".
    pub fn error(self, symptom: Symptom, reason: impl fmt::Display) -> Error {
        let (who, when) = match self {
            Self::Load(path) => (format!("the plugin {}", path.display()), "while it was being loaded".to_owned()),
            Self::Function(pass, name) => (pass.to_string(), format!("on function `{name}`")),
            Self::Module(pass, name) => (pass.to_string(), format!("on module `{name}`")),
            Self::Free(pass) => (pass.to_string(), "while it was being freed".to_owned()),
        };
        let message = format!("{who} {} {when}: {reason}", symptom.verb());
        match self {
            Self::Load(_) => Error::new(symptom.kind(), message),
            Self::Function(pass, name) => Error::of_pass(pass, symptom, message).in_function(name),
            Self::Module(pass, _) | Self::Free(pass) => Error::of_pass(pass, symptom, message),
        }
    }
}

/// What a plugin has said during one call.
#[derive(Default)]
pub(crate) struct Notes {
    pub counters: Vec<(String, u64)>,
    pub failure: Option<String>,
    pub panic: Option<String>,
}

pub(crate) struct Call<'a> {
    pub purpose: CallPurpose<'a>,
    pub notes: Mutex<Notes>,
}

impl Call<'_> {
    pub fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does `work` with this as the thread's call. A panic is caught, so that no pointer to the call outlives it.
    pub fn enter<T>(&self, work: impl FnOnce() -> T) -> std::thread::Result<T> {
        let outer = CURRENT.replace(std::ptr::from_ref(self).cast());
        let result = catch_unwind(AssertUnwindSafe(work));
        CURRENT.set(outer);
        result
    }
}

thread_local! {
    // It has no destructor, so a signal handler and an exit handler can still read it.
    static CURRENT: Cell<*const Call<'static>> = const { Cell::new(std::ptr::null()) };
}

/// `None` outside a call, as on a thread that a plugin started itself.
pub(crate) fn in_call<T>(work: impl FnOnce(&Call) -> T) -> Option<T> {
    // SAFETY: the pointer is set only while `Call::enter`, further up this thread's stack, holds the call.
    unsafe { CURRENT.get().as_ref() }.map(work)
}
