//! How LLVM IR spells the generic opcodes. The reader and the writer share these tables.

use hashbrown::HashMap;
use mirplug_abi::{InstFlags, Opcode, Opcode as Op};
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Syntax {
    /// `op T a` or `op T a, b`.
    Unary,
    Binary,
    /// `op T a to U`.
    Cast,
    /// `op T a, U b, ...`.
    Typed(usize),
    /// `atomicrmw op ...`.
    Atomic,
    /// A call of `llvm.op`, named for the types of these operands, results included.
    Call(&'static [usize]),
}
use Syntax::*;

#[rustfmt::skip]
const SPELLINGS: &[(Syntax, &[(&str, Opcode)])] = &[
    (Unary, &[("fneg", Op::G_FNEG), ("freeze", Op::G_FREEZE)]),
    (Binary, &[
        ("add", Op::G_ADD), ("sub", Op::G_SUB), ("mul", Op::G_MUL), ("sdiv", Op::G_SDIV), ("udiv", Op::G_UDIV),
        ("srem", Op::G_SREM), ("urem", Op::G_UREM), ("and", Op::G_AND), ("or", Op::G_OR), ("xor", Op::G_XOR),
        ("shl", Op::G_SHL), ("lshr", Op::G_LSHR), ("ashr", Op::G_ASHR), ("fadd", Op::G_FADD), ("fsub", Op::G_FSUB),
        ("fmul", Op::G_FMUL), ("fdiv", Op::G_FDIV), ("frem", Op::G_FREM),
    ]),
    (Cast, &[
        ("trunc", Op::G_TRUNC), ("zext", Op::G_ZEXT), ("sext", Op::G_SEXT), ("fptrunc", Op::G_FPTRUNC),
        ("fpext", Op::G_FPEXT), ("fptoui", Op::G_FPTOUI), ("fptosi", Op::G_FPTOSI), ("uitofp", Op::G_UITOFP),
        ("sitofp", Op::G_SITOFP), ("ptrtoint", Op::G_PTRTOINT), ("inttoptr", Op::G_INTTOPTR),
        ("bitcast", Op::G_BITCAST), ("addrspacecast", Op::G_ADDRSPACE_CAST), ("zext", Op::G_ANYEXT),
    ]),
    (Typed(2), &[("extractelement", Op::G_EXTRACT_VECTOR_ELT)]),
    (Typed(3), &[("insertelement", Op::G_INSERT_VECTOR_ELT), ("select", Op::G_SELECT)]),
    (Atomic, &[
        ("xchg", Op::G_ATOMICRMW_XCHG), ("add", Op::G_ATOMICRMW_ADD), ("sub", Op::G_ATOMICRMW_SUB),
        ("and", Op::G_ATOMICRMW_AND), ("nand", Op::G_ATOMICRMW_NAND), ("or", Op::G_ATOMICRMW_OR),
        ("xor", Op::G_ATOMICRMW_XOR), ("max", Op::G_ATOMICRMW_MAX), ("min", Op::G_ATOMICRMW_MIN),
        ("umax", Op::G_ATOMICRMW_UMAX), ("umin", Op::G_ATOMICRMW_UMIN), ("fadd", Op::G_ATOMICRMW_FADD),
        ("fsub", Op::G_ATOMICRMW_FSUB), ("fmax", Op::G_ATOMICRMW_FMAX), ("fmin", Op::G_ATOMICRMW_FMIN),
        ("fmaximum", Op::G_ATOMICRMW_FMAXIMUM), ("fminimum", Op::G_ATOMICRMW_FMINIMUM),
        ("uinc_wrap", Op::G_ATOMICRMW_UINC_WRAP), ("udec_wrap", Op::G_ATOMICRMW_UDEC_WRAP),
        ("usub_cond", Op::G_ATOMICRMW_USUB_COND), ("usub_sat", Op::G_ATOMICRMW_USUB_SAT),
    ]),
    (Call(&[0]), &[
        ("abs", Op::G_ABS), ("smin", Op::G_SMIN), ("smax", Op::G_SMAX), ("umin", Op::G_UMIN), ("umax", Op::G_UMAX),
        ("ctlz", Op::G_CTLZ), ("cttz", Op::G_CTTZ), ("ctlz", Op::G_CTLZ_ZERO_UNDEF), ("cttz", Op::G_CTTZ_ZERO_UNDEF),
        ("ctpop", Op::G_CTPOP), ("bswap", Op::G_BSWAP), ("bitreverse", Op::G_BITREVERSE),
        ("fshl", Op::G_FSHL), ("fshr", Op::G_FSHR),
        ("sadd.sat", Op::G_SADDSAT), ("uadd.sat", Op::G_UADDSAT), ("ssub.sat", Op::G_SSUBSAT),
        ("usub.sat", Op::G_USUBSAT), ("sshl.sat", Op::G_SSHLSAT), ("ushl.sat", Op::G_USHLSAT),
        ("sadd.with.overflow", Op::G_SADDO), ("uadd.with.overflow", Op::G_UADDO), ("ssub.with.overflow", Op::G_SSUBO),
        ("usub.with.overflow", Op::G_USUBO), ("smul.with.overflow", Op::G_SMULO), ("umul.with.overflow", Op::G_UMULO),
        ("smul.fix", Op::G_SMULFIX), ("umul.fix", Op::G_UMULFIX), ("smul.fix.sat", Op::G_SMULFIXSAT),
        ("umul.fix.sat", Op::G_UMULFIXSAT), ("sdiv.fix", Op::G_SDIVFIX), ("udiv.fix", Op::G_UDIVFIX),
        ("sdiv.fix.sat", Op::G_SDIVFIXSAT), ("udiv.fix.sat", Op::G_UDIVFIXSAT),
        ("fabs", Op::G_FABS), ("copysign", Op::G_FCOPYSIGN), ("canonicalize", Op::G_FCANONICALIZE),
        ("fma", Op::G_FMA), ("sqrt", Op::G_FSQRT), ("pow", Op::G_FPOW), ("modf", Op::G_FMODF),
        ("minnum", Op::G_FMINNUM), ("maxnum", Op::G_FMAXNUM), ("minimum", Op::G_FMINIMUM),
        ("maximum", Op::G_FMAXIMUM), ("minimumnum", Op::G_FMINIMUMNUM), ("maximumnum", Op::G_FMAXIMUMNUM),
        ("ceil", Op::G_FCEIL), ("floor", Op::G_FFLOOR), ("rint", Op::G_FRINT), ("nearbyint", Op::G_FNEARBYINT),
        ("trunc", Op::G_INTRINSIC_TRUNC), ("round", Op::G_INTRINSIC_ROUND), ("roundeven", Op::G_INTRINSIC_ROUNDEVEN),
        ("exp", Op::G_FEXP), ("exp2", Op::G_FEXP2), ("exp10", Op::G_FEXP10),
        ("log", Op::G_FLOG), ("log2", Op::G_FLOG2), ("log10", Op::G_FLOG10),
        ("sin", Op::G_FSIN), ("cos", Op::G_FCOS), ("tan", Op::G_FTAN), ("sincos", Op::G_FSINCOS),
        ("asin", Op::G_FASIN), ("acos", Op::G_FACOS), ("atan", Op::G_FATAN), ("atan2", Op::G_FATAN2),
        ("sinh", Op::G_FSINH), ("cosh", Op::G_FCOSH), ("tanh", Op::G_FTANH),
        ("experimental.vector.compress", Op::G_VECTOR_COMPRESS), ("stepvector", Op::G_STEP_VECTOR),
    ]),
    (Call(&[0, 1]), &[
        ("frexp", Op::G_FFREXP), ("scmp", Op::G_SCMP), ("ucmp", Op::G_UCMP),
        ("fptosi.sat", Op::G_FPTOSI_SAT), ("fptoui.sat", Op::G_FPTOUI_SAT), ("lround", Op::G_LROUND),
        ("llround", Op::G_LLROUND), ("lrint", Op::G_INTRINSIC_LRINT), ("llrint", Op::G_INTRINSIC_LLRINT),
    ]),
    (Call(&[0, 2]), &[("powi", Op::G_FPOWI), ("ldexp", Op::G_FLDEXP), ("ptrmask", Op::G_PTRMASK)]),
    (Call(&[1]), &[
        ("is.fpclass", Op::G_IS_FPCLASS),
        ("vector.reduce.add", Op::G_VECREDUCE_ADD), ("vector.reduce.mul", Op::G_VECREDUCE_MUL),
        ("vector.reduce.and", Op::G_VECREDUCE_AND), ("vector.reduce.or", Op::G_VECREDUCE_OR),
        ("vector.reduce.xor", Op::G_VECREDUCE_XOR), ("vector.reduce.smax", Op::G_VECREDUCE_SMAX),
        ("vector.reduce.smin", Op::G_VECREDUCE_SMIN), ("vector.reduce.umax", Op::G_VECREDUCE_UMAX),
        ("vector.reduce.umin", Op::G_VECREDUCE_UMIN), ("vector.reduce.fmax", Op::G_VECREDUCE_FMAX),
        ("vector.reduce.fmin", Op::G_VECREDUCE_FMIN), ("vector.reduce.fmaximum", Op::G_VECREDUCE_FMAXIMUM),
        ("vector.reduce.fminimum", Op::G_VECREDUCE_FMINIMUM),
    ]),
    (Call(&[2]), &[("vector.reduce.fadd", Op::G_VECREDUCE_SEQ_FADD), ("vector.reduce.fmul", Op::G_VECREDUCE_SEQ_FMUL)]),
];

pub(super) struct Spellings {
    pub instructions: HashMap<&'static str, (Opcode, Syntax)>,
    pub atomics: HashMap<&'static str, Opcode>,
    /// Without their `llvm.`.
    pub intrinsics: HashMap<&'static str, Opcode>,
    by_opcode: Vec<Option<(&'static str, Syntax)>>,
}

/// Where two opcodes have one spelling, the first is the one that is read.
pub(super) static SPELLED: LazyLock<Spellings> = LazyLock::new(|| {
    let (instructions, atomics, intrinsics) = Default::default();
    let mut all = Spellings { instructions, atomics, intrinsics, by_opcode: vec![None; Opcode::SHARED_NAMES.len()] };
    for &(syntax, group) in SPELLINGS {
        for &(name, opcode) in group {
            all.by_opcode[opcode.0 as usize] = Some((name, syntax));
            match syntax {
                Atomic => _ = all.atomics.entry(name).or_insert(opcode),
                Call(_) => _ = all.intrinsics.entry(name).or_insert(opcode),
                _ => _ = all.instructions.entry(name).or_insert((opcode, syntax)),
            }
        }
    }
    all
});

impl Spellings {
    #[inline]
    pub fn of(&self, opcode: Opcode) -> Option<(&'static str, Syntax)> {
        *self.by_opcode.get(opcode.0 as usize)?
    }
}

/// In the order that LLVM prints them. All of them together are `fast`.
pub(super) const FAST_MATH: [InstFlags; 7] = [
    InstFlags::REASSOCIATE,
    InstFlags::NO_NANS,
    InstFlags::NO_INFS,
    InstFlags::NO_SIGNED_ZEROS,
    InstFlags::ALLOW_RECIPROCAL,
    InstFlags::CONTRACT,
    InstFlags::APPROXIMATE,
];

pub(super) const FAST: InstFlags = InstFlags(InstFlags::REASSOCIATE.0 * 2 - InstFlags::NO_NANS.0);

/// For an opcode whose intrinsic ends in an `i1` that makes an edge case poison, the opcode with that set.
pub(super) fn with_poison_argument(opcode: Opcode) -> Option<Opcode> {
    match opcode {
        Op::G_ABS => Some(Op::G_ABS),
        Op::G_CTLZ | Op::G_CTLZ_ZERO_UNDEF => Some(Op::G_CTLZ_ZERO_UNDEF),
        Op::G_CTTZ | Op::G_CTTZ_ZERO_UNDEF => Some(Op::G_CTTZ_ZERO_UNDEF),
        _ => None,
    }
}
