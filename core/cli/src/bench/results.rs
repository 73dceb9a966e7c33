//! What a run has measured. This is the format of `--json` and of baselines, so fields are only ever added.

use crate::measure::statistics::Estimate;
use serde::{Deserialize, Serialize};

pub const FORMAT: u32 = 1;

/// The names of the phases that are no pass, and of the sum of those that are.
pub const READ: &str = "read";
pub const VERIFY: &str = "verify";
pub const WRITE: &str = "write";
pub const PASSES: &str = "passes";
pub const TOTAL: &str = "total";

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub format: u32,
    pub mirplug: String,
    pub pipeline: String,
    pub files: Vec<File>,
}

#[derive(Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub functions: usize,
    pub instructions: usize,
    /// How many times each sample went through the file.
    pub iterations: u32,
    pub phases: Vec<Phase>,
    pub slowest_functions: Vec<FunctionTime>,
    pub comparisons: Vec<Comparison>,
    pub scaling: Vec<Scaling>,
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
