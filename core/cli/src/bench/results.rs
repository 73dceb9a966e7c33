//! What a run has measured. This is the format of `--json` and of baselines, so fields are only ever added.

use super::overall::Overall;
use crate::args::Counter;
use crate::measure::statistics::Estimate;
use serde::{Deserialize, Serialize};

pub const FORMAT: u32 = 1;

/// The names of the phases that are no pass, and of the sum of those that are.
pub const READ: &str = mirplug_host::Phase::Read.name();
pub const VERIFY: &str = mirplug_host::Phase::Verify.name();
pub const WRITE: &str = mirplug_host::Phase::Write.name();
pub const PASSES: &str = "passes";
pub const TOTAL: &str = "total";

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub format: u32,
    pub mirplug: String,
    pub pipeline: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counter: Option<Counter>,
    pub files: Vec<File>,
    /// There is none for a single file.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub overall: Option<Overall>,
}

#[derive(Serialize, Deserialize)]
pub struct File {
    pub name: String,
    /// Where the name led.
    pub path: Option<String>,
    /// What a captured module was compiled from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    pub functions: usize,
    pub instructions: usize,
    /// How many times each sample went through the file.
    pub iterations: u32,
    /// The most memory that a process had in use, to take the file through the passes once.
    pub peak_bytes: Option<u64>,
    pub phases: Vec<Phase>,
    pub slowest_functions: Vec<FunctionTime>,
    pub comparisons: Vec<Comparison>,
    pub scaling: Vec<Scaling>,
}

impl File {
    /// What people know it by.
    pub fn label(&self) -> &str {
        self.source.as_ref().unwrap_or(&self.name)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Phase {
    /// A pass that is in the pipeline twice has `#2` after its name the second time.
    pub name: String,
    pub is_pass: bool,
    pub seconds: Estimate,
    pub samples: Vec<f64>,
    pub instructions_before: usize,
    pub instructions_after: usize,
    pub instructions_per_second: f64,
    /// How many of this machine's instructions it took.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executed: Option<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct FunctionTime {
    pub name: String,
    pub instructions: usize,
    /// The median time in the passes.
    pub seconds: f64,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rival {
    Baseline,
    Library,
    Llvm,
}

#[derive(Serialize, Deserialize)]
pub struct Comparison {
    pub rival: Rival,
    /// The baseline's file, the library or the LLVM tool.
    pub against: String,
    pub phase: String,
    pub ours: Estimate,
    pub theirs: Estimate,
    /// Our time over theirs.
    pub ratio: Estimate,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executed: Option<Executed>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Executed {
    pub ours: u64,
    pub theirs: u64,
}

impl Executed {
    pub fn ratio(self) -> f64 {
        self.ours as f64 / self.theirs as f64
    }
}

/// What `--fail-above` makes of a comparison.
#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Verdict {
    Within,
    Slower,
    /// The ratio may be anywhere from `low` to `high`.
    Inconclusive {
        low: f64,
        high: f64,
        why: String,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Scaling {
    pub pass: String,
    pub sizes: Vec<SizeClass>,
    /// Time grows as size to this power. There is none without functions of widely different sizes.
    pub exponent: Option<f64>,
    pub is_beyond_linear: bool,
}

/// The functions whose sizes lie between two powers of two.
#[derive(Serialize, Deserialize)]
pub struct SizeClass {
    pub functions: usize,
    pub mean_instructions: f64,
    pub mean_seconds: f64,
}
