//! `mirplug reduce`, and `--check` on files.

mod support;

use support::{Scratch, llvm, llvm_folder};

const IR: &str = r#"target triple = "x86_64-unknown-linux-gnu"
%pair = type { i32, i32 }
$other = comdat any
@table = internal constant [2 x %pair] [%pair { i32 1, i32 2 }, %pair zeroinitializer], align 4

define linkonce_odr i32 @other(i32 %a) #0 comdat {
  %b = load i32, ptr @table, !range !0
  %c = sub i32 %a, %b
  ret i32 %c
}

define i32 @bad(i32 %x, i32 %y) {
entry:
  %first = call i32 @other(i32 %x)
  %is_small = icmp ult i32 %x, %y
  br i1 %is_small, label %small, label %done
small:
  %mixed = xor i32 %x, 5
  %product = mul i32 %mixed, %y
  %rest = sub i32 %product, %x
  %more = add i32 %rest, %first
  br label %done
done:
  %result = phi i32 [ %first, %entry ], [ %more, %small ]
  ret i32 %result
}

attributes #0 = { nounwind }
!0 = !{i32 0, i32 9}
"#;

const MIR: &str = r#"--- |
  target triple = "x86_64-unknown-linux-gnu"
  @unused = global i32 0
  define void @other() { ret void }
  define i32 @bad(i32 %x, i32 %y) {
  entry:
    %slot = alloca i32
    store i32 %x, ptr %slot, !nontemporal !0
    ret i32 %x
  }
  !0 = !{i32 1}
...
---
name: other
body: |
  bb.0:
    RET 0
...
---
name: bad
alignment: 16
tracksRegLiveness: true
stack:
  - { id: 0, name: slot, size: 4, alignment: 4 }
body: |
  bb.0.entry:
    liveins: $edi, $esi
    %0:gr32 = COPY $edi
    %1:gr32 = COPY $esi
    MOV32mr %stack.0.slot, 1, $noreg, 0, $noreg, %0 :: (store (s32) into %ir.slot)
    CMP32rr %0, %1, implicit-def $eflags
    JCC_1 %bb.2, 3, implicit $eflags
  bb.1:
    %2:gr32 = MOV32rm %stack.0.slot, 1, $noreg, 0, $noreg :: (load (s32) from %ir.slot)
    %3:gr32 = IMUL32rr %2, %1, implicit-def dead $eflags
    %4:gr32 = SUB32rr %3, %0, implicit-def dead $eflags
    JMP_1 %bb.2
  bb.2:
    %5:gr32 = PHI %0, %bb.0, %4, %bb.1
    $eax = COPY %5
    RET 0, $eax
...
"#;

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in.ll", IR);
    scratch.write("in.mir", MIR);
    scratch.sh("$BUILD_C $F/plugins/planted.c -o libplanted.so").success();
    scratch
}

fn on_ir(how: &str) -> String {
    format!("-l libplanted.so -p 'planted<how={how};on=G_SUB;after=G_MUL>'")
}

fn on_mir(how: &str) -> String {
    format!("-l libplanted.so -p 'planted<how={how};on=SUB32rr;after=IMUL32rr>'")
}

#[track_caller]
fn assert_llvm_reads(tool: &str, flags: &[&str], text: &str) {
    if llvm_folder().is_some() {
        llvm(tool, flags, text).success();
    }
}

#[test]
fn each_fault_in_mir_is_kept_and_all_else_goes() {
    let scratch = scratch();
    // `either` exits on a function that has lost the pattern, which is another fault.
    for (how, status, message) in [("either", 70, "`abort`"), ("broken", 1, "never defined"), ("error", 1, "ideas")] {
        let flags = format!("{} --only bad", on_mir(how));
        let small = scratch.sh(&format!("mirplug reduce {flags} in.mir -o out.mir; cat out.mir")).success();
        assert!(scratch.sh(&format!("mirplug opt {flags} out.mir")).failure(status).contains(message), "{small}");
        let body = small.split_once("body:").unwrap().1;
        assert_eq!((body.matches(" = ").count(), body.matches("bb.").count()), (3, 1), "{small}");
        assert!(["other", "unused", "slot", "!0", "align"].iter().all(|word| !small.contains(word)), "{small}");
        assert_llvm_reads("llc", &["-x=mir", "-run-pass=none"], &small);
    }
}

