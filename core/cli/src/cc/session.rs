//! One run of a compiler that has the bridge in it.

#![allow(unsafe_code)]

use super::command::cannot_run;
use super::job::Job;
use crate::failure::{Failure, say};
use crate::{faults, reproducer, summary};
use mirplug_bridge::{Llvm, OLDEST_BRIDGED};
use mirplug_host::{Error, ErrorKind, Fit, Placement, Registry, Report, Served, Server, Settings};
use rustix::net::{Shutdown, shutdown, sockopt};
use rustix::process::{Signal, geteuid, set_parent_process_death_signal};
use std::io;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

/// As much as a process's main thread has, which is what passes get from `mirplug opt`.
const STACK_BYTES: usize = 8 << 20;
/// How long a compiler has to remove its files after a plugin has crashed.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Session<'a> {
    job: &'a Job,
    /// The watcher of plugins needs both until the process ends.
    pub registry: &'static Registry,
    server: &'static Server<'static>,
    pub bridge: PathBuf,
}

impl<'a> Session<'a> {
    /// `guards_ir` is whether IR that the compiler writes must refuse to link without mirplug.
    pub fn new(job: &'a Job, llvm: Llvm, fit: Fit, guards_ir: bool) -> Result<Self, Failure> {
        let registry: &Registry = Box::leak(Box::new(job.load()?));
        let placements: Vec<_> = (job.stages.iter())
            .map(|stage| Placement {
                passes: stage.passes.clone(),
                anchor: stage.at.anchor(),
                stage: stage.at.to_string(),
            })
            .collect();
        let prepared = llvm.prepare().map_err(Failure::message)?;
        let Some(bridge) = prepared.bridge else {
            let (oldest, version) = (OLDEST_BRIDGED, llvm.version());
            let message = format!("running inside a compiler needs LLVM {oldest} or later, and this is {version}");
            return Err(Failure::message(message));
        };
        let mut settings = job.run.apply_to(Settings::default());
        settings.target.descriptions = Some(prepared.descriptions);
        let server: &Server = Box::leak(Box::new(Server::new(registry, &placements, fit, guards_ir, settings)?));
        faults::offer_reproducers(&job.plugins, &job.run, move |function| {
            let (file, passes) = server.reproducer(function)?;
            Some(reproducer::Case { file, passes: passes.into(), llvm: llvm.remember().ok().map(|()| llvm.major()) })
        });
        Ok(Self { job, registry, server, bridge })
    }

    /// Runs the compiler, and has `judge` say whether all that had to go through the passes has done so.
    /// If the compiler has succeeded and the run still fails, `discard` must remove what it wrote.
    pub fn run(
        &self,
        command: &mut Command,
        judge: impl FnOnce(&Served) -> Result<(), Failure>,
        discard: impl FnOnce(),
    ) -> Result<(), Failure> {
        let (status, error) = serve(self.server, command)?;
        let mut served = self.server.take_served();
        let report: Report = served.report();
        report.warnings.iter().for_each(|warning| say(&format!("warning: {}", warning.message)));
        say(&report.trace);
        let outcome = match error {
            Some(error) if error.kind() != ErrorKind::Compiler || status.success() => Err(error.into()),
            _ if !status.success() => Err(Failure::of_child(status)),
            _ => judge(&served),
        };
        match outcome {
            Ok(()) => summary::show(&self.job.run, &report),
            Err(_) if status.success() => discard(),
            Err(_) => {}
        }
        outcome
    }

    pub fn check_each_pass_ran(&self) -> Result<(), Failure> {
        Ok(self.server.check_each_pass_ran()?)
    }

    pub fn passes_did_not_run(&self) -> Failure {
        Failure::message(format_args!(
            "the compiler finished without running the passes: it did not load {}, or did not run its code generator",
            self.bridge.display()
        ))
    }
}

/// The connections of one compiler, and how they have gone.
struct Lines {
    open: Vec<Weak<UnixStream>>,
    is_hung_up: bool,
    error: Option<Error>,
    has_compiler_ended: bool,
}

impl Lines {
    /// The bridge then stops the compiler, on whichever thread next needs us.
    fn hang_up(&mut self) {
        self.is_hung_up = true;
        self.open.drain(..).filter_map(|line| line.upgrade()).for_each(|line| _ = shutdown(&line, Shutdown::Both));
    }

    /// Keeps the cause, and not the hang-ups that follow from it.
    fn fail(&mut self, error: Error) {
        if self.error.as_ref().is_none_or(|known| known.kind() == ErrorKind::Compiler) {
            self.error = Some(error);
        }
        self.hang_up();
    }
}

static LINES: Mutex<Lines> =
    Mutex::new(Lines { open: Vec::new(), is_hung_up: false, error: None, has_compiler_ended: false });
static COMPILER_ENDED: Condvar = Condvar::new();

fn lines() -> MutexGuard<'static, Lines> {
    LINES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The socket is abstract, so that there is no file to leave behind, however we end.
fn listen() -> io::Result<(UnixListener, String)> {
    let name = format!("mirplug-{:032x}", fastrand::u128(..));
    Ok((UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name)?)?, name))
}

fn serve(server: &Server, command: &mut Command) -> Result<(ExitStatus, Option<Error>), Failure> {
    let (listener, name) = listen().map_err(|error| Failure::io("open a socket for the bridge", &error))?;
    // Whatever ends us then ends the compiler, as if that had been sent the signal itself.
    // SAFETY: the hook makes one system call, and allocates nothing.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::TERM))?)) };
    let child = command.env(mirplug_wire::SOCKET_VARIABLE, name).spawn();
    let mut child = child.map_err(|error| cannot_run(command.get_program(), &error))?;
    faults::after_crash(|| {
        let mut lines = lines();
        lines.hang_up();
        drop(COMPILER_ENDED.wait_timeout_while(lines, PATIENCE, |lines| !lines.has_compiler_ended));
    });
    let status = std::thread::scope(|scope| {
        scope.spawn(|| {
            // Anyone on the machine can reach an abstract socket.
            let is_ours = |line: &UnixStream| sockopt::socket_peercred(line).is_ok_and(|peer| peer.uid == geteuid());
            for line in listener.incoming().map_while(Result::ok).filter(is_ours).map(Arc::new) {
                let mut all = lines();
                if all.is_hung_up {
                    continue;
                }
                all.open.retain(|line| line.strong_count() > 0);
                all.open.push(Arc::downgrade(&line));
                // The line closes only once the error is kept, or the compiler's end could seem to be the cause.
                let work = move || server.serve(&*line).unwrap_or_else(|error| lines().fail(error));
                if let Err(error) = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work) {
                    say(&format!("error: cannot start a thread: {error}"));
                }
            }
            // A compiler that connects from now on must not wait for us.
            _ = shutdown(&listener, Shutdown::Both);
        });
        let status = child.wait();
        _ = shutdown(&listener, Shutdown::Both);
        let mut lines = lines();
        lines.has_compiler_ended = true;
        lines.hang_up();
        COMPILER_ENDED.notify_all();
        status
    });
    Ok((status.map_err(|error| Failure::io("wait for the compiler", &error))?, lines().error.take()))
}
