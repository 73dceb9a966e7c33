//! A list of passes with their options.

use crate::call::Instance;
use crate::syntax::{self, Setting};
use crate::{Error, ErrorKind, Pass, Registry, Report};
use mirplug_abi::{Operation, PassFlags};
use mirplug_ir::{Fault, Function, Operations, Row, verify_input};
use mirplug_target::{Subtarget, did_you_mean};
use mirplug_text::Diagnostic;
use std::sync::{Arc, Mutex, PoisonError};

/// Passes with their options, in the order in which they run. It keeps their instances, so use one for many files.
pub struct Pipeline<'r> {
    pub(crate) steps: Vec<Step>,
    operations: &'r Operations,
    pub(crate) rows: Vec<Operation<'r>>,
}

pub(crate) struct Step {
    pub pass: Pass,
    pub settings: Vec<Setting>,
    /// Which of a compiler's stages it runs at; 0 on a file.
    pub place: usize,
    /// The place of the `ssa` stage, if it prepares functions there.
    pub preparation: Option<usize>,
    instances: Mutex<Vec<(&'static Subtarget, Arc<Instance>)>>,
}

impl<'r> Pipeline<'r> {
    /// Reads LLVM's syntax, such as `first<limit=4;no-verbose>,second`. Empty text is a pipeline of no passes.
    ///
    /// # Errors
    /// An [`ErrorKind::Usage`] if the text is malformed, or names a pass or option that `registry` lacks.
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
                place: 0,
                preparation: None,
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

    /// Each pass's name in a pipeline's text, and what is in its angle brackets.
    ///
    /// # Errors
    /// An [`ErrorKind::Usage`] if the text is malformed.
    pub fn split(text: &str) -> Result<Vec<(&str, &str)>, Error> {
        syntax::split(text).map_err(|message| Error::new(ErrorKind::Usage, message))
    }

    /// The table of operations.
    pub(crate) fn operations(&self) -> &'r Operations {
        self.operations
    }

    /// Verifies a function that was just read.
    pub(crate) fn verify_input(&self, function: &mut Function, report: &mut Report) -> Result<(), Error> {
        let verdict = verify_input(function, self.operations);
        let at = |fault: &Fault| fault.origin(function);
        let tolerated = verdict.map_err(|fault| Box::new(Diagnostic::error(at(&fault), fault.message)))?;
        report.warnings.extend(tolerated.map(|fault| Diagnostic::warning(at(&fault), fault.message)));
        Ok(())
    }

    /// Its passes, in order.
    pub fn passes(&self) -> impl Iterator<Item = &Pass> {
        self.steps.iter().map(|step| &step.pass)
    }

    pub(crate) fn with_steps(&self, steps: impl Iterator<Item = Step>) -> Self {
        Self { steps: steps.collect(), operations: self.operations, rows: self.rows.clone() }
    }

    pub(crate) fn is_parallel(&self) -> bool {
        self.passes().all(|pass| pass.descriptor.flags.has(PassFlags::PARALLEL))
    }

    pub(crate) fn has_module_hooks(&self) -> bool {
        self.passes().any(|pass| pass.descriptor.begin_module.or(pass.descriptor.end_module).is_some())
    }

    pub(crate) fn free_instances(&self) {
        self.steps.iter().for_each(|step| step.instances.lock().unwrap_or_else(PoisonError::into_inner).clear());
    }

    /// Whether on a file it must run inside llc, for a pass that puts questions to LLVM.
    pub fn asks_llvm(&self) -> bool {
        // One that prepares functions is refused on any file.
        self.passes().any(|pass| pass.descriptor.flags.has(PassFlags::ASKS_LLVM)) && !self.passes().any(Pass::prepares)
    }

    /// Whether any pass may add globals.
    pub(crate) fn adds_globals(&self) -> bool {
        self.steps.iter().any(|step| step.pass.descriptor.flags.has(PassFlags::ADDS_GLOBALS))
    }
}

impl Step {
    /// The same pass and options, with no instances yet.
    pub fn anew_at(&self, place: usize) -> Self {
        Self { pass: self.pass.clone(), settings: self.settings.clone(), place, instances: Mutex::default(), ..*self }
    }

    pub fn is_due_at(&self, place: usize) -> bool {
        self.place == place || self.preparation == Some(place)
    }

    pub fn instance_for(&self, function: &Function) -> Result<Arc<Instance>, Error> {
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
