//! A function for each phase to run inside, so that callgrind's cost of that function is the phase's.

use crate::failure::Failure;
use mirplug_host::{Meter, Phase, Pipeline};
use std::hint::black_box;
use std::time::Duration;

/// The symbols of the passes' markers, as a pattern for callgrind.
pub const OF_PASSES: &str = "mirplug_phase_pass_*";

struct Marker {
    phase: Phase,
    symbol: &'static str,
    around: fn(&mut dyn FnMut()),
}

macro_rules! marker {
    ($phase:expr, $($name:literal),+) => {{
        // SAFETY: no other symbol has this prefix.
        #[allow(unsafe_code)]
        #[unsafe(export_name = concat!("mirplug_phase_", $($name),+))]
        #[inline(never)]
        fn around(work: &mut dyn FnMut()) {
            work();
            // This keeps the call from becoming a jump, and the markers from being merged as identical.
            black_box($phase);
        }
        Marker { phase: $phase, symbol: concat!("mirplug_phase_", $($name),+), around }
    }};
}

macro_rules! markers {
    ($($step:literal)+) => {
        &[
            marker!(Phase::Read, "read"),
            marker!(Phase::Verify, "verify"),
            marker!(Phase::Write, "write"),
            $(marker!(Phase::Pass($step), "pass_", $step)),+
        ]
    };
}

static MARKERS: &[Marker] =
    markers!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);

pub fn phase_of(symbol: &str) -> Option<Phase> {
    MARKERS.iter().find(|marker| marker.symbol == symbol).map(|marker| marker.phase)
}

fn marker_of(phase: Phase) -> Option<&'static Marker> {
    MARKERS.iter().find(|marker| marker.phase == phase)
}

pub struct Markers(());

impl Markers {
    pub fn for_pipeline(pipeline: &Pipeline) -> Result<Self, Failure> {
        match (0..pipeline.passes().count()).find(|&step| marker_of(Phase::Pass(step)).is_none()) {
            Some(most) => Err(Failure::usage(format_args!("callgrind can count at most {most} passes at once"))),
            None => Ok(Self(())),
        }
    }
}

impl Meter for Markers {
    fn measure(&self, phase: Phase, work: &mut dyn FnMut()) -> Duration {
        match marker_of(phase) {
            Some(marker) => (marker.around)(work),
            None => work(),
        }
        Duration::ZERO
    }
}
