//! Decides whether a candidate still shows what the input does.

use super::trial::{self, Fault, Outcome};
use crate::args::Reduce;
use crate::failure::{Failure, say};
use mirplug_host::{Format, Source};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tempfile::TempDir;

pub struct Judge<'a> {
    args: &'a Reduce,
    /// Holds `file`.
    _folder: TempDir,
    file: PathBuf,
    is_checked: bool,
    /// What the passes do wrong on the input.
    fault: Option<Fault>,
    decided: HashMap<blake3::Hash, bool>,
}

impl<'a> Judge<'a> {
    /// Finds out how the input fails, and refuses one that does not.
    pub fn new(args: &'a Reduce, input: &Source) -> Result<Self, Failure> {
        let folder = tempfile::tempdir().map_err(|error| Failure::io("make a folder for candidates", &error))?;
        let file = folder.path().join(if Format::of(input) == Format::Ll { "candidate.ll" } else { "candidate.mir" });
        let mut judge =
            Self { args, _folder: folder, file, is_checked: args.check, fault: None, decided: HashMap::new() };
        judge.file_with(input.text())?;
        let (name, passes) = (input.name(), args.passes.text());
        if !judge.test_accepts()? {
            return Err(Failure::message(format_args!(
                "the test does not exit with 0 on {name}, so there is nothing to keep"
            )));
        }
        if !passes.is_empty() {
            judge.fault = judge.first_fault(name)?;
        }
        if judge.fault.is_none() && args.test.is_none() {
            return Err(Failure::message(format_args!(
                "`{passes}` does not fail on {name}, and the check finds no difference, so there is nothing to keep"
            )));
        }
        Ok(judge)
    }

    fn first_fault(&mut self, name: &str) -> Result<Option<Fault>, Failure> {
        let mut outcome = trial::run(self.args, self.is_checked, &self.file)?;
        if matches!(outcome, Outcome::Passed) && !self.is_checked && self.args.test.is_none() {
            self.is_checked = true;
            outcome = trial::run(self.args, self.is_checked, &self.file)?;
        }
        match outcome {
            Outcome::Passed => Ok(None),
            Outcome::Fault(fault) => Ok(Some(fault)),
            Outcome::Other(output) => {
                say(&String::from_utf8_lossy(&output.stderr).replace(&*self.file.to_string_lossy(), name));
                say("note: that is not the fault of a plugin's pass; `--test` without `-p` can keep any failure");
                Err(if output.status.code().is_some() {
                    Failure::of_child(output.status)
                } else {
                    Failure::message(format_args!("the passes ended with {}", output.status))
                })
            }
        }
    }

    /// The function that a pass goes wrong on.
    pub fn suspect(&self) -> Option<&str> {
        self.fault.as_ref()?.function.as_deref()
    }

    /// How many have been tried.
    pub fn candidates(&self) -> usize {
        self.decided.len()
    }

    /// A file that holds `text` until this is next asked.
    pub fn file_with(&self, text: &str) -> Result<&Path, Failure> {
        std::fs::write(&self.file, text).map_err(|error| Failure::io("write a candidate", &error))?;
        Ok(&self.file)
    }

    pub fn keeps(&mut self, text: &str) -> Result<bool, Failure> {
        let hash = blake3::hash(text.as_bytes());
        if !self.decided.contains_key(&hash) {
            let is_kept = self.try_out(text)?.is_some();
            self.decided.insert(hash, is_kept);
        }
        Ok(self.decided[&hash])
    }

    /// Tries the result once more, and gives the message of its fault.
    pub fn confirm(&self, text: &str) -> Result<Option<String>, Failure> {
        match self.try_out(text)? {
            Some(Outcome::Fault(fault)) => Ok(Some(fault.message)),
            Some(_) => Ok(None),
            None => Err(Failure::message("the failure comes and goes: a file that has shown it no longer does")),
        }
    }

    /// How the passes end on a text, if it is one to keep.
    fn try_out(&self, text: &str) -> Result<Option<Outcome>, Failure> {
        let (file, has_passes) = (self.file_with(text)?, !self.args.passes.text().is_empty());
        let outcome = if has_passes { trial::run(self.args, self.is_checked, file)? } else { Outcome::Passed };
        let is_same = match (&outcome, &self.fault) {
            (Outcome::Fault(found), Some(wanted)) => found.blame == wanted.blame,
            (outcome, wanted) => matches!(outcome, Outcome::Passed) && wanted.is_none(),
        };
        Ok((is_same && self.test_accepts()?).then_some(outcome))
    }

    fn test_accepts(&self) -> Result<bool, Failure> {
        let Some(program) = &self.args.test else { return Ok(true) };
        // A bare name is a file here if there is one, and is otherwise looked up in `PATH`.
        let mut command = Command::new(if program.is_file() { Path::new(".").join(program) } else { program.clone() });
        let status = command.arg(&self.file).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
        Ok(status.map_err(|error| Failure::io(&format!("run {}", program.display()), &error))?.success())
    }
}
