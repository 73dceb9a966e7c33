//! All that is measured on one file.

use super::baseline::{Baseline, full_path};
use super::child::{self, Profile, Side, Work};
use super::gate::Gate;
use super::results::{File, Phase};
use super::sample::Subject;
use super::timing::{Budget, Samples};
use super::{llvm, rivals, summarize};
use crate::args::{Bench, Counter};
use crate::corpus::Input;
use crate::failure::{Failure, say};
use crate::input::{self, Text};
use crate::measure::pairs::progress;
use mirplug_host::{Pipeline, Report, Settings};

/// What all the files of a run share.
pub struct Session<'a> {
    pub args: &'a Bench,
    pub pipeline: &'a Pipeline<'a>,
    /// The other build's name, and its pipeline.
    pub rival: Option<(String, &'a Pipeline<'a>)>,
    pub settings: &'a Settings,
    pub baseline: Option<Baseline>,
    pub counter: Option<Counter>,
    pub gate: Option<Gate>,
    pub profile: Option<Profile>,
}

impl Session<'_> {
    /// Finds the mistakes in an input, without spending the time to measure it.
    pub fn try_out(&self, input: &Input, text: &Text) -> Result<(), Failure> {
        self.baseline.iter().try_for_each(|baseline| baseline.file(input).map(drop))?;
        Subject { source: &text.source()?, pipeline: self.pipeline, settings: self.settings }.once().map(drop)
    }

    pub fn measure(&mut self, input: &Input, text: &Text, budget: Budget) -> Result<File, Failure> {
        let (name, source) = (input::name_of(&input.path), &text.source()?);
        let saved = self.baseline.as_ref().map(|it| Ok::<_, Failure>((&it.name, it.file(input)?))).transpose()?;
        let ours = Subject { source, pipeline: self.pipeline, settings: self.settings };
        let theirs = self.rival.as_ref().map(|&(_, pipeline)| Subject { pipeline, ..ours });
        let (report, their_report) = (ours.once()?, theirs.as_ref().map(Subject::once).transpose()?);
        report.warnings.iter().for_each(|warning| say(&warning.render(source)));
        let rival = self.rival.as_ref().map(|(name, _)| name).zip(their_report.as_ref());
        note_differences(&input.name(), &report, rival, saved);

        let work = Work { args: self.args, source };
        let count = |side| {
            let _bar = self.counter.map(|_| progress(&format!("{}, counting", input.name()), 1));
            self.counter.map(|counter| child::count(counter, side, work)).transpose()
        };
        let (counts, their_counts) =
            (count(Side::Ours)?, theirs.and_then(|_| count(Side::Rival).transpose()).transpose()?);
        let names = summarize::pass_names(self.pipeline);
        let phases = |samples: &Samples| summarize::phases(&names, &report, &samples.ours, counts.as_ref());
        let compare = |phases: &[Phase], samples: &Samples| {
            let with_library = rival.map(|(against, report)| {
                let theirs = summarize::phases(&names, report, &samples.theirs, their_counts.as_ref());
                rivals::library(against, phases, &theirs, self.gate)
            });
            let with_baseline = saved.map(|(against, then)| rivals::baseline(against, phases, &then.phases, self.gate));
            Vec::from_iter(with_library.into_iter().chain(with_baseline).flatten())
        };
        let is_undecided = |samples: &Samples| rivals::is_undecided(&compare(&phases(samples), samples));
        let samples = Samples::take(&input.name(), (ours, theirs), budget, is_undecided)?;

        let (phases, items) = (phases(&samples), summarize::timed_items(&report, &samples.ours));
        let mut comparisons = compare(&phases, &samples);
        if self.args.vs_llvm {
            comparisons.extend(llvm::compare(self.args, source)?);
        }
        self.profile.iter_mut().try_for_each(|profile| profile.add(work))?;
        let scaling = |(step, name): (usize, &String)| {
            let items = items.iter().filter(|(item, _)| item.step == step);
            summarize::scaling(name, items.map(|(item, seconds)| (item.before, *seconds)))
        };
        Ok(File {
            path: Some(full_path(&name).display().to_string()),
            name,
            source: input.captured.as_ref().map(|module| module.source.clone()),
            functions: report.functions_run,
            instructions: report.instructions_in,
            iterations: samples.iterations,
            peak_bytes: child::peak_memory(work)?,
            slowest_functions: summarize::slowest_functions(&items, self.args.slowest),
            scaling: names.iter().enumerate().filter(|_| self.args.scale).map(scaling).collect(),
            phases,
            comparisons,
        })
    }
}

/// Says so if the two sides of a comparison do not do the same work.
fn note_differences(name: &str, ours: &Report, rival: Option<(&String, &Report)>, saved: Option<(&String, &File)>) {
    let (read, left) = (ours.instructions_in, ours.instructions_out);
    if let Some((library, theirs)) = rival.filter(|(_, theirs)| theirs.instructions_out != left) {
        say(&format!("note: {library} leaves {} instructions, not {left}", theirs.instructions_out));
    }
    if let Some((baseline, then)) = saved.filter(|(_, then)| then.instructions != read) {
        say(&format!("warning: {name} had {} instructions in {baseline}, and now has {read}", then.instructions));
    }
}
