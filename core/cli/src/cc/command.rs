//! A program and its arguments, as the user gave them.

use crate::failure::Failure;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

#[derive(Clone)]
pub struct CommandLine {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

impl CommandLine {
    pub fn new(words: &[OsString]) -> Option<Self> {
        let (program, arguments) = words.split_first()?;
        Some(Self { program: program.into(), arguments: arguments.to_vec() })
    }

    pub fn of(program: impl Into<PathBuf>, arguments: &[&str]) -> Self {
        Self { program: program.into(), arguments: arguments.iter().map(OsString::from).collect() }
    }

    /// The program's own file, past any links.
    pub fn file(&self) -> Option<PathBuf> {
        mirplug_bridge::on_path(&self.program).as_ref().unwrap_or(&self.program).canonicalize().ok()
    }

    /// Whether an argument is one of these, after one dash or two.
    pub fn has_flag(&self, names: &[&str]) -> bool {
        self.flags().any(|flag| names.contains(&flag))
    }

    /// The arguments that start with a dash, less their dashes.
    pub fn flags(&self) -> impl Iterator<Item = &str> {
        let flags = self.arguments.iter().filter_map(|argument| argument.to_str()?.strip_prefix('-'));
        flags.map(|flag| flag.trim_start_matches('-'))
    }

    pub fn words(&self) -> impl Iterator<Item = std::borrow::Cow<'_, str>> {
        self.arguments.iter().map(|argument| argument.to_string_lossy())
    }

    /// With more flags, which go last so that a wrapper such as `env` passes them on.
    pub fn with(&self, flags: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        let end = self.arguments.iter().position(|argument| argument == "--").unwrap_or(self.arguments.len());
        let mut longer = self.clone();
        longer.arguments.splice(end..end, flags.into_iter().map(Into::into));
        longer
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        command
    }

    /// Runs it for what it says.
    pub fn ask(&self) -> Result<Output, Failure> {
        self.command().stdin(Stdio::null()).output().map_err(|error| cannot_run(self.program.as_ref(), &error))
    }

    /// What it prints, if it succeeds.
    pub fn answer(&self) -> Result<String, Failure> {
        let Output { status, stdout, stderr } = self.ask()?;
        if !status.success() {
            let said = String::from_utf8_lossy(&stderr);
            return Err(Failure::message(format_args!("{:?} failed: {said}", self.command())));
        }
        Ok(String::from_utf8_lossy(&stdout).into())
    }

    /// Becomes it.
    pub fn pass_through(&self) -> Result<(), Failure> {
        become_command(&mut self.command())
    }
}

/// Returns only if that fails.
pub fn become_command(command: &mut Command) -> Result<(), Failure> {
    let error = command.exec();
    Err(cannot_run(command.get_program(), &error))
}

pub fn cannot_run(program: &OsStr, error: &io::Error) -> Failure {
    Failure::io(&format!("run {}", program.display()), error)
}

/// A flag such as `-load=` with a path for its value.
pub fn joined(flag: &str, path: &Path) -> OsString {
    [flag.as_ref(), path.as_os_str()].into_iter().collect()
}
