//! Counts and profiles under valgrind's callgrind.

use super::{Side, Task, Work, ask, markers};
use crate::args::Counter;
use crate::bench::costs::Costs;
use crate::failure::Failure;
use crate::output::Output;
use crate::plugins;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

const VALGRIND: &str = "valgrind";

pub fn require(what: &str) -> Result<(), Failure> {
    let found = mirplug_bridge::on_path(Path::new(VALGRIND)).map(drop);
    found.ok_or_else(|| Failure::message(format_args!("{what} needs valgrind; install it")))
}

pub fn count(side: Side, work: Work) -> Result<Costs, Failure> {
    let costs = costs_in(&run(&[], side, work)?);
    if costs.read == 0.0 {
        return Err(Failure::message(
            "callgrind cannot tell the phases apart; it needs a mirplug that is not stripped",
        ));
    }
    Ok(costs)
}

/// Callgrind's output, with every name and line number spelled out.
fn run(flags: &[String], side: Side, work: Work) -> Result<String, Failure> {
    let cannot = |error| Failure::io("read callgrind's output", &error);
    let folder = tempfile::tempdir().map_err(cannot)?;
    let (file, mut to_file) = (folder.path().join("out"), OsString::from("--callgrind-out-file="));
    to_file.push(&file);
    let mut valgrind = Command::new(VALGRIND);
    valgrind.args(["--command-line-only=yes", "--tool=callgrind", "--quiet", "--vgdb=no"]);
    valgrind.args(["--compress-strings=no", "--compress-pos=no"]).args(flags).arg(to_file).arg(plugins::own_file()?);
    ask::<()>(valgrind, Task::Count(Counter::Callgrind), side, work)?;
    Ok(String::from_utf8_lossy(&std::fs::read(file).map_err(cannot)?).into_owned())
}

/// A call is three lines: `cfn=CALLEE`, `calls=...`, and a line number with the cost of all that the callee did.
fn costs_in(output: &str) -> Costs {
    let (mut costs, mut lines) = (Costs::default(), output.lines());
    while let Some(phase) = lines.find_map(|line| markers::phase_of(line.strip_prefix("cfn=")?)) {
        let cost = lines.nth(1).and_then(|line| line.split(' ').nth(1)?.parse().ok());
        costs.add(phase, cost.unwrap_or_default());
    }
    costs
}

/// One profile of the passes, over any number of files. Its readers add up the entries that a function has.
pub struct Profile {
    path: PathBuf,
    output: Output,
    total: u64,
}

impl Profile {
    pub fn create(path: &Path, pipeline: &str) -> Result<Self, Failure> {
        require("`--profile`")?;
        let output = Output::open(path, 0).map_err(|error| cannot_write(path, &error))?;
        let mut profile = Self { path: path.to_owned(), output, total: 0 };
        let command = format!("mirplug -p {}", crate::failure::printable(pipeline));
        profile.write(&format!("# callgrind format\nversion: 1\ncmd: {command}\npositions: line\nevents: Ir\n\n"))?;
        Ok(profile)
    }

    pub fn add(&mut self, work: Work) -> Result<(), Failure> {
        let output = run(&[format!("--toggle-collect={}", markers::OF_PASSES)], Side::Ours, work)?;
        let parts =
            output.split_once("\nsummary:").and_then(|(_, rest)| rest.split_once('\n')?.1.rsplit_once("totals:"));
        let parts = parts.and_then(|(entries, total)| Some((entries, total.trim().parse::<u64>().ok()?)));
        let (entries, total) = parts.ok_or_else(|| Failure::message("callgrind's output is not as expected"))?;
        self.total += total;
        self.write(entries)
    }

    pub fn save(mut self) -> Result<(), Failure> {
        self.write(&format!("totals: {}\n", self.total))?;
        self.output.commit().map_err(|error| cannot_write(&self.path, &error))
    }

    fn write(&mut self, text: &str) -> Result<(), Failure> {
        self.output.writer().write_all(text.as_bytes()).map_err(|error| cannot_write(&self.path, &error))
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> Failure {
    Failure::io(&format!("write {}", path.display()), error)
}
