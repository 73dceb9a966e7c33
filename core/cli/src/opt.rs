//! `mirplug opt`.

use crate::args::{Emit, Opt};
use crate::failure::{Failure, say};
use crate::input::Input;
use crate::output::Output;
use crate::{plugins, summary};
use mirplug_host::{Format, Pipeline, Report, Settings, Trace, optimize};

pub fn run(args: &Opt) -> Result<(), Failure> {
    let passes = args.passes.join(",");
    let names = Pipeline::names_in(&passes);
    let registry = plugins::load(&args.plugins, |name| names.contains(&name))?;
    let pipeline = Pipeline::parse(&registry, &passes)?;
    let input = Input::open(&args.input)?;
    let source = input.source()?;
    let cannot_write = |error| Failure::io(&format!("write {}", args.output.display()), &error);
    let mut output = Output::open(&args.output, source.text().len()).map_err(cannot_write)?;

    let mut report = Report::default();
    let result = optimize(&source, &pipeline, &settings(args), output.writer(), &mut report);
    report.warnings.iter().for_each(|warning| say(&warning.render(&source)));
    say(&report.trace);
    result.map_err(|error| Failure::in_source(&error, &source))?;
    output.commit().map_err(cannot_write)?;
    if args.stats {
        say(&summary::counters(&report));
    }
    if args.time_passes {
        say(&summary::timings(&report));
    }
    Ok(())
}

fn settings(args: &Opt) -> Settings {
    let mut settings = args.target.settings(args.jobs);
    settings.emit = args.emit.map(|emit| if matches!(emit, Emit::Mir) { Format::Mir } else { Format::Ll });
    settings.verify = !args.no_verify;
    settings.trace = match (args.diff, args.print_after_all) {
        (true, _) => Trace::Diff,
        (false, true) => Trace::Body,
        (false, false) => Trace::Off,
    };
    settings
}
