//! The flags of `reduce`.

use super::{Passes, Target, seconds};
use clap::Args;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
pub struct Reduce {
    /// A .mir or .ll file that a pass goes wrong on, or that --test accepts
    pub input: PathBuf,

    /// Where to write; a failed run leaves it as it was
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,

    #[command(flatten)]
    pub passes: Passes,

    /// A program that is given a file's path, and exits with 0 if that is still of interest
    #[arg(long, value_name = "PROGRAM", required_unless_present = "pipelines")]
    pub test: Option<PathBuf>,

    /// Check the passes' changes from the start, and not only if nothing else goes wrong
    #[arg(long)]
    pub check: bool,

    /// Do not verify what passes make; each candidate is still verified
    #[arg(long)]
    pub no_verify: bool,

    /// Chooses the random numbers that passes draw, and the inputs that a check tries
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,

    /// Run the passes on this function alone; may be repeated
    #[arg(long, value_name = "FUNCTION")]
    pub only: Vec<String>,

    /// How long a pass may take over one function before it counts as hung
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "10")]
    pub timeout: Duration,

    #[command(flatten)]
    pub target: Target,
}
