//! An author's tools: `new`, `test`, `target` and the search for plugins. `.ci/installs` builds the Rust project.

mod support;

use support::{Scratch, mirplug};

#[test]
fn a_new_native_project_builds_and_passes_its_test() {
    for (language, flags) in [("c", "CFLAGS"), ("cpp", "CXXFLAGS")] {
        let scratch = Scratch::new();
        let made = scratch.sh(&format!("mirplug new my-pass --lang {language}")).success();
        let commands: Vec<_> = made.lines().filter(|line| line.starts_with("  ") && !line.contains("clang")).collect();
        let tested =
            scratch.sh(&format!("export {flags}='-Wall -Wextra -pedantic -Werror'\n{}", commands.join("\n"))).success();
        assert!(tested.ends_with("1 passed, 0 blessed, 0 failed\n"), "{tested}");
        assert!(scratch.sh(&format!("wc -l < my-pass/pass.{language}")).success().trim().parse::<u32>().unwrap() <= 60);
    }
}

#[test]
fn new_overwrites_nothing_and_refuses_odd_names() {
    let scratch = Scratch::new();
    assert_eq!(scratch.sh("mkdir mine; touch mine/notes; mirplug new mine").failure(1), "error: mine exists already\n");
    assert!(scratch.sh("mirplug new 'My Pass'").failure(2).contains("cannot name a pass"));
    assert!(scratch.sh("mirplug new test").failure(2).contains("is taken"));
}

#[test]
fn the_c_example_follows_its_seed() {
    let scratch = Scratch::new();
    scratch.write(
        "in.mir",
        &format!("---\nname: f\nbody: |\n  bb.0:\n{}", "    MOV8mi $rdi, 1, $noreg, 0, $noreg, 1\n".repeat(100)),
    );
    scratch.sh("$BUILD_C $F/../plugins/examples/random-nops/random_nops.c -o librandom_nops.so").success();
    let with =
        |flags| scratch.sh(&format!("mirplug opt -l librandom_nops.so --triple=x86_64 in.mir {flags}")).success();
    assert_eq!(with("-p 'random-nops<percent=100>'").matches("NOOP").count(), 100);
    assert!((30..70).contains(&with("-p random-nops").matches("NOOP").count()));
    assert_eq!(with("-p random-nops --seed 1"), with("-p random-nops --seed 1"));
    assert_ne!(with("-p random-nops --seed 1"), with("-p random-nops --seed 2"));
}

#[test]
fn test_compares_blesses_and_shows_a_diff() {
    let scratch = Scratch::new();
    let test = |header: &str, flags: &str| {
        scratch.write(
            "t.mir",
            &format!("{header}\n# target: -mtriple=x86_64\n---\nname: f\nbody: |\n  bb.0:\n    RET64\n"),
        );
        let run = scratch.sh(&format!("CLICOLOR_FORCE=1 mirplug test -l probe {flags} ."));
        (run.status.unwrap(), run.out)
    };
    let fails_with = |header, flags, words: &str| {
        let (status, out) = test(header, flags);
        assert!(status == 1 && out.contains(words) && out.ends_with("1 failed\n"), "{out}");
    };
    fails_with("# pass: pad", "", "Run with --bless");
    assert!(test("# pass: pad", "--bless").1.ends_with("0 passed, 1 blessed, 0 failed\n"));
    assert_eq!(test("# pass: pad", "").0, 0);
    fails_with("# pass: pad<with=PAUSE>", "", "\x1b[31m-    NOOP\x1b[0m\n  \x1b[32m+    PAUSE\x1b[0m");
    fails_with("# passs: pad", "--bless", "does not open with a comment");
    fails_with("# pass: pad\n# fails: on purpose", "--bless", "it did not fail");
    fails_with("# pass: misbehave<how=error>", "--bless", "out of ideas");
    fails_with("# pass: misbehave\n# fails: on purpose", "--bless", "panicked");
    assert_eq!(test("# pass: misbehave<how=error>\n# fails: on purpose", "--bless").0, 0);
    assert_eq!(
        scratch.sh("mkdir empty; mirplug test empty").failure(1),
        "error: there is no .mir or .ll file to test\n"
    );
}

#[test]
fn a_bare_name_is_never_looked_up_in_the_current_folder() {
    let scratch = Scratch::new();
    scratch.sh("mkdir shelf; cp $L/libprobe.so libmy_probe.so; cp libmy_probe.so shelf").success();
    for path in ["", ":/nowhere:"] {
        let said = scratch.sh(&format!("MIRPLUG_PLUGIN_PATH={path} mirplug list -l my-probe")).failure(1);
        assert!(said.starts_with("error: there is no plugin `my-probe`: libmy_probe.so is not in /"), "{said}");
    }
    assert!(
        scratch
            .sh("MIRPLUG_PLUGIN_PATH=/nowhere:shelf mirplug list -l my-probe")
            .success()
            .contains("(shelf/libmy_probe.so)")
    );
    assert!(scratch.sh("mirplug list -l libmy_probe.so").success().contains("(libmy_probe.so)"));
    assert!(scratch.sh("mirplug list -l probe -l libmy_probe.so").failure(1).contains("its pass `pad` is also in"));
}

#[test]
fn target_describes_names_and_suggests_near_ones() {
    let show = |arguments: &[&str]| mirplug(&[&["target"], arguments].concat(), "");
    assert_eq!(
        show(&["--triple=x86_64", "ADD32ri"]).success(),
        "ADD32ri: an opcode of x86_64 in LLVM 22\n  operand 0: def register, class gr32\n  operand 1: use register, class gr32, tied to 0\n  \
         operand 2: use immediate, -2147483648 to 4294967295\n  implicit defs: $eflags\n"
    );
    let add = show(&["--cpu=gfx90a", "V_ADD_F32_e64"]).success();
    assert!(add.contains("operand 2: use any, class vs_32, name src0, type src.f32") && add.contains(" VOP3"), "{add}");
    assert!(add.contains("e32=V_ADD_F32_e32"), "{add}");
    let ebx = show(&["--triple=x86_64", "$ebx"]).success();
    assert!(
        ebx.contains("aliases: $bh $bl $bx $hbx $rbx\n") && ebx.contains(" gr32 ") && ebx.contains("callee-saved"),
        "{ebx}"
    );
    assert!(show(&["gr32_abcd"]).success().contains("members: $eax $ebx $ecx $edx\n"));
    assert!(show(&["MOV64rrr"]).failure(1).contains("near names: MOV64rr"));
    assert!(show(&["--triple=aarch64", "movz"]).failure(1).contains("near names: MOVZWi MOVZXi"));
}
