//! `mirplug check`: it must pass what is right, never prove a seeded fault, and compute what `lli` does.

mod support;

use libtest_mimic::{Arguments, Failed, Trial};
use std::sync::atomic::{AtomicUsize, Ordering};
use support::programs::{Inputs, Program, seeds};
use support::{Run, fixtures, lli, llvm_folder, mirplug};

const GFX90A: [&str; 2] = ["--triple=amdgcn-amd-amdhsa", "--cpu=gfx90a"];

/// Turns a line into a faulty one, where it applies.
type Fault = fn(&str) -> Option<String>;

fn check(flags: &[&str], before: &str, after: &str) -> Run {
    static FILES: AtomicUsize = AtomicUsize::new(0);
    let extension = if before.contains("\nbody:") { "mir" } else { "ll" };
    let path = format!("{}/before-{}.{extension}", env!("CARGO_TARGET_TMPDIR"), FILES.fetch_add(1, Ordering::Relaxed));
    std::fs::write(&path, before).expect("the file is written");
    mirplug(&[&["check"], flags, &[&path, "-"]].concat(), after)
}

/// One copy of `text` for each line that `fault` applies to.
fn with_fault(text: &str, fault: Fault) -> impl Iterator<Item = (String, String)> {
    text.lines().filter_map(move |line| {
        let faulty = fault(line).filter(|faulty| faulty != line)?;
        Some((text.replacen(&format!("{line}\n"), &format!("{faulty}\n"), 1), faulty))
    })
}

fn function_with(body: &str) -> String {
    format!(
        "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $vgpr0_vgpr1, $vgpr2\n    \
         %pair:vreg_64_align2 = COPY $vgpr0_vgpr1\n    %x:vgpr_32 = COPY $vgpr2\n    {body}\n    \
         S_ENDPGM 0, implicit %out\n...\n"
    )
}

fn folds_are_proved() -> Result<(), Failed> {
    let verdicts = mirplug(&["check", "--strict", "-p", "si-fold-operands", "kernels/gfx1100.mir"], "").success();
    assert!(verdicts.ends_with(" equivalent, 0 tested, 0 different, 0 unknown\n"), "{verdicts}");
    assert!(verdicts.contains(": equivalent\n"));
    Ok(())
}

fn scalar_past_divergent_exit_differs() -> Result<(), Failed> {
    let before = std::fs::read_to_string(fixtures().join("fold/divergent-loop.mir"))?;
    let run = check(&GFX90A, &before, &before.replace("V_SUB_U32_e64 %lane", "V_SUB_U32_e64 %n"));
    assert_eq!(run.status, Some(1));
    assert!(run.out.contains("f: different: past a divergent loop exit"), "{}", run.out);
    assert!(run.out.ends_with("0 equivalent, 0 tested, 1 different, 0 unknown\n"));
    Ok(())
}

fn selected_verdicts() -> Result<(), Failed> {
    let add = |a: &str, b: &str| format!("%out:vgpr_32 = V_ADD_U32_e64 {a}, {b}, 0, implicit $exec");
    let sub = |a: &str, b: &str| add(a, b).replace("ADD", "SUB");
    let moved = |mov: &str, rest: String| format!("%k:{mov}\n    {rest}");
    let double = |bits: u64| {
        let wide = moved(
            &format!("sreg_64 = S_MOV_B64_IMM_PSEUDO {bits}"),
            "%out:vreg_64_align2 = V_CEIL_F64_e32 %k, implicit $mode, implicit $exec".into(),
        );
        let high_word = bits & !0xFFFF_FFFF;
        (wide, format!("%out:vreg_64_align2 = V_CEIL_F64_e32 {high_word}, implicit $mode, implicit $exec"))
    };
    let short = "%out:vgpr_32 = V_SUB_U16_e32 9, %x, implicit $exec";
    let cases = [
        ((moved("sreg_32 = S_MOV_B32 9", add("%x", "%k")), add("9", "%x")), "equivalent"),
        ((moved("sreg_32 = S_MOV_B32 9", add("%x", "%k")), add("%x", "8")), "different"),
        ((sub("9", "%x").replace("U32", "U16"), short.into()), "equivalent"),
        ((sub("%x", "9"), sub("9", "%x").replace("SUB", "SUBREV")), "equivalent"),
        ((sub("%x", "9"), sub("9", "%x")), "unknown"),
        ((add("%x", "%pair.sub0"), add("%x", "%pair.sub1")), "different"),
        (double(123.0_f64.to_bits()), "equivalent"),
        (double(123.1_f64.to_bits()), "different"),
    ];
    for ((before, after), verdict) in cases {
        let (before, after) = (function_with(&before), function_with(&after));
        let run = check(&GFX90A, &before, &after);
        assert!(run.out.starts_with(&format!("f: {verdict}")), "{after}{}{}", run.out, run.err);
        assert_eq!(run.status, Some((verdict == "different").into()));
        let strict = check(&[&GFX90A[..], &["--strict"]].concat(), &before, &after);
        assert_eq!(strict.status, Some((verdict != "equivalent").into()));
    }
    Ok(())
}

