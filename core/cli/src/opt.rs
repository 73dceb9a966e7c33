//! `mirplug opt`.

use crate::args::{Emit, Opt};
use crate::failure::{Failure, say};
use crate::output::Output;
use crate::{faults, input, plugins, summary};
use mirplug_host::{ErrorKind, Format, Pipeline, Report, Reproducer, Settings, optimize};
use std::path::Path;

pub fn run(args: &Opt) -> Result<(), Failure> {
    let registry = plugins::load_for(&args.passes)?;
    let pipeline = Pipeline::parse(&registry, &args.passes.text())?;
    let (source, settings, llvm) = (input::open(&args.input)?, settings(args), args.target.llvm());
    let target = settings.target.clone();
    faults::offer_reproducers(&args.passes, &args.run, move |function| {
        Some((Reproducer::of(source, &target, function)?, llvm))
    });
    let destination = if args.output == Path::new("-") { "the output".into() } else { args.output.to_string_lossy() };
    let cannot_write = |error| Failure::io(&format!("write {destination}"), &error);
    if args.emit.is_none() && Format::of(source) == Format::Ll && args.output.extension() == Some("mir".as_ref()) {
        say(&format!("warning: {destination} will hold LLVM IR, as the input does; `--emit mir` shows that as MIR"));
    }
    let mut output = Output::open(&args.output, source.text().len()).map_err(cannot_write)?;

    let mut report = Report::default();
    let result = optimize(source, &pipeline, &settings, output.writer(), &mut report);
    report.warnings.iter().for_each(|warning| say(&warning.render(source)));
    say(&report.trace);
    result.map_err(|error| match error.kind() {
        ErrorKind::Output(_) => Failure::message(format_args!("cannot write {destination}: {error}")),
        _ => Failure::in_source(&error, source),
    })?;
    // A pass that crashes as it is freed must not leave output.
    drop(pipeline);
    output.commit().map_err(cannot_write)?;
    summary::show(&args.run, &report);
    Ok(())
}

fn settings(args: &Opt) -> Settings {
    let mut settings = args.run.apply_to(args.target.settings(args.jobs));
    settings.emit = args.emit.map(|emit| if matches!(emit, Emit::Mir) { Format::Mir } else { Format::Ll });
    settings
}
