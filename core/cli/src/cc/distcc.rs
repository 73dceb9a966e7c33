//! Passes on distcc's workers.
//!
//! distccd refuses flags that load a client's code, and rightly. So a worker runs only the plugins that its own config
//! names, and a client says no more than which it expects, by their digest.

use super::command::{CommandLine, become_command};
use super::job::Job;
use super::reentry::{Caller, DIGEST_FLAG, Reentry};
use super::tool::Tool;
use super::{clang, config};
use crate::args::Worker;
use crate::failure::Failure;
use crate::plugins::own_file;
use std::ffi::OsString;

pub fn run(job: &Job, command: &CommandLine) -> Result<(), Failure> {
    let is_named = command.arguments.first().is_some_and(|word| !word.as_encoded_bytes().starts_with(b"-"));
    if command.program.file_name() != Some("distcc".as_ref()) || !is_named {
        return Err(Failure::usage("name both distcc and the compiler, as in `distcc clang`, and no link to distcc"));
    }
    if job.capture.is_some() {
        return Err(Failure::usage("`--capture` cannot reach distcc's workers; build on this machine"));
    }
    let digest = job.digest()?;
    let mut distcc = CommandLine::of(&command.program, &["mirplug", &format!("{DIGEST_FLAG}{digest}")]).command();
    // distcc runs the same command here, to preprocess, to link, and when no worker will do.
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path).chain(own_file()?.parent().map(Into::into));
    distcc.args(&command.arguments).env("PATH", std::env::join_paths(folders).map_err(Failure::message)?);
    Reentry::offer(job, Caller::Distcc, &mut distcc)?;
    become_command(&mut distcc)
}

/// The compiler's command in what a client has sent, if that expects our passes.
pub fn accept(job: &Job, words: &[OsString]) -> Result<CommandLine, Failure> {
    let parts = words
        .split_first()
        .and_then(|(first, rest)| first.to_str()?.strip_prefix(DIGEST_FLAG).zip(CommandLine::new(rest)));
    let (expected, command) = parts.ok_or_else(|| Failure::usage("this command is not from `mirplug cc -- distcc`"))?;
    if expected != job.digest()? {
        return Err(Failure::message(
            "this machine's passes are not the client's; both need the same mirplug, plugins, stages and options",
        ));
    }
    Ok(command)
}

pub fn run_worker(args: &Worker, log: &str) -> Result<(), Failure> {
    let mut job = Job { log: log.to_owned(), ..Job::default() };
    config::add(&args.config, &mut job)?;
    let asked = accept(&job, &args.command)?;
    let Some(own) = args.compilers.iter().find(|own| own.file_name() == asked.program.file_name()) else {
        let asked = asked.program.display();
        return Err(Failure::message(format_args!("this worker has no `--compiler` with the name of {asked}")));
    };
    let command = CommandLine { program: own.clone(), ..asked };
    let known = if let Tool::Clang(install) = Tool::of(&command)? { Some(install) } else { None };
    clang::run(&job, &command, known.as_ref())
}
