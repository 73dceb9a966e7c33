//! Turns samples into results.

use super::costs::Costs;
use super::results::*;
use super::sample::Sample;
use crate::measure::statistics::{Estimate, exponent};
use mirplug_host::{Item, Pipeline, Report};
use std::collections::BTreeMap;

/// Below this, a function's fixed costs hide how its time grows.
const SMALLEST_FITTED: f64 = 32.0;
/// Caches alone make large functions somewhat slower for each instruction.
const LINEAR_UP_TO: f64 = 1.35;

/// Each pass's name in results.
pub fn pass_names(pipeline: &Pipeline) -> Vec<String> {
    let mut seen = BTreeMap::from([READ, VERIFY, WRITE, PASSES, TOTAL].map(|name| (name, 1)));
    let name = |name| match *seen.entry(name).and_modify(|count| *count += 1).or_insert(1) {
        1 => name.to_owned(),
        count => format!("{name}#{count}"),
    };
    pipeline.passes().map(|pass| pass.name()).map(name).collect()
}

/// `report` is from any one iteration.
pub fn phases(names: &[String], report: &Report, samples: &[Sample], counts: Option<&Costs>) -> Vec<Phase> {
    let phase = |name: &str, is_pass, (before, after): (usize, usize), cost: &dyn Fn(&Costs) -> f64| {
        let samples: Vec<f64> = samples.iter().map(|sample| cost(&sample.seconds)).collect();
        let seconds = Estimate::of(samples.iter().copied());
        let instructions_per_second = if seconds.median > 0.0 { before as f64 / seconds.median } else { 0.0 };
        Phase {
            name: name.into(),
            is_pass,
            seconds,
            samples,
            instructions_before: before,
            instructions_after: after,
            instructions_per_second,
            executed: counts.map(|counts| cost(counts) as u64),
        }
    };
    let fixed = |name, sizes| phase(name, false, sizes, &|costs| costs.phase(name));
    let pass = |(step, name): (usize, &String)| {
        let items = report.items.iter().filter(|item| item.step == step);
        let sizes = items.fold((0, 0), |(before, after), item| (before + item.before, after + item.after));
        phase(name, true, sizes, &|costs| costs.pass(step))
    };
    let (read, written) = (report.instructions_in, report.instructions_out);
    let passes = names.iter().enumerate().map(pass);
    let sum = (names.len() > 1).then(|| fixed(PASSES, (read, written)));
    let ends = [fixed(WRITE, (written, written)), fixed(TOTAL, (read, written))];
    [fixed(READ, (read, read)), fixed(VERIFY, (read, read))].into_iter().chain(passes).chain(sum).chain(ends).collect()
}

/// Each item with its median time.
pub fn timed_items<'r>(report: &'r Report, samples: &[Sample]) -> Vec<(&'r Item, f64)> {
    let median = |index: usize| Estimate::of(samples.iter().map(|sample| f64::from(sample.items[index]))).median;
    report.items.iter().enumerate().map(|(index, item)| (item, median(index))).collect()
}

pub fn slowest_functions(items: &[(&Item, f64)], count: usize) -> Vec<FunctionTime> {
    let time = |steps: &[(&Item, f64)]| FunctionTime {
        name: steps[0].0.function.clone(),
        instructions: steps[0].0.before,
        seconds: steps.iter().map(|(_, seconds)| seconds).sum(),
    };
    let mut functions: Vec<_> = items.chunk_by(|(first, _), (next, _)| first.step < next.step).map(time).collect();
    functions.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    functions.truncate(count);
    functions.shrink_to_fit();
    functions
}

/// `functions` has the size and the time of each.
pub fn scaling(pass: &str, functions: impl Iterator<Item = (usize, f64)>) -> Scaling {
    let mut classes = BTreeMap::<u32, Vec<(usize, f64)>>::new();
    for (size, seconds) in functions.filter(|&(size, _)| size > 0) {
        classes.entry(size.ilog2()).or_default().push((size, seconds));
    }
    let class = |members: Vec<(usize, f64)>| {
        let mean = |of: fn(&(usize, f64)) -> f64| members.iter().map(of).sum::<f64>() / members.len() as f64;
        SizeClass {
            functions: members.len(),
            mean_instructions: mean(|member| member.0 as f64),
            mean_seconds: mean(|member| member.1),
        }
    };
    let sizes: Vec<SizeClass> = classes.into_values().map(class).collect();
    let points = sizes.iter().map(|class| (class.mean_instructions, class.mean_seconds));
    // The largest three classes decide: a quadratic term shows only there, and below them a fixed cost hides it.
    let fitted: Vec<_> =
        points.rev().filter(|&(size, seconds)| size >= SMALLEST_FITTED && seconds > 0.0).take(3).collect();
    let is_wide = fitted.first().zip(fitted.last()).is_some_and(|(largest, smallest)| largest.0 >= 3.0 * smallest.0);
    let exponent = is_wide.then(|| exponent(&fitted));
    Scaling {
        pass: pass.into(),
        sizes,
        exponent,
        is_beyond_linear: exponent.is_some_and(|exponent| exponent > LINEAR_UP_TO),
    }
}

/// From samples that were taken in pairs.
pub fn paired(rival: Rival, against: &str, phase: &str, ours: &[f64], theirs: &[f64]) -> Comparison {
    let estimate = |values: &[f64]| Estimate::of(values.iter().copied());
    let ratio = Estimate::of_ratios(ours, theirs);
    Comparison {
        rival,
        against: against.into(),
        phase: phase.into(),
        ours: estimate(ours),
        theirs: estimate(theirs),
        ratio,
        executed: None,
        verdict: None,
    }
}

#[test]
fn a_quadratic_term_is_flagged_once_it_matters() {
    let verdict = |largest: usize, time: fn(f64) -> f64| {
        let scaling = scaling("pass", (1..largest).map(|size| (size, time(size as f64))));
        scaling.exponent.map(|_| scaling.is_beyond_linear)
    };
    assert_eq!(verdict(4000, |size| 500.0 + size * size.ln()), Some(false));
    assert_eq!(verdict(4000, |size| 500.0 + size + size * size / 1000.0), Some(true));
    assert_eq!(verdict(100, |size| size * size), None);
}
