//! What is said and saved when a plugin goes wrong.

use crate::args::{Passes, Run};
use crate::failure::{Failure, say};
use crate::{plugins, reproducer};
use mirplug_host::{Error, Report, Reproducer};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// Under `--keep-going`, only the first few faults get a reproducer.
const MOST_REPRODUCERS: usize = 5;

static SCRAPS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// From now on, a plugin that crashes, exits or hangs is named.
pub fn watch(timeout: Option<std::time::Duration>) -> Result<(), Failure> {
    let report = |error: &Error| {
        say(&format!("error: {error}"));
        for path in SCRAPS.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
        }
        say(&reproducer::note(error));
    };
    mirplug_host::watch(timeout, report).map_err(|error| Failure::io("watch the plugins", &error))
}

/// Has a temporary file or folder of ours removed after a crash, when no destructor runs.
pub fn remove_after_crash(path: &Path) {
    SCRAPS.lock().unwrap_or_else(PoisonError::into_inner).push(path.to_owned());
}

/// `isolate` gives a function on its own, and the `--llvm` that it needs.
pub fn offer_reproducers(
    passes: &Passes,
    run: &Run,
    isolate: impl Fn(&str) -> Option<(Reproducer, Option<u32>)> + Send + Sync + 'static,
) {
    if run.no_reproducer {
        return;
    }
    let mut words = vec![std::env::args_os().next().unwrap_or("mirplug".into()).display().to_string(), "opt".into()];
    let libraries =
        passes.plugins.libraries.iter().filter_map(|name| std::path::absolute(plugins::find(name).ok()?).ok());
    words.extend(libraries.flat_map(|path| ["-l".into(), path.display().to_string()]));
    words.extend(["-p".into(), passes.text(), "--no-reproducer".into()]);
    words.extend((run.seed != 0).then(|| format!("--seed={}", run.seed)));
    words.extend(run.timeout.map(|limit| format!("--timeout={}", limit.as_secs_f64())));
    words.extend(run.no_verify.then(|| "--no-verify".into()));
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
