//! LLVM IR, unlike generic MIR, tells integers from floats, and each operation takes its own family of types.

use super::generic::has;
use super::{Check, opcode_name, require};
use crate::Function;
use crate::operations::intrinsic_name;
use Family::{Any, Bit, Float, Integer, NoFloat};
use hashbrown::HashMap;
use mirplug_abi::{Inst, Opcode, Type};
use std::sync::LazyLock;

#[derive(Clone, Copy)]
enum Family {
    Any,
    Bit,
    Integer,
    Float,
    NoFloat,
}

/// The families of the first registers, counting results, and the opcodes and `llvm.` intrinsics that have them.
/// The table of operations ties most other registers to these.
#[rustfmt::skip]
const RULES: &[(&[Family], &str)] = &[
    (&[Integer, Integer, Integer], "
        G_ADD G_SUB G_MUL G_SDIV G_UDIV G_SREM G_UREM G_AND G_OR G_XOR G_SHL G_LSHR G_ASHR G_FSHL G_FSHR
        G_ABS G_BITREVERSE G_BSWAP G_CTLZ G_CTLZ_ZERO_UNDEF G_CTTZ G_CTTZ_ZERO_UNDEF G_CTPOP
        G_SMIN G_SMAX G_UMIN G_UMAX G_SCMP G_UCMP G_UADDSAT G_SADDSAT G_USUBSAT G_SSUBSAT G_USHLSAT G_SSHLSAT
        G_UADDO G_SADDO G_USUBO G_SSUBO G_UMULO G_SMULO G_SEXT G_ZEXT G_TRUNC G_SWITCH
        G_SMULFIX G_UMULFIX G_SMULFIXSAT G_UMULFIXSAT G_SDIVFIX G_UDIVFIX G_SDIVFIXSAT G_UDIVFIXSAT
        G_VECREDUCE_ADD G_VECREDUCE_MUL G_VECREDUCE_AND G_VECREDUCE_OR G_VECREDUCE_XOR
        G_VECREDUCE_SMAX G_VECREDUCE_SMIN G_VECREDUCE_UMAX G_VECREDUCE_UMIN
        clmul stepvector vp.add vp.sub vp.mul vp.sdiv vp.udiv vp.srem vp.urem vp.and vp.or vp.xor
        vp.shl vp.lshr vp.ashr vp.fshl vp.fshr vp.abs vp.bitreverse vp.bswap vp.ctlz vp.cttz vp.ctpop vp.cttz.elts
        vp.smin vp.smax vp.umin vp.umax vp.sadd.sat vp.uadd.sat vp.ssub.sat vp.usub.sat vp.trunc vp.zext vp.sext
        vp.reduce.add vp.reduce.mul vp.reduce.and vp.reduce.or vp.reduce.xor
        vp.reduce.smax vp.reduce.smin vp.reduce.umax vp.reduce.umin"),
    (&[Integer], "
        G_PTRTOINT vp.ptrtoint
        G_ATOMICRMW_ADD G_ATOMICRMW_SUB G_ATOMICRMW_AND G_ATOMICRMW_NAND G_ATOMICRMW_OR G_ATOMICRMW_XOR
        G_ATOMICRMW_MAX G_ATOMICRMW_MIN G_ATOMICRMW_UMAX G_ATOMICRMW_UMIN
        G_ATOMICRMW_UINC_WRAP G_ATOMICRMW_UDEC_WRAP G_ATOMICRMW_USUB_COND G_ATOMICRMW_USUB_SAT"),
    (&[Float, Float, Float], "
        G_FADD G_FSUB G_FMUL G_FDIV G_FREM G_FMA G_FNEG G_FABS G_FCOPYSIGN G_FCANONICALIZE G_FSQRT G_FPEXT G_FPTRUNC
        G_FCEIL G_FFLOOR G_FRINT G_FNEARBYINT G_INTRINSIC_TRUNC G_INTRINSIC_ROUND G_INTRINSIC_ROUNDEVEN G_FMODF
        G_FPOW G_FEXP G_FEXP2 G_FEXP10 G_FLOG G_FLOG2 G_FLOG10
        G_FSIN G_FCOS G_FSINCOS G_FTAN G_FASIN G_FACOS G_FATAN G_FATAN2 G_FSINH G_FCOSH G_FTANH
        G_FMINNUM G_FMAXNUM G_FMINIMUM G_FMAXIMUM G_FMINIMUMNUM G_FMAXIMUMNUM
        G_VECREDUCE_FADD G_VECREDUCE_FMUL G_VECREDUCE_SEQ_FADD G_VECREDUCE_SEQ_FMUL
        G_VECREDUCE_FMAX G_VECREDUCE_FMIN G_VECREDUCE_FMAXIMUM G_VECREDUCE_FMINIMUM fmuladd arithmetic.fence"),
    (&[Float, Float], "
        vp.fadd vp.fsub vp.fmul vp.fdiv vp.frem vp.fma vp.fmuladd vp.fneg vp.fabs vp.copysign vp.sqrt vp.fpext vp.fptrunc
        vp.ceil vp.floor vp.rint vp.nearbyint vp.round vp.roundeven vp.roundtozero
        vp.minnum vp.maxnum vp.minimum vp.maximum
        vp.reduce.fadd vp.reduce.fmul vp.reduce.fmax vp.reduce.fmin vp.reduce.fmaximum vp.reduce.fminimum"),
    (&[Float], "
        G_ATOMICRMW_FADD G_ATOMICRMW_FSUB G_ATOMICRMW_FMAX G_ATOMICRMW_FMIN G_ATOMICRMW_FMAXIMUM G_ATOMICRMW_FMINIMUM"),
    (&[Float, Float, Integer], "G_FLDEXP G_FPOWI"),
    (&[Float, Integer], "G_SITOFP G_UITOFP G_FFREXP vp.sitofp vp.uitofp"),
    (&[Integer, Float], "
        G_FPTOSI G_FPTOUI G_FPTOSI_SAT G_FPTOUI_SAT G_LROUND G_LLROUND G_INTRINSIC_LRINT G_INTRINSIC_LLRINT
        vp.fptosi vp.fptoui vp.lrint vp.llrint"),
    (&[Bit, Float], "G_FCMP G_IS_FPCLASS vp.fcmp vp.is.fpclass"),
    (&[Bit, NoFloat], "G_ICMP vp.icmp"),
    (&[NoFloat], "G_ATOMIC_CMPXCHG_WITH_SUCCESS"),
    (&[Any, Bit], "G_SELECT"),
    (&[Any, Any, Bit], "G_VECTOR_COMPRESS"),
    (&[Any, Integer], "G_ALLOCA G_INTTOPTR vp.inttoptr"),
    (&[Any, Any, Integer], "G_EXTRACT_VECTOR_ELT G_PTR_ADD G_PTRMASK"),
    (&[Any, Any, Any, Integer], "G_INSERT_VECTOR_ELT"),
];

static BY_NAME: LazyLock<HashMap<&str, &[Family]>> = LazyLock::new(|| {
    RULES.iter().flat_map(|&(families, names)| names.split_whitespace().map(move |name| (name, families))).collect()
});

impl Family {
    /// Whether the lanes of `ty` belong, and the family's name.
    fn admits(self, ty: Type) -> (bool, &'static str) {
        match self {
            Any => (true, ""),
            Bit => (ty.element() == Type::BOOL, "`i1`"),
            Integer => (!ty.holds_floats() && !ty.holds_pointers(), "an integer"),
            Float => (ty.holds_floats(), "a float"),
            NoFloat => (!ty.holds_floats(), "an integer or a pointer"),
        }
    }
}

pub(super) fn check(f: &Function, inst: Inst) -> Check {
    let operands = f.operands(inst);
    let name = intrinsic_name(f, inst).unwrap_or_else(|| opcode_name(f, inst));
    let registers = || operands.iter().copied().filter(|operand| operand.is_reg());
    let expect = |operand, (holds, need): (bool, &str)| {
        require!(holds, "{name} needs {need} here, but {}", has(f, operand));
        Ok(())
    };
    let families = BY_NAME.get(name.strip_prefix("llvm.").unwrap_or(name)).copied().unwrap_or_default();
    registers().zip(families).try_for_each(|(operand, family)| expect(operand, family.admits(f.type_of(operand))))?;

    let ty = |index: usize| f.type_of(operands[index]);
    match f.inst(inst).opcode {
        Opcode::G_BRCOND => expect(operands[0], (ty(0) == Type::BOOL, "`i1`")),
        Opcode::G_INSERT_VECTOR_ELT => expect(operands[2], (ty(2) == ty(0).element(), "the type of a lane")),
        Opcode::G_BITCAST if ty(0).holds_pointers() || ty(1).holds_pointers() => {
            let keeps_pointers = ty(0).element() == ty(1).element() && ty(0).lane_count() == ty(1).lane_count();
            require!(
                keeps_pointers,
                "{name} cannot convert pointers, but {} and {}",
                has(f, operands[0]),
                has(f, operands[1])
            );
            Ok(())
        }
        Opcode::G_ELEMENT_PTR => {
            registers().skip(2).try_for_each(|index| expect(index, Integer.admits(f.type_of(index))))
        }
        _ => Ok(()),
    }
}

#[test]
fn each_rule_names_one_known_operation() {
    let operations = crate::Operations::default();
    for name in BY_NAME.keys() {
        let is_opcode = Opcode::SHARED_NAMES.contains(name);
        assert!(is_opcode || operations.of_intrinsic(&format!("llvm.{name}")).is_some(), "{name}");
    }
    assert_eq!(BY_NAME.len(), RULES.iter().flat_map(|(_, names)| names.split_whitespace()).count());
}
