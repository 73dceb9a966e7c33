//! The `mirplug` command.

mod args;
mod bench;
mod cc;
mod check;
mod compare;
mod corpus;
mod failure;
mod faults;
mod generate;
mod input;
mod list;
mod llc_flags;
mod measure;
mod memory;
mod new;
mod opt;
mod output;
mod plugins;
mod reduce;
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
    let words: Vec<_> = std::env::args_os().collect();
    let reentered = cc::reenter(words.get(1..).unwrap_or_default());
    let outcome = reentered.unwrap_or_else(|| {
        let cli = Cli::parse_from(llc_flags::translate(words));
        start_logging(&cli.log);
        run(&cli)
    });
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn start_logging(filter: &str) {
    env_logger::Builder::new().parse_filters(filter).init();
}

fn run(cli: &Cli) -> Result<(), Failure> {
    match &cli.command {
        Command::Opt(args) => faults::watch(args.run.timeout).and_then(|()| opt::run(args)),
        Command::Cc(args) => cc::run(args, &cli.log),
        Command::Worker(args) => cc::run_worker(args, &cli.log),
        Command::Check(args) => faults::watch(None).and_then(|()| check::run(args)),
        Command::Reduce(args) => faults::watch(None).and_then(|()| reduce::run(args)),
        Command::Bench(args) => faults::watch(None).and_then(|()| bench::run(args)),
        Command::Compare(args) => compare::run(args, &cli.log),
        Command::List(plugins) => faults::watch(None).and_then(|()| list::run(plugins)),
        Command::New(args) => new::run(args),
        Command::Test(args) => test::run(args),
        Command::Target(args) => target::run(args),
        Command::Setup(args) => setup::run(args),
        Command::Generate(what) => generate::run(what),
    }
}
