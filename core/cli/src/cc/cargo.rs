//! Passes in each crate that cargo builds for the target.

use super::command::{CommandLine, become_command};
use super::job::Job;
use super::reentry::{Caller, Reentry};
use super::rustc::{self, Arguments};
use crate::failure::{Failure, print, say};
use crate::plugins::own_file;

/// cargo does not tell rustc whether a crate is only for a build script or a macro, but it does give those crates a
/// profile of their own. This many codegen units, more than any crate has modules, is our mark in it.
const HOST_MARK: &str = "1000003";

pub fn run(job: &Job, command: &CommandLine) -> Result<(), Failure> {
    // A slip in the passes is better told now than by each rustc.
    job.load()?;
    let digest = job.digest()?;
    if let Some(other) = std::env::var_os("RUSTC_WRAPPER").filter(|other| !other.is_empty()) {
        say(&format!("warning: mirplug takes the place of the RUSTC_WRAPPER {}", other.display()));
    }
    let mut cargo = command.command();
    // cargo must ask rustc for its version each time, since we add the digest to that.
    cargo.env("RUSTC_WRAPPER", own_file()?).env("CARGO_CACHE_RUSTC_INFO", "0");
    // Every other profile inherits from one of these.
    for profile in ["DEV", "RELEASE"] {
        cargo.env(format!("CARGO_PROFILE_{profile}_BUILD_OVERRIDE_CODEGEN_UNITS"), HOST_MARK);
    }
    Reentry::offer(job, Caller::Cargo { digest }, &mut cargo)?;
    become_command(&mut cargo)
}

pub fn wrap_rustc(job: &Job, digest: &str, command: &CommandLine) -> Result<(), Failure> {
    let arguments = Arguments::of(command);
    if arguments.has(&["-vV"]) {
        // To cargo this is another compiler, so it shares nothing with a build that has other passes, or none.
        return print(&format!("{}mirplug: {digest}\n", command.answer()?));
    }
    // A package's own profile can hide the mark. Only a build script is a program that cargo gives no name.
    let is_named = ["CARGO_BIN_NAME", "OUT_DIR"].iter().any(|name| std::env::var_os(name).is_some());
    let is_build_script = arguments.has_crate_type("bin") && !is_named;
    // RUSTFLAGS may have a value of its own after ours.
    let is_for_host = arguments.has(&[&format!("codegen-units={HOST_MARK}")]);
    if is_for_host || is_build_script || arguments.has_crate_type("proc-macro") || !arguments.generates_code() {
        return command.pass_through();
    }
    rustc::compile(job, command, &arguments)
}
