//! What each intrinsic becomes.

use crate::memory::Addressing;
use crate::reduce::Reduction;
use mirplug_sdk::Opcode;

#[derive(Clone, Copy)]
pub(crate) enum Lowering {
    /// It cannot trap, so it runs on every lane.
    Plain(Opcode),
    /// The same, with a flag argument that chooses the second opcode.
    Poisoning(Opcode, Opcode),
    /// An inactive lane divides by one.
    Division(Opcode),
    Compare(Opcode),
    Classify,
    MultiplyAdd,
    Select,
    /// Unlike a select, it takes its second operand past the length.
    Merge,
    Reduce(Reduction),
    CountTrailingZeros,
    Memory(Addressing),
}

impl Lowering {
    /// `name` follows the `vp.`.
    #[rustfmt::skip]
    pub fn of(name: &str) -> Option<Self> {
        use {Lowering::*, Opcode as Op};
        Some(match name {
            "add" => Plain(Op::G_ADD), "sub" => Plain(Op::G_SUB), "mul" => Plain(Op::G_MUL),
            "and" => Plain(Op::G_AND), "or" => Plain(Op::G_OR), "xor" => Plain(Op::G_XOR),
            "shl" => Plain(Op::G_SHL), "lshr" => Plain(Op::G_LSHR), "ashr" => Plain(Op::G_ASHR),
            "fshl" => Plain(Op::G_FSHL), "fshr" => Plain(Op::G_FSHR),
            "smin" => Plain(Op::G_SMIN), "smax" => Plain(Op::G_SMAX),
            "umin" => Plain(Op::G_UMIN), "umax" => Plain(Op::G_UMAX),
            "sadd.sat" => Plain(Op::G_SADDSAT), "uadd.sat" => Plain(Op::G_UADDSAT),
            "ssub.sat" => Plain(Op::G_SSUBSAT), "usub.sat" => Plain(Op::G_USUBSAT),
            "bitreverse" => Plain(Op::G_BITREVERSE), "bswap" => Plain(Op::G_BSWAP), "ctpop" => Plain(Op::G_CTPOP),
            "abs" => Poisoning(Op::G_ABS, Op::G_ABS),
            "ctlz" => Poisoning(Op::G_CTLZ, Op::G_CTLZ_ZERO_UNDEF),
            "cttz" => Poisoning(Op::G_CTTZ, Op::G_CTTZ_ZERO_UNDEF),
            "sdiv" => Division(Op::G_SDIV), "udiv" => Division(Op::G_UDIV),
            "srem" => Division(Op::G_SREM), "urem" => Division(Op::G_UREM),

            "fadd" => Plain(Op::G_FADD), "fsub" => Plain(Op::G_FSUB), "fmul" => Plain(Op::G_FMUL),
            "fdiv" => Plain(Op::G_FDIV), "frem" => Plain(Op::G_FREM), "fma" => Plain(Op::G_FMA),
            "fneg" => Plain(Op::G_FNEG), "fabs" => Plain(Op::G_FABS), "sqrt" => Plain(Op::G_FSQRT),
            "copysign" => Plain(Op::G_FCOPYSIGN),
            "minnum" => Plain(Op::G_FMINNUM), "maxnum" => Plain(Op::G_FMAXNUM),
            "minimum" => Plain(Op::G_FMINIMUM), "maximum" => Plain(Op::G_FMAXIMUM),
            "ceil" => Plain(Op::G_FCEIL), "floor" => Plain(Op::G_FFLOOR),
            "rint" => Plain(Op::G_FRINT), "nearbyint" => Plain(Op::G_FNEARBYINT),
            "round" => Plain(Op::G_INTRINSIC_ROUND), "roundeven" => Plain(Op::G_INTRINSIC_ROUNDEVEN),
            "roundtozero" => Plain(Op::G_INTRINSIC_TRUNC),
            "fmuladd" => MultiplyAdd,

            "trunc" => Plain(Op::G_TRUNC), "zext" => Plain(Op::G_ZEXT), "sext" => Plain(Op::G_SEXT),
            "fptrunc" => Plain(Op::G_FPTRUNC), "fpext" => Plain(Op::G_FPEXT),
            "fptoui" => Plain(Op::G_FPTOUI), "fptosi" => Plain(Op::G_FPTOSI),
            "uitofp" => Plain(Op::G_UITOFP), "sitofp" => Plain(Op::G_SITOFP),
            "ptrtoint" => Plain(Op::G_PTRTOINT), "inttoptr" => Plain(Op::G_INTTOPTR),
            "lrint" => Plain(Op::G_INTRINSIC_LRINT), "llrint" => Plain(Op::G_INTRINSIC_LLRINT),

            "icmp" => Compare(Op::G_ICMP), "fcmp" => Compare(Op::G_FCMP), "is.fpclass" => Classify,
            "select" => Select, "merge" => Merge, "cttz.elts" => CountTrailingZeros,
            "load" | "store" => Memory(Addressing::Contiguous),
            "gather" | "scatter" => Memory(Addressing::Scattered),
            "strided.load" | "strided.store" => Memory(Addressing::Strided),
            _ => Reduce(Reduction::of(name.strip_prefix("reduce.")?)?),
        })
    }
}
