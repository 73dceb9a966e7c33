//! `--fail-above` and `--fail-hurt`.

use super::measures::Measure;
use super::results::{Results, Total};
use super::tables::amount;
use crate::args::{Compare, Limit};
use crate::failure::say;

/// What goes beyond its limit.
pub fn breaches(args: &Compare, results: &Results) -> Vec<String> {
    let totals =
        args.fail_above.iter().filter_map(|&limit| judge(results, limit, |total| above(args, results, limit, total)));
    let counts = args.fail_hurt.iter().filter_map(|&limit| judge(results, limit, |total| hurt(limit, total)));
    totals.chain(counts).collect()
}

fn judge(results: &Results, limit: Limit, breach: impl Fn(&Total) -> Option<String>) -> Option<String> {
    // A gate must not pass because it has nothing to look at.
    let said = results.totals.get(&limit.measure).map_or(Some("no input has this measure".into()), breach)?;
    Some(format!("{}: {said}", limit.measure.name()))
}

fn above(args: &Compare, results: &Results, Limit { measure, most }: Limit, total: &Total) -> Option<String> {
    let [before, after] = [total.before, total.after].map(|value| amount(measure, value));
    let breach = format!("{before} became {after}; {most}% worse is allowed");
    let Some(run) = results.run.as_ref().filter(|_| measure == Measure::RunSeconds) else {
        return (100.0 * measure.harm(total.before, total.after) > most * total.before).then_some(breach);
    };
    let [low, high] = [run.wall.ratio.low, run.wall.ratio.high].map(|ratio| 100.0 * ratio - 100.0);
    if low > most || high <= most {
        return (low > most).then_some(breach);
    }
    let doubt = format!(
        "inconclusive: the change is between {low:+.1}% and {high:+.1}%, and {most}% is allowed; raise `--pairs`"
    );
    if !args.strict {
        say(&format!("warning: {}: {doubt}", measure.name()));
    }
    args.strict.then_some(doubt)
}

fn hurt(Limit { measure, most }: Limit, total: &Total) -> Option<String> {
    if measure == Measure::CompileSeconds {
        return Some("no file counts as hurt by one timing; use `--fail-above`".into());
    }
    (total.hurt as f64 > most).then(|| format!("{} hurt; {most} may be", total.hurt))
}
