//! Passes inside llc.

use super::command::{CommandLine, joined};
use super::job::Job;
use super::outputs::Outputs;
use super::session::Session;
use super::tool::{Install, Tool};
use crate::failure::Failure;
use mirplug_host::{Fit, Report, Served, Source};
use mirplug_wire::{FILE_PASS, Guard};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn run(job: &Job, command: &CommandLine, install: &Install) -> Result<(), Failure> {
    if command.has_flag(&["version", "help", "help-hidden"]) {
        return command.pass_through();
    }
    if command.has_flag(&["enable-new-pm", "enable-new-pm=1", "enable-new-pm=true"]) {
        return Err(Failure::message(
            "no pass would run: with `-enable-new-pm`, llc lets no plugin into its code generator",
        ));
    }
    let session =
        Session::new(job, install.llvm()?, Fit::EachModule, Guard::InModule)?.capturing(command, command.words());
    let outputs = Outputs::before_run(outputs(command));
    let judge = |served: &Served| if served.modules > 0 { Ok(()) } else { Err(session.passes_did_not_run()) };
    session.run(&mut command.with([joined("-load=", &session.bridge)]).command(), judge, || outputs.discard())
}

/// What a job's passes make of a `.mir` file inside an llc, where they can put questions to LLVM.
pub fn run_on_file(job: &Job, llc: &Path, flags: &[String], source: &Source) -> Result<(Vec<u8>, Report), Failure> {
    let command = CommandLine::of(llc, &[]);
    let Tool::Llc(install) = Tool::of(&command)? else { unreachable!("`find` gives only an llc") };
    let session = Session::new(job, install.llvm()?, Fit::EachModule, Guard::InModule)?;
    let cannot_pass = |error| Failure::io("hand the file to llc", &error);
    let folder = tempfile::tempdir().map_err(cannot_pass)?;
    crate::faults::remove_after_crash(folder.path());
    let name = Path::new(source.name()).file_name().unwrap_or("input".as_ref());
    fs::write(folder.path().join(name), source.text()).map_err(cannot_pass)?;
    let mut llc =
        Command::new(mirplug_bridge::on_path(llc).and_then(|it| it.canonicalize().ok()).unwrap_or(llc.into()));
    llc.current_dir(&folder).arg(joined("-load=", &session.bridge)).arg(format!("-run-pass={FILE_PASS}"));
    let output = Path::new(name).with_added_extension("out");
    llc.args(flags)
        .args(["-x=mir", "-emit-call-site-info", "-o"])
        .arg(Path::new(".").join(&output))
        .arg("--")
        .arg(name);
    let judge = |served: &Served| if served.modules > 0 { Ok(()) } else { Err(session.passes_did_not_run()) };
    let report = session.report_of(&mut llc, judge, || ())?;
    Ok((fs::read(folder.path().join(output)).map_err(cannot_pass)?, report))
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
