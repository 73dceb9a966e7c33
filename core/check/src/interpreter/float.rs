//! One lane of a float operation, in the host's own arithmetic. Formats wider than a double are not covered.

use super::integer::Step;
use super::value::{Lane, Value, lane_bit, signed, wrap};
use half::{bf16, f16};
use mirplug_abi::{InstFlags, Type, TypeKind};

pub(super) fn decode(ty: Type, bits: u128) -> Option<f64> {
    Some(match ty.size {
        16 if ty.kind == TypeKind::BFLOAT => bf16::from_bits(bits as u16).to_f64(),
        16 => f16::from_bits(bits as u16).to_f64(),
        32 => f32::from_bits(bits as u32).into(),
        64 => f64::from_bits(bits as u64),
        _ => return None,
    })
}

/// A double has over twice the digits of the narrower formats, so rounding to it first does not change a basic
/// operation's result.
pub(super) fn encode(ty: Type, value: f64) -> Option<u128> {
    let value = if value.is_nan() { f64::NAN } else { value };
    // Going through a single is harmless if that is rounded to odd.
    let single = value as f32;
    let to_odd = match f64::from(single).abs().partial_cmp(&value.abs()) {
        Some(std::cmp::Ordering::Less) => f32::from_bits(single.to_bits() | 1),
        Some(std::cmp::Ordering::Greater) => f32::from_bits((single.to_bits() - 1) | 1),
        _ => single,
    };
    Some(match ty.size {
        16 if ty.kind == TypeKind::BFLOAT => bf16::from_f32(to_odd).to_bits().into(),
        16 => f16::from_f32(to_odd).to_bits().into(),
        32 => single.to_bits().into(),
        64 => value.to_bits().into(),
        _ => return None,
    })
}

pub(super) fn parse(ty: Type, literal: &str) -> Option<u128> {
    match literal.strip_prefix("0x") {
        Some(hex) if hex.starts_with(['H', 'R']) => u128::from_str_radix(&hex[1..], 16).ok(),
        Some(hex) => u64::from_str_radix(hex, 16)
            .ok()
            .and_then(|bits| if ty.size == 64 { Some(bits.into()) } else { encode(ty, f64::from_bits(bits)) }),
        None => encode(ty, literal.parse().ok()?),
    }
}

