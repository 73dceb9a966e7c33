//! The compiler's process, and its connections to us.

#![allow(unsafe_code)]

use super::command::cannot_run;
use crate::failure::{Failure, say};
use crate::faults;
use mirplug_host::{Error, ErrorKind, Server};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::net::{Shutdown, shutdown, sockopt};
use rustix::process::{Pid, Signal, geteuid, kill_process, set_parent_process_death_signal};
use std::io::{self, Read, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::Scope;
use std::time::Duration;

/// As much as a process's main thread has, which is what passes get from `mirplug opt`.
const STACK_BYTES: usize = 8 << 20;
/// How long a compiler has to remove its files after a plugin has crashed.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Compiler {
    process: Child,
    listener: UnixListener,
}

impl Compiler {
    pub fn start(command: &mut Command) -> Result<Self, Failure> {
        // The socket is abstract, so that there is no file to leave behind, however we end.
        let name = format!("mirplug-{:032x}", fastrand::u128(..));
        let listener = SocketAddr::from_abstract_name(&name).and_then(|address| UnixListener::bind_addr(&address));
        let listener = listener.map_err(|error| Failure::io("open a socket for the bridge", &error))?;
        // Whatever ends us then ends the compiler, as if that had been sent the signal itself.
        // SAFETY: the hook makes one system call, and allocates nothing.
        unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::TERM))?)) };
        let process = command.env(mirplug_wire::SOCKET_VARIABLE, name).spawn();
        Ok(Self { process: process.map_err(|error| cannot_run(command.get_program(), &error))?, listener })
    }

    pub fn stop(mut self) {
        _ = kill_process(Pid::from_child(&self.process), Signal::TERM);
        drop(self.listener);
        _ = self.process.wait();
    }

    /// Serves it until it ends. The error is the first cause of a hang-up.
    pub fn serve(mut self, server: &Server) -> Result<(ExitStatus, Option<Error>), Failure> {
        faults::after_crash(|| {
            let mut lines = lines();
            lines.hang_up();
            drop(COMPILER_ENDED.wait_timeout_while(lines, PATIENCE, |lines| !lines.has_compiler_ended));
        });
        let status = std::thread::scope(|scope| {
            scope.spawn(|| accept(&self.listener, server, scope));
            let status = self.process.wait();
            _ = shutdown(&self.listener, Shutdown::Both);
            let mut lines = lines();
            lines.has_compiler_ended = true;
            lines.hang_up();
            COMPILER_ENDED.notify_all();
            status
        });
        Ok((status.map_err(|error| Failure::io("wait for the compiler", &error))?, lines().error.take()))
    }
}

/// Gives each connection a thread, until the listener is shut down.
fn accept<'s>(listener: &UnixListener, server: &'s Server, scope: &'s Scope<'s, '_>) {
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
        let work = move || server.serve(Polled(&line)).unwrap_or_else(|error| lines().fail(error));
        if let Err(error) = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work) {
            say(&format!("error: cannot start a thread: {error}"));
        }
    }
    // A compiler that connects from now on must not wait for us.
    _ = shutdown(listener, Shutdown::Both);
}

/// A thread that waits in `read` is also woken, for nothing, when the other end takes what it has sent.
struct Polled<'a>(&'a UnixStream);

impl Read for Polled<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        poll(&mut [PollFd::new(self.0, PollFlags::IN)], None)?;
        self.0.read(buffer)
    }
}

impl Write for Polled<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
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