#[test]
fn a_miscompile_fails_the_check_and_its_report_gives_the_command() {
    let scratch = scratch();
    scratch.sh(&format!("mirplug opt {} in.ll", on_ir("swap"))).success();
    let said = scratch.sh(&format!("mirplug opt --check {} in.ll", on_ir("swap"))).failure(1);
    assert!(said.starts_with("error: the pass `planted` of plugin `planted` changed the meaning of function `bad`"));
    let reduce = said.lines().find(|line| line.contains(" reduce ")).unwrap();
    let small = scratch.sh(&format!("{reduce}; cat *.reduced.ll")).success();
    assert!(small.lines().count() <= 7 && small.contains("mul") && small.contains("sub"), "{small}");
    assert_llvm_reads("opt", &["-disable-output"], &small);
    // It finds the difference without being told to look.
    assert_eq!(scratch.sh(&format!("mirplug reduce {} in.ll -o -", on_ir("swap"))).success(), small);
}

#[test]
fn verdicts_are_counted_and_file_tests_can_ask() {
    let scratch = scratch();
    let run = scratch.sh(&format!("mirplug opt --check --keep-going --stats {} in.ll", on_ir("swap")));
    assert!(run.err.contains(" 1  changes checked: different\n"), "{}", run.err);
    scratch.write("t.ll", &format!("; pass: planted<how=swap;on=G_SUB;after=G_MUL>\n; flags: --check\n{IR}"));
    let run = scratch.sh("mirplug test -l libplanted.so --bless t.ll");
    assert!(run.status == Some(1) && run.out.contains("changed the meaning"), "{}", run.out);
}

#[test]
fn a_program_can_be_the_judge() {
    let scratch = scratch();
    scratch.write("loads", "#!/bin/sh\ngrep -q 'load.*@table' \"$1\"\n");
    let small = scratch.sh("chmod +x loads; mirplug reduce --test loads in.ll -o -").success();
    assert!(small.contains("@table = external constant [2 x %pair]\n") && small.contains("%pair = type"), "{small}");
    assert!(["@bad", "sub", "!0"].iter().all(|word| !small.contains(word)), "{small}");
    assert_llvm_reads("opt", &["-disable-output"], &small);
}

#[test]
fn what_llc_would_refuse_is_not_kept() {
    if llvm_folder().is_none() {
        return;
    }
    // mirplug does not know that an alias needs a definition.
    let scratch = Scratch::new();
    scratch.write("in.ll", "@a = global i32 1\n@b = alias i32, ptr @a\n@c = global i8 2\n");
    scratch.write("aliases", "#!/bin/sh\ngrep -q alias \"$1\"\n");
    let small = scratch.sh("chmod +x aliases; mirplug reduce --test aliases in.ll -o -").success();
    assert_eq!(small, "@a = global i32 1\n@b = alias i32, ptr @a\n");
}

#[test]
fn a_refusal_leaves_the_output_as_it_was() {
    let scratch = scratch();
    scratch.write("out.mir", "precious");
    scratch.write("invalid.mir", &MIR.replace("%3, %0", "%9, %0"));
    for (arguments, status, message) in [
        ("-p dce in.mir", 1, "`dce` does not fail on in.mir"),
        ("--test false in.mir", 1, "the test does not exit with 0 on in.mir"),
        ("--test ./missing in.mir", 1, "cannot run ./missing"),
        ("--test true invalid.mir", 1, "invalid.mir:"),
        ("-p dcee in.mir", 2, "there is no pass `dcee`"),
        ("in.mir", 2, "--test"),
    ] {
        let said = scratch.sh(&format!("mirplug reduce {arguments} -o out.mir")).failure(status);
        assert!(said.contains(message), "{said}");
        assert_eq!(scratch.sh("cat out.mir").success(), "precious");
    }
}
