//! `expand-vp` on every intrinsic that LLVM has, and on those that move lanes, at every length.

use crate::support::{lli, llvm, llvm_folder, mirplug, run};
use libtest_mimic::Failed;
use std::fmt::Write;
use std::path::Path;

/// LLVM's list of intrinsics, from the folder of its tools.
pub const NAMES: &str = "../include/llvm/IR/IntrinsicEnums.inc";

/// An intrinsic's result and arguments. `I` is a vector of integers, `F` of floats, `W` and `D` of wider ones, `P` of
/// pointers and `M` a mask. One that is not listed must be a binary operation on integers, or LLVM refuses the test.
#[rustfmt::skip]
const SHAPES: &[(&str, &str, &str)] = &[
    ("bswap bitreverse ctpop reverse", "I", "I M length"),
    ("abs", "I", "I i1 M length"),
    ("ctlz cttz", "I", "I true M length"),
    ("fshl fshr", "I", "I I I M length"),
    ("fadd fsub fmul fdiv frem copysign minnum maxnum minimum maximum", "F", "F F M length"),
    ("fneg fabs sqrt ceil floor round roundeven roundtozero rint nearbyint", "F", "F M length"),
    ("fma fmuladd", "F", "F F F M length"),
    ("fptoui fptosi lrint llrint", "W", "F M length"),
    ("uitofp sitofp", "F", "I M length"),
    ("zext sext", "W", "I M length"),
    ("trunc", "I", "W M length"),
    ("fpext", "D", "F M length"),
    ("fptrunc", "F", "D M length"),
    ("ptrtoint", "W", "P M length"),
    ("inttoptr", "P", "W M length"),
    ("icmp", "M", "I I ult M length"),
    ("fcmp", "M", "F F ult M length"),
    ("is.fpclass", "M", "F 264 M length"),
    ("select merge", "I", "M I I length"),
    ("splice", "I", "I I -1 M length length"),
    ("cttz.elts", "i32", "I false M length"),
    ("reduce.add reduce.mul reduce.and reduce.or reduce.xor", "i32", "i32 I M length"),
    ("reduce.smin reduce.smax reduce.umin reduce.umax", "i32", "i32 I M length"),
    ("reduce.fadd reduce.fmul reduce.fmin reduce.fmax reduce.fminimum reduce.fmaximum", "float", "float F M length"),
    ("load", "I", "ptr M length"),
    ("load.ff", "pair", "ptr M length"),
    ("gather", "I", "P M length"),
    ("strided.load", "I", "ptr i32 M length"),
    ("store", "void", "I ptr M length"),
    ("scatter", "void", "I P M length"),
    ("strided.store", "void", "I ptr i32 M length"),
];

/// A function that calls each intrinsic on values from memory, which is how GlobalISel can take them.
fn every_call(lanes: &str, skipped: &[&str]) -> Result<String, Failed> {
    let header = std::fs::read_to_string(llvm_folder().ok_or("no LLVM")?.join(NAMES))?;
    let names = header
        .split_whitespace()
        .filter_map(|name| Some((name, name.strip_prefix("llvm.vp.").or(name.strip_prefix("llvm.experimental.vp."))?)));
    let lane_types = [("I", "i32"), ("W", "i64"), ("F", "float"), ("D", "double"), ("P", "ptr"), ("M", "i1")];
    let ty = |word: &str| match lane_types.iter().find(|(letter, _)| *letter == word) {
        Some((_, lane)) => format!("<{lanes} x {lane}>"),
        None if word == "pair" => format!("{{ <{lanes} x i32>, i32 }}"),
        None => word.to_owned(),
    };
    let mut text = String::new();
    for (name, short) in names.filter(|(_, short)| !skipped.contains(short)) {
        let shape = SHAPES.iter().find(|(names, ..)| names.split(' ').any(|listed| listed == short));
        let (_, result, words) = shape.copied().unwrap_or(("", "I", "I I M length"));
        writeln!(text, "define void @{}(ptr %in, ptr %out) {{", short.replace('.', "_"))?;
        let mut arguments = Vec::new();
        for (at, word) in words.split(' ').enumerate() {
            writeln!(text, "  %p{at} = getelementptr i8, ptr %in, i64 {}", at * 1024)?;
            arguments.push(match word {
                "true" | "false" => format!("i1 {word}"),
                "264" | "-1" => format!("i32 {word}"),
                "ult" => "metadata !\"ult\"".into(),
                "length" => {
                    writeln!(text, "  %n{at} = load i32, ptr %p{at}\n  %a{at} = urem i32 %n{at}, 5")?;
                    format!("i32 %a{at}")
                }
                _ => {
                    writeln!(text, "  %a{at} = load {}, ptr %p{at}", ty(word))?;
                    format!("{} %a{at}", ty(word))
                }
            });
        }
        let call = format!("call {} @{name}({})", ty(result), arguments.join(", "));
        match result {
            "void" => writeln!(text, "  {call}"),
            "pair" => writeln!(
                text,
                "  %r = {call}\n  %v = extractvalue {0} %r, 0\n  %n = extractvalue {0} %r, 1\n  \
                 store {1} %v, ptr %out\n  store i32 %n, ptr %in",
                ty(result),
                ty("I")
            ),
            // A byte of memory is poison as a whole.
            "M" => {
                writeln!(text, "  %r = {call}\n  %w = zext {} %r to {1}\n  store {1} %w, ptr %out", ty("M"), ty("I"))
            }
            _ => writeln!(text, "  %r = {call}\n  store {} %r, ptr %out", ty(result)),
        }?;
        text += "  ret void\n}\n";
    }
    assert!(text.matches("define").count() > 80, "the header lists too few intrinsics");
    Ok(text)
}

