//! How many samples to take, and taking them.

use super::clock::{self, CpuClock};
use super::sample::{Sample, Subject};
use crate::failure::Failure;
use crate::measure::pairs::{in_turn, progress};
use mirplug_host::with_meter;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// A sample repeats a small file until it takes this much CPU time, which is far above the clock's resolution.
const SHORTEST_SAMPLE: Duration = Duration::from_millis(10);
const FEWEST_SAMPLES: f64 = 10.0;
const MOST_SAMPLES: f64 = 100.0;

/// What one file may take.
#[derive(Clone, Copy)]
pub struct Budget {
    pub usual: Duration,
    /// While the gate is undecided.
    pub longest: Duration,
    /// This many, however long they take.
    pub samples: Option<usize>,
}

pub struct Samples {
    /// How many times each sample went through the file.
    pub iterations: u32,
    pub ours: Vec<Sample>,
    /// One beside each of ours, if there is a rival.
    pub theirs: Vec<Sample>,
}

impl Samples {
    /// `label` is for the progress bar.
    pub fn take(
        label: &str,
        (ours, theirs): (Subject, Option<Subject>),
        budget: Budget,
        is_undecided: impl Fn(&Self) -> bool,
    ) -> Result<Self, Failure> {
        let timed = |subject: Subject, count| with_meter(Rc::new(CpuClock::calibrated()), || subject.sample(count));
        let pair = |index, iterations| {
            in_turn(index, || timed(ours, iterations), || theirs.map(|rival| timed(rival, iterations)).transpose())
        };
        let (start, used_before, mut warm_ups) = (Instant::now(), clock::used(), 0);
        let bar = progress(&format!("{label}, warming up"), 1);
        while warm_ups == 0 || start.elapsed() < budget.usual / 10 {
            pair(0, 1)?;
            warm_ups += 1;
        }
        drop(bar);
        let (each, used_by_each) = (start.elapsed() / warm_ups, (clock::used() - used_before) / warm_ups);
        let iterations = SHORTEST_SAMPLE.div_duration_f64(used_by_each).ceil() as u32;
        let fitting = budget.usual.div_duration_f64(each * iterations).clamp(FEWEST_SAMPLES, MOST_SAMPLES);
        let usual = budget.samples.unwrap_or(fitting as usize);

        let mut samples = Self { iterations, ours: Vec::new(), theirs: Vec::new() };
        let (bar, mut next_look) = (progress(label, usual), usual);
        let has_time = || budget.samples.is_none() && start.elapsed() < budget.longest;
        while samples.ours.len() < usual || has_time() {
            if samples.ours.len() == next_look {
                if !is_undecided(&samples) {
                    break;
                }
                // Each look is another chance to be misled, so there are few.
                next_look += next_look / 2;
                bar.set_length(next_look as u64);
            }
            let (our_sample, their_sample) = pair(samples.ours.len(), iterations)?;
            samples.ours.push(our_sample);
            samples.theirs.extend(their_sample);
            bar.inc(1);
        }
        Ok(samples)
    }
}
