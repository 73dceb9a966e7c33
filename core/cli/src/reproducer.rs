//! Saves the function that a pass went wrong on, with the commands that reduce it and run it again.

use crate::shell::quoted;
use mirplug_host::{Error, Format, Reproducer};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::OnceLock;

/// A function on its own, and how to run it.
pub struct Case {
    pub file: Reproducer,
    pub passes: String,
    /// The `--llvm` that it needs.
    pub llvm: Option<u32>,
}

type Isolate = Box<dyn Fn(&str) -> Option<Case> + Send + Sync>;

struct Replay {
    /// The flags, less the passes and the target.
    words: Vec<String>,
    isolate: Isolate,
}

static REPLAY: OnceLock<Replay> = OnceLock::new();

/// From now on, a note comes with each fault.
pub fn offer(words: Vec<String>, isolate: Isolate) {
    _ = REPLAY.set(Replay { words, isolate });
}

/// Saves the function that a pass went wrong on, and says what can be done with it; empty if there is none.
pub fn note(error: &Error) -> String {
    let Some((function, replay)) = error.function().zip(REPLAY.get()) else { return String::new() };
    let Some(Case { file: reproducer, passes, llvm }) = (replay.isolate)(function) else { return String::new() };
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
    let flags = Vec::from_iter(replay.words.iter().cloned().chain(["-p".into(), passes]).chain(flags).chain(only));
    let program = std::env::args_os().next().unwrap_or("mirplug".into()).display().to_string();
    let command = |own: &[&str]| {
        let words = std::iter::once(&*program).chain(own.iter().copied()).chain(flags.iter().map(String::as_str));
        Vec::from_iter(words.map(str::to_owned).chain([path.display().to_string()]).map(quoted)).join(" ")
    };
    let reduced = path.with_extension("reduced").with_added_extension(path.extension().unwrap_or_default());
    let (reduce, again) =
        (command(&["reduce", "-o", &reduced.to_string_lossy()]), command(&["opt", "--no-reproducer"]));
    format!(
        "note: to cut the function to a few lines:\n  {reduce}\nnote: the function is saved; to run it again:\n  {again}"
    )
}

fn save(function: &str, reproducer: &Reproducer) -> io::Result<PathBuf> {
    let name: String =
        function.chars().filter(|letter| letter.is_ascii_alphanumeric() || *letter == '_').take(40).collect();
    let (prefix, suffix) = (format!("mirplug-{name}-"), if reproducer.format == Format::Ll { ".ll" } else { ".mir" });
    let mut file = tempfile::Builder::new().prefix(&prefix).suffix(suffix).tempfile()?;
    file.write_all(reproducer.text.as_bytes())?;
    Ok(file.keep()?.1)
}