fn expand(text: &str) -> String {
    mirplug(&["opt", "-p", "expand-vp", "-"], text).success()
}

/// `vp.fmuladd` may be rounded once or twice, so the checker cannot always vouch for it.
fn keeps_meaning(text: &str) {
    let verdicts = mirplug(&["check", "--runs=20", "-p", "expand-vp", "-"], text).success();
    let mut unknown = verdicts.lines().filter(|line| line.contains(": unknown"));
    assert!(
        unknown.all(|line| line.starts_with("fmuladd:")) && verdicts.matches(": tested").count() > 80,
        "{verdicts}"
    );
}

pub fn all_expand_in_ir() -> Result<(), Failed> {
    for lanes in ["4", "vscale x 4"] {
        let before = llvm("opt", &["-S"], &every_call(lanes, &[])?).success();
        let after = llvm("opt", &["-S"], &expand(&before)).success();
        let left: Vec<_> = after.lines().filter(|line| line.contains("call ") && line.contains(".vp.")).collect();
        assert!(left.is_empty(), "{left:#?}");
        if lanes == "4" {
            keeps_meaning(&before);
        }
    }
    Ok(())
}

/// The calls reach generic MIR only on RISC-V with fixed vectors, and never with metadata among their arguments.
pub fn all_expand_in_mir() -> Result<(), Failed> {
    let llc =
        |more: &[&str], input: &str| llvm("llc", &[&["-mtriple=riscv64", "-mattr=+v"], more].concat(), input).success();
    let before = llc(&["-O0", "-global-isel", "-stop-after=irtranslator"], &every_call("4", &["icmp", "fcmp"])?);
    let calls = |text: &str| text.lines().filter(|line| line.contains("intrinsic(") && line.contains(".vp.")).count();
    let after = llc(&["-x", "mir", "-run-pass=none", "-verify-machineinstrs"], &expand(&before));
    assert!(calls(&before) > 80 && calls(&after) == 0, "{after}");
    keeps_meaning(&before);
    Ok(())
}

