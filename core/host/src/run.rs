//! A pipeline at work on one module.

use crate::call::ModuleState;
use crate::check::USUAL_RUNS;
use crate::live::Visit;
use crate::meter::measured;
use crate::module::place_of;
use crate::random::Random;
use crate::tables::{Notes, Surroundings, Workspace};
use crate::{Error, Item, Pass, Phase, Pipeline, Report, Settings, Symptom, Timing, Trace, Verdict};
use mirplug_abi::{Namespace, PassFlags, Stage};
use mirplug_check::{Context, Machine, compare};
use mirplug_idioms::{Labels, check_unwind_info};
use mirplug_ir::{
    Checkpoint, Fault, Function, Globals, verify, verify_edits, verify_edits_of_unverified, waived_fault,
};
use mirplug_text::{Diagnostic, mir};
use std::collections::HashMap;
use std::fmt::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

/// The notes that last from one of a compiler's stages to the next, by a function's name and, if it has none, number.
pub(crate) type NoteBook = Mutex<HashMap<(String, u32), Notes>>;

const NO_CONVENTION: &str = "found no free register in some functions, since it is not known which their code reads: \
    they are naked, or have funclets or a split stack, or are in a file and follow no plain C convention";

/// A pipeline between the two ends of a module. Several threads may give it functions.
///
/// Each method puts the globals that passes add into `added`.
pub(crate) struct ModuleRun<'a> {
    pipeline: &'a Pipeline<'a>,
    settings: &'a Settings,
    states: Vec<ModuleState<'a>>,
    /// How many times a pass has been due, under a bisection limit.
    turns: AtomicU64,
    /// Present inside a compiler.
    notes: Option<&'a NoteBook>,
    machine: Machine,
}

