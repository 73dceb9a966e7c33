//! `mirplug check` looks into the constant pool.

mod support;

use support::mirplug;

#[test]
fn a_load_is_the_same_only_if_its_constant_is() {
    let verdict = |pass| mirplug(&["check", "-mtriple=x86_64", "-l", "frames", "-p", pass, "sdk/scale.mir"], "").out;
    assert!(verdict("repool").starts_with("scale: equivalent\n"), "{}", verdict("repool"));
    let changed = verdict("repool<factor=2>");
    assert!(changed.contains("%const.1") && changed.contains("\n0 equivalent, 0 tested"), "{changed}");
}
