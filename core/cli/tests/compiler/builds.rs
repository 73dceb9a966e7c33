//! What surrounds a compiler in a real build: configs, depfiles, ccache, distcc, signals and the cache.

use crate::Bench;
use std::net::TcpListener;

const CONFIG: &str = r#"format = 1
load = ["libmine.so"]

[[stage]]
at = "pre-emit"
passes = ["pad"]
options.pad = { count = 3, loud = false }
"#;
const PADS: &str = "llvm-objdump -d x.o | grep -c nop";

/// A config in a folder of its own, which puts three `nop`s in `x.c`.
fn write_project(bench: &Bench) {
    bench.sh("mkdir passes; cp $L/libprobe.so passes/libmine.so").success();
    bench.0.write("passes/mine.toml", CONFIG);
    bench.0.write("x.c", "int f(int a) { return a + 1; }");
}

pub fn a_changed_plugin_or_config_rebuilds(bench: &Bench) {
    write_project(bench);
    bench.0.write(
        "Makefile",
        "CC = mirplug cc --config passes/mine.toml -- clang\nCFLAGS = -O2 -MMD -MP\nx.o:\n-include x.d\n",
    );
    let builds = |before: &str| bench.sh(&format!("{before}; make")).success().contains("clang");
    assert!(builds("touch -d '1 hour ago' x.c passes/*"));
    assert_eq!(bench.sh(PADS).success(), "3\n");
    assert!(!builds("touch -d '1 minute ago' x.o"));
    assert!(builds("touch passes/libmine.so"));
    assert!(builds("touch -d '1 hour ago' passes/*; touch -d '1 minute ago' x.o; sed -i s/3/5/ passes/mine.toml"));
    assert_eq!(bench.sh(PADS).success(), "5\n");

    for (wrong, message) in [
        ("s/format = 1/format = 2/", "it has format 2"),
        ("s/pre-emit/later/", "expected generic"),
        ("s/^load/lode/", "unknown field `lode`"),
        ("s/options.pad/options.pat/", "not among its passes"),
        ("s/loud/lewd/", "has no option `lewd`"),
        (r#"s/loud = false/with = "a>,dce<"/"#, "cannot hold"),
    ] {
        let command = format!(
            "sed '{wrong}' passes/mine.toml > passes/bad.toml; mirplug cc --config passes/bad.toml -- clang -c x.c"
        );
        let said = bench.sh(&command).failure(2);
        assert!(said.contains(message), "{said}");
    }
}

pub fn ccache_hits_only_with_the_same_passes(bench: &Bench) {
    write_project(bench);
    let (ours, flags) = ("mirplug cc --config passes/mine.toml --", "clang -O2 -MD -c x.c");
    let is_hit = |command: &str| {
        let script = format!(
            "export CCACHE_DIR=$PWD/cache; ccache -z >&2; rm -f x.o; {command}; {PADS} || true; ccache --print-stats"
        );
        let printed = bench.sh(&script).success();
        let hits = ["direct_cache_hit\t1", "preprocessed_cache_hit\t1"].iter().any(|line| printed.contains(line));
        (hits, printed.lines().next().unwrap().parse::<u32>().unwrap())
    };
    assert_eq!(is_hit(&format!("ccache {flags}")), (false, 0));
    assert_eq!(is_hit(&format!("{ours} ccache {flags}")), (false, 3));
    assert_eq!(is_hit(&format!("{ours} ccache {flags}; grep -q passes/libmine.so x.d")), (true, 3));
    assert_eq!(is_hit(&format!("echo >> passes/libmine.so; {ours} ccache {flags}")), (false, 3));
    assert_eq!(is_hit(&format!("sed -i s/3/4/ passes/mine.toml; {ours} ccache {flags}")), (false, 4));
    assert_eq!(is_hit(&format!("ccache {flags}")), (true, 0));
    // A refusal must not be kept as a success.
    for _ in 0..2 {
        bench.refusal(&format!(
            "rm -f x.o; CCACHE_DIR=$PWD/cache mirplug cc -p nvptx-expand --at generic -- ccache {flags}"
        ));
    }
}

pub fn a_distcc_worker_runs_its_own_copy(bench: &Bench) {
    write_project(bench);
    let port = TcpListener::bind("127.0.0.1:0").and_then(|free| free.local_addr()).unwrap().port();
    let script = format!(
        r#"mkdir worker state; cp passes/* worker; mirplug cc -p dce --at ssa -- clang -c x.c; rm x.o
        # distccd gives up root, so all that the worker needs must lie where any user can reach it.
        cp "$L/mirplug" worker/real; cp -r "$MIRPLUG_CACHE" worker/cache; : > served
        printf '#!/bin/sh\necho >> %s/served\nMIRPLUG_CACHE=%s/cache exec %s/real worker --config %s/mine.toml %s\n' \
            "$PWD" "$PWD/worker" "$PWD/worker" "$PWD/worker" '--compiler clang -- "$@"' > worker/mirplug
        chmod +x worker/mirplug; echo "$PWD/worker/mirplug" > allowed; chmod -R a+rwX .
        DISTCC_CMDLIST=$PWD/allowed distccd --daemon --no-detach --jobs 1 --listen 127.0.0.1 --allow 127.0.0.1 \
            --port {port} --log-level info --log-file log >/dev/null 2>&1 &
        trap "kill $!" EXIT
        for n in $(seq 100); do grep -qs 'up to' log && break; sleep 0.1; done
        export DISTCC_DIR=$PWD/state DISTCC_HOSTS=127.0.0.1:{port} DISTCC_FALLBACK=0 DISTCC_BACKOFF_PERIOD=0
        build() {{ mirplug cc --config passes/mine.toml -- distcc "$1" -O2 -MD -c x.c -o x.o; }}
        build clang; {PADS}; wc -l < served; grep -c libmine.so x.d; rm x.o
        build clang++ || echo refused
        echo >> passes/libmine.so; build clang || echo refused
        test ! -e x.o"#
    );
    let run = bench.sh(&script);
    assert!(run.err.contains("no `--compiler`") && run.err.contains("passes are not the client's"), "{}", run.err);
    assert_eq!(run.success(), "3\n1\n1\nrefused\nrefused\n");
}

pub fn a_signal_ends_the_compiler_too(bench: &Bench) {
    bench.sh("echo 'int x;' > x.c; mirplug cc -p dce --at ssa -- clang -c x.c; rm x.c x.o; mkfifo x.c").success();
    for signal in ["TERM", "KILL"] {
        let script = format!(
            r#"compilers() {{ pgrep -fc "^clang -c $PWD/x.c" || true; }}
            wait_for() {{ for n in $(seq 300); do [ "$(compilers)" = $1 ] && break; sleep 0.1; done; compilers; }}
            mirplug cc -p dce --at ssa -- clang -c $PWD/x.c >/dev/null 2>&1 &
            wait_for 1; kill -{signal} $!; wait_for 0; ls"#
        );
        assert_eq!(bench.sh(&script).success(), "1\n0\nx.c\n");
    }
}

pub fn llvm_passes_run_among_ours(bench: &Bench) {
    let (file, fold) = ("$F/kernels/gfx1100.mir", "mirplug opt -run-pass=si-fold-operands");
    let by_hand = format!("{fold} {file} | llc -x mir -run-pass=machine-cse -o - | mirplug opt -p dce");
    assert_eq!(bench.sh(&format!("{fold},machine-cse,dce {file}")).success(), bench.sh(&by_hand).success());
    let theirs = bench.sh(&format!("llc -x mir -run-pass=si-fold-operands -simplify-mir -o - < {file}")).success();
    assert_eq!(bench.sh(&format!("mirplug opt -p llvm:si-fold-operands -simplify-mir {file}")).success(), theirs);
    assert!(!bench.sh(&format!("{fold} -simplify-mir {file}")).success().contains("hasWinCFI"));
    let ir = "echo 'define i8 @f(i8 %a) { %b = sub i8 %a, %a ret i8 %b }' | mirplug opt -p dce,instcombine";
    for passes in ["instcombine", "'default<O2>'", "'function(sroa,instcombine<max-iterations=2>)'"] {
        assert!(bench.sh(&ir.replace("instcombine", passes)).success().contains("ret i8 0"));
    }
    assert!(bench.sh(&ir.replace("instcombine", "machine-cse")).failure(2).contains("is for MIR"));
    assert!(bench.sh(&format!("{fold},dead-mi-elim {file}")).failure(2).contains("there is no pass `dead-mi-elim`"));
    assert!(bench.sh(&format!("{fold},machine-cse -no-such {file}")).failure(1).contains("-no-such"));
}
