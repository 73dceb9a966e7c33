//! `mirplug bench`.

mod baseline;
mod child;
mod clock;
mod costs;
mod gate;
mod html;
mod llvm;
mod overall;
mod results;
mod rivals;
mod sample;
mod serve;
mod session;
mod summarize;
mod tables;
mod timing;

use crate::args::Bench;
use crate::corpus::mir::{EXTENSIONS, Loader};
use crate::corpus::tally::Tally;
use crate::corpus::{self, Input};
use crate::failure::{Failure, print, say};
use crate::input::Text;
use crate::measure::table::Table;
use crate::{output, plugins};
use baseline::Baseline;
use child::{Profile, Request};
use gate::Gate;
use mirplug_host::Pipeline;
use overall::Overall;
use results::{FORMAT, File, Results};
use sample::Subject;
use session::Session;
use std::path::{Path, PathBuf};
use timing::Budget;

/// One of the command line's inputs.
enum Argument {
    File(Input, Text),
    /// Its files are opened one at a time.
    Folder(Vec<Input>),
}

pub fn run(args: &Bench) -> Result<(), Failure> {
    let text = args.passes.text();
    let request = args.child.as_deref().map(Request::parse).transpose()?;
    let registry = plugins::load_for(&args.passes)?;
    let pipeline = Pipeline::parse(&registry, &text)?;
    let vs = args.vs.as_deref();
    let rival_registry = vs.map(|rival| plugins::load_rival(&registry, rival, &text)).transpose()?;
    let rival = rival_registry.as_ref().map(|registry| Pipeline::parse(registry, &text)).transpose()?;
    let mut settings = args.target.settings(None);
    (settings.jobs, settings.itemize) = (1, request.is_none());
    if let Some(request) = request {
        return request.answer(rival.as_ref().unwrap_or(&pipeline), &settings);
    }

    let loader = Loader::new(&pipeline, &args.target, args.at.as_ref())?;
    let arguments = args.inputs.iter().map(|path| open(path, &loader)).collect::<Result<Vec<_>, _>>()?;
    if let Some(phase) = &args.serve {
        let Argument::File(_, text) = &arguments[0] else { return Err(Failure::usage("`--serve` takes no folder")) };
        return serve::run(Subject { source: &text.source()?, pipeline: &pipeline, settings: &settings }, phase);
    }
    let counter = args.count.then(|| child::choose_counter(args.counter)).transpose()?;
    let mut session = Session {
        args,
        pipeline: &pipeline,
        rival: vs.map(|library| library.display().to_string()).zip(rival.as_ref()),
        settings: &settings,
        baseline: args.baseline.as_deref().map(|path| Baseline::open(path, &text, counter)).transpose()?,
        counter,
        gate: args.fail_above.map(|percent| Gate { percent }),
        profile: args.profile.as_deref().map(|path| Profile::create(path, &text)).transpose()?,
    };
    let (files, tally) = measure_all(&mut session, &arguments, &loader)?;
    session.profile.map(Profile::save).transpose()?;
    let overall = (!matches!(arguments[..], [Argument::File(..)])).then(|| Overall::of(&files, tally));
    let mirplug = env!("CARGO_PKG_VERSION").into();
    publish(args, &Results { format: FORMAT, mirplug, pipeline: text, counter, files, overall }, session.gate)
}

fn open(path: &PathBuf, loader: &Loader) -> Result<Argument, Failure> {
    let mut inputs = corpus::gather(std::slice::from_ref(path), EXTENSIONS)?;
    if path.is_dir() {
        return Ok(Argument::Folder(inputs));
    }
    let input = inputs.remove(0);
    loader.load(&input).map(|text| Argument::File(input, text))
}

fn measure_all(session: &mut Session, arguments: &[Argument], loader: &Loader) -> Result<(Vec<File>, Tally), Failure> {
    // A mistake in a file that was named shows before the time is spent.
    for argument in arguments {
        if let Argument::File(input, text) = argument {
            session.try_out(input, text)?;
        }
    }
    let (args, mut files, mut tally) = (session.args, Vec::new(), Tally::default());
    let share = |files: u32| Budget { usual: args.time / files, longest: args.max_time / files, samples: args.samples };
    for argument in arguments {
        match argument {
            Argument::File(input, text) => {
                let file = session.measure(input, text, share(1))?;
                show(args, &tables::of(&file))?;
                files.push(file);
                tally.files += 1;
            }
            Argument::Folder(inputs) => {
                let suited = Vec::from_iter(inputs.iter().filter(|input| loader.suits(input)));
                tally.skipped += inputs.len() - suited.len();
                for input in &suited {
                    let measure = || session.measure(input, &loader.load(input)?, share(suited.len() as u32));
                    let Some(file) = tally.attempt(input, measure) else { continue };
                    args.scale.then(|| show(args, &tables::of(&file))).transpose()?;
                    files.push(file);
                }
            }
        }
    }
    Ok((files, tally))
}

fn show(args: &Bench, tables: &[Table]) -> Result<(), Failure> {
    tables.iter().filter(|_| !args.json).try_for_each(|table| print(&(table.plain() + "\n")))
}

fn publish(args: &Bench, results: &Results, gate: Option<Gate>) -> Result<(), Failure> {
    show(args, &tables::of_all(results, args.slowest))?;
    let json = || serde_json::to_string_pretty(results).expect("results are plain data") + "\n";
    args.json.then(|| print(&json())).transpose()?;
    args.html.iter().try_for_each(|path| save(path, &html::report(results, args.slowest)))?;
    let complaints = gate
        .iter()
        .flat_map(|&gate| results.files.iter().flat_map(move |file| rivals::complaints(file, gate, args.strict)));
    let (lines, failures): (String, Vec<bool>) = complaints.unzip();
    say(&lines);
    // A run that is slow, or lacks a file, must not become the next baseline.
    results.overall.iter().try_for_each(|overall| overall.tally.outcome())?;
    if failures.contains(&true) {
        return Err(Failure::rendered(String::new()));
    }
    args.save_baseline.iter().try_for_each(|path| save(path, &json()))
}

fn save(path: &Path, text: &str) -> Result<(), Failure> {
    output::save(path, text).map_err(|error| Failure::io(&format!("write {}", path.display()), &error))
}
