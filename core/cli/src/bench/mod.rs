//! `mirplug bench`.

mod baseline;
mod html;
mod llvm;
mod results;
mod sample;
mod summarize;
mod tables;

use crate::args::Bench;
use crate::failure::{Failure, print, say};

use crate::measure::pairs::{in_turn, progress};
use crate::{input, output, plugins};
use baseline::Baseline;
use mirplug_host::{Pipeline, Report};
use results::{Comparison, FORMAT, File, Results, Rival, TOTAL};
use sample::{Sample, Subject};
use std::path::Path;
use std::time::{Duration, Instant};

/// A sample repeats a small file until it takes this long, which is far above the clock's resolution.
const SHORTEST_SAMPLE: Duration = Duration::from_millis(10);
const FEWEST_SAMPLES: f64 = 10.0;
const MOST_SAMPLES: f64 = 100.0;

pub fn run(args: &Bench) -> Result<(), Failure> {
    let text = args.passes.text();
    let registry = plugins::load_for(&args.passes)?;
    let pipeline = Pipeline::parse(&registry, &text)?;
    let rival_registry = args.vs.as_deref().map(|rival| plugins::load_rival(&registry, rival, &text)).transpose()?;
    let rival = rival_registry.as_ref().map(|registry| Pipeline::parse(registry, &text)).transpose()?;
    let baseline = args.baseline.as_deref().map(|path| Baseline::open(path, &text)).transpose()?;
    let mut settings = args.target.settings(None);
    (settings.jobs, settings.itemize) = (1, true);

    // Every mistake in the input shows before the time is spent.
    let sources = args.inputs.iter().map(|path| input::open(path)).collect::<Result<Vec<_>, _>>()?;
    baseline
        .iter()
        .try_for_each(|baseline| sources.iter().try_for_each(|source| baseline.file(source.name()).map(drop)))?;
    let subjects: Vec<_> =
        sources.iter().map(|source| Subject { source, pipeline: &pipeline, settings: &settings }).collect();
    let reports = subjects.iter().map(Subject::once).collect::<Result<Vec<_>, _>>()?;
    if let Some(phase) = &args.serve {
        return serve(&subjects[0], &reports[0], phase);
    }

    let mut results = Results {
        format: FORMAT,
        mirplug: env!("CARGO_PKG_VERSION").into(),
        pipeline: text.clone(),
        files: Vec::new(),
    };
    for ((subject, report), path) in subjects.iter().zip(&reports).zip(&args.inputs) {
        report.warnings.iter().for_each(|warning| say(&warning.render(subject.source)));
        let mut file = measure(args, subject, rival.as_ref().map(|pipeline| Subject { pipeline, ..*subject }), report)?;
        file.comparisons
            .extend(baseline.as_ref().map(|baseline| baseline.compare(&file)).transpose()?.into_iter().flatten());
        if args.vs_llvm {
            file.comparisons.extend(llvm::compare(args, subject.source, path)?);
        }
        if !args.json {
            tables::of(&file).iter().try_for_each(|table| print(&(table.plain() + "\n")))?;
        }
        results.files.push(file);
    }
    publish(args, &results)
}

