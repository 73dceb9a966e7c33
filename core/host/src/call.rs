//! Calls into a pass.

#![allow(unsafe_code)]

use crate::syntax::Setting;
use crate::tables::{Call, Session, with_call};
use crate::{Error, ErrorKind, Pass, Report};
use mirplug_abi::{Array, Opaque, Operation, OptionValue, PassFlags, Stage, Status, Str, TargetView};
use mirplug_ir::{Function, Operations};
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
            let values: Vec<_> = settings
                .iter()
                .map(|setting| OptionValue { number: setting.number, text: Str::new(&setting.text) })
                .collect();
            // Derived from the whole subtarget, so that the target table can turn it back.
            let view = std::ptr::from_ref(target).cast::<TargetView>();
            // SAFETY: the target lives as long as the process, and the rest for the call.
            let (status, call) =
                with_call(pass.name(), function, || unsafe { create(view, Array::new(&values), &mut state) });
            outcome(pass, status, &call)?;
        }
        Ok(Self { pass: pass.clone(), state, turn: Mutex::new(()) })
    }

    pub fn run(
        &self,
        function: &mut Function,
        stage: Stage,
        operations: &Operations,
        rows: &[Operation],
        report: &mut Report,
    ) -> Result<(), Error> {
        let descriptor = self.pass.descriptor;
        let run = descriptor.run.expect("the loader refuses a pass with no `run`");
        let _turn = (!descriptor.flags.has(PassFlags::PARALLEL))
            .then(|| self.turn.lock().unwrap_or_else(PoisonError::into_inner));
        let name = function.name().to_owned();
        // SAFETY: `state` is what `create` made, and the session outlives the call.
        let call_pass = || Session::lend(function, stage, operations, rows, |view| unsafe { run(self.state, view) });
        let (status, call) = with_call(self.pass.name(), &name, call_pass);
        outcome(&self.pass, status, &call)?;
        call.counters.into_iter().for_each(|(counter, amount)| report.count(self.pass.name(), counter, amount));
        Ok(())
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if let Some(destroy) = self.pass.descriptor.destroy {
            // SAFETY: `state` is what `create` made, and no run is left.
            unsafe { destroy(self.state) };
        }
    }
}

fn outcome(pass: &Pass, status: Status, call: &Call) -> Result<(), Error> {
    let (kind, verb, reason) = match (&call.failure, &call.panic) {
        _ if status == Status::OK => return Ok(()),
        (None, Some(panic)) => (ErrorKind::Crash, "panicked", panic.as_str()),
        (failure, _) => (ErrorKind::Pass, "failed", failure.as_deref().unwrap_or("it gave no reason")),
    };
    Err(Error::new(kind, format!("{} {verb} on function `{}`: {reason}", blame(pass), call.function)))
}

/// "the pass `p` of plugin `q`".
pub(crate) fn blame(pass: &Pass) -> String {
    format!("the pass `{}` of plugin `{}`", pass.name(), pass.plugin.name.as_str())
}
