//! Counts with the processor's own counters.

use crate::bench::costs::Costs;
use mirplug_host::{Meter, Phase};
use perf_event::events::{Event, Hardware};
use perf_event::{Builder, Counter};
use std::cell::RefCell;
use std::io;
use std::time::Duration;

/// Counts an event on this thread, outside the kernel, and reads it around each phase.
pub struct Tap {
    counter: RefCell<Counter>,
    costs: RefCell<io::Result<Costs>>,
}

impl Tap {
    pub fn instructions() -> io::Result<Self> {
        let tap = Self::of(Hardware::INSTRUCTIONS)?;
        // Some virtual machines offer a counter that never moves.
        if tap.read()? == 0 { Err(io::Error::other("it counts nothing")) } else { Ok(tap) }
    }

    fn of(event: impl Into<Event>) -> io::Result<Self> {
        let mut counter = Builder::new().kind(event).build()?;
        counter.enable()?;
        Ok(Self { counter: counter.into(), costs: Ok(Costs::default()).into() })
    }

    pub fn costs(&self) -> io::Result<Costs> {
        self.costs.replace(Ok(Costs::default()))
    }

    fn read(&self) -> io::Result<u64> {
        let reading = self.counter.borrow_mut().read_count_and_time()?;
        if reading.time_running < reading.time_enabled {
            return Err(io::Error::other("the counter is shared with another program, or not on every core"));
        }
        Ok(reading.count)
    }
}

impl Meter for Tap {
    fn measure(&self, phase: Phase, work: &mut dyn FnMut()) -> Duration {
        let before = self.read();
        work();
        let count = self.read().and_then(|after| Ok(after - before?));
        match (&mut *self.costs.borrow_mut(), count) {
            (Ok(costs), Ok(count)) => costs.add(phase, count as f64),
            (costs, Err(error)) => *costs = Err(error),
            (Err(_), Ok(_)) => {}
        }
        Duration::ZERO
    }
}

/// Page faults stand in for instructions, since the kernel counts those on any machine.
#[test]
fn an_event_is_charged_to_the_phase_that_it_happens_in() {
    let tap = match Tap::of(perf_event::events::Software::PAGE_FAULTS) {
        Ok(tap) => tap,
        // A container may forbid all counting.
        Err(error) => return assert!(matches!(error.raw_os_error(), Some(libc::EACCES | libc::EPERM | libc::ENOSYS))),
    };
    // Each is a mapping of its own, so it faults once whatever the size of a page.
    let touch = |pages| (0..pages).for_each(|_| memmap2::MmapMut::map_anon(1).unwrap()[0] = 1);
    touch(1);
    for (phase, pages) in [(Phase::Pass(1), 100), (Phase::Read, 40), (Phase::Pass(1), 200)] {
        tap.measure(phase, &mut || touch(pages));
        touch(500);
    }
    let costs = tap.costs().unwrap();
    assert!((300.0..320.0).contains(&costs.pass(1)) && (40.0..60.0).contains(&costs.read), "{costs:?}");
    assert_eq!(costs.pass(0), 0.0);
}
