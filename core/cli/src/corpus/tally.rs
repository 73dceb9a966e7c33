//! What became of the inputs, in a run that goes on when one of them fails.

use super::Input;
use crate::failure::{Failure, printable, say};
use crate::faults;
use serde::Serialize;
use std::fmt;
use std::sync::{Mutex, Once, PoisonError};

#[derive(Clone, Default, Serialize)]
pub struct Tally {
    /// Those that were done.
    pub files: usize,
    /// Captured modules for a target that the passes are not for.
    pub skipped: usize,
    pub failed: Vec<String>,
}

impl Tally {
    /// Does `work` on one input. If that fails, it is reported and counted.
    pub fn attempt<T>(&mut self, input: &Input, work: impl FnOnce() -> Result<T, Failure>) -> Option<T> {
        let name = printable(&input.name());
        name_in_a_crash(Some(name.clone()));
        let outcome = work();
        name_in_a_crash(None);
        match outcome {
            Ok(result) => {
                self.files += 1;
                Some(result)
            }
            Err(failure) => {
                failure.report();
                say(&format!("note: {name} failed, and the run goes on"));
                self.failed.push(name);
                None
            }
        }
    }

    /// A run with nothing but skipped modules has shown nothing, so it fails too.
    pub fn outcome(&self) -> Result<(), Failure> {
        match self.failed.len() {
            0 if self.files == 0 => Err(Failure::message("no module is for a target that the passes are for")),
            0 => Ok(()),
            failed => Err(Failure::message(format_args!("{failed} of {} files failed", failed + self.files))),
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} files done, {} skipped for their target, {} failed", self.files, self.skipped, self.failed.len())
    }
}

/// A plugin's crash ends the process, and its report knows only the function.
fn name_in_a_crash(name: Option<String>) {
    static CURRENT: Mutex<Option<String>> = Mutex::new(None);
    static REGISTERED: Once = Once::new();
    let current = || CURRENT.lock().unwrap_or_else(PoisonError::into_inner);
    *current() = name;
    REGISTERED.call_once(|| {
        faults::after_crash(move || current().iter().for_each(|name| say(&format!("note: the file was {name}"))));
    });
}
