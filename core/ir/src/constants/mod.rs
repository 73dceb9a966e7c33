//! The values of floats, wide integers and shuffle masks.
//!
//! Their operands name a literal, because that is how ABI 1 reads and makes them. The value is kept beside it, by that
//! name, from the moment at which the operand enters the function.

pub mod float;

use crate::edit::{Result, refuse};
use crate::{Function, Loader};
use hashbrown::HashMap;
use mirplug_abi::{FloatConstant, Name, Operand, OperandKind, Type, TypeKind};
use num_bigint::BigInt;
use smallvec::SmallVec;
use std::fmt::Write;

/// The most digits in an integer: enough for 65,536 bits. Converting takes time by the square of the length.
pub const MAX_DIGITS: usize = 20_000;

#[derive(Clone, Default)]
pub(crate) struct Constants {
    /// Each with the literal that is written for it.
    floats: HashMap<(Name, TypeKind), (FloatConstant, Name)>,
    /// By name and width.
    integers: HashMap<(Name, i64), Vec<u8>>,
    masks: HashMap<Name, SmallVec<[i32; 16]>>,
}

fn float_key(operand: Operand) -> Option<(Name, TypeKind)> {
    (operand.kind == OperandKind::FLOAT).then_some((Name(operand.id), TypeKind(operand.value.try_into().ok()?)))
}

/// The low `bits` bits of `value`, as a signed number.
fn wrapped(value: BigInt, bits: u32) -> BigInt {
    // Most values are far narrower than their type, which may be too wide to make a number of.
    if value.bits() < bits.into() {
        return value;
    }
    let half = BigInt::from(1) << (bits - 1);
    ((value + &half) & (&half * 2 - 1)) - half
}

impl Function {
    /// The value of a `FLOAT` operand.
    pub fn float(&self, operand: Operand) -> Option<FloatConstant> {
        Some(self.constants.floats.get(&float_key(operand)?)?.0)
    }

    /// The literal to write for a `FLOAT` operand, which is the one that was read if there was one.
    pub fn float_literal(&self, operand: Operand) -> &str {
        let known = float_key(operand).and_then(|key| self.constants.floats.get(&key));
        known.map_or("", |&(_, literal)| self.text(literal))
    }

    /// The value of a `WIDE_INTEGER` operand in two's complement, low byte first, with no more bytes than its sign needs.
    pub fn wide_integer(&self, operand: Operand) -> Option<&[u8]> {
        let key = (operand.kind == OperandKind::WIDE_INTEGER).then_some((Name(operand.id), operand.value))?;
        self.constants.integers.get(&key).map(Vec::as_slice)
    }

    /// The lanes that a `SHUFFLE_MASK` operand picks; -1 for one that is left undefined.
    pub fn shuffle_mask(&self, operand: Operand) -> Option<&[i32]> {
        let name = (operand.kind == OperandKind::SHUFFLE_MASK).then_some(Name(operand.id))?;
        self.constants.masks.get(&name).map(SmallVec::as_slice)
    }

    /// An operand for a float.
    pub fn new_float(&mut self, value: FloatConstant) -> Result<Operand> {
        if !float::is_valid(value) {
            return refuse(format_args!("{:#x} is no encoding of a `{:?}`", value.to_bits(), value.format));
        }
        let name = self.intern(&float::spell(value));
        Ok(self.note_float(name, value, name))
    }

    fn note_float(&mut self, name: Name, value: FloatConstant, literal: Name) -> Operand {
        self.constants.floats.entry((name, value.format)).or_insert((value, literal));
        Operand::new(OperandKind::FLOAT, name.0, value.format.0.into())
    }

    /// An operand for the low `bits` bits of an integer in two's complement, low byte first.
    pub fn new_integer(&mut self, bits: u32, bytes: &[u8]) -> Result<Operand> {
        if !(1..=Type::MAX_BITS).contains(&bits) {
            return refuse(format_args!("an integer has 1 to {} bits, not {bits}", Type::MAX_BITS));
        }
        let value = wrapped(BigInt::from_signed_bytes_le(bytes), bits);
        if let (..=64, Ok(narrow)) = (bits, i64::try_from(&value)) {
            return Ok(Operand::integer(bits, narrow));
        } else if value.bits() as f64 * std::f64::consts::LOG10_2 > MAX_DIGITS as f64 + 1.0 {
            return refuse(format_args!("an integer has at most {MAX_DIGITS} digits"));
        }
        let name = self.intern(&value.to_string());
        self.constants.integers.insert((name, bits.into()), value.to_signed_bytes_le());
        Ok(Operand::new(OperandKind::WIDE_INTEGER, name.0, bits.into()))
    }

