//! Each small fixture, with seeded mistakes. `MISTAKES` sets how many for each.

use mirplug_fuzz::{assert_is_handled, mutate};
use std::fs;
use std::path::{Path, PathBuf};

const LARGEST_FIXTURE: u64 = 8 << 10;

fn fixtures(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().flat_map(|path| if path.is_dir() { fixtures(&path) } else { vec![path] }).collect()
}

fn try_mistakes(extension: &str, usual_count: u64) {
    let count = std::env::var("MISTAKES").map_or(usual_count, |count| count.parse().unwrap());
    let (mut tried, mut accepted) = (0, 0);
    for path in fixtures(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures")) {
        let is_wanted =
            path.extension() == Some(extension.as_ref()) && path.metadata().unwrap().len() <= LARGEST_FIXTURE;
        let Some(text) = is_wanted.then(|| fs::read_to_string(&path).ok()).flatten() else { continue };
        for changed in (0..count).map(|seed| mutate(&text, seed)).chain([text.clone()]) {
            let name = format!("input.{extension}");
            let outcome = std::panic::catch_unwind(|| assert_is_handled(&name, changed.as_bytes()));
            accepted += u32::from(outcome.unwrap_or_else(|_| panic!("from {}:\n{changed}", path.display())));
            tried += 1;
        }
    }
    assert!(tried > 500 && (tried / 10..tried * 9 / 10).contains(&accepted), "{accepted} of {tried} were accepted");
}

#[test]
fn no_mistake_in_mir_causes_a_panic() {
    try_mistakes("mir", 25);
}

#[test]
fn no_mistake_in_llvm_ir_causes_a_panic() {
    try_mistakes("ll", 100);
}

#[test]
fn a_wrong_alignment_does_not_reach_a_load_that_a_pass_makes() {
    let call = "call <2 x i8> @llvm.vp.load.v2i8.p0(ptr align 9 %p, <2 x i1> splat (i1 true), i32 2)";
    let text = format!("define <2 x i8> @f(ptr %p) {{\n  %v = {call}\n  ret <2 x i8> %v\n}}\n");
    assert!(assert_is_handled("input.ll", text.as_bytes()));
}
