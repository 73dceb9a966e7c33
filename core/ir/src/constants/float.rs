//! Floats: their literals in LLVM 22 and 23, and conversion between their formats.

use mirplug_abi::{FloatConstant, Type, TypeKind};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Float, FloatConvert};

/// Runs `$body` with `$F` as the type for an IEEE-like format, or gives `$other`.
macro_rules! with_ieee {
    ($format:expr, $F:ident => $body:expr, _ => $other:expr) => {
        match $format {
            TypeKind::HALF => with_ieee!(@as Half, $F, $body),
            TypeKind::BFLOAT => with_ieee!(@as BFloat, $F, $body),
            TypeKind::FLOAT => with_ieee!(@as Single, $F, $body),
            TypeKind::DOUBLE => with_ieee!(@as Double, $F, $body),
            TypeKind::X86_FP80 => with_ieee!(@as X87DoubleExtended, $F, $body),
            TypeKind::FP128 => with_ieee!(@as Quad, $F, $body),
            _ => $other,
        }
    };
    (@as $type:ty, $F:ident, $body:expr) => {{
        type $F = $type;
        $body
    }};
}

/// The letter after `0x` in a literal that gives the format's own bits.
const LETTERS: [(char, TypeKind); 5] = [
    ('H', TypeKind::HALF),
    ('R', TypeKind::BFLOAT),
    ('K', TypeKind::X86_FP80),
    ('L', TypeKind::FP128),
    ('M', TypeKind::PPC_FP128),
];

/// What a literal says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Literal {
    /// Its value.
    pub value: FloatConstant,
    /// Whether LLVM 22 would refuse it.
    pub needs_llvm_23: bool,
}

/// Whether `value` has a float format, and no bits beyond it.
pub fn is_valid(value: FloatConstant) -> bool {
    Type::float(value.format).is_some_and(|ty| value.to_bits().checked_shr(ty.size).unwrap_or(0) == 0)
}

/// Reads a literal such as `1.5`, `0x3FF8000000000000`, `0xH3E00`, `f0x3FC00000` or `+inf`.
pub fn parse(text: &str, format: TypeKind) -> Option<Literal> {
    let literal = |bits, needs_llvm_23| Literal { value: FloatConstant::from_bits(format, bits), needs_llvm_23 };
    let found = match parse_older(text, format) {
        Some(bits) => literal(bits, false),
        None if format == TypeKind::PPC_FP128 => literal(parse_newer::<DoubleDouble>(text)?, true),
        None => literal(with_ieee!(format, F => parse_newer::<F>(text)?, _ => return None), true),
    };
    is_valid(found.value).then_some(found)
}

