//! One run of the passes on a candidate. It is a `mirplug opt` of its own, since a pass may take its process with it.

use crate::args::Reduce;
use crate::failure::Failure;
use crate::plugins;
use mirplug_host::Error;
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::OnceLock;

/// What a trial's process tells of the pass that went wrong.
#[derive(Serialize, Deserialize)]
pub struct Fault {
    /// The pass and its symptom. Both ends are the same program, so it is only ever compared.
    pub blame: String,
    pub function: Option<String>,
    pub message: String,
}

pub enum Outcome {
    Passed,
    Fault(Fault),
    /// It failed, and no pass of ours is to blame.
    Other(Output),
}

static RECORD: OnceLock<PathBuf> = OnceLock::new();

/// Makes this process a trial.
pub fn record_in(path: &Path) {
    _ = RECORD.set(path.to_owned());
}

/// In a trial, leaves word of the error that ends it.
pub fn record(error: &Error) {
    let Some((path, blame)) = RECORD.get().zip(error.blame()) else { return };
    let (blame, function) = (format!("{blame:?}"), error.function().map(str::to_owned));
    // Without the record, the trial counts as having failed in some other way.
    _ = serde_json::to_vec(&Fault { blame, function, message: error.to_string() }).map(|json| fs::write(path, json));
}

pub fn run(args: &Reduce, is_checked: bool, candidate: &Path) -> Result<Outcome, Failure> {
    let record = candidate.with_extension("fault");
    _ = fs::remove_file(&record);
    let mut command = Command::new(plugins::own_file()?);
    // With one job, it is always the same fault that comes first.
    command.args(["opt", "--jobs=1", "--no-reproducer", "--filetype=null", "--record-fault"]).arg(&record);
    command.args(args.passes.plugins.libraries.iter().flat_map(|path| ["-l".as_ref(), path.as_os_str()]));
    command.arg(format!("--passes={}", args.passes.text())).arg(format!("--seed={}", args.seed));
    command.arg(format!("--timeout={}", args.timeout.as_secs_f64()));
    command.args(args.only.iter().map(|function| format!("--only={function}")));
    command.args(is_checked.then_some("--check")).args(args.no_verify.then_some("--no-verify"));
    command.args(args.target.llc_flags()).args(args.target.llvm().map(|major| format!("--llvm={major}")));
    let output = command.arg(candidate).stdin(Stdio::null()).stdout(Stdio::null()).output();
    let output = output.map_err(|error| Failure::io("run the passes", &error))?;
    Ok(match fs::read(record).ok().and_then(|json| serde_json::from_slice(&json).ok()) {
        Some(fault) => Outcome::Fault(fault),
        None if output.status.success() => Outcome::Passed,
        None => Outcome::Other(output),
    })
}
