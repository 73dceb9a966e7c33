//! `mirplug check`.

use crate::args::Check;
use crate::failure::{Failure, printable, say};
use crate::{input, plugins};
use mirplug_host::{Checker, Functions, Pipeline, Report, Source, Verdict};
use std::io::{self, Write};

pub fn run(args: &Check) -> Result<(), Failure> {
    let registry = plugins::load_for(&args.passes)?;
    let pipeline = Pipeline::parse(&registry, &args.passes.text())?;
    let mut settings = args.target.settings(args.jobs);
    settings.seed = args.seed;
    let checker = Checker::new(&pipeline, &settings, args.runs);

    let (first, second) = (input::open(&args.before)?, args.after.as_deref().map(input::open).transpose()?);
    let (before, after) = (read(&checker, first)?, second.map(|source| read(&checker, source)).transpose()?);

    let [mut equivalent, mut tested, mut different, mut unknown] = [0; 4];
    let mut written = Ok(());
    let result = checker.compare(&before, after.as_ref().unwrap_or(&before), |name, verdict| {
        let (total, line, is_news) = match verdict {
            Verdict::Equivalent => (&mut equivalent, "equivalent".to_owned(), false),
            Verdict::Tested(runs) => (&mut tested, format!("tested: no difference in {runs} runs"), false),
            Verdict::Different(how) => (&mut different, format!("different: {how}"), true),
            Verdict::Unknown(why) => (&mut unknown, format!("unknown: {why}"), true),
            other => (&mut unknown, format!("unknown: {other:?}"), true),
        };
        *total += 1;
        if written.is_ok() && (is_news || !args.quiet) {
            // Only a report's own lines are indented, so nothing that it quotes can pass for another verdict.
            let lines: Vec<_> = line.split("\n  ").map(printable).collect();
            written = writeln!(io::stdout(), "{}: {}", printable(name), lines.join("\n  "));
        }
    });
    result.map_err(|error| Failure::in_source(&error, first))?;
    let summary =
        || writeln!(io::stdout(), "{equivalent} equivalent, {tested} tested, {different} different, {unknown} unknown");
    written.and_then(|()| summary()).map_err(|error| Failure::io("write the verdicts", &error))?;
    if different > 0 || (args.strict && unknown > 0) { Err(Failure::rendered(String::new())) } else { Ok(()) }
}

fn read<'s>(checker: &Checker, source: &'s Source) -> Result<Functions<'s>, Failure> {
    let mut report = Report::default();
    let functions = checker.read(source, &mut report);
    report.warnings.iter().for_each(|warning| say(&warning.render(source)));
    functions.map_err(|error| Failure::in_source(&error, source))
}
