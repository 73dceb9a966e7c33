//! LLVM's spellings of floats.

use mirplug_sdk::TypeKind;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

/// The encoding of a literal.
pub(crate) fn parse(text: &str, format: TypeKind) -> Option<u128> {
    let hex = |digits| u128::from_str_radix(digits, 16).ok();
    let double = match text
        .strip_prefix("0x")
        .map(|rest| rest.split_at(usize::from(rest.starts_with(['H', 'R', 'K', 'L', 'M']))))
    {
        Some(("", digits)) => hex(digits)?,
        // These are written low word first.
        Some(("L" | "M", digits)) => {
            return hex(digits).filter(|_| digits.len() == 32).map(|words| words.rotate_left(64));
        }
        // LLVM takes the first four digits for the exponent, however few follow.
        Some(("K", digits)) => return hex(digits).filter(|_| digits.len() == 20),
        Some((_, digits)) => return hex(digits),
        None => text.parse::<f64>().ok()?.to_bits().into(),
    };
    // Any other literal is a double, which the format must hold exactly.
    fn narrow<F: Float>(double: u128) -> Option<u128>
    where
        Double: FloatConvert<F>,
    {
        let (value, mut loses) = (Double::from_bits(double), false);
        let narrowed: F = value.convert(&mut loses).value;
        (!loses && !value.is_signaling()).then(|| narrowed.to_bits())
    }
    match format {
        TypeKind::DOUBLE => Some(double),
        TypeKind::FLOAT => narrow::<Single>(double),
        TypeKind::HALF => narrow::<Half>(double),
        TypeKind::BFLOAT => narrow::<BFloat>(double),
        _ => None,
    }
}

/// A literal for an encoding.
pub(crate) fn spell(bits: u128, format: TypeKind) -> String {
    let double = match format {
        TypeKind::HALF => return format!("0xH{bits:04X}"),
        TypeKind::BFLOAT => return format!("0xR{bits:04X}"),
        TypeKind::X86_FP80 => return format!("0xK{bits:020X}"),
        TypeKind::FP128 => return format!("0xL{:032X}", bits.rotate_left(64)),
        TypeKind::PPC_FP128 => return format!("0xM{:032X}", bits.rotate_left(64)),
        // Converting a NaN would make it quiet, so its bits are moved by hand.
        TypeKind::FLOAT if Single::from_bits(bits).is_nan() => {
            (bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7F_FFFF) << 29) as u64
        }
        TypeKind::FLOAT => f64::from(f32::from_bits(bits as u32)).to_bits(),
        _ => bits as u64,
    };
    let short = format!("{:.6e}", f64::from_bits(double));
    match short.split_once('e').filter(|_| short.parse::<f64>().is_ok_and(|back| back.to_bits() == double)) {
        Some((digits, exponent)) => format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or_default()),
        None => format!("0x{double:016X}"),
    }
}
