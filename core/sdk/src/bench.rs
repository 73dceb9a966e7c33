//! Times passes with criterion. It needs `mirplug` on the path, or in `MIRPLUG`.
//!
//! The passes run in `mirplug bench --serve`, loaded as they are in real use. Each iteration reads the file afresh, and
//! only the chosen phase counts.
//!
//! ```no_run
//! use mirplug_sdk::bench::Subject;
//!
//! let mut criterion = criterion::Criterion::default().configure_from_args();
//! mirplug_sdk::bench!(criterion, Subject::new("my-pass", "big.mir").this_library("my_pass"));
//! ```

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

/// A pipeline on one file.
#[derive(Clone, Debug)]
#[must_use]
pub struct Subject {
    name: String,
    input: PathBuf,
    program: OsString,
    phase: String,
    flags: Vec<OsString>,
}

impl Subject {
    /// The passes of `pipeline` on a `.mir` or `.ll` file.
    pub fn new(pipeline: &str, input: impl Into<PathBuf>) -> Self {
        let (program, flags) =
            (std::env::var_os("MIRPLUG").unwrap_or("mirplug".into()), vec!["-p".into(), pipeline.into()]);
        Self { name: pipeline.to_owned(), input: input.into(), program, phase: "passes".into(), flags }
    }

    /// Loads the library of this name that cargo has built along with the running benchmark.
    pub fn this_library(self, name: &str) -> Self {
        let benchmark = std::env::current_exe().unwrap_or_default();
        self.flag("-l").flag(benchmark.with_file_name(format!("{DLL_PREFIX}{name}{DLL_SUFFIX}")))
    }

    /// Adds a flag of `mirplug bench`, such as `--triple=x86_64`.
    pub fn flag(mut self, flag: impl Into<OsString>) -> Self {
        self.flags.push(flag.into());
        self
    }

    /// Times `read`, `verify`, `write` or `total` in place of `passes`.
    pub fn phase(self, phase: &str) -> Self {
        Self { phase: phase.to_owned(), ..self }
    }

    /// Gives it another name in reports than its pipeline.
    pub fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// Runs this `mirplug`.
    pub fn program(self, program: impl Into<OsString>) -> Self {
        Self { program: program.into(), ..self }
    }

    /// Starts `mirplug`.
    ///
    /// # Panics
    /// If it cannot be run, or fails.
    pub fn start(self) -> Timer {
        let mut command = Command::new(&self.program);
        command.args(["bench", "--serve", &self.phase]).args(&self.flags).arg("--").arg(&self.input);
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.unwrap_or_else(|error| panic!("cannot run {}: {error}", self.program.display()));
        let mut answers = BufReader::new(child.stdout.take().expect("it is piped"));
        let file = self.input.file_name().unwrap_or_default().display().to_string();
        Timer { instructions: number(&mut answers), name: self.name, file, child, answers }
    }
}

/// A [`Subject`] that is ready to run.
#[derive(Debug)]
pub struct Timer {
    /// The subject's name.
    pub name: String,
    /// The name of its file.
    pub file: String,
    /// How many instructions that has.
    pub instructions: u64,
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Timer {
    /// The time of so many iterations.
    ///
    /// # Panics
    /// If `mirplug` fails.
    pub fn time(&mut self, iterations: u64) -> Duration {
        _ = self.child.stdin.as_mut().map(|requests| writeln!(requests, "{iterations}"));
        Duration::from_nanos(number(&mut self.answers))
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        _ = self.child.wait();
    }
}

fn number(answers: &mut impl BufRead) -> u64 {
    answers.lines().next().and_then(|line| line.ok()?.parse().ok()).expect("mirplug has failed, and said why above")
}

/// Measures a [`Subject`] with a `criterion::Criterion`, in instructions of input per second.
///
/// It is a macro so that criterion is a dependency of your benchmark, and never of your plugin.
#[macro_export]
macro_rules! bench {
    ($criterion:expr, $subject:expr) => {{
        let mut timer = $crate::bench::Subject::start($subject);
        let mut group = $criterion.benchmark_group(timer.name.clone());
        group.throughput(::criterion::Throughput::Elements(timer.instructions));
        group.bench_function(timer.file.clone(), |bencher| bencher.iter_custom(|iterations| timer.time(iterations)));
        group.finish();
    }};
}
