//! A pipeline at work on one module.

use crate::call::{ModuleState, blame};
use crate::random::Random;
use crate::tables::Surroundings;
use crate::{Error, ErrorKind, Pass, Pipeline, Report, Settings, Trace};
use mirplug_abi::Stage;
use mirplug_ir::{Fault, Function, Globals, verify_edits};
use mirplug_text::{Diagnostic, mir};
use std::fmt::Write;

/// A pipeline between the two ends of a module. Several threads may give it functions.
///
/// Each method puts the globals that passes add into `added`.
pub struct ModuleRun<'a> {
    pipeline: &'a Pipeline<'a>,
    settings: &'a Settings,
    states: Vec<ModuleState<'a>>,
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
        Ok(Self { pipeline, settings, states })
    }

    /// Runs each pass on a function. If one fails, its edits are taken back.
    pub fn function(&self, function: &mut Function, added: &mut Globals, report: &mut Report) -> Result<(), Error> {
        let settings = self.settings;
        for (index, step) in self.pipeline.steps.iter().enumerate() {
            let start = function.checkpoint();
            let before = (settings.trace == Trace::Diff).then(|| mir::print_body(function));
            let mut result = report.timed(step.pass.name(), |report| self.step(index, function, added, report));
            if result.is_ok() && settings.trace != Trace::Off {
                trace(&mut report.trace, step.pass.name(), function, before.as_deref());
            }
            if result.is_ok() && settings.verify && !function.edits_since(start).is_empty() {
                let verdict = report.timed("verify", |_| verify_edits(function, self.pipeline.operations(), start));
                result = verdict.map_err(|fault| broken_by(&step.pass, function, &fault));
            }
            result.inspect_err(|_| function.roll_back(start))?;
        }
        Ok(())
    }

    /// Runs each pass's hook for the end of the module.
    pub fn end(mut self, added: &mut Globals, report: &mut Report) -> Result<(), Error> {
        self.states.iter_mut().try_for_each(|state| state.end(added, report))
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
