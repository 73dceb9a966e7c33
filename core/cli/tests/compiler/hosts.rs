//! The programs that generate code besides clang and llc: lld, rustc, and the two halves of a GPU compile.

use crate::Bench;

const THROWN: &str = "0 1 2 3 4 5 wordwordword\n";
const RUNTIME: &str = "clang -O1 -fPIC -c $F/../plugins/examples/block-counters/runtime.c -o runtime.o";
const COUNT: &str = "cc block_counters block-counters pre-emit";
const HIP: &str = "clang -O2 -nogpulib -nogpuinc --offload-arch=gfx942 --offload-arch=gfx1100 -fuse-cuid=none -w -fPIC";
const FOLD: &str = "mirplug cc --stats -p si-fold-operands,dce --at replace=si-fold-operands --";

/// Eight modules, each with a static function that ThinLTO promotes, and a `main` that returns 0.
fn write_modules(bench: &Bench) {
    for n in 0..8 {
        let own = format!("static __attribute__((noinline)) int own(int x) {{ return x * x + {n}; }}");
        bench.0.write(&format!("m{n}.c"), &format!("{own}\nint f{n}(int x) {{ return own(x) + 1; }}"));
    }
    let each = |spell: fn(i32) -> String| (0..8).map(spell).collect::<String>();
    let (declared, called) = (each(|n| format!("int f{n}(int);")), each(|n| format!("+ f{n}(count)")));
    bench.0.write("main.c", &format!("{declared} int main(int count, char **words) {{ return {called} != 44; }}"));
}

