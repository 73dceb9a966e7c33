//! Vectors whose lanes are not whole bytes. In a masked access llc would give each lane bytes of its own, so such a
//! vector is read and written as the bytes that it lies in.

use mirplug_sdk::IntPredicate;
use mirplug_sdk::prelude::*;

const BYTE: Type = Type::scalar(8);

/// Whether `ty` is such a vector, and its bytes make one too.
pub(crate) fn shares_bytes(ty: Type) -> bool {
    !ty.holds_pointers() && !ty.size.is_multiple_of(8) && !ty.is_scalable() && byte_count(ty).is_some()
}

fn byte_count(ty: Type) -> Option<u16> {
    ty.bits()?.div_ceil(8).try_into().ok()
}

/// The bits that the active lanes of `ty` have in each byte, and a mask of the bytes that have any.
pub(crate) fn byte_masks(b: &mut Builder, ty: Type, active: VReg) -> Result<[VReg; 2]> {
    let lanes = if ty.size == 1 { active } else { b.op(Opcode::G_SEXT, ty, &[active])? };
    let bits = to_bytes(b, lanes)?;
    let zero = b.constant(b.f.ty(bits), 0)?;
    Ok([bits, b.compare(IntPredicate::NE, bits, zero)?])
}

/// The bytes that a store would write, in either byte order. A lone one is padded: MIR has no vector of one lane.
pub(crate) fn to_bytes(b: &mut Builder, vector: VReg) -> Result<VReg> {
    let ty = b.f.ty(vector);
    let count = byte_count(ty).unwrap_or_default();
    // A poison lane would spoil the whole number.
    let frozen = b.op(Opcode::G_FREEZE, ty, &[vector])?;
    let number = b.op(Opcode::G_BITCAST, Type::scalar(ty.size * u32::from(ty.lanes)), &[frozen])?;
    let number = b.resize(number, 8 * u32::from(count))?;
    if count > 1 {
        return b.op(Opcode::G_BITCAST, BYTE.with_lanes(count), &[number]);
    }
    let zero = b.constant(BYTE, 0)?;
    b.op(Opcode::G_BUILD_VECTOR, BYTE.with_lanes(2), &[number, zero])
}

/// The vector that [`to_bytes`] was given.
pub(crate) fn from_bytes(b: &mut Builder, ty: Type, bytes: VReg) -> Result<VReg> {
    let number = match byte_count(ty).unwrap_or_default() {
        1 => b.lanes(bytes)?[0],
        count => b.op(Opcode::G_BITCAST, Type::scalar(8 * u32::from(count)), &[bytes])?,
    };
    b.resize(number, ty.size * u32::from(ty.lanes)).and_then(|number| b.op(Opcode::G_BITCAST, ty, &[number]))
}
