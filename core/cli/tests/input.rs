//! Files as people and other tools save them, and files past the limits.

mod support;

use support::{Run, Scratch, mirplug};

const CLEAN: &str = "---\nname: f\ntracksRegLiveness: true\nconstants:\n  - id: 0\n    value: double 1.0\n\
                     body: |\n  bb.0:\n    %0:gr32 = MOV32ri 7\n    RET64 implicit %0\n";

fn x86(text: &str) -> Run {
    mirplug(&["opt", "--triple=x86_64"], text)
}

/// Quotes and layout are kept as they came, so they are left out of a comparison.
fn words(text: &str) -> Vec<&str> {
    text.split([' ', '\n', '"', '\'', ',', '{', '}', '[', ']', '-']).filter(|word| !word.is_empty()).collect()
}

#[test]
fn every_style_of_yaml_means_the_same() {
    const BODY: &str = r#""bb.0:\n  %0:gr32 = MOV32ri 7\n  RET64 implicit %0\n""#;
    let header = &CLEAN[..CLEAN.find("body").unwrap()];
    let styles = [
        format!("%YAML 1.2\n{CLEAN}"),
        format!(
            r#"{{"name": "f", "tracksRegLiveness": true, "constants": [{{"id":0, "value":"double 1.0"}}], "body": {BODY}}}"#
        ),
        format!(
            "--- !!map {{\n? !!str \"name\"\n: !!str \"f\",\n? tracksRegLiveness\n: !!bool true,\nconstants: !!seq [{{id: 0, value: double\n 1.0}}],\nbody: !!str {BODY}}}"
        ),
        format!("{header}body: 'bb.0:\n\n  %0:gr32 = MOV32ri 7\n\n  RET64 implicit %0'\n"),
        format!("{header}body: >\n  bb.0:\n    %0:gr32 = MOV32ri 7\n    RET64 implicit %0\n"),
        format!("{header}body: >-\n  bb.0:\n\n  %0:gr32 =\n  MOV32ri 7\n\n  RET64 implicit %0\n"),
        CLEAN.replace("double 1.0", "double\n      1.0").replace("name: f", "? name\n: f"),
        CLEAN.replace("body: |", "body: !!str |2+ # kept"),
    ];
    let expected = x86(CLEAN).success();
    for style in styles {
        assert_eq!(words(&x86(&style).success()), words(&expected), "{style}");
    }
}

#[test]
fn a_fault_in_a_quoted_body_is_placed_at_that_body() {
    let said = x86("---\nname: f\ntracksRegLiveness: true\nbody: \"bb.0:\\n  MOV32ri\"\n").failure(1);
    assert!(said.contains("<stdin>:4:7"), "{said}");
}

#[test]
fn a_functions_cpu_is_found_however_its_attributes_are_laid_out() {
    let layouts = [
        "define void @f() #0 {\n ret void\n}\nattributes #0 = {\n  nounwind ; }\n  \"target-cpu\"=\"gfx9O\"\n}",
        "define void @f()\n\t#0\n{\n ret void\n}\nattributes\t#0\t=\t{\t\"target-cpu\"=\"gfx9O\"\t}",
    ];
    for layout in layouts {
        let said = mirplug(&["opt", "--triple=amdgcn"], layout).failure(1);
        assert!(said.starts_with("error: amdgcn has no CPU `gfx9O`"), "{said}");
    }
    let not_its_own =
        "define void @f() { call void @f() #0 ; #0\n ret void }\nattributes #0 = { \"target-cpu\"=\"x\" }";
    mirplug(&["opt", "--triple=amdgcn"], not_its_own).success();
}

#[test]
fn text_between_functions_may_run_over_lines() {
    let text = "@table = global [2 x ptr] [\nptr @f, ; ]\nptr null\n]\n@text = constant [2 x i8] c\"\n}\"\n\
                declare void @g(\ni32 %a\n)\n  nounwind\ndefine void @f() {\n  ret void\n}\n";
    assert_eq!(mirplug(&["opt"], text).success(), text);
}

