//! A pipeline at work on one module.

use crate::call::ModuleState;
use crate::module::place_of;
use crate::random::Random;
use crate::tables::Surroundings;
use crate::{Error, ErrorKind, Item, Pass, Pipeline, Report, Settings, Timing, Trace};
use mirplug_abi::{PassFlags, Stage};
use mirplug_ir::{Fault, Function, Globals, verify_edits};
use mirplug_text::{Diagnostic, mir};
use std::fmt::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

/// A pipeline between the two ends of a module. Several threads may give it functions.
///
/// Each method puts the globals that passes add into `added`.
pub(crate) struct ModuleRun<'a> {
    pipeline: &'a Pipeline<'a>,
    settings: &'a Settings,
    states: Vec<ModuleState<'a>>,
    /// How many times a pass has been due, under a bisection limit.
    turns: AtomicU64,
}

impl Pipeline<'_> {
    /// How many functions it can work on at once.
    pub(crate) fn jobs(&self, settings: &Settings) -> usize {
        let is_parallel = self.steps.iter().all(|step| step.pass.descriptor.flags.has(PassFlags::PARALLEL));
        if is_parallel && settings.bisect_limit.is_none() { settings.jobs } else { 1 }
    }
}

impl<'a> ModuleRun<'a> {
    /// Runs each pass's hook for the start of the module `name`.
    pub fn begin(
        pipeline: &'a Pipeline<'a>,
        settings: &'a Settings,
        name: &'a str,
        added: &mut Globals,
        report: &mut Report,
    ) -> Result<Self, Error> {
        let mut states: Vec<_> =
            pipeline.steps.iter().map(|step| ModuleState::new(&step.pass, &step.settings, name)).collect();
        states.iter_mut().try_for_each(|state| state.begin(added, report))?;
        Ok(Self { pipeline, settings, states, turns: AtomicU64::new(0) })
    }

    /// Runs each pass on a function. If one fails, all their edits are taken back.
    pub fn function(&self, function: &mut Function, added: &mut Globals, report: &mut Report) -> Result<(), Error> {
        if !self.settings.includes(function.name()) {
            return Ok(());
        }
        report.functions_run += 1;
        let (start, mut own_globals) = (function.checkpoint(), Globals::default());
        let mut steps = 0..self.pipeline.steps.len();
        let Err(error) = steps.try_for_each(|index| self.checked_step(index, function, &mut own_globals, report))
        else {
            return Ok(added.add_all(&own_globals)?);
        };
        function.roll_back(start);
        if !self.settings.keep_going || error.function().is_none() {
            return Err(error);
        }
        report.faults.push(error);
        Ok(())
    }

    /// Runs each pass's hook for the end of the module.
    pub fn end(mut self, added: &mut Globals, report: &mut Report) -> Result<(), Error> {
        self.states.iter_mut().try_for_each(|state| state.end(added, report))
    }

    fn checked_step(
        &self,
        index: usize,
        function: &mut Function,
        added: &mut Globals,
        report: &mut Report,
    ) -> Result<(), Error> {
        let (settings, pass, start) = (self.settings, &self.pipeline.steps[index].pass, function.checkpoint());
        if let Some(limit) = settings.bisect_limit {
            let turn = self.turns.fetch_add(1, Ordering::Relaxed) + 1;
            let verb = if turn > limit { "skipped" } else { "ran" };
            report.trace += &format!("bisect {turn}: {verb} {} on {}\n", pass.name(), function.name());
            if turn > limit {
                return Ok(());
            }
        }
        let before = (settings.trace == Trace::Diff).then(|| mir::print_body(function));
        let (size, began) = (settings.itemize.then(|| function.inst_count()), Instant::now());
        self.step(index, function, added, report)?;
        let elapsed = began.elapsed();
        report.add_time(Timing { phase: pass.name(), elapsed });
        if let Some(before) = size {
            report.items.push(Item {
                function: function.name().to_owned(),
                step: index,
                elapsed,
                before,
                after: function.inst_count(),
            });
        }
        if settings.trace != Trace::Off {
            trace(&mut report.trace, pass.name(), function, before.as_deref());
        }
        if !settings.verify || function.edits_since(start).is_empty() {
            return Ok(());
        }
        let verdict = report.timed("verify", |_| verify_edits(function, self.pipeline.operations(), start));
        verdict.map_err(|fault| broken_by(pass, function, &fault))
    }

    fn step(
        &self,
        index: usize,
        function: &mut Function,
        added: &mut Globals,
        report: &mut Report,
    ) -> Result<(), Error> {
        let (step, stage) = (&self.pipeline.steps[index], function.stage());
        check_needs(&step.pass, function, stage)?;
        let random = Random::new(self.settings.seed, index, function.name());
        let surroundings =
            Surroundings { stage, operations: self.pipeline.operations(), rows: &self.pipeline.rows, random };
        step.instance_for(function)?.run(function, &self.states[index], surroundings, added, report)
    }
}

fn check_needs(pass: &Pass, function: &Function, stage: Stage) -> Result<(), Error> {
    let (archs, arch) = (pass.descriptor.archs.as_str(), function.target().arch.as_str());
    let list = |stages: Stage| stages.names().collect::<Vec<_>>().join(" or ");
    let (needed, found) = if !archs.is_empty() && !archs.split(',').any(|wanted| wanted.trim() == arch) {
        let found =
            if arch.is_empty() { "has no target; give one with `--triple`".into() } else { format!("is for {arch}") };
        (format!("the target {}", archs.replace(',', " or ")), found)
    } else if !pass.descriptor.stages.has(stage) {
        (format!("the stage {}", list(pass.descriptor.stages)), format!("is at {}", list(stage)))
    } else {
        return Ok(());
    };
    let message = format!("the pass `{}` needs {needed}, but function `{}` {found}", pass.name(), function.name());
    Err(Box::new(Diagnostic::error(place_of(function), message)).into())
}

fn broken_by(pass: &Pass, function: &Function, fault: &Fault) -> Error {
    let inst = fault.inst.map(|inst| format!(": {}", mir::print_inst(function, inst))).unwrap_or_default();
    let place = format!("in bb.{}{inst}", function.block(fault.block).number);
    let message = format!("{pass} broke function `{}`: {}\n  {place}", function.name(), fault.message);
    Error::new(ErrorKind::Pass, message).in_function(function.name())
}

fn trace(out: &mut String, pass: &str, function: &Function, before: Option<&str>) {
    let after = mir::print_body(function);
    let text = match before {
        Some(before) if before == after => return,
        Some(before) => similar::TextDiff::from_lines(before, &after).unified_diff().context_radius(2).to_string(),
        None => after,
    };
    write!(out, "# after {pass} on {}\n{text}", function.name()).expect("writing to memory cannot fail");
}
