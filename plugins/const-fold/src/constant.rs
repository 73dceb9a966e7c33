//! Constants: reading them from registers, and putting them back.

use crate::literal;
use mirplug_sdk::TypeKind;
use mirplug_sdk::prelude::*;
use num_bigint::{BigInt, BigUint};
use num_traits::{One, ToPrimitive};

/// One lane of a constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    Poison,
    Undef,
    /// An integer, or a float's encoding. A float remembers its format, since MIR's types do not.
    Bits(BigUint, Option<TypeKind>),
}

impl Lane {
    /// The low `bits` bits of `value`.
    pub fn integer(value: impl Into<BigInt>, bits: u32) -> Self {
        Self::Bits(wrap(&value.into(), bits), None)
    }

    pub fn bits(&self) -> Option<&BigUint> {
        if let Self::Bits(bits, _) = self { Some(bits) } else { None }
    }
}

pub(crate) fn wrap(value: &BigInt, bits: u32) -> BigUint {
    (value & ((BigInt::one() << bits) - 1_u8)).into_parts().1
}

pub(crate) fn signed(value: &BigUint, bits: u32) -> BigInt {
    let is_negative = bits > 0 && value.bit(u64::from(bits) - 1);
    BigInt::from(value.clone()) - (BigInt::from(u8::from(is_negative)) << bits)
}

/// A scalar or a fixed vector.
pub(crate) struct Value {
    pub ty: Type,
    pub lanes: Vec<Lane>,
}

/// Whether the opcode only spells a constant, and so has nothing to fold.
pub(crate) fn is_constant(opcode: Opcode) -> bool {
    matches!(
        opcode,
        Opcode::G_IMPLICIT_DEF | Opcode::G_POISON | Opcode::G_BUILD_VECTOR | Opcode::G_CONSTANT_FOLD_BARRIER
    )
}

/// Time grows by the square of a lane's width in a division, and of the lane count in a chain of inserts.
pub(crate) fn is_affordable(ty: Type) -> bool {
    (1..=4096).contains(&ty.size) && ty.lanes <= 1024
}

pub(crate) fn value_of(f: &Function, vreg: VReg) -> Option<Value> {
    let ty = Some(f.ty(vreg)).filter(|ty| !ty.is_scalable() && !ty.holds_pointers() && is_affordable(*ty))?;
    let lanes = match f.built_from(vreg) {
        Some(lanes) => lanes.map(|lane| lane_of(f, lane)).collect::<Option<_>>()?,
        None => vec![lane_of(f, vreg)?; ty.lane_count()],
    };
    Some(Value { ty, lanes })
}

fn lane_of(f: &Function, vreg: VReg) -> Option<Lane> {
    let def = f.def_through_copies(vreg)?;
    let text = |constant: Operand| Some(f.text(constant.name()?));
    match (def.opcode(), def.inputs().first().copied()) {
        (Opcode::G_POISON, _) => Some(Lane::Poison),
        (Opcode::G_IMPLICIT_DEF, _) => Some(Lane::Undef),
        (Opcode::G_CONSTANT, Some(narrow)) if narrow.kind == OperandKind::INTEGER => {
            Some(Lane::integer(narrow.value, narrow.id))
        }
        (Opcode::G_CONSTANT, Some(wide)) => Some(Lane::integer(text(wide)?.parse::<BigInt>().ok()?, f.ty(vreg).size)),
        (Opcode::G_FCONSTANT, Some(float)) => {
            let format = TypeKind(float.value as u8);
            Some(Lane::Bits(literal::parse(text(float)?, format)?.into(), Some(format)))
        }
        _ => None,
    }
}

/// Makes `result` a constant, and returns the instruction that defines it.
pub(crate) fn define(b: &mut Builder, result: VReg, value: &Value) -> Result<Inst> {
    let is_one_word = value.lanes.iter().all(|lane| lane.bits().is_none() && *lane == value.lanes[0]);
    let mut draft = Draft::new(Opcode::G_BUILD_VECTOR);
    if !value.ty.is_vector() || is_one_word {
        draft = draft_of(b.f, &value.lanes[0], value.ty);
    } else {
        let mut previous: Option<(&Lane, VReg)> = None;
        for lane in &value.lanes {
            let vreg = match previous.filter(|(same, _)| *same == lane) {
                Some((_, vreg)) => vreg,
                None => {
                    let constant = draft_of(b.f, lane, value.ty);
                    b.value(value.ty.element(), constant)?
                }
            };
            previous = Some((lane, vreg));
            draft = draft.read(vreg);
        }
    }
    draft.operands.insert(0, Operand::def(result));
    b.add(draft)
}

fn draft_of(f: &mut Function, lane: &Lane, ty: Type) -> Draft {
    let (bits, format) = match lane {
        Lane::Poison => return Draft::new(Opcode::G_POISON),
        Lane::Undef => return Draft::new(Opcode::G_IMPLICIT_DEF),
        Lane::Bits(bits, format) => (bits, if ty.holds_floats() { Some(ty.kind) } else { *format }),
    };
    let (opcode, operand) = match (format.zip(bits.to_u128()), bits.to_u64()) {
        (Some((format, bits)), _) => (
            Opcode::G_FCONSTANT,
            Operand::new(OperandKind::FLOAT, f.intern(&literal::spell(bits, format)).0, format.0.into()),
        ),
        (None, Some(narrow)) if ty.size <= 64 => (Opcode::G_CONSTANT, Operand::integer(ty.size, narrow as i64)),
        _ => (
            Opcode::G_CONSTANT,
            Operand::new(OperandKind::WIDE_INTEGER, f.intern(&signed(bits, ty.size).to_string()).0, ty.size.into()),
        ),
    };
    Draft::new(opcode).operand(operand)
}
