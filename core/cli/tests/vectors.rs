//! The vector passes, held against LLVM: `lli` for what programs compute, and llc for the PTX that they become.

#[path = "vectors/predication.rs"]
mod predication;
mod support;

use libtest_mimic::{Arguments, Failed, Trial};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;
use support::programs::{Inputs, Program, seeds};
use support::{fixtures, lli, llvm, llvm_folder, mirplug, run};

/// `lli` must print the same before and after, and `gone` must be gone.
fn keeps_meaning(passes: &str, inputs: Inputs, gone: &str) -> Result<(), Failed> {
    for seed in seeds() {
        let before = Program::generate(seed, inputs, passes.contains("expand-vp"));
        let after = mirplug(&["opt", "--triple=nvptx64", "--cpu=sm_100", "-p", passes, "-"], &before).success();
        let (expected, found) = (lli(&before).success(), lli(&after).success());
        let difference = expected.split(' ').zip(found.split(' ')).position(|(a, b)| a != b);
        assert!(expected == found, "seed {seed}: the output differs from word {difference:?}");
        assert!(
            !after.lines().any(|line| line.starts_with("  ") && line.contains(gone)),
            "seed {seed}: `{gone}` is left"
        );
    }
    Ok(())
}

/// A function for each packable type, lane count and operation.
fn every_operation() -> String {
    let mut text = String::new();
    for (lane, lanes) in
        ["i8", "i16", "half", "bfloat", "float"].into_iter().flat_map(|lane| [2, 3, 4, 8].map(|lanes| (lane, lanes)))
    {
        let (v, m, wide) = (format!("<{lanes} x {lane}>"), format!("<{lanes} x i1>"), format!("<{lanes} x float>"));
        let mut bodies = Vec::new();
        let mut each = |names: &'static str, body: &dyn Fn(&str) -> String| {
            bodies.extend(names.split(' ').map(|name| (name, body(name))))
        };
        let call = |name: &str, arguments: &[&str]| {
            format!("%r = call {v} @llvm.{name}({v} {})", arguments.join(&format!(", {v} ")))
        };
        if lane.starts_with('i') {
            each("add sub mul and or xor shl lshr ashr sdiv urem", &|name| format!("%r = {name} {v} %a, %b"));
            each("smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat", &|name| call(name, &["%a", "%b"]));
            each("abs ctlz", &|name| call(name, &["%a, i1 false"]));
            each("sext zext", &|name| format!("%m = icmp slt {v} %a, %b\n  %r = {name} {m} %m to {v}"));
            each("select", &|_| format!("%m = icmp ult {v} %a, %b\n  %r = select {m} %m, {v} %b, {v} %c"));
        } else {
            each("fadd fsub fmul fdiv", &|name| format!("%r = {name} {v} %a, %b"));
            each("fneg", &|_| format!("%r = fneg {v} %a"));
            each("fabs sqrt floor exp2", &|name| call(name, &["%a"]));
            each("minnum maxnum minimum maximum copysign", &|name| call(name, &["%a", "%b"]));
            each("fma fmuladd", &|name| call(name, &["%a", "%b", "%c"]));
            each("select", &|_| format!("%m = fcmp olt {v} %a, %b\n  %r = select {m} %m, {v} %b, {v} %c"));
            if lane != "float" {
                each("fptrunc", &|_| format!("%w = load {wide}, ptr %p\n  %r = fptrunc {wide} %w to {v}"));
            }
        }
        for (name, body) in bodies {
            let loads: String = ["a", "b", "c"].map(|x| format!("  %{x} = load {v}, ptr %p{x}\n")).concat();
            let name = format!("v{lanes}{lane}_{}", name.replace('.', "_"));
            writeln!(text, "define void @{name}(ptr %p, ptr %pa, ptr %pb, ptr %pc) {{\n{loads}  {body}\n  store {v} %r, ptr %p\n  ret void\n}}").unwrap();
        }
    }
    text
}