impl Pipeline<'_> {
    /// How many functions it can work on at once.
    pub(crate) fn jobs(&self, settings: &Settings) -> usize {
        if self.is_parallel() && settings.bisect_limit.is_none() { settings.jobs } else { 1 }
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
        Ok(Self {
            pipeline,
            settings,
            states,
            turns: AtomicU64::new(0),
            notes: None,
            machine: Machine::new(settings.find_llc),
        })
    }

    /// Keeps notes between stages, and takes functions as LLVM has made them, unverified.
    pub fn in_compiler(self, notes: &'a NoteBook) -> Self {
        Self { notes: Some(notes), ..self }
    }

    /// Runs each pass on a function. If one fails, all their edits are taken back.
    pub fn function(&self, function: &mut Function, added: &mut Globals, report: &mut Report) -> Result<(), Error> {
        self.function_at(0, 0, None, function, added, report)
    }

    /// The same for the passes at one of a compiler's stages. `serial` tells apart functions that have no name.
    pub fn function_at(
        &self,
        place: usize,
        serial: u32,
        mut visit: Option<&mut Visit>,
        function: &mut Function,
        added: &mut Globals,
        report: &mut Report,
    ) -> Result<(), Error> {
        if !self.settings.includes(function.name()) {
            return Ok(());
        }
        report.functions_run += 1;
        let book = || self.notes.map(|book| book.lock().unwrap_or_else(PoisonError::into_inner));
        let key = |function: &Function| (function.name().to_owned(), serial);
        let mut notes = book().and_then(|book| book.get(&key(function)).cloned()).unwrap_or_default();
        let (start, mut own_globals) = (function.checkpoint(), Globals::default());
        let mut steps = (0..self.pipeline.steps.len()).filter(|&index| self.pipeline.steps[index].is_due_at(place));
        let run = |index| {
            let stage = function.stage();
            self.check_needs(index, place, function, stage)?;
            self.checked_step((index, stage), function, (&mut notes, visit.as_deref_mut()), &mut own_globals, report)
        };
        let Err(error) = steps.try_for_each(run) else {
            if let Some(mut book) = book().filter(|_| !notes.is_empty()) {
                book.insert(key(function), notes);
            }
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
        (index, stage): (usize, Stage),
        function: &mut Function,
        memory: (&mut Notes, Option<&mut Visit>),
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
        let original = settings.check.then(|| report.timed(Phase::Check, |_| function.clone()));
        let size = settings.itemize.then(|| function.inst_count());
        let (outcome, elapsed) =
            measured(Phase::Pass(index), || self.step((index, stage), function, memory, added, report));
        outcome?;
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
        if function.edits_since(start).is_empty() {
            return Ok(());
        }
        // The checker relies on what the verifier checks.
        if settings.verify || settings.check {
            self.verify(pass, function, start, report)?;
        }
        original.map_or(Ok(()), |original| self.check(pass, &original, function, added, report))
    }

    pub fn compare(&self, before: &Function, after: &Function, own_globals: &Globals, runs: u32) -> Verdict {
        let (operations, seed) = (self.pipeline.operations(), self.settings.seed);
        compare(before, after, &Context { operations, runs, seed, machine: &self.machine, own_globals })
    }

    fn check(
        &self,
        pass: &Pass,
        before: &Function,
        after: &Function,
        added: &Globals,
        report: &mut Report,
    ) -> Result<(), Error> {
        let verdict = report.timed(Phase::Check, |_| {
            // Neither a compiler's function nor one under `--no-verify` is known to have come sound.
            let operations = self.pipeline.operations();
            let is_sound =
                |function| verify(function, operations).is_ok() && waived_fault(function, operations).is_none();
            if is_sound(before) && is_sound(after) {
                self.compare(before, after, added, USUAL_RUNS)
            } else {
                Verdict::Unknown("it fails verification".into())
            }
        });
        report.verdicts.count(&verdict);
        match verdict {
            Verdict::Different(how) => Err(harm(pass, Symptom::Different, after, &how)),
            _ => Ok(()),
        }
    }

    fn verify(
        &self,
        pass: &Pass,
        function: &mut Function,
        start: Checkpoint,
        report: &mut Report,
    ) -> Result<(), Error> {
        let operations = self.pipeline.operations();
        let verdict = report.timed(Phase::Verify, |_| {
            match self.notes {
                Some(_) => verify_edits_of_unverified(function, operations, start),
                None => verify_edits(function, operations, start).map(|()| None),
            }
            .and_then(|inherited| check_unwind_info(function, start).map(|()| inherited))
        });
        // What LLVM itself has made is never refused, though the passes' edits to it then cannot be judged.
        if let Some(Fault { message, .. }) = verdict.map_err(|fault| broken_by(pass, function, &fault))? {
            let message =
                format!("function `{}` is not verified, since it came with a fault: {message}", function.name());
            report.warnings.push(Diagnostic::warning(None, message));
        }
        Ok(())
    }

    fn step(
        &self,
        (index, stage): (usize, Stage),
        function: &mut Function,
        (notes, mut visit): (&mut Notes, Option<&mut Visit>),
        added: &mut Globals,
        report: &mut Report,
    ) -> Result<(), Error> {
        let step = &self.pipeline.steps[index];
        let random = Random::new(self.settings.seed, index, function.name());
        visit.iter_mut().for_each(|visit| visit.steps.push((step.pass.clone(), function.checkpoint())));
        let labels = Labels::new(random.peek() ^ visit.as_ref().map_or(0, |visit| visit.number.into()));
        let may_ask = step.pass.descriptor.flags.has(PassFlags::ASKS_LLVM);
        let workspace = &mut Workspace { visit, may_ask, labels, ..Workspace::default() };
        let (operations, rows) = (self.pipeline.operations(), &self.pipeline.rows);
        let surroundings = Surroundings { stage, operations, rows, random, notes, workspace };
        step.instance_for(function)?.run(function, &self.states[index], surroundings, added, report)?;
        if workspace.has_asked_in_vain {
            report.warnings.push(Diagnostic::warning(None, format!("{} {NO_CONVENTION}", step.pass)));
        }
        let quote = |text: &str| mirplug_text::quote(text).into_owned();
        std::mem::take(&mut workspace.records).write(function, &mut workspace.labels, stage, quote).map_err(|refusal| {
            let message = format!("{} failed: {refusal}", step.pass);
            Error::of_pass(&step.pass, Symptom::Failure, message).in_function(function.name())
        })
    }

    fn check_needs(&self, index: usize, place: usize, function: &Function, stage: Stage) -> Result<(), Error> {
        let (step, arch) = (&self.pipeline.steps[index], function.target().arch.as_str());
        let (pass, list) = (&step.pass, |stages: Stage| stages.names().collect::<Vec<_>>().join(" or "));
        let (needed, found) = if !pass.is_for(arch) {
            let found = if arch.is_empty() {
                "has no target; give one with `--triple`".into()
            } else {
                format!("is for {arch}")
            };
            (format!("the target {}", pass.targets()), found)
        } else if step.place != place {
            return Ok(());
        } else if !pass.descriptor.stages.has(stage) {
            (format!("the stage {}", list(pass.descriptor.stages)), format!("is at {}", list(stage)))
        } else if pass.prepares() && step.preparation.is_none() {
            ("`mirplug cc`, to prepare each function at ssa".into(), "is in a file".into())
        } else if pass.prepares() && stage.has(Stage::GENERIC | Stage::SSA) {
            ("a stage after ssa, where it prepares each function".into(), format!("is at {}", list(stage)))
        } else {
            return Ok(());
        };
        let message = format!("the pass `{}` needs {needed}, but function `{}` {found}", pass.name(), function.name());
        Err(Box::new(Diagnostic::error(place_of(function), message)).into())
    }
}

fn broken_by(pass: &Pass, function: &Function, fault: &Fault) -> Error {
    let inst = fault.inst.map(|inst| format!(": {}", mir::print_inst(function, inst))).unwrap_or_default();
    let place = format!("in bb.{}{inst}", function.block(fault.block).number);
    let opcode = fault.inst.map(|inst| function.name_of(Namespace::OPCODE, function.inst(inst).opcode.0).to_owned());
    harm(pass, Symptom::Broken(opcode), function, &format!("{}\n  {place}", fault.message))
}

fn harm(pass: &Pass, symptom: Symptom, function: &Function, details: &str) -> Error {
    let message = format!("{pass} {} function `{}`: {details}", symptom.verb(), function.name());
    Error::of_pass(pass, symptom, message).in_function(function.name())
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
