//! What a pass makes reaches the object or is an error; and the abilities that need a real code generator.

use crate::{AWKWARD, Bench, VERIFY, clang, link_and_run};

const PICK: &str = "long pick(long a, long b) { return a + b * 16; }";

pub fn what_cannot_be_encoded_is_refused(bench: &Bench, cpu: &str) {
    bench.0.write("x.c", PICK);
    let anywhere = [
        ("copy", "= COPY", "insert_copy"),
        ("immediate", "5000", "its field holds"),
        ("pseudo", " 7", "no later pass expands"),
    ];
    let scale = (cpu == "x86_64").then_some(("scale", "LEA64r", "power of two"));
    for (make, instruction, reason) in anywhere.into_iter().chain(scale) {
        for stage in ["pre-emit", "last"] {
            let said = bench.refusal(&format!("cc abilities 'misfit<make={make}>' {stage} {} -c x.c", clang(cpu)));
            assert!(["`misfit`", "`pick`", instruction, reason].iter().all(|part| said.contains(part)), "{said}");
        }
    }
    let early = format!("cc abilities 'misfit<make=copy>' post-ra {0} -c x.c; {0} -c x.c -o plain.o", clang(cpu));
    bench.sh(&format!("{early}; ! cmp -s x.o plain.o")).success();
}

pub fn unwind_info_must_match(bench: &Bench, cpu: &str) {
    bench.0.write("x.c", PICK);
    let compile = |make| format!("cc abilities 'misfit<make={make}>' pre-emit {} {VERIFY} -c x.c", clang(cpu));
    for (make, reason) in [("push", "the caller's frame"), ("clobber", "overwritten")] {
        let said = bench.refusal(&compile(make));
        assert!(said.contains("unwind info no longer matches") && said.contains(reason), "{said}");
    }
    bench.sh(&compile("described-push")).success();
}

pub fn branches_and_tables_still_reach(bench: &Bench, cpu: &str) {
    let cases: String =
        (0..12).map(|case| format!("case {case}: sink = {}; if (sink & 4) sink++; break;\n", case * 5)).collect();
    let source = format!(
        "volatile int sink; int main(void) {{ int sum = 0;
         for (volatile int n = 0; n < 13; n++) {{ switch (n) {{ {cases} }} sum += sink; }} return sum != 392; }}"
    );
    bench.0.write("x.c", &source);
    let flags = "-mllvm -aarch64-min-jump-table-entries=4 -mllvm -aarch64-tbz-offset-bits=8";
    let compile = format!("cc abilities 'pad<count=400>' last {} {VERIFY} {flags} -c x.c", clang(cpu));
    bench.sh(&format!("{compile}; {}", link_and_run(cpu, "x.o"))).success();
}

pub fn registers_and_flags_are_always_to_be_had(bench: &Bench, cpu: &str) {
    for (stage, flags) in [("ssa", ""), ("post-ra", "-O0"), ("pre-emit", "-fomit-frame-pointer"), ("last", "-g")] {
        let compile = format!("cc abilities borrow {stage} {} {VERIFY} {flags} -c $P/awkward.c -o x.o", clang(cpu));
        assert_eq!(bench.sh(&format!("{compile}; {}", link_and_run(cpu, "x.o"))).success(), AWKWARD, "at {stage}");
    }
}

pub fn any_constant_can_be_made(bench: &Bench, cpu: &str) {
    let mut rng = fastrand::Rng::with_seed(1);
    let edges = (0..64).step_by(4).flat_map(|bit| [1i64 << bit, (1 << bit) - 1, -(1 << bit), (0x7FF8 << bit) >> 4]);
    let values: Vec<i64> =
        edges.chain([i64::MIN, i64::MAX, 0x7FFF_F800]).chain((0..40).map(|bit| rng.i64(..) >> bit)).collect();
    let define =
        |(index, value)| format!("__attribute__((annotate(\"{value}\"), weak)) long f{index}(void) {{ return 1; }}\n");
    let calls: String = (0..values.len()).map(|index| format!("printf(\"%ld\\n\", f{index}());\n")).collect();
    let functions: String = values.iter().enumerate().map(define).collect();
    bench.0.write("x.c", &format!("#include <stdio.h>\n{functions}int main(void) {{ {calls} }}"));
    for stage in ["ssa", "post-sched", "last"] {
        let compile = format!("cc abilities constants {stage} {} {VERIFY} -c x.c", clang(cpu));
        let printed = bench.sh(&format!("{compile}; {}", link_and_run(cpu, "x.o"))).success();
        assert_eq!(printed.lines().map(|line| line.parse().unwrap()).collect::<Vec<i64>>(), values, "at {stage}");
    }
}

pub fn inverted_branches_mean_the_same(bench: &Bench, cpu: &str) {
    let passes = "--stats -l abilities -p invert --at ssa -p edges,invert --at pre-emit";
    let compile = format!("mirplug cc {passes} -- {} {VERIFY} -c $P/awkward.c -o x.o", clang(cpu));
    let run = bench.sh(&format!("{compile}; {}", link_and_run(cpu, "x.o")));
    assert!(run.err.contains("conditions inverted"), "{}", run.err);
    assert_eq!(run.success(), AWKWARD);
}

