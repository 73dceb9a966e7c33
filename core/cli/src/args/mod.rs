//! The command line.

mod bench;
mod cc;
mod compare;
mod descriptions;
mod place;
mod reduce;
mod shared;

pub use bench::{BENCH_CHILD, Bench, Counter};
pub use cc::{Cc, Placed, Stage, Worker};
pub use compare::{Compare, Limit};
pub use place::Place;
pub use reduce::Reduce;
pub use shared::{Passes, Plugins, Run, Target, seconds};

use clap::{Args, Parser, Subcommand, ValueEnum};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

/// Load, run and measure LLVM Machine IR passes.
#[derive(Parser)]
#[command(name = "mirplug", version, max_term_width = 100)]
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
    #[command(
        args_override_self = true,
        after_help = "llc's spellings work too: -mtriple, -march, -mcpu, -mattr, -run-pass, -passes, -load, \
                            -verify-machineinstrs, -simplify-mir, -filetype=null, -time-passes, -stats and -print-after-all. \
                            If llc is installed, a pipeline may name LLVM's passes, which then get llc's other flags."
    )]
    Opt(Box<Opt>),
    /// Run passes inside clang, llc, lld or rustc
    Cc(Box<Cc>),
    /// Compile for a client of distcc, with this machine's own plugins
    Worker(Worker),
    /// Tell whether passes preserve meaning, or whether two files mean the same
    Check(Box<Check>),
    /// Cut a file that a pass goes wrong on to a few lines
    Reduce(Box<Reduce>),
    /// Measure passes
    Bench(Box<Bench>),
    /// Show what passes do to the final code, and to the program's run time
    Compare(Box<Compare>),
    /// List the passes, with their options
    List(Plugins),
    /// Start a plugin, with a working pass and a test
    New(New),
    /// Run file tests
    Test(Test),
    /// Show an opcode, a register or a register class
    Target(Describe),
    /// Build the target descriptions and the bridge for an installed LLVM
    Setup(Setup),
    /// Make the C header, shell completions or manual pages
    #[command(subcommand)]
    Generate(Generate),
}

#[derive(Args)]
pub struct Setup {
    /// That LLVM's llvm-config [default: the newest on PATH or in /usr/lib/llvm-N]
    #[arg(long, value_name = "PATH")]
    pub llvm_config: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Emit {
    Mir,
    Ll,
}

/// Those of llc's `-filetype` that need no code generator. Under `-run-pass`, `asm` is MIR.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FileType {
    Asm,
    Null,
}

#[derive(Args)]
pub struct Opt {
    /// A .mir or .ll file, or - for standard input
    #[arg(default_value = "-")]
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

    /// As in llc, which then prints the result.
    #[arg(long, hide = true)]
    pub simplify_mir: bool,

    #[arg(long, hide = true)]
    pub filetype: Option<FileType>,

    /// Where `reduce` wants to be told which pass went wrong, and how.
    #[arg(long, hide = true)]
    pub record_fault: Option<PathBuf>,

    /// llc's `-x`. The text itself shows which it is.
    #[arg(long, hide = true, value_parser = ["mir", "ir"])]
    language: Option<String>,

    /// Any other flag with one dash, for LLVM's own passes.
    #[arg(long = "llc-flag", hide = true, allow_hyphen_values = true)]
    pub llc_flags: Vec<String>,

    #[command(flatten)]
    pub run: Run,

    #[command(flatten)]
    pub target: Target,
}

#[derive(Args)]
pub struct Check {
    /// The original .mir or .ll file; with -p also a .bc file, or a folder of such files or from `cc --capture`
    pub before: PathBuf,

    /// The file to compare it with; with -p, any more inputs
    #[arg(required_unless_present = "pipelines")]
    pub after: Vec<PathBuf>,

    #[command(flatten)]
    pub passes: Passes,

    /// How far to compile bitcode and captured modules [default: the first pass's earliest stage]
    #[arg(long, value_name = "STAGE", requires = "pipelines")]
    pub at: Option<Place>,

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

#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    Rust,
    C,
    Cpp,
}

#[derive(Args)]
pub struct New {
    /// The folder to make, whose name is also the pass's
    #[arg(value_name = "NAME")]
    pub path: PathBuf,

    /// The language to write it in
    #[arg(long, default_value = "rust")]
    pub lang: Language,
}

#[derive(Args)]
pub struct Test {
    /// .mir and .ll files, and folders to search for them
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    #[command(flatten)]
    pub plugins: Plugins,

    /// Write each result to its .expected file
    #[arg(long)]
    pub bless: bool,

    /// How many files to test at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,

    /// How long a pass may take over one function
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "30")]
    pub timeout: Duration,
}

#[derive(Args)]
pub struct Describe {
    /// An opcode, a register or a register class, or a part of a name
    pub name: String,

    /// Do not cut long lists short
    #[arg(long)]
    pub all: bool,

    #[command(flatten)]
    pub target: Target,
}

#[derive(Subcommand)]
pub enum Generate {
    /// Print mirplug.h, for C and C++ plugins
    Header,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a folder
    Man { folder: PathBuf },
    /// Print messages.h, which the bridge includes
    #[command(hide = true)]
    Messages,
}
