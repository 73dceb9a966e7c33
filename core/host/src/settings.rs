//! How to run.

use crate::Format;
use mirplug_target::TargetSpec;

/// What to show of a function after each pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Trace {
    /// Nothing.
    #[default]
    Off,
    /// Its body.
    Body,
    /// What the pass changed.
    Diff,
}

/// How to run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The target. The file supplies what this leaves out.
    pub target: TargetSpec,
    /// The format to write, unless it is the input's.
    pub emit: Option<Format>,
    /// How many functions to work on at once. The output does not depend on it.
    pub jobs: usize,
    /// Whether to verify the input, and each function that a pass changed.
    pub verify: bool,
    /// What to show of a function after each pass.
    pub trace: Trace,
    /// Chooses the random numbers that passes draw, and the inputs that a check tries.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { target: TargetSpec::default(), emit: None, jobs: 1, verify: true, trace: Trace::Off, seed: 0 }
    }
}
