//! One lane of a float operation, in the host's own arithmetic. Formats wider than a double are not covered.

use super::formats::{decode, encode};
use super::step::Step;
use super::value::{Lane, Number, Trust, signed, wrap};
use mirplug_abi::{InstFlags, Opcode as Op, Type, TypeKind};

/// The flags that allow other results than the exact one. Which others is not modelled.
pub(super) const LICENCES: InstFlags = InstFlags::REASSOCIATE
    .with(InstFlags::APPROXIMATE)
    .with(InstFlags::NO_SIGNED_ZEROS)
    .with(InstFlags::ALLOW_RECIPROCAL)
    .with(InstFlags::CONTRACT);

pub(super) fn breaks_promise(value: f64, flags: InstFlags) -> bool {
    (flags.has(InstFlags::NO_NANS) && value.is_nan()) || (flags.has(InstFlags::NO_INFS) && value.is_infinite())
}

/// What fast-math flags make of a float that a select, a phi or a call takes or gives.
pub(super) fn passed_on(lane: Lane, ty: Type, flags: InstFlags) -> Lane {
    if !flags.has(InstFlags::NO_NANS | InstFlags::NO_INFS | InstFlags::NO_SIGNED_ZEROS) {
        return lane;
    }
    // Undef may be a NaN or an infinity.
    let Some(value) = decode(ty, lane.filled(u128::MAX).bits) else { return lane };
    let is_open = flags.has(InstFlags::NO_SIGNED_ZEROS) && value == 0.0;
    lane.poisoned_if(breaks_promise(value, flags)).trusted_up_to(if is_open { Trust::Guessed } else { Trust::Exact })
}

/// Both results, and how far LLVM must give the same. `None` if it is no float operation that is covered.
pub(super) fn apply(step: &Step, x: &[u128], types: &[Type], results: &[Type]) -> Option<([Number; 2], Trust)> {
    let (ty, result) = (types[0], results[0]);
    let number = |index: usize| x.get(index).and_then(|&bits| decode(types[index], bits)).unwrap_or(0.0);
    let (a, b, c) = (number(0), number(1), number(2));
    let sign = 1_u128 << ty.size.saturating_sub(1);
    let is_broken = |values: &[f64]| values.iter().any(|&value| breaks_promise(value, step.flags));
    let operands = &[a, b, c][..x.len().min(3)];
    let chosen_if = |is_chosen| if is_chosen { Trust::Chosen } else { Trust::Exact };
    let has_open_zero = |values: &[f64]| step.flags.has(InstFlags::NO_SIGNED_ZEROS) && values.contains(&0.0);
    let exactly = |lane: u128| {
        let is_open = has_open_zero(operands) && step.opcode != Op::G_FCMP;
        Some(([Some(lane).filter(|_| !is_broken(operands)), None], if is_open { Trust::Guessed } else { Trust::Exact }))
    };
    if let Op::G_SITOFP | Op::G_UITOFP = step.opcode {
        let (is_negative, magnitude) = if step.opcode == Op::G_SITOFP {
            (x[0] & sign != 0, signed(x[0], ty.size).unsigned_abs())
        } else {
            (false, x[0])
        };
        let rounded = if result.size == 64 { magnitude as f64 } else { f64::from(magnitude as f32) };
        let lane = encode(result, if is_negative { -rounded } else { rounded })?;
        return Some((
            [Some(lane).filter(|_| !step.flags.has(InstFlags::NON_NEGATIVE) || x[0] & sign == 0), None],
            if result.size == 16 && magnitude >> 24 != 0 { Trust::Guessed } else { Trust::Exact },
        ));
    }
    decode(ty, 0)?;
    let fused = if ty.size == 32 { (a as f32).mul_add(b as f32, c as f32).into() } else { a.mul_add(b, c) };
    let least = |a: f64, b: f64| if a.total_cmp(&b).is_le() { a } else { b };
    let mut is_loose = step.flags.has(LICENCES.without(InstFlags::NO_SIGNED_ZEROS));
    // LLVM's releases disagree on which of two zeros these give.
    let mut is_one_of_several = matches!(step.opcode, Op::G_FMINNUM | Op::G_FMAXNUM) && a == b && x[0] != x[1];
    let mut second = None;
    let value = match step.opcode {
        Op::G_FNEG => return exactly(x[0] ^ sign),
        Op::G_FABS => return exactly(x[0] & !sign),
        Op::G_FCOPYSIGN => return exactly(x[0] & !sign | if x[1] >> (types[1].size - 1) != 0 { sign } else { 0 }),
        Op::G_FCMP => {
            return exactly(
                (step.detail >> a.partial_cmp(&b).map_or(3, |order| [2, 0, 1][(order as i8 + 1) as usize]) & 1) as u128,
            );
        }
        Op::G_IS_FPCLASS => return exactly((step.detail >> class(ty, x[0], a) & 1) as u128),
        Op::G_FPTOSI | Op::G_FPTOUI | Op::G_FPTOSI_SAT | Op::G_FPTOUI_SAT => {
            return Some(([to_integer(step.opcode, a, result.size), None], Trust::Exact));
        }
        Op::G_FADD => a + b,
        Op::G_FSUB => a - b,
        Op::G_FMUL => a * b,
        Op::G_FDIV => a / b,
        Op::G_FREM => a % b,
        Op::G_FMA => fused,
        _ if step.intrinsic == "llvm.fmuladd" => {
            is_loose |= encode(ty, decode(ty, encode(ty, a * b)?)? + c) != encode(ty, fused);
            fused
        }
        Op::G_FSQRT => a.sqrt(),
        Op::G_FPEXT | Op::G_FPTRUNC | Op::G_FCANONICALIZE => a,
        Op::G_FCEIL => a.ceil(),
        Op::G_FFLOOR => a.floor(),
        Op::G_INTRINSIC_TRUNC => a.trunc(),
        Op::G_INTRINSIC_ROUND => a.round(),
        Op::G_FRINT | Op::G_FNEARBYINT | Op::G_INTRINSIC_ROUNDEVEN => a.round_ties_even(),
        Op::G_FMINIMUM | Op::G_FMAXIMUM if a.is_nan() || b.is_nan() => f64::NAN,
        Op::G_FMINNUM | Op::G_FMINIMUMNUM | Op::G_FMAXNUM | Op::G_FMAXIMUMNUM if a.is_nan() || b.is_nan() => a.min(b),
        Op::G_FMINNUM | Op::G_FMINIMUM | Op::G_FMINIMUMNUM => least(a, b),
        Op::G_FMAXNUM | Op::G_FMAXIMUM | Op::G_FMAXIMUMNUM => -least(-a, -b),
        Op::G_FMODF => {
            second = Some(encode(ty, a.trunc())?);
            if a.is_infinite() { 0.0_f64.copysign(a) } else { (a - a.trunc()).copysign(a) }
        }
        Op::G_FFREXP if !a.is_normal() => {
            (second, is_one_of_several) = (Some(0), a != 0.0);
            a
        }
        Op::G_FFREXP => {
            second = Some((i128::from(a.to_bits() >> 52 & 0x7FF) - 1022) as u128);
            f64::from_bits(a.to_bits() & !(0x7FF << 52) | 1022 << 52)
        }
        _ => return None,
    };
    let bits = encode(result, value)?;
    let rounded = [decode(result, bits)?];
    is_loose |= has_open_zero(operands) || has_open_zero(&rounded);
    // A NaN's sign and payload are open, and where it has no float type they are in plain sight.
    is_one_of_several |= value.is_nan() && !result.holds_floats();
    let lanes = if is_broken(operands) || is_broken(&rounded) { [None; 2] } else { [Some(bits), second] };
    Some((lanes, if is_loose { Trust::Guessed } else { chosen_if(is_one_of_several) }))
}

