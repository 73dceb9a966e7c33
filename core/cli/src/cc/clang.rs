//! Passes inside clang, and inside the linkers that its driver runs.

use super::clang_jobs::{Jobs, QUIETLY, TO_DEVICE_LINKER};
use super::command::{CommandLine, joined};
use super::job::Job;
use super::outputs::Outputs;
use super::session::Session;
use super::tool::{Install, Tool};
use super::{lld, thin_guard};
use crate::failure::Failure;
use mirplug_host::{Fit, Served};
use mirplug_wire::Guard;
use std::ffi::OsString;

/// `known` is the LLVM of a program that is known to be clang itself.
pub fn run(job: &Job, command: &CommandLine, known: Option<&Install>) -> Result<(), Failure> {
    if command.has_flag(&["fembed-bitcode", "fembed-bitcode=all", "fembed-bitcode=bitcode"]) {
        return Err(Failure::message("with `-fembed-bitcode`, clang loads no plugin into the job that generates code"));
    }
    let seems_ordinary =
        command.has_flag(&["c", "S"]) && !command.has_flag(&["E", "M", "MM", "###", "emit-llvm", "cc1", "flto=thin"]);
    match known {
        Some(install) if seems_ordinary && job.capture.is_none() => compile(job, command, install),
        _ => Jobs::of(command)?.map_or_else(|| command.pass_through(), |jobs| run_jobs(job, command, &jobs)),
    }
}

/// Asking the driver what it will do takes as long as a small compile. So it is asked only afterwards, and only if
/// what the bridge has seen is out of the ordinary.
fn compile(job: &Job, command: &CommandLine, install: &Install) -> Result<(), Failure> {
    let session = Session::new(job, install.llvm()?, Fit::SomeModule, Guard::InModule)?;
    let judge = |served: &Served| {
        if served.deferred.iter().all(|&(is_for_lto, _)| is_for_lto) && served.modules + served.deferred.len() > 0 {
            return check_each_pass_ran(served);
        }
        Jobs::of(command)?.map_or(Ok(()), |jobs| refuse_ir(&jobs).and_then(|()| judge(&session, &jobs, served)))
    };
    let discard =
        || Outputs::after_run(Jobs::of(command).into_iter().flatten().flat_map(|jobs| jobs.outputs())).discard();
    session.run(&mut command.with(flags(job, &session)?).command(), judge, discard)
}

fn run_jobs(job: &Job, command: &CommandLine, jobs: &Jobs) -> Result<(), Failure> {
    refuse_ir(jobs)?;
    let (has_lld, has_device) = (has_lld(command, jobs)?, jobs.links_device_code());
    let compiles = jobs.generating() + jobs.deferring() > 0;
    if !compiles && !has_lld && !has_device {
        // distcc has the preprocessor write the depfile. Plugins need not exist yet for such a command, though.
        let entries = jobs.writes_depfile().then(|| depfile_entries(job).ok()).flatten();
        return command.with(entries.unwrap_or_default()).pass_through();
    }
    let fit = if compiles || has_device { Fit::SomeModule } else { Fit::EachModule };
    let thin_files = jobs.thin_files();
    let guard = match &thin_files[..] {
        _ if has_lld && !has_device => Guard::Needless,
        [] => Guard::InModule,
        _ => Guard::InFile,
    };
    let session = Session::new(job, jobs.install.llvm()?, fit, guard)?.capturing(command, jobs.words());
    let mut flags = flags(job, &session)?;
    if has_lld {
        lld::refuse_distribution(jobs.linker_arguments())?;
        flags.extend(lld::flags(job, &session)?.into_iter().flat_map(|flag| ["-Xlinker".into(), flag]));
    }
    let outputs = Outputs::before_run(jobs.outputs());
    let finish = |served: &Served| {
        judge(&session, jobs, served)?;
        let mut unguarded = thin_files.iter().zip(&served.deferred).filter(|(_, (_, guard))| *guard == Guard::InFile);
        unguarded.try_for_each(|(file, _)| {
            thin_guard::add(file).map_err(|error| Failure::io(&format!("guard {}", file.display()), &error))
        })
    };
    session.run(&mut command.with(flags).command(), finish, || outputs.discard())
}

fn refuse_ir(jobs: &Jobs) -> Result<(), Failure> {
    let message = "this command writes LLVM IR and leaves code generation for later, so no pass would run; \
                   drop `-emit-llvm`, or add `-flto` and link under mirplug";
    if jobs.leaves_ir() { Err(Failure::message(message)) } else { Ok(()) }
}

fn judge(session: &Session, jobs: &Jobs, served: &Served) -> Result<(), Failure> {
    if served.modules < jobs.generating() || served.deferred.len() < jobs.deferring() {
        return Err(session.passes_did_not_run());
    }
    // A link may see only a device's code, or only hits in its cache.
    if jobs.generating() + jobs.deferring() > 0 { check_each_pass_ran(served) } else { Ok(()) }
}

fn check_each_pass_ran(served: &Served) -> Result<(), Failure> {
    served.unused_pass.clone().map_or(Ok(()), |error| Err(error.into()))
}

/// Whether the command links with an lld that can take the bridge. Any other linker must not generate code.
fn has_lld(command: &CommandLine, jobs: &Jobs) -> Result<bool, Failure> {
    let Some((linker, is_lto)) = jobs.linker().filter(|_| !command.has_flag(&["c", "S", "E"])) else {
        return Ok(false);
    };
    let (tool, version) = (Tool::of(&CommandLine::of(&linker, &[]))?, &jobs.install.version);
    let has_lld = matches!(tool, Tool::Lld(install) if install.version == *version);
    if is_lto && !has_lld {
        return Err(Failure::message(format_args!(
            "with `-flto` the passes run in the linker, which must be ld.lld {version}, but this command uses {}; \
             add `-fuse-ld=lld`",
            linker.display()
        )));
    }
    Ok(has_lld)
}

fn flags(job: &Job, session: &Session) -> Result<Vec<OsString>, Failure> {
    let bridge = &session.bridge;
    let loads = [joined("-fpass-plugin=", bridge), TO_DEVICE_LINKER.into(), joined("--load-pass-plugin=", bridge)];
    let [start, end] = QUIETLY.map(OsString::from);
    Ok([start].into_iter().chain(loads).chain(depfile_entries(job)?).chain([end]).collect())
}

fn depfile_entries(job: &Job) -> Result<Vec<OsString>, Failure> {
    Ok(job.dependencies()?.iter().flat_map(|path| ["-Xclang".into(), joined("-fdepfile-entry=", path)]).collect())
}
