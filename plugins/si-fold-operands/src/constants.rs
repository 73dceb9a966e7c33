//! What the hardware makes of an immediate, which depends on its operand's type.

use mirplug_sdk::Target;

/// The values that an operand reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    I16,
    F16,
    BF16,
    /// Integers and floats alike.
    B32,
    I64,
    F64,
    V2I16,
    V2F16,
    V2BF16,
    V2B32,
}

/// The immediates that an operand takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Takes {
    /// Only registers, or it is a field of the encoding and no source at all.
    Nothing,
    Inline(Format),
    InlineOrLiteral(Format),
    /// An inline constant, which fills every element of a wide register.
    Splat(Format),
    /// It is always the instruction's literal.
    Literal,
    /// A source of a type that we do not model. We put no constant there, and count one that is there as a literal.
    Unmodelled,
}

impl Takes {
    pub fn by_operand_type(target: &Target) -> Vec<Self> {
        use {Format::*, Takes::*};
        #[rustfmt::skip]
        let known = [
            ("src.i16", InlineOrLiteral(I16)), ("src.f16", InlineOrLiteral(F16)), ("src.bf16", InlineOrLiteral(BF16)),
            ("src.i32", InlineOrLiteral(B32)), ("src.f32", InlineOrLiteral(B32)),
            ("src.i64", InlineOrLiteral(I64)), ("src.f64", InlineOrLiteral(F64)),
            ("src.v2i16", InlineOrLiteral(V2I16)), ("src.v2f16", InlineOrLiteral(V2F16)),
            ("src.v2bf16", InlineOrLiteral(V2BF16)), ("src.v2i32", Inline(V2B32)), ("src.v2f32", Inline(V2B32)),
            ("inline.i32", Inline(B32)), ("inline.f32", Inline(B32)), ("inline.i16", Unmodelled), ("inline.f16", Unmodelled),
            ("splat.i32", Splat(B32)), ("splat.f32", Splat(B32)), ("splat.f64", Splat(F64)),
            ("literal.16", Literal), ("literal.32", Literal), ("literal.64", Literal), ("other", Unmodelled),
        ];
        let mut table = Vec::new();
        for (index, takes) in
            known.into_iter().filter_map(|(name, takes)| Some((target.operand_type(name).ok()?.index(), takes)))
        {
            table.resize(table.len().max(index + 1), Nothing);
            table[index] = takes;
        }
        table
    }

    pub fn format(self) -> Option<Format> {
        match self {
            Self::Inline(format) | Self::InlineOrLiteral(format) | Self::Splat(format) => Some(format),
            _ => None,
        }
    }
}

/// 0.5, 1.0, 2.0 and 4.0, which may be negated, and then 1/2π, which may not.
const HALVES: [u64; 5] = [0x3800, 0x3C00, 0x4000, 0x4400, 0x3118];
const BRAIN_FLOATS: [u64; 5] = [0x3F00, 0x3F80, 0x4000, 0x4080, 0x3E22];
const SINGLES: [u64; 5] = [0x3F00_0000, 0x3F80_0000, 0x4000_0000, 0x4080_0000, 0x3E22_F983];
const DOUBLES: [u64; 5] = [0x3FE0 << 48, 0x3FF0 << 48, 0x4000 << 48, 0x4010 << 48, 0x3FC4_5F30_6DC9_C882];

impl Format {
    /// The size of the register that it reads, or of that register's low half.
    pub fn bits(self) -> u32 {
        match self {
            Self::I16 | Self::F16 | Self::BF16 => 16,
            Self::B32 | Self::V2I16 | Self::V2F16 | Self::V2BF16 => 32,
            Self::I64 | Self::F64 | Self::V2B32 => 64,
        }
    }

    /// Whether the immediate is encoded in the operand's own field, and so costs nothing.
    #[inline]
    pub fn is_inline(self, value: i64, has_inverse_two_pi: bool) -> bool {
        let is_float = |bits: u64, floats: &[u64; 5], sign: u64| {
            floats[..4].contains(&(bits & !sign)) || (has_inverse_two_pi && bits == floats[4])
        };
        let (word, half) = (u64::from(value as u32), u64::from(value as u16));
        let fits_half = (-0x8000..=0xFFFF).contains(&value);
        match self {
            Self::I16 => is_inline_integer(value),
            Self::F16 => fits_half && (is_inline_integer((value as i16).into()) || is_float(half, &HALVES, 1 << 15)),
            Self::BF16 => {
                fits_half && (is_inline_integer((value as i16).into()) || is_float(half, &BRAIN_FLOATS, 1 << 15))
            }
            // A packed operand gets an integer extended to 32 bits, but a 16-bit float in its low half only.
            Self::V2F16 => is_inline_integer((value as i32).into()) || is_float(word, &HALVES, 1 << 15),
            Self::V2BF16 => is_inline_integer((value as i32).into()) || is_float(word, &BRAIN_FLOATS, 1 << 15),
            Self::B32 | Self::V2I16 | Self::V2B32 => {
                is_inline_integer((value as i32).into()) || is_float(word, &SINGLES, 1 << 31)
            }
            Self::I64 | Self::F64 => is_inline_integer(value) || is_float(value as u64, &DOUBLES, 1 << 63),
        }
    }

    /// Whether the 32-bit literal field gives the operand exactly this value.
    pub fn fits_literal(self, value: i64) -> bool {
        match self {
            Self::I16 | Self::F16 | Self::BF16 => (-0x8000..=0xFFFF).contains(&value),
            // Some instructions extend the field's sign and some do not, and nothing tells them apart.
            Self::I64 => (0..=i32::MAX.into()).contains(&value),
            // The field becomes the high word.
            Self::F64 => value as u32 == 0,
            Self::V2B32 => false,
            _ => true,
        }
    }
}

pub(crate) fn is_inline_integer(value: i64) -> bool {
    (-16..=64).contains(&value)
}

/// The low `bits` of `value`, with their sign extended, which is how MIR writes a constant of that size.
pub(crate) fn truncate(value: i64, bits: u32) -> i64 {
    value << (64 - bits) >> (64 - bits)
}