fn measure(args: &Bench, subject: &Subject, rival: Option<Subject>, report: &Report) -> Result<File, Failure> {
    let (start, mut warm_ups) = (Instant::now(), 0);
    let bar = progress(&format!("{}, warming up", subject.source.name()), 1);
    while warm_ups == 0 || start.elapsed() < args.time / 10 {
        std::iter::once(subject).chain(&rival).try_for_each(|subject| subject.once().map(drop))?;
        warm_ups += 1;
    }
    drop(bar);
    let each = start.elapsed() / warm_ups;
    let iterations = SHORTEST_SAMPLE.div_duration_f64(each).ceil() as u32;
    let count = args
        .samples
        .unwrap_or(args.time.div_duration_f64(each * iterations).clamp(FEWEST_SAMPLES, MOST_SAMPLES) as usize);

    let bar = progress(subject.source.name(), count);
    let take = |index| {
        in_turn(
            index,
            || subject.sample(iterations),
            || rival.as_ref().map(|rival| rival.sample(iterations)).transpose(),
        )
    };
    let (ours, theirs): (Vec<Sample>, Vec<Option<Sample>>) =
        bar.wrap_iter(0..count).map(take).collect::<Result<_, _>>()?;

    let (names, items) = (summarize::pass_names(subject.pipeline), summarize::timed_items(report, &ours));
    let phases = summarize::phases(&names, report, &ours);
    let mut comparisons = Vec::new();
    if let Some((rival, against)) = rival.zip(args.vs.as_deref()) {
        let their_report = rival.once()?;
        if their_report.instructions_out != report.instructions_out {
            say(&format!(
                "note: {} leaves {} instructions, not {}",
                against.display(),
                their_report.instructions_out,
                report.instructions_out
            ));
        }
        let their_phases = summarize::phases(&names, &their_report, &Vec::from_iter(theirs.into_iter().flatten()));
        let pairs = phases.iter().zip(&their_phases).filter(|(ours, _)| ours.is_pass || ours.name == TOTAL);
        let against = against.display().to_string();
        comparisons.extend(pairs.map(|(ours, theirs)| {
            summarize::paired(Rival::Library, &against, &ours.name, &ours.samples, &theirs.samples)
        }));
    }
    Ok(File {
        name: subject.source.name().to_owned(),
        functions: report.functions_run,
        instructions: report.instructions_in,
        iterations,
        slowest_functions: summarize::slowest_functions(&items, args.slowest),
        scaling: names
            .iter()
            .enumerate()
            .filter(|_| args.scale)
            .map(|(step, name)| {
                summarize::scaling(
                    name,
                    items.iter().filter(|(item, _)| item.step == step).map(|(item, seconds)| (item.before, *seconds)),
                )
            })
            .collect(),
        phases,
        comparisons,
    })
}

fn publish(args: &Bench, results: &Results) -> Result<(), Failure> {
    let json = serde_json::to_string_pretty(results).expect("results are plain data") + "\n";
    args.json.then(|| print(&json)).transpose()?;
    args.html.iter().try_for_each(|path| save(path, &html::report(results)))?;
    let regressions: Vec<String> =
        args.fail_above.into_iter().flat_map(|percent| regressions(results, percent)).collect();
    if !regressions.is_empty() {
        // A slow run must not become the next baseline.
        return Err(Failure::rendered(regressions.concat()));
    }
    args.save_baseline.iter().try_for_each(|path| save(path, &json))
}

/// The passes and totals whose whole interval is more than `percent` slower.
fn regressions(results: &Results, percent: f64) -> impl Iterator<Item = String> {
    results.files.iter().flat_map(move |file| {
        let is_judged =
            |name: &str| name == TOTAL || file.phases.iter().any(|phase| phase.is_pass && phase.name == name);
        let judged = file
            .comparisons
            .iter()
            .filter(move |comparison| comparison.rival != Rival::Llvm && is_judged(&comparison.phase));
        judged.filter(move |comparison| comparison.ratio.low > 1.0 + percent / 100.0).map(
            move |Comparison { phase, ratio, against, .. }| {
                format!(
                    "error: {}: {phase} takes {:.1}% more time than with {against}; {percent}% is allowed\n",
                    file.name,
                    100.0 * ratio.median - 100.0
                )
            },
        )
    })
}

fn save(path: &Path, text: &str) -> Result<(), Failure> {
    output::save(path, text).map_err(|error| Failure::io(&format!("write {}", path.display()), &error))
}

/// Says how many instructions there are, and then answers each number of iterations with their nanoseconds.
fn serve(subject: &Subject, report: &Report, phase: &str) -> Result<(), Failure> {
    print(&format!("{}\n", report.instructions_in))?;
    for line in std::io::stdin().lines() {
        let line = line.map_err(|error| Failure::io("read a request", &error))?;
        let iterations: u32 =
            line.trim().parse().map_err(|_| Failure::message(format_args!("`{line}` is no number of iterations")))?;
        let mean = subject.sample(iterations)?.phase(phase).unwrap_or_default();
        print(&format!("{:.0}\n", mean * f64::from(iterations) * 1e9))?;
    }
    Ok(())
}
