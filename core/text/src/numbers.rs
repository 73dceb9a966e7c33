//! Typed constants, which `.mir` and `.ll` spell alike.

use crate::Result;
use crate::diagnostic::fail;
use crate::output::Output;
use crate::scanner::{Charset, Scanner, WORD};
use mirplug_abi::{Operand, OperandKind, Type, TypeKind};
use mirplug_ir::{Function, Loader, MAX_DIGITS};
use num_bigint::BigInt;

static LITERAL: Charset = Charset::alphanumeric_and(b"_-.$+");

/// The value of an integer of `bits` bits: `true`, `-7`, `u0xFF`.
pub(crate) fn integer(s: &mut Scanner, f: &mut Loader, bits: u32) -> Result<Operand> {
    let start = s.at;
    if bits == 0 || bits > Type::MAX_BITS {
        return fail(start, format!("an integer has 1 to {} bits, not {bits}", Type::MAX_BITS));
    }
    let text = s.take(&WORD);
    let too_large = || fail(start, format!("{text} does not fit in i{bits}"));
    let narrow = match text {
        "true" if bits == 1 => Some(1),
        "false" if bits == 1 => Some(0),
        _ if bits > 64 => None,
        _ => text.parse::<i64>().map(i128::from).or_else(|_| text.parse()).ok(),
    };
    if let Some(value) = narrow {
        let fits = (-(1 << (bits - 1))..1 << bits).contains(&value);
        return if fits { Ok(Operand::integer(bits, value as i64)) } else { too_large() };
    }
    // A digit is worth more than three bits, so this refuses a huge literal before converting it.
    let digits = text.trim_start_matches("u0x").trim_start_matches(['-', '0']).len();
    if digits > bits as usize / 3 + 4 {
        return too_large();
    } else if digits > MAX_DIGITS {
        return fail(start, format!("this integer has more than the limit of {MAX_DIGITS} digits"));
    }
    let hex = text.strip_prefix("u0x").map(|digits| BigInt::parse_bytes(digits.as_bytes(), 16));
    let Some(value) = hex.unwrap_or_else(|| text.parse().ok()).filter(|_| !text.contains('_')) else {
        return Scanner { at: start, ..*s }.expected("an integer");
    };
    // Most values are far narrower than their type, which may be too wide to make a number of.
    if value.bits() >= bits.into() {
        let half = BigInt::from(1) << (bits - 1);
        if value < -&half || value >= &half * 2 {
            return too_large();
        }
    }
    f.new_integer(bits, &value.to_signed_bytes_le()).or_else(|error| fail(start, error.to_string()))
}

/// Whether a word is a number, though it starts with a letter.
pub(crate) fn is_hex_literal(word: &str) -> bool {
    matches!(word.as_bytes(), [b'u' | b's' | b'f', b'0', b'x', ..])
}

/// Steps over a number's literal, of any kind. A NaN may have its payload in parentheses.
#[inline]
pub(crate) fn take_literal<'a>(s: &mut Scanner<'a>) -> &'a str {
    let start = s.at;
    if s.take(&LITERAL).ends_with('n') && s.eat(b'(') {
        s.take(&WORD);
        s.eat(b')');
    }
    s.since(start)
}

/// The value of a float: `1.5`, `-2.0e+10`, `0xH3C00`, `+inf`.
pub(crate) fn float(s: &mut Scanner, f: &mut Loader, format: TypeKind) -> Result<Operand> {
    let before = *s;
    let expected = || before.expected(&format!("a literal that a `{format:?}` can hold, such as `1.0`"));
    f.float_from_literal(take_literal(s), format).map_or_else(expected, Ok)
}

/// The value of a typed integer or float, without its type.
pub(crate) fn put_value(out: &mut Vec<u8>, f: &Function, constant: Operand) {
    match (constant.kind, constant.id) {
        (OperandKind::INTEGER, 1) => out.put(if constant.value == 0 { "false" } else { "true" }),
        (OperandKind::INTEGER, _) => out.put_number(constant.value),
        (OperandKind::FLOAT, _) => out.put(f.float_literal(constant)),
        _ => out.put(f.text(constant.name().unwrap_or_default())),
    }
}
