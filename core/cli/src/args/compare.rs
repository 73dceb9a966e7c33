//! The flags of `mirplug compare`.

use super::{Placed, Run, Target};
use crate::compare::Measure;
use clap::builder::RangedU64ValueParser;
use clap::{ArgGroup, Args, ValueEnum};
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(Args)]
#[command(group(ArgGroup::new("work").args(["at", "config"]).multiple(true).required(true)))]
pub struct Compare {
    /// .ll, .bc, C, C++ and OpenCL files, folders of them, and folders from `cc --capture`
    #[arg(value_name = "INPUT", required_unless_present = "build")]
    pub inputs: Vec<PathBuf>,

    #[command(flatten)]
    pub passes: Placed,

    /// Compare with another build of a plugin, or with `built-in`, and not with a plain compile
    #[arg(long, value_name = "LIB")]
    pub vs: Option<PathBuf>,

    /// More flags for clang, such as '-Iinclude -DNDEBUG'
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    pub cflags: Option<String>,

    /// How many files to compile at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,

    /// Compile the plain side again, even if it is in the cache
    #[arg(long)]
    pub no_cache: bool,

    /// Print JSON in place of tables
    #[arg(long, help_heading = "Reporting")]
    pub json: bool,

    /// Write a page with sortable tables, plots and the changes in the assembly
    #[arg(long, value_name = "FILE", help_heading = "Reporting")]
    pub html: Option<PathBuf>,

    /// Show this function's assembly, side by side; may be repeated
    #[arg(long, value_name = "FUNCTION", conflicts_with = "json", help_heading = "Reporting")]
    pub show: Vec<String>,

    /// How many of the best and of the worst to name for each measure
    #[arg(long, value_name = "N", default_value_t = 2, help_heading = "Reporting")]
    pub top: usize,

    /// Fail if a total gets worse by more than this, as in bytes=0.5; may be repeated
    #[arg(long, value_name = "MEASURE=PERCENT", value_parser = limit, help_heading = "Reporting")]
    pub fail_above: Vec<Limit>,

    /// Fail if more functions than this are hurt, as in occupancy=0; may be repeated
    #[arg(long, value_name = "MEASURE=COUNT", value_parser = limit, help_heading = "Reporting")]
    pub fail_hurt: Vec<Limit>,

    /// A shell command that builds the program in $MIRPLUG_OUT, with $MIRPLUG_CC before each compiler
    #[arg(long, value_name = "COMMAND", requires = "run_command", help_heading = "Run time")]
    pub build: Option<String>,

    /// A shell command that runs the program in $MIRPLUG_OUT
    #[arg(long = "run", value_name = "COMMAND", requires = "build", help_heading = "Run time")]
    pub run_command: Option<String>,

    /// How many times to run each build
    #[arg(long, value_name = "N", default_value_t = 21, help_heading = "Run time")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(6..=100_000))]
    pub pairs: usize,

    /// Also fail if the run times are too noisy to judge by --fail-above
    #[arg(long, requires = "build", help_heading = "Run time")]
    pub strict: bool,

    #[command(flatten)]
    pub run: Run,

    #[command(flatten)]
    pub target: Target,
}

#[derive(Clone, Copy)]
pub struct Limit {
    pub measure: Measure,
    pub most: f64,
}

fn limit(text: &str) -> Result<Limit, String> {
    let (name, most) = text.split_once('=').ok_or("expected a measure and a number, such as bytes=1")?;
    let known = || Measure::all().map(Measure::name).collect::<Vec<_>>().join(", ");
    let measure = Measure::from_str(name, false).map_err(|_| format!("the measures are {}", known()))?;
    let most = most.trim_end_matches('%').parse().ok().filter(|most: &f64| most.is_finite());
    Ok(Limit { measure, most: most.ok_or("expected a number after `=`")? })
}
