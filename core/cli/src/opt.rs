//! `mirplug opt`.

use crate::args::{Emit, Opt};
use crate::failure::{Failure, say};
use crate::input::Input;
use crate::output::Output;
use crate::{plugins, summary};
use mirplug_host::{Format, Pipeline, Report, Settings, optimize};

pub fn run(args: &Opt) -> Result<(), Failure> {
    let registry = plugins::load_for(&args.passes)?;
    let pipeline = Pipeline::parse(&registry, &args.passes.text())?;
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
    summary::show(&args.run, &report);
    Ok(())
}

fn settings(args: &Opt) -> Settings {
    let mut settings = args.run.apply_to(args.target.settings(args.jobs));
    settings.emit = args.emit.map(|emit| if matches!(emit, Emit::Mir) { Format::Mir } else { Format::Ll });
    settings
}
