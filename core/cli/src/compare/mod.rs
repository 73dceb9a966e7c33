//! `mirplug compare`: what passes do to the final code, and to the program.

mod cache;
mod code;
mod compile;
mod diff;
mod gate;
mod html;
mod measures;
mod results;
mod run_time;
mod tables;

pub use measures::Measure;

use crate::args::{Compare, Stage};
use crate::cc::Job;
use crate::corpus::{self, Input};
use crate::failure::{Failure, print, printable, say};
use crate::measure::pairs::progress;
use crate::output;
use compile::{Compilers, EXTENSIONS};
use diff::Diff;
use mirplug_host::{Pipeline, Registry, in_order};
use results::{FORMAT, Failed, File, Function, Results, Sides};
use std::io::{self, Write};

/// How much of what a failing compiler says reaches the terminal. The JSON and the page have it all.
const LINES_SHOWN: usize = 20;

pub fn run(args: &Compare, log: &str) -> Result<(), Failure> {
    let job = Job::of(&args.passes, &args.run, log)?;
    let registry = job.load()?;
    let rival = args.vs.as_deref().map(|library| job.against(library)).transpose()?;
    rival.as_ref().map(Job::load).transpose()?;
    let inputs = corpus::gather(&args.inputs, &EXTENSIONS)?;

    let spelled = job.stages.iter().map(|Stage { passes, at }| format!("-p {passes} --at {at}"));
    let mut results = Results {
        format: FORMAT,
        mirplug: env!("CARGO_PKG_VERSION"),
        passes: spelled.collect::<Vec<_>>().join(" "),
        against: args.vs.as_ref().map(|library| library.display().to_string()),
        ..Results::default()
    };
    let jobs = Sides { before: rival.as_ref(), after: Some(&job) };
    let compilers = Compilers::new(args, &job, &inputs)?;
    compile_all(args, &inputs, &mut results, |input| {
        let stages = stages_for(input, &job, &registry);
        let with = |job: Option<&Job>| job.map(|job| Job { stages: stages.clone(), ..job.clone() });
        let (before, after) = (with(jobs.before), with(jobs.after));
        (!stages.is_empty())
            .then(|| compare(args, &compilers, input, Sides { before: before.as_ref(), after: after.as_ref() }))
    })?;
    if results.skipped.len() == inputs.len() && !inputs.is_empty() {
        return Err(Failure::message("no module is for a target of the passes"));
    }
    // What the modules have shown is reported even if the program then fails.
    let commands = args.build.as_ref().zip(args.run_command.as_ref());
    let timed = commands.map(|(build, run)| run_time::measure(build, run, args.pairs, jobs)).transpose();
    let mut errors = Vec::new();
    match timed {
        Ok(run) => results.run = run,
        Err(failure) if inputs.is_empty() => return Err(failure),
        Err(failure) => errors.push(failure.text().to_owned()),
    }
    results.add_up(args.top);
    publish(args, &results)?;

    let is_known = |name: &&String| {
        results.files.iter().flat_map(|file| &file.functions).any(|it| [&it.symbol, &it.name].contains(name))
    };
    let unknown =
        args.show.iter().filter(|name| !is_known(name)).map(|name| format!("no input has a function `{name}`"));
    let failed =
        (!results.failures.is_empty()).then(|| format!("{} of {} inputs failed", results.failures.len(), inputs.len()));
    errors.extend(unknown.chain(failed).chain(gate::breaches(args, &results)).map(|error| format!("error: {error}")));
    if errors.is_empty() { Ok(()) } else { Err(Failure::rendered(errors.join("\n"))) }
}

