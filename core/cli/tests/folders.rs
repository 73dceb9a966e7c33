//! `bench` and `check` on folders, bitcode and captured modules.

mod support;

use serde_json::{Value, json};
use support::{Scratch, llvm_folder};

const BENCH: &str = "mirplug bench --time 0.01 --samples 6";

/// `corpus` has two sound files, one of them in a folder of its own.
fn with_corpus() -> Scratch {
    let scratch = Scratch::new();
    scratch.sh("mkdir -p corpus/deep; echo notes >corpus/README").success();
    scratch.write("corpus/a.ll", "define i8 @f(i8 %x) {\n  %y = add i8 %x, 1\n  ret i8 %x\n}\n");
    scratch.write("corpus/deep/z.ll", "define i8 @g(i8 %x) {\n  ret i8 %x\n}\n");
    scratch
}

/// `kept` is as `cc --capture` leaves it, with a module for each of these sources, triples and flags.
fn with_capture(modules: &[(&str, &str, &[&str])]) -> Scratch {
    let scratch = Scratch { tools: llvm_folder().unwrap(), ..Scratch::new() };
    scratch.sh("mkdir kept").success();
    scratch.write("kept/mirplug-capture.json", r#"{"format": 1, "id": "0"}"#);
    for (index, (source, triple, flags)) in modules.iter().enumerate() {
        let function = "define i32 @f(i32 %x) {\n  %y = mul i32 %x, 1234\n  ret i32 %y\n}\n";
        scratch.write("module.ll", &format!("target triple = \"{triple}\"\n{function}"));
        scratch.sh(&format!("llvm-as module.ll -o kept/{index}.bc")).success();
        let module = json!({"format": 1, "source": source, "llvm": 22, "triple": triple, "llc_flags": flags});
        scratch.write(&format!("kept/{index}.json"), &module.to_string());
    }
    scratch
}

#[test]
fn check_names_each_file_and_sums_them() {
    let scratch = with_corpus();
    for inputs in ["corpus", "corpus/a.ll corpus/deep"] {
        let shown = scratch.sh(&format!("mirplug check -p dce {inputs}")).success();
        let lines = Vec::from_iter(shown.lines());
        assert!(lines[0].starts_with("corpus/a.ll: f: ") && lines[1].starts_with("corpus/deep/z.ll: g: "), "{shown}");
        let totals =
            ["2 files done, 0 skipped for their target, 0 failed", "1 equivalent, 1 tested, 0 different, 0 unknown"];
        assert_eq!(lines[2..], totals);
    }
    assert!(scratch.sh("mirplug check corpus/a.ll corpus/a.ll corpus/a.ll").failure(2).contains("two files"));
}

#[test]
fn bench_sums_a_folder_and_compares_it_with_a_baseline() {
    let scratch = with_corpus();
    let shown = scratch.sh(&format!("{BENCH} -p dce --save-baseline base.json --html page.html corpus")).success();
    assert!(shown.starts_with("In all: 2 files done, 0 skipped for their target, 0 failed; 2 functions"), "{shown}");
    assert!(scratch.sh("cat page.html").success().contains("In all: 2 files"));
    let results = scratch.sh(&format!("{BENCH} -p dce --baseline base.json --json ./corpus")).success();
    let results: Value = serde_json::from_str(&results).unwrap();
    let sum = |pointer| [0, 1].map(|index| results["files"][index].pointer(pointer).unwrap().as_f64().unwrap());
    for (whole, part) in [
        ("/phases/2/seconds", "/phases/2/seconds/median"),
        ("/phases/2/instructions_after", "/phases/2/instructions_after"),
        ("/comparisons/2/theirs", "/comparisons/2/theirs/median"),
    ] {
        let whole = results["overall"].pointer(whole).unwrap().as_f64().unwrap();
        assert!((whole / sum(part).iter().sum::<f64>() - 1.0).abs() < 1e-9, "{results}");
    }
}

#[test]
fn a_file_that_fails_does_not_end_the_run() {
    let scratch = with_corpus();
    scratch.write("corpus/b.ll", "define nonsense");
    for command in ["mirplug check".to_owned(), format!("{BENCH} --save-baseline base.json")] {
        let run = scratch.sh(&format!("{command} -p dce corpus"));
        assert!(
            run.out.contains("corpus/deep/z.ll")
                && run.out.contains("2 files done, 0 skipped for their target, 1 failed")
        );
        assert!(run.err.contains("corpus/b.ll:1") && run.err.ends_with("error: 1 of 3 files failed\n"), "{}", run.err);
        assert!(run.status == Some(1) && !scratch.folder.path().join("base.json").exists());
    }
}

#[test]
fn a_crash_names_its_file() {
    let scratch = Scratch::new();
    scratch.write("in.mir", "---\nname: bad\nbody: |\n  bb.0:\n    NOOP\n");
    let check = "mirplug check -l ./faulty.so -p 'faulty<how=segfault>' --triple=x86_64 .";
    let said = scratch.sh(&format!("$BUILD_C $F/plugins/faulty.c -o faulty.so; {check}")).failure(70);
    assert!(said.contains("note: the file was ./in.mir"), "{said}");
}

#[test]
#[ignore = "it needs LLVM; .ci/run includes it"]
fn captured_modules_are_compiled_to_the_stage_and_other_targets_skipped() {
    let scratch = with_capture(&[
        ("k.hip", "x86_64-unknown-linux-gnu", &["-O2"]),
        ("k.hip", "amdgcn-amd-amdhsa", &["-O2", "-mcpu=gfx90a"]),
        ("k.hip", "amdgcn-amd-amdhsa", &["-O2", "-mcpu=gfx1100"]),
    ]);
    let shown = scratch.sh("mirplug check -p si-fold-operands kept").success();
    assert!(
        shown.starts_with("k.hip (1.bc): f: equivalent\nk.hip (2.bc): f: equivalent\n2 files done, 1 skipped"),
        "{shown}"
    );

    let bench = format!("{BENCH} -p si-fold-operands kept");
    let results =
        scratch.sh(&format!("{bench} --save-baseline b.json >&2; {bench} --baseline b.json --json")).success();
    let results: Value = serde_json::from_str(&results).unwrap();
    let (file, fold) = (&results["files"][1], &results["files"][1]["phases"][2]);
    assert_eq!([&file["name"], &file["source"]], ["kept/2.bc", "k.hip (2.bc)"]);
    assert!(
        results["overall"]["skipped"] == 1
            && fold["instructions_after"].as_u64() < fold["instructions_before"].as_u64()
    );

    assert!(scratch.sh("mirplug check -p nvptx-expand kept").err.contains("no module is for a target"));
}

#[test]
#[ignore = "it needs LLVM; .ci/run includes it"]
fn each_stage_is_reached_or_refused() {
    let scratch = with_capture(&[("a.c", "x86_64-linux-gnu", &["-O2"]), ("b.c", "x86_64-linux-gnu", &["-O0"])]);
    // A pass for another stage tells which one it has met.
    for (pass, place, stage) in [
        ("zero-scratch", "generic", "generic"),
        ("zero-scratch", "ssa", "generic or ssa"),
        ("zero-scratch", "pre-sched", "pre-ra"),
        ("zero-scratch", "post-sched", "pre-ra"),
        ("peephole", "pre-emit", "post-ra"),
    ] {
        let said = scratch.sh(&format!("mirplug check -l {pass} -p {pass} --at {place} kept")).err;
        assert_eq!(said.matches(&format!("function `f` is at {stage}\n")).count(), 2, "{said}");
    }
    for passes in ["-p const-fold", "-l peephole -p peephole", "-l zero-scratch -p zero-scratch"] {
        assert!(scratch.sh(&format!("{BENCH} {passes} kept")).success().contains("0 failed; 2 functions"));
    }
    for place in ["after=machine-cse", "replace=machine-cse"] {
        let run = scratch.sh(&format!("mirplug check -p dce --at {place} kept"));
        assert!(
            run.out.starts_with("a.c: f: ") && run.err.contains("does not run `machine-cse` on b.c"),
            "{}",
            run.err
        );
    }
    assert!(scratch.sh("mirplug check -p dce --at last kept").failure(2).contains("`pre-emit`"));
}

#[test]
#[ignore = "it needs LLVM; .ci/run includes it"]
fn nvptx_is_taken_as_llvm_ir_and_plain_bitcode_needs_no_capture() {
    let scratch = with_capture(&[("k.cu", "nvptx64-nvidia-cuda", &["-O2", "-mcpu=sm_90"])]);
    for (input, start) in [("kept", "k.cu: f: equivalent\n"), ("plain.bc", "f: equivalent\n")] {
        let shown = scratch.sh(&format!("cp kept/0.bc plain.bc; mirplug check -p nvptx-expand {input}")).success();
        assert!(shown.starts_with(start), "{shown}");
    }
    assert!(scratch.sh("echo junk >bad.bc; mirplug check -p dce bad.bc").failure(1).contains("cannot read bad.bc"));
}
