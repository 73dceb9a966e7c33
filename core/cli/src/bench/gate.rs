//! `--fail-above`: whether a phase is slower than the limit allows, within it, or neither for sure.

use super::results::{Executed, Verdict};
use crate::measure::statistics::Estimate;

/// The chance that the true median lies beyond one end of an interval. It is far below the tables' 2.5%, since the
/// gate looks again and again, at each pass of each file.
const DOUBT: f64 = 0.0005;
/// What the placement of code in memory does to the time of two builds in one process.
const LAYOUT: f64 = 1.01;
/// The same for two processes, whose data lies differently too.
const PROCESS: f64 = 1.02;
/// A pass may feel a change in the machine's speed not at all, or up to this many times as much as reading does.
const MOST_SENSITIVITY: i32 = 2;
/// The seeds of hash tables and the state of the heap move a count by hundreds, which is much on a tiny file.
const JITTER: u64 = 5000;

#[derive(Clone, Copy)]
pub struct Gate {
    pub percent: f64,
}

impl Gate {
    pub fn counted(self, executed: Executed) -> Verdict {
        let is_slower = executed.ratio() > self.limit() && executed.ours > executed.theirs.saturating_add(JITTER);
        if is_slower { Verdict::Slower } else { Verdict::Within }
    }

    /// Of times that were taken in pairs.
    pub fn paired(self, ours: &[f64], theirs: &[f64]) -> Verdict {
        let ratios = ours.iter().zip(theirs).map(|(ours, theirs)| ours / theirs);
        self.timed(Estimate::with_doubt(ratios, DOUBT), ours.len(), 1.0, LAYOUT)
    }

    /// Against a saved time. `drift` is how much longer the machine now takes over work that has not changed.
    pub fn saved(self, ours: &[f64], theirs: Estimate, drift: f64) -> Verdict {
        self.timed(Estimate::with_doubt(ours.iter().copied(), DOUBT).over(theirs), ours.len(), drift, PROCESS)
    }

    fn limit(self) -> f64 {
        1.0 + self.percent / 100.0
    }

    fn timed(self, ratio: Estimate, samples: usize, drift: f64, floor: f64) -> Verdict {
        let felt = drift.powi(MOST_SENSITIVITY);
        let (low, high) = (ratio.low / felt.max(1.0) / floor, ratio.high / felt.min(1.0) * floor);
        if low > self.limit() {
            return Verdict::Slower;
        } else if high <= self.limit() {
            return Verdict::Within;
        }
        // The cause is whatever has widened the range most.
        let (by_noise, by_drift, by_layout) = (ratio.high / ratio.low, felt.max(1.0 / felt), floor * floor);
        let more = |ratio: f64| 100.0 * ratio - 100.0;
        let why = if by_noise > by_drift.max(by_layout) {
            format!("the times vary too much for {samples} samples")
        } else if by_drift > by_layout {
            format!("the machine's speed has changed since the baseline: reading takes {:+.1}% time", more(drift))
        } else {
            format!("it is too near the limit, as the layout of memory alone can make {:.0}%", more(floor))
        };
        Verdict::Inconclusive { low, high, why }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GATE: Gate = Gate { percent: 5.0 };

    /// Times about `median`, off by up to `spread` of it either way.
    fn times(seed: u64, count: usize, median: f64, spread: f64) -> Vec<f64> {
        // Neighbouring seeds give related numbers, until they are forked.
        let mut random = fastrand::Rng::with_seed(seed).fork();
        (0..count).map(|_| median * (1.0 + spread * (2.0 * random.f64() - 1.0))).collect()
    }

    fn why(verdict: Verdict) -> String {
        let Verdict::Inconclusive { why, .. } = verdict else { panic!("it is {verdict:?}") };
        why
    }

    #[test]
    fn noise_is_inconclusive_until_there_are_enough_samples() {
        let verdict = |count, ours| GATE.paired(&times(1, count, ours, 0.2), &times(2, count, 1.0, 0.2));
        assert!(why(verdict(10, 1.1)).contains("vary too much for 10 samples"));
        assert_eq!((verdict(2000, 1.1), verdict(2000, 1.0)), (Verdict::Slower, Verdict::Within));
    }

    #[test]
    fn a_change_at_the_limit_is_never_decided() {
        assert!(why(GATE.paired(&[1.055; 500], &[1.0; 500])).contains("too near the limit"));
    }

    #[test]
    fn looking_again_and_again_does_not_find_what_is_not_there() {
        for seed in 0..200 {
            let (same, slower, theirs) =
                (times(seed, 400, 1.0, 0.4), times(seed, 400, 1.1, 0.4), times(!seed, 400, 1.0, 0.4));
            for count in [10, 15, 22, 33, 49, 73, 109, 163, 244, 366] {
                assert_ne!(GATE.paired(&same[..count], &theirs), Verdict::Slower);
                assert_ne!(GATE.paired(&slower[..count], &theirs), Verdict::Within);
            }
        }
    }

    #[test]
    fn a_machine_that_has_changed_speed_neither_blames_nor_excuses() {
        let verdict = |ours, drift| GATE.saved(&[ours; 50], Estimate::of([1.0; 50]), drift);
        assert_eq!((verdict(1.0, 1.0), verdict(1.1, 1.0)), (Verdict::Within, Verdict::Slower));
        // Unchanged on a slower machine, and 10% slower on a faster one.
        assert!(why(verdict(1.2, 1.1)).contains("reading takes +10.0%"));
        assert!(why(verdict(0.99, 0.9)).contains("reading takes -10.0%"));
        assert_eq!((verdict(1.5, 1.1), verdict(0.7, 0.9)), (Verdict::Slower, Verdict::Within));
    }

    #[test]
    fn counts_are_judged_as_they_are_unless_they_are_tiny() {
        let verdict = |ours, theirs| GATE.counted(Executed { ours, theirs });
        assert_eq!((verdict(1_049_000, 1_000_000), verdict(1_051_000, 1_000_000)), (Verdict::Within, Verdict::Slower));
        assert_eq!((verdict(4500, 4000), verdict(40_000, 4000)), (Verdict::Within, Verdict::Slower));
    }
}
