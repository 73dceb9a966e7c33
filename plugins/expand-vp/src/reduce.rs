//! Reductions. An inactive lane is given a value that cannot change the result.

use crate::{Call, Lowered, positions};
use mirplug_sdk::TypeKind;
use mirplug_sdk::prelude::*;

#[derive(Clone, Copy)]
pub(crate) enum Reduction {
    /// Reduce the lanes with the first opcode, then bring in the start value with the second.
    Unordered(Opcode, Opcode, Filler),
    /// The opcode takes the start value itself.
    Ordered(Opcode, Filler),
}

#[derive(Clone, Copy)]
pub(crate) enum Filler {
    Integer(i64),
    /// Taking the start value twice changes nothing.
    Start,
    NegativeZero,
    One,
}

impl Reduction {
    pub fn of(name: &str) -> Option<Self> {
        use {Filler::*, Opcode as Op, Reduction::*};
        Some(match name {
            "add" => Unordered(Op::G_VECREDUCE_ADD, Op::G_ADD, Integer(0)),
            "mul" => Unordered(Op::G_VECREDUCE_MUL, Op::G_MUL, Integer(1)),
            "xor" => Unordered(Op::G_VECREDUCE_XOR, Op::G_XOR, Integer(0)),
            "and" => Unordered(Op::G_VECREDUCE_AND, Op::G_AND, Integer(-1)),
            "or" => Unordered(Op::G_VECREDUCE_OR, Op::G_OR, Integer(0)),
            "umax" => Unordered(Op::G_VECREDUCE_UMAX, Op::G_UMAX, Integer(0)),
            "umin" => Unordered(Op::G_VECREDUCE_UMIN, Op::G_UMIN, Integer(-1)),
            "smax" => Unordered(Op::G_VECREDUCE_SMAX, Op::G_SMAX, Start),
            "smin" => Unordered(Op::G_VECREDUCE_SMIN, Op::G_SMIN, Start),
            "fmax" => Unordered(Op::G_VECREDUCE_FMAX, Op::G_FMAXNUM, Start),
            "fmin" => Unordered(Op::G_VECREDUCE_FMIN, Op::G_FMINNUM, Start),
            "fmaximum" => Unordered(Op::G_VECREDUCE_FMAXIMUM, Op::G_FMAXIMUM, Start),
            "fminimum" => Unordered(Op::G_VECREDUCE_FMINIMUM, Op::G_FMINIMUM, Start),
            "fadd" => Ordered(Op::G_VECREDUCE_SEQ_FADD, NegativeZero),
            "fmul" => Ordered(Op::G_VECREDUCE_SEQ_FMUL, One),
            _ => return None,
        })
    }
}

pub(crate) fn reduce(b: &mut Builder, call: &Call, reduction: Reduction) -> Result<Lowered> {
    let (Reduction::Unordered(opcode, _, filler) | Reduction::Ordered(opcode, filler)) = reduction;
    let (start, ty) = (call.register(0), b.f.ty(call.register(1)));
    let lanes = call.where_active(b, call.register(1), |b| match filler {
        Filler::Integer(value) => b.constant(ty, value),
        Filler::Start => b.splat(ty, start),
        Filler::NegativeZero | Filler::One => {
            float(b, ty.element(), matches!(filler, Filler::One)).and_then(|lane| b.splat(ty, lane))
        }
    })?;
    let (start, lanes) = (Operand::read(start), Operand::read(lanes));
    let draft = match reduction {
        Reduction::Ordered(..) => call.draft(opcode, &[start, lanes]),
        Reduction::Unordered(_, combine, _) => {
            let reduced = b.value(call.result, call.draft(opcode, &[lanes]))?;
            call.draft(combine, &[start, Operand::read(reduced)])
        }
    };
    b.value(call.result, draft).map(Lowered::Value)
}

/// 1.0 or -0.0. MIR's scalars have no format, and count as IEEE floats of their size.
fn float(b: &mut Builder, ty: Type, is_one: bool) -> Result<VReg> {
    let (format, [zero, one]) = match (ty.kind, ty.size) {
        (TypeKind::BFLOAT, _) => (ty.kind, ["0xR8000", "0xR3F80"]),
        (TypeKind::PPC_FP128, _) => {
            (ty.kind, ["0xM80000000000000000000000000000000", "0xM3FF00000000000000000000000000000"])
        }
        (_, 16) => (TypeKind::HALF, ["0xH8000", "0xH3C00"]),
        (_, 32) => (TypeKind::FLOAT, ["-0.000000e+00", "1.000000e+00"]),
        (_, 64) => (TypeKind::DOUBLE, ["-0.000000e+00", "1.000000e+00"]),
        (_, 80) => (TypeKind::X86_FP80, ["0xK80000000000000000000", "0xK3FFF8000000000000000"]),
        _ => (TypeKind::FP128, ["0xL00000000000000008000000000000000", "0xL00000000000000003FFF000000000000"]),
    };
    let literal = b.f.intern(if is_one { one } else { zero });
    b.value(ty, Draft::new(Opcode::G_FCONSTANT).operand(Operand::new(OperandKind::FLOAT, literal.0, format.0.into())))
}

/// `vp.cttz.elts`: the position of the first active lane that is not zero, or else the length.
pub(crate) fn first_set_lane(b: &mut Builder, call: &Call) -> Result<VReg> {
    let (values, length_type) = (call.register(0), b.f.ty(call.length));
    let ty = b.f.ty(values);
    let zero = b.constant(ty, 0)?;
    let values = call.where_active(b, values, |_| Ok(zero))?;
    let is_set = b.compare(mirplug_sdk::IntPredicate::NE, values, zero)?;
    let (positions, length) = (positions(b, ty.with_element(length_type))?, b.splat(ty, call.length)?);
    let candidates = b.select(is_set, positions, length)?;
    let first = b.op(Opcode::G_VECREDUCE_UMIN, length_type, &[candidates])?;
    b.resize(first, call.result.size)
}
