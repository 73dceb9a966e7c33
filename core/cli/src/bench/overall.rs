//! The sums over all the files of a run.

use super::results::{Executed, File, Rival};
use crate::corpus::tally::Tally;
use serde::Serialize;

#[derive(Serialize)]
pub struct Overall {
    #[serde(flatten)]
    pub tally: Tally,
    pub functions: usize,
    pub instructions: usize,
    /// The largest of any file.
    pub peak_bytes: Option<u64>,
    pub phases: Vec<PhaseSum>,
    pub comparisons: Vec<ComparisonSum>,
}

#[derive(Serialize)]
pub struct PhaseSum {
    pub name: String,
    /// The sum of the files' medians.
    pub seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executed: Option<u64>,
    pub instructions_before: usize,
    pub instructions_after: usize,
}

#[derive(Serialize)]
pub struct ComparisonSum {
    pub rival: Rival,
    pub against: String,
    pub phase: String,
    /// The sums of the files' median seconds.
    pub ours: f64,
    pub theirs: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executed: Option<Executed>,
}

impl Overall {
    pub fn of(files: &[File], tally: Tally) -> Self {
        let phases = grouped(files.iter().flat_map(|file| &file.phases), |phase| &phase.name);
        let phases = phases.iter().map(|all| PhaseSum {
            name: all[0].name.clone(),
            seconds: all.iter().map(|phase| phase.seconds.median).sum(),
            executed: all.iter().map(|phase| phase.executed).sum(),
            instructions_before: all.iter().map(|phase| phase.instructions_before).sum(),
            instructions_after: all.iter().map(|phase| phase.instructions_after).sum(),
        });
        let comparisons =
            grouped(files.iter().flat_map(|file| &file.comparisons), |it| (it.rival, &it.against, &it.phase));
        let comparisons = comparisons.iter().map(|all| ComparisonSum {
            rival: all[0].rival,
            against: all[0].against.clone(),
            phase: all[0].phase.clone(),
            ours: all.iter().map(|comparison| comparison.ours.median).sum(),
            theirs: all.iter().map(|comparison| comparison.theirs.median).sum(),
            executed: all.iter().try_fold(Executed { ours: 0, theirs: 0 }, |sum, comparison| {
                let Executed { ours, theirs } = comparison.executed?;
                Some(Executed { ours: sum.ours + ours, theirs: sum.theirs + theirs })
            }),
        });
        Self {
            tally,
            functions: files.iter().map(|file| file.functions).sum(),
            instructions: files.iter().map(|file| file.instructions).sum(),
            peak_bytes: files.iter().filter_map(|file| file.peak_bytes).max(),
            phases: phases.collect(),
            comparisons: comparisons.collect(),
        }
    }
}

/// The groups come in the order of their first members.
fn grouped<T: Copy, K: PartialEq>(items: impl Iterator<Item = T>, key: impl Fn(T) -> K) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        match groups.iter_mut().find(|group| key(group[0]) == key(item)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}
