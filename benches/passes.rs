//! Each phase and stock pass under criterion, through the harness that the SDK gives to plugin authors.
//!
//! It runs on fixtures, and also on the real corpus once `make-corpus.sh` has made that.

mod mirror;

use criterion::{BatchSize, Criterion};
use mirplug_host::Registry;
use mirplug_sdk::bench::Subject;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// Builds mirplug and its libraries as this benchmark was built, and gives their folder.
fn build() -> PathBuf {
    let profile = if cfg!(debug_assertions) { "dev" } else { "release" };
    let status = Command::new(env!("CARGO")).args(["build", "--quiet", "--workspace", "--profile", profile]).status();
    assert!(status.is_ok_and(|status| status.success()), "mirplug does not build");
    std::env::current_exe()
        .ok()
        .and_then(|benchmark| Some(benchmark.ancestors().nth(2)?.to_owned()))
        .expect("it is in `deps`")
}

fn inputs(fixture: &str, corpus: &str) -> impl Iterator<Item = PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    // `cargo test` only sees that each benchmark runs.
    let real = Some(root.join("target/corpus").join(corpus)).filter(|path| path.exists() && !cfg!(debug_assertions));
    [root.join("fixtures").join(fixture)].into_iter().chain(real)
}

fn main() {
    let (built, scratch) = (build(), tempfile::tempdir().expect("there is room for a folder"));
    let criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_secs(1))
        .measurement_time(Duration::from_secs(3));
    let mut criterion = criterion.configure_from_args();
    let subject = |pipeline: &str, input: &Path| Subject::new(pipeline, input).program(built.join("mirplug"));

    // With no library beside it, the binary uses its built-in passes.
    let alone = scratch.path().join("mirplug");
    fs::copy(built.join("mirplug"), &alone).expect("the binary can be copied");
    for input in inputs("kernels/gfx1100.mir", "fold.mir") {
        for phase in ["read", "verify", "write"] {
            mirplug_sdk::bench!(criterion, subject("none", &input).phase(phase).named(phase));
        }
        mirplug_sdk::bench!(criterion, subject("si-fold-operands", &input).named("fold, dynamic"));
        mirplug_sdk::bench!(criterion, subject("si-fold-operands", &input).program(&alone).named("fold, static"));
    }
    for input in inputs("vector/pieces.ll", "vectors.ll") {
        for phase in ["read", "verify", "write"] {
            mirplug_sdk::bench!(criterion, subject("none", &input).phase(phase).named(phase));
        }
        mirplug_sdk::bench!(criterion, subject("scalarizer", &input));
        let nvptx = subject("nvptx-expand", &input).flag("--triple=nvptx64-nvidia-cuda").flag("--cpu=sm_90");
        mirplug_sdk::bench!(criterion, nvptx.named("legalize loop of nvptx-expand"));
    }
    for input in inputs("vector/fold-edges.ll", "vectors.ll") {
        mirplug_sdk::bench!(criterion, subject("const-fold", &input));
    }
    for input in inputs("sdk/peephole-x86.mir", "stb-ssa.mir") {
        let peephole = subject("peephole", &input).flag("-lpeephole").flag("--triple=x86_64");
        mirplug_sdk::bench!(criterion, peephole.named("rule driver of peephole"));
    }
    for input in inputs("vector/pieces.ll", "stb.ll") {
        mirror::bench(&mut criterion, &built.join("mirplug"), &input);
    }

    // A library is never unloaded, so each load needs a copy of its own, and there must not be many.
    let mut criterion = criterion.warm_up_time(Duration::from_millis(20)).measurement_time(Duration::from_millis(100));
    let mut copies = (0..).map(|number| scratch.path().join(format!("lib{number}.so")));
    criterion.bench_function("load a plugin", |bencher| {
        let copy = || {
            copies
                .next()
                .filter(|path| fs::copy(built.join("libsi_fold_operands.so"), path).is_ok())
                .expect("it can be copied")
        };
        bencher.iter_batched(copy, |path| Registry::default().load(&path).expect("it loads"), BatchSize::PerIteration);
    });
    criterion.final_summary();
}