#[test]
fn a_raw_control_character_is_not_taken_for_a_gap() {
    let body = "  call void @\"\x01g\"(i8 %a)\n  call void asm sideeffect \"\x01\x02\", \"r\"(i8 %a)\n  ret void\n";
    let text = format!("define void @f(i8 %a) {{\n{body}}}\n");
    assert_eq!(mirplug(&["opt", "-p", "dce"], &text).success(), text);
}

#[test]
fn a_function_that_is_excused_from_the_verifier_and_fails_it_meets_no_pass() {
    let text = "---\nname: f\nfailsVerification: true\nbody: |\n  bb.0:\n    %0:_(s32) = G_CONSTANT i32 1\n";
    assert!(!mirplug(&["opt", "-p", "dce"], text).success().contains("G_CONSTANT"));
    let run = mirplug(&["opt", "-p", "const-fold,dce"], &format!("{text}    %1:_(s32) = G_ADD %0\n"));
    assert!(
        run.err.starts_with("warning: no pass runs on function `f` without `--no-verify`: G_ADD takes 3"),
        "{}",
        run.err
    );
    assert!(run.success().contains("G_ADD %0"));
}

/// Runs on a file with little memory and time, so that a number in it cannot be what is allocated.
fn confined(name: &str, text: &str, flags: &str) -> Run {
    let scratch = Scratch::new();
    scratch.write(name, text);
    scratch.sh(&format!("ulimit -v 400000; timeout 60 mirplug opt -j1 --triple=x86_64 {flags} {name}"))
}

fn body(instructions: &str) -> String {
    format!("---\nname: f\nbody: |\n  bb.0:\n    {instructions}\n")
}

#[test]
fn what_is_past_a_limit_is_refused_with_the_limit() {
    let ll = |instruction: &str| format!("define void @f() {{\n  {instruction}\n  ret void\n}}\n");
    let cases = [
        ("a.mir", body("%0:_(<2000000000 x s8>) = G_IMPLICIT_DEF"), "a vector has 1 to 65535 lanes"),
        ("a.mir", body("%0:_(s4000000000) = G_IMPLICIT_DEF"), "a scalar has at most 8388608 bits"),
        ("a.mir", body("%5000000000:gr32 = MOV32ri 0"), "5000000000 does not fit in 32 bits"),
        ("a.mir", body("JMP_1 %bb.5000000000"), "5000000000 does not fit in 32 bits"),
        ("a.mir", format!("name: f\nmachineFunctionInfo: {}", "[".repeat(100_000)), "limit of 64 levels"),
        ("a.mir", format!("name: f\nmachineFunctionInfo:\n  {}", "- ".repeat(100_000)), "limit of 64 levels"),
        ("a.ll", ll("%x = add i9000000 1, 1"), "an integer has 1 to 8388608 bits"),
        ("a.ll", ll(&format!("%x = add i8000000 1, {}", "7".repeat(2_000_000))), "limit of 20000 digits"),
        ("a.ll", ll("%4000000000 = add i8 1, 1"), "a value's number is at most 2147483646"),
    ];
    for (name, text, reason) in cases {
        let said = confined(name, &text, "").failure(1);
        assert!(said.contains(reason) && said.contains(&format!("--> {name}:")) && said.len() < 2000, "{said}");
    }
    let said = Scratch::new().sh("truncate -s 5G a.mir; ulimit -v 400000; mirplug opt a.mir").failure(1);
    assert_eq!(said, "error: cannot read a.mir: it is larger than the limit of 4 GiB\n");
}

#[test]
fn llvm_ir_that_is_too_large_to_hold_passes_through() {
    let deep = format!("{}i8{}", "{".repeat(50_000), "}".repeat(50_000));
    for ty in ["<2000000000 x i8>", "[2000000000 x [2000000000 x i8]]", &deep] {
        let text = format!("define void @f() {{\n  %x = freeze {ty} zeroinitializer\n  ret void\n}}\n");
        let run = confined("a.ll", &text, "-p scalarizer");
        assert!(run.err.contains("is passed through untouched, because it has") && run.err.len() < 2000, "{}", run.err);
        assert_eq!(run.success(), text);
    }
}

