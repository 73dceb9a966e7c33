//! What a run has to say besides its output.

use crate::meter::measured;
use crate::{Error, Phase, Verdict};
use mirplug_text::Diagnostic;
use std::collections::{BTreeMap, HashSet};
use std::ops::AddAssign;
use std::time::Duration;

/// The time that one phase took, summed over functions and threads.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Timing {
    /// `read`, `verify`, `check`, `write` or the name of a pass.
    pub phase: &'static str,
    /// Its time.
    pub elapsed: Duration,
}

/// One run of one pass on one function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Item {
    /// The function's name.
    pub function: String,
    /// The pass's place in the pipeline.
    pub step: usize,
    /// Its time.
    pub elapsed: Duration,
    /// How many instructions the function had before.
    pub before: usize,
    /// How many it had after.
    pub after: usize,
}

/// How many changes, each of one pass to one function, have had each [`Verdict`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdicts {
    /// Proved to keep the meaning.
    pub equivalent: u64,
    /// Run without a difference showing.
    pub tested: u64,
    /// Shown to change the meaning.
    pub different: u64,
    /// Undecided.
    pub unknown: u64,
}

impl Verdicts {
    pub(crate) fn count(&mut self, verdict: &Verdict) {
        *match verdict {
            Verdict::Equivalent => &mut self.equivalent,
            Verdict::Tested(_) => &mut self.tested,
            Verdict::Different(_) => &mut self.different,
            _ => &mut self.unknown,
        } += 1;
    }
}

impl AddAssign for Verdicts {
    fn add_assign(&mut self, more: Self) {
        self.equivalent += more.equivalent;
        self.tested += more.tested;
        self.different += more.different;
        self.unknown += more.unknown;
    }
}

/// Warnings, counters, times and traces. Their order does not depend on the number of threads.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// Each warning once.
    pub warnings: Vec<Diagnostic>,
    /// Why functions were left as they came, under [`Settings::keep_going`](crate::Settings::keep_going).
    pub faults: Vec<Error>,
    /// By pass and counter.
    pub counters: BTreeMap<(&'static str, String), u64>,
    /// What [`Settings::check`](crate::Settings::check) has found.
    pub verdicts: Verdicts,
    /// In the order in which the phases first ran.
    pub timings: Vec<Timing>,
    /// What [`Settings::itemize`](crate::Settings::itemize) asked for.
    pub items: Vec<Item>,
    /// What [`Trace`](crate::Trace) asked for.
    pub trace: String,
    /// How many functions the passes were run on.
    pub functions_run: usize,
    /// How many instructions were read.
    pub instructions_in: usize,
    /// How many instructions were written.
    pub instructions_out: usize,
    warned_of: HashSet<String>,
}

impl Report {
    pub(crate) fn add_counters(&mut self, pass: &'static str, counters: Vec<(String, u64)>) {
        counters.into_iter().for_each(|(counter, amount)| self.count(pass, counter, amount));
    }

    fn count(&mut self, pass: &'static str, counter: String, amount: u64) {
        let total = self.counters.entry((pass, counter)).or_default();
        *total = total.saturating_add(amount);
    }

    #[inline]
    pub(crate) fn timed<T>(&mut self, phase: Phase, work: impl FnOnce(&mut Self) -> T) -> T {
        let (result, elapsed) = measured(phase, || work(self));
        self.add_time(Timing { phase: phase.name(), elapsed });
        result
    }

    pub(crate) fn add_time(&mut self, timing: Timing) {
        match self.timings.iter_mut().find(|known| known.phase == timing.phase) {
            Some(known) => known.elapsed += timing.elapsed,
            None => self.timings.push(timing),
        }
    }

    pub(crate) fn absorb(&mut self, later: Self) {
        for warning in later.warnings {
            if self.warned_of.insert(warning.message.clone()) {
                self.warnings.push(warning);
            }
        }
        later.counters.into_iter().for_each(|((pass, counter), amount)| self.count(pass, counter, amount));
        later.timings.into_iter().for_each(|timing| self.add_time(timing));
        self.verdicts += later.verdicts;
        self.items.extend(later.items);
        self.faults.extend(later.faults);
        self.trace.push_str(&later.trace);
        self.functions_run += later.functions_run;
        self.instructions_in += later.instructions_in;
        self.instructions_out += later.instructions_out;
    }
}