pub fn passes_run_at_the_link(bench: &Bench, kind: &str) {
    let (compile, link) = (format!("clang++ -O2 -flto={kind} -c $P/throws.cpp"), "clang++ -O2 -flto -fuse-ld=lld");
    let counted = bench.sh(&format!(
        "{RUNTIME}; {COUNT} {compile} -o a.o; llvm-ar rc a.a a.o; {COUNT} {link} a.a runtime.o -o program; ./program"
    ));
    assert!(counted.err.lines().any(|line| line == "main 0 1"), "{}", counted.err);
    assert_eq!(counted.success(), THROWN);

    for flags in ["", "-shared", "-Wl,--gc-sections"] {
        let said = bench.refusal(&format!("{COUNT} {compile} -fPIC -o a.o; {link} {flags} a.o -o x.o"));
        assert!(said.contains("this bitcode was compiled under mirplug"), "{said}");
    }
    bench.0.write("own.c", r#"__asm__(".globl own\nown: ret"); void own(void); int main(void) { own(); }"#);
    let with_assembly =
        format!("{COUNT} clang -flto={kind} -c own.c; {COUNT} {link} own.o -o own; ./own; {link} own.o -o x.o");
    assert!(bench.refusal(&with_assembly).contains("compiled under mirplug"));
    for linker in ["bfd", "gold"] {
        let said = bench.refusal(&format!("{COUNT} clang++ -flto -fuse-ld={linker} a.o -o x.o"));
        assert!(said.contains("must be ld.lld"), "{said}");
    }
    let direct = format!("{COUNT} ld.lld -shared a.o -o a.so; llvm-readelf -S a.so");
    assert!(bench.sh(&direct).success().contains("block_counts"));
    let fat = format!("{COUNT} {compile} -ffat-lto-objects -o a.o; clang++ a.o -o program; llvm-readelf -S program");
    assert!(bench.sh(&fat).success().contains("block_counts"));
    bench.refusal(&format!("{link} -ffat-lto-objects a.o -o x.o"));
}

pub fn idle_links_change_nothing(bench: &Bench, kind: &str) {
    write_modules(bench);
    let (compile, link) = (format!("clang -O2 -fPIC -flto={kind}"), format!("clang -O2 -flto={kind} -fuse-ld=lld"));
    let commands = format!(
        "{link} *.c -o plain; idle {link} *.c -o program; cmp plain program >&2
        {compile} -c *.c; {link} *.o -o plain; {link} -shared *.o -o plain.so
        idle {compile} -c *.c; idle {link} *.o -o program; ./program; cmp plain program >&2
        idle {link} -shared *.o -o program.so; cmp plain.so program.so >&2"
    );
    assert_eq!(bench.sh(&commands).success(), "");
}

pub fn threads_and_caches_give_one_result(bench: &Bench) {
    write_modules(bench);
    let link = "clang -O2 -flto=thin -fuse-ld=lld -Wl,--thinlto-jobs=8 *.o";
    let shuffled = format!("cc probe shuffle,reshape pre-sched {link} -o program");
    let sums =
        bench.sh(&format!("clang -O2 -flto=thin -c *.c; for n in $(seq 20); do {shuffled}; cksum program; done"));
    let sums = sums.success();
    assert!(sums.lines().count() == 20 && sums.lines().all(|sum| sums.starts_with(sum)), "{sums}");

    let cached = format!("{link} -Wl,--thinlto-cache-dir=cache -o program");
    let zeroed = format!("mirplug cc --stats -l ./libmine.so -p zero-scratch --at last -- {cached} 2>&1");
    let generates = |commands: &str| bench.sh(commands).success().contains("registers zeroed");
    assert!(generates(&format!("cp $L/libzero_scratch.so libmine.so; {cached}; cp program plain; {zeroed}")));
    assert!(!generates(&format!("cp program zeroed; {zeroed}; cmp program zeroed; {cached}; cmp program plain")));
    assert!(generates(&format!("echo >> libmine.so; {zeroed}")));
    let guarded = bench.sh(&format!("idle clang -O2 -flto=thin -c *.c; {cached}")).failure(1);
    assert!(guarded.contains("compiled under mirplug"), "{guarded}");
}

pub fn a_crash_in_a_link_leaves_nothing(bench: &Bench) {
    write_modules(bench);
    bench.0.write("bad.c", "int bad(int *x) { return x[1]; }");
    bench.sh("clang -O2 -flto=thin -fPIC -c *.c; command $BUILD_C $F/plugins/faulty.c -o libfaulty.so").success();
    let link = "clang -flto=thin -fuse-ld=lld -shared -Wl,--thinlto-jobs=8 *.o -o $PWD/program";
    let said = bench.sh(&format!("cc libfaulty.so 'faulty<how=segfault>' ssa {link}")).failure(70);
    assert!(
        said.contains("`faulty` of plugin `unlucky` crashed on function `bad`") && !said.contains("Stack dump"),
        "{said}"
    );
    assert_eq!(bench.sh(r#"ls | grep program || true; pgrep -f "$PWD/progra[m]" || true"#).success(), "");
}

pub fn rustc_takes_passes(bench: &Bench) {
    bench
        .0
        .write("x.rs", r#"fn main() { println!("{:?}", std::env::args().map(|it| it.len()).collect::<Vec<_>>()); }"#);
    for flags in ["-O -C codegen-units=4", "-O -C lto", "-g"] {
        let compile = format!("rustc {flags} x.rs -o program");
        assert_eq!(bench.sh(&format!("{compile}; mv program plain; idle {compile}; cmp plain program")).success(), "");
    }
    let incremental = "rustc -C incremental=state x.rs -o program";
    let sections = bench.sh(&format!("{incremental}; {COUNT} {incremental}; llvm-readelf -S program"));
    assert!(sections.success().contains("block_counts"));
    for (command, message) in [
        ("cc probe 'misbehave<how=error>' ssa rustc x.rs -o x.o", "out of ideas"),
        ("cc probe nothing ssa rustc --emit=llvm-bc x.rs -o x.o", "leaves code generation for later"),
        ("cc probe nothing ssa rustc -Clinker-plugin-lto x.rs -o x.o", "leaves code generation to the linker"),
    ] {
        let said = bench.refusal(command);
        assert!(said.contains(message), "{said}");
    }
}

pub fn cargo_takes_passes(bench: &Bench) {
    let copy = "cp -r $P/cargo/* .; for each in . helper tagged; do mv $each/manifest.toml $each/Cargo.toml; done";
    bench.sh(&format!("{copy}; {RUNTIME}")).success();
    let run = |command: &str| {
        let run = bench.sh(&format!("export RUNTIME=$PWD/runtime.o CARGO_TARGET_DIR=target; {command}"));
        let halvings =
            run.err.lines().any(|line| line.contains("helper") && line.contains("halve") && line.ends_with(" 0 5"));
        let built = run.err.contains("Compiling helper");
        assert_eq!(run.success(), "tagged 4 [Some(0), None, Some(1), None, Some(2)]\n");
        (built, halvings)
    };
    let counted = "cc ./libmine.so block-counters pre-emit cargo run --offline";
    assert_eq!(run("cp $L/libblock_counters.so libmine.so; cargo run --offline"), (true, false));
    assert_eq!(run(counted), (true, true));
    assert_eq!(run(counted), (false, true));
    assert_eq!(run(&format!("echo >> libmine.so; {counted}")), (true, true));
    assert!(!run("cargo run --offline").1);
    assert_eq!(run(&format!("{counted} --release")), (true, true));
    let for_host =
        bench.sh("llvm-readelf -S target/*/build/*/build-script-build target/*/deps/libtagged*.so").success();
    assert!(for_host.contains(".text") && !for_host.contains("block_counts"));
}

pub fn hip_runs_each_pass_on_its_own_half(bench: &Bench, mode: &str) {
    let (compile, link) =
        (format!("{HIP} {mode} -c $P/offload.hip"), format!("{HIP} {mode} --hip-link -no-hip-rt -shared"));
    let is_deferred = mode.contains("-fgpu-rdc");
    let build = |under: &str, output: &str| {
        let then = if is_deferred { format!("{under} {link} a.o -o {output}") } else { format!("mv a.o {output}") };
        format!("{under} {compile} -o a.o; {then}")
    };
    let folded = bench.sh(&format!("{}; {}", build("", "plain.o"), build(FOLD, "folded.o")));
    assert!(folded.err.contains("si-fold-operands: moves and copies erased"), "{}", folded.err);
    folded.success();
    let host = |object: &str| {
        bench.sh(&format!("llvm-objdump -d --disassemble-symbols=_Z7on_hosti {object} | tail -n +4")).success()
    };
    assert!(host("plain.o").contains("ret") && host("plain.o") == host("folded.o"));
    if is_deferred {
        assert!(bench.sh(&format!("{link} a.o -o x.o")).failure(1).contains("compiled under mirplug"));
    }
    assert_eq!(bench.sh(&format!("{}; cmp plain.o idle.o", build("idle", "idle.o"))).success(), "");
    bench.sh(&build("cc zero_scratch zero-scratch pre-emit", "zeroed.o")).success();
    assert!(host("zeroed.o").contains("$0x0, %r11d"));
    let said = bench.refusal(&format!("mirplug cc -p nvptx-expand --at generic -- {compile} -o x.o"));
    assert!(said.contains("`nvptx-expand` needs the target nvptx"), "{said}");
}

pub fn nvptx_passes_run_on_llvm_ir(bench: &Bench) {
    let cuda =
        "clang -x cuda -nocudalib -nocudainc --cuda-gpu-arch=sm_80 --cuda-feature=+ptx80 -O2 -w -S $P/offload.hip";
    let expand = "mirplug cc --stats -p nvptx-expand,dce --at generic --";
    bench.sh(&format!("{cuda} --cuda-device-only -emit-llvm -o x.ll")).success();
    for compile in
        [format!("{cuda} --cuda-device-only"), format!("{cuda} --cuda-device-only -g"), "llc -mcpu=sm_80 x.ll".into()]
    {
        let run = bench.sh(&format!("{expand} {compile} -o -"));
        assert!(run.err.contains("nvptx-expand: vector operations expanded"), "{}", run.err);
        assert!(run.success().matches("fma.rn.f32").count() >= 4);
        let idle = format!("{compile} -o plain.s; cc probe nothing generic {compile} -o x.s; cmp plain.s x.s");
        assert_eq!(bench.sh(&idle).success(), "");
    }
    // What a pass makes must reach the PTX.
    bench.0.write("x.ll", "define i32 @f() { ret i32 undef }");
    assert!(bench.sh("cc probe fill generic llc -mtriple=nvptx64 x.ll -o -").success().contains("[func_retval0], 5"));
}
