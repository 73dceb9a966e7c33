//! Constants: reading them from registers, and putting them back.

use mirplug_sdk::prelude::*;
use mirplug_sdk::{FloatConstant, TypeKind};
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

impl Value {
    /// Whether LLVM would read these very bits back from a constant.
    pub fn has_a_literal(&self) -> bool {
        self.lanes.iter().filter_map(|lane| lane.bits()?.to_u128()).all(|bits| is_canonical(self.ty.kind, bits))
    }
}

/// An x87 number's integer bit must be set just if its exponent is not zero. LLVM changes the bits of any other (a
/// pseudo-NaN, a pseudo-infinity, an unnormal or a pseudo-denormal), and the processor has rules of its own for them.
pub(crate) fn is_canonical(format: TypeKind, bits: u128) -> bool {
    format != TypeKind::X86_FP80 || (bits >> 63 & 1 != 0) == (bits >> 64 & 0x7FFF != 0)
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
    match def.opcode() {
        Opcode::G_POISON => Some(Lane::Poison),
        Opcode::G_IMPLICIT_DEF => Some(Lane::Undef),
        Opcode::G_CONSTANT => {
            let bytes = f.integer_bytes(*def.inputs().first()?)?;
            Some(Lane::integer(BigInt::from_signed_bytes_le(&bytes), f.ty(vreg).size))
        }
        Opcode::G_FCONSTANT => {
            let float = f.float_constant(vreg).filter(|float| is_canonical(float.format, float.to_bits()))?;
            // A bare scalar may be read as an integer, with no bit cast to put the doubles in order.
            let is_ambiguous = float.format == TypeKind::PPC_FP128 && !f.ty(vreg).holds_floats() && f.is_big_endian();
            (!is_ambiguous).then(|| Lane::Bits(float.to_bits().into(), Some(float.format)))
        }
        _ => None,
    }
}

/// Makes `result` a constant, and returns the instruction that defines it.
pub(crate) fn define(b: &mut Builder, result: VReg, value: &Value) -> Result<Inst> {
    let is_one_word = value.lanes.iter().all(|lane| lane.bits().is_none() && *lane == value.lanes[0]);
    let mut draft = Draft::new(Opcode::G_BUILD_VECTOR);
    if !value.ty.is_vector() || is_one_word {
        draft = draft_of(b.f, &value.lanes[0], value.ty)?;
    } else {
        let mut previous: Option<(&Lane, VReg)> = None;
        for lane in &value.lanes {
            let vreg = match previous.filter(|(same, _)| *same == lane) {
                Some((_, vreg)) => vreg,
                None => {
                    let constant = draft_of(b.f, lane, value.ty)?;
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

fn draft_of(f: &mut Function, lane: &Lane, ty: Type) -> Result<Draft> {
    let (bits, format) = match lane {
        Lane::Poison => return Ok(Draft::new(Opcode::G_POISON)),
        Lane::Undef => return Ok(Draft::new(Opcode::G_IMPLICIT_DEF)),
        Lane::Bits(bits, format) => (bits, if ty.holds_floats() { Some(ty.kind) } else { *format }),
    };
    Ok(match format.zip(bits.to_u128()) {
        Some((format, bits)) => {
            Draft::new(Opcode::G_FCONSTANT).operand(f.float_operand(FloatConstant::from_bits(format, bits))?)
        }
        None => {
            let bytes = signed(bits, ty.size).to_signed_bytes_le();
            Draft::new(Opcode::G_CONSTANT).operand(f.integer_operand(ty.size, &bytes)?)
        }
    })
}
