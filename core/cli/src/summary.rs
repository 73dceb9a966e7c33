//! The tables of `--stats` and `--time-passes`.

use crate::args::Run;
use crate::failure::say;
use mirplug_host::{Report, Verdicts};
use std::time::Duration;

pub fn show(asked: &Run, report: &Report) {
    crate::faults::recount(report);
    if asked.stats {
        say(&counters(report));
    }
    if asked.stats && asked.check {
        say(&verdicts(report.verdicts));
    }
    if asked.time_passes {
        say(&timings(report));
    }
}

fn counters(report: &Report) -> String {
    let totals = format!(
        "{:>10}  instructions read\n{:>10}  instructions written\n",
        report.instructions_in, report.instructions_out
    );
    let lines = report.counters.iter().map(|((pass, counter), total)| format!("{total:>10}  {pass}: {counter}\n"));
    lines.fold(totals, |table, line| table + &line)
}

fn verdicts(Verdicts { equivalent, tested, different, unknown, .. }: Verdicts) -> String {
    let rows = [(equivalent, "equivalent"), (tested, "tested"), (different, "different"), (unknown, "unknown")];
    rows.map(|(total, verdict)| format!("{total:>10}  changes checked: {verdict}\n")).concat()
}

fn timings(report: &Report) -> String {
    let total: Duration = report.timings.iter().map(|timing| timing.elapsed).sum();
    let line = |phase: &str, elapsed: Duration| {
        let share = 100.0 * elapsed.div_duration_f64(total.max(Duration::from_nanos(1)));
        format!("{:>10.3} ms {share:>5.1}%  {phase}\n", elapsed.as_secs_f64() * 1e3)
    };
    let phases: String = report.timings.iter().map(|timing| line(timing.phase, timing.elapsed)).collect();
    phases + &line("total, over all threads", total)
}
