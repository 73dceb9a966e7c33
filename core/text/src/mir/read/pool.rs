//! The values in a constant pool, which are spelled as in LLVM IR.

use crate::numbers::take_literal;
use crate::scanner::{Scanner, WORD};
use mirplug_abi::{PoolLane, Type, TypeKind};
use mirplug_ir::{PoolValue, float};

/// The value of `double 1.0` or `<2 x i8> <i8 1, i8 undef>`. `None` for anything else, which is left to llc to judge.
pub(super) fn value(text: &str) -> Option<PoolValue> {
    let mut s = Scanner::new(text, 0..text.len());
    s.skip_blanks();
    let ty = ty(&mut s).filter(|&ty| PoolValue::has_lanes(ty))?;
    let typed_lane = |s: &mut Scanner| lane_type(s).filter(|&own| own == ty.element()).and_then(|own| lane(s, own));
    let lanes = if ty.is_vector() && s.eat_mark(b'<') {
        let mut lanes = vec![typed_lane(&mut s)?];
        while s.eat_mark(b',') {
            lanes.push(typed_lane(&mut s)?);
        }
        s.eat_mark(b'>').then_some(lanes)?
    } else if ty.is_vector() && s.eat_word("splat") && s.eat_mark(b'(') {
        let each = typed_lane(&mut s)?;
        s.eat_mark(b')').then(|| vec![each; ty.lane_count()])?
    } else if ty.is_vector() {
        vec![whole(&mut s)?; ty.lane_count()]
    } else {
        vec![lane(&mut s, ty)?]
    };
    PoolValue::new(ty, lanes).ok().filter(|_| s.is_done())
}

fn ty(s: &mut Scanner) -> Option<Type> {
    if !s.eat_mark(b'<') {
        return lane_type(s);
    }
    let lanes = s.unsigned().ok().filter(|&lanes| lanes != 0)?;
    s.skip_blanks();
    let lane = s.eat_word("x").then(|| lane_type(s))??;
    s.eat_mark(b'>').then_some(lane.with_lanes(lanes))
}

fn lane_type(s: &mut Scanner) -> Option<Type> {
    let word = s.take(&WORD);
    s.skip_blanks();
    match word.strip_prefix('i') {
        Some(bits) => bits.parse().ok().map(Type::scalar),
        None => Type::float(TypeKind::named(word)?),
    }
}

/// A word that gives every lane of any type.
fn whole(s: &mut Scanner) -> Option<PoolLane> {
    let words = [("undef", PoolLane::UNDEF), ("poison", PoolLane::POISON), ("zeroinitializer", 0.into())];
    words.into_iter().find(|(word, _)| s.eat_word(word)).map(|(_, lane)| lane)
}

fn lane(s: &mut Scanner, ty: Type) -> Option<PoolLane> {
    if let Some(lane) = whole(s) {
        return Some(lane);
    }
    let literal = take_literal(s);
    s.skip_blanks();
    let bits = match literal {
        _ if ty.holds_floats() => float::parse(literal, ty.kind)?.value.to_bits(),
        "true" | "false" if ty == Type::BOOL => (literal == "true").into(),
        _ => match literal.strip_prefix("u0x") {
            Some(digits) => u128::from_str_radix(digits, 16).ok()?,
            None => literal.parse().or_else(|_| literal.parse().map(i128::cast_unsigned)).ok()?,
        },
    };
    Some(bits.into())
}