fn hex(digits: &str) -> Option<u128> {
    u128::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

fn is_decimal(text: &str) -> bool {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    unsigned.starts_with(|first: char| first.is_ascii_digit()) && unsigned.contains('.') && !unsigned.contains('x')
}

/// A literal without a letter is a double, which the format must hold exactly.
fn parse_older(text: &str, format: TypeKind) -> Option<u128> {
    let Some(digits) = text.strip_prefix("0x") else {
        return narrowed(is_decimal(text).then(|| text.parse::<f64>().ok())??.to_bits(), format);
    };
    let Some((letter, _)) = LETTERS.iter().find(|(letter, _)| digits.starts_with(*letter)) else {
        return narrowed(hex(digits)?.try_into().ok()?, format);
    };
    let digits = &digits[1..];
    (LETTERS.contains(&(*letter, format)) && hex(digits).is_some()).then_some(())?;
    let word = |digits: &str| if digits.is_empty() { Some(0) } else { hex(digits).filter(|_| digits.len() <= 16) };
    match format {
        // The sign and the exponent are the first four digits, however few follow.
        TypeKind::X86_FP80 => {
            let (exponent, significand) = digits.split_at(digits.len().min(4));
            Some(word(exponent)? << 64 | word(significand)?)
        }
        // The low word comes first, unless there is less than a word in all.
        TypeKind::FP128 | TypeKind::PPC_FP128 => {
            let (low, high) = digits.split_at_checked(16).unwrap_or(("", digits));
            Some(word(high)? << 64 | word(low)?)
        }
        _ => hex(digits),
    }
}

fn narrowed(double: u64, format: TypeKind) -> Option<u128> {
    let value = f64::from_bits(double);
    let fraction_bits = match format {
        TypeKind::DOUBLE => return Some(double.into()),
        TypeKind::FLOAT if !value.is_nan() => {
            return (f64::from(value as f32) == value).then_some((value as f32).to_bits().into());
        }
        TypeKind::FLOAT => Single::PRECISION - 1,
        TypeKind::HALF => Half::PRECISION - 1,
        TypeKind::BFLOAT => BFloat::PRECISION - 1,
        _ => return None,
    };
    if !value.is_nan() {
        let narrow = convert(value.into(), format)?;
        return (convert(narrow, TypeKind::DOUBLE)? == value.into()).then_some(narrow.to_bits());
    }
    // Converting a NaN would make it quiet, so its payload is moved by hand.
    let (dropped, sign_bit) = (52 - fraction_bits, Type::float(format)?.size - 1);
    let exponent = (1 << sign_bit) - (1 << fraction_bits);
    let bits = double >> 63 << sign_bit | exponent | (double & ((1 << 52) - 1)) >> dropped;
    (double.trailing_zeros() as usize >= dropped).then_some(bits.into())
}

fn parse_newer<F: Float>(text: &str) -> Option<u128> {
    if let Some(digits) = text.strip_prefix("f0x") {
        return hex(digits);
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let payload = |word: &str| hex(unsigned.strip_prefix(word)?.strip_prefix("(0x")?.strip_suffix(')')?);
    let magnitude = match (unsigned, payload("nan"), payload("snan")) {
        ("inf", ..) => F::INFINITY,
        ("qnan", ..) => F::qnan(None),
        (_, Some(payload), _) => F::qnan(Some(payload)),
        (_, _, Some(payload)) => F::snan(Some(payload)),
        _ if is_decimal(text) || (unsigned.starts_with("0x") && unsigned.contains(['p', 'P'])) => {
            unsigned.parse().ok().filter(|value: &F| value.is_finite())?
        }
        _ => return None,
    };
    Some(if text.starts_with('-') { -magnitude } else { magnitude }.to_bits())
}

/// The literal that LLVM 22 prints for a value. Later ones read it too.
pub fn spell(value: FloatConstant) -> String {
    let bits = value.to_bits();
    let double = match value.format {
        TypeKind::HALF => return format!("0xH{bits:04X}"),
        TypeKind::BFLOAT => return format!("0xR{bits:04X}"),
        TypeKind::X86_FP80 => return format!("0xK{bits:020X}"),
        TypeKind::FP128 => return format!("0xL{:032X}", bits.rotate_left(64)),
        TypeKind::PPC_FP128 => return format!("0xM{:032X}", bits.rotate_left(64)),
        TypeKind::FLOAT if f32::from_bits(bits as u32).is_nan() => {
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

/// The nearest value in another format, with ties to even. `None` if either is no float format.
pub fn convert(value: FloatConstant, format: TypeKind) -> Option<FloatConstant> {
    fn to<From: FloatConvert<To>, To: Float>(value: From) -> To {
        value.convert(&mut false).value
    }
    if value.format == format {
        return is_valid(value).then_some(value);
    }
    // Quad holds each value of the other formats, and 113 bits of a pair of doubles.
    let double = |bits: u64| to::<Double, Quad>(Double::from_bits(bits.into()));
    let wide = with_ieee!(value.format, F => to::<F, Quad>(F::from_bits(value.to_bits())), _ => match value.format {
        TypeKind::PPC_FP128 if double(value.high).is_zero() => double(value.low),
        TypeKind::PPC_FP128 => (double(value.low) + double(value.high)).value,
        _ => return None,
    });
    let bits = with_ieee!(format, F => to::<Quad, F>(wide).to_bits(), _ => {
        let larger: Double = (format == TypeKind::PPC_FP128).then(|| to(wide))?;
        let rest = if larger.is_finite() { (wide - to(larger)).value } else { Quad::ZERO };
        to::<Quad, Double>(rest).to_bits() << 64 | larger.to_bits()
    });
    Some(FloatConstant::from_bits(format, bits))
}

#[cfg(test)]
mod tests {
    use super::*;
    use TypeKind as Kind;

    fn bits(text: &str, format: Kind) -> Option<(u128, bool)> {
        parse(text, format).map(|literal| (literal.value.to_bits(), literal.needs_llvm_23))
    }

    #[test]
    fn literals_have_llvms_values() {
        for (text, format, expected) in [
            ("1.5", Kind::HALF, (0x3E00, false)),
            ("1.5", Kind::BFLOAT, (0x3FC0, false)),
            ("-0.000000e+00", Kind::FLOAT, (0x8000_0000, false)),
            ("0x7FF4000000000000", Kind::FLOAT, (0x7FA0_0000, false)),
            ("0xFFF4000000000000", Kind::HALF, (0xFD00, false)),
            ("0xK3FFF8", Kind::X86_FP80, (0x3FFF << 64 | 8, false)),
            ("0xL00000000000000013FFF000000000000", Kind::FP128, (0x3FFF << 112 | 1, false)),
            ("0xL1", Kind::FP128, (1 << 64, false)),
            ("1.000000e-01", Kind::FLOAT, (0x3DCC_CCCD, true)),
            ("1.000000e+00", Kind::X86_FP80, (0x3FFF_8000_0000_0000_0000, true)),
            ("f0x3D088889", Kind::FLOAT, (0x3D08_8889, true)),
            ("-inf", Kind::HALF, (0xFC00, true)),
            ("+qnan", Kind::DOUBLE, (0x7FF8 << 48, true)),
            ("-nan(0x5)", Kind::FLOAT, (0xFFC0_0005, true)),
            ("+snan(0x1)", Kind::FLOAT, (0x7F80_0001, true)),
            ("+0x1.8p+1", Kind::FLOAT, (0x4040_0000, true)),
        ] {
            assert_eq!(bits(text, format), Some(expected), "{format:?} {text}");
        }
    }

    #[test]
    fn a_literal_must_suit_its_format() {
        for text in ["0xH3C00", "0x3FB999999999999A", "0x7FF8000000000001", "f0x100000000", "1", "1.0e99", "nan", ""] {
            assert_eq!(bits(text, Kind::FLOAT), None, "{text}");
        }
        assert_eq!(bits("0xH3C00", Kind::BFLOAT), None);
    }

    #[test]
    fn any_encoding_reads_back_from_its_literal() {
        let mut random = fastrand::Rng::with_seed(1);
        for ty in (0..=u8::MAX).filter_map(|kind| Type::float(Kind(kind))) {
            for _ in 0..5000 {
                let value = FloatConstant::from_bits(ty.kind, random.u128(..) >> (128 - ty.size));
                assert_eq!(parse(&spell(value), ty.kind), Some(Literal { value, needs_llvm_23: false }));
            }
        }
    }

    #[test]
    fn conversion_rounds_to_nearest() {
        let converted = |value: f64, format| convert(value.into(), format).unwrap().to_bits();
        assert_eq!(converted(0.1, Kind::HALF), 0x2E66);
        assert_eq!(converted(0.1, Kind::BFLOAT), 0x3DCD);
        assert_eq!(converted(-0.0, Kind::PPC_FP128), 1 << 63);
        assert_eq!(converted(1e10, Kind::HALF), 0x7C00);
    }
}
