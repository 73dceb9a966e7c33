//! The examples that stand for the passes that people fork LLVM for. `.ci/examples` is the full sweep.

use crate::{AWKWARD, Bench, VERIFY, clang, emulator, link_and_run};
use std::collections::BTreeSet;

/// Each instruction of a file's functions: its address, and its text with single spaces.
fn disassemble(bench: &Bench, flags_and_file: &str) -> Vec<(u64, String)> {
    let listing = bench.sh(&format!("llvm-objdump -d --no-show-raw-insn {flags_and_file}")).success();
    let parse = |line: &str| {
        let (address, text) = line.split_once(':')?;
        Some((u64::from_str_radix(address.trim(), 16).ok()?, Vec::from_iter(text.split_whitespace()).join(" ")))
    };
    listing.lines().filter_map(parse).collect()
}

pub fn programs_run_with_all_at_once(bench: &Bench, cpu: &str) {
    let peephole = if cpu == "riscv64" { "" } else { "-l peephole -p peephole --at ssa" };
    let all = format!(
        "mirplug cc -l return_guard -l shuffle_blocks -l call_sites -l mask_stores {peephole} \
         -p return-guard,shuffle-blocks --at pre-emit -p mask-stores,call-sites --at last --"
    );
    let sections = if cpu == "x86_64" { "-fbasic-block-sections=all" } else { "-Oz" };
    for flags in ["-O0", "-g", sections] {
        let compile = format!("{all} {} {flags} {VERIFY} -c $P/awkward.c -o x.o", clang(cpu));
        assert_eq!(bench.sh(&format!("{compile}; {}", link_and_run(cpu, "x.o"))).success(), AWKWARD, "{flags}");
    }
}

pub fn exceptions_pass_through_shuffled_and_guarded_frames(bench: &Bench) {
    let passes = "-l return_guard -l shuffle_blocks -p return-guard,shuffle-blocks --at pre-emit";
    let build = format!("mirplug cc {passes} --seed 3 -- clang++ -O2 -flto=thin -fuse-ld=lld $P/throws.cpp -o program");
    assert_eq!(bench.sh(&format!("{build}; ./program")).success(), "0 1 2 3 4 5 wordwordword\n");
}

pub fn return_guard_stops_a_hijack(bench: &Bench, cpu: &str) {
    let (compile, attack) = (format!("{} -c $P/hijack.c -o x.o", clang(cpu)), format!("{} ./program 1", emulator(cpu)));
    let plain = bench.sh(&format!("{compile}; {}; {attack}", link_and_run(cpu, "x.o"))).success();
    assert_eq!(plain, "5 frames\nhijacked\n");
    let guarded = format!("cc return_guard return-guard pre-emit {compile}; {}", link_and_run(cpu, "x.o"));
    let printed = bench.sh(&format!("{guarded}; ulimit -c 0; {attack} || kill -l $?")).success();
    assert_eq!(printed, if cpu == "aarch64" { "5 frames\nTRAP\n" } else { "5 frames\nILL\n" });

    // Shrink-wrapping would let this return with no frame.
    bench.0.write("x.c", "int g(int); int f(int *p) { if (!*p) return *p = 7; return g(*p) + 1; }");
    bench.sh(&format!("cc return_guard return-guard last {} {VERIFY} -c x.c", clang(cpu))).success();
    let code = disassemble(bench, "x.o");
    let count = |names: &[&str]| code.iter().filter(|(_, text)| names.iter().any(|it| text.starts_with(it))).count();
    assert_eq!(count(&["ud2", "brk", "unimp"]), count(&["ret"]));
}

