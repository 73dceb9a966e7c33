//! Results as tables, for the terminal and for the page.

use super::measures::Measure;
use super::results::{Change, Results, RunTime, Sides, Timed};
use crate::measure::table::{Table, duration};

/// A longer name would push its figures off a terminal.
const LONGEST_NAME: usize = 60;

pub fn amount(measure: Measure, value: f64) -> String {
    if measure.is_time() { duration(value) } else { value.to_string() }
}

pub fn percent(before: f64, after: f64) -> String {
    match () {
        () if before == after => String::new(),
        () if before == 0.0 => "new".into(),
        () => format!("{:+.2}%", 100.0 * (after - before) / before),
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn totals(results: &Results) -> Option<Table> {
    let functions = results.files.iter().map(|file| file.functions.len()).sum();
    let mut title = format!("{} in {}", counted(functions, "function"), counted(results.files.len(), "module"));
    let cached = results.files.iter().filter(|file| file.is_cached).count();
    for (count, what) in [
        (cached, "cached on the plain side"),
        (results.skipped.len(), "more for other targets"),
        (results.failures.len(), "more failed"),
    ] {
        title.extend((count > 0).then(|| format!("; {count} {what}")));
    }
    let rows =
        results.totals.iter().filter(|(measure, _)| **measure != Measure::RunSeconds).map(|(&measure, total)| {
            let [before, after] = [total.before, total.after].map(|value| amount(measure, value));
            let [helped, hurt] = [total.helped, total.hurt]
                .map(|count| if measure.is_time() { String::new() } else { count.to_string() });
            [measure.name(), before, after, percent(total.before, total.after), helped, hurt]
        });
    (!results.files.is_empty())
        .then(|| Table::new(title, ["measure", "before", "after", "change", "helped", "hurt"], rows))
}

/// The best and the worst of each measure.
pub fn extremes(results: &Results) -> impl Iterator<Item = Table> {
    let tables = results.totals.iter().map(|(measure, total)| {
        let row = |(rank, change): (&str, &Change)| {
            let name = change.function.as_ref().unwrap_or(&change.file);
            let short = &name[..name.floor_char_boundary(LONGEST_NAME)];
            let mut label = format!("{rank:5} {short}{}", if short == name { "" } else { "..." });
            label
                .extend((results.files.len() > 1 && change.function.is_some()).then(|| format!(" in {}", change.file)));
            let Sides { before, after } = change.values;
            [label, before.to_string(), after.to_string(), percent(before as f64, after as f64)]
        };
        let rows =
            total.best.iter().map(|change| ("best", change)).chain(total.worst.iter().map(|change| ("worst", change)));
        Table::new(measure.name(), ["", "before", "after", "change"], rows.map(row))
    });
    tables.filter(|table| table.rows.len() > 1)
}

pub fn run_time(run: &RunTime) -> Table {
    let row = |(name, Timed { seconds, ratio, .. }): (&str, &Timed)| {
        let [median, low, high] =
            [ratio.median, ratio.low, ratio.high].map(|ratio| format!("{:+.1}%", 100.0 * ratio - 100.0));
        let verdict = match () {
            () if ratio.low > 1.0 => "slower",
            () if ratio.high < 1.0 => "faster",
            () => "no clear difference",
        };
        [
            name.into(),
            duration(seconds.before.median),
            duration(seconds.after.median),
            median,
            format!("{low} to {high}"),
            verdict.into(),
        ]
    };
    let Sides { before, after } = run.build_seconds;
    let build = ["build, once".into(), duration(before), duration(after), String::new(), String::new(), String::new()];
    let title = format!("Run time over {} pairs; the outputs agree", run.wall.samples.before.len());
    let rows = [("wall", &run.wall), ("CPU", &run.cpu)].map(row).into_iter().chain([build]);
    Table::new(title, ["", "before", "after", "change", "95% interval", ""], rows)
}
