//! Reports the faults of a plugin that cannot be returned from: a crash, a call of `exit`, or a hang.
//!
//! The faulty thread only wakes a watching thread and then waits, since little is safe inside a signal handler.

#![allow(unsafe_code)]

use crate::blame::{Call, CallPurpose, Notes, in_call};
use crate::{Error, ErrorKind, Symptom};
use libc::{c_int, c_void, pthread_t};
use std::cell::Cell;
use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::AsRawFd;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

/// The exit status after such a fault.
pub const CRASH_STATUS: u8 = 70;

const SIGNALS: [(c_int, &str); 6] = [
    (libc::SIGSEGV, "a segmentation fault"),
    (libc::SIGBUS, "a bus error"),
    (libc::SIGILL, "an illegal instruction"),
    (libc::SIGFPE, "an arithmetic fault, such as a division by zero"),
    (libc::SIGTRAP, "a trap"),
    (libc::SIGABRT, "it called `abort`"),
];
/// Stands in the place of a signal.
const EXIT: c_int = 0;
/// How long the report may take. A crash can leave a lock held that it needs.
const PATIENCE_SECONDS: u32 = 10;
/// A fault this near to the end of a stack is an overflow.
const GUARD_BYTES: usize = 1 << 20;

struct Watch {
    alarm: PipeWriter,
    previous: [libc::sigaction; SIGNALS.len()],
}

struct Running {
    call: *const Call<'static>,
    thread: pthread_t,
    since: Instant,
}

// SAFETY: a call is only read, and only while it is in `RUNNING`, which its own thread must lock to end it.
unsafe impl Send for Running {}

static WATCH: OnceLock<Watch> = OnceLock::new();
static IS_WATCHING: OnceLock<()> = OnceLock::new();
static RUNNING: Mutex<Vec<Running>> = Mutex::new(Vec::new());

thread_local! {
    /// False on a thread that a plugin started.
    static IS_OURS: Cell<bool> = const { Cell::new(false) };
}

/// From now on, if a plugin crashes, exits, or takes longer than `timeout` over one call, gives `report` an error that
/// names it, and then ends the process with [`CRASH_STATUS`].
///
/// This takes over the process's handlers for such signals, so it is for a program's `main` to call, once. Only
/// calls of `exit` on this thread, or on one that has run a plugin, count as the program's own.
///
/// # Errors
/// If it was called before, or the system has no thread or pipe to give.
pub fn watch(timeout: Option<Duration>, report: impl FnOnce(&Error) + Send + 'static) -> io::Result<()> {
    let (alarms, alarm) = io::pipe()?;
    // SAFETY: all zeros is a valid action, and each call only reads the present one.
    let previous = SIGNALS.map(|(signal, _)| unsafe {
        let mut action = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action
    });
    WATCH.set(Watch { alarm, previous }).map_err(|_| io::Error::other("plugins are being watched already"))?;
    IS_OURS.set(true);
    std::thread::Builder::new()
        .spawn(move || {
            // The lock stays held, so that no other call starts or ends.
            let (error, _running) = await_fault(alarms, timeout);
            report(&error);
            // SAFETY: `exit` would run the plugin's handlers.
            unsafe { libc::_exit(CRASH_STATUS.into()) }
        })
        .inspect_err(|_| _ = IS_WATCHING.set(()))?;
    // SAFETY: both handlers have the signatures that these calls ask for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        // Rust gives each of its threads another stack, on which an overflow can be handled.
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        SIGNALS.iter().for_each(|&(signal, _)| _ = libc::sigaction(signal, &action, std::ptr::null_mut()));
        libc::atexit(on_exit);
    }
    Ok(())
}

fn running() -> MutexGuard<'static, Vec<Running>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

fn this_thread() -> pthread_t {
    // SAFETY: it takes nothing and cannot fail.
    unsafe { libc::pthread_self() }
}

/// Does `work`, which calls a plugin.
pub(crate) fn with_call<T>(purpose: CallPurpose, work: impl FnOnce() -> T) -> (T, Notes) {
    let call = Call { purpose, notes: Mutex::default() };
    let result = watched(&call, || call.enter(work)).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    (result, call.notes.into_inner().unwrap_or_else(PoisonError::into_inner))
}

fn watched<T>(call: &Call, work: impl FnOnce() -> T) -> T {
    if WATCH.get().is_none() {
        return work();
    }
    // A thread needs the dynamic linker to start, and a library that crashes as it loads leaves that locked.
    IS_WATCHING.wait();
    IS_OURS.set(true);
    let call = std::ptr::from_ref(call).cast();
    running().push(Running { call, thread: this_thread(), since: Instant::now() });
    let result = work();
    running().retain(|other| other.call != call);
    result
}

fn is_in_plugin() -> bool {
    in_call(|_| ()).is_some() || !IS_OURS.get()
}