/// The same two bodies mean the same under one data layout, and differ under another.
fn verdicts_follow_the_layout() -> Result<(), Failed> {
    let first_byte = "%r = load i8, ptr %p";
    let low_byte = "%w = load i32, ptr %p\n%r = trunc i32 %w to i8";
    let high_byte = "%w = load i32, ptr %p\n%h = lshr i32 %w, 24\n%r = trunc i32 %h to i8";
    let first_lane = "%w = load i32, ptr %p\n%v = bitcast i32 %w to <4 x i8>\n%r = extractelement <4 x i8> %v, i32 0";
    let stepped = |index: &str| {
        format!(
            "%n = trunc i64 %i to i32\n%q = getelementptr i8, ptr %p, {index}\nstore ptr %q, ptr @g\n%r = add i8 0, 0"
        )
    };
    let (wide_step, narrow_step) = (stepped("i64 %i"), stepped("i32 %n"));
    let pair = "%v = load <2 x ptr>, ptr %p\n%q = extractelement <2 x ptr> %v, i32 1\n%r = ptrtoint ptr %q to i8";
    let fifth_byte = "%q = getelementptr i8, ptr %p, i32 4\n%r = load i8, ptr %q";
    let spilled = "%s = alloca i8\n%b = load i8, ptr %p\nstore i8 %b, ptr %s\n%r = load i8, ptr %s";
    let cases = [
        ("e", low_byte, first_byte, "tested"),
        ("E", low_byte, first_byte, "different"),
        ("E", high_byte, first_byte, "tested"),
        ("E", first_lane, first_byte, "tested"),
        ("e", &wide_step, &narrow_step, "different"),
        ("e-p:32:32", &wide_step, &narrow_step, "tested"),
        ("e", pair, fifth_byte, "different"),
        ("e-p:32:32", pair, fifth_byte, "tested"),
        ("e-p:32:32", spilled, first_byte, "tested"),
        ("e-p:16:8", pair, fifth_byte, "unknown"),
    ];
    for (layout, before, after, verdict) in cases {
        let [before, after] = [before, after].map(|body| {
            let start = format!("target datalayout = \"{layout}\"\n@g = global ptr null");
            format!("{start}\ndefine i8 @f(ptr %p, i64 %i) {{\n{body}\nret i8 %r\n}}\n")
        });
        let run = check(&[], &before, &after);
        assert!(run.out.starts_with(&format!("f: {verdict}")), "{before}{after}{}{}", run.out, run.err);
    }
    Ok(())
}

