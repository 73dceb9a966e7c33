//! Passes under ccache. It runs first, so that a hit costs little, and runs mirplug on a miss.

use super::command::{CommandLine, become_command};
use super::job::Job;
use super::reentry::{Caller, Reentry};
use crate::failure::Failure;
use crate::plugins::own_file;

pub fn run(job: &Job, command: &CommandLine) -> Result<(), Failure> {
    let own = own_file()?;
    if own.to_string_lossy().contains(' ') {
        return Err(Failure::message(format_args!("ccache cannot run {}, since that path has a space", own.display())));
    }
    let itself = command.file().unwrap_or_default();
    let settings = CommandLine::of(itself, &["-k", "namespace", "-k", "prefix_command"]).answer()?;
    let (namespace, prefix) = settings.split_once('\n').unwrap_or_default();
    // A hit brings its depfile back, which names these files.
    let key = blake3::hash(format!("{} {:?}", job.digest()?, job.dependencies()?).as_bytes());
    let mut ccache = command.command();
    ccache.env("CCACHE_NAMESPACE", format!("{namespace}mirplug-{key}")).env("CCACHE_PREFIX", own);
    Reentry::offer(
        job,
        Caller::Ccache { prefix: prefix.split_whitespace().map(str::to_owned).collect() },
        &mut ccache,
    )?;
    become_command(&mut ccache)
}

/// Put before mirplug, ccache takes that for the compiler, and would miss a change of plugin. It keeps nothing of a
/// file that it cannot preprocess, and then runs the command as it is.
pub fn stay_out_of_its_cache(command: &CommandLine) -> Result<(), Failure> {
    let parent = || std::fs::read_link(format!("/proc/{}/exe", std::os::unix::process::parent_id()));
    if command.has_flag(&["E"]) && parent().is_ok_and(|file| file.file_name() == Some("ccache".as_ref())) {
        return Err(Failure::message("ccache must come after mirplug, as in `mirplug cc ... -- ccache clang`"));
    }
    Ok(())
}