/// A capture may hold both a host's modules and a device's. As in `cc`, a pass for any target follows those beside it.
fn stages_for(input: &Input, job: &Job, registry: &Registry) -> Vec<Stage> {
    let suits = |stage: &&Stage| {
        let (Some(module), Ok(pipeline)) = (&input.captured, Pipeline::parse(registry, &stage.passes)) else {
            return true;
        };
        let mut particular = pipeline.passes().filter(|pass| !pass.is_for_any_target()).peekable();
        particular.peek().is_none()
            || particular.any(|pass| pass.is_for(mirplug_target::architecture_of(&module.triple)))
    };
    job.stages.iter().filter(suits).cloned().collect()
}

/// `work` gives nothing for an input that is skipped, and otherwise also what its compiler has said.
fn compile_all(
    args: &Compare,
    inputs: &[Input],
    results: &mut Results,
    work: impl Fn(&Input) -> Option<Result<(File, String), Failure>> + Sync,
) -> Result<(), Failure> {
    let bar = progress("compiling", inputs.len());
    let work = |(): &mut (), index: usize| {
        let outcome = work(&inputs[index]);
        bar.inc(1);
        (inputs[index].name(), outcome)
    };
    in_order(inputs.len(), args.target.settings(args.jobs).jobs, work, |(name, outcome)| {
        let tell = |verb: &str, said: &str| bar.suspend(|| say(&format!("{}{verb}:\n{said}", printable(&name))));
        match outcome {
            None => results.skipped.push(name),
            Some(Ok((file, said))) => {
                (!said.is_empty()).then(|| tell("", &said));
                results.files.push(file);
            }
            Some(Err(failure)) => {
                tell(" failed", &failure.text().split_inclusive('\n').take(LINES_SHOWN).collect::<String>());
                results.failures.push(Failed { name, error: failure.text().to_owned() });
            }
        }
        Ok(())
    })
}

fn compare(
    args: &Compare,
    compilers: &Compilers,
    input: &Input,
    jobs: Sides<Option<&Job>>,
) -> Result<(File, String), Failure> {
    let (before, after) = (compilers.compile(input, jobs.before)?, compilers.compile(input, jobs.after)?);
    let diff = |names: [&str; 2], listings: Sides<&str>| match () {
        () if args.show.iter().any(|wanted| names.contains(&wanted.as_str())) => Some(Diff::whole(listings)),
        () => args.html.as_ref().and_then(|_| Diff::of_changes(listings)),
    };
    let file = File {
        name: input.name(),
        path: input.path.display().to_string(),
        is_cached: before.is_cached,
        compile_seconds: Sides { before: before.code.cpu_seconds, after: after.code.cpu_seconds },
        values: Sides { before: before.code.values.clone(), after: after.code.values.clone() },
        functions: Function::pair(before.code, after.code, diff),
    };
    Ok((file, after.said))
}

fn publish(args: &Compare, results: &Results) -> Result<(), Failure> {
    if args.json {
        let mut out = io::BufWriter::new(io::stdout());
        let written = serde_json::to_writer_pretty(&mut out, results).map_err(io::Error::from);
        written
            .and_then(|()| writeln!(out))
            .and_then(|()| out.flush())
            .map_err(|error| Failure::io("write the output", &error))?;
    } else {
        let mut all = tables::totals(results)
            .into_iter()
            .chain(tables::extremes(results))
            .chain(results.run.iter().map(tables::run_time));
        all.try_for_each(|table| print(&(table.plain() + "\n")))?;
    }
    for (file, function) in
        results.files.iter().flat_map(|file| file.functions.iter().map(move |function| (file, function)))
    {
        if let Some(diff) = function
            .diff
            .as_ref()
            .filter(|_| args.show.contains(&function.symbol) || args.show.contains(&function.name))
        {
            print(&format!("{} in {}\n{}\n", printable(&function.name), printable(&file.name), diff.plain()))?;
        }
    }
    let save = |path: &std::path::PathBuf| {
        output::save(path, &html::report(results))
            .map_err(|error| Failure::io(&format!("write {}", path.display()), &error))
    };
    args.html.iter().try_for_each(save)
}
