//! What `mirplug bench` reports. No test here judges a real pass's speed: the slow pass is slow on purpose, by a
//! factor that no noise can hide.

mod support;

use serde_json::{Value, json};
use support::{Scratch, llvm_folder};

const QUICK: &str = "mirplug bench --time 0.01 --samples 10";
const FOLD: &str = "-p si-fold-operands $F/kernels/gfx1100.mir";
const SLOW: &str = "-p 'faulty<how=slow>' --triple=x86_64 in.mir";

fn results(scratch: &Scratch, flags: &str) -> Value {
    serde_json::from_str(&scratch.sh(&format!("{QUICK} --json {flags}")).success()).unwrap()
}

/// `libslow.so` and `libslower.so` have one quadratic pass, and `in.mir` functions of several sizes.
fn with_slow_passes() -> Scratch {
    let scratch = Scratch::new();
    let function = |size| format!("---\nname: '<f{size}>'\nbody: |\n  bb.0:\n{}", "    NOOP\n".repeat(size));
    scratch.write("in.mir", &[200, 50, 400, 100].map(function).concat());
    scratch.sh("$BUILD_C $F/plugins/faulty.c -DSLOWNESS=4 -o libslow.so; $BUILD_C $F/plugins/faulty.c -DSLOWNESS=200 -o libslower.so").success();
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
fn scale_flags_a_quadratic_pass_and_the_report_keeps_names_as_text() {
    let scratch = with_slow_passes();
    let file = &results(&scratch, &format!("-l libslow.so --scale --html report.html {SLOW}"))["files"][0];
    assert_eq!(
        (&file["scaling"][0]["is_beyond_linear"], &file["slowest_functions"][0]["name"]),
        (&json!(true), &json!("<f400>"))
    );
    let html = scratch.sh("cat report.html").success();
    assert!(
        html.contains("<td>&lt;f400&gt;</td>") && html.contains("BEYOND LINEAR") && !html.contains("<how"),
        "{html}"
    );
    assert_eq!(html.matches("<svg").count(), 4);
}

#[test]
fn fail_above_judges_against_another_build_or_a_baseline() {
    let scratch = with_slow_passes();
    let bench = |flags: &str| scratch.sh(&format!("{QUICK} {flags} {SLOW}"));
    assert!(
        bench("-l libslow.so --vs libslower.so --fail-above 5 --save-baseline base.json")
            .success()
            .contains("times as fast")
    );
    for rival in ["--vs libslow.so", "--baseline base.json"] {
        let run = bench(&format!("-l libslower.so {rival} --fail-above 100 --save-baseline worse.json"));
        assert!(run.status == Some(1) && run.err.starts_with("error: in.mir: faulty takes "), "{}", run.err);
    }
    assert!(!scratch.folder.path().join("worse.json").exists());
    bench("-l libslower.so --baseline base.json --fail-above 1000000").success();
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
        let [process, passes] = [0, 1].map(|row| comparisons[row]["theirs"]["median"].as_f64().unwrap());
        assert!(passes < process, "{results}");
    }
    assert!(
        scratch
            .sh(&format!("{QUICK} --vs-llvm -l probe -p survey --log=off $F/kernels/gfx1100.mir"))
            .err
            .contains("cannot run this pipeline")
    );
}
