//! Each pair in `fixtures/verdicts`, `NAME.a.ll` and `NAME.b.ll` or the same in `.mir`, must get a verdict that the
//! first file's `verdict:` line allows. An `llc:` line gives the target. Those in `machine` need llc and qemu.

mod support;

use libtest_mimic::{Arguments, Failed, Trial};
use std::fs;
use support::{Scratch, fixtures, llvm_folder, mirplug};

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

fn has_machine() -> bool {
    let has_qemu = ["qemu-aarch64", "qemu-riscv64"].iter().all(|name| mirplug_bridge::on_path(name.as_ref()).is_some());
    std::env::var_os("MIRPLUG_LLVM_BIN").is_some() || (llvm_folder().is_some() && has_qemu)
}

fn missing_qemu_is_named() -> Result<(), Failed> {
    let pair = ["a", "b"].map(|side| format!("$F/verdicts/machine/doubling-in-a-loop.{side}.mir")).join(" ");
    let said = Scratch::new().sh(&format!("PATH=$L mirplug check --triple=riscv64-linux-gnu {pair}")).success();
    let package = if llvm_folder().is_some() { "qemu-user" } else { "llvm-22" };
    if said.starts_with("f: unknown") && said.contains(package) { Ok(()) } else { Err(said.into()) }
}

fn find(folder: &str, trials: &mut Vec<Trial>) {
    for entry in fs::read_dir(fixtures().join(folder)).expect("the folder exists").flatten() {
        let path = format!("{folder}/{}", entry.file_name().display());
        if entry.path().is_dir() {
            find(&path, trials);
        } else if let Some((name, extension @ ("ll" | "mir"))) = path.rsplit_once(".a.") {
            let after = format!("{name}.b.{extension}");
            let is_ignored = folder.ends_with("machine") && !has_machine();
            trials
                .push(Trial::test(path.clone(), move || gets_its_verdict(&path, &after)).with_ignored_flag(is_ignored));
        }
    }
}

fn main() {
    let mut trials = vec![Trial::test("missing_qemu_is_named", missing_qemu_is_named)];
    find("verdicts", &mut trials);
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
