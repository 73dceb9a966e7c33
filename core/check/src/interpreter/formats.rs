//! Float encodings, to and from the host's doubles.

use half::{bf16, f16};
use mirplug_abi::{Type, TypeKind};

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