/// `main` returns 0 if reverses and splices are right for every length up to `count`. Lane `i` of the
/// first vector holds `i`, and of the second `i + 100`, so arithmetic says what to expect.
fn lane_moves(lanes: &str, lane: &str, count: &str) -> String {
    let (v, w, m) = (format!("<{lanes} x {lane}>"), format!("<{lanes} x i32>"), format!("<{lanes} x i1>"));
    let cast = match lane {
        "i32" => "bitcast",
        "float" | "half" => "uitofp",
        "ptr" => "inttoptr",
        _ => "trunc",
    };
    let differs = if cast == "uitofp" { "fcmp une" } else { "icmp ne" };
    let splat = |name: &str| {
        format!(
            "%{name}.1 = insertelement {w} poison, i32 %{name}, i32 0
             %{name}s = shufflevector {w} %{name}.1, {w} poison, {w} zeroinitializer"
        )
    };
    // Compares `%r` with `%want` in the first `%n` lanes.
    let function = |name: &str, guard: &str, body: &str| {
        format!(
            "define i1 @{name}(i32 %k, i32 %n) {{
             %fits = {guard}
             br i1 %fits, label %try, label %skip
             skip: ret i1 false
             try: %at = call {w} @llvm.stepvector()
             %later = add {w} %at, splat (i32 100)
             %a = {cast} {w} %at to {v}
             %b = {cast} {w} %later to {v}
             {}\n{}\n{body}
             %wanted = {cast} {w} %want to {v}
             %differs = {differs} {v} %r, %wanted
             %within = icmp ult {w} %at, %ns
             %wrong = select {m} %within, {m} %differs, {m} zeroinitializer
             %any = call i1 @llvm.vector.reduce.or({m} %wrong)
             ret i1 %any\n}}\n",
            splat("k"),
            splat("n")
        )
    };
    let all = format!("{m} splat (i1 true)");
    let reverse = format!(
        "%r = call {v} @llvm.experimental.vp.reverse({v} %a, {all}, i32 %n)
         %last = sub {w} %ns, splat (i32 1)
         %want = sub {w} %last, %at"
    );
    let mut text = function("f0", "icmp eq i32 %k, 0", &reverse);
    let offsets = [0_i32, 1, 2, -1, -3];
    for (number, offset) in (1..).zip(offsets) {
        let start = if offset < 0 { "%ks" } else { "zeroinitializer" };
        let splice = format!(
            "%r = call {v} @llvm.experimental.vp.splice({v} %a, {v} %b, i32 {offset}, {all}, i32 %k, i32 %n)
             %start = add {w} {start}, splat (i32 {offset})
             %from = add {w} %start, %at
             %first = icmp ult {w} %from, %ks
             %past = sub {w} %from, %ks
             %second = add {w} %past, splat (i32 100)
             %want = select {m} %first, {w} %from, {w} %second"
        );
        let least = if offset < 0 { -offset } else { offset + 1 };
        text += &function(&format!("f{number}"), &format!("icmp uge i32 %k, {least}"), &splice);
    }
    let calls: String = (0..=offsets.len())
        .map(|at| format!("%r{at} = call i1 @f{at}(i32 %k, i32 %n)\n%bad{} = or i1 %bad{at}, %r{at}\n", at + 1))
        .collect();
    text + &format!(
        "define i32 @main() {{
         entry: %count = {count}
         %side = add i32 %count, 1
         %total = mul i32 %side, %side
         br label %loop
         loop: %i = phi i32 [ 0, %entry ], [ %next, %loop ]
         %bad0 = phi i1 [ false, %entry ], [ %bad{0}, %loop ]
         %k = udiv i32 %i, %side
         %n = urem i32 %i, %side
         {calls}%next = add i32 %i, 1
         %more = icmp ult i32 %next, %total
         br i1 %more, label %loop, label %end
         end: %status = zext i1 %bad{0} to i32
         ret i32 %status\n}}\n",
        offsets.len() + 1
    )
}

pub fn fixed_lanes_move() -> Result<(), Failed> {
    for (lanes, lane) in [(1, "i32"), (3, "ptr"), (4, "float"), (5, "i8"), (8, "i1")] {
        let run = lli(&expand(&lane_moves(&lanes.to_string(), lane, &format!("add i32 {lanes}, 0"))));
        assert_eq!(run.status, Some(0), "<{lanes} x {lane}>: {}", run.err);
    }
    Ok(())
}

pub fn scalable_lanes_move() -> Result<(), Failed> {
    let start = "module asm \".globl _start; _start: bl main; mov x8, 93; svc 0\"\n";
    let folder = tempfile::tempdir()?;
    let [object, binary] = ["f.o", "f"].map(|name| folder.path().join(name).display().to_string());
    for (lanes, lane) in [(8, "half"), (2, "ptr"), (16, "i8"), (4, "i1")] {
        let count = format!("mul i32 {lanes}, 3");
        let program = expand(&(start.to_owned() + &lane_moves(&format!("vscale x {lanes}"), lane, &count)));
        llvm("llc", &["-mtriple=aarch64-linux-gnu", "-mattr=+sve", "-filetype=obj", "-o", &object], &program).success();
        llvm("ld.lld", &[&object, "-o", &binary], "").success();
        let run = run(Path::new("qemu-aarch64"), &["-cpu", "max,sve-default-vector-length=48", &binary], "");
        assert_eq!(run.status, Some(0), "<vscale x {lanes} x {lane}>: {}", run.err);
    }
    Ok(())
}
