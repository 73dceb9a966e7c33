//! `mirplug check` on AMDGPU folds that LLVM's verifier accepts, though some of them miscompile.

mod support;

use support::{fixtures, mirplug};

/// The verdict on a fixture's folded form once each of `edits` has replaced the end of a register's definition.
#[track_caller]
fn verdict(fixture: &str, edits: &[(&str, &str)]) -> String {
    let path = format!("fold/{fixture}.mir");
    let text = std::fs::read_to_string(fixtures().join(&path)).expect("the fixture exists");
    let target = text.lines().find_map(|line| line.strip_prefix("# target: ")).expect("it names a target");
    let target = Vec::from_iter(target.split_whitespace());
    let mut after = mirplug(&[&["opt", "-p", "si-fold-operands", &path], &target[..]].concat(), "").success();
    for (old, new) in edits {
        assert!(after.contains(old), "no `{old}` in {after}");
        after = after.replace(old, new);
    }
    let run = mirplug(&[&["check", &path, "-"], &target[..]].concat(), &after);
    run.out.split([':', '\n']).nth(1).unwrap_or_else(|| panic!("{}", run.err)).trim().to_owned()
}

#[test]
fn sound_folds_are_proved() {
    for fixture in
        ["symbols-scalar", "symbols-vector", "bf16-inline", "scale-and-mode", "clamp-and-mode"].into_iter().chain([
            "shared-literals",
            "shared-in-loop",
            "live-carry",
            "sdwa",
            "literal-addend",
            "known-bytes",
            "signs",
            "repeated-m0",
            "accumulator-phi",
            "frame-arithmetic-carry",
        ])
    {
        assert_eq!(verdict(fixture, &[]), "equivalent", "{fixture}");
    }
}

#[test]
fn a_symbol_shares_no_literal_field() {
    let global = "target-flags(amdgpu-abs32-lo) @g";
    for (fixture, old, new) in [
        ("symbols-scalar", "S_CSELECT_B32 %stack.1, %big", "S_CSELECT_B32 %stack.1, 70001"),
        ("symbols-scalar", "70001, %slot", "70001, %stack.1"),
        ("symbols-scalar", "S_ADD_I32 %stack.1, %global", &format!("S_ADD_I32 %stack.1, {global}")),
        ("symbols-scalar", "%global, %global", &format!("{global}, {global}")),
        ("symbols-scalar", "%slot, %slot", "%stack.1, %stack.1"),
        ("symbols-vector", "%stack.1, %big", "%stack.1, 70001"),
        ("symbols-vector", "%stack.1, %global", &format!("%stack.1, {global}")),
    ] {
        assert_eq!(verdict(fixture, &[(old, new)]), "different", "{new}");
    }
}

#[test]
fn an_inline_bf16_lies_in_the_high_half() {
    for (old, new) in [
        ("12, 16384", "0, 16384"),
        ("12, 16384", "4, 16384"),
        ("4, 1073741824", "8, 16384"),
        ("_e32 %two", "_e32 16384"),
        ("_e64 1, %two", "_e64 1, 16384"),
    ] {
        assert_eq!(verdict("bf16-inline", &[(old, new)]), "different", "{new}");
    }
    assert_ne!(verdict("bf16-inline", &[("%x, 8, %two", "%x, 8, 16384")]), "equivalent");
}

#[test]
fn a_modifier_depends_on_the_mode() {
    for (fixture, name, fields) in [
        ("scale-and-mode", "looped", "0, 1"),
        ("scale-and-mode", "later", "0, 1"),
        ("clamp-and-mode", "set", "1, 0"),
        ("clamp-and-mode", "asm", "1, 0"),
    ] {
        let sum = |fields| format!("%{name}:vgpr_32 = nofpexcept V_ADD_F32_e64 0, %x, 0, %y, {fields}");
        let (old_read, new_read) = (format!("implicit %{name}2"), format!("implicit %{name}"));
        assert_eq!(verdict(fixture, &[(&sum("0, 0"), &sum(fields)), (&old_read, &new_read)]), "unknown", "{name}");
    }
}

#[test]
fn a_last_write_of_the_mode_is_an_effect() {
    let with_write = "S_ROUND_MODE 1, implicit-def $mode, implicit $mode\n    S_ENDPGM";
    assert_ne!(verdict("clamp-and-mode", &[("S_ENDPGM", with_write)]), "equivalent");
}

#[test]
fn a_fold_for_shorter_code_must_keep_each_bit() {
    for (fixture, old, new) in [
        ("shared-literals", "S_BFM_B32 8, 23", "S_BFM_B32 23, 8"),
        ("signs", "1, %x, 2, %y", "2, %x, 1, %y"),
        ("signs", "1, %x, 2, %y", "1, %x, 3, %y"),
        ("signs", "1, %x, 2, %y", "0, %x, 2, %y"),
        ("known-bytes", "V_AND_B32_e32 255, %half, implicit $exec", "COPY %half"),
        ("known-bytes", "V_AND_B32_e32 65535, %signed, implicit $exec", "COPY %signed"),
        ("known-bytes", "V_AND_B32_e32 255, %wider, implicit $exec", "COPY %wider"),
        ("live-carry", "COPY killed $vcc", "COPY $sgpr4_sgpr5"),
        ("literal-addend", "S_FMAAK_F32 %s, %factor, 1026206379", "S_FMAMK_F32 %s, 1026206379, %factor"),
        ("repeated-m0", "$m0 = COPY %s", "S_NOP 3"),
    ] {
        assert_ne!(verdict(fixture, &[(old, new)]), "equivalent", "{new}");
    }
}
