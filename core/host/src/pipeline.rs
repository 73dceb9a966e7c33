//! A list of passes, and running it on one function.

use crate::call::{Instance, blame};
use crate::syntax::{self, Setting};
use crate::{Error, ErrorKind, Pass, Registry, Report, Settings};
use mirplug_abi::{Operation, PassFlags, Stage};
use mirplug_ir::{Fault, Function, Operations, Row, verify_edits, verify_input};
use mirplug_target::{Subtarget, did_you_mean};
use mirplug_text::{Diagnostic, mir};
use std::fmt::Write;
use std::sync::{Arc, Mutex, PoisonError};

/// What to show of a function after each pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Trace {
    /// Nothing.
    #[default]
    Off,
    /// Its body.
    Body,
    /// What the pass changed.
    Diff,
}

/// Passes with their options, in the order in which they run.
pub struct Pipeline<'r> {
    steps: Vec<Step>,
    operations: &'r Operations,
    rows: Vec<Operation<'r>>,
}

struct Step {
    pass: Pass,
    settings: Vec<Setting>,
    instances: Mutex<Vec<(&'static Subtarget, Arc<Instance>)>>,
}

impl<'r> Pipeline<'r> {
    /// Reads LLVM's syntax, such as `first<limit=4;no-verbose>,second`.
    pub fn parse(registry: &'r Registry, text: &str) -> Result<Self, Error> {
        let step = |(name, options)| {
            let Some(pass) = registry.passes().iter().find(|pass| pass.name() == name) else {
                let hint = did_you_mean(name, registry.passes().iter().map(Pass::name));
                let hint = if hint.is_empty() { "; load its plugin with `-l`, or see `mirplug list`" } else { &hint };
                return Err(format!("there is no pass `{name}`{hint}"));
            };
            Ok(Step {
                pass: pass.clone(),
                settings: syntax::settings(pass.descriptor, options)?,
                instances: Mutex::default(),
            })
        };
        let steps = syntax::split(text).and_then(|passes| passes.into_iter().map(step).collect());
        let operations = registry.operations();
        let rows = operations.rows().iter().map(Row::view).collect();
        Ok(Self { steps: steps.map_err(|message| Error::new(ErrorKind::Usage, message))?, operations, rows })
    }

    /// The names of the passes in a pipeline's text; none if it is malformed.
    pub fn names_in(text: &str) -> Vec<&str> {
        syntax::split(text).unwrap_or_default().into_iter().map(|(name, _)| name).collect()
    }

    /// The table of operations.
    pub fn operations(&self) -> &'r Operations {
        self.operations
    }

    /// Whether every pass may run on several functions at once.
    pub fn is_parallel(&self) -> bool {
        self.steps.iter().all(|step| step.pass.descriptor.flags.has(PassFlags::PARALLEL))
    }

    /// Verifies a function that was just read.
    pub fn verify_input(&self, function: &mut Function, report: &mut Report) -> Result<(), Error> {
        let verdict = verify_input(function, self.operations);
        let at = |fault: &Fault| {
            fault.inst.and_then(|inst| function.origin(inst)).unwrap_or(function.block_detail(fault.block).origin)
                as usize
        };
        let tolerated = verdict.map_err(|fault| Box::new(Diagnostic::error(at(&fault), fault.message)))?;
        report.warnings.extend(tolerated.map(|fault| Diagnostic::warning(at(&fault), fault.message)));
        Ok(())
    }

    /// Runs each pass on a function. If one fails, its edits are taken back.
    pub fn run(&self, function: &mut Function, settings: &Settings, report: &mut Report) -> Result<(), Error> {
        for step in &self.steps {
            let start = function.checkpoint();
            let before = (settings.trace == Trace::Diff).then(|| mir::print_body(function));
            let mut result = report.timed(step.pass.name(), |report| self.run_step(step, function, report));
            if result.is_ok() && settings.trace != Trace::Off {
                trace(&mut report.trace, step.pass.name(), function, before.as_deref());
            }
            if result.is_ok() && settings.verify && !function.edits_since(start).is_empty() {
                let verdict = report.timed("verify", |_| verify_edits(function, self.operations, start));
                result = verdict.map_err(|fault| broken_by(&step.pass, function, &fault));
            }
            result.inspect_err(|_| function.roll_back(start))?;
        }
        Ok(())
    }

    fn run_step(&self, step: &Step, function: &mut Function, report: &mut Report) -> Result<(), Error> {
        let stage = function.stage();
        check_needs(&step.pass, function, stage)?;
        step.instance_for(function)?.run(function, stage, self.operations, &self.rows, report)
    }
}

impl Step {
    fn instance_for(&self, function: &Function) -> Result<Arc<Instance>, Error> {
        let target = function.target();
        let mut instances = self.instances.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, instance)) = instances.iter().find(|(known, _)| std::ptr::eq(*known, target)) {
            return Ok(Arc::clone(instance));
        }
        let instance = Arc::new(Instance::new(&self.pass, &self.settings, target, function.name())?);
        instances.push((target, Arc::clone(&instance)));
        Ok(instance)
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
    Err(Box::new(Diagnostic::error(function.header().get("name").map(|name| name.at as usize), message)).into())
}

fn broken_by(pass: &Pass, function: &Function, fault: &Fault) -> Error {
    let inst = fault.inst.map(|inst| format!(": {}", mir::print_inst(function, inst))).unwrap_or_default();
    let place = format!("in bb.{}{inst}", function.block(fault.block).number);
    Error::new(
        ErrorKind::Pass,
        format!("{} broke function `{}`: {}\n  {place}", blame(pass), function.name(), fault.message),
    )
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
