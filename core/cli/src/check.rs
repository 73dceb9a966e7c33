//! `mirplug check`.

use crate::args::Check;
use crate::corpus::mir::{EXTENSIONS, Loader};
use crate::corpus::tally::Tally;
use crate::corpus::{self, Input};
use crate::failure::{Failure, printable, say};
use crate::input::Text;
use crate::plugins;
use mirplug_host::{Checker, Functions, Pipeline, Report, Source, Verdict, Verdicts};
use std::io::{self, Write};

pub fn run(args: &Check) -> Result<(), Failure> {
    let registry = plugins::load_for(&args.passes)?;
    let pipeline = Pipeline::parse(&registry, &args.passes.text())?;
    let mut settings = args.target.settings(args.jobs);
    settings.seed = args.seed;
    let checker = Checker::new(&pipeline, &settings, args.runs);
    let mut listing = Listing { args, checker, totals: Verdicts::default(), written: Ok(()) };

    if args.passes.text().is_empty() && !args.after.is_empty() {
        let [after] = &args.after[..] else { return Err(Failure::usage("without `-p`, check takes two files")) };
        listing.add("", &Text::read(&args.before)?, Some(&Text::read(after)?))?;
        return listing.end();
    }
    let loader = Loader::new(&pipeline, &args.target, args.at.as_ref())?;
    let inputs = corpus::gather(&[std::slice::from_ref(&args.before), &args.after].concat(), EXTENSIONS)?;
    if args.after.is_empty() && !args.before.is_dir() {
        listing.add("", &loader.load(&inputs[0])?, None)?;
        return listing.end();
    }
    let tally = listing.add_each(&inputs, &loader);
    let verdict = listing.end();
    tally.outcome().and(verdict)
}

/// Prints verdicts as they come, and counts them.
struct Listing<'a> {
    args: &'a Check,
    checker: Checker<'a>,
    totals: Verdicts,
    written: io::Result<()>,
}

impl Listing<'_> {
    fn add_each(&mut self, inputs: &[Input], loader: &Loader) -> Tally {
        let mut tally = Tally::default();
        for input in inputs {
            if self.written.is_err() {
                break;
            } else if loader.suits(input) {
                let prefix = format!("{}: ", printable(&input.name()));
                tally.attempt(input, || self.add(&prefix, &loader.load(input)?, None));
            } else {
                tally.skipped += 1;
            }
        }
        write_line(&mut self.written, &tally.to_string());
        tally
    }

    /// With no second text, the first is compared with what the passes make of it.
    fn add(&mut self, prefix: &str, first: &Text, second: Option<&Text>) -> Result<(), Failure> {
        let (first, second) = (first.source()?, second.map(Text::source).transpose()?);
        let (before, after) = (self.read(&first)?, second.as_ref().map(|source| self.read(source)).transpose()?);
        let Self { args, checker, totals, written } = self;
        let result = checker.compare(&before, after.as_ref().unwrap_or(&before), |name, verdict| {
            let (total, line, is_news) = match verdict {
                Verdict::Equivalent => (&mut totals.equivalent, "equivalent".to_owned(), false),
                Verdict::Tested(runs) => (&mut totals.tested, format!("tested: no difference in {runs} runs"), false),
                Verdict::Different(how) => (&mut totals.different, format!("different: {how}"), true),
                Verdict::Unknown(why) => (&mut totals.unknown, format!("unknown: {why}"), true),
                other => (&mut totals.unknown, format!("unknown: {other:?}"), true),
            };
            *total += 1;
            if is_news || !args.quiet {
                // Only a report's own lines are indented, so nothing that it quotes can pass for another verdict.
                let lines: Vec<_> = line.split("\n  ").map(printable).collect();
                write_line(written, &format!("{prefix}{}: {}", printable(name), lines.join("\n  ")));
            }
        });
        result.map_err(|error| Failure::in_source(&error, &first))
    }

    fn read<'s>(&self, source: &'s Source) -> Result<Functions<'s>, Failure> {
        let mut report = Report::default();
        let functions = self.checker.read(source, &mut report);
        report.warnings.iter().for_each(|warning| say(&warning.render(source)));
        functions.map_err(|error| Failure::in_source(&error, source))
    }

    fn end(mut self) -> Result<(), Failure> {
        let Verdicts { equivalent, tested, different, unknown, .. } = self.totals;
        let summary = format!("{equivalent} equivalent, {tested} tested, {different} different, {unknown} unknown");
        write_line(&mut self.written, &summary);
        self.written.map_err(|error| Failure::io("write the verdicts", &error))?;
        if different > 0 || (self.args.strict && unknown > 0) { Err(Failure::rendered(String::new())) } else { Ok(()) }
    }
}

/// Nothing more is written after an error.
fn write_line(written: &mut io::Result<()>, line: &str) {
    if written.is_ok() {
        *written = writeln!(io::stdout(), "{line}");
    }
}