pub fn return_guard_takes_odd_frames(bench: &Bench, cpu: &str) {
    let source = "void g(void *); long sink;
        void aligned(void) { _Alignas(64) char b[64]; g(b); }
        void large(void) { char b[70000]; g(b); }
        void varying(int n) { _Alignas(32) char a[32]; char b[n]; g(a); g(b); }
        #ifdef __x86_64__
        __attribute__((preserve_most)) void keeps(long *p) { *p += 7; g(p); }
        __attribute__((no_caller_saved_registers, target(\"general-regs-only\"))) void leaf(long *p) { *p += 7; }
        #endif";
    bench.0.write("x.c", source);
    let hardened = match cpu {
        "x86_64" => "-mspeculative-load-hardening",
        "aarch64" => "-mbranch-protection=standard",
        _ => "-Oz",
    };
    for flags in ["-O0", "-fstack-clash-protection", hardened] {
        bench.sh(&format!("cc return_guard return-guard pre-emit {} {VERIFY} {flags} -c x.c", clang(cpu))).success();
    }
}

pub fn a_pass_that_prepares_needs_a_late_stage(bench: &Bench) {
    let on_file = "mirplug opt -l return_guard -p return-guard --triple=aarch64 $F/sdk/zero-scratch.mir -o x.o";
    assert!(bench.refusal(on_file).contains("needs `mirplug cc`"));
    bench.0.write("x.c", "int f(int a) { return a; }");
    assert!(bench.refusal("cc return_guard return-guard ssa clang -c x.c").contains("needs the stage post-ra"));
}

/// Whether a line of disassembly stores, and if so whether through the reserved register.
fn is_masked(cpu: &str, text: &str, earlier: &str) -> Option<bool> {
    let (name, operands) = text.split_once(' ')?;
    match cpu {
        "x86_64" => {
            let only_reads =
                ["cmp", "test", "nop", "push", "call", "jmp", "div", "idiv", "mul", "imul", "fld", "bt", "ucomi"];
            let is_store = operands.split(" # ").next()?.ends_with(')') || operands.contains(", %fs:");
            (is_store && !only_reads.iter().any(|it| name.starts_with(it)) || name.starts_with("cmpxchg"))
                .then(|| operands.ends_with("(%r11)") || ["xchgq %r11, %rsi", "movq %r11, %rdi"].contains(&earlier))
        }
        "aarch64" => name.starts_with("st").then(|| operands.contains("[x14") || earlier.ends_with(", x14")),
        _ => (["sb", "sh", "sw", "sd", "fsw", "fsd"].contains(&name)
            || name.starts_with("amo")
            || name.starts_with("sc."))
        .then(|| operands.ends_with("(t6)")),
    }
}

pub fn mask_stores_misses_none(bench: &Bench, cpu: &str) {
    for flags in ["-O2", "-Os -fno-pic"] {
        let compile = format!("cc mask_stores mask-stores last {} {flags} {VERIFY} -c $P/stores.c -o x.o", clang(cpu));
        assert_eq!(bench.sh(&format!("{compile}; {}", link_and_run(cpu, "x.o"))).success(), "15 1 77 9 1 13\n");
        let code = disassemble(bench, "x.o");
        let stores = code.windows(2).filter_map(|pair| Some((is_masked(cpu, &pair[1].1, &pair[0].1)?, &pair[1].1)));
        let (masked, missed): (Vec<_>, Vec<_>) = stores.partition(|&(is_masked, _)| is_masked);
        assert!(masked.len() > 7 && missed.is_empty(), "{missed:?}");
    }
    bench.0.write("x.c", r#"void set(long *p) { __asm__ volatile("" : "=m"(*p)); }"#);
    let said = bench.sh(&format!("cc mask_stores mask-stores last {} -c x.c 2>&1", clang(cpu))).success();
    assert!(said.contains("inline assembly stores"), "{said}");
}

pub fn call_sites_follow_their_functions(bench: &Bench, cpu: &str) {
    let inline = "int g(int);\n__attribute__((noinline)) inline int twice(int a) { return g(a) +\n g(a + 1); }\n";
    bench.0.write(
        "a.cpp",
        &format!("{inline}int dropped() {{ return g(1) + 1; }}\nint kept() {{ return twice(2) + 1; }}"),
    );
    bench.0.write("b.cpp", &format!("{inline}int kept();\nint main() {{ return kept() - twice(2) - 1; }}"));
    bench.0.write("g.cpp", "int g(int a) { return a; }");
    let compile =
        format!("cc call_sites call-sites pre-emit {} -g -ffunction-sections -c a.cpp b.cpp g.cpp", clang(cpu));
    let run = bench.sh(&format!("{compile}; {}", link_and_run(cpu, "-Wl,--gc-sections a.o b.o g.o $P/call-sites.c")));
    let records: Vec<_> = run.err.lines().filter_map(|line| line.split_once(' ')).collect();
    let mut lines: Vec<_> = records.iter().map(|&(_, line)| line).collect();
    lines.sort_unstable();
    assert_eq!(lines, ["a.cpp:2", "a.cpp:3", "a.cpp:5", "b.cpp:5", "b.cpp:5"]);

    let code = disassemble(bench, "--disassemble-symbols=main,_Z4keptv,_Z5twicei program");
    let is_call = |text: &str| ["call", "bl ", "jal"].iter().any(|name| text.starts_with(name));
    let returns: BTreeSet<_> = code.windows(2).filter(|pair| is_call(&pair[0].1)).map(|pair| pair[1].0).collect();
    assert_eq!(returns, records.iter().map(|(address, _)| u64::from_str_radix(address, 16).unwrap()).collect());
}

pub fn the_seed_picks_the_order_of_blocks(bench: &Bench) {
    let build = |seed: u32| {
        let compile = "clang -O2 -target amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -S $F/kernels/kernels.cl -o -";
        let passes = format!("-l shuffle_blocks -p shuffle-blocks --at post-ra --seed {seed}");
        bench.sh(&format!("mirplug cc {passes} -p shuffle-blocks --at pre-emit -- {compile} {VERIFY}")).success()
    };
    let first = build(1);
    assert!(first == build(1) && first != build(2));
}

pub fn hoisted_loads_cost_no_wave(bench: &Bench, gpu: &str) {
    let compile = format!("clang -O2 -target amdgcn-amd-amdhsa -mcpu={gpu} -nogpulib -S $F/kernels/kernels.cl -o -");
    let plain = bench.sh(&compile).success();
    let run =
        bench.sh(&format!("mirplug cc --stats -l hoist_loads -p hoist-loads --at post-sched -- {compile} {VERIFY}"));
    assert!(run.err.contains("loads lifted"), "{}", run.err);
    let waves = |text: &str| -> Vec<u32> {
        text.lines().filter_map(|line| line.strip_prefix("; Occupancy: ")?.parse().ok()).collect()
    };
    let (before, after) = (waves(&plain), waves(&run.success()));
    assert!(before.len() == after.len() && before.len() > 3, "{before:?}");
    assert!(before.iter().zip(&after).all(|(before, after)| after >= before), "{before:?} {after:?}");
}

pub fn check_decides_them(bench: &Bench) {
    for (pass, stage) in [
        ("zero-scratch", "pre-emit"),
        ("block-counters", "pre-emit"),
        ("shuffle-blocks", "pre-emit"),
        ("peephole", "ssa"),
    ] {
        let compile = format!("{} -c $P/mutable.c", clang("x86_64"));
        let said = bench
            .sh(&format!("mirplug cc --check --stats -l {pass} -p {pass} --at {stage} -- {compile} 2>&1"))
            .success();
        let has_none = |verdict| said.contains(&format!(" 0  changes checked: {verdict}"));
        assert!(has_none("unknown") && !(has_none("equivalent") && has_none("tested")), "{pass}: {said}");
    }
}
