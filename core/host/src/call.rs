//! Calls into a pass.

#![allow(unsafe_code)]

use crate::blame::{CallPurpose, Notes};
use crate::syntax::Setting;
use crate::tables::{ModuleSession, Session, Surroundings};
use crate::watch::with_call;
use crate::{Error, Pass, Report, Symptom};
use mirplug_abi::{Array, ModuleView, Opaque, OptionValue, PassFlags, Status, Str, TargetView};
use mirplug_ir::{Function, Globals};
use mirplug_target::Subtarget;
use std::sync::{Mutex, PoisonError};

/// A pass, made ready for one subtarget.
pub(crate) struct Instance {
    pass: Pass,
    state: *mut Opaque,
    /// Held while a pass runs that has not promised to be parallel.
    turn: Mutex<()>,
}

// SAFETY: the ABI lets any thread use an instance, and `turn` keeps a serial pass to one at a time.
unsafe impl Send for Instance {}
// SAFETY: as above.
unsafe impl Sync for Instance {}

impl Instance {
    /// `function` is the first that needs it, for messages.
    pub fn new(pass: &Pass, settings: &[Setting], target: &'static Subtarget, function: &str) -> Result<Self, Error> {
        let mut state = std::ptr::null_mut();
        if let Some(create) = pass.descriptor.create {
            let values = option_values(settings);
            // Derived from the whole subtarget, so that the target table can turn it back.
            let view = std::ptr::from_ref(target).cast::<TargetView>();
            // SAFETY: the target lives as long as the process, and the rest for the call.
            attempt(CallPurpose::Function(pass, function), || unsafe {
                create(view, Array::new(&values), &mut state)
            })?;
        }
        Ok(Self { pass: pass.clone(), state, turn: Mutex::new(()) })
    }

    pub fn run(
        &self,
        function: &mut Function,
        module: &ModuleState,
        surroundings: Surroundings,
        added: &mut Globals,
        report: &mut Report,
    ) -> Result<(), Error> {
        let descriptor = self.pass.descriptor;
        let run = descriptor.run.expect("the loader refuses a pass with no `run`");
        let _turn = (!descriptor.flags.has(PassFlags::PARALLEL))
            .then(|| self.turn.lock().unwrap_or_else(PoisonError::into_inner));
        let name = function.name().to_owned();
        let mut module = ModuleSession::new(module.name, module.state, descriptor, added);
        // SAFETY: `state` is what `create` made, and both sessions outlive the call.
        let call = |view| unsafe { run(self.state, view) };
        let call_pass = || module.lend(|module| Session::lend(function, module, surroundings, call));
        attempt(CallPurpose::Function(&self.pass, &name), call_pass)
            .map(|notes| report.add_counters(self.pass.name(), notes.counters))
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if let Some(destroy) = self.pass.descriptor.destroy {
            // SAFETY: `state` is what `create` made, and no run is left.
            with_call(CallPurpose::Free(&self.pass), || unsafe { destroy(self.state) });
        }
    }
}

type ModuleHook = unsafe extern "C" fn(*mut ModuleView<'static>, Array<'_, OptionValue<'_>>) -> Status;

/// What a pass keeps from one end of a module to the other.
pub(crate) struct ModuleState<'a> {
    pass: &'a Pass,
    settings: &'a [Setting],
    name: &'a str,
    state: *mut Opaque,
}

// SAFETY: the ABI lets runs on any thread share the state.
unsafe impl Send for ModuleState<'_> {}
// SAFETY: as above.
unsafe impl Sync for ModuleState<'_> {}

impl<'a> ModuleState<'a> {
    pub fn new(pass: &'a Pass, settings: &'a [Setting], name: &'a str) -> Self {
        Self { pass, settings, name, state: std::ptr::null_mut() }
    }

    pub fn begin(&mut self, added: &mut Globals, report: &mut Report) -> Result<(), Error> {
        self.call(self.pass.descriptor.begin_module, added, report)
    }

    pub fn end(&mut self, added: &mut Globals, report: &mut Report) -> Result<(), Error> {
        self.call(self.pass.descriptor.end_module, added, report)
    }

    fn call(&mut self, hook: Option<ModuleHook>, added: &mut Globals, report: &mut Report) -> Result<(), Error> {
        let Some(hook) = hook else { return Ok(()) };
        let values = option_values(self.settings);
        let mut module = ModuleSession::new(self.name, self.state, self.pass.descriptor, added);
        // SAFETY: both arguments live for the call.
        let call = |view| unsafe { hook(view, Array::new(&values)) };
        let outcome = attempt(CallPurpose::Module(self.pass, self.name), || module.lend(call));
        self.state = module.view.state;
        outcome.map(|notes| report.add_counters(self.pass.name(), notes.counters))
    }
}

impl Drop for ModuleState<'_> {
    fn drop(&mut self) {
        if let Some(free) = self.pass.descriptor.free_state.filter(|_| !self.state.is_null()) {
            // SAFETY: `state` is what `begin_module` set, and no run is left.
            with_call(CallPurpose::Free(self.pass), || unsafe { free(self.state) });
        }
    }
}

fn option_values(settings: &[Setting]) -> Vec<OptionValue<'_>> {
    settings.iter().map(|setting| OptionValue { number: setting.number, text: Str::new(&setting.text) }).collect()
}

fn attempt(purpose: CallPurpose, call: impl FnOnce() -> Status) -> Result<Notes, Error> {
    match with_call(purpose, call) {
        (Status::OK, notes) => Ok(notes),
        (_, Notes { failure: None, panic: Some(panic), .. }) => Err(purpose.error(Symptom::Panic, panic)),
        (_, Notes { failure, .. }) => {
            Err(purpose.error(Symptom::Failure, failure.as_deref().unwrap_or("it gave no reason")))
        }
    }
}
