//! cargo, ccache and distcc choose their own compiler commands, and put mirplug before each. The job reaches that inner
//! mirplug through the environment.

use super::job::Job;
use crate::args::Cli;
use crate::failure::Failure;
use clap::CommandFactory;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::process::Command;

const VARIABLE: &str = "MIRPLUG_CC_JOB";

/// Comes before a command that goes through distcc, whose workers get no environment.
pub const DIGEST_FLAG: &str = "--passes-digest=";

#[derive(Serialize, Deserialize)]
pub struct Reentry {
    pub job: Job,
    pub caller: Caller,
}

#[derive(Serialize, Deserialize)]
pub enum Caller {
    Cargo {
        digest: String,
    },
    /// With the words that the user has ccache put before a compiler.
    Ccache {
        prefix: Vec<String>,
    },
    Distcc,
    Compare,
}

impl Reentry {
    pub fn offer(job: &Job, caller: Caller, command: &mut Command) -> Result<(), Failure> {
        let text = serde_json::to_string(&Self { job: job.anchored()?, caller }).map_err(Failure::message)?;
        command.env(VARIABLE, text);
        Ok(())
    }

    /// `words` are the program's arguments. A build script or a test under cargo may run mirplug in the usual way too.
    pub fn inherited(words: &[OsString]) -> Option<Self> {
        let (text, first) = (std::env::var(VARIABLE).ok()?, words.first()?.to_string_lossy());
        let is_own_flag = first.starts_with('-') && !first.starts_with(DIGEST_FLAG);
        let is_usual = is_own_flag || first == "help" || Cli::command().find_subcommand(&*first).is_some();
        serde_json::from_str(&text).ok().filter(|_| !is_usual)
    }
}
