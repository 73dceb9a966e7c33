//! Passes inside llc.

use super::command::{CommandLine, joined};
use super::job::Job;
use super::outputs::Outputs;
use super::session::Session;
use super::tool::{Install, Tool};
use crate::failure::Failure;
use mirplug_host::{Fit, Served};
use mirplug_wire::Guard;
use std::path::{Path, PathBuf};

pub fn run(job: &Job, command: &CommandLine, install: &Install) -> Result<(), Failure> {
    if command.has_flag(&["version", "help", "help-hidden"]) {
        return command.pass_through();
    }
    if command.has_flag(&["enable-new-pm", "enable-new-pm=1", "enable-new-pm=true"]) {
        return Err(Failure::message(
            "no pass would run: with `-enable-new-pm`, llc lets no plugin into its code generator",
        ));
    }
    let session = Session::new(job, install.llvm()?, Fit::EachModule, Guard::InModule)?;
    let outputs = Outputs::before_run(outputs(command));
    let judge = |served: &Served| if served.modules > 0 { Ok(()) } else { Err(session.passes_did_not_run()) };
    session.run(&mut command.with([joined("-load=", &session.bridge)]).command(), judge, || outputs.discard())
}

/// The files that it may write.
fn outputs(command: &CommandLine) -> Vec<PathBuf> {
    let joined = command.flags().find_map(|flag| flag.strip_prefix("o=")).map(PathBuf::from);
    let apart = command.arguments.iter().skip_while(|word| *word != "-o" && *word != "--o").nth(1).map(PathBuf::from);
    let is_input = |path: &&Path| path.extension().is_some_and(|kind| kind == "ll" || kind == "bc" || kind == "mir");
    let inputs = command.arguments.iter().map(Path::new).filter(is_input);
    let implied = || inputs.flat_map(|input| ["s", "o"].map(|kind| input.with_extension(kind))).collect();
    apart.or(joined).map_or_else(implied, |path| vec![path])
}

/// An installed llc of this major version.
pub fn find(major: u32) -> Option<PathBuf> {
    let set_up = mirplug_bridge::bin_folder_of(major).map(|folder| folder.join("llc"));
    let usual = [format!("llc-{major}"), "llc".into(), format!("/usr/lib/llvm-{major}/bin/llc")].map(PathBuf::from);
    set_up.into_iter().chain(usual).find(|program| match Tool::of(&CommandLine::of(program, &[])) {
        Ok(Tool::Llc(install)) => install.version.split('.').next() == Some(&major.to_string()),
        _ => false,
    })
}
