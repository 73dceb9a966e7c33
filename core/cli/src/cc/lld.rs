//! Passes inside lld, where link-time optimization generates its code.

use super::command::{CommandLine, joined};
use super::job::Job;
use super::session::Session;
use super::tool::Install;
use crate::failure::Failure;
use mirplug_host::Fit;
use mirplug_wire::{DIGEST_OPTION, Guard};
use std::ffi::OsString;

pub fn run(job: &Job, command: &CommandLine, install: &Install) -> Result<(), Failure> {
    refuse_distribution(command.flags())?;
    let session =
        Session::new(job, install.llvm()?, Fit::EachModule, Guard::InModule)?.capturing(command, command.words());
    // There may be no bitcode, or only hits in the cache. An error stops lld before it writes.
    session.run(&mut command.with(flags(job, &session)?).command(), |_| Ok(()), || ())
}

/// lld goes on without a library that it cannot load, but not without the option that only the bridge has. That
/// option also enters the key of the ThinLTO cache, as it would not after `--plugin-opt`.
pub fn flags(job: &Job, session: &Session) -> Result<[OsString; 2], Failure> {
    let digest = format!("--mllvm=-{DIGEST_OPTION}={}", job.digest()?);
    Ok([joined("--mllvm=-load=", &session.bridge), digest.into()])
}

/// Distributed ThinLTO generates code in compilers that lld starts by itself.
pub fn refuse_distribution<'a>(mut flags: impl Iterator<Item = &'a str>) -> Result<(), Failure> {
    if flags.any(|flag| flag.trim_start_matches('-').split('=').next() == Some("thinlto-distributor")) {
        return Err(Failure::message("the passes cannot follow ThinLTO's jobs to a distributor; link without one"));
    }
    Ok(())
}