    /// An operand for a shuffle's mask. A negative lane is left undefined.
    pub fn new_shuffle_mask(&mut self, lanes: &[i32]) -> Result<Operand> {
        let mut text = String::with_capacity(4 * lanes.len());
        for lane in lanes {
            text.push_str(if text.is_empty() { "" } else { ", " });
            _ = if *lane < 0 { text.write_str("undef") } else { write!(text, "{lane}") };
        }
        let Some(name) = self.intern(&text).get() else { return refuse("a shuffle picks at least one lane") };
        self.constants.masks.entry(name).or_insert_with(|| lanes.iter().map(|&lane| lane.max(-1)).collect());
        Ok(Operand::new(OperandKind::SHUFFLE_MASK, name.0, 0))
    }

    /// Learns the value of an operand that was made from its literal. Any other operand is left alone.
    pub(crate) fn learn_value(&mut self, operand: Operand) -> Result {
        let name = Name(operand.id);
        match operand.kind {
            OperandKind::FLOAT if self.float(operand).is_none() => {
                let format = float_key(operand).unwrap_or_default().1;
                let Some(found) = float::parse(self.text(name), format) else {
                    return refuse(format_args!("`{}` is no literal for a `{format:?}`", self.text(name)));
                };
                let literal = if found.needs_llvm_23 { self.intern(&float::spell(found.value)) } else { name };
                self.note_float(name, found.value, literal);
            }
            OperandKind::WIDE_INTEGER if self.wide_integer(operand).is_none() => {
                let bits = u32::try_from(operand.value).ok().filter(|bits| (1..=Type::MAX_BITS).contains(bits));
                let digits = Some(self.text(name)).filter(|text| text.len() <= MAX_DIGITS + 1 && !text.contains('_'));
                let Some((bits, value)) = bits.zip(digits.and_then(|digits| digits.parse().ok())) else {
                    return refuse(format_args!("`{}` is no literal for an `i{}`", self.text(name), operand.value));
                };
                self.constants.integers.insert((name, operand.value), wrapped(value, bits).to_signed_bytes_le());
            }
            OperandKind::SHUFFLE_MASK if self.shuffle_mask(operand).is_none() => {
                let lane = |word: &str| match word.trim() {
                    "undef" | "poison" => Some(-1),
                    number => number.parse().ok().filter(|&lane| lane >= -1),
                };
                let Some(lanes) = self.text(name).split(',').map(lane).collect() else {
                    return refuse(format_args!("a mask lists lane numbers and `undef`, not `{}`", self.text(name)));
                };
                self.constants.masks.insert(name, lanes);
            }
            _ => {}
        }
        Ok(())
    }
}

impl Loader {
    /// An operand for a float's literal, or `None` if it is none for that format.
    pub fn float_from_literal(&mut self, text: &str, format: TypeKind) -> Option<Operand> {
        let (found, literal) = (float::parse(text, format)?, self.intern(text));
        // A plugin that reads the text may be older than the spelling.
        let name = if found.needs_llvm_23 { self.intern(&float::spell(found.value)) } else { literal };
        Some(self.function.note_float(name, found.value, literal))
    }

    /// Learns the value of an operand that names its literal, and gives the operand back.
    pub fn with_value(&mut self, operand: Operand) -> Result<Operand> {
        self.function.learn_value(operand).map(|()| operand)
    }

    /// See [`Function::new_float`].
    pub fn new_float(&mut self, value: FloatConstant) -> Result<Operand> {
        self.function.new_float(value)
    }

    /// See [`Function::new_integer`].
    pub fn new_integer(&mut self, bits: u32, bytes: &[u8]) -> Result<Operand> {
        self.function.new_integer(bits, bytes)
    }

    /// See [`Function::new_shuffle_mask`].
    pub fn new_shuffle_mask(&mut self, lanes: &[i32]) -> Result<Operand> {
        self.function.new_shuffle_mask(lanes)
    }
}