/// Each function's instructions.
fn instructions(ptx: &str) -> BTreeMap<&str, Vec<&str>> {
    let functions = ptx.split(".func ").skip(1).filter_map(|text| text.split_once('('));
    let opcodes = |body| str::lines(body).filter_map(|line| line.strip_prefix('\t')?.split([' ', '\t', ';']).next());
    functions
        .map(|(name, body)| {
            (name, opcodes(body).filter(|word| word.starts_with(|c: char| c.is_ascii_lowercase())).collect())
        })
        .collect()
}

fn table_matches_llc(sm: &str, ptx: &str) -> Result<(), Failed> {
    let (cpu, features) = (format!("-mcpu={sm}"), format!("-mattr=+{ptx}"));
    let target = ["-mtriple=nvptx64", &cpu, &features];
    let before = every_operation();
    let after =
        mirplug(&[&["opt", "-", "-p", "nvptx-expand,nvptx-expand<check>"], &target[..]].concat(), &before).success();
    let (alone, expanded) = (llvm("llc", &target, &before).success(), llvm("llc", &target, &after).success());
    if let Some(folder) = std::env::var_os("MIRPLUG_KEEP_PTX") {
        std::fs::write(Path::new(&folder).join(format!("{sm}-{ptx}-alone.ptx")), &alone)?;
        std::fs::write(Path::new(&folder).join(format!("{sm}-{ptx}.ptx")), &expanded)?;
    }
    let (alone, expanded) = (instructions(&alone), instructions(&expanded));
    let packed = |opcodes: &[&str]| opcodes.iter().filter(|opcode| opcode.contains("x2")).count();
    let unpacked: Vec<_> = alone
        .iter()
        .filter(|(name, opcodes)| packed(&expanded[*name]) < packed(opcodes))
        .map(|(name, _)| name)
        .collect();
    assert!(unpacked.is_empty(), "llc alone packs more of {unpacked:?}");
    let total = |functions: &BTreeMap<_, Vec<_>>| functions.values().map(Vec::len).sum::<usize>();
    assert!(
        total(&expanded) * 100 <= total(&alone) * 102,
        "{} instructions, against {}",
        total(&expanded),
        total(&alone)
    );

    // Nor may the table keep a pair of floats whole where llc has no packed instruction for it.
    for function in after
        .split("define void @")
        .filter(|text| text.starts_with("v2") && !text.starts_with("v2i") && !text.contains("copysign"))
    {
        let name = function.split('(').next().unwrap_or_default();
        assert!(
            function.contains("extractelement") || packed(&alone[name]) > 0,
            "{name} is not packed, and was left whole"
        );
    }
    Ok(())
}

/// llc's verifier and instruction selector take scalarized generic MIR, and the program runs.
fn aarch64_addition_runs() -> Result<(), Failed> {
    let start = "module asm \".globl _start; _start: bl main; mov x8, 93; svc 0\"\n";
    let program = start.to_owned() + &std::fs::read_to_string(fixtures().join("vector/uaddo.ll"))?;
    let llc = |more: &[&str], input: &str| {
        llvm("llc", &[&["-mtriple=aarch64-linux-gnu", "-global-isel", "-global-isel-abort=1"], more].concat(), input)
    };
    let generic = llc(&["-stop-after=irtranslator"], &program).success();
    let scalar = mirplug(&["opt", "-p", "scalarizer", "-"], &generic).success();
    let folder = tempfile::tempdir()?;
    let (object, binary) =
        (folder.path().join("f.o").display().to_string(), folder.path().join("f").display().to_string());
    let compile = ["-x", "mir", "-start-after=irtranslator", "-verify-machineinstrs", "-filetype=obj", "-o", &object];
    assert_ne!(llc(&compile, &generic).status, Some(0), "stock llc can now compile this");
    llc(&compile, &scalar).success();
    llvm("ld.lld", &[&object, "-o", &binary], "").success();
    run(Path::new("qemu-aarch64"), &[&binary], "").success();
    Ok(())
}

