//! `mirplug cc`: runs a compiler with the bridge loaded, and serves the functions that the bridge sends.

mod plan;

use crate::args::{Cc, Place};
use crate::failure::{Failure, say};
use crate::{faults, plugins, summary};
use mirplug_bridge::Llvm;
use mirplug_host::{ErrorKind, Pipeline, Report, Server, Settings};
use plan::{Plan, Tool, with_flags};
use std::ffi::OsString;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, io};

/// A socket's path may have about 100 bytes.
const LONGEST_SOCKET_FOLDER: usize = 70;

pub fn run(args: &Cc) -> Result<(), Failure> {
    let (program, arguments) = args.command.split_first().expect("clap demands a command");
    let cannot_run = |error| Failure::io(&format!("run {}", program.display()), &error);
    let Some(plan) = Plan::of(program, arguments)? else {
        return Err(cannot_run(Command::new(program).args(arguments).exec()));
    };
    let registry = plugins::load_for(&args.passes)?;
    let pipeline = Pipeline::parse(&registry, &args.passes.text())?;
    if pipeline.passes().next().is_none() {
        return Err(Failure::usage("name the passes to run with `-p`"));
    }
    let llvm = Llvm::of_tool(&plan.bin_folder, &plan.version).map_err(Failure::message)?;
    let prepared = llvm.prepare().map_err(Failure::message)?;
    let Some(bridge) = prepared.bridge else {
        return Err(Failure::message(format_args!(
            "running inside a compiler needs LLVM 21 or later, and this is {}",
            plan.version
        )));
    };
    let mut settings = args.run.apply_to(Settings::default());
    settings.target.descriptions = Some(prepared.descriptions);

    let server = Arc::new(Server::default());
    let suspects = Arc::clone(&server);
    faults::offer_reproducers(&args.passes, &args.run, move |function| {
        Some((suspects.reproducer(function)?, llvm.remember().ok().map(|()| llvm.major())))
    });
    let mut command = Command::new(program);
    command.args(with_flags(arguments, bridge_flags(plan.tool, &bridge, &args.at, arguments)));
    // What a link leads to is what gets written. Nothing in /dev is ever ours to remove, whatever it leads to.
    let stamp = |path: &Path| {
        let file = path.canonicalize().ok().filter(|_| !path.starts_with("/dev") && !path.starts_with("/proc"))?;
        Some((fs::metadata(&file).ok().filter(fs::Metadata::is_file)?.modified().ok()?, file))
    };
    let stamps: Vec<_> = plan.outputs.iter().map(|path| stamp(path)).collect();
    let mut report = Report::default();
    let (status, served) = compile(&mut command, &args.at, |stream| {
        server.serve(stream, &args.at.to_string(), &pipeline, &settings, &mut report)
    })
    .map_err(cannot_run)?;
    report.warnings.iter().for_each(|warning| say(&format!("warning: {}", warning.message)));
    say(&report.trace);

    let changed = plan
        .outputs
        .iter()
        .zip(stamps)
        .filter_map(|(path, before)| stamp(path).filter(|after| Some(after) != before.as_ref()));
    let written: Vec<PathBuf> = changed.map(|(_, file)| file).collect();
    // A pass can still crash as it is freed.
    written.iter().for_each(|file| faults::remove_after_crash(file));

    let failure = match served {
        Err(error) if error.kind() != ErrorKind::Compiler || status.success() => error.into(),
        _ if !status.success() => return Err(Failure::of_child(status)),
        Ok(modules) if modules >= plan.modules => {
            summary::show(&args.run, &report);
            return Ok(());
        }
        _ => Failure::message(format_args!(
            "the compiler finished without running the passes: it did not load {}, or did not run its code generator",
            bridge.display()
        )),
    };
    written.iter().for_each(|file| _ = fs::remove_file(file));
    Err(failure)
}

fn bridge_flags(tool: Tool, bridge: &Path, place: &Place, given: &[OsString]) -> Vec<OsString> {
    let mut load = OsString::from(if tool == Tool::Clang { "-fplugin=" } else { "-load=" });
    load.push(bridge);
    let mut flags = vec![load];
    // The bridge reports a fallback itself, in fewer words than LLVM's crash report.
    for (option, value) in
        [("-global-isel", 1), ("-global-isel-abort", 0)].into_iter().filter(|_| place.needs_global_isel())
    {
        if !given
            .iter()
            .any(|argument| argument.to_string_lossy().split('=').next().is_some_and(|name| name.ends_with(option)))
        {
            flags.extend((tool == Tool::Clang).then(|| "-mllvm".into()));
            flags.push(format!("{option}={value}").into());
        }
    }
    flags
}

/// The compiler's status, and how many modules went through the passes.
fn compile(
    command: &mut Command,
    place: &Place,
    mut serve: impl FnMut(&mut UnixStream) -> Result<(), mirplug_host::Error>,
) -> io::Result<(ExitStatus, Result<usize, mirplug_host::Error>)> {
    let temporary = Some(std::env::temp_dir()).filter(|folder| folder.as_os_str().len() <= LONGEST_SOCKET_FOLDER);
    let mut private = tempfile::Builder::new();
    private.prefix("mirplug").permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = private.tempdir_in(temporary.unwrap_or("/tmp".into()))?;
    faults::remove_after_crash(folder.path());
    let socket = folder.path().join("bridge");
    let listener = UnixListener::bind(&socket)?;
    let mut child =
        command.env("MIRPLUG_BRIDGE_SOCKET", &socket).env("MIRPLUG_BRIDGE_AT", place.for_bridge()).spawn()?;
    let has_ended = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| {
            let status = child.wait();
            has_ended.store(true, Ordering::Release);
            // This only wakes the loop below.
            _ = UnixStream::connect(&socket);
            status
        });
        let mut served = Ok(0);
        for stream in listener.incoming().take_while(|_| !has_ended.load(Ordering::Acquire)) {
            // After an error, hanging up stops the compiler's other modules too.
            if let (Ok(mut stream), Ok(count)) = (stream, &served) {
                served = serve(&mut stream).map(|()| count + 1);
            }
        }
        Ok((waiter.join().expect("waiting does not panic")?, served))
    })
}
