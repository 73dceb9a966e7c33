//! Loading plugins, and what happens when that, or a pass, goes wrong.

mod support;

use std::path::Path;
use support::{Run, Scratch, library, mirplug, run};

const RETURNS: &str = "---\nname: leaf\nbody: |\n  bb.0:\n    RET64\n...\n";
const SSA: &str = "text/typed/01-x86-bare.mir";

fn probe(passes: &str, more: &[&str], input: &str) -> Run {
    mirplug(&[&["opt", "-l", &library("probe"), "--triple=x86_64", "-p", passes], more].concat(), input)
}

/// The message for a library built from this C.
fn refusal_of(c: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("libmine.so").display().to_string();
    run(Path::new("cc"), &["-shared", "-fPIC", "-x", "c", "-", "-o", &path], c).success();
    mirplug(&["list", "-l", &path], "").failure(1).replace(&path, "LIB")
}

#[test]
fn plugins_load_side_by_side() {
    let (probe, fold) = (library("probe"), library("si_fold_operands"));
    let list = mirplug(&["list", "-l", &probe, "-l", &fold], "").success();
    assert!(list.contains(&format!("plugin: probe 1.0.0 ({probe})")), "{list}");
    assert!(list.contains(&format!("plugin: mirplug-si-fold-operands 1.0.0 ({fold})")), "{list}");
    assert!(list.contains("option: count=N: How many to add (default 1)"), "{list}");
    let both = ["opt", "-l", &probe, "-l", &fold, "-p", "survey,si-fold-operands", "--stats", "kernels/gfx1100.mir"];
    let said = mirplug(&both, "").err;
    assert!(said.contains("survey on saxpy") && said.contains("si-fold-operands: literals folded"), "{said}");
}

#[test]
fn options_logs_and_counters_cross_the_boundary() {
    let run = probe("pad<count=2;with=PAUSE>", &["--stats", "--log=info", "-"], RETURNS);
    assert!(run.err.contains("pad on leaf: padding RET64"), "{}", run.err);
    assert!(run.err.contains("2  pad: instructions added"), "{}", run.err);
    assert!(run.success().contains("PAUSE\n    PAUSE\n    RET64"));
    assert_eq!(probe("pad<no-loud>", &["--log=info", "-"], RETURNS).err, "");
    assert_eq!(probe("pad", &["-"], RETURNS).err, "");
}

#[test]
fn a_draft_gets_its_implicit_registers() {
    assert!(probe("pad<with=CLC>", &["-"], RETURNS).success().contains("CLC implicit-def $eflags, implicit $eflags\n"));
}

#[test]
fn call_sites_follow_their_calls() {
    let out = probe("pad", &["text/typed/15-x86-calls-masks.mir"], "").success();
    assert!(
        out.contains("{ bb: 0, offset: 3, fwdArgRegs:") && out.contains("{ bb: 0, offset: 5, fwdArgRegs: [] }"),
        "{out}"
    );
}

#[test]
fn a_pass_sees_dominators_and_cycles() {
    let said = probe("survey", &["--triple=riscv64", "text/typed/06-rv64-implied-successors.mir"], "").err;
    let facts: Vec<_> = said.lines().filter_map(|line| Some(line.split_once("factorial: ")?.1)).collect();
    assert_eq!(
        facts,
        ["bb.10: dominator None, depth 0", "bb.7: dominator Some(10), depth 1", "bb.2: dominator Some(10), depth 0"]
    );
}

#[test]
fn a_library_that_cannot_be_used_gets_one_line() {
    let refusal = |path: &str| mirplug(&["list", "-l", path], "").failure(1);
    assert_eq!(
        refusal("./libnone.so"),
        "error: cannot load the plugin ./libnone.so: No such file or directory (os error 2)\n"
    );
    assert_eq!(refusal(SSA), format!("error: cannot load the plugin {SSA}: invalid ELF header\n"));
    let changed = refusal(&library("changed_layout"));
    assert!(changed.ends_with(": its layout of `mirplug.edit.1` differs from mirplug's; rebuild it against an unmodified mirplug-sdk 1.x\n"), "{changed}");
    assert!(
        refusal_of("int answer = 42;")
            .contains("LIB: it is no mirplug plugin, since it does not export `mirplug_plugin`")
    );
    assert!(
        refusal_of("unsigned v = 2; void *mirplug_plugin(void) { return &v; }")
            .ends_with("built for ABI 2, and this mirplug has ABI 1; upgrade mirplug\n")
    );
}

#[test]
fn a_plugin_from_the_future_asks_for_an_upgrade() {
    let c = r#"
        struct str { const char *data; unsigned long len; } id = {"mirplug.warp.1", 14};
        struct array { void *data; unsigned long len, stride; };
        struct { unsigned abi; struct str name, version; struct array passes, tables; void *init; }
            plugin = {.abi = 1, .tables = {&id, 1, sizeof id}};
        void *mirplug_plugin(void) { return &plugin; }"#;
    assert!(
        refusal_of(c).ends_with("it needs the table `mirplug.warp.1`, which this mirplug lacks; upgrade mirplug\n")
    );
}

