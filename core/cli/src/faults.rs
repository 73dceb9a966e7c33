//! What is said and saved when a plugin goes wrong.

use crate::args::{Passes, Run};
use crate::failure::{Failure, say};
use crate::plugins;
use mirplug_host::{Error, Format, Report, Reproducer};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::{fs, io};

/// Under `--keep-going`, only the first few faults get a reproducer.
const MOST_REPRODUCERS: usize = 5;

type Isolate = Box<dyn Fn(&str) -> Option<(Reproducer, Option<u32>)> + Send + Sync>;

struct Replay {
    /// The command, less its target and its file.
    words: Vec<String>,
    isolate: Isolate,
}

static REPLAY: OnceLock<Replay> = OnceLock::new();
static SCRAPS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// From now on, a plugin that crashes, exits or hangs is named.
pub fn watch(timeout: Option<std::time::Duration>) -> Result<(), Failure> {
    let report = |error: &Error| {
        say(&format!("error: {error}"));
        for path in SCRAPS.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
        }
        say(&reproducer_note(error));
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
    _ = REPLAY.set(Replay { words, isolate: Box::new(isolate) });
}

/// Saves the function that a pass went wrong on, and says how to run it again; empty if there is none.
pub fn reproducer_note(error: &Error) -> String {
    let Some((function, replay)) = error.function().zip(REPLAY.get()) else { return String::new() };
    let Some((reproducer, llvm)) = (replay.isolate)(function) else { return String::new() };
    let path = match save(function, &reproducer) {
        Ok(path) => path,
        Err(problem) => return format!("note: the function could not be saved: {problem}"),
    };
    let target = &reproducer.target;
    let llvm = llvm.map(|major| major.to_string()).unwrap_or_default();
    let flags = [("triple", &target.triple), ("cpu", &target.cpu), ("features", &target.features), ("llvm", &llvm)];
    let flags =
        flags.into_iter().filter(|(_, value)| !value.is_empty()).map(|(flag, value)| format!("--{flag}={value}"));
    // Other functions of LLVM IR stay, with no code.
    let only = (reproducer.format == Format::Ll).then(|| format!("--only={function}"));
    let words = replay.words.iter().cloned().chain(flags).chain(only).chain([path.display().to_string()]);
    format!("note: the function is saved; to run it again:\n  {}", words.map(quoted).collect::<Vec<_>>().join(" "))
}

/// The faults that `--keep-going` went past.
pub fn recount(report: &Report) {
    for (index, error) in report.faults.iter().enumerate() {
        say(&format!("warning: {error}"));
        if index < MOST_REPRODUCERS {
            say(&reproducer_note(error));
        }
    }
    if !report.faults.is_empty() {
        say(&format!("warning: {} of {} functions were left as they came", report.faults.len(), report.functions_run));
    }
}

fn save(function: &str, reproducer: &Reproducer) -> io::Result<PathBuf> {
    let name: String =
        function.chars().filter(|letter| letter.is_ascii_alphanumeric() || *letter == '_').take(40).collect();
    let (prefix, suffix) = (format!("mirplug-{name}-"), if reproducer.format == Format::Ll { ".ll" } else { ".mir" });
    let mut file = tempfile::Builder::new().prefix(&prefix).suffix(suffix).tempfile()?;
    file.write_all(reproducer.text.as_bytes())?;
    Ok(file.keep()?.1)
}

/// A word as a shell must be given it.
pub fn quoted(word: String) -> String {
    let is_plain =
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+,-./:=@_".contains(&byte));
    let quote_letter = |letter: char| match letter {
        '\'' => r"'\''".to_owned(),
        // A terminal would act on it, so it is spelled out.
        _ if letter.is_control() => {
            format!("'$'{}''", letter.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect::<String>())
        }
        _ => letter.into(),
    };
    if is_plain { word } else { format!("'{}'", word.chars().map(quote_letter).collect::<String>()) }
}
