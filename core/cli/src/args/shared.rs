//! The flags that several commands take.

use super::descriptions::Descriptions;
use clap::Args;
use mirplug_host::{Settings, TargetSpec, Trace};
use serde::{Deserialize, Serialize};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args, Clone, Default, Serialize, Deserialize)]
pub struct Plugins {
    /// Load a plugin: a path, or a name to look up in MIRPLUG_PLUGIN_PATH and beside mirplug; may be repeated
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

#[derive(Args, Clone, Default, Serialize, Deserialize)]
#[command(next_help_heading = "Running")]
pub struct Run {
    /// Verify neither the input nor what passes make of it
    #[arg(long)]
    pub no_verify: bool,

    /// Check each function that a pass changes, and fail if its meaning is different
    #[arg(long)]
    pub check: bool,

    /// Show the time that each phase and pass took
    #[arg(long)]
    pub time_passes: bool,

    /// Show the passes' counters, and the verdicts of --check
    #[arg(long)]
    pub stats: bool,

    /// Show each function after each pass
    #[arg(long)]
    pub print_after_all: bool,

    /// Show only what each pass changed; implies --print-after-all
    #[arg(long)]
    pub diff: bool,

    /// Chooses the random numbers that passes draw [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,

    /// Run the passes on this function alone; may be repeated
    #[arg(long, value_name = "FUNCTION")]
    pub only: Vec<String>,

    /// Run a pass on a function N times, skip the rest, and list them all
    #[arg(long, value_name = "N")]
    pub bisect_limit: Option<u64>,

    /// If a pass fails on a function, leave that as it came and go on
    #[arg(long)]
    pub keep_going: bool,

    /// How long a pass may take over one function
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,

    /// Do not save the function that a pass fails on
    #[arg(long)]
    pub no_reproducer: bool,
}

impl Run {
    pub fn apply_to(&self, mut settings: Settings) -> Settings {
        (settings.verify, settings.seed) = (!self.no_verify, self.seed.unwrap_or_default());
        (settings.only, settings.bisect_limit, settings.keep_going) =
            (self.only.clone(), self.bisect_limit, self.keep_going);
        settings.check = self.check;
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
        (settings.target, settings.find_llc) = (self.spec(), crate::cc::find_llc);
        settings.jobs = jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        settings
    }

    /// The major version that `--llvm` names, unless its descriptions are the bundled ones.
    pub fn llvm(&self) -> Option<u32> {
        self.llvm.as_ref().filter(|descriptions| descriptions.folder.is_some()).map(|descriptions| descriptions.major)
    }

    /// The same target for llc or opt.
    pub fn llc_flags(&self) -> Vec<String> {
        let (TargetSpec { triple, cpu, features, .. }, abi) =
            (self.spec(), self.target_abi.clone().unwrap_or_default());
        let flags = [("-mtriple", triple), ("-mcpu", cpu), ("-mattr", features), ("-target-abi", abi)].into_iter();
        flags.filter(|(_, value)| !value.is_empty()).map(|(flag, value)| format!("{flag}={value}")).collect()
    }

    /// The same target for clang. Its driver spells a CPU differently for each target, so these go past that.
    pub fn clang_flags(&self) -> Vec<String> {
        let TargetSpec { triple, cpu, features, .. } = self.spec();
        let features = features.split(',').map(|feature| ("-target-feature", feature));
        let own = [("-target-cpu", cpu.as_str())].into_iter().chain(features).filter(|(_, value)| !value.is_empty());
        let own = own.flat_map(|(flag, value)| ["-Xclang", flag, "-Xclang", value]).map(String::from);
        (!triple.is_empty()).then(|| format!("--target={triple}")).into_iter().chain(own).collect()
    }

    pub fn spec(&self) -> TargetSpec {
        let triple = self.triple.as_deref().unwrap_or_default();
        let triple = match &self.arch {
            Some(arch) => arch.replace("x86-64", "x86_64") + &triple[triple.find('-').unwrap_or(triple.len())..],
            None => triple.to_owned(),
        };
        TargetSpec::new(
            &mirplug_target::normalize_triple(&triple),
            self.cpu.as_deref().unwrap_or_default(),
            &self.features.join(","),
        )
        .described_in(self.llvm.clone().and_then(|descriptions| descriptions.folder))
    }
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}
