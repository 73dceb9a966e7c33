//! What only a process of its own can measure: instructions executed, and peak memory.
//!
//! The child has a command line of only the passes and the target, a [`Request`] in its environment, and the text on its standard input.

mod callgrind;
mod hardware;
mod markers;

pub use callgrind::Profile;

use super::costs::Costs;
use super::sample::Subject;
use crate::args::{BENCH_CHILD, Bench, Counter};
use crate::failure::Failure;
use crate::input::Text;
use crate::plugins;
use mirplug_host::{Pipeline, Settings, Source, with_meter};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::rc::Rc;

/// A file, and the flags that name its passes.
#[derive(Clone, Copy)]
pub struct Work<'a> {
    pub args: &'a Bench,
    pub source: &'a Source<'a>,
}

/// Whose passes to run.
#[derive(Clone, Copy)]
pub enum Side {
    Ours,
    Rival,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Task {
    Count(Counter),
    PeakMemory,
}

#[derive(Serialize, Deserialize)]
pub struct Request {
    task: Task,
    source_name: String,
    /// A file, since a plugin may write to standard output.
    answer: PathBuf,
}

/// The counter that is asked for, or else the quickest that works here.
pub fn choose_counter(wanted: Option<Counter>) -> Result<Counter, Failure> {
    match (wanted, hardware::Tap::instructions()) {
        (None | Some(Counter::Hardware), Ok(_)) => Ok(Counter::Hardware),
        (Some(Counter::Hardware), Err(error)) => Err(Failure::io("open a hardware counter of instructions", &error)),
        _ => callgrind::require("without hardware counters, `--count`").map(|()| Counter::Callgrind),
    }
}

pub fn count(counter: Counter, side: Side, work: Work) -> Result<Costs, Failure> {
    match counter {
        Counter::Hardware => ask(Command::new(plugins::own_file()?), Task::Count(counter), side, work),
        Counter::Callgrind => callgrind::count(side, work),
    }
}

/// In bytes, unless the system does not tell.
pub fn peak_memory(work: Work) -> Result<Option<u64>, Failure> {
    ask(Command::new(plugins::own_file()?), Task::PeakMemory, Side::Ours, work)
}

/// `command` ends in mirplug's own file.
fn ask<T: DeserializeOwned>(mut command: Command, task: Task, side: Side, work: Work) -> Result<T, Failure> {
    let (Work { args, source }, program) = (work, command.get_program().display().to_string());
    let cannot = |error| Failure::io(&format!("run {program} on {}", source.name()), &error);
    let (mut text, answer) = (tempfile::tempfile().map_err(cannot)?, tempfile::NamedTempFile::new().map_err(cannot)?);
    text.write_all(source.text().as_bytes()).and_then(|()| text.rewind()).map_err(cannot)?;
    let request = Request { task, source_name: source.name().into(), answer: answer.path().into() };
    // Any other flag would shift the child's heap, and with that the count.
    command.args(["bench", "-", "-p", &args.passes.text()]).args(args.target.llc_flags());
    command.args(args.target.llvm().map(|major| format!("--llvm={major}")));
    args.passes.plugins.libraries.iter().for_each(|library| _ = command.arg("-l").arg(library));
    if let (Side::Rival, Some(library)) = (side, &args.vs) {
        command.arg("--vs").arg(library);
    }
    command.env(BENCH_CHILD, serde_json::to_string(&request).map_err(|error| cannot(error.into()))?);
    let output = command.stdin(text).stdout(Stdio::null()).output().map_err(cannot)?;
    if !output.status.success() {
        let (name, said) = (source.name(), String::from_utf8_lossy(&output.stderr));
        return Err(Failure::message(format_args!("{program} failed on {name}, with {}:\n{said}", output.status)));
    }
    serde_json::from_slice(&fs::read(&answer).map_err(cannot)?).map_err(|error| cannot(error.into()))
}

impl Request {
    pub fn parse(text: &str) -> Result<Self, Failure> {
        serde_json::from_str(text).map_err(|_| Failure::usage(format_args!("{BENCH_CHILD} is for mirplug's own use")))
    }

    pub fn answer(&self, pipeline: &Pipeline, settings: &Settings) -> Result<(), Failure> {
        let text = Text::read(Path::new("-"))?.named(&self.source_name);
        let subject = Subject { source: &text.source()?, pipeline, settings };
        // For a count, this warms up: it makes the passes' instances, and loads the target's description.
        subject.once()?;
        let answer = match self.task {
            Task::PeakMemory => serde_json::to_vec(&own_peak_memory()),
            Task::Count(Counter::Hardware) => {
                let cannot = |error| Failure::io("count instructions; try `--counter callgrind`", &error);
                let tap = Rc::new(hardware::Tap::instructions().map_err(cannot)?);
                with_meter(tap.clone(), || subject.once())?;
                serde_json::to_vec(&tap.costs().map_err(cannot)?)
            }
            Task::Count(Counter::Callgrind) => {
                with_meter(Rc::new(markers::Markers::for_pipeline(pipeline)?), || subject.once())?;
                serde_json::to_vec(&())
            }
        };
        fs::write(&self.answer, answer.expect("it is plain data")).map_err(|error| Failure::io("answer", &error))
    }
}

/// `ru_maxrss` would not do, since a child starts with its parent's.
fn own_peak_memory() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"))?;
    Some(kibibytes.trim().parse::<u64>().ok()? << 10)
}
