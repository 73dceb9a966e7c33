//! Each pair in `fixtures/verdicts`, `NAME.a.ll` and `NAME.b.ll` or the same in `.mir`, must get a verdict that the
//! first file's `verdict:` line allows. An `llc:` line gives the target.

mod support;

use libtest_mimic::{Arguments, Failed, Trial};
use std::fs;
use support::{fixtures, mirplug};

fn header<'t>(text: &'t str, key: &str) -> Vec<&'t str> {
    let value = |line: &'t str| line.strip_prefix(['#', ';'])?.trim().strip_prefix(key)?.strip_prefix(':');
    text.lines().find_map(value).unwrap_or_default().split_whitespace().collect()
}

fn gets_its_verdict(before: &str, after: &str) -> Result<(), Failed> {
    let text = fs::read_to_string(fixtures().join(before))?;
    let (allowed, run) =
        (header(&text, "verdict"), mirplug(&[vec!["check", before, after], header(&text, "llc")].concat(), ""));
    // The first function is the one in question, and the others are there to be called.
    let found = run.out.lines().next().and_then(|line| line.split(": ").nth(1));
    if found.is_some_and(|verdict| allowed.contains(&verdict)) {
        Ok(())
    } else {
        Err(format!("wanted {}\n{}{}", allowed.join(" "), run.out, run.err).into())
    }
}

fn find(folder: &str, trials: &mut Vec<Trial>) {
    for entry in fs::read_dir(fixtures().join(folder)).expect("the folder exists").flatten() {
        let path = format!("{folder}/{}", entry.file_name().display());
        if entry.path().is_dir() {
            find(&path, trials);
        } else if let Some((name, extension @ ("ll" | "mir"))) = path.rsplit_once(".a.") {
            let after = format!("{name}.b.{extension}");
            trials.push(Trial::test(path.clone(), move || gets_its_verdict(&path, &after)));
        }
    }
}

fn main() {
    let mut trials = Vec::new();
    find("verdicts", &mut trials);
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
