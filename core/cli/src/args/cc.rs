//! The flags of `cc` and `worker`.

use super::{Place, Plugins, Run};
use clap::error::ErrorKind;
use clap::{ArgGroup, ArgMatches, Args, Command, FromArgMatches};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::PathBuf;

/// The passes for a compiler.
#[derive(Args)]
pub struct Placed {
    #[command(flatten)]
    pub plugins: Plugins,

    #[command(flatten)]
    pub stages: Stages,

    /// A TOML file that names plugins, stages and options
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

#[derive(Args)]
#[command(group(ArgGroup::new("work").args(["at", "config", "capture"]).multiple(true).required(true)))]
pub struct Cc {
    #[command(flatten)]
    pub passes: Placed,

    /// Keep each module and its flags in this folder, for compare, bench and check
    #[arg(long, value_name = "DIR")]
    pub capture: Option<PathBuf>,

    /// clang, clang++, llc, ld.lld, rustc or cargo, or ccache or distcc before clang, and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,

    #[command(flatten)]
    pub run: Run,
}

#[derive(Args)]
pub struct Worker {
    /// The plugins, stages and options, as the clients have them
    #[arg(long, value_name = "FILE")]
    pub config: PathBuf,

    /// A clang that clients may ask for by its name; may be repeated
    #[arg(long = "compiler", value_name = "PROGRAM", required = true)]
    pub compilers: Vec<PathBuf>,

    /// What distccd has got from a client
    #[arg(last = true, required = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
}

/// Passes, and where they run.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stage {
    pub passes: String,
    pub at: Place,
}

pub struct Stages(pub Vec<Stage>);

/// clap keeps each flag's values apart, but what these mean depends on their order.
#[derive(Args)]
struct Unpaired {
    /// The passes to run, such as 'first<limit=4;no-verbose>,second'
    #[arg(short, long = "passes", value_name = "PIPELINE")]
    pipelines: Vec<String>,

    /// Where the passes before it run: generic, ssa, pre-sched, post-sched, post-ra, pre-emit, last, after=PASS or
    /// replace=PASS; may be repeated
    #[arg(long, value_name = "STAGE")]
    at: Vec<Place>,
}

impl FromArgMatches for Stages {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let Unpaired { pipelines, at } = Unpaired::from_arg_matches(matches)?;
        let indices = |id| matches.indices_of(id).into_iter().flatten();
        let (mut pipelines, is_alone) = (indices("pipelines").zip(pipelines).peekable(), at.len() == 1);
        let mut stages = Vec::new();
        for (end, at) in indices("at").zip(at) {
            let own = std::iter::from_fn(|| pipelines.next_if(|&(index, _)| is_alone || index < end));
            stages.push(Stage { passes: own.map(|(_, text)| text).collect::<Vec<_>>().join(","), at });
        }
        match pipelines.next() {
            Some((_, text)) => Err(clap::Error::raw(
                ErrorKind::MissingRequiredArgument,
                format!("`-p {text}` needs an `--at` after it"),
            )),
            None => Ok(Self(stages)),
        }
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|stages| *self = stages)
    }
}

impl Args for Stages {
    fn augment_args(command: Command) -> Command {
        Unpaired::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Unpaired::augment_args_for_update(command)
    }
}
