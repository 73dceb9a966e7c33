//! `mirplug cc --check`.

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
