//! Runs passes on the live functions of a compiler, which the bridge in `core/bridge/plugin` sends over a stream.
//!
//! Each of the compiler's code generators has a stream, and passes, of its own. On any error we hang up, and the
//! bridge then stops the compiler.

mod branches;
mod channel;
mod edits;
mod function;
mod generator;
mod header;
mod schedule;
mod suspects;
mod visit;

pub(crate) use branches::Branch;
pub use schedule::{Fit, Placement};
pub(crate) use visit::Visit;

use crate::{Error, Registry, Report, Reproducer, Settings};
use channel::Channel;
use mirplug_wire::{self as wire, Guard, Request};
use schedule::Schedule;
use std::io::{Read, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use suspects::Suspects;

type KeepCapture = Box<dyn Fn(wire::Capture) -> Result<(), String> + Send + Sync>;

/// The other end of the bridge, for `mirplug cc` alone. It is no part of the API, and changes with the bridge.
pub struct Server<'r> {
    schedule: Schedule<'r>,
    settings: Settings,
    guard: Guard,
    keep_capture: Option<KeepCapture>,
    suspects: Suspects,
    /// Keeps passes that are not parallel to one code generator at a time.
    turn: Mutex<()>,
    served: Mutex<Served>,
}

/// What a compiler has done so far.
#[derive(Default)]
pub struct Served {
    /// How many modules it has generated code for.
    pub modules: usize,
    /// For each that it has written as IR, in order: whether that is for link-time optimization, and its guard.
    pub deferred: Vec<(bool, Guard)>,
    /// Whether the bridge has said that it was preloaded.
    pub is_preloaded: bool,
    /// The first pass that has had no module, and why.
    pub unused_pass: Option<Error>,
    /// With each module's name.
    reports: Vec<(String, Report)>,
}

impl Served {
    /// All the reports as one, in an order that does not depend on the threads'.
    pub fn report(&mut self) -> Report {
        self.reports.sort_by(|one, other| one.0.cmp(&other.0));
        let mut all = Report::default();
        self.reports.drain(..).for_each(|(_, report)| all.absorb(report));
        all
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'r> Server<'r> {
    /// A server for one run of a compiler.
    ///
    /// # Errors
    /// As for [`Pipeline::parse`](crate::Pipeline::parse), or if there are too many places.
    pub fn new(
        registry: &'r Registry,
        placements: &[Placement],
        fit: Fit,
        guard: Guard,
        settings: Settings,
    ) -> Result<Self, Error> {
        let (schedule, (suspects, turn, served)) = (Schedule::new(registry, placements, fit)?, Default::default());
        Ok(Self { schedule, settings, guard, keep_capture: None, suspects, turn, served })
    }

    /// Gives `keep` each module, before the passes or LLVM's code generator have changed it.
    pub fn capture_with(&mut self, keep: impl Fn(wire::Capture) -> Result<(), String> + Send + Sync + 'static) {
        self.keep_capture = Some(Box::new(keep));
    }

    /// A function that a pass is at work on or has failed on, and the passes at its place.
    pub fn reproducer(&self, function: &str) -> Option<(Reproducer, &str)> {
        let (reproducer, place) = self.suspects.reproducer(function)?;
        Some((reproducer, self.schedule.passes_at(place)))
    }

    /// Serves one connection. Any number of threads may do so at once.
    ///
    /// # Errors
    /// If a pass fails, the pipeline lacks a place, LLVM cannot take an edit, or the compiler hangs up early, which is
    /// an [`ErrorKind::Compiler`](crate::ErrorKind::Compiler).
    pub fn serve(&self, stream: impl Read + Write) -> Result<(), Error> {
        let mut channel = Channel::new(stream);
        match channel.receive()? {
            Request::OpenGenerator(opened) => {
                let (mut name, mut report) = Default::default();
                let result = self.serve_generator(&mut channel, &opened.triple, &mut name, &mut report);
                locked(&self.served).reports.push((name, report));
                result
            }
            Request::Deferral(deferral) => {
                self.schedule.defer(&deferral.triple);
                let guard =
                    if self.guard == Guard::InFile && !deferral.suits_file { Guard::InModule } else { self.guard };
                locked(&self.served).deferred.push((deferral.is_for_lto, guard));
                channel.answer(&guard)
            }
            Request::Capture(capture) => {
                let keep = self.keep_capture.as_ref().ok_or_else(channel::garbled)?;
                keep(*capture).map_err(|reason| Error::new(crate::ErrorKind::Input, reason))?;
                channel.answer(&wire::Done {})
            }
            Request::Loaded(_) => {
                locked(&self.served).is_preloaded = true;
                channel.answer(&wire::Done {})
            }
            _ => Err(channel::garbled()),
        }
    }

    /// What the compiler has done since this was last asked.
    pub fn take_served(&self) -> Served {
        Served { unused_pass: self.schedule.check_each_ran().err(), ..std::mem::take(&mut locked(&self.served)) }
    }
}
