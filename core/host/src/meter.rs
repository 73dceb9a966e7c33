//! Lets a benchmark measure each phase by something other than the wall clock.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// A part of the work on a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Text, or a compiler's message, into IR.
    Read,
    /// The verifier.
    Verify,
    /// The comparison of meanings.
    Check,
    /// IR into text, or into edits for a compiler.
    Write,
    /// The pass at this place in the pipeline.
    Pass(usize),
}

impl Phase {
    /// Its name in a report, where a pass goes by its own.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Verify => "verify",
            Self::Check => "check",
            Self::Write => "write",
            Self::Pass(_) => "pass",
        }
    }
}

/// Stands around each phase.
pub trait Meter {
    /// Calls `work` once, and gives the time to report for it.
    fn measure(&self, phase: Phase, work: &mut dyn FnMut()) -> Duration;
}

thread_local! {
    static METER: RefCell<Option<Rc<dyn Meter>>> = const { RefCell::new(None) };
}

/// Does `work`, with `meter` around each phase that runs on this thread.
pub fn with_meter<T>(meter: Rc<dyn Meter>, work: impl FnOnce() -> T) -> T {
    let outer = METER.replace(Some(meter));
    let result = work();
    METER.set(outer);
    result
}

#[inline]
pub(crate) fn measured<T>(phase: Phase, work: impl FnOnce() -> T) -> (T, Duration) {
    let (mut work, mut result) = (Some(work), None);
    let elapsed = measure(phase, &mut || result = work.take().map(|work| work()));
    (result.expect("a meter calls the work once"), elapsed)
}

fn measure(phase: Phase, work: &mut dyn FnMut()) -> Duration {
    if let Some(meter) = METER.with_borrow(Clone::clone) {
        return meter.measure(phase, work);
    }
    let start = Instant::now();
    work();
    start.elapsed()
}