pub fn added_functions_run(bench: &Bench, cpu: &str) {
    bench.0.write("x.c", "int one(void) { return 1; }");
    bench.0.write("y.c", "int two(void) { return 2; }");
    bench.0.write("main.c", "long answer(void); int main(void) { return answer() != 42; }");
    for (stage, flags) in [("pre-emit", "-O0"), ("last", "-Oz")] {
        let compile = format!("cc abilities thunk {stage} {} {VERIFY} {flags} -c x.c y.c", clang(cpu));
        bench.sh(&format!("{compile}; {}", link_and_run(cpu, "x.o y.o main.c"))).success();
    }
}

pub fn questions_are_answered(bench: &Bench, cpu: &str) {
    let source = r#"__attribute__((section("hot"), annotate("mine"), weak)) void f(volatile int *p, long *q) {
        p[3] = 1;
        q[2] += 5; }
        long g(long); long h(long a) { return g(a) + 1; }"#;
    bench.0.write("x.c", source);
    let said = bench.sh(&format!("cc abilities report last {} -g -c x.c 2>&1", clang(cpu))).success();
    let (base, homes) = match cpu {
        "x86_64" => ("rdi", ["at rsp + none * 1 + 8", "at rsp + none * 1 + 0"]),
        "aarch64" => ("x0", ["at sp + none * 1 + 8", "in lr"]),
        _ => ("x10", ["at x2 + none * 1 + 8", "in x1"]),
    };
    let of_h: Vec<_> = said.lines().filter_map(|line| Some(line.split_once("on h: return address ")?.1)).collect();
    assert_eq!(of_h, [homes[0], homes[0], homes[1]]);
    for fact in [
        r#"section: Some("hot"), linkage: weak, annotations: ["mine"]"#,
        &format!("store of 4 bytes at {base} + none * 1 + 12, line Some(2)"),
    ] {
        assert!(said.contains(fact), "{fact} is not in {said}");
    }

    let measure = format!("cc abilities report last {} -mno-relax -c $P/awkward.c -o x.o 2>/dev/null", clang(cpu));
    let dump = "ld.lld x.o --unresolved-symbols=ignore-all -o all 2>/dev/null; llvm-objcopy --dump-section sizes=sizes all; od -Anone -v -tu4 -w12 sizes";
    let table = bench.sh(&format!("{measure}; {dump}")).success();
    let rows: Vec<Vec<u32>> =
        table.lines().map(|row| row.split_whitespace().map(|it| it.parse().unwrap()).collect()).collect();
    assert_eq!(rows.iter().find(|row| !(row[0]..=row[1]).contains(&row[2])), None);
    assert!(rows.len() > 200 && rows.iter().filter(|row| row[0] == row[1]).count() > rows.len() * 3 / 4);
}

pub fn a_file_gets_its_answers_from_llc(bench: &Bench) {
    let source = "define void @f(ptr %p) { %q = getelementptr i64, ptr %p, i64 1\n store i64 0, ptr %p\n store i8 1, ptr %q\n ret void }";
    bench.0.write("x.ll", source);
    let command = "llc -mtriple=x86_64 -stop-after=finalize-isel x.ll -o x.mir; mirplug opt -l abilities -p report x.mir -o y.mir";
    let said = bench.sh(&format!("{command} 2>&1")).success();
    assert!(said.contains("store of 1 bytes at virtual + none * 1 + 8, line None, 0 aliases"), "{said}");
    bench.sh("llc -verify-machineinstrs -start-after=finalize-isel y.mir").success();
}

pub fn a_c_plugin_has_the_same_tables(bench: &Bench) {
    bench.0.write("x.ll", "define i8 @f(i8 %x, i8 %y) {\n %s = add i8 %y, %x\n %d = sub i8 %s, %y\n %m = mul i8 8, %d\n %n = mul i8 %m, 3\n ret i8 %n\n}");
    let simplified = bench
        .sh("command $BUILD_C $F/plugins/rules.c -o librules.so; mirplug opt -l librules.so -p simplify x.ll")
        .success();
    assert!(
        simplified.contains("%m = shl i8 %x, 3\n  %n = mul i8 %m, 3\n") && !simplified.contains("add"),
        "{simplified}"
    );
    bench.0.write("x.c", "int main(void) { return 0; }");
    let build = "cc librules.so answer last clang -O2 x.c -o x; ./x || echo $?; llvm-readelf -p notes x";
    let printed = bench.sh(build).success();
    assert!(printed.starts_with("42\n") && printed.contains("abcd"), "{printed}");
}