extern "C" fn on_signal(signal: c_int, details: *mut libc::siginfo_t, _: *mut c_void) {
    if is_in_plugin() {
        // SAFETY: the kernel passes the details, since the action has `SA_SIGINFO`.
        raise_alarm(signal, unsafe { (*details).si_addr() }.addr());
    }
    // The fault is the program's own, and meets the old handler when it happens again.
    let previous = WATCH.get().into_iter().flat_map(|watch| SIGNALS.iter().zip(&watch.previous));
    // SAFETY: each action is one that the process had.
    previous.for_each(|(&(signal, _), action)| _ = unsafe { libc::sigaction(signal, action, std::ptr::null_mut()) });
}

extern "C" fn on_exit() {
    if is_in_plugin() {
        raise_alarm(EXIT, 0);
    }
}

fn raise_alarm(signal: c_int, address: usize) -> ! {
    const LAST_WORDS: &str = "error: a plugin crashed, and left too little working to say more\n";
    let alarm = [signal as u64, address as u64, this_thread() as u64];
    // SAFETY: these calls are safe in a signal handler, and both buffers have the lengths given.
    unsafe {
        libc::write(
            WATCH.get().map_or(-1, |watch| watch.alarm.as_raw_fd()),
            alarm.as_ptr().cast(),
            size_of_val(&alarm),
        );
        (0..PATIENCE_SECONDS).for_each(|_| _ = libc::sleep(1));
        libc::write(libc::STDERR_FILENO, LAST_WORDS.as_ptr().cast(), LAST_WORDS.len());
        libc::_exit(CRASH_STATUS.into())
    }
}

fn await_fault(mut alarms: PipeReader, timeout: Option<Duration>) -> (Error, MutexGuard<'static, Vec<Running>>) {
    IS_OURS.set(true);
    _ = IS_WATCHING.set(());
    let mut pipe = libc::pollfd { fd: alarms.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    let milliseconds = timeout.map_or(-1, |timeout| (timeout.as_millis() / 10).clamp(1, 100) as c_int);
    loop {
        let mut words = [[0; 8]; 3];
        // SAFETY: the list has the one entry that is stated.
        let has_rung = unsafe { libc::poll(&mut pipe, 1, milliseconds) } > 0
            && alarms.read_exact(words.as_flattened_mut()).is_ok();
        let [signal, address, thread] = words.map(u64::from_ne_bytes);
        let running = running();
        // SAFETY: see `Running`.
        let call_of = |entry: &Running| unsafe { &*entry.call };
        let error = if has_rung {
            let (signal, thread) = (signal as c_int, thread as pthread_t);
            let culprit = running.iter().rfind(|entry| entry.thread == thread).or(running.first()).map(call_of);
            explain(culprit, signal, address as usize, thread)
        } else if let Some((limit, late)) =
            timeout.and_then(|limit| Some((limit, running.iter().find(|entry| entry.since.elapsed() > limit)?)))
        {
            call_of(late).purpose.error(Symptom::Hang, format_args!("it took more than {limit:?}"))
        } else {
            continue;
        };
        return (error, running);
    }
}

fn explain(culprit: Option<&Call>, signal: c_int, address: usize, thread: pthread_t) -> Error {
    let panic = culprit.and_then(|call| call.notes.try_lock().ok()?.panic.clone());
    let (symptom, reason) = match (signal, panic) {
        (EXIT, _) => (Symptom::Exit, "it called `exit`".to_owned()),
        (libc::SIGABRT, Some(panic)) => (Symptom::Panic, panic),
        (libc::SIGSEGV, _) if stack_end(thread).is_some_and(|end| end.abs_diff(address) < GUARD_BYTES) => {
            (Symptom::StackOverflow, "a stack overflow".to_owned())
        }
        (libc::SIGSEGV, _) => (Symptom::Signal(signal), format!("a segmentation fault at address {address:#x}")),
        _ => (
            Symptom::Signal(signal),
            SIGNALS.iter().find(|(known, _)| *known == signal).map_or("a signal", |(_, name)| name).to_owned(),
        ),
    };
    match culprit {
        Some(call) => call.purpose.error(symptom, reason),
        None => Error::new(ErrorKind::Crash, format!("a thread that a plugin started {}: {reason}", symptom.verb())),
    }
}

#[cfg(target_os = "linux")]
fn stack_end(thread: pthread_t) -> Option<usize> {
    // SAFETY: the thread is waiting in `raise_alarm`, and the attributes are read only once they have been filled.
    unsafe {
        let (mut attributes, mut lowest, mut size) = (std::mem::zeroed(), std::ptr::null_mut(), 0);
        let is_known = libc::pthread_getattr_np(thread, &mut attributes) == 0
            && libc::pthread_attr_getstack(&attributes, &mut lowest, &mut size) == 0;
        is_known.then(|| lowest.addr())
    }
}

#[cfg(not(target_os = "linux"))]
fn stack_end(_: pthread_t) -> Option<usize> {
    None
}