/// Each call against what it gives, and against that with one lane changed.
fn predicated_verdicts() -> Result<(), Failed> {
    let (v, all) = ("<3 x i8>", "<3 x i1> splat (i1 true)");
    let (a, b) = ("<3 x i8> <i8 1, i8 2, i8 3>", "<3 x i8> <i8 4, i8 5, i8 6>");
    let cases = [
        (format!("vp.reverse({a}, {all}, i32 2)"), [2, 1, 9]),
        (format!("vp.splice({a}, {b}, i32 1, {all}, i32 2, i32 3)"), [2, 4, 5]),
        (format!("vp.splice({a}, {b}, i32 -2, {all}, i32 3, i32 3)"), [2, 3, 4]),
        (format!("vp.strided.load(ptr %last, i8 -1, {all}, i32 3)"), [3, 2, 1]),
    ];
    for (call, [x, y, z]) in cases {
        let function = |rest: String| {
            format!(
                "define {v} @f(ptr %p) {{\nstore {a}, ptr %p\n%last = getelementptr i8, ptr %p, i64 2\n{rest}\n}}\n"
            )
        };
        let before = function(format!("%r = call {v} @llvm.experimental.{call}\nret {v} %r"));
        for (y, verdict) in [(y, "f: tested"), (y + 1, "f: different")] {
            let run = check(&[], &before, &function(format!("ret {v} <i8 {x}, i8 {y}, i8 {z}>")));
            assert!(run.out.starts_with(verdict), "{call}\n{}{}", run.out, run.err);
        }
    }
    Ok(())
}

/// Rewrites the number that follows `mark`.
fn change_number(line: &str, mark: &str, change: fn(i64) -> i64) -> Option<String> {
    let (head, tail) = line.split_once(mark)?;
    let end = tail.find([',', ' ', '>', ')']).unwrap_or(tail.len());
    Some(format!("{head}{mark}{}{}", change(tail[..end].parse().ok()?), &tail[end..]))
}

fn selected_faults_are_never_proved() -> Result<(), Failed> {
    let before = mirplug(&["opt", "-p", "si-fold-operands,dce", "kernels/gfx1100.mir"], "").success();
    let faults: [Fault; 4] = [
        |line| change_number(line, "_MOV_B32 ", |value| value ^ 1),
        |line| {
            let (head, tail) = line.split_once("V_LSHLREV_B32_e64 ")?;
            let [a, b, rest] = tail.splitn(3, ", ").collect::<Vec<_>>()[..] else { return None };
            Some(format!("{head}V_LSHLREV_B32_e64 {b}, {a}, {rest}"))
        },
        |line| line.contains(" = V_").then(|| line.replacen(".sub0,", ".sub1,", 1)),
        |line| change_number(line, "V_MOV_B32_e32 ", |value| value & 0xFFFF),
    ];
    for (kind, fault) in faults.into_iter().enumerate() {
        let mut tried = 0;
        for (after, line) in with_fault(&before, fault).take(12) {
            let run = check(&["--strict"], &before, &after);
            assert!(run.status == Some(1) && run.out.ends_with(" unknown\n"), "{line}\n{}{}", run.out, run.err);
            tried += 1;
        }
        println!("fault {kind}: {tried} tried");
        assert!(tried > 0, "fault {kind} applies to no line");
    }
    Ok(())
}

/// A program must compare equal to one that stores the words that `lli` printed, and to no other.
fn interpreter_agrees_with_lli() -> Result<(), Failed> {
    for seed in seeds() {
        let program = Program::generate(seed, Inputs::Known, seed % 2 == 1);
        let words: Vec<u64> = lli(&program)
            .success()
            .split_whitespace()
            .map(|word| u64::from_str_radix(word, 16))
            .collect::<Result<_, _>>()?;
        let stores = |change: fn(u64) -> u64| {
            let store = |(at, &word)| {
                format!(
                    "  %at{at} = getelementptr i64, ptr @out, i64 {at}\n  store i64 {}, ptr %at{at}\n",
                    change(word) as i64
                )
            };
            words.iter().enumerate().map(store).collect::<String>()
        };
        let start = "define void @work() {\nentry:\n";
        let (head, body) = program.split_once(start).ok_or("no @work")?;
        let rest = &body[body.find("  ret void\n").ok_or("no return")?..];
        let before = format!("{head}{start}{}{body}", stores(|_| 0));
        let verdict = |change| check(&["--runs=1"], &before, &format!("{head}{start}{}{rest}", stores(change))).out;
        let (right, wrong) = (verdict(|word| word), verdict(|word| word ^ 1));
        assert!(right.starts_with("work: tested"), "seed {seed}: {right}");
        assert!(wrong.starts_with("work: different"), "seed {seed}: {wrong}");
    }
    Ok(())
}