/// Both results, and whether LLVM would allow others. `None` if it is no float operation that is covered.
pub(super) fn apply(step: &Step, x: &[u128], types: &[Type], results: &[Type]) -> Option<([Lane; 2], bool)> {
    let (ty, result) = (types[0], results[0]);
    let number = |index: usize| x.get(index).and_then(|&bits| decode(types[index], bits)).unwrap_or(0.0);
    let (a, b, c) = (number(0), number(1), number(2));
    let sign = 1_u128 << ty.size.saturating_sub(1);
    let exactly = |lane: u128| Some(([Some(lane), None], false));
    if let "SITOFP" | "UITOFP" = step.name {
        let (is_negative, magnitude) = if step.name == "SITOFP" {
            (x[0] & sign != 0, signed(x[0], ty.size).unsigned_abs())
        } else {
            (false, x[0])
        };
        let rounded = if result.size == 64 { magnitude as f64 } else { f64::from(magnitude as f32) };
        let lane = encode(result, if is_negative { -rounded } else { rounded })?;
        return Some((
            [Some(lane).filter(|_| !step.flags.has(InstFlags::NON_NEGATIVE) || x[0] & sign == 0), None],
            result.size == 16 && magnitude >> 24 != 0,
        ));
    }
    decode(ty, 0)?;
    let fused = if ty.size == 32 { (a as f32).mul_add(b as f32, c as f32).into() } else { a.mul_add(b, c) };
    let least = |a: f64, b: f64| if a.total_cmp(&b).is_le() { a } else { b };
    let mut is_one_of_several = step.flags.has(
        InstFlags::REASSOCIATE
            | InstFlags::APPROXIMATE
            | InstFlags::NO_SIGNED_ZEROS
            | InstFlags::ALLOW_RECIPROCAL
            | InstFlags::CONTRACT,
    );
    let mut second = None;
    let value = match step.name.trim_start_matches("INTRINSIC_") {
        "FNEG" => return exactly(x[0] ^ sign),
        "FABS" => return exactly(x[0] & !sign),
        "FCOPYSIGN" => return exactly(x[0] & !sign | if x[1] >> (types[1].size - 1) != 0 { sign } else { 0 }),
        "FCMP" => {
            return exactly(
                (step.detail >> a.partial_cmp(&b).map_or(3, |order| [2, 0, 1][(order as i8 + 1) as usize]) & 1) as u128,
            );
        }
        "IS_FPCLASS" => return exactly((step.detail >> class(ty, x[0], a) & 1) as u128),
        name @ ("FPTOSI" | "FPTOUI" | "FPTOSI_SAT" | "FPTOUI_SAT") => {
            return Some(([to_integer(name, a, result.size), None], false));
        }
        "FADD" => a + b,
        "FSUB" => a - b,
        "FMUL" => a * b,
        "FDIV" => a / b,
        "FREM" => a % b,
        "FMA" => fused,
        "FMULADD" => {
            is_one_of_several |= encode(ty, decode(ty, encode(ty, a * b)?)? + c) != encode(ty, fused);
            fused
        }
        "FSQRT" => a.sqrt(),
        "FPEXT" | "FPTRUNC" | "FCANONICALIZE" => a,
        "FCEIL" => a.ceil(),
        "FFLOOR" => a.floor(),
        "TRUNC" => a.trunc(),
        "ROUND" => a.round(),
        "FRINT" | "FNEARBYINT" | "ROUNDEVEN" => a.round_ties_even(),
        "FMINIMUM" | "FMAXIMUM" if a.is_nan() || b.is_nan() => f64::NAN,
        "FMINNUM" | "FMINIMUMNUM" | "FMAXNUM" | "FMAXIMUMNUM" if a.is_nan() || b.is_nan() => a.min(b),
        "FMINNUM" | "FMINIMUM" | "FMINIMUMNUM" => least(a, b),
        "FMAXNUM" | "FMAXIMUM" | "FMAXIMUMNUM" => -least(-a, -b),
        "FMODF" => {
            second = Some(encode(ty, a.trunc())?);
            if a.is_infinite() { 0.0_f64.copysign(a) } else { (a - a.trunc()).copysign(a) }
        }
        "FFREXP" if !a.is_normal() => {
            (second, is_one_of_several) = (Some(0), a != 0.0);
            a
        }
        "FFREXP" => {
            second = Some((i128::from(a.to_bits() >> 52 & 0x7FF) - 1022) as u128);
            f64::from_bits(a.to_bits() & !(0x7FF << 52) | 1022 << 52)
        }
        _ => return None,
    };
    let operands = [a, b, c, value];
    let breaks_promise = (step.flags.has(InstFlags::NO_NANS) && operands.iter().any(|x| x.is_nan()))
        || (step.flags.has(InstFlags::NO_INFS) && operands.iter().any(|x| x.is_infinite()));
    // A NaN's sign and payload are open, and can be seen through its bits.
    Some((
        [Some(encode(result, value)?).filter(|_| !breaks_promise), second],
        is_one_of_several || (value.is_nan() && !results[0].holds_floats()),
    ))
}

fn class(ty: Type, bits: u128, value: f64) -> u32 {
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

fn to_integer(name: &str, value: f64, bits: u32) -> Lane {
    let (whole, limit) = (value.trunc(), 2_f64.powi(bits as i32));
    let (range, clamped) = match name.starts_with("FPTOSI") {
        true => (
            -limit / 2.0..limit / 2.0,
            (whole as i128).clamp(i128::MIN >> (128 - bits), i128::MAX >> (128 - bits)) as u128,
        ),
        false => (0.0..limit, (whole as u128).min(wrap(u128::MAX, bits))),
    };
    (name.ends_with("SAT") || range.contains(&whole)).then_some(clamped)
}

/// A NaN's sign and payload are a choice, which shows only where its bits are read.
pub(super) fn mark_nans(value: &mut Value) {
    let is_nan = |lane: &Lane| lane.and_then(|bits| decode(value.ty.element(), bits)).is_some_and(f64::is_nan);
    if value.ty.holds_floats() {
        let nans = value.lanes.iter().enumerate().filter(|(_, lane)| is_nan(lane));
        value.chosen |= nans.fold(0, |mask, (at, _)| mask | lane_bit(at));
    }
}
