//! `mirplug bench`: counts, the gate and baselines. No test here depends on how long anything takes.

mod support;

use serde_json::{Value, json};
use support::Scratch;

const BENCH: &str = "mirplug bench --time 0.01 -p effort --triple=x86_64";
const COUNT: &str = "--count --counter callgrind";

/// `old.so` and `new.so` are builds of one pass, of which the second does 2% more work.
fn with_two_builds() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in.mir", &format!("---\nname: f\nbody: |\n  bb.0:\n{}", "    NOOP\n".repeat(50)));
    let build = |rounds, name| format!("$BUILD_C $F/plugins/effort.c -DROUNDS={rounds} -o {name}.so");
    scratch.sh(&format!("{}; {}", build(5000, "old"), build(5100, "new"))).success();
    scratch
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn phase<'a>(results: &'a Value, name: &str) -> &'a Value {
    results["files"][0]["phases"].as_array().unwrap().iter().find(|phase| phase["name"] == name).unwrap()
}

#[test]
#[ignore = "it needs valgrind; .ci/run includes it"]
fn counts_catch_two_percent_and_pass_an_unchanged_build() {
    let scratch = with_two_builds();
    let gate = |flags: &str| scratch.sh(&format!("{BENCH} {COUNT} --fail-above 1 --strict {flags} in.mir"));
    scratch.sh(&format!("{BENCH} {COUNT} -l old.so --save-baseline base.json in.mir")).success();
    assert!(gate("-l old.so --baseline base.json").success().contains("Instructions executed, against base.json"));
    for rival in ["--baseline base.json", "--vs old.so"] {
        let run = gate(&format!("-l new.so --json {rival}"));
        assert!(run.status == Some(1) && run.err.starts_with("error: in.mir: effort executes "), "{}", run.err);
        let results = parse(&run.out);
        let comparisons = results["files"][0]["comparisons"].as_array().unwrap();
        let counts = &comparisons.iter().find(|comparison| comparison["phase"] == "effort").unwrap()["executed"];
        let ratio = counts["ours"].as_f64().unwrap() / counts["theirs"].as_f64().unwrap();
        assert!((1.019..1.021).contains(&ratio), "{counts}");
    }
}

#[test]
#[ignore = "it needs valgrind; .ci/run includes it"]
fn a_profile_holds_the_passes_of_all_files_and_nothing_else() {
    let scratch = with_two_builds();
    let flags = "-l old.so -p dce --json --profile out.callgrind in.mir - <in.mir";
    let results = parse(&scratch.sh(&format!("{BENCH} {COUNT} {flags}")).success());
    let count = |name| phase(&results, name)["executed"].as_f64().unwrap();
    assert!(count("effort") > 50.0 * 5000.0 && count("dce") > 0.0 && count("dce") < count("effort"), "{results}");
    assert_eq!(count("total"), ["read", "verify", "effort", "dce", "write"].map(count).iter().sum::<f64>());

    let shown = scratch.sh("callgrind_annotate --auto=no --threshold=100 out.callgrind");
    assert_eq!(shown.err, "");
    let cost = |words: &str| -> f64 {
        let line = shown.out.lines().find(|line| line.contains(words)).unwrap();
        line.split_whitespace().next().unwrap().replace(',', "").parse().unwrap()
    };
    assert!((cost("PROGRAM TOTALS") / (2.0 * count("passes")) - 1.0).abs() < 0.002, "{}", shown.out);
    assert!(cost("old.so]") > 1.9 * count("effort") && !shown.out.contains("mirplug_text::mir::read"), "{}", shown.out);
}

#[test]
#[ignore = "it needs valgrind; .ci/run includes it"]
fn counts_are_compared_only_with_those_of_the_same_counter() {
    let scratch = with_two_builds();
    let mut saved = parse(&scratch.sh(&format!("{BENCH} -l old.so --json in.mir")).success());
    let refusal = |saved: &Value| {
        scratch.write("base.json", &saved.to_string());
        scratch.sh(&format!("{BENCH} {COUNT} -l old.so --baseline base.json in.mir")).failure(1)
    };
    assert!(refusal(&saved).contains("has no counts of instructions"));
    saved["counter"] = json!("hardware");
    assert!(refusal(&saved).contains("was counted by hardware, not callgrind"));
}

