//! `cargo bench` times the pass with criterion. `llc -stop-after=livedebugvalues x.ll -o x.mir` makes real input.

use criterion::Criterion;
use mirplug_sdk::bench::Subject;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let subject = Subject::new("@NAME@", "tests/increments.mir").this_library("@LIBRARY@").flag("--triple=x86_64");
    mirplug_sdk::bench!(criterion, subject);
    criterion.final_summary();
}