#[test]
fn a_symbol_that_nothing_defines_is_named_at_load() {
    let scratch = Scratch::new();
    scratch.write("helper.c", "int absent(void); int helper(void) { return absent(); }");
    scratch.write("leaf.mir", RETURNS);
    scratch.sh("$BUILD_C -Wl,-z,lazy helper.c -o libhelper.so").success();
    let run = |flags| {
        scratch.sh(&format!(
            "$BUILD_C -Wl,-z,lazy $F/plugins/unresolved.c {flags} -o libmine.so
            mirplug opt -l ./libmine.so -p reach --triple=x86_64 leaf.mir"
        ))
    };
    for flags in ["-DFUNCTION=absent", "-DDATA=absent"] {
        assert_eq!(run(flags).failure(1), "error: cannot load the plugin ./libmine.so: undefined symbol: absent\n");
    }
    let said = run("-DFUNCTION=helper -L. -lhelper -Wl,-rpath,$PWD").failure(1);
    assert!(said.ends_with("/libhelper.so: undefined symbol: absent\n"), "{said}");
    run("-DWEAK=absent").success();
}

#[test]
fn a_c_plugin_requires_the_tables_that_it_lists_and_may_ask_for_others() {
    let scratch = Scratch::new();
    scratch.write("leaf.mir", RETURNS);
    let run = |flags| {
        scratch.sh(&format!(
            "$BUILD_C $F/plugins/optional-table.c {flags} -o libmine.so
            mirplug opt -l ./libmine.so -p ask --triple=x86_64 --stats leaf.mir"
        ))
    };
    let said = run("").err;
    assert!(said.contains("1  ask: tables found") && said.contains("1  ask: tables missed"), "{said}");
    assert!(run("-DREQUIRES_LATER").failure(1).contains("it needs the table `mirplug.later.1`"));

    run("").success();
    let mut registry = mirplug_host::Registry::default();
    registry.load(&scratch.folder.path().join("libmine.so")).unwrap();
    let required = registry.passes()[0].plugin().required_tables;
    assert_eq!(Vec::from_iter(required.iter().map(|id| id.as_str())), ["mirplug.report.1"]);
}

#[test]
fn a_wrong_pipeline_is_a_usage_error() {
    let refusal = |passes| probe(passes, &["-"], RETURNS).failure(2);
    // Where there is no llc, a note about LLVM's own passes follows.
    assert_eq!(
        refusal("si-fold-operand").lines().next(),
        Some("error: there is no pass `si-fold-operand`; did you mean `si-fold-operands`?")
    );
    assert_eq!(refusal("pad<cuont=2>"), "error: the pass `pad` has no option `cuont`; did you mean `count`?\n");
    assert_eq!(refusal("pad<count=many>"), "error: the option `count` of `pad` is written `count=NUMBER`\n");
    assert_eq!(refusal("survey<fast>"), "error: the pass `survey` has no option `fast`; it takes none\n");
}

#[test]
fn a_pass_refuses_the_wrong_target_or_stage() {
    let first_line = |passes| probe(passes, &[SSA], "").failure(1).lines().next().unwrap().to_owned();
    assert_eq!(
        first_line("si-fold-operands"),
        "error: the pass `si-fold-operands` needs the target amdgcn, but function `triple_it` is for x86_64"
    );
    assert_eq!(
        first_line("pad"),
        "error: the pass `pad` needs the stage post-ra, but function `triple_it` is at generic or ssa"
    );
}

#[test]
fn a_fault_names_the_plugin_the_pass_and_the_function() {
    let said = |how: &str, status| {
        let message = probe(&format!("misbehave<how={how}>"), &["--no-reproducer", SSA], "").failure(status);
        message.strip_prefix("error: the pass `misbehave` of plugin `probe` ").expect(&message).to_owned()
    };
    assert!(
        said("panic", 70)
            .starts_with("panicked on function `triple_it`: lost my way (fixtures/plugins/probe/src/lib.rs:")
    );
    assert_eq!(said("error", 1), "failed on function `triple_it`: out of ideas\n");
    assert_eq!(
        said("erase-twice", 1),
        "failed on function `triple_it`: an edit was refused: instruction 0 was erased\n"
    );
    assert!(said("made-up", 1).ends_with("there is no virtual register with handle 4000\n"));
    assert!(
        said("erase", 1)
            .starts_with("broke function `triple_it`: %0 is read but never defined\n  in bb.0: %1:gr32 = IMUL32rri")
    );
}

#[test]
fn legalizer_rules_that_loop_are_reported() {
    let message = probe("misbehave<how=loop>", &["vector/compare-pair.ll"], "").failure(1);
    assert!(message.contains("the rule `grow` is part of a loop of rules") && message.contains("G_ADD"), "{message}");
}
