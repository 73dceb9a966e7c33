//! The compilers that `compare` runs.

use super::command::{CommandLine, joined};
use super::job::Job;
use super::reentry::{Caller, Reentry};
use super::session::Session;
use super::tool::Tool;
use crate::failure::Failure;
use crate::plugins::own_file;
use mirplug_host::Fit;
use mirplug_wire::{Guard, SOCKET_VARIABLE};
use std::path::PathBuf;
use std::process::Command;

/// An llc or a clang, whose bridge is ready.
pub struct Generator {
    pub program: PathBuf,
    pub bridge: PathBuf,
    load_flag: &'static str,
}

impl Generator {
    pub fn llc(job: &Job, major: u32) -> Result<Self, Failure> {
        Self::at(job, super::find_llc(major), &format!("llc {major}"))
    }

    pub fn clang(job: &Job, major: u32) -> Result<Self, Failure> {
        let beside =
            super::find_llc(major).and_then(|llc| Some(CommandLine::of(llc, &[]).file()?.with_file_name("clang")));
        let found =
            beside.filter(|path| path.exists()).or_else(|| mirplug_bridge::on_path(format!("clang-{major}").as_ref()));
        Self::at(job, found, &format!("clang {major}"))
    }

    fn at(job: &Job, program: Option<PathBuf>, name: &str) -> Result<Self, Failure> {
        let missing = || Failure::message(format_args!("`compare` needs {name}; install it"));
        let program = program.map(|path| mirplug_bridge::on_path(&path).unwrap_or(path)).ok_or_else(missing)?;
        let (install, load_flag) = match Tool::of(&CommandLine::of(&program, &[]))? {
            Tool::Llc(install) => (install, "-load="),
            Tool::Clang(install) => (install, "-fpass-plugin="),
            _ => return Err(missing()),
        };
        let bridge = Session::new(job, install.llvm()?, Fit::EachModule, Guard::InModule)?.bridge;
        Ok(Self { program, bridge, load_flag })
    }

    /// A command with the bridge in it. Passes get a mirplug of their own, so that a crash ends only one compile.
    pub fn command(&self, passes: Option<&Job>) -> Result<Command, Failure> {
        let mut command = Command::new(if passes.is_some() { own_file()? } else { self.program.clone() });
        match passes {
            Some(job) => lend_passes(job, command.arg(&self.program))?,
            None => _ = command.arg(joined(self.load_flag, &self.bridge)).env_remove(SOCKET_VARIABLE),
        }
        Ok(command)
    }
}

/// Within `command`, `mirplug COMPILER ARGUMENTS...` runs the job's passes.
pub fn lend_passes(job: &Job, command: &mut Command) -> Result<(), Failure> {
    Reentry::offer(job, Caller::Compare, command)
}
