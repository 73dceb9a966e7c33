//! The command line.

use crate::cc::Place;
use crate::setup::Descriptions;
use clap::{Args, Parser, Subcommand, ValueEnum};
use mirplug_host::{Settings, TargetSpec, Trace};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// Load, run and measure LLVM Machine IR passes.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,

    /// Show plugins' log messages: a level (error, warn, info, debug, trace) or MODULE=LEVEL
    #[arg(long, global = true, value_name = "FILTER", env = "MIRPLUG_LOG", default_value = "warn")]
    pub log: String,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run passes on a file
    #[command(after_help = "llc's spellings work too: -mtriple, -march, -mcpu, -mattr, -run-pass, -passes, -load, \
                            -verify-machineinstrs, -time-passes, -stats and -print-after-all.")]
    Opt(Box<Opt>),
    /// Run passes inside clang or llc
    Cc(Box<Cc>),
    /// Tell whether passes preserve meaning, or whether two files mean the same
    Check(Box<Check>),
    /// List the passes, with their options
    List(Plugins),
    /// Build the target descriptions and the bridge for an installed LLVM
    Setup(Setup),
}

#[derive(Args)]
pub struct Setup {
    /// That LLVM's llvm-config [default: the newest on PATH or in /usr/lib/llvm-N]
    #[arg(long, value_name = "PATH")]
    pub llvm_config: Option<PathBuf>,
}

#[derive(Args)]
pub struct Plugins {
    /// Load a plugin; may be given more than once
    #[arg(short, long = "load", value_name = "LIB")]
    pub libraries: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Passes {
    #[command(flatten)]
    pub plugins: Plugins,

    /// The passes to run, such as 'first<limit=4;no-verbose>,second'
    #[arg(short, long = "passes", value_name = "PIPELINE")]
    pipelines: Vec<String>,
}

impl Passes {
    pub fn text(&self) -> String {
        self.pipelines.join(",")
    }
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct Run {
    /// Verify neither the input nor what passes make of it
    #[arg(long)]
    pub no_verify: bool,

    /// Show the time that each phase and pass took
    #[arg(long)]
    pub time_passes: bool,

    /// Show the passes' counters
    #[arg(long)]
    pub stats: bool,

    /// Show each function after each pass
    #[arg(long)]
    pub print_after_all: bool,

    /// Show only what each pass changed; implies --print-after-all
    #[arg(long)]
    pub diff: bool,

    /// Chooses the random numbers that passes draw
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

impl Run {
    pub fn apply_to(&self, mut settings: Settings) -> Settings {
        (settings.verify, settings.seed) = (!self.no_verify, self.seed);
        settings.trace = match (self.diff, self.print_after_all) {
            (true, _) => Trace::Diff,
            (false, true) => Trace::Body,
            (false, false) => Trace::Off,
        };
        settings
    }
}

#[derive(Args)]
#[command(next_help_heading = "Target (the file supplies what these leave out)")]
pub struct Target {
    /// Such as amdgcn-amd-amdhsa
    #[arg(long, overrides_with = "triple")]
    triple: Option<String>,

    /// Such as gfx90a; a function's own `target-cpu` wins
    #[arg(long, overrides_with = "cpu")]
    cpu: Option<String>,

    /// Such as +wavefrontsize64,-xnack
    #[arg(long, allow_hyphen_values = true)]
    features: Vec<String>,

    /// The LLVM that wrote the file, such as 19; any but 22 needs `mirplug setup` first
    #[arg(long, value_name = "VERSION", env = "MIRPLUG_LLVM", overrides_with = "llvm")]
    #[arg(value_parser = Descriptions::of_version)]
    llvm: Option<Descriptions>,

    #[arg(long, hide = true, overrides_with = "arch")]
    arch: Option<String>,

    /// llc's `-target-abi`, which no description depends on.
    #[arg(long, hide = true)]
    target_abi: Option<String>,
}

impl Target {
    pub fn settings(&self, jobs: Option<NonZeroUsize>) -> Settings {
        let mut settings = Settings::default();
        settings.target = self.spec();
        settings.jobs = jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        settings
    }

    fn spec(&self) -> TargetSpec {
        let triple = self.triple.as_deref().unwrap_or_default();
        let triple = match &self.arch {
            Some(arch) => arch.replace("x86-64", "x86_64") + &triple[triple.find('-').unwrap_or(triple.len())..],
            None => triple.to_owned(),
        };
        TargetSpec {
            triple,
            cpu: self.cpu.clone().unwrap_or_default(),
            features: self.features.join(","),
            descriptions: self.llvm.clone().and_then(|descriptions| descriptions.folder),
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Emit {
    Mir,
    Ll,
}

#[derive(Args)]
pub struct Opt {
    /// A .mir or .ll file, or - for standard input
    pub input: PathBuf,

    /// Where to write; a failed run leaves it as it was
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    pub output: PathBuf,

    #[command(flatten)]
    pub passes: Passes,

    /// The format to write [default: the input's]
    #[arg(long, value_name = "FORMAT")]
    pub emit: Option<Emit>,

    /// How many functions to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,

    #[command(flatten)]
    pub run: Run,

    #[command(flatten)]
    pub target: Target,
}

#[derive(Args)]
pub struct Check {
    /// The original .mir or .ll file
    pub before: PathBuf,

    /// The file to compare it with, unless -p is given
    #[arg(required_unless_present = "pipelines", conflicts_with = "pipelines")]
    pub after: Option<PathBuf>,

    #[command(flatten)]
    pub passes: Passes,

    /// Fail if any function is unknown, too
    #[arg(long)]
    pub strict: bool,

    /// List only the functions that are different or unknown
    #[arg(short, long)]
    pub quiet: bool,

    /// How many inputs to try on each generic function
    #[arg(long, value_name = "N", default_value_t = 100)]
    pub runs: u32,

    /// Chooses those inputs, and the random numbers that passes draw
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,

    /// How many functions to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,

    #[command(flatten)]
    pub target: Target,
}

#[derive(Args)]
pub struct Cc {
    #[command(flatten)]
    pub passes: Passes,

    /// generic, ssa, post-ra, pre-emit, after=PASS or replace=PASS
    #[arg(long, value_name = "STAGE")]
    pub at: Place,

    /// clang, clang++ or llc, and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,

    #[command(flatten)]
    pub run: Run,
}
