//! What each phase costs on one file, in seconds or in instructions executed.

use super::results::{PASSES, READ, TOTAL, VERIFY, WRITE};
use mirplug_host::Phase;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Costs {
    pub read: f64,
    pub verify: f64,
    pub write: f64,
    /// By place in the pipeline.
    passes: Vec<f64>,
}

impl Costs {
    pub fn add(&mut self, phase: Phase, cost: f64) {
        *match phase {
            Phase::Read => &mut self.read,
            Phase::Verify | Phase::Check => &mut self.verify,
            Phase::Write => &mut self.write,
            Phase::Pass(step) => {
                self.passes.resize(self.passes.len().max(step + 1), 0.0);
                &mut self.passes[step]
            }
        } += cost;
    }

    pub fn pass(&self, step: usize) -> f64 {
        self.passes.get(step).copied().unwrap_or_default()
    }

    /// The cost of a phase that is no single pass.
    pub fn phase(&self, name: &str) -> f64 {
        let passes = self.passes.iter().sum::<f64>();
        let phases = [
            (READ, self.read),
            (VERIFY, self.verify),
            (WRITE, self.write),
            (PASSES, passes),
            (TOTAL, self.read + self.verify + self.write + passes),
        ];
        phases.into_iter().find(|(known, _)| *known == name).map_or(0.0, |(_, cost)| cost)
    }
}
