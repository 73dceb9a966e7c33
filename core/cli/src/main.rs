//! The `mirplug` command.

mod args;
mod cc;
mod check;
mod failure;
mod input;
mod list;
mod llc_flags;
mod opt;
mod output;
mod plugins;
mod setup;
mod summary;

use args::{Cli, Command};
use clap::Parser;
use std::process::ExitCode;

fn main() -> ExitCode {
    let cli = Cli::parse_from(llc_flags::translate(std::env::args_os()));
    env_logger::Builder::new().parse_filters(&cli.log).init();
    let result = match cli.command {
        Command::Opt(args) => opt::run(&args),
        Command::Cc(args) => cc::run(&args),
        Command::Check(args) => check::run(&args),
        Command::List(plugins) => list::run(&plugins),
        Command::Setup(args) => setup::run(&args),
    };
    result.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
