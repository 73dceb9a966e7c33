//! Sets our phases beside those of another build or of a baseline, and has the gate judge them.

use super::gate::Gate;
use super::results::{Comparison, Executed, File, Phase, READ, Rival, TOTAL, Verdict};
use super::summarize;
use crate::measure::statistics::Estimate;

/// With another build, whose samples were taken beside ours.
pub fn library(against: &str, ours: &[Phase], theirs: &[Phase], gate: Option<Gate>) -> Vec<Comparison> {
    let compare = |(ours, theirs): (&Phase, &Phase)| {
        let executed = executed(ours, theirs);
        let judge =
            |gate: Gate| executed.map_or_else(|| gate.paired(&ours.samples, &theirs.samples), |it| gate.counted(it));
        let times = summarize::paired(Rival::Library, against, &ours.name, &ours.samples, &theirs.samples);
        Comparison { executed, verdict: gate.map(judge), ..times }
    };
    ours.iter().zip(theirs).filter(|(ours, _)| is_judged(ours)).map(compare).collect()
}

pub fn baseline(against: &str, ours: &[Phase], theirs: &[Phase], gate: Option<Gate>) -> Vec<Comparison> {
    // No plugin has a part in reading, so that shows what the machine has done to the times.
    let reading = |phases: &[Phase]| {
        Estimate::of(phases.iter().filter(|phase| phase.name == READ).flat_map(|phase| phase.samples.clone())).median
    };
    let drift = reading(ours) / reading(theirs);
    let compare = |(ours, theirs): (&Phase, &Phase)| {
        let executed = executed(ours, theirs);
        let judge = |gate: Gate| {
            executed.map_or_else(|| gate.saved(&ours.samples, theirs.seconds, drift), |it| gate.counted(it))
        };
        Comparison {
            rival: Rival::Baseline,
            against: against.into(),
            phase: ours.name.clone(),
            ours: ours.seconds,
            theirs: theirs.seconds,
            ratio: ours.seconds.over(theirs.seconds),
            executed,
            verdict: gate.filter(|_| is_judged(ours)).map(judge),
        }
    };
    let pairs = ours.iter().filter_map(|ours| Some((ours, theirs.iter().find(|theirs| theirs.name == ours.name)?)));
    pairs.filter(|(_, theirs)| theirs.seconds.low > 0.0).map(compare).collect()
}

/// A pass that has met no function has no time to judge.
fn is_judged(phase: &Phase) -> bool {
    (phase.is_pass || phase.name == TOTAL) && phase.seconds.high > 0.0
}

fn executed(ours: &Phase, theirs: &Phase) -> Option<Executed> {
    Some(Executed { ours: ours.executed?, theirs: theirs.executed? })
}

/// Whether more samples could change the exit status.
pub fn is_undecided(comparisons: &[Comparison]) -> bool {
    let verdicts = || comparisons.iter().filter_map(|comparison| comparison.verdict.as_ref());
    verdicts().any(|verdict| *verdict != Verdict::Within) && verdicts().all(|verdict| *verdict != Verdict::Slower)
}

/// A line for each phase that is not within the limit, and whether it fails the run.
pub fn complaints(file: &File, Gate { percent }: Gate, is_strict: bool) -> impl Iterator<Item = (String, bool)> {
    let more = |ratio: f64| 100.0 * ratio - 100.0;
    file.comparisons.iter().filter_map(move |Comparison { phase, against, ratio, executed, verdict, .. }| {
        let (finding, fails) = match (verdict.as_ref()?, executed) {
            (Verdict::Within, _) => return None,
            (Verdict::Slower, Some(executed)) => {
                (format!("{phase} executes {:.2}% more instructions", more(executed.ratio())), true)
            }
            (Verdict::Slower, None) => (format!("{phase} takes {:.1}% more time", more(ratio.median)), true),
            (Verdict::Inconclusive { low, high, .. }, _) => (
                format!("inconclusive: {phase} takes {:+.1}% to {:+.1}% more time", more(*low), more(*high)),
                is_strict,
            ),
        };
        let level = if fails { "error" } else { "warning" };
        let mut line = format!("{level}: {}: {finding} than with {against}; {percent}% is allowed\n", file.label());
        if let Some(Verdict::Inconclusive { why, .. }) = verdict {
            line += &format!("note: {why}; `--count` does not depend on that\n");
        }
        Some((line, fails))
    })
}
