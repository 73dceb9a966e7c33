//! What is said and saved when a plugin goes wrong.

use crate::args::{Plugins, Run};
use crate::failure::{Failure, say};
use crate::{plugins, reduce, reproducer};
use mirplug_host::{Error, Report};
use std::fs;
use std::path::Path;
use std::sync::{Mutex, Once, PoisonError};

/// Under `--keep-going`, only the first few faults get a reproducer.
const MOST_REPRODUCERS: usize = 5;

static CLEANUPS: Mutex<Vec<Box<dyn FnOnce() + Send>>> = Mutex::new(Vec::new());

/// From now on, a plugin that crashes, exits or hangs is named. A second call does nothing.
pub fn watch(timeout: Option<std::time::Duration>) -> Result<(), Failure> {
    static STARTED: Once = Once::new();
    let report = |error: &Error| {
        reduce::record(error);
        say(&format!("error: {error}"));
        CLEANUPS.lock().unwrap_or_else(PoisonError::into_inner).drain(..).for_each(|clean| clean());
        say(&reproducer::note(error));
    };
    let mut outcome = Ok(());
    STARTED.call_once(|| outcome = mirplug_host::watch(timeout, report));
    outcome.map_err(|error| Failure::io("watch the plugins", &error))
}

/// Has something done after a crash, when no destructor runs.
pub fn after_crash(clean: impl FnOnce() + Send + 'static) {
    CLEANUPS.lock().unwrap_or_else(PoisonError::into_inner).push(Box::new(clean));
}

/// Has a temporary file or folder of ours removed after a crash.
pub fn remove_after_crash(path: &Path) {
    let path = path.to_owned();
    after_crash(move || _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)));
}

/// `isolate` gives a function on its own.
pub fn offer_reproducers(
    plugins: &Plugins,
    run: &Run,
    isolate: impl Fn(&str) -> Option<reproducer::Case> + Send + Sync + 'static,
) {
    if run.no_reproducer {
        return;
    }
    let mut words = Vec::new();
    let libraries = plugins.libraries.iter().filter_map(|name| std::path::absolute(plugins::find(name).ok()?).ok());
    words.extend(libraries.flat_map(|path| ["-l".into(), path.display().to_string()]));
    words.extend(run.seed.filter(|&seed| seed != 0).map(|seed| format!("--seed={seed}")));
    words.extend(run.timeout.map(|limit| format!("--timeout={}", limit.as_secs_f64())));
    words.extend(run.no_verify.then(|| "--no-verify".into()));
    words.extend(run.check.then(|| "--check".into()));
    reproducer::offer(words, Box::new(isolate));
}

/// The faults that `--keep-going` went past.
pub fn recount(report: &Report) {
    for (index, error) in report.faults.iter().enumerate() {
        say(&format!("warning: {error}"));
        if index < MOST_REPRODUCERS {
            say(&reproducer::note(error));
        }
    }
    if !report.faults.is_empty() {
        say(&format!("warning: {} of {} functions were left as they came", report.faults.len(), report.functions_run));
    }
}
