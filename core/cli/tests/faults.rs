//! Plugins that really go wrong, and the flags that narrow a fault down.

mod support;

use std::fs;
use support::{Scratch, fixtures};

const FUNCTIONS: [&str; 3] = ["before", "bad", "after"];

/// A folder with `libfaulty.so`, and `in.mir` with [`FUNCTIONS`].
fn scratch() -> Scratch {
    let scratch = Scratch::new();
    let body =
        "tracksRegLiveness: true\nbody: |\n  bb.0:\n    %0:gr32 = MOV32ri 7\n    $eax = COPY %0\n    RET 0, $eax\n";
    scratch.write("in.mir", &FUNCTIONS.map(|name| format!("---\nname: {name}\n{body}...\n")).concat());
    scratch.sh("$BUILD_C $F/plugins/faulty.c -pthread -o libfaulty.so").success();
    scratch
}

fn opt(how: &str) -> String {
    format!("mirplug opt -l ./libfaulty.so -p 'faulty<how={how}>' --triple=x86_64 in.mir")
}

#[test]
fn each_fault_is_named_leaves_no_output_and_can_be_replayed() {
    let scratch = scratch();
    for (how, status, message) in [
        ("error", 1, "failed on function `bad`: out of ideas"),
        ("stale", 1, "failed on function `bad`: an edit was refused: instruction 0 was erased"),
        ("made-up-edit", 1, "failed on function `bad`: an edit was refused: there is no instruction with handle 4000"),
        ("broken", 1, "broke function `bad`: %0 is read but never defined"),
        ("made-up-read", 70, "panicked on function `bad`: index 4000 is past the end of f->insts"),
        ("segfault", 70, "crashed on function `bad`: a segmentation fault at address 0x10"),
        ("overflow", 70, "crashed on function `bad`: a stack overflow"),
        ("abort", 70, "crashed on function `bad`: it called `abort`"),
        ("exit", 70, "ended the process on function `bad`: it called `exit`"),
        ("hang", 70, "hung on function `bad`: it took more than 1s"),
    ] {
        for jobs in [1, 3] {
            let said =
                scratch.sh(&format!("mkdir -p out; {} --timeout 1 -j{jobs} -o out/x.mir", opt(how))).failure(status);
            let first = format!("error: the pass `faulty` of plugin `unlucky` {message}");
            assert_eq!(said.lines().next(), Some(&*first), "{how}");
            assert_eq!(scratch.sh("ls -A out").success(), "", "{how}");

            let replay = said.lines().last().unwrap();
            assert_eq!(
                scratch.sh(&format!("cd /; {replay}")).failure(status).lines().next(),
                Some(&*first),
                "{replay}"
            );
            let saved = fs::read_to_string(replay.rsplit(' ').next().unwrap()).unwrap();
            assert!(saved.matches("name:").count() == 1 && !saved.contains("PAUSE"), "{saved}");
        }
    }
}

#[test]
fn faults_outside_a_run_are_named_too() {
    let scratch = scratch();
    let said = scratch.sh(&format!("{} -j1", opt("thread"))).failure(70);
    assert!(said.contains("`unlucky` crashed on function `bad`: a segmentation fault"), "{said}");
    let said = scratch.sh(&opt("destroy")).failure(70);
    assert!(said.contains("`unlucky` crashed while it was being freed"), "{said}");
    let said = scratch
        .sh("$BUILD_C -DCRASH_ON_LOAD $F/plugins/faulty.c -o libearly.so; mirplug list -l libearly.so")
        .failure(70);
    assert!(said.starts_with("error: the plugin libearly.so crashed while it was being loaded"), "{said}");
}

#[test]
fn a_truncated_library_is_refused() {
    let scratch = scratch();
    for bytes in [100, 5000, 9000] {
        let said =
            scratch.sh(&format!("head -c {bytes} libfaulty.so > libcut.so; mirplug list -l libcut.so")).failure(1);
        assert!(
            said.starts_with(&format!("error: cannot load the plugin libcut.so: it is cut short, at {bytes} of")),
            "{said}"
        );
    }
}

#[test]
fn a_panic_is_named_when_it_aborts() {
    let build = "rustc --edition 2024 --crate-type cdylib -C panic=abort -L $L/deps --extern mirplug_sdk=$L/libmirplug_sdk.rlib";
    let probe = format!("CARGO_PKG_NAME=probe CARGO_PKG_VERSION=1 {build} $F/plugins/probe/src/lib.rs -o libaborts.so");
    let said = scratch()
        .sh(&format!("{probe}; mirplug opt -l libaborts.so -p misbehave --keep-going --triple=x86_64 -j1 in.mir"))
        .failure(70);
    assert!(
        said.starts_with("error: the pass `misbehave` of plugin `probe` panicked on function `before`: lost my way ("),
        "{said}"
    );
}

#[test]
fn a_function_of_llvm_ir_is_saved_alone() {
    let scratch = Scratch::new();
    scratch.write("in.ll", "define i8 @a() {\n  ret i8 1\n}\ndefine i8 @\"../b $(x)\"() {\n  ret i8 2\n}\n");
    let said = scratch.sh("mirplug opt -l probe -p 'misbehave<how=error>' --only '../b $(x)' in.ll").failure(1);
    let replay = said.lines().last().unwrap();
    let saved = fs::read_to_string(replay.rsplit(' ').next().unwrap()).unwrap();
    assert_eq!(saved, "define i8 @a() { unreachable }\ndefine i8 @\"../b $(x)\"() {\n  ret i8 2\n}\n");
    assert!(scratch.sh(replay).failure(1).contains("failed on function `../b $(x)`"));
}

fn paused(out: &str) -> Vec<&str> {
    let functions = out.split("name:").skip(1).filter(|function| function.contains("PAUSE"));
    functions.filter_map(|function| function.split_whitespace().next()).collect()
}

#[test]
fn keep_going_leaves_the_faulty_function_as_it_came() {
    let scratch = scratch();
    for how in ["error", "broken", "stale"] {
        let run = scratch.sh(&format!("{} --keep-going", opt(how)));
        assert!(run.err.ends_with("warning: 1 of 3 functions were left as they came\n"), "{}", run.err);
        let out = run.success();
        assert_eq!((paused(&out), out.matches("MOV32ri").count()), (vec!["before", "after"], 3));
    }
}

#[test]
fn block_edits_are_taken_back_too() {
    let file = fixtures().join("sdk/reshape.mir");
    let run = |passes: &str| {
        Scratch::new()
            .sh(&format!("mirplug opt -l probe -p '{passes}' --keep-going --triple=x86_64 {}", file.display()))
    };
    // The module's hooks still add their globals, before the function.
    assert!(run("reshape,trace,reshape,misbehave").success().ends_with(&run("none").success()));
}

#[test]
fn only_and_bisect_limit_choose_what_runs() {
    let scratch = scratch();
    assert_eq!(paused(&scratch.sh(&format!("{} --only after", opt("segfault"))).success()), ["after"]);
    assert!(
        scratch
            .sh(&format!("{} --only afetr", opt("segfault")))
            .failure(2)
            .contains("has no function `afetr`; did you mean `after`?")
    );
    let run = scratch.sh(&format!("{} --bisect-limit 1", opt("segfault")));
    assert_eq!(
        run.err,
        "bisect 1: ran faulty on before\nbisect 2: skipped faulty on bad\nbisect 3: skipped faulty on after\n"
    );
    assert_eq!(paused(&run.success()), ["before"]);
}