fn fmuladd_returns_to_mlir() -> Result<(), Failed> {
    let mlir = r#"llvm.func @f(%a: vector<4xf32>, %m: vector<4xi1>, %n: i32) -> vector<4xf32> {
        %r = "llvm.intr.vp.fmuladd"(%a, %a, %a, %m, %n) : (vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xi1>, i32) -> vector<4xf32>
        llvm.return %r : vector<4xf32>
    }"#;
    let ir = llvm("mlir-translate", &["--mlir-to-llvmir"], mlir).success();
    for (passes, operation) in [("", "llvm.intr.vp.fmuladd"), ("expand-vp", "llvm.intr.fmuladd")] {
        let back =
            llvm("mlir-translate", &["--import-llvm"], &mirplug(&["opt", "-p", passes, "-"], &ir).success()).success();
        assert!(back.contains(operation), "{back}");
    }
    Ok(())
}

fn main() {
    let programs = [
        ("dce", Inputs::Hidden, "%unused"),
        ("scalarizer", Inputs::Hidden, " = add <"),
        ("scalarizer<min-bits=32>", Inputs::Hidden, " = add <8 x"),
        ("scalarizer<min-bits=128;load-store>", Inputs::Hidden, " = add <8 x i32"),
        ("scalarizer<load-store>,dce", Inputs::Hidden, "store <"),
        ("nvptx-expand", Inputs::Hidden, " = sub <"),
        ("const-fold", Inputs::Known, "%folds"),
        ("scalarizer,const-fold,dce", Inputs::Known, " = add <"),
        ("expand-compress", Inputs::Hidden, "compress"),
        ("expand-compress,const-fold", Inputs::Known, "compress"),
        ("expand-vp", Inputs::Hidden, "@llvm.vp."),
        ("expand-vp,const-fold,scalarizer", Inputs::Known, "@llvm.vp."),
    ];
    let gpus = [
        ("sm_53", "ptx42"),
        ("sm_70", "ptx87"),
        ("sm_75", "ptx70"),
        ("sm_80", "ptx87"),
        ("sm_90", "ptx78"),
        ("sm_90", "ptx87"),
        ("sm_100", "ptx87"),
    ];
    let lli = programs.map(|(passes, inputs, gone)| {
        Trial::test(format!("llvm::lli::{passes}"), move || keeps_meaning(passes, inputs, gone))
    });
    let llc = gpus.map(|(sm, ptx)| Trial::test(format!("llvm::ptx::{sm}+{ptx}"), move || table_matches_llc(sm, ptx)));
    let trials = lli.into_iter().chain(llc).map(|trial| trial.with_ignored_flag(llvm_folder().is_none()));
    // Where LLVM is mandatory, so are these.
    let lacks = |tool: &str| {
        std::env::var_os("MIRPLUG_LLVM_BIN").is_none() && llvm_folder().is_none_or(|folder| !folder.join(tool).exists())
    };
    let others = [
        Trial::test("llvm::aarch64_addition_runs", aarch64_addition_runs)
            .with_ignored_flag(lacks("ld.lld") || lacks("/usr/bin/qemu-aarch64")),
        Trial::test("llvm::fmuladd_returns_to_mlir", fmuladd_returns_to_mlir)
            .with_ignored_flag(lacks("mlir-translate")),
        Trial::test("llvm::vp::all_expand_in_ir", predication::all_expand_in_ir)
            .with_ignored_flag(lacks(predication::NAMES)),
        Trial::test("llvm::vp::all_expand_in_mir", predication::all_expand_in_mir)
            .with_ignored_flag(lacks(predication::NAMES)),
        Trial::test("llvm::vp::fixed_lanes_move", predication::fixed_lanes_move).with_ignored_flag(lacks("lli")),
        Trial::test("llvm::vp::scalable_lanes_move", predication::scalable_lanes_move)
            .with_ignored_flag(lacks("ld.lld") || lacks("/usr/bin/qemu-aarch64")),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials.chain(others).collect()).exit();
}