/// Whether a float is one that a target may flush to zero.
pub(super) fn is_subnormal(ty: Type, bits: u128) -> bool {
    decode(ty, bits).is_some_and(|value| matches!(class(ty, bits, value), 4 | 7))
}

/// Its bit in the mask of `llvm.is.fpclass`.
pub(super) fn class(ty: Type, bits: u128, value: f64) -> u32 {
    let fraction_bits = match ty.size {
        16 if ty.kind == TypeKind::BFLOAT => 7,
        16 => 10,
        32 => 23,
        _ => 52,
    };
    let is_subnormal = wrap(bits, ty.size - 1) >> fraction_bits == 0;
    let rank = if value == 0.0 {
        0
    } else if is_subnormal {
        1
    } else {
        2 + u32::from(value.is_infinite())
    };
    if value.is_nan() {
        (bits >> (fraction_bits - 1) & 1) as u32
    } else if value.is_sign_negative() {
        5 - rank
    } else {
        6 + rank
    }
}

fn to_integer(opcode: Op, value: f64, bits: u32) -> Number {
    let (whole, limit) = (value.trunc(), 2_f64.powi(bits as i32));
    let (range, clamped) = match matches!(opcode, Op::G_FPTOSI | Op::G_FPTOSI_SAT) {
        true => (
            -limit / 2.0..limit / 2.0,
            (whole as i128).clamp(i128::MIN >> (128 - bits), i128::MAX >> (128 - bits)) as u128,
        ),
        false => (0.0..limit, (whole as u128).min(wrap(u128::MAX, bits))),
    };
    (matches!(opcode, Op::G_FPTOSI_SAT | Op::G_FPTOUI_SAT) || range.contains(&whole)).then_some(clamped)
}