/// `lli` says which faults change behaviour.
fn interpreter_finds_faults() -> Result<(), Failed> {
    let faults: [Fault; 4] = [
        |line| change_number(line, "<i32 ", |value| value ^ 1).filter(|_| !line.contains("shufflevector")),
        |line| {
            let (head, b) =
                line.rsplit_once(", ").filter(|_| line.contains("sub ") && line.ends_with(char::is_numeric))?;
            let (head, a) = head.rsplit_once(" %")?;
            Some(format!("{head} {b}, %{a}")).filter(|_| !a.contains(' '))
        },
        |line| change_number(line, ", i32 ", |lane| lane ^ 1).filter(|_| line.contains("extractelement")),
        |line| change_number(line, "<i64 ", |value| value & 0xFFFF_FFFF),
    ];
    let (mut changed, mut found) = (0, 0);
    for seed in seeds() {
        let before = Program::generate(seed, Inputs::Known, false);
        let expected = lli(&before).success();
        for (after, line) in faults.into_iter().flat_map(|fault| with_fault(&before, fault).take(3)) {
            let run = lli(&after);
            if run.status == Some(0) && run.out != expected {
                changed += 1;
                let verdict = check(&["--runs=2"], &before, &after).out;
                if verdict.starts_with("work: different") {
                    found += 1;
                } else {
                    println!("missed in seed {seed}: {line}\n{verdict}");
                }
            }
        }
    }
    println!("found {found} of {changed} faults");
    assert!(changed > 0 && found * 100 >= changed * 95, "found {found} of {changed}");
    Ok(())
}

/// `@0` and `@"0"` are two functions.
fn functions_of_one_name_are_paired_in_order() -> Result<(), Failed> {
    let module = "define i32 @0() {\n  ret i32 1\n}\n\ndefine i32 @\"0\"() {\n  ret i32 2\n}\n";
    assert!(check(&[], module, module).success().contains(" 0 different"));
    assert!(check(&[], module, &module.replace("i32 1", "i32 2")).out.contains(" 1 different"));
    Ok(())
}

fn reports_have_lines_and_names_have_none() -> Result<(), Failed> {
    let module = "define i32 @\"a\\0Ab\"() {\n  ret i32 1\n}\n";
    let report = check(&[], module, &module.replace("i32 1", "i32 2")).out;
    let lines = "a\\nb: different: on run 0\n  inputs: none\n  before: return with 1\n  after:  return with 2\n";
    assert!(report.starts_with(lines), "{report}");
    Ok(())
}

fn main() {
    let needs_llvm = |trial: Trial| trial.with_ignored_flag(llvm_folder().is_none());
    let trials = vec![
        Trial::test("folds_are_proved", folds_are_proved),
        Trial::test("scalar_past_divergent_exit_differs", scalar_past_divergent_exit_differs),
        Trial::test("selected_verdicts", selected_verdicts),
        Trial::test("verdicts_follow_the_layout", verdicts_follow_the_layout),
        Trial::test("functions_of_one_name_are_paired_in_order", functions_of_one_name_are_paired_in_order),
        Trial::test("reports_have_lines_and_names_have_none", reports_have_lines_and_names_have_none),
        Trial::test("predicated_verdicts", predicated_verdicts),
        Trial::test("selected_faults_are_never_proved", selected_faults_are_never_proved),
        needs_llvm(Trial::test("llvm::interpreter_agrees_with_lli", interpreter_agrees_with_lli)),
        needs_llvm(Trial::test("llvm::interpreter_finds_faults", interpreter_finds_faults)),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
