//! MIR of LLVM 23, read with LLVM 22's descriptions.

mod support;

use std::fs;
use support::{fixtures, mirplug};

const KEYS: &str = "frameInfo:\n  framePointerPolicy: none\n";

fn function(keys: &str, body: &str) -> String {
    format!("---\nname:            f\n{keys}body:             |\n  bb.0:\n    {body}\n...\n")
}

fn module(lines: &str) -> String {
    format!("--- |\n  define void @f() #0 {{ unreachable }}\n  {lines}\n...\n")
}

#[track_caller]
fn assert_comes_back(flags: &[&str], text: &str) {
    let run = mirplug(&[&["opt"], flags].concat(), text);
    assert_eq!((run.err.as_str(), run.out.as_str()), ("", text));
}

#[test]
fn what_clang_prints_comes_back_with_no_warning() {
    for name in ["aarch64-irtranslator", "riscv64-livedebugvalues", "x86_64-finalize-isel"] {
        assert_comes_back(&[], &fs::read_to_string(fixtures().join(format!("llvm-23/printed/{name}.mir"))).unwrap());
    }
}

#[test]
fn passes_give_what_is_expected() {
    let bless = std::env::var_os("BLESS").map(|_| "--bless");
    let run = mirplug(&["test", "llvm-23/passes"].into_iter().chain(bless).collect::<Vec<_>>(), "");
    assert_eq!(run.status, Some(0), "{}{}", run.out, run.err);
}

#[test]
fn a_form_of_llvm_23_is_still_a_mistake_in_another_llvms_file() {
    let lines = [
        "%0:_(i32) = G_IMPLICIT_DEF",
        "%0:_(<2 x bf16>) = G_IMPLICIT_DEF",
        "%0:gr64 = SUBREG_TO_REG $eax, %subreg.sub_32bit",
        "INLINEASM &\"\", sideeffect attdialect, imm, 1",
        "$eax = NEW_OPCODE $eax",
        "$eax = NOT32r $eax, 1",
        "$eax = COPY $new_register",
        "%0:new_class = IMPLICIT_DEF\n    $eax = COPY %0.new_part",
        "CALL64r $rax, new_mask",
        "RETURN_OF_LLVM_23\n  \n  bb.1:\n    RET64",
    ];
    let by_clang_23 = module("!llvm.ident = !{!0}\n  !0 = !{!\"clang version 23.1.0\"}");
    let keys_of_22 = "frameInfo:\n  cvBytesOfCalleeSavedRegisters: 0\n";
    for line in lines {
        assert_comes_back(&["--triple=x86_64"], &function(KEYS, line));
        assert_comes_back(&["--triple=x86_64"], &(by_clang_23.clone() + &function("", line)));
        for text in [function("", line), by_clang_23.clone() + &function(keys_of_22, line)] {
            assert!(mirplug(&["opt", "--triple=x86_64"], &text).failure(1).starts_with("error: "), "{line}");
        }
    }
}

#[test]
fn a_pass_cannot_make_an_opcode_that_llvm_23_has_otherwise() {
    let pad = |keys| {
        let arguments = ["opt", "--triple=x86_64", "--no-verify", "-l", "probe", "-p", "pad<with=TMMULTF32PS>"];
        mirplug(&arguments, &function(keys, "RET64"))
    };
    assert!(pad("").success().contains("TMMULTF32PS"));
    let said = pad(KEYS).failure(1);
    assert!(said.contains("TMMULTF32PS, which LLVM 23 lacks or gives other operands"), "{said}");
}

#[test]
fn a_new_cpu_keeps_passes_off_only_where_no_features_describe_it() {
    let file = |attributes: &str, body| module(&format!("attributes #0 = {{ {attributes} }}")) + &function(KEYS, body);
    let cpu = file(r#""target-cpu"="new" "target-features"="+avx,+new""#, "RET64");
    assert_comes_back(&["--triple=x86_64", "-p", "dce"], &cpu);
    assert!(mirplug(&["opt", "--triple=x86_64", "--features=+slip"], &cpu).err.contains("no feature `slip`"));
    let gpu = file(r#""target-cpu"="gfx9999""#, "S_ENDPGM 0");
    assert_comes_back(&["--triple=amdgcn"], &gpu);
    let said = mirplug(&["opt", "--triple=amdgcn", "-p", "dce"], &gpu).failure(1);
    assert!(said.contains("the CPU `gfx9999` is not described"), "{said}");
}
