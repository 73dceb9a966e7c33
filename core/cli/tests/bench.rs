//! What `mirplug bench` reports. No test here depends on how long anything takes.

mod support;

use serde_json::{Value, json};
use support::{Scratch, llvm_folder};

const QUICK: &str = "mirplug bench --time 0.01 --samples 10";
const FOLD: &str = "-p si-fold-operands $F/kernels/gfx1100.mir";
const PAUSE: &str = "-l libonce.so -p 'faulty<how=none>' --triple=x86_64 in.mir";

fn results(scratch: &Scratch, flags: &str) -> Value {
    serde_json::from_str(&scratch.sh(&format!("{QUICK} --json {flags}")).success()).unwrap()
}

/// `libonce.so` and `libtwice.so` are two builds of one pass, and `in.mir` has functions of several sizes.
fn with_two_builds() -> Scratch {
    let scratch = Scratch::new();
    let function = |size| format!("---\nname: '<f{size}>'\nbody: |\n  bb.0:\n{}", "    NOOP\n".repeat(size));
    scratch.write("in.mir", &[200, 50, 400, 60].map(function).concat());
    scratch
        .sh("$BUILD_C $F/plugins/faulty.c -o libonce.so; $BUILD_C $F/plugins/faulty.c -DTWICE -o libtwice.so")
        .success();
    scratch
}

#[test]
fn each_iteration_gets_fresh_ir_and_each_phase_a_row() {
    let scratch = Scratch::new();
    let stats = scratch.sh(&format!("mirplug opt --stats {FOLD}")).err;
    let counts: Vec<u64> =
        stats.lines().take(2).map(|line| line.split_whitespace().next().unwrap().parse().unwrap()).collect();
    let results = results(&scratch, &format!("-p si-fold-operands {FOLD}"));
    let phases = results["files"][0]["phases"].as_array().unwrap();
    let names: Vec<_> = phases.iter().map(|phase| phase["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["read", "verify", "si-fold-operands", "si-fold-operands#2", "passes", "write", "total"]);
    assert_eq!(
        [&phases[2]["instructions_before"], &phases[2]["instructions_after"]],
        [&json!(counts[0]), &json!(counts[1])]
    );
    for phase in phases {
        let [low, median, high] = ["low", "median", "high"].map(|key| phase["seconds"][key].as_f64().unwrap());
        assert!(
            0.0 < low && low <= median && median <= high && phase["samples"].as_array().unwrap().len() == 10,
            "{phase}"
        );
    }
}

#[test]
fn scale_groups_functions_by_size_and_the_report_keeps_names_as_text() {
    let scratch = with_two_builds();
    let scaling = &results(&scratch, &format!("--scale --html report.html {PAUSE}"))["files"][0]["scaling"][0];
    let sizes: Vec<_> =
        scaling["sizes"].as_array().unwrap().iter().map(|class| class["mean_instructions"].as_f64().unwrap()).collect();
    assert!(sizes == [55.0, 200.0, 400.0] && scaling["exponent"].is_number(), "{scaling}");
    let html = scratch.sh("cat report.html").success();
    assert!(
        html.contains("<td>&lt;f400&gt;</td>") && html.contains("time grows as") && !html.contains("<how"),
        "{html}"
    );
    assert_eq!(html.matches("<svg").count(), 4);
}

#[test]
fn vs_runs_the_other_build() {
    let run = with_two_builds().sh(&format!("{QUICK} --vs libtwice.so {PAUSE}"));
    assert_eq!(run.err, "note: libtwice.so leaves 718 instructions, not 714\n");
    assert!(run.success().contains("Against libtwice.so"));
}

#[test]
fn fail_above_judges_against_a_baseline() {
    let scratch = with_two_builds();
    let against = |seconds: f64| {
        let mut saved = results(&scratch, PAUSE);
        for phase in saved["files"][0]["phases"].as_array_mut().unwrap() {
            phase["seconds"] = json!({"median": seconds, "low": seconds, "high": seconds});
        }
        scratch.write("base.json", &saved.to_string());
        scratch.sh(&format!("{QUICK} --baseline base.json --fail-above 5 --save-baseline next.json {PAUSE}"))
    };
    let run = against(1e-15);
    assert!(run.status == Some(1) && run.err.starts_with("error: in.mir: faulty takes "), "{}", run.err);
    assert!(!scratch.folder.path().join("next.json").exists());
    assert!(against(1e6).success().contains("times as fast") && scratch.folder.path().join("next.json").exists());
}

#[test]
fn a_comparison_that_would_mean_nothing_is_refused() {
    let scratch = Scratch::new();
    scratch.sh(&format!("{QUICK} --save-baseline base.json {FOLD}; cp $F/kernels/gfx1100.mir other.mir")).success();
    scratch.write("later.json", r#"{"format": 2}"#);
    for (flags, status, message) in [
        (format!("--baseline base.json -p dce {FOLD}"), 1, "was measured with `si-fold-operands`"),
        (format!("--baseline base.json {FOLD} other.mir"), 1, "has no results for other.mir"),
        (format!("--baseline later.json {FOLD}"), 1, "has format 2"),
        (format!("--baseline other.mir {FOLD}"), 1, "is no baseline"),
        (format!("--vs probe {FOLD}"), 2, "has none of the passes"),
        (format!("--fail-above 5 {FOLD}"), 2, "--baseline"),
    ] {
        let said = scratch.sh(&format!("{QUICK} {flags}")).failure(status);
        assert!(said.contains(message), "{said}");
    }
}

#[test]
fn serve_answers_each_request() {
    let answers = Scratch::new().sh(&format!("printf '1\\n3\\n' | mirplug bench --serve passes {FOLD}")).success();
    let numbers: Vec<u64> = answers.lines().map(|line| line.parse().unwrap()).collect();
    assert!(numbers.len() == 3 && !numbers.contains(&0), "{answers}");
}

#[test]
#[ignore = "it needs LLVM; .ci/run includes it"]
fn vs_llvm_times_the_process_and_the_pass() {
    let scratch = Scratch::new();
    for (input, tool) in [(FOLD, "llc"), ("-p scalarizer $F/vector/pieces.ll", "opt")] {
        let results = results(&scratch, &format!("--vs-llvm --llvm-bin {} {input}", llvm_folder().unwrap().display()));
        let comparisons = results["files"][0]["comparisons"].as_array().unwrap();
        assert_eq!([&comparisons[0]["phase"], &comparisons[1]["phase"]], ["whole process", "passes"]);
        assert!(comparisons[0]["against"].as_str().unwrap().ends_with(tool));
        assert!(
            comparisons[0]["ratio"]["median"].as_f64().unwrap() > 0.0
                && comparisons[1]["ours"]["median"].as_f64().unwrap() > 0.0,
            "{results}"
        );
    }
    assert!(
        scratch
            .sh(&format!("{QUICK} --vs-llvm -l probe -p survey --log=off $F/kernels/gfx1100.mir"))
            .err
            .contains("cannot run this pipeline")
    );
}