pub fn landing_pads_stay_first(bench: &Bench) {
    bench.0.write("x.c", "int g(int); int f(int a) { return g(a) + 1; }");
    let lpad = "-menable-experimental-extensions -march=rv64gc_zicfilp1p0 -fcf-protection=branch -mcf-branch-label-scheme=unlabeled";
    for (cpu, flags, pads) in [
        ("riscv64", lpad, &["lpad"][..]),
        ("x86_64", "-fcf-protection", &["endbr64"]),
        ("aarch64", "-march=armv8.5-a -mbranch-protection=bti", &["bti"]),
        ("aarch64", "-march=armv8.5-a -mbranch-protection=standard", &["bti", "paciasp"]),
    ] {
        for stage in ["pre-emit", "last"] {
            let code = bench.sh(&format!("cc abilities first {stage} {} {flags} -S x.c -o -", clang(cpu))).success();
            let mut names = code.lines().filter_map(|line| line.strip_prefix('\t')?.split('\t').next());
            let names = [(); 2].map(|()| names.find(|name| !name.starts_with('.')).unwrap_or_default());
            assert!(pads.contains(&names[0]) && ["nop", "hint"].contains(&names[1]), "at {stage}: {code}");
        }
    }
}

pub fn new_blocks_stay_in_their_funclet_and_section(bench: &Bench) {
    let source = "int ext(int); int f(int a) {
        try { if (__builtin_expect(a > 3, 0)) a = ext(a + 1) * 3; return ext(a) + 1; } catch (...) { return 0; } }";
    bench.0.write("x.cpp", source);
    let compile =
        "cc abilities edges pre-emit clang++ -O2 --target=x86_64-pc-windows-msvc -fcxx-exceptions -S x.cpp -o -";
    let code = bench.sh(&format!("{compile} {VERIFY}")).success();
    let (body, funclet) = code.split_once("\n\"?catch$").expect("there is a funclet");
    assert!(body.matches("\tnop").count() > 3 && !funclet.contains("\tjmp"), "{code}");

    let sections = format!(
        "cc abilities edges last {} {VERIFY} -fbasic-block-sections=all -c $P/awkward.c -o x.o",
        clang("x86_64")
    );
    assert_eq!(bench.sh(&format!("{sections}; {}", link_and_run("x86_64", "x.o"))).success(), AWKWARD);
}

pub fn liveness_knows_what_llvm_does(bench: &Bench) {
    let stores = (1..6).map(|value| format!("store volatile i32 {value}, ptr %p\n")).collect::<String>();
    let define = |operation| {
        format!(
            "define i32 @{operation}(ptr %p, i32 %x, i32 %y) noinline minsize noredzone nounwind {{\n{stores}%r = {operation} i32 %x, %y\nret i32 %r }}\n"
        )
    };
    let main = "define i32 @main() { %p = alloca i32\n %r = call i32 @mul(ptr %p, i32 6, i32 7)\n %d = sub i32 %r, 42\n ret i32 %d }";
    bench.0.write("x.ll", &(["mul", "sub", "xor"].map(define).concat() + main));
    let llc = "llc -mtriple=x86_64-linux-gnu -relocation-model=pic -enable-machine-outliner=always x.ll";
    for build in [
        format!("cc zero_scratch zero-scratch after=machine-outliner {llc}"),
        format!(
            "{llc} -stop-after=machine-outliner -o x.mir; mirplug opt -l zero_scratch -p zero-scratch x.mir -o y.mir
                 llc -relocation-model=pic -start-after=machine-outliner y.mir -o x.s"
        ),
    ] {
        bench.sh(&format!("{build}; grep -q OUTLINED x.s; {}", link_and_run("x86_64", "x.s"))).success();
    }

    // Hardening keeps its mask in x16, and UEFI's callers keep values in rsi.
    for (triple, attribute, zeroed, kept) in [
        ("aarch64-linux-gnu", "speculative_load_hardening", "\tw9, #0", "\tw16, #0"),
        ("x86_64-unknown-uefi", "", "$0, %ecx", "$0, %esi"),
    ] {
        bench.0.write("x.ll", &format!("define void @f() {attribute} {{ ret void }}"));
        let llc = format!("llc -mtriple={triple} x.ll");
        let live = bench.sh(&format!("cc zero_scratch zero-scratch pre-emit {llc} -o -")).success();
        assert!(live.contains(zeroed) && !live.contains(kept), "{live}");
        let on_file =
            "mirplug opt -l zero_scratch -p zero-scratch x.mir -o y.mir; llc -start-after=livedebugvalues y.mir -o -";
        let run = bench.sh(&format!("{llc} -stop-after=livedebugvalues -o x.mir; {on_file}"));
        assert!(
            !run.out.contains(kept) && (run.out.contains(zeroed) || run.err.contains("found no free register")),
            "{}",
            run.out
        );
    }
}

pub fn the_port_in_the_docs_works(bench: &Bench) {
    let port = include_str!("../../../../fixtures/plugins/abilities/src/fence.rs").split_once("\n\n").unwrap().1;
    assert!(include_str!("../../../../docs/from-llvm.md").contains(port));
    bench.0.write("x.c", "void g(void), h(void); void f(int a) { if (a) g(); else h(); g(); }");
    let code = bench.sh(&format!("cc abilities fence pre-emit {} {VERIFY} -S x.c -o -", clang("x86_64"))).success();
    assert_eq!(code.matches("lfence").count(), 2, "{code}");
}
