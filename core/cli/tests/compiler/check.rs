//! `mirplug cc --check`.

use crate::support::fixtures;
use crate::{Bench, clang};

const WRONG: &str = "planted<how=swap;on=G_SUB;after=G_MUL>";

/// A plugin that miscompiles `f` in `x.c`, and the command that compiles that.
fn prepare(bench: &Bench) -> String {
    bench.0.write("x.c", "int f(int a, int b) { return a * b - 7 / b; } int g(int a, int b) { return a - b; }");
    bench.sh("command $BUILD_C $F/plugins/planted.c -o libplanted.so").success();
    format!("{} -fglobal-isel -c x.c", clang("aarch64"))
}

pub fn a_miscompile_stops_the_compiler(bench: &Bench) {
    let compile = prepare(bench);
    let said = bench.refusal(&format!("mirplug cc -l libplanted.so -p '{WRONG}' --at generic --check -- {compile}"));
    let first = "error: the pass `planted` of plugin `planted` changed the meaning of function `f`";
    assert!(said.contains(first), "{said}");
    assert!(bench.sh(said.lines().last().unwrap()).failure(1).starts_with(first));
    let reduce = said.lines().find(|line| line.contains(" reduce ")).unwrap();
    assert!(bench.sh(&format!("{reduce}; cat *.reduced.mir")).success().contains("G_SUB"));

    let sound = bench.sh(&format!("mirplug cc -l probe -p rebuild --at generic --check --stats -- {compile}"));
    assert!(sound.err.contains(" 2  changes checked: equivalent"), "{}", sound.err);
    sound.success();
}

pub fn ccache_keeps_no_miscompile_from_the_check(bench: &Bench) {
    let compile = format!("CCACHE_DIR=$PWD/cache mirplug cc --config mine.toml -- ccache {}", prepare(bench));
    let config = format!("load = ['libplanted.so']\n[[stage]]\nat = 'generic'\npasses = '{WRONG}'\n");
    bench.0.write("mine.toml", &config);
    bench.sh(&format!("{compile}; rm x.o")).success();
    bench.0.write("mine.toml", &format!("check = true\n{config}"));
    assert!(bench.refusal(&compile).contains("changed the meaning of function `f`"));
}

/// Each body reads `%a` and `%b`, of the class that is given with it, and makes `%r`. `F` stands for its flags.
pub fn each_rule_of_peephole_is_decided(bench: &Bench, cpu: &str) {
    let x86 = [
        ("gr32", "%t:gr32 = ADD32ri %a, 2147483647 F; %r:gr32 = ADD32ri %t, 9 F"),
        ("gr64", "%t:gr64 = ADD64ri32 %a, -7 F; %r:gr64 = ADD64ri32 %t, 900 F"),
        ("gr32", "%t:gr32 = AND32ri %a, 4080 F; %r:gr32 = AND32ri %t, -129 F"),
        ("gr64", "%t:gr64 = SHL64ri %a, 3 F; %r:gr64 = SHL64ri %t, 40 F"),
        ("gr64", "%t:gr64 = SHL64ri %a, 40 F; %r:gr64 = SHR64ri %t, 40 F"),
        ("gr32", "%r:gr32 = IMUL32rri %a, 64 F"),
        ("gr32", "%r:gr32 = XOR32ri %a, -1 F"),
        ("gr32", "%t:gr32 = NOT32r %a; %r:gr32 = NOT32r %t"),
        ("gr32", "%t:gr32 = NEG32r %b F; %r:gr32 = ADD32rr %a, %t F"),
        ("gr32", "%t:gr32 = SUB32rr %a, %b F; %r:gr32 = NEG32r %t F"),
        ("gr32", "%r:gr32 = INC32r %a F"),
        ("gr32", "%r:gr32 = DEC32r %a F"),
    ];
    let aarch64 = [
        ("gpr64common", "%t:gpr64common = ADDXri %a, 5, 0; %r:gpr64common = ADDXri %t, 90, 0"),
        ("gpr32common", "%t:gpr32common = ADDWri %a, 5, 0; %r:gpr32common = ADDWri %t, 90, 0"),
        ("gpr32", "%t:gpr32 = MADDWrrr %a, %b, $wzr; %r:gpr32 = ADDWrr %a, %t"),
        ("gpr32", "%t:gpr32 = MADDWrrr %a, %b, $wzr; %r:gpr32 = ADDWrr %t, %b"),
        ("gpr64", "%t:gpr64 = MADDXrrr %a, %b, $xzr; %r:gpr64 = ADDXrr %a, %t"),
        ("gpr32", "%t:gpr32 = MADDWrrr %a, %b, $wzr; %r:gpr32 = SUBSWrr %a, %t F"),
        ("gpr64", "%t:gpr64 = UBFMXri %b, 7, 63; %r:gpr64 = ADDXrr %a, %t"),
        ("gpr32", "%t:gpr32 = ORNWrr $wzr, %b; %r:gpr32 = ANDWrr %a, %t"),
        ("gpr32", "%t:gpr32 = ORNWrr $wzr, %b; %r:gpr32 = EORWrr %a, %t"),
        ("gpr32", "%t:gpr32 = ORNWrr $wzr, %a; %r:gpr32 = ORNWrr $wzr, %t"),
        ("gpr32", "%t:gpr32 = REVWr %a; %r:gpr32 = REVWr %t"),
        ("gpr64", "%t:gpr64 = RBITXr %a; %r:gpr64 = RBITXr %t"),
    ];
    let (bodies, flags, exit, registers) = match cpu {
        "x86_64" => (x86, "$eflags", "RET 0,", [["$edi", "$esi", "$eax"], ["$rdi", "$rsi", "$rax"]]),
        _ => (aarch64, "$nzcv", "RET_ReallyLR implicit", [["$w0", "$w1", "$w0"], ["$x0", "$x1", "$x0"]]),
    };
    let function = |(number, (class, body)): (usize, (&str, &str))| {
        let [a, b, result] = registers[usize::from(class.contains("64"))];
        let body = body.replace(" F", &format!(", implicit-def dead {flags}"));
        let code = format!(
            "liveins: {a}, {b}; %a:{class} = COPY {a}; %b:{class} = COPY {b}; {body}; {result} = COPY %r; {exit} {result}"
        );
        format!(
            "---\nname: f{number}\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    {}\n",
            code.replace("; ", "\n    ")
        )
    };
    bench.0.write("x.mir", &String::from_iter(bodies.into_iter().enumerate().map(function)));
    let said = bench
        .sh(&format!("mirplug opt --triple={cpu} --check --stats -l peephole -p peephole x.mir -o y.mir 2>&1"))
        .success();
    let rules = std::fs::read_to_string(fixtures().join("../plugins/examples/peephole/src/lib.rs"))
        .unwrap()
        .matches(" => ")
        .count();
    assert_eq!(rules, x86.len() + aarch64.len(), "each rule has a body here");
    assert_eq!(said.matches(" 1  peephole: ").count(), bodies.len(), "{said}");
    assert!(said.contains(" 12  changes checked: tested"), "{said}");
}
