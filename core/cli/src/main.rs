//! The `mirplug` command.

mod args;
mod bench;
mod cc;
mod check;
mod failure;
mod faults;
mod generate;
mod input;
mod list;
mod llc_flags;
mod memory;
mod new;
mod opt;
mod output;
mod plugins;
mod reproducer;
mod setup;
mod shell;
mod summary;
mod target;
mod test;

use args::{Cli, Command};
use clap::Parser;
use failure::Failure;
use std::process::ExitCode;

fn main() -> ExitCode {
    let cli = Cli::parse_from(llc_flags::translate(std::env::args_os()));
    env_logger::Builder::new().parse_filters(&cli.log).init();
    run(&cli.command).map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn run(command: &Command) -> Result<(), Failure> {
    match command {
        Command::Opt(args) => faults::watch(args.run.timeout).and_then(|()| opt::run(args)),
        Command::Cc(args) => faults::watch(args.run.timeout).and_then(|()| cc::run(args)),
        Command::Check(args) => faults::watch(None).and_then(|()| check::run(args)),
        Command::Bench(args) => faults::watch(None).and_then(|()| bench::run(args)),
        Command::List(plugins) => faults::watch(None).and_then(|()| list::run(plugins)),
        Command::New(args) => new::run(args),
        Command::Test(args) => test::run(args),
        Command::Target(args) => target::run(args),
        Command::Setup(args) => setup::run(args),
        Command::Generate(what) => generate::run(what),
    }
}