#[test]
fn a_large_number_costs_no_memory() {
    let wide = "%0:_(<65535 x s8388608>) = G_IMPLICIT_DEF\n    %1:_(s8388608) = G_CONSTANT i8388608 -1\n    \
                %2:_(s8388608) = G_MUL %1, %1\n    %4000000000:gr32 = MOV32ri 0\n  bb.4000000000:";
    let out = confined("a.mir", &body(wide), "-p const-fold").success();
    assert!(out.contains("%4000000000:gr32") && out.contains("i8388608 -1") && out.contains("bb.4000000000:"), "{out}");
}

#[test]
fn running_out_of_memory_is_an_error() {
    let chain = (1..2000).map(|number| format!("%{number}:_(<65535 x s8>) = G_ADD %0, %0\n    ")).collect::<String>();
    let scratch = Scratch::new();
    scratch.write("a.mir", &body(&format!("%0:_(<65535 x s8>) = G_IMPLICIT_DEF\n    {chain}")));
    let said = scratch.sh("ulimit -v 100000; mirplug opt -j1 -p scalarizer a.mir -o b.mir").failure(1);
    assert!(said.starts_with("error: out of memory"), "{said}");
    assert_eq!(scratch.sh("ls -A").success(), "a.mir\n");
}

#[test]
fn mir_from_an_older_llvm_needs_that_llvms_description_only_for_passes() {
    let dialects = [
        (19, "hasEHCatchret:   false"),
        (20, "hasFakeUses:     false\nhasEHCatchret:   false"),
        (21, "frameInfo:\n  savePoint:       ''"),
    ];
    for (version, keys) in dialects {
        let file =
            |opcode| format!("---\nname:            f\n{keys}\nbody:             |\n  bb.0:\n    {opcode}\n...\n");
        let (renamed, cure) = (file("$xmm0 = PINSRWrr $xmm0, $eax, 0"), format!("give `--llvm {version}`"));
        let copied = x86(&renamed);
        assert!(copied.err.starts_with("warning: ") && copied.err.contains(&cure), "{}", copied.err);
        assert_eq!(copied.success(), renamed);
        let with_pass = |text: &str| mirplug(&["opt", "--triple=x86_64", "-p", "dce"], text);
        let said = with_pass(&renamed).failure(1);
        assert!(said.starts_with("error: x86_64 has no opcode `PINSRWrr`") && said.contains(&cure), "{said}");
        assert!(with_pass(&file("RET64")).err.contains("so a pass may write what it cannot read"));
        assert_eq!(x86(&file("RET64")).err, "");
        let wave32 = file("$vgpr0 = V_GONE 0\n    V_CMP_GT_U32_e32 0, $vgpr0, implicit-def $vcc_lo, implicit $exec");
        let repaired = mirplug(&["opt", "--triple=amdgcn", "--cpu=gfx940"], &wave32).success();
        assert_eq!(repaired, wave32.replace("$vcc_lo", "$vcc"));
        assert!(x86(&file("RET64 (")).failure(1).contains("error: expected an operand"));
    }
}

#[test]
fn mir_that_ends_inside_its_llvm_ir_is_refused_unless_that_is_whole() {
    let ir = "--- |\n  target triple = \"x86_64\"\n  @text = constant [2 x i8] c\"@;\", align 1\n\
              \x20 define void @f() {\n    call void @g(), !note !0\n    ret void\n  }\n  declare void @g()\n  !0 = !{}\n";
    let whole = ["--- |", "\"x86_64\"", "c\"@;\"", "align 1", "!0 = !{}"];
    // The reader leaves types and values to LLVM.
    let unjudged = ["[2 x i8]", "[2 x i8] c"];
    for end in "--- |".len()..=ir.len() {
        let (text, run) = (ir[..end].trim_end(), x86(&ir[..end]));
        if whole.iter().any(|ending| text.ends_with(ending)) {
            run.success();
        } else if !unjudged.iter().any(|ending| text.ends_with(ending)) {
            assert_eq!(run.status, Some(1), "{text}");
            assert!(run.failure(1).contains("<stdin>:"), "{text}");
        }
    }
    assert_eq!(x86(&format!("{ir}# A comment.\n...\n")).err, "");
}

