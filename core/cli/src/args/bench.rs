//! The flags of `mirplug bench`.

use super::Place;
use super::shared::{Passes, Target, seconds};
use clap::builder::RangedU64ValueParser;
use clap::{ArgGroup, Args, ValueEnum};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

/// The variable that holds what `bench` asks of a child.
pub const BENCH_CHILD: &str = "MIRPLUG_BENCH_CHILD";

/// What counts instructions. Two counters do not give the same numbers.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Counter {
    Hardware,
    Callgrind,
}

impl fmt::Display for Counter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no counter is hidden").get_name())
    }
}

#[derive(Args)]
#[command(group(ArgGroup::new("rival").args(["baseline", "vs"]).multiple(true)))]
pub struct Bench {
    /// .mir, .ll and .bc files, and folders of them or from `cc --capture`
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,

    #[command(flatten)]
    pub passes: Passes,

    /// How far to compile bitcode and captured modules [default: the first pass's earliest stage]
    #[arg(long, value_name = "STAGE")]
    pub at: Option<Place>,

    /// About how long to measure each input for; the files of a folder share it
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "3")]
    pub time: Duration,

    /// How many samples to take [default: 10 to 100, as --time allows]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(6..=100_000))]
    pub samples: Option<usize>,

    /// Also count the instructions that each phase executes, and have --fail-above judge those
    #[arg(long)]
    pub count: bool,

    /// What to count with [default: hardware counters if there are any]
    #[arg(long, value_name = "COUNTER", requires = "count")]
    pub counter: Option<Counter>,

    /// Write a callgrind profile of the passes, for KCachegrind
    #[arg(long, value_name = "FILE")]
    pub profile: Option<PathBuf>,

    /// How many of the slowest functions and files to list
    #[arg(long, value_name = "N", default_value_t = 5)]
    pub slowest: usize,

    /// Show each pass's time against function size, and flag growth beyond linear
    #[arg(long)]
    pub scale: bool,

    /// Print JSON in place of tables
    #[arg(long)]
    pub json: bool,

    /// Write a report with plots
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,

    /// Time one phase on request, for a criterion benchmark
    #[arg(long, value_name = "PHASE", value_parser = ["read", "verify", "passes", "write", "total"])]
    #[arg(conflicts_with_all = ["rival", "vs_llvm", "json", "html", "save_baseline", "scale", "count", "profile"])]
    pub serve: Option<String>,

    /// Compare with another build of a plugin, or with `built-in`, sample by sample
    #[arg(long, value_name = "LIB", help_heading = "Comparing")]
    pub vs: Option<PathBuf>,

    /// Compare with LLVM's passes of the same names: the whole process, and the passes alone
    #[arg(long, requires = "pipelines", help_heading = "Comparing")]
    pub vs_llvm: bool,

    /// The folder of llc and opt
    #[arg(long, value_name = "FOLDER", env = "MIRPLUG_LLVM_BIN", help_heading = "Comparing")]
    pub llvm_bin: Option<PathBuf>,

    /// Save the results, for --baseline
    #[arg(long, value_name = "FILE", help_heading = "Comparing")]
    pub save_baseline: Option<PathBuf>,

    /// Compare with saved results
    #[arg(long, value_name = "FILE", help_heading = "Comparing")]
    pub baseline: Option<PathBuf>,

    /// Fail if a pass or the total is surely this much slower than with --baseline or --vs
    #[arg(long, value_name = "PERCENT", value_parser = percent, requires = "rival", help_heading = "Comparing")]
    pub fail_above: Option<f64>,

    /// Fail if that is inconclusive, too
    #[arg(long, requires = "fail_above", help_heading = "Comparing")]
    pub strict: bool,

    /// How long to go on with each input while --fail-above is undecided, unless --samples is given
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "30", help_heading = "Comparing")]
    pub max_time: Duration,

    #[arg(long, hide = true, env = BENCH_CHILD)]
    pub child: Option<String>,

    #[command(flatten)]
    pub target: Target,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches('%')
        .parse()
        .ok()
        .filter(|percent: &f64| percent.is_finite() && *percent >= 0.0)
        .ok_or("expected a percentage, such as 5")
}
