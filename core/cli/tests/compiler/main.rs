//! `mirplug cc`, with real compilers. `MIRPLUG_LLVM_21_BIN` and `MIRPLUG_LLVM_19_BIN` name older LLVMs to try too.

mod builds;
mod capture;
mod check;
mod compare;
mod examples;
mod hosts;
mod mutants;
mod sdk;
mod stages;
#[path = "../support/mod.rs"]
mod support;

use libtest_mimic::{Arguments, Trial};
use std::path::PathBuf;
use support::{Run, Scratch, fixtures, llvm_folder};

const CPUS: [&str; 3] = ["x86_64", "aarch64", "riscv64"];
const STAGES: [&str; 3] = ["ssa", "post-ra", "pre-emit"];
const VERIFY: &str = "-mllvm -verify-machineinstrs";
const AWKWARD: &str = "1.6 7.5 0.5 6.5 -5.5 0.0065 0 55 42 45 45 45 15\n";

/// A folder to build in, with one LLVM's tools on the path.
struct Bench(Scratch);

impl Bench {
    /// `$P` is `fixtures/programs`, and `cc LIBRARY PASSES STAGE COMMAND...` is mirplug's. `idle COMMAND...` has a pass
    /// that does nothing at each stage.
    fn sh(&self, command: &str) -> Run {
        let cc = r#"cc() { l=$1 p=$2 at=$3; shift 3; timeout 900 mirplug cc -l "$l" -p "$p" --at "$at" -- "$@"; }"#;
        let stages = ["ssa", "pre-sched", "post-sched", "post-ra", "pre-emit", "last"]
            .map(|at| format!(" -p nothing --at {at}"));
        let idle = format!(r#"idle() {{ timeout 900 mirplug cc -l probe{} -- "$@"; }}"#, stages.concat());
        self.0.sh(&format!("P=$F/programs; {cc}\n{idle}\n{command}"))
    }

    /// The message of a command that must fail and leave no `x.o`.
    #[track_caller]
    fn refusal(&self, command: &str) -> String {
        let said = self.sh(command).failure(1);
        assert!(!self.0.folder.path().join("x.o").exists(), "{command} left an object");
        assert!(!said.contains("Stack dump"), "{said}");
        said
    }
}

fn clang(cpu: &str) -> String {
    format!("clang --target={cpu}-linux-gnu -O2 -w -isystem /usr/{cpu}-linux-gnu/include -idirafter /usr/include")
}

fn emulator(cpu: &str) -> String {
    if cpu == std::env::consts::ARCH { String::new() } else { format!("qemu-{cpu}") }
}

/// Links objects with the plain compiler, and runs the result.
fn link_and_run(cpu: &str, inputs: &str) -> String {
    format!("{} -static -fuse-ld=lld {inputs} -lm -o program && timeout 60 {} ./program", clang(cpu), emulator(cpu))
}

fn objects_are_untouched(bench: &Bench, cpu: &str) {
    for debug in ["", "-g"] {
        let compile = format!("{} {debug} -fPIC -c $P/awkward.c", clang(cpu));
        bench.sh(&format!("{compile} -o plain.o")).success();
        for (pass, stage) in ["nothing", "rebuild"].into_iter().flat_map(|pass| STAGES.map(|stage| (pass, stage))) {
            bench.sh(&format!("cc probe {pass} {stage} {compile} -o x.o; cmp plain.o x.o >&2")).success();
        }
    }
}

fn kernels_are_untouched(bench: &Bench, gpu: &str) {
    let source = fixtures().join("kernels/kernels.cl");
    bench
        .sh(&format!(
            "clang -O2 -target amdgcn-amd-amdhsa -mcpu={gpu} -nogpulib -S -emit-llvm {} -o k.ll",
            source.display()
        ))
        .success();
    bench.sh("llc -filetype=obj k.ll -o plain.o").success();
    for (pass, stage) in ["nothing", "rebuild"].into_iter().flat_map(|pass| STAGES.map(|stage| (pass, stage))) {
        bench.sh(&format!("cc probe {pass} {stage} llc -filetype=obj k.ll -o x.o; cmp plain.o x.o >&2")).success();
    }
    let fold = r#"mirplug cc --stats -p si-fold-operands --at replace=si-fold-operands -- llc -verify-machineinstrs -filetype=obj k.ll -o x.o"#;
    let folded = bench.sh(&format!("{fold}; llvm-size -A plain.o x.o | grep '^.text'"));
    assert!(
        folded.err.contains("si-fold-operands: literals folded") || folded.err.contains("si-fold-operands: inline"),
        "{}",
        folded.err
    );
    let sizes: Vec<f64> =
        folded.success().lines().map(|line| line.split_whitespace().nth(1).unwrap().parse().unwrap()).collect();
    assert!(sizes[1] <= sizes[0] * 1.005, "{sizes:?}");
}

fn reshaped_programs_run(bench: &Bench, cpu: &str) {
    for stage in STAGES {
        let compile =
            format!("cc probe reshape,rebuild,reshape {stage} {} {VERIFY} -c $P/awkward.c -o x.o", clang(cpu));
        assert_eq!(bench.sh(&format!("{compile}; {}", link_and_run(cpu, "x.o"))).success(), AWKWARD, "at {stage}");
    }
}

fn calls_slots_and_globals_work(bench: &Bench, cpu: &str) {
    let compile = format!("cc probe trace ssa {} {VERIFY} -c $P/awkward.c -o x.o", clang(cpu));
    let printed = bench.sh(&format!("{compile}; {}", link_and_run(cpu, "x.o $P/traced.c"))).success();
    assert_eq!(
        printed,
        format!("{AWKWARD}23 calls, 0 wrong, 1020304, in main table sum assembly recurse wide threaded\n")
    );
}

fn new_constants_and_tables_reach_the_object(bench: &Bench, cpu: &str) {
    let run = |passes: &str, stage: &str, flags: &str| {
        let compile = format!("cc frames '{passes}' {stage} {} {VERIFY} {flags} -c $P/tables.c -o x.o", clang(cpu));
        bench.sh(&format!("{compile}; {}", link_and_run(cpu, "x.o"))).success()
    };
    let (scaled, reversed) = ("21.0205 7.123 8 21! two- 77 7 7!\n", "7.0068 7.123 7 7! 77- two 21! 8\n");
    if cpu == "aarch64" {
        // Left to itself, it builds the double in registers and makes no table of so few cases.
        let flags = "-Os -mllvm -aarch64-min-jump-table-entries=4";
        assert_eq!(run("repool<factor=3>", "ssa", flags), scaled);
        assert_eq!(run("retable", "generic", flags), reversed);
        let late = format!("rm x.o; cc frames retable ssa {} {flags} -c $P/tables.c -o x.o", clang(cpu));
        return assert!(bench.refusal(&late).contains("only before instruction selection"));
    }
    for (stage, flags) in [("ssa", "-fPIC"), ("pre-emit", "-fno-pic")] {
        assert_eq!(run("repool<factor=3>,repool,retable,retable", stage, flags), scaled);
        assert_eq!(run("repool,retable", stage, flags), reversed);
    }
}

fn a_c_plugin_makes_constants_and_tables(bench: &Bench) {
    bench.sh("command $BUILD_C $F/plugins/tabulate.c -o libtabulate.so").success();
    let compile = format!("{} -O0 {VERIFY} $P/tables.c", clang("x86_64"));
    for build in [
        format!("cc libtabulate.so tabulate pre-emit {compile} -fno-pic -c -o x.o"),
        format!(
            "{compile} -fno-pic -S -emit-llvm -o x.ll; llc -O0 -stop-after=livedebugvalues x.ll -o in.mir
            mirplug opt -l libtabulate.so -p tabulate in.mir -o out.mir
            llc -O0 -verify-machineinstrs -start-after=livedebugvalues -filetype=obj out.mir -o x.o"
        ),
    ] {
        let printed = bench.sh(&format!("{build}; {}", link_and_run("x86_64", "x.o"))).success();
        assert_eq!(printed, "7.0068 6.877 8 21! two- 77 7 7!\n");
        assert!(bench.sh("llvm-objdump -d --disassemble-symbols=main x.o").success().contains("jmpq\t*0x0"));
    }
    let other_kind = format!("rm x.o; cc libtabulate.so tabulate pre-emit {compile} -fPIC -c -o x.o");
    assert!(bench.refusal(&other_kind).contains("of the kind `label-difference32`"));
}

/// A pass learns the same of a live function as of the file that llc prints at that point.
fn headers_are_as_in_a_file(bench: &Bench, cpu: &str) {
    let paths = "name+alignment+isSSA+noPhis+noVRegs+hasWinCFI+frameInfo.hasCalls+frameInfo.stackSize+frameInfo.maxAlignment\
        +frameInfo.maxCallFrameSize+jumpTable.kind+machineFunctionInfo.amxProgModel+machineFunctionInfo.hasRedZone\
        +machineFunctionInfo.varArgsSaveSize+machineFunctionInfo.mode.ieee+machineFunctionInfo.occupancy\
        +machineFunctionInfo.scratchRSrcReg+machineFunctionInfo.argumentInfo.workItemIDX.reg";
    let source = match cpu {
        "gfx90a" => "clang -O2 -target amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib $F/kernels/kernels.cl".into(),
        _ => format!("{} -g $P/tables.c", clang(cpu)),
    };
    bench.sh(&format!("{source} -S -emit-llvm -o x.ll")).success();
    let (llc, pass) = ("llc -emit-call-site-info x.ll", format!("'describe<paths={paths}>'"));
    // A file marks only what GlobalISel has selected, and so leaves the stage to a guess. It also numbers fixed objects
    // in another order.
    let facts = |command: String| {
        let said = bench.sh(&format!("{command} 2>&1")).success().replace(r#""selected", "#, "");
        let mut lines: Vec<_> = said.lines().map(|line| line.replace(r#"{"generic", "ssa"}"#, r#"{"ssa"}"#)).collect();
        lines.retain(|line| line.contains("describe on"));
        lines.sort();
        lines
    };
    for (stage, anchor) in [("ssa", "finalize-isel"), ("post-ra", "prologepilog")] {
        let live = facts(format!("cc frames {pass} {stage} {llc} -o x.s"));
        let read =
            facts(format!("{llc} -stop-after={anchor} -o x.mir; mirplug opt -l frames -p {pass} x.mir -o y.mir"));
        assert!(live.len() > 100 && live.iter().any(|line| line.ends_with(": isSSA = true") == (stage == "ssa")));
        assert_eq!(live.iter().zip(&read).find(|(live, read)| live != read), None, "at {stage}");
        assert_eq!(live.len(), read.len());
    }
}

fn llvm_states_the_stage(bench: &Bench) {
    bench.0.write("x.ll", "define void @f() { ret void }");
    bench.0.write("x.mir", "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    RET 0\n");
    let unselectable = "define void @f(ptr %p) { store x86_fp80 0xK3FFF8000000000000000, ptr %p\n fence syncscope(\"singlethread\") acquire\n %v = load <3 x i7>, ptr %p\n store volatile <3 x i7> %v, ptr %p\n ret void }";
    bench.0.write("fallback.ll", unselectable);
    for (place, command, stage) in [
        ("generic", "-mtriple=aarch64 x.ll", "generic"),
        ("after=legalizer", "-mtriple=aarch64 -global-isel x.ll", "generic"),
        ("after=instruction-select", "-mtriple=aarch64 -global-isel x.ll", "ssa"),
        ("ssa", "-mtriple=aarch64 x.ll", "ssa"),
        ("after=machine-cse", "-mtriple=x86_64 -global-isel -global-isel-abort=2 fallback.ll", "ssa"),
        ("ssa", "-mtriple=x86_64 -start-before=finalize-isel x.mir", "ssa"),
        ("post-ra", "-mtriple=x86_64 x.ll", "post-ra"),
        ("pre-emit", "-mtriple=x86_64 -start-before=prologepilog x.mir", "post-ra"),
    ] {
        let said = bench.sh(&format!("cc frames describe {place} llc {command} -o x.s 2>&1")).success();
        assert!(said.contains(&format!("stage {{\"{stage}\"}}")), "{place}, {command}: {said}");
        assert_eq!(said.contains("fallback path"), command.contains("fallback"), "{said}");
    }
}

fn a_later_pass_sees_the_frame_that_an_earlier_one_left(bench: &Bench) {
    bench.0.write("x.c", "int leaf(int x) { return x; }");
    let describe = "describe<paths=frameInfo.hasCalls+frameInfo.maxAlignment>";
    let command =
        format!("mirplug cc -l probe -l frames -p '{describe},trace,{describe}' --at ssa -- clang -O2 -c x.c");
    let said = bench.sh(&format!("{command} 2>&1")).success();
    let values: Vec<_> = said.lines().filter_map(|line| Some(line.split_once(" = ")?.1)).collect();
    assert_eq!(values, ["false", "1", "true", "8"]);
}

fn zeroed_image_program_runs(bench: &Bench, cpu: &str) {
    let expected = bench.sh(&link_and_run(cpu, "$P/image.c")).success();
    let compile = format!("cc zero_scratch zero-scratch pre-emit {} {VERIFY} -c $P/image.c -o x.o", clang(cpu));
    assert_eq!(bench.sh(&format!("{compile}; {}", link_and_run(cpu, "x.o"))).success(), expected);
    let code = bench.sh("llvm-objdump -d --no-show-raw-insn x.o").success();
    let lines: Vec<&str> = code.lines().collect();
    let before_returns: Vec<&str> =
        lines.windows(2).filter(|pair| pair[1].contains("\tret")).map(|pair| pair[0]).collect();
    let zeroes = |line: &&str| line.contains("$0x0, %r11d") || line.contains("w18, #0x0");
    assert!(before_returns.len() > 30 && before_returns.iter().all(zeroes), "{before_returns:?}");
}

fn counted_image_program_runs(bench: &Bench) {
    let runtime = fixtures().join("../plugins/examples/block-counters/runtime.c");
    let expected = bench.sh(&link_and_run("x86_64", "$P/image.c")).success();
    let compile = format!(
        "cc block_counters block-counters pre-emit {} {VERIFY} -fcf-protection -c $P/image.c -o x.o",
        clang("x86_64")
    );
    let counted = bench.sh(&format!("{compile}; {}", link_and_run("x86_64", &format!("x.o {}", runtime.display()))));
    for entry in ["main 0 1", "stbi_write_png_to_mem 0 1", "stbi__do_zlib 0 1"] {
        assert!(counted.err.lines().any(|line| line == entry), "{entry} is not in {}", counted.err);
    }
    assert_eq!(counted.success(), expected);
    let code =
        bench.sh("llvm-objdump -d --no-show-raw-insn --disassemble-symbols=main x.o | grep -A1 endbr64").success();
    assert!(code.contains("incq\t(%rip)"), "{code}");
}

fn exceptions_survive(bench: &Bench) {
    for (passes, stage) in
        [("reshape,reshape", "ssa"), ("reshape,reshape", "post-ra"), ("registers<wrap>,rebuild", "pre-emit")]
    {
        let build = format!("cc probe '{passes}' {stage} clang++ -O2 -g {VERIFY} $P/throws.cpp -o program; ./program");
        assert_eq!(bench.sh(&build).success(), "0 1 2 3 4 5 wordwordword\n", "at {stage}");
    }
}

fn generic_passes_run_under_global_isel(bench: &Bench) {
    let source = "typedef int v4 __attribute__((vector_size(16))); __attribute__((noinline)) v4 f(v4 a, v4 b) { return a * b + a; }
        int main(void) { v4 r = f((v4){1, 2, 3, 4}, (v4){5, 6, 7, 8}); return r[0] + r[3] != 42; }";
    bench.0.write("v.c", source);
    let compile = format!("cc probe rebuild,scalarizer,reshape generic {} {VERIFY} -c v.c -o x.o", clang("aarch64"));
    let code = bench.sh(&format!("{compile}; {}; llvm-objdump -d x.o", link_and_run("aarch64", "x.o"))).success();
    assert!(code.matches("mul\tw").count() == 4 && !code.contains(".4s"), "{code}");
}

fn nothing_fails_silently(bench: &Bench) {
    let compile = "clang -O2 -c $P/awkward.c -o x.o";
    for (command, message) in [
        (format!("echo -emit-llvm > flags; cc probe nothing ssa {compile} @flags"), "leaves code generation for later"),
        (format!("cc probe nothing ssa {compile} -fembed-bitcode"), "`-fembed-bitcode`"),
        ("cc probe nothing ssa clang -flto=thin -fuse-ld=lld -fthinlto-distributor=true $P/awkward.c -o x.o".into(), "distributor"),
        ("echo > x.ll; cc probe nothing ssa llc -enable-new-pm x.ll -o x.o".into(), "`-enable-new-pm`"),
        ("echo -enable-new-pm > flags; cc probe nothing ssa llc @flags x.ll -o x.o".into(), "without running the passes"),
        (format!("mirplug cc -p dce --at ssa -p si-fold-operands --at ssa -- {compile}"), "needs the target amdgcn"),
        (format!("cc probe nothing after=phi-node-elimination {compile}"), "leaving SSA form"),
        ("cc probe nothing ssa clang -cc1 -emit-obj $P/awkward.c -o x.o".into(), "is not clang's driver"),
        (format!("cc probe 'misbehave<how=error>' ssa {compile} -w -Xlinker --version"), "out of ideas"),
        ("echo 'define void @f() { ret void }' | cc probe nothing replace=machine-cp llc -stop-after=finalize-isel -o x.o".into(), "never reaches"),
        (format!("cc probe nothing ssa {compile} -emit-llvm"), "leaves code generation for later"),
        (format!("cc probe nothing after=si-fold-operands {compile}"), "never reaches `after=si-fold-operands`"),
        (format!("cc probe nothing replace=machine-cse {compile} -O0"), "never reaches `replace=machine-cse`"),
        (format!("cc probe nothing after=no-such {compile}"), "this LLVM has no pass `no-such`"),
        (format!("cc probe nothing after=greedy {compile}"), "is within register allocation"),
        (format!("cc probe nothing after=codegenprepare {compile}"), "runs before there is any Machine IR"),
        (format!("cc probe nothing generic {compile}"), "GlobalISel gave up on function"),
        (format!("cc probe 'misbehave<how=error>' ssa {compile}"), "`misbehave` of plugin `probe` failed on function"),
        (format!("cc probe pad ssa {compile}"), "needs the stage post-ra"),
        ("cc probe nothing ssa gcc -c $P/awkward.c -o x.o".into(), "gcc is not clang"),
        // llc ignores a library that it cannot load. This one stands in for it, by dropping the flag.
        (
            r#"printf '#!/bin/sh\nfor a; do shift; case $a in -load=*) ;; *) set -- "$@" "$a";; esac; done; exec llc "$@"' > my-llc
            chmod +x my-llc; echo 'define void @f() { ret void }' > x.ll; cc probe nothing ssa ./my-llc -filetype=obj x.ll"#.into(),
            "finished without running the passes",
        ),
    ] {
        let said = bench.refusal(&command);
        assert!(said.contains(message), "{command}: {said}");
    }
    assert!(
        bench.sh(&format!("cc probe nothing replace=prologepilog {compile}")).failure(2).contains("can be replaced")
    );
    let broken = bench.refusal("echo 'int f() { return y; }' > x.c; cc probe nothing ssa clang -c x.c");
    assert!(broken.contains("undeclared identifier") && !broken.contains("mirplug"), "{broken}");
}

fn a_crash_stops_the_compiler_and_can_be_replayed(bench: &Bench) {
    bench.0.write("x.c", "int good(int x) { return x; } int bad(int *x) { return x[1] + good(*x); }");
    bench.sh("command $BUILD_C $F/plugins/faulty.c -o libfaulty.so").success();
    let said = bench.sh("cc libfaulty.so 'faulty<how=segfault>' ssa clang -g -O1 -c x.c").failure(70);
    assert!(
        said.contains("crashed on function `bad`") && bench.sh("ls").success().lines().all(|name| !name.contains(".o")),
        "{said}"
    );
    assert!(bench.sh(said.lines().last().unwrap()).failure(70).contains("crashed on function `bad`"));
    let keep_going =
        "mirplug cc -l libfaulty.so -p 'faulty<how=broken>' --keep-going --at ssa -- clang -O1 -S x.c -o -";
    assert_eq!(bench.sh(keep_going).success().matches("pause").count(), 1);
}

fn lit_and_cmake_projects_take_it(bench: &Bench) {
    bench.sh("mirplug new mine --lang cpp; cd mine; cmake -B build; cmake --build build; ctest --test-dir build --no-tests=error").success();
    bench.0.write("lit.cfg", "import lit.formats, os\nconfig.name = 'mine'\nconfig.suffixes = ['.mir']\nconfig.test_format = lit.formats.ShTest()\nconfig.environment['PATH'] = os.environ['PATH']\n");
    let run_line = format!(
        "mirplug opt -load {}/mine/build/libmine.so -mtriple=x86_64 -run-pass=mine -o - < %s | FileCheck %s",
        bench.0.folder.path().display()
    );
    let test = |wanted| {
        format!(
            "# RUN: {run_line}\n# CHECK: {wanted}\n---\nname: f\nbody: |\n  bb.0:\n    $eax = INC32r $eax, implicit-def $eflags\n"
        )
    };
    bench.0.write("right.mir", &test("ADD32ri $eax, 1"));
    bench.0.write("wrong.mir", &test("INC32r"));
    let results = bench.sh("lit-22 right.mir wrong.mir 2>&1").out;
    assert!(results.contains("PASS: mine :: right.mir") && results.contains("FAIL: mine :: wrong.mir"), "{results}");
}

fn hidden_reads_keep_their_registers(bench: &Bench) {
    let free = |source: &str, flags: &str, class: &str, opcode: &str| {
        bench.0.write("x.c", source);
        let said = bench
            .sh(&format!(
                "export MIRPLUG_LOG=info; cc probe 'registers<class={class}>' pre-emit clang -O2 {flags} -c x.c"
            ))
            .err;
        let line = said.lines().find(|line| line.contains(&format!(": {opcode}: "))).expect(&said);
        line.split_once("free:").unwrap().1.split_whitespace().map(String::from).collect::<Vec<_>>()
    };
    let wide =
        "typedef float v __attribute__((vector_size(32))); float f(v *p) { p[2] = p[0] + p[1]; return p[2][0]; }";
    let before_clearing = free(wide, "-mavx", "vr128", "VZEROUPPER");
    assert!(
        !before_clearing.contains(&"xmm0".into()) && before_clearing.contains(&"xmm1".into()),
        "{before_clearing:?}"
    );
    assert_eq!(
        free(r#"__attribute__((naked)) long f(long a) { __asm__("mov %rdi, %rax; ret"); }"#, "", "gr64", "INLINEASM"),
        [""; 0]
    );
    assert_eq!(
        free("void g(char *); void f(void) { char c[999]; g(c); }", "-fsplit-stack", "gr64", "CALL64pcrel32"),
        [""; 0]
    );

    bench.0.write("x.ll", "define ghccc void @f() { ret void }");
    assert!(
        !bench.sh("cc zero_scratch zero-scratch pre-emit llc -mtriple=aarch64 x.ll -o -").success().contains("w30")
    );
    let callers = "static __attribute__((noinline)) int g(int x) { return x * 3; }
        __attribute__((noinline)) int f(int a, int b, int c) { return g(a) + b * c; }
        int main(int n, char **v) { return f(n, n + 1, n + 2) != 9; }";
    bench.0.write("x.c", callers);
    bench.sh("cc zero_scratch zero-scratch pre-emit clang -O2 -mllvm -enable-ipra x.c -o program; ./program").success();
}

fn markers_and_checks_stay(bench: &Bench) {
    bench.0.write("x.c", "int h(int); int f(int a, int b) { static void *t[] = {&&x, &&y}; goto *t[a]; x: return h(b) + a; y: return h(a) * b; }");
    let code = bench.sh("cc block_counters block-counters pre-emit clang -O2 -g -fcf-protection -pg -mfentry -c x.c; llvm-objdump -d x.o").success();
    let lines: Vec<_> = code.lines().collect();
    let is_displaced = |pair: &[&str]| pair[0].contains("incq") && pair[1].contains("endbr64");
    assert!(code.matches("endbr64").count() == 3 && !lines.windows(2).any(is_displaced), "{code}");
    assert!(code.find("callq") < code.find("incq"), "{code}");
    let kcfi = "rm x.o; echo 'int f(int (*p)(int)) { return p(1) + 1; }' > x.c; cc probe 'rebuild<anew>' ssa clang -O2 -fsanitize=kcfi -c x.c";
    assert!(bench.refusal(kcfi).contains("erased a call that has a control-flow check"));
}

fn other_commands_pass_through(bench: &Bench) {
    let failing = "cc probe 'misbehave<how=error>' ssa clang";
    assert!(bench.sh(&format!("{failing} -E $P/awkward.c")).success().contains("recurse"));
    assert!(bench.sh(&format!("{failing} --version")).success().contains("clang version"));
    bench.sh(&format!("echo nop > x.s; {failing} -Werror -c x.s; test -s x.o")).success();
    let linked = bench.sh(&format!(
        "clang -O2 -c $P/awkward.c; {failing} -Werror -flto -fuse-ld=lld awkward.o -o program; ./program"
    ));
    assert_eq!(linked.success(), AWKWARD);
    let staged = bench.sh("cc instruction_mix instruction-mix ssa clang -save-temps -c $P/awkward.c $P/traced.c");
    assert_eq!(staged.err.matches("in loops  opcode").count(), 2, "{}", staged.err);
}

fn build_systems_take_it(bench: &Bench) {
    let launcher = "mirplug cc -l $L/libinstruction_mix.so -p instruction-mix --at pre-emit --";
    let made = bench.sh(&format!("cp $P/awkward.c .; make -s CC=\"{launcher} clang\" awkward; ./awkward"));
    assert!(made.err.contains("awkward.c: "), "{}", made.err);
    assert_eq!(made.success(), AWKWARD);
    let project = "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_executable(p awkward.c)\n";
    bench.0.write("CMakeLists.txt", project);
    let launcher = launcher.replace(' ', ";");
    let configure = format!("cmake -B out -DCMAKE_C_COMPILER=clang \"-DCMAKE_C_COMPILER_LAUNCHER={launcher}\"");
    let built = bench.sh(&format!("{configure} >&2; cmake --build out >&2; out/p"));
    assert!(built.err.contains("awkward.c: "), "{}", built.err);
    assert_eq!(built.success(), AWKWARD);
}

/// The library that runs in the other tests, inside LLVM 22, is not built again for these.
fn one_plugin_runs_inside(bench: &Bench) {
    let flags = format!("--target=x86_64-linux-gnu -O2 {VERIFY} -c $P/awkward.c -o x.o");
    let build =
        format!("cc zero_scratch zero-scratch pre-emit clang-21 {flags}; gcc -no-pie x.o -o program; ./program");
    assert_eq!(bench.sh(&build).success(), AWKWARD);
    assert!(bench.sh("llvm-objdump -d x.o").success().contains("$0x0, %r11d"));
    let rebuild =
        format!("clang-21 -g {flags}; mv x.o plain.o; cc probe rebuild ssa clang-21 -g {flags}; cmp plain.o x.o >&2");
    bench.sh(&rebuild).success();
    let tables =
        "cc frames 'repool<factor=3>,retable' ssa clang-21 --target=x86_64-linux-gnu -O2 -c $P/tables.c -o x.o";
    let printed = bench.sh(&format!("{tables}; gcc -no-pie x.o -o program; ./program")).success();
    assert_eq!(printed, "21.0205 7.123 7 7! 77- two 21! 8\n");
}

fn one_plugin_runs_on_mir_from(bench: &Bench, version: u32) {
    let script = format!(
        r#"echo 'define i32 @main() {{ ret i32 0 }}' | llc -mtriple=x86_64-linux-gnu -stop-after=livedebugvalues -o in.mir
        mirplug setup --llvm-config "$(command -v llvm-config)" >&2
        mirplug opt --llvm {version} -l "$L/libzero_scratch.so" -p zero-scratch in.mir -o out.mir
        llc -verify-machineinstrs -start-after=livedebugvalues out.mir -o -"#
    );
    assert!(bench.sh(&script).success().contains("movl\t$0, %r11d\n\tretq"));
}

fn rustc_has_llvm_22() -> bool {
    support::run("rustc".as_ref(), &["-vV"], "").out.contains("LLVM version: 22.")
}

fn main() {
    let is_demanded = std::env::var_os("MIRPLUG_LLVM_BIN").is_some();
    let with = |programs: &[&str]| {
        let is_in = |folder: &PathBuf, name: &&str| {
            folder.join(name).exists() || mirplug_bridge::on_path(name.as_ref()).is_some()
        };
        llvm_folder().filter(|folder| {
            is_demanded || (folder.join("clang").exists() && programs.iter().all(|name| is_in(folder, name)))
        })
    };
    let newest = with(&[]);
    let older = |version: u32| std::env::var_os(format!("MIRPLUG_LLVM_{version}_BIN")).map(PathBuf::from);
    let mut trials = Vec::new();
    let mut add = |name: String, tools: &Option<PathBuf>, test: Box<dyn FnOnce(&Bench) + Send>| {
        let folder = tools.clone().unwrap_or_default();
        let run = move || {
            test(&Bench(Scratch { tools: folder, ..Scratch::new() }));
            Ok(())
        };
        trials.push(Trial::test(name, run).with_ignored_flag(tools.is_none()));
    };
    macro_rules! add {
        ($tools:expr, $test:path) => {
            add(stringify!($test).into(), $tools, Box::new($test))
        };
        ($tools:expr, $test:path, $cases:expr) => {
            for case in $cases {
                add(format!("{}::{case}", stringify!($test)), $tools, Box::new(move |bench| $test(bench, case)));
            }
        };
    }
    add!(&newest, objects_are_untouched, CPUS);
    add!(&newest, kernels_are_untouched, ["gfx90a", "gfx1100"]);
    add!(&newest, reshaped_programs_run, CPUS);
    add!(&newest, calls_slots_and_globals_work, CPUS);
    add!(&newest, new_constants_and_tables_reach_the_object, CPUS);
    add!(&newest, a_c_plugin_makes_constants_and_tables);
    add!(&newest, headers_are_as_in_a_file, ["x86_64", "aarch64", "gfx90a"]);
    add!(&newest, llvm_states_the_stage);
    add!(&newest, a_later_pass_sees_the_frame_that_an_earlier_one_left);
    add!(&newest, zeroed_image_program_runs, ["x86_64", "aarch64"]);
    add!(&newest, counted_image_program_runs);
    add!(&newest, exceptions_survive);
    add!(&newest, generic_passes_run_under_global_isel);
    add!(&newest, nothing_fails_silently);
    add!(&newest, a_crash_stops_the_compiler_and_can_be_replayed);
    add!(&newest, check::a_miscompile_stops_the_compiler);
    add!(&newest, check::each_rule_of_peephole_is_decided, ["x86_64", "aarch64"]);
    add!(&with(&["ccache"]), check::ccache_keeps_no_miscompile_from_the_check);
    add!(&newest, lit_and_cmake_projects_take_it);
    add!(&newest, hidden_reads_keep_their_registers);
    add!(&newest, markers_and_checks_stay);
    add!(&newest, other_commands_pass_through);
    add!(&newest, build_systems_take_it);
    add!(&newest, stages::idle_passes_everywhere_change_nothing, [&CPUS[..], &["amdgcn"]].concat());
    add!(&newest, stages::moved_instructions_keep_their_intervals, [&CPUS[..], &["amdgcn"]].concat());
    add!(&newest, stages::a_read_that_is_moved_above_its_definition_is_refused);
    add!(&newest, stages::notes_and_slots_reach_later_stages);
    add!(&newest, stages::stages_run_in_the_order_of_the_pipeline);
    add!(&newest, stages::the_last_stage_sees_outlined_functions_and_sections);
    add!(&newest, stages::odd_targets_and_fallbacks_compile);
    add!(&newest, sdk::what_cannot_be_encoded_is_refused, CPUS);
    add!(&newest, sdk::unwind_info_must_match, CPUS);
    add!(&newest, sdk::branches_and_tables_still_reach, CPUS);
    add!(&newest, sdk::registers_and_flags_are_always_to_be_had, CPUS);
    add!(&newest, sdk::any_constant_can_be_made, CPUS);
    add!(&newest, sdk::inverted_branches_mean_the_same, CPUS);
    add!(&newest, sdk::added_functions_run, CPUS);
    add!(&newest, sdk::questions_are_answered, CPUS);
    add!(&newest, sdk::a_file_gets_its_answers_from_llc);
    add!(&newest, sdk::a_c_plugin_has_the_same_tables);
    add!(&newest, sdk::landing_pads_stay_first);
    add!(&newest, sdk::new_blocks_stay_in_their_funclet_and_section);
    add!(&newest, sdk::liveness_knows_what_llvm_does);
    add!(&newest, sdk::the_port_in_the_docs_works);
    add!(&newest, examples::programs_run_with_all_at_once, CPUS);
    add!(&newest, examples::exceptions_pass_through_shuffled_and_guarded_frames);
    add!(&newest, examples::return_guard_stops_a_hijack, CPUS);
    add!(&newest, examples::return_guard_takes_odd_frames, CPUS);
    add!(&newest, examples::check_decides_them);
    add!(&newest, examples::a_pass_that_prepares_needs_a_late_stage);
    add!(&newest, examples::mask_stores_misses_none, CPUS);
    add!(&newest, examples::call_sites_follow_their_functions, CPUS);
    add!(&newest, examples::the_seed_picks_the_order_of_blocks);
    add!(&newest, examples::hoisted_loads_cost_no_wave, ["gfx90a", "gfx1100"]);
    add!(&newest, mutants::none_that_shows_is_approved, mutants::CASES);
    let lld = with(&["ld.lld"]);
    add!(&lld, hosts::passes_run_at_the_link, ["thin", "full"]);
    add!(&lld, hosts::idle_links_change_nothing, ["thin", "full"]);
    add!(&lld, hosts::threads_and_caches_give_one_result);
    add!(&lld, hosts::a_crash_in_a_link_leaves_nothing);
    add!(&newest.clone().filter(|_| is_demanded || rustc_has_llvm_22()), hosts::rustc_takes_passes);
    add!(&newest.clone().filter(|_| is_demanded || rustc_has_llvm_22()), hosts::cargo_takes_passes);
    let modes = [
        "--no-offload-new-driver",
        "--no-offload-new-driver -fgpu-rdc",
        "--offload-new-driver",
        "--offload-new-driver -fgpu-rdc",
    ];
    add!(&with(&["ld.lld", "clang-offload-bundler"]), hosts::hip_runs_each_pass_on_its_own_half, modes);
    add!(&newest, hosts::nvptx_passes_run_on_llvm_ir);
    add!(&newest, builds::a_changed_plugin_or_config_rebuilds);
    add!(&with(&["ccache"]), builds::ccache_hits_only_with_the_same_passes);
    add!(&with(&["distcc", "distccd"]), builds::a_distcc_worker_runs_its_own_copy);
    add!(&newest, builds::a_signal_ends_the_compiler_too);
    add!(&newest, builds::llvm_passes_run_among_ours);
    add!(&newest, capture::llc_gives_the_code_of_the_build, CPUS);
    add!(&newest, capture::a_function_keeps_its_own_features);
    add!(&with(&["cmake"]), capture::cmake_and_make_capture_in_parallel);
    add!(&lld, capture::links_are_captured, ["thin", "full"]);
    add!(&newest.clone().filter(|_| is_demanded || rustc_has_llvm_22()), capture::cargo_is_captured_each_time);
    add!(&with(&["ld.lld", "clang-offload-bundler"]), capture::each_half_of_hip_is_captured);
    add!(&newest, compare::figures_are_llvms, CPUS);
    add!(&newest, compare::registers_and_occupancy_are_llvms, ["gfx90a", "gfx1100"]);
    add!(&newest, compare::ptx_is_counted);
    add!(&newest, compare::a_change_is_counted_named_and_shown);
    add!(&newest, compare::cycles_follow_the_frequency_of_a_block);
    add!(&newest, compare::the_cache_follows_headers_and_flags);
    add!(&newest, compare::blocks_in_sections_count_too);
    add!(&newest, compare::gates_and_failures_set_the_status);
    add!(&newest, compare::both_builds_run_and_must_agree);
    add!(&with(&["chromium"]), compare::the_page_works_in_a_browser);
    add!(&newest, one_plugin_runs_on_mir_from, [22]);
    add!(&older(19), one_plugin_runs_on_mir_from, [19]);
    add!(&older(21), one_plugin_runs_inside);
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
