//! The bundled descriptions, held against facts from the instruction set manuals.

use mirplug_abi::{Namespace, Opcode, Properties, Reg, RegClass, SetId, SubReg};
use mirplug_target::{BACK_ENDS, Subtarget, TargetSpec};

fn target(triple: &str, cpu: &str, features: &str) -> &'static Subtarget {
    Subtarget::get(&TargetSpec::new(triple, cpu, features)).unwrap()
}

fn operand_class(target: &Subtarget, opcode: &str, index: usize) -> &'static str {
    let info = target.opcode_info(Opcode(target.find(Namespace::OPCODE, opcode).unwrap()));
    let class = target.operand_class(target.operand_infos(info).get(index).unwrap());
    target.name(Namespace::CLASS, class.0.into()).unwrap()
}

#[test]
fn shared_opcodes_have_one_number_on_every_target() {
    for triple in BACK_ENDS.into_iter().chain(["hexagon", ""]) {
        let target = target(triple, "", "");
        assert_eq!(target.is_described(), BACK_ENDS.contains(&triple));
        assert_eq!(target.find(Namespace::OPCODE, "COPY"), Some(Opcode::COPY.0));
        assert!(target.opcode_info(Opcode::G_BR).properties.has(Properties::BARRIER));
        assert_eq!(target.opcode_info(Opcode::G_UADDO).def_count, 2);
    }
}

#[test]
fn the_hardware_mode_chooses_operand_classes() {
    let gpu = |cpu, features| target("amdgcn-amd-amdhsa", cpu, features);
    assert_eq!(operand_class(gpu("gfx900", ""), "V_ADD_F64_e64", 0), "vreg_64");
    assert_eq!(operand_class(gpu("gfx90a", ""), "V_ADD_F64_e64", 0), "vreg_64_align2");
    assert!(operand_class(gpu("gfx1100", ""), "V_CMP_EQ_U32_e64", 0).starts_with("sreg_32"));
    assert!(operand_class(gpu("gfx1100", "+wavefrontsize64"), "V_CMP_EQ_U32_e64", 0).starts_with("sreg_64"));
}

#[test]
fn features_follow_their_implications() {
    assert!(target("x86_64", "", "+avx2").has_feature("sse4.2"));
    assert!(!target("x86_64", "skylake", "-sse4.2").has_feature("avx2"));
    assert!(!target("amdgcn", "gfx1100", "+wavefrontsize64").has_feature("wavefrontsize32"));
    assert_eq!(target("x86_64", "", "+warp").unknown_features(), ["warp"]);
}

#[test]
fn the_constant_bus_limit_depends_on_cpu_and_opcode() {
    let two_reads = |cpu, opcode| {
        let gpu = target("amdgcn", cpu, "");
        let set = SetId(gpu.find(Namespace::OPCODE_TRAIT, "TwoScalarReads").unwrap() as u16);
        gpu.set_contains(set, Opcode(gpu.find(Namespace::OPCODE, opcode).unwrap()).target_index().unwrap())
    };
    assert!(two_reads("gfx1100", "V_ADD_F32_e64"));
    assert!(!two_reads("gfx1100", "V_LSHLREV_B64_e64"));
    assert!(!two_reads("gfx90a", "V_ADD_F32_e64"));
}

#[test]
fn registers_overlap_and_sub_registers_fit() {
    let x86 = target("x86_64", "", "");
    let reg = |name| Reg(x86.find(Namespace::REGISTER, name).unwrap());
    assert!(x86.overlap(reg("rax"), reg("ah")));
    assert!(!x86.overlap(reg("al"), reg("ah")));
    let class = |name| RegClass(x86.find(Namespace::CLASS, name).unwrap() as u16);
    let low = SubReg(x86.find(Namespace::SUBREG, "sub_32bit").unwrap() as u16);
    assert!(x86.fits(class("gr64_nosp"), low, class("gr32")));
    assert!(!x86.fits(class("gr64"), SubReg::NONE, class("gr32")));
}

#[test]
fn a_misspelt_cpu_gets_a_suggestion() {
    let error = Subtarget::get(&TargetSpec::new("amdgcn", "gfx11000", "")).unwrap_err();
    assert_eq!(error.to_string(), "amdgcn has no CPU `gfx11000`; did you mean `gfx1100`?");
}

/// The CPUs are those that clang 23 compiles for.
#[test]
fn a_triple_of_llvm_23_may_name_the_gpu() {
    let named = [("11.00", "gfx1100"), ("9.0a", "gfx90a"), ("9.4", "gfx9-4-generic"), ("11", "gfx11-generic")];
    for (version, cpu) in named.into_iter().chain([("10", "gfx10-1-generic"), ("8", "gfx801"), ("", "generic-hsa")]) {
        let gpu = target(&format!("amdgpu{version}-amd-amdhsa"), "", "");
        assert_eq!((gpu.arch.as_str(), gpu.cpu.as_str()), ("amdgcn", cpu));
        assert_eq!(gpu.default_data_layout(), target("amdgcn--amdhsa", "", "").default_data_layout());
        assert!(gpu.convention().is_some());
    }
    assert_eq!(target("amdgpu11-amd-amdhsa", "gfx1101", "").cpu.as_str(), "gfx1101");
    assert!(Subtarget::get(&TargetSpec::new("amdgpu99.00-amd-amdhsa", "", "")).is_err());
}

#[test]
fn a_triple_decides_byte_order_and_pointer_size() {
    for (triple, start) in [
        ("powerpc64-unknown-linux-gnu", "E-m:e-Fi64"),
        ("armv7eb-unknown-linux-gnueabi", "E-m:e-p:32:32"),
        ("aarch64-unknown-linux-gnu_ilp32", "e-m:e-p:32:32"),
        ("arm64-apple-macosx14", "e-m:o-p270"),
        ("i686-pc-windows-msvc", "e-m:x-p:32:32"),
    ] {
        assert!(target(triple, "", "").default_data_layout().starts_with(start), "{triple}");
    }
    assert_eq!(["", "z80-unknown-none"].map(|triple| target(triple, "", "").default_data_layout()), ["", ""]);
}
