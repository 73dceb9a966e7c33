//! CPU time, which leaves out the time that other programs have the processor.

use mirplug_host::{Meter, Phase};
use rustix::time::{ClockId, clock_gettime};
use std::time::Duration;

const CALIBRATIONS: usize = 63;

pub struct CpuClock {
    id: ClockId,
    /// What it shows for no work at all. A reading is a system call, which takes longer than some phases.
    own_cost: Duration,
}

impl CpuClock {
    pub fn calibrated() -> Self {
        let process = Self::of(ClockId::ProcessCPUTime);
        // Under `ulimit -t`, Linux moves the process's clock only at each tick.
        if process.own_cost.is_zero() { Self::of(ClockId::ThreadCPUTime) } else { process }
    }

    fn of(id: ClockId) -> Self {
        let mut costs = [(); CALIBRATIONS].map(|()| time(id, &mut || ()));
        Self { id, own_cost: *costs.select_nth_unstable(CALIBRATIONS / 2).1 }
    }
}

impl Meter for CpuClock {
    /// Never zero, so that every ratio exists.
    fn measure(&self, _: Phase, work: &mut dyn FnMut()) -> Duration {
        time(self.id, work).saturating_sub(self.own_cost).max(Duration::from_nanos(1))
    }
}

/// The CPU time that this thread has had.
pub fn used() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default()
}

fn time(id: ClockId, work: &mut dyn FnMut()) -> Duration {
    let start = clock_gettime(id);
    work();
    Duration::try_from(clock_gettime(id) - start).unwrap_or_default()
}
