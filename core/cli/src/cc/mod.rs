//! `mirplug cc`: runs a compiler with the bridge loaded, and serves the functions that the bridge sends.

mod capture;
mod cargo;
mod ccache;
mod clang;
mod clang_jobs;
mod command;
mod compiler;
mod config;
mod distcc;
mod job;
mod llc;
mod lld;
mod measured;
mod outputs;
mod reentry;
mod rustc;
mod session;
mod thin_guard;
mod tool;

pub use distcc::run_worker;
pub use job::Job;
pub use llc::{find as find_llc, run_on_file as run_in_llc};
pub use measured::{Generator, lend_passes};

use crate::args::Cc;
use crate::corpus::capture::Folder;
use crate::failure::Failure;
use command::CommandLine;
use reentry::{Caller, Reentry};
use std::ffi::OsString;
use tool::Tool;

pub fn run(args: &Cc, log: &str) -> Result<(), Failure> {
    let command = CommandLine::new(&args.command).expect("clap demands a command");
    ccache::stay_out_of_its_cache(&command)?;
    let capture = args.capture.as_deref().map(Folder::create).transpose()?;
    dispatch(&Job { capture, ..Job::of(&args.passes, &args.run, log)? }, &command)
}

/// Takes a command from a cargo, ccache, distcc or build that an outer mirplug has started. `None` if `words`, the
/// program's arguments, are an ordinary command line.
pub fn reenter(words: &[OsString]) -> Option<Result<(), Failure>> {
    let Reentry { job, caller } = Reentry::inherited(words)?;
    crate::start_logging(&job.log);
    Some(match caller {
        Caller::Cargo { digest } => cargo::wrap_rustc(&job, &digest, &CommandLine::new(words)?),
        Caller::Ccache { prefix } => {
            let words: Vec<_> = prefix.into_iter().map(OsString::from).chain(words.iter().cloned()).collect();
            dispatch(&job, &CommandLine::new(&words)?)
        }
        Caller::Compare => dispatch(&job, &CommandLine::new(words)?),
        Caller::Distcc => distcc::accept(&job, words).and_then(|command| dispatch(&job, &command)),
    })
}

fn dispatch(job: &Job, command: &CommandLine) -> Result<(), Failure> {
    match Tool::of(command)? {
        Tool::Clang(install) => clang::run(job, command, Some(&install)),
        Tool::Llc(install) => llc::run(job, command, &install),
        Tool::Lld(install) => lld::run(job, command, &install),
        Tool::Rustc { .. } => rustc::run(job, command),
        Tool::Cargo => cargo::run(job, command),
        Tool::Ccache => ccache::run(job, command),
        Tool::Distcc => distcc::run(job, command),
        // It may pass its arguments on to clang.
        Tool::Other => clang::run(job, command, None),
    }
}
