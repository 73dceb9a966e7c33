//! How to run.

use crate::Format;
use mirplug_target::TargetSpec;

/// What to show of a function after each pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trace {
    /// Nothing.
    #[default]
    Off,
    /// Its body.
    Body,
    /// What the pass changed.
    Diff,
}

/// How to run. Start from the default, since later releases add fields.
///
/// ```
/// let mut settings = mirplug_host::Settings::default();
/// settings.target = mirplug_host::TargetSpec::new("amdgcn-amd-amdhsa", "gfx90a", "");
/// settings.jobs = 4;
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The target. The file supplies what this leaves out.
    pub target: TargetSpec,
    /// The format to write, unless it is the input's.
    pub emit: Option<Format>,
    /// How many functions to work on at once. The output does not depend on it.
    pub jobs: usize,
    /// Whether to verify the input, and each function that a pass changed. What is written as LLVM IR is always verified.
    pub verify: bool,
    /// What to show of a function after each pass.
    pub trace: Trace,
    /// Chooses the random numbers that passes draw, and the inputs that a check tries.
    pub seed: u64,
    /// The only functions to run passes on, unless it is empty. [`optimize`](crate::optimize) refuses a name that the file lacks.
    pub only: Vec<String>,
    /// How many times to run a pass on a function before skipping the rest. Each run is noted in the trace.
    pub bisect_limit: Option<u64>,
    /// Whether a function that a pass fails on is left as it came, and the error put in [`Report::faults`](crate::Report::faults).
    pub keep_going: bool,
    /// Whether to fill [`Report::items`](crate::Report::items).
    pub itemize: bool,
    /// Whether to compare each function that a pass changes with what it was. A [`Verdict::Different`](crate::Verdict)
    /// is then an error of that pass.
    pub check: bool,
    /// Gives the llc of a major version of LLVM, which a check needs to run a CPU's instructions.
    pub find_llc: fn(u32) -> Option<std::path::PathBuf>,
}

impl Settings {
    pub(crate) fn includes(&self, function: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|name| name == function)
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            target: TargetSpec::default(),
            emit: None,
            jobs: 1,
            verify: true,
            trace: Trace::Off,
            seed: 0,
            only: Vec::new(),
            bisect_limit: None,
            keep_going: false,
            itemize: false,
            check: false,
            find_llc: |major| Some(format!("llc-{major}").into()),
        }
    }
}
