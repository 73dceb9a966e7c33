//! Results as tables, for the terminal and for the HTML report.

use super::results::{Comparison, Executed, File, Results, Scaling};
use crate::measure::statistics::Estimate;
use crate::measure::table::{Table, duration};

pub fn of(file: &File) -> Vec<Table> {
    let samples = file.phases.first().map_or(0, |phase| phase.samples.len());
    let title = format!(
        "{}: {} functions, {} instructions; {samples} samples of {} iterations",
        file.label(),
        file.functions,
        file.instructions,
        file.iterations
    );
    let phases = file.phases.iter().map(|phase| {
        let Estimate { median, low, high } = phase.seconds;
        let rate = format!("{:.2} M", phase.instructions_per_second / 1e6);
        let [before, after] = [phase.instructions_before, phase.instructions_after].map(|count| count.to_string());
        [phase.name.clone(), duration(median), format!("{} to {}", duration(low), duration(high)), rate, before, after]
    });
    let functions = file.slowest_functions.iter().map(|function| {
        let name: String = function.name.chars().map(|letter| if letter.is_control() { '?' } else { letter }).collect();
        [name, duration(function.seconds), function.instructions.to_string()]
    });
    let executed = file.phases.iter().filter_map(|phase| Some((&*phase.name, phase.executed?)));
    let memory = file.peak_bytes.map(|bytes| [file.label().to_owned(), megabytes(bytes)]);
    let tables = [
        Table::new(title, ["phase", "median", "95% interval", "instructions/s", "before", "after"], phases),
        counts(executed, file.instructions),
        Table::new("Slowest functions, in the passes", ["function", "median", "instructions"], functions),
        Table::new("Memory of the whole process", ["file", "peak"], memory.into_iter()),
    ];
    let rivals = file.comparisons.chunk_by(|first, next| first.rival == next.rival).flat_map(|all| {
        [
            comparisons(all),
            compared_counts(&all[0].against, all.iter().filter_map(|it| Some((&*it.phase, it.executed?)))),
        ]
    });
    tables.into_iter().chain(rivals).filter(has_rows).chain(file.scaling.iter().map(scaling)).collect()
}

/// The sums over a run's files, and the `slowest` of those. There are none for a single file.
pub fn of_all(results: &Results, slowest: usize) -> Vec<Table> {
    let Some(all) = &results.overall else { return Vec::new() };
    let memory = all.peak_bytes.map(|bytes| format!("; peak memory {}", megabytes(bytes))).unwrap_or_default();
    let title =
        format!("In all: {}; {} functions, {} instructions{memory}", all.tally, all.functions, all.instructions);
    let phases = all.phases.iter().map(|phase| {
        let [before, after] = [phase.instructions_before, phase.instructions_after].map(|count| count.to_string());
        [phase.name.clone(), duration(phase.seconds), before, after]
    });
    let in_passes = |file: &File| file.phases.iter().filter(|it| it.is_pass).map(|it| it.seconds.median).sum::<f64>();
    let mut files = Vec::from_iter(&results.files);
    files.sort_by(|a, b| in_passes(b).total_cmp(&in_passes(a)));
    let files = files.into_iter().take(slowest).map(|file| {
        let memory = file.peak_bytes.map(megabytes).unwrap_or_default();
        [file.label().to_owned(), duration(in_passes(file)), file.instructions.to_string(), memory]
    });
    let tables = [
        Table::new(title, ["phase", "sum of medians", "before", "after"], phases),
        counts(all.phases.iter().filter_map(|phase| Some((&*phase.name, phase.executed?))), all.instructions),
        Table::new("Slowest files, in the passes", ["file", "median", "instructions", "peak memory"], files),
    ];
    let rivals = all.comparisons.chunk_by(|first, next| first.against == next.against).flat_map(|sums| {
        let rows = sums.iter().map(|sum| {
            [sum.phase.clone(), duration(sum.ours), duration(sum.theirs), format!("{:.3}", sum.ours / sum.theirs)]
        });
        let (against, executed) = (&sums[0].against, sums.iter().filter_map(|it| Some((&*it.phase, it.executed?))));
        let times = Table::new(format!("In all, against {against}"), ["phase", "this", "that", "this/that"], rows);
        [times, compared_counts(against, executed)]
    });
    tables.into_iter().chain(rivals).filter(has_rows).collect()
}

fn has_rows(table: &Table) -> bool {
    table.rows.len() > 1
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

/// `size` is how many instructions the input has.
fn counts<'a>(phases: impl Iterator<Item = (&'a str, u64)>, size: usize) -> Table {
    let each = |count| format!("{:.0}", count as f64 / size.max(1) as f64);
    let rows = phases.map(|(phase, count)| [phase.to_owned(), count.to_string(), each(count)]);
    Table::new("Instructions executed", ["phase", "count", "for each of the input's"], rows)
}

fn compared_counts<'a>(against: &str, phases: impl Iterator<Item = (&'a str, Executed)>) -> Table {
    let rows = phases.map(|(phase, executed)| {
        let change = format!("{:+.2}%", 100.0 * executed.ratio() - 100.0);
        [phase.to_owned(), executed.ours.to_string(), executed.theirs.to_string(), change]
    });
    Table::new(format!("Instructions executed, against {against}"), ["phase", "this", "that", "change"], rows)
}

fn comparisons(all: &[Comparison]) -> Table {
    let rows = all.iter().map(|comparison| {
        let Estimate { median, low, high } = comparison.ratio;
        let verdict = match median {
            _ if low <= 1.0 && 1.0 <= high => "no clear difference".into(),
            ..0.5 => format!("{:.1} times as fast", 1.0 / median),
            ..1.0 => format!("{:.1}% less time", 100.0 - 100.0 * median),
            _ => format!("{:.1}% more time", 100.0 * median - 100.0),
        };
        let [ours, theirs] = [comparison.ours, comparison.theirs].map(|estimate| duration(estimate.median));
        [comparison.phase.clone(), ours, theirs, format!("{median:.3}"), format!("{low:.3} to {high:.3}"), verdict]
    });
    Table::new(format!("Against {}", all[0].against), ["phase", "this", "that", "this/that", "95% interval", ""], rows)
}

fn scaling(scaling: &Scaling) -> Table {
    let growth = match scaling.exponent {
        None => "telling its growth needs functions of 32 instructions or more, and some four times as large".into(),
        Some(exponent) if scaling.is_beyond_linear => {
            format!("time grows as size^{exponent:.2}, which is BEYOND LINEAR")
        }
        Some(exponent) => format!("time grows as size^{exponent:.2}"),
    };
    let rows = scaling.sizes.iter().map(|class| {
        let each = duration(class.mean_seconds / class.mean_instructions);
        [format!("{:.0}", class.mean_instructions), class.functions.to_string(), duration(class.mean_seconds), each]
    });
    Table::new(
        format!("{}: {growth}", scaling.pass),
        ["mean size", "functions", "mean time", "for each instruction"],
        rows,
    )
}
