//! Takes a file through a pipeline again and again, and times each phase.
//!
//! Each iteration reads the text afresh, so a pass meets new IR in the state of the caches that it meets in real use.

use super::costs::Costs;
use crate::failure::Failure;
use mirplug_host::{Phase, Pipeline, Report, Settings, Source, optimize};

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub source: &'a Source<'a>,
    pub pipeline: &'a Pipeline<'a>,
    pub settings: &'a Settings,
}

/// The mean seconds of some iterations.
#[derive(Default)]
pub struct Sample {
    pub seconds: Costs,
    /// In the order of [`Report::items`].
    pub items: Vec<f32>,
}

impl Subject<'_> {
    pub fn once(&self) -> Result<Report, Failure> {
        let mut report = Report::default();
        let result = optimize(self.source, self.pipeline, self.settings, &mut std::io::sink(), &mut report);
        result.map(|()| report).map_err(|error| Failure::in_source(&error, self.source))
    }

    pub fn sample(&self, iterations: u32) -> Result<Sample, Failure> {
        let mut sample = Sample::default();
        let share = |elapsed: std::time::Duration| elapsed.as_secs_f64() / f64::from(iterations);
        for _ in 0..iterations {
            let report = self.once()?;
            for phase in [Phase::Read, Phase::Verify, Phase::Write] {
                let timing = report.timings.iter().find(|timing| timing.phase == phase.name());
                sample.seconds.add(phase, timing.map_or(0.0, |timing| share(timing.elapsed)));
            }
            sample.items.resize(report.items.len(), 0.0);
            for (item, total) in report.items.iter().zip(&mut sample.items) {
                sample.seconds.add(Phase::Pass(item.step), share(item.elapsed));
                *total += share(item.elapsed) as f32;
            }
        }
        Ok(sample)
    }
}
