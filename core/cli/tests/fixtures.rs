//! The file tests. `fixtures/README.md` describes them.

mod support;

use libtest_mimic::{Arguments, Failed, Trial};
use std::fs;
use support::{Run, fixtures, lli, llvm, llvm_folder, mirplug};

/// The clean file that each one in `text/resaved` is another saving of.
const RESAVED_FROM: &str = "text/typed/21-a64-memory-operands.mir";

#[derive(Clone)]
struct Fixture {
    path: String,
    /// The file whose header lines and expected result apply.
    model: String,
    text: String,
}

impl Fixture {
    fn new(path: String) -> Self {
        let model = if path.starts_with("text/resaved") { RESAVED_FROM.to_owned() } else { path.clone() };
        Self { text: fs::read_to_string(fixtures().join(&model)).expect("a fixture is text"), path, model }
    }

    fn header(&self, key: &str) -> Vec<&str> {
        let line = self
            .text
            .lines()
            .find_map(|line| line.strip_prefix(['#', ';'])?.trim().strip_prefix(key)?.strip_prefix(':'));
        line.unwrap_or_default().split_whitespace().collect()
    }

    fn run(&self) -> Run {
        let passes = self.header("pass").concat();
        let loads = self.header("load").into_iter().flat_map(|name| ["-l", name]).collect();
        mirplug(&[vec!["opt", &self.path, "-p", &passes], self.header("target"), loads].concat(), "")
    }

    fn is_refused(&self) -> bool {
        !self.header("fails").is_empty()
    }

    fn matches_expected(&self) -> Result<(), Failed> {
        if self.path == self.model {
            let bless = std::env::var_os("BLESS").map(|_| "--bless");
            let run = mirplug(&["test", &self.path].into_iter().chain(bless).collect::<Vec<_>>(), "");
            return if run.status == Some(0) { Ok(()) } else { Err((run.out + &run.err).into()) };
        }
        // A file saved another way keeps its own spaces where they do not matter.
        let (found, expected) =
            (self.run().success(), fs::read_to_string(fixtures().join(format!("{}.expected", self.model)))?);
        assert_eq!(Vec::from_iter(found.split_whitespace()), Vec::from_iter(expected.split_whitespace()));
        Ok(())
    }

    fn llc(&self, mir: &str) -> Run {
        llvm(
            "llc",
            &[&["-x", "mir", "-run-pass=none", "-verify-machineinstrs", "-o", "-"], &self.header("target")[..]]
                .concat(),
            mir,
        )
    }

    /// LLVM must take our output, and a `main` in it must return 0.
    fn satisfies_opt(&self) -> Result<(), Failed> {
        let ours = self.run().success();
        llvm("opt", &["-passes=verify", "-disable-output"], &ours).success();
        if ours.contains("@main(") {
            lli(&ours).success();
        }
        if !self.header("CHECK").is_empty() || !self.header("CHECK-COUNT-2").is_empty() {
            llvm(
                "FileCheck",
                &[&self.path],
                &ours.lines().filter(|line| !line.starts_with(';')).collect::<Vec<_>>().join("\n"),
            )
            .success();
        }
        Ok(())
    }

    /// llc must take our output; with no pass, it must mean to llc what the input does.
    fn satisfies_llvm(&self) -> Result<(), Failed> {
        if self.path.ends_with(".ll") {
            return self.satisfies_opt();
        }
        let ours = self.llc(&self.run().success());
        if self.header("pass") == ["none"] && !self.path.starts_with("text/unreadable") {
            let theirs = self.llc(&self.text);
            assert_eq!(ours.status, theirs.status, "{}", ours.err);
            assert_eq!(meaning(&ours.out), meaning(&theirs.out));
        } else if self.header("CHECK").is_empty() {
            ours.success();
        } else {
            llvm("FileCheck", &[&self.path], &ours.success()).success();
        }
        Ok(())
    }
}

/// llc prints a function's own metadata by heap address, and in that order.
fn meaning(mir: &str) -> Vec<&str> {
    let lines = mir.lines().filter(|line| !line.starts_with("  - '"));
    lines.flat_map(str::split_whitespace).filter(|word| !word.contains("<0x")).collect()
}

fn find(folder: &str, found: &mut Vec<Fixture>) {
    for entry in fs::read_dir(fixtures().join(folder)).expect("the folder exists").flatten() {
        let path = format!("{folder}/{}", entry.file_name().display());
        if entry.path().is_dir() {
            find(&path, found);
        } else if path.ends_with(".mir") || path.ends_with(".ll") {
            found.push(Fixture::new(path));
        }
    }
}

fn main() {
    let mut found = Vec::new();
    ["text", "verify", "fold", "ir", "vector", "sdk"].into_iter().for_each(|folder| find(folder, &mut found));
    found.sort_by(|a, b| a.path.cmp(&b.path));
    let mut trials = Vec::new();
    for fixture in found {
        if !fixture.is_refused() {
            let fixture = fixture.clone();
            let trial = Trial::test(format!("llvm::{}", fixture.path), move || fixture.satisfies_llvm());
            trials.push(trial.with_ignored_flag(llvm_folder().is_none()));
        }
        trials.push(Trial::test(fixture.path.clone(), move || fixture.matches_expected()));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
