//! `mirplug opt`'s flags.

mod support;

use std::fs;
use support::{fixtures, mirplug};

const KERNELS: &str = "kernels/gfx1100.mir";
const FOLD: [&str; 4] = ["opt", KERNELS, "-p", "si-fold-operands"];

#[test]
fn llcs_output_comes_back_byte_for_byte() {
    assert_eq!(mirplug(&["opt", KERNELS], "").success(), fs::read_to_string(fixtures().join(KERNELS)).unwrap());
}

#[test]
fn nothing_depends_on_the_thread_count() {
    let with = |jobs| mirplug(&[&FOLD[..], &["--stats", "--diff", jobs]].concat(), "");
    let (one, five) = (with("-j1"), with("-j5"));
    assert_eq!(one.err, five.err);
    assert_eq!(one.success(), five.success());
}

#[test]
fn llcs_spellings_work() {
    let file = "text/typed/24-amdgcn-fold-candidates.mir";
    let ours = ["opt", "--triple=amdgcn", "--cpu=gfx1030", "--features=-xnack", "-p", "si-fold-operands", file];
    let theirs = [
        "opt",
        "-march=amdgcn",
        "-mcpu",
        "gfx1030",
        "-mattr",
        "-xnack",
        "-run-pass",
        "si-fold-operands",
        "-verify-machineinstrs",
        file,
    ];
    assert_eq!(mirplug(&theirs, "").success(), mirplug(&ours, "").success());
}

#[test]
fn traces_show_each_pass() {
    let said = |flag| {
        mirplug(&["opt", "-mtriple=amdgcn", "-mcpu=gfx90a", "-p", "si-fold-operands", flag, "fold/stale-kill.mir"], "")
            .err
    };
    assert!(said("--print-after-all").starts_with("# after si-fold-operands on f\n  bb.0:\n"));
    assert!(said("--diff").contains("\n-    %same:vgpr_32 = COPY %x\n"));
    let phases: Vec<_> =
        said("--time-passes").lines().map(|line| line.split("%  ").nth(1).unwrap().to_owned()).collect();
    assert_eq!(phases, ["read", "verify", "si-fold-operands", "write", "total, over all threads"]);
}

#[test]
fn llvm_ir_can_be_shown_as_mir_but_not_the_reverse() {
    let shown = mirplug(&["opt", "--emit", "mir", "vector/compare-pair.ll"], "").success();
    assert!(shown.contains("%less:_(<2 x s1>) = G_ICMP intpred(slt), %sum(<2 x s16>), %b"), "{shown}");
    assert_eq!(mirplug(&["opt", "--emit", "ll", KERNELS], "").failure(2), "error: MIR cannot be written as LLVM IR\n");
}

#[test]
fn bitcode_is_sent_to_llvm_dis() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("f.bc");
    fs::write(&path, b"BC\xC0\xDE\x35\x14").unwrap();
    assert!(
        mirplug(&["opt", path.to_str().unwrap()], "")
            .failure(1)
            .ends_with("is LLVM bitcode; turn it into text with `llvm-dis`\n")
    );
}

#[test]
fn llc_flags_are_taken_or_refused_by_their_own_names() {
    let text = "---\nname: f\nbody: |\n  bb.0:\n";
    assert_eq!(
        mirplug(&["opt", "-pdce", "-j1", "-x", "mir", "-mattr", "-xnack", "-filetype=null"], text).success(),
        ""
    );
    for flag in ["-O2", "-global-isel", "-print-before-all", "-opt-bisect-limit=3"] {
        assert!(mirplug(&["opt", "-pdce", flag], text).failure(2).contains(&format!("no flag `{flag}`")));
    }
    assert!(mirplug(&["opt", "-filetype=obj"], text).failure(2).contains("--filetype"));
}
