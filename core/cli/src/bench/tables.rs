//! Results as tables, for the terminal and for the HTML report.

use super::results::{Comparison, File, Scaling};
use crate::measure::statistics::Estimate;
use crate::measure::table::{Table, duration};

pub fn of(file: &File) -> Vec<Table> {
    let samples = file.phases.first().map_or(0, |phase| phase.samples.len());
    let title = format!(
        "{}: {} functions, {} instructions; {samples} samples of {} iterations",
        file.name, file.functions, file.instructions, file.iterations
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
    let tables = [
        Table::new(title, ["phase", "median", "95% interval", "instructions/s", "before", "after"], phases),
        Table::new("Slowest functions, in the passes", ["function", "median", "instructions"], functions),
    ];
    let rivals = file.comparisons.chunk_by(|first, next| first.rival == next.rival).map(comparisons);
    tables
        .into_iter()
        .filter(|table| table.rows.len() > 1)
        .chain(rivals)
        .chain(file.scaling.iter().map(scaling))
        .collect()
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
