//! IEEE floats, in software, so that the host's own arithmetic plays no part.
//!
//! Subnormal operands and results are left to run time, where the function may flush them.

use crate::constant::{Lane, is_canonical, signed};
use crate::integer::range;
use crate::lane::Operation;
use mirplug_sdk::prelude::*;
use mirplug_sdk::{Opcode as Op, TypeKind};
use num_bigint::{BigInt, BigUint};
use num_traits::{Signed, ToPrimitive};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status};
use std::cmp::Ordering;

/// Runs `$body` with `$float` as the type of a format.
macro_rules! in_format {
    ($format:expr, $float:ident => $body:expr) => {
        in_format!($format, $float => $body; HALF Half, BFLOAT BFloat, FLOAT Single, DOUBLE Double, X86_FP80 X87DoubleExtended, FP128 Quad)
    };
    ($format:expr, $float:ident => $body:expr; $($kind:ident $type:ty),*) => {
        match $format {
            $(TypeKind::$kind => { type $float = $type; $body })*
            _ => None,
        }
    };
}

/// A type's format. GlobalISel takes a bare scalar for the IEEE float of its size, unless a constant says otherwise.
fn format_of(ty: Type, lanes: &[&Lane]) -> Option<TypeKind> {
    let mut stated = lanes.iter().filter_map(|lane| if let Lane::Bits(_, format) = lane { *format } else { None });
    let by_size = [
        (16, TypeKind::HALF),
        (32, TypeKind::FLOAT),
        (64, TypeKind::DOUBLE),
        (80, TypeKind::X86_FP80),
        (128, TypeKind::FP128),
    ];
    let usual = by_size.into_iter().find(|&(size, _)| size == ty.size).map(|(_, format)| format);
    if ty.holds_floats() { Some(ty.kind) } else { usual.filter(|&usual| stated.all(|stated| stated == usual)) }
}

pub(crate) fn apply(operation: &Operation, lanes: &[&Lane], bits: &[&BigUint], types: &[Type]) -> Option<Vec<Lane>> {
    let result_format = || format_of(operation.results[0], &[]);
    if let Op::G_SITOFP | Op::G_UITOFP = operation.opcode {
        let value = signed(bits[0], types[0].size + u32::from(operation.opcode == Op::G_UITOFP));
        let breaks_promise =
            operation.flags.has(InstFlags::NON_NEGATIVE) && signed(bits[0], types[0].size).is_negative();
        let format = result_format()?;
        let lane = in_format!(format, F => finish(operation, format, value.to_string().parse::<F>().ok()?))?;
        return Some(vec![if breaks_promise { Lane::Poison } else { lane }]);
    }
    let alike = types.iter().take_while(|ty| ty.element() == types[0].element()).count();
    let format = format_of(*types.first()?, &lanes[..alike])?;
    in_format!(format, F => {
        let encodings = bits[..alike].iter().map(|bits| bits.to_u128().filter(|&bits| is_canonical(format, bits)));
        let x = encodings.map(|bits| bits.map(F::from_bits)).collect::<Option<Vec<F>>>()?;
        let results = evaluate(operation, format, &x, bits.get(1).map(|last| signed(last, types[1].size)))?;
        let float_operands = if operation.opcode == Op::G_FLDEXP { &x[..1] } else { &x[..] };
        let is_promised_away = float_operands.iter().any(|&operand| breaks_promise(operation, operand));
        Some(if is_promised_away { vec![Lane::Poison; results.len()] } else { results })
    })
}

fn breaks_promise(operation: &Operation, value: impl Float) -> bool {
    (operation.flags.has(InstFlags::NO_NANS) && value.is_nan())
        || (operation.flags.has(InstFlags::NO_INFS) && value.is_infinite())
}

fn finish(operation: &Operation, format: TypeKind, value: impl Float) -> Option<Lane> {
    (!value.is_denormal()).then(|| {
        if breaks_promise(operation, value) { Lane::Poison } else { Lane::Bits(value.to_bits().into(), Some(format)) }
    })
}