#[test]
fn a_body_that_lost_its_indent_is_not_taken_for_keys() {
    let cases = [
        ("name: f\nbody: |\nbb.0:\n  RET64\n", "a block must be indented further than its `body: |`"),
        ("name: f\nbody: |\n\u{a0}\u{a0}bb.0:\n", "this line has a no-break space"),
        ("name: f\n; a note: on it\n", "`; a note` is no key"),
        ("name: f\nbody: |\n  bb.0:\n    RET64\u{a0}0\n", "found a no-break space"),
        ("name: f\nbody: |\n  bb.0:\n    \x1b[1mRET64\n", "found a terminal's colour code"),
    ];
    for (text, reason) in cases {
        let said = x86(text).failure(1);
        assert!(said.lines().next().unwrap().contains(reason), "{said}");
    }
}

#[test]
fn an_operation_of_llvm_ir_takes_only_its_own_family_of_types() {
    let cases = [
        ("fadd T %x, %x", "float", "i32", "a float"),
        ("bitcast T %x to i64", "double", "ptr", "cannot convert pointers"),
        ("insertelement <2 x i32> poison, T %x, i32 0", "i32", "float", "the type of a lane"),
        ("getelementptr [2 x i8], ptr null, i32 0, T %x", "i64", "ptr", "an integer"),
        ("add T %x, %x", "i32", "float", "an integer"),
        ("xor T %x, %x", "<2 x i64>", "<2 x ptr>", "an integer"),
        ("zext T %x to i64", "i32", "float", "an integer"),
        ("fptosi T %x to i64", "float", "i32", "a float"),
        ("icmp eq T %x, %x", "ptr", "double", "an integer or a pointer"),
        ("fcmp oeq T %x, %x", "fp128", "i128", "a float"),
        ("select T %x, i8 1, i8 2", "i1", "i8", "`i1`"),
        ("extractelement <2 x i8> <i8 1, i8 2>, T %x", "i32", "float", "an integer"),
        ("atomicrmw fadd ptr null, T %x seq_cst", "float", "i32", "a float"),
        ("call T @llvm.fabs(T %x)", "half", "i16", "a float"),
        ("call T @llvm.vp.add(T %x, T %x, <2 x i1> poison, i32 1)", "<2 x i32>", "<2 x float>", "an integer"),
    ];
    // It has the form of the last case's mistake, and must not excuse it.
    let sound = "define void @g(<2 x float> %x) {\n \
                 call <2 x float> @llvm.vp.fadd(<2 x float> %x, <2 x float> %x, <2 x i1> poison, i32 1)\n ret void\n}\n";
    for (instruction, right, wrong, need) in cases {
        let run = |ty| {
            let function = format!("define void @f(T %x) {{\n %r = {instruction}\n ret void\n}}\n").replace('T', ty);
            mirplug(&["opt", "-j1"], &format!("{sound}{function}"))
        };
        run(right).success();
        let said = run(wrong).failure(1);
        assert!(said.contains(need) && said.contains("<stdin>:6:2"), "{said}");
    }
}

#[test]
fn a_call_with_a_result_is_no_debug_record() {
    let text = "define i1 @f() {\n %r = call i1 @llvm.dbg.own()\n ret i1 %r\n}\n";
    let mir = mirplug(&["opt", "--emit=mir"], text).success();
    assert!(mir.contains("%r:_(s1) = G_CALL"), "{mir}");
}
