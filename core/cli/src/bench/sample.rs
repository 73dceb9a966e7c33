//! Takes a file through a pipeline again and again, and times each phase.
//!
//! Each iteration reads the text afresh, so a pass meets new IR in the state of the caches that it meets in real use.

use super::results::{PASSES, READ, TOTAL, VERIFY, WRITE};
use crate::failure::Failure;
use mirplug_host::{Pipeline, Report, Settings, Source, optimize};

pub struct Subject<'a> {
    pub source: &'a Source<'a>,
    pub pipeline: &'a Pipeline<'a>,
    pub settings: &'a Settings,
}

/// The mean seconds of some iterations.
#[derive(Clone, Default)]
pub struct Sample {
    pub read: f64,
    pub verify: f64,
    pub write: f64,
    /// By place in the pipeline.
    pub passes: Vec<f64>,
    /// In the order of [`Report::items`].
    pub items: Vec<f32>,
}

impl Sample {
    /// The time of a phase that is no single pass.
    pub fn phase(&self, name: &str) -> Option<f64> {
        let passes = self.passes.iter().sum::<f64>();
        let phases = [
            (READ, self.read),
            (VERIFY, self.verify),
            (WRITE, self.write),
            (PASSES, passes),
            (TOTAL, self.read + self.verify + self.write + passes),
        ];
        phases.into_iter().find(|(known, _)| *known == name).map(|(_, seconds)| seconds)
    }
}

impl Subject<'_> {
    pub fn once(&self) -> Result<Report, Failure> {
        let mut report = Report::default();
        let result = optimize(self.source, self.pipeline, self.settings, &mut std::io::sink(), &mut report);
        result.map(|()| report).map_err(|error| Failure::in_source(&error, self.source))
    }

    pub fn sample(&self, iterations: u32) -> Result<Sample, Failure> {
        let mut sample = Sample { passes: vec![0.0; self.pipeline.passes().count()], ..Sample::default() };
        let share = |elapsed: std::time::Duration| elapsed.as_secs_f64() / f64::from(iterations);
        for _ in 0..iterations {
            let report = self.once()?;
            for (phase, total) in [(READ, &mut sample.read), (VERIFY, &mut sample.verify), (WRITE, &mut sample.write)] {
                *total += report
                    .timings
                    .iter()
                    .find(|timing| timing.phase == phase)
                    .map_or(0.0, |timing| share(timing.elapsed));
            }
            sample.items.resize(report.items.len(), 0.0);
            for (item, total) in report.items.iter().zip(&mut sample.items) {
                sample.passes[item.step] += share(item.elapsed);
                *total += share(item.elapsed) as f32;
            }
        }
        Ok(sample)
    }
}