/// `integer` is the second operand, for the operations in which that is no float.
fn evaluate<F: Float + FloatConvert<Quad>>(
    operation: &Operation,
    format: TypeKind,
    x: &[F],
    integer: Option<BigInt>,
) -> Option<Vec<Lane>> {
    let (opcode, result) = (operation.opcode, operation.results[0]);
    let x = if opcode == Op::G_FLDEXP { &x[..1] } else { x };
    let boolean = |holds: bool| (result.size == 1).then(|| vec![Lane::integer(u8::from(holds), 1)]);
    if opcode == Op::G_IS_FPCLASS {
        return boolean(operation.detail >> class_of(x[0]) & 1 != 0);
    } else if x.iter().any(|operand| operand.is_denormal() || operand.is_signaling()) {
        return None;
    }
    let rounded = |mode| x[0].round_to_integral(mode).value;
    let value = match (opcode, x) {
        (Op::G_FNEG, &[a]) => -a,
        (Op::G_FABS, &[a]) => a.abs(),
        (Op::G_FCOPYSIGN, &[a, b]) => a.copy_sign(b),
        (Op::G_FADD, &[a, b]) => (a + b).value,
        (Op::G_FSUB, &[a, b]) => (a - b).value,
        (Op::G_FMUL, &[a, b]) => (a * b).value,
        (Op::G_FDIV, &[a, b]) => (a / b).value,
        (Op::G_FREM, &[a, b]) => a.c_fmod(b).value,
        (Op::G_FMA, &[a, b, c]) => a.mul_add(b, c).value,
        (Op::G_FMINIMUM | Op::G_FMAXIMUM, &[a, b]) if a.is_nan() || b.is_nan() => {
            if a.is_nan() {
                a
            } else {
                b
            }
        }
        (Op::G_FMINNUM | Op::G_FMINIMUM | Op::G_FMINIMUMNUM, &[a, b]) => {
            if a.is_nan() || is_below(b, a) {
                b
            } else {
                a
            }
        }
        (Op::G_FMAXNUM | Op::G_FMAXIMUM | Op::G_FMAXIMUMNUM, &[a, b]) => {
            if a.is_nan() || is_below(a, b) {
                b
            } else {
                a
            }
        }
        (Op::G_FCEIL, _) => rounded(Round::TowardPositive),
        (Op::G_FFLOOR, _) => rounded(Round::TowardNegative),
        (Op::G_INTRINSIC_TRUNC, _) => rounded(Round::TowardZero),
        (Op::G_INTRINSIC_ROUND, _) => rounded(Round::NearestTiesToAway),
        (Op::G_FRINT | Op::G_FNEARBYINT | Op::G_INTRINSIC_ROUNDEVEN, _) => rounded(Round::NearestTiesToEven),
        (Op::G_FLDEXP, &[a]) => a.scalbn(integer?.clamp((-1 << 20).into(), (1 << 20).into()).to_i32()?),
        (Op::G_FFREXP, &[a]) if a.is_finite() => {
            let mut exponent = 0;
            let fraction = finish(operation, format, a.frexp(&mut exponent))?;
            return Some(vec![fraction, Lane::integer(exponent, operation.results[1].size)]);
        }
        (Op::G_FMODF, &[a]) if a.is_finite() => {
            let whole = rounded(Round::TowardZero);
            return Some(vec![
                finish(operation, format, (a - whole).value.copy_sign(a))?,
                finish(operation, format, whole)?,
            ]);
        }
        (Op::G_FCMP, &[a, b]) => {
            let outcome = a.partial_cmp(&b).map_or(8, |order| match order {
                Ordering::Equal => 1,
                Ordering::Greater => 2,
                Ordering::Less => 4,
            });
            return boolean(operation.detail & outcome != 0);
        }
        (Op::G_FPEXT | Op::G_FPTRUNC, &[a]) => {
            // A quad holds every other format exactly, so this rounds only once.
            let (wide, format): (Quad, _) = (a.convert(&mut false).value, format_of(result, &[])?);
            return in_format!(format, To => finish(operation, format, FloatConvert::<To>::convert(wide, &mut false).value)).map(|lane| vec![lane]);
        }
        (Op::G_FPTOSI | Op::G_FPTOUI | Op::G_FPTOSI_SAT | Op::G_FPTOUI_SAT, &[a]) => {
            return to_integer(opcode, a, result.size).map(|lane| vec![lane]);
        }
        _ => return None,
    };
    Some(vec![finish(operation, format, value)?])
}

/// Less, with -0.0 below 0.0.
fn is_below<F: Float>(a: F, b: F) -> bool {
    a < b || (a == b && a.is_negative() && !b.is_negative())
}

/// The bit of `is.fpclass`'s mask that a value has.
fn class_of(value: impl Float) -> u32 {
    let magnitude =
        [value.is_zero(), value.is_denormal(), value.is_normal(), value.is_infinite()].iter().position(|&is| is);
    match magnitude.map(|rank| rank as u32) {
        None => (!value.is_signaling()).into(),
        Some(rank) if value.is_negative() => 5 - rank,
        Some(rank) => 6 + rank,
    }
}

fn to_integer<F: Float>(opcode: Opcode, value: F, bits: u32) -> Option<Lane> {
    let saturates = matches!(opcode, Op::G_FPTOSI_SAT | Op::G_FPTOUI_SAT);
    let (least, greatest) = range(bits, matches!(opcode, Op::G_FPTOSI | Op::G_FPTOSI_SAT));
    if value.is_nan() {
        return Some(if saturates { Lane::integer(0, bits) } else { Lane::Poison });
    }
    // Scaling leaves a significand that 128 bits can hold.
    let excess = if value.is_finite() && !value.is_zero() { (value.ilogb() - 120).max(0) } else { 0 };
    let converted = value.scalbn(-excess).to_i128_r(128, Round::TowardZero, &mut false);
    let whole = match converted.status.contains(Status::INVALID_OP) {
        true if value.is_negative() => &least - 1,
        true => &greatest + 1,
        false => BigInt::from(converted.value) << excess,
    };
    let clamped = whole.clone().clamp(least, greatest);
    Some(if saturates || clamped == whole { Lane::integer(clamped, bits) } else { Lane::Poison })
}
