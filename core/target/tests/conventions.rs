//! Flags, reserved and callee-saved registers, held against the platforms' ABI documents.

use mirplug_abi::{Namespace, Reg};
use mirplug_target::{Subtarget, TargetSpec};

fn target(triple: &str, features: &str) -> &'static Subtarget {
    Subtarget::get(&TargetSpec::new(triple, "", features)).unwrap()
}

fn is_reserved(triple: &str, features: &str, name: &str) -> bool {
    let target = target(triple, features);
    let reg = target.find(Namespace::REGISTER, name).unwrap() as usize;
    target.convention().unwrap().reserved[reg / 32] >> (reg % 32) & 1 != 0
}

fn saved(triple: &str, features: &str) -> Vec<&'static str> {
    let target = target(triple, features);
    let name = |reg: Reg| target.name(Namespace::REGISTER, reg.0).unwrap();
    target.convention().unwrap().callee_saved.into_iter().map(name).collect()
}

#[test]
fn flags_registers_are_named() {
    for (triple, name) in [("x86_64", "eflags"), ("i686", "eflags"), ("aarch64", "nzcv"), ("amdgcn", "scc")] {
        let target = target(triple, "");
        assert_eq!(target.name(Namespace::REGISTER, target.flags_register.0), Some(name));
    }
    for triple in ["riscv64", "nvptx64", "hexagon"] {
        assert_eq!(target(triple, "").flags_register, Reg::NONE);
    }
}

#[test]
fn x86_saves_what_the_system_asks() {
    assert_eq!(saved("x86_64-pc-linux-gnu", ""), ["rbx", "r12", "r13", "r14", "r15", "rbp"]);
    assert_eq!(saved("i686-linux-gnu", ""), ["esi", "edi", "ebx", "ebp"]);
    for triple in ["x86_64-pc-windows-msvc19.33.0", "x86_64-w64-mingw32", "x86_64-pc-windows-gnu"] {
        assert!(["rsi", "rdi", "xmm6"].iter().all(|name| saved(triple, "").contains(name)), "{triple}");
    }
}

#[test]
fn stack_and_frame_pointers_and_absent_registers_are_reserved() {
    for (triple, reserved, free) in [
        ("x86_64", &["rsp", "ebp", "rip", "r16", "xmm16"][..], "r8"),
        ("i386", &["esp", "ebp", "r8d", "xmm8"], "ecx"),
        ("aarch64", &["sp", "fp", "xzr"], "x9"),
        ("riscv32", &["x0", "x2", "x3", "x4", "x8"], "x5"),
        ("amdgcn-amd-amdhsa", &["exec", "sgpr32", "sgpr33"], "vgpr0"),
    ] {
        reserved.iter().for_each(|name| assert!(is_reserved(triple, "", name), "{triple} {name}"));
        assert!(!is_reserved(triple, "", free), "{triple}");
    }
}

#[test]
fn the_system_decides_on_x18() {
    assert!(!is_reserved("aarch64-unknown-linux-gnu", "", "x18"));
    for triple in ["arm64-apple-macosx14.0.0", "aarch64-linux-android34", "aarch64-fuchsia", "aarch64-pc-windows-msvc"]
    {
        assert!(is_reserved(triple, "", "x18"), "{triple}");
    }
}

#[test]
fn features_take_registers() {
    assert!(is_reserved("aarch64", "+reserve-x18", "w18"));
    assert!(saved("aarch64", "+call-saved-x9").contains(&"x9"));
    assert!(is_reserved("riscv64", "+reserve-x5", "x5"));
    assert!(is_reserved("riscv32", "+e", "x28"));
    assert!(!is_reserved("riscv32", "", "x28"));
}

#[test]
fn riscv_saves_float_registers_whatever_the_abi() {
    assert!(["x9", "f8_d"].iter().all(|name| saved("riscv64", "").contains(name)));
}

#[test]
fn an_unknown_system_has_no_convention() {
    for triple in ["aarch64-unknown-linux-ohos", "arm64ec-pc-windows-msvc", "hexagon", ""] {
        assert_eq!(target(triple, "").convention(), None, "{triple}");
    }
}
