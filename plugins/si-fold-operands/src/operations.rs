//! What an opcode computes, where the pass can use that.

use crate::constants::Format;

/// A 32-bit operation that we can work out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    Not,
    And,
    Or,
    Xor,
    /// `src0` shifted by `src1`, or the other way round if `reversed`.
    Shift {
        direction: Shift,
        reversed: bool,
    },
    /// A run of `src0` ones, from bit `src1`.
    BitField,
    /// A choice between `src0` and `src1`.
    Select,
    /// One lane of `src0`.
    ReadLane,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shift {
    Left,
    Right,
    RightSigned,
}

impl Rule {
    pub fn of(name: &str) -> Option<Self> {
        let name = name.strip_suffix("_e32").or(name.strip_suffix("_e64")).unwrap_or(name);
        let shift = |direction| Self::Shift { direction, reversed: name.contains("REV") };
        Some(match name.strip_prefix("S_").or(name.strip_prefix("V_"))? {
            "NOT_B32" => Self::Not,
            "AND_B32" => Self::And,
            "OR_B32" => Self::Or,
            "XOR_B32" => Self::Xor,
            "LSHL_B32" | "LSHLREV_B32" => shift(Shift::Left),
            "LSHR_B32" | "LSHRREV_B32" => shift(Shift::Right),
            "ASHR_I32" | "ASHRREV_I32" => shift(Shift::RightSigned),
            "BFM_B32" => Self::BitField,
            "CNDMASK_B32" => Self::Select,
            "READFIRSTLANE_B32" | "READLANE_B32" => Self::ReadLane,
            _ => return None,
        })
    }
}

/// The bits that a load sets, if it extends a byte or a half with zeros.
pub(crate) fn loaded_bits(name: &str) -> Option<u32> {
    const ADDRESSINGS: [&str; 10] =
        ["", "_SADDR", "_ST", "_SVS", "_OFFSET", "_OFFEN", "_IDXEN", "_BOTHEN", "_ADDR64", "_gfx9"];
    ADDRESSINGS.into_iter().find_map(|addressing| match name.strip_suffix(addressing)? {
        "FLAT_LOAD_UBYTE" | "GLOBAL_LOAD_UBYTE" | "SCRATCH_LOAD_UBYTE" | "BUFFER_LOAD_UBYTE" | "DS_READ_U8" => {
            Some(0xFF)
        }
        "FLAT_LOAD_USHORT" | "GLOBAL_LOAD_USHORT" | "SCRATCH_LOAD_USHORT" | "BUFFER_LOAD_USHORT" | "DS_READ_U16" => {
            Some(0xFFFF)
        }
        _ => None,
    })
}

/// What a float instruction computes, as far as output modifiers care.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Maximum,
    Product,
    Sum,
    Other,
}

#[derive(Clone, Copy)]
pub(crate) struct FloatResult {
    pub format: Format,
    pub arithmetic: Arithmetic,
    pub clamp: u8,
    pub scale: Option<u8>,
}

impl FloatResult {
    /// An opcode's name gives its result's type first, as in `V_CVT_F16_F32`.
    pub fn of(name: &str, clamp: u8, scale: Option<u8>) -> Option<Self> {
        let is_type =
            |word: &&str| word.starts_with(['F', 'I', 'U', 'B']) && word.ends_with(|c: char| c.is_ascii_digit());
        const WITH_OTHER_CLAMPS: [&str; 9] =
            ["MIX", "DOT", "CVT_PK", "V_CMP", "V_S_", "V_DIV_", "INTERP", "CNDMASK", "V_PACK"];
        let format = match (name.split('_').find(is_type)?, name.starts_with("V_PK_")) {
            _ if WITH_OTHER_CLAMPS.iter().any(|odd| name.contains(odd)) => return None,
            ("F16", true) => Format::V2F16,
            ("F16", false) => Format::F16,
            ("F32", false) => Format::B32,
            ("F64", false) => Format::F64,
            _ => return None,
        };
        let arithmetic =
            match name.trim_start_matches("V_").trim_start_matches("PK_").replace("_NUM", "").split_once("_F") {
                Some(("MAX", _)) => Arithmetic::Maximum,
                Some(("MUL", _)) => Arithmetic::Product,
                Some(("ADD", _)) => Arithmetic::Sum,
                _ => Arithmetic::Other,
            };
        Some(Self { format, arithmetic, clamp, scale })
    }
}