#[test]
fn what_needs_valgrind_says_so() {
    for flags in [COUNT, "--profile out"] {
        let said = Scratch::new().sh(&format!("PATH=$L mirplug bench -p dce {flags} $F/vector/pieces.ll")).failure(1);
        assert!(said.contains("needs valgrind"), "{said}");
    }
}

#[test]
fn an_inconclusive_run_says_why_and_fails_only_when_strict() {
    let scratch = with_two_builds();
    let mut saved = parse(&scratch.sh(&format!("{BENCH} -l old.so --json in.mir")).success());
    for phase in saved["files"][0]["phases"].as_array_mut().unwrap() {
        (phase["seconds"]["low"], phase["seconds"]["high"]) = (json!(1e-15), json!(1e6));
    }
    scratch.write("base.json", &saved.to_string());
    let gate = "-l old.so --baseline base.json --fail-above 5 --save-baseline next.json --json in.mir";
    let is_saved = || scratch.folder.path().join("next.json").exists();

    let strict = scratch.sh(&format!("{BENCH} --max-time 0.2 --strict {gate}"));
    assert!(strict.status == Some(1) && !is_saved(), "{}", strict.err);
    assert!(strict.err.starts_with("error: in.mir: inconclusive: effort takes "), "{}", strict.err);

    let lenient = scratch.sh(&format!("{BENCH} --samples 12 {gate}"));
    assert!(lenient.err.starts_with("warning: in.mir: inconclusive: ") && lenient.err.contains("\nnote: "));
    let results = parse(&lenient.success());
    assert_eq!(results["files"][0]["comparisons"][2]["verdict"]["outcome"], "inconclusive");
    assert!(phase(&results, "effort")["samples"].as_array().unwrap().len() == 12 && is_saved());
}

#[test]
fn a_baseline_knows_a_file_however_its_path_is_spelled() {
    let scratch = with_two_builds();
    let bench = |flags| format!("{BENCH} -l $TMPDIR/old.so {flags}");
    scratch.sh(&format!("mkdir sub moved; cp in.mir moved; {}", bench("--save-baseline base.json ./in.mir"))).success();
    let spellings = [(".", "in.mir"), (".", "$TMPDIR/in.mir"), ("sub", "../in.mir"), ("moved", "in.mir")];
    for (folder, name) in spellings {
        let shown = scratch.sh(&format!("cd {folder}; {} {name}", bench("--baseline $TMPDIR/base.json"))).success();
        assert!(shown.contains("Against "), "{shown}");
    }
    assert!(scratch.sh(&bench("--baseline base.json moved/in.mir")).failure(1).contains("has no results for"));
}

#[test]
fn a_baseline_from_before_counts_and_cpu_time_is_judged_against() {
    let flags = "--baseline baselines/wall-time.json --fail-above 1e15 -p si-fold-operands kernels/gfx1100.mir";
    let results = parse(&Scratch::new().sh(&format!("cd $F; mirplug bench --time 0.01 --json {flags}")).success());
    let comparisons = results["files"][0]["comparisons"].as_array().unwrap();
    let within = comparisons.iter().filter(|comparison| comparison["verdict"]["outcome"] == "within");
    assert_eq!(Vec::from_iter(within.map(|comparison| &comparison["phase"])), ["si-fold-operands", "total"]);
}

#[test]
fn peak_memory_is_each_files_own() {
    let scratch = with_two_builds();
    let comment = format!("# {}\n", "x".repeat(1000));
    scratch.write("padding", &comment.repeat(20_000));
    let commands = format!("cat padding in.mir >big.mir; {BENCH} -l old.so --samples 6 --json big.mir in.mir");
    let results = parse(&scratch.sh(&commands).success());
    let [big, small] = [0, 1].map(|index| results["files"][index]["peak_bytes"].as_u64().unwrap());
    assert!(big > small + 15_000_000 && results["overall"]["peak_bytes"] == big, "{big} and {small}");
}
