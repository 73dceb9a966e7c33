//! Builds a program both ways, and times the two in turn.

use super::results::{RunTime, Sides, Timed};
use crate::cc::{Job, lend_passes};
use crate::failure::{Failure, say};
use crate::measure::pairs::{in_turn, progress};
use crate::measure::statistics::Estimate;
use crate::plugins::own_file;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;
use wait4::Wait4;

const LAUNCHER_VARIABLE: &str = "MIRPLUG_CC";
const FOLDER_VARIABLE: &str = "MIRPLUG_OUT";
const OWN_FILE_VARIABLE: &str = "MIRPLUG_PROGRAM";
/// How many of its last lines a command that fails shows.
const LINES_SHOWN: usize = 30;

/// One of the two builds.
struct Way<'a> {
    name: &'a str,
    folder: PathBuf,
}

struct Ended {
    status: ExitStatus,
    output: blake3::Hash,
    wall: f64,
    cpu: f64,
}

pub fn measure(build: &str, run: &str, pairs: usize, jobs: Sides<Option<&Job>>) -> Result<RunTime, Failure> {
    let scratch = tempfile::tempdir().map_err(|error| Failure::io("make a folder", &error))?;
    // Paths of one length give both programs their stacks at one alignment.
    let way = |name, letter| Way { name, folder: scratch.path().join(letter) };
    let first = if jobs.before.is_some() { "the build with `--vs`" } else { "the plain build" };
    let (before, after, neither) = (way(first, "a"), way("the build with the passes", "b"), way("no build", "c"));
    let build_seconds = Sides { before: before.build(build, jobs.before)?, after: after.build(build, jobs.after)? };

    let expected = before.run(run)?;
    if !expected.status.success() {
        return Err(before.failed("`--run`", expected.status));
    }
    let agrees = |ended: &Ended| ended.status == expected.status && ended.output == expected.output;
    if agrees(&neither.run(run)?) {
        return Err(Failure::usage(format_args!(
            "`--run` does the same with no build; run what is in ${FOLDER_VARIABLE}"
        )));
    }
    let differs = |way: &Way, ended: Ended| match ended.status.success() {
        true if way.name == first => {
            Failure::message(format_args!("{first} prints something else each time that it runs"))
        }
        true => {
            Failure::message(format_args!("the two builds print different things{}", first_difference(&before, way)))
        }
        false => way.failed("`--run`", ended.status),
    };
    let time =
        |way: &Way| way.run(run).and_then(|ended| if agrees(&ended) { Ok(ended) } else { Err(differs(way, ended)) });
    // These two also warm up.
    time(&before).and_then(|_| time(&after))?;
    let pair = |index| in_turn(index, || time(&before), || time(&after));
    let ended: Vec<_> =
        progress("running both builds", pairs).wrap_iter(0..pairs).map(pair).collect::<Result<_, _>>()?;
    let timed = |clock: fn(&Ended) -> f64| {
        let (before, after): (Vec<f64>, Vec<f64>) = ended.iter().map(|(old, new)| (clock(old), clock(new))).unzip();
        let seconds = Sides { before: Estimate::of(before.clone()), after: Estimate::of(after.clone()) };
        Timed { seconds, ratio: Estimate::of_ratios(&after, &before), samples: Sides { before, after } }
    };
    Ok(RunTime { build_seconds, wall: timed(|ended| ended.wall), cpu: timed(|ended| ended.cpu) })
}

fn first_difference(before: &Way, after: &Way) -> String {
    let [old, new] = [before, after].map(|way| way.read("stdout"));
    let found = (1..).zip(old.lines().zip(new.lines())).find(|(_, (old, new))| old != new);
    found
        .map(|(number, (old, new))| format!("; line {number} is\n  {old:.200}\nand then\n  {new:.200}"))
        .unwrap_or_default()
}

impl Way<'_> {
    /// Its seconds.
    fn build(&self, script: &str, passes: Option<&Job>) -> Result<f64, Failure> {
        say(&format!("mirplug: making {}", self.name));
        let (launcher, mut command) = (self.folder.join("cc"), self.shell(script)?);
        passes.map(|job| lend_passes(job, &mut command)).transpose()?;
        let through = passes.map(|_| format!("\"${OWN_FILE_VARIABLE}\" ")).unwrap_or_default();
        fs::write(&launcher, format!("#!/bin/sh\n: > \"$0.used\"\nexec {through}\"$@\"\n"))
            .and_then(|()| fs::set_permissions(&launcher, PermissionsExt::from_mode(0o755)))
            .map_err(|error| Failure::io("write the launcher", &error))?;
        let ended = self.finish(command.env(LAUNCHER_VARIABLE, &launcher).env(OWN_FILE_VARIABLE, own_file()?))?;
        if !ended.status.success() {
            return Err(self.failed("`--build`", ended.status));
        }
        if !launcher.with_extension("used").exists() {
            return Err(Failure::usage(format_args!(
                "`--build` has run no compiler through ${LAUNCHER_VARIABLE}, as in '${LAUNCHER_VARIABLE} clang -O2 x.c -o ${FOLDER_VARIABLE}/x'"
            )));
        }
        Ok(ended.wall)
    }

    fn run(&self, script: &str) -> Result<Ended, Failure> {
        self.finish(&mut self.shell(script)?)
    }

    fn shell(&self, script: &str) -> Result<Command, Failure> {
        let (mut command, out) = (Command::new("sh"), self.folder.join("out"));
        fs::create_dir_all(&out).map_err(|error| Failure::io("make a folder", &error))?;
        command.args(["-c", script]).env(FOLDER_VARIABLE, out).stdin(Stdio::null());
        Ok(command)
    }

    fn finish(&self, command: &mut Command) -> Result<Ended, Failure> {
        let mut wait = |stdout: &Path| -> io::Result<Ended> {
            command.stdout(File::create(stdout)?).stderr(File::create(self.folder.join("stderr"))?);
            let start = Instant::now();
            let wait4::ResUse { status, rusage } = command.spawn()?.wait4()?;
            let (wall, cpu) = (start.elapsed().as_secs_f64(), (rusage.utime + rusage.stime).as_secs_f64());
            Ok(Ended {
                status,
                wall,
                cpu,
                output: blake3::Hasher::new().update_reader(File::open(stdout)?)?.finalize(),
            })
        };
        wait(&self.folder.join("stdout")).map_err(|error| Failure::io("run sh", &error))
    }

    fn read(&self, stream: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.join(stream)).unwrap_or_default()).into_owned()
    }

    fn failed(&self, what: &str, status: ExitStatus) -> Failure {
        let said = self.read("stdout") + &self.read("stderr");
        let lines: Vec<_> = said.lines().collect();
        let last = lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n");
        Failure::message(format_args!("{what} ended with {status} for {}\n{last}", self.name))
    }
}
