//! Several stages in one compile, and those around the scheduler and the printer.

use crate::{AWKWARD, Bench, VERIFY, clang, link_and_run};

const GPU: &str = "clang -O2 -target amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib $F/kernels/kernels.cl";

pub fn idle_passes_everywhere_change_nothing(bench: &Bench, cpu: &str) {
    let source = if cpu == "amdgcn" { GPU.into() } else { format!("{} $P/awkward.c", clang(cpu)) };
    for flags in ["-g", "-O0"] {
        let compile = format!("{source} {flags} -c");
        bench.sh(&format!("{compile} -o plain.o; idle {compile} -o x.o; cmp plain.o x.o >&2")).success();
    }
}

pub fn moved_instructions_keep_their_intervals(bench: &Bench, cpu: &str) {
    let shuffled = "mirplug cc --stats -l probe -p shuffle,reshape --at pre-sched -p shuffle --at post-sched --";
    let run = if cpu == "amdgcn" {
        bench.sh(&format!("{shuffled} {GPU} {VERIFY} -c -o x.o").replace(",reshape", ""))
    } else {
        bench.sh(&format!("{shuffled} {} -g {VERIFY} -c $P/awkward.c -o x.o; {}", clang(cpu), link_and_run(cpu, "x.o")))
    };
    assert!(run.err.contains("shuffle: instructions moved"), "{}", run.err);
    assert_eq!(run.success(), if cpu == "amdgcn" { "" } else { AWKWARD });
}

pub fn a_read_that_is_moved_above_its_definition_is_refused(bench: &Bench) {
    bench.0.write("x.c", "long f(long a, long b) { return a * b * b; }");
    let said = bench.refusal("cc probe 'shuffle<reckless>' pre-sched clang -O2 -c x.c");
    assert!(said.contains("`shuffle` of plugin `probe` broke function `f`") && said.contains("some path"), "{said}");
}

pub fn notes_and_slots_reach_later_stages(bench: &Bench) {
    bench.0.write("x.c", "int f(int a) { return a; } int g(int a) { return -a; }");
    let command =
        "mirplug cc -l probe -p find,leave --at ssa -p find --at post-sched -p find --at last -- clang -O2 -c x.c";
    let said = bench.sh(&format!("{command} 2>&1")).success();
    let of_g: Vec<_> = said.lines().filter_map(|line| Some(line.split_once("find on g: ")?.1)).collect();
    let left = |offset| format!(r#"note Some("g had 1 blocks"), slot Some((40, {offset}))"#);
    assert_eq!(of_g, ["note None, slot None".into(), left(0), left(-48)]);

    let on_ir = "mirplug cc -l probe -p leave --at generic -p find --at last -- clang --target=nvptx64 -march=sm_80 --cuda-feature=+ptx80 -O2 -S x.c";
    assert!(bench.sh(&format!("{on_ir} 2>&1")).success().contains(r#"note Some("g had 1 blocks"), slot None"#));
}

pub fn stages_run_in_the_order_of_the_pipeline(bench: &Bench) {
    bench.0.write("x.c", "int f(int a) { return a; }");
    for level in ["-O0", "-O2"] {
        let command =
            format!("mirplug cc -l probe -p find --at post-sched -p leave --at pre-sched -- clang {level} -c x.c");
        assert!(bench.sh(&format!("{command} 2>&1")).success().contains("f had 1 blocks"), "{level}");
    }
    let both =
        "mirplug cc -l probe -p find --at after=machine-cse -p leave --at replace=machine-cse -- clang -O2 -c x.c 2>&1";
    assert!(bench.sh(both).success().contains("f had 1 blocks"));
    for flags in ["-p dce --at ssa --at last", "-p dce --at ssa -p dce --at last -p dce"] {
        assert!(bench.sh(&format!("mirplug cc {flags} -- clang -c x.c")).failure(2).contains("`-p"), "{flags}");
    }
    bench.sh("mirplug cc --at ssa -p dce -p dce -- clang -c x.c").success();
}

pub fn the_last_stage_sees_outlined_functions_and_sections(bench: &Bench) {
    let body = "{ p[0] = 1; p[3] = 7; p[5] = 9; p[8] = 2; p[11] = 4; p[14] = 6; }";
    bench.0.write("x.c", &["f", "g", "h"].map(|name| format!("void {name}(volatile int *p) {body}\n")).concat());
    let seen =
        |stage| bench.sh(&format!("cc probe find {stage} clang --target=aarch64-linux-gnu -Oz -c x.c 2>&1")).success();
    assert!(seen("last").contains("OUTLINED_FUNCTION") && !seen("pre-emit").contains("OUTLINED_FUNCTION"));

    let flags = format!("{} {VERIFY} -fbasic-block-sections=all -c $P/awkward.c -o x.o", clang("x86_64"));
    let run = bench.sh(&format!("cc zero_scratch zero-scratch last {flags}; {}", link_and_run("x86_64", "x.o")));
    assert_eq!(run.success(), AWKWARD);
}

/// Each is ordinary code that plain LLVM takes.
pub fn odd_targets_and_fallbacks_compile(bench: &Bench) {
    bench.0.write("tls.c", "_Thread_local int n; int get(void) { return n; } void set(int v) { n = v; }");
    bench.0.write(
        "add.ll",
        r#"define i64 @f(i64 %a, i64 %b) "target-cpu"="next-year" { %r = add i64 %a, %b ret i64 %r }"#,
    );
    for (stage, compile) in [
        ("ssa", "clang --target=aarch64-linux-gnu -O0 -c tls.c"),
        ("pre-emit", "clang --target=aarch64-linux-gnu -O0 -c tls.c"),
        ("post-ra", "llc -mtriple=thumbv7-linux-gnueabihf -verify-machineinstrs add.ll"),
        ("ssa", "llc -mtriple=armv7-linux-gnueabihf -verify-machineinstrs add.ll"),
        ("ssa", "llc -mtriple=aarch64 add.ll"),
        ("post-ra", "llc -mtriple=wasm32 add.ll"),
        ("pre-emit", "llc -mtriple=wasm32 add.ll"),
    ] {
        let rebuilt = format!("mirplug cc -l probe -p rebuild --diff --at {stage} -- {compile} -o x.o");
        let run = bench.sh(&format!("{compile} -o plain.o; TMPDIR=/no/such {rebuilt}; cmp plain.o x.o >&2"));
        assert!(!run.err.contains("not verified") && !run.err.contains("# after"), "{compile}: {}", run.err);
        run.success();
    }
    let mach_o = "cc block_counters block-counters pre-emit clang --target=x86_64-apple-macosx13 -O2 -S tls.c -o -";
    assert!(bench.sh(mach_o).success().contains(".section\t__DATA,block_counts"));
}
