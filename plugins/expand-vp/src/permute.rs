//! `vp.reverse` and `vp.splice`, which move lanes by a distance that depends on a length. Neither needs memory.

use crate::call::{Call, lanes_where};
use mirplug_sdk::IntPredicate;
use mirplug_sdk::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    /// Toward lane 0.
    Down,
    Up,
}

/// The first lanes, in reverse. Reversing all of them leaves those at the top.
pub(crate) fn reverse(b: &mut Builder, call: &Call) -> Result<VReg> {
    let (ty, whole) = (call.result, reversed(b, call.register(0))?);
    if ty.is_scalable() {
        let wanted = lanes_where(b, ty, IntPredicate::ULT, call.length).and_then(|within| reversed(b, within))?;
        return compressed(b, whole, wanted);
    }
    let count = b.constant(b.f.ty(call.length), ty.lanes.into())?;
    let unwanted = difference(b, count, call.length)?;
    slide(b, whole, Direction::Down, unwanted)
}

/// The first vector from an offset to its own length, and then the second. A negative offset counts from that length.
pub(crate) fn splice(b: &mut Builder, call: &Call) -> Result<VReg> {
    let (offset, first_length) = (call.arguments[2].value as i32, call.register(3));
    let stated = b.constant(b.f.ty(first_length), offset.unsigned_abs().into())?;
    let rest = difference(b, first_length, stated)?;
    let (skipped, kept) = if offset < 0 { (rest, stated) } else { (stated, rest) };
    let head = slide(b, call.register(0), Direction::Down, skipped)?;
    let tail = slide(b, call.register(1), Direction::Up, kept)?;
    let is_head = lanes_where(b, call.result, IntPredicate::ULT, kept)?;
    b.select(is_head, head, tail)
}

fn difference(b: &mut Builder, x: VReg, y: VReg) -> Result<VReg> {
    match (b.f.signed_constant(x), b.f.signed_constant(y)) {
        (_, Some(0)) => Ok(x),
        (Some(known), Some(less)) => b.constant(b.f.ty(x), known.wrapping_sub(less)),
        _ => b.binary(Opcode::G_SUB, x, y),
    }
}

/// Moves every lane by `distance`. The lanes that nothing moves into hold anything.
fn slide(b: &mut Builder, mut vector: VReg, direction: Direction, distance: VReg) -> Result<VReg> {
    let (ty, known) = (b.f.ty(vector), b.f.unsigned_constant(distance));
    if known == Some(0) {
        return Ok(vector);
    } else if ty.is_scalable() {
        // No shuffle can express it, but dropping the first lanes moves the others down.
        let turned = |b: &mut Builder, lanes| if direction == Direction::Up { reversed(b, lanes) } else { Ok(lanes) };
        let (vector, staying) = (turned(b, vector)?, lanes_where(b, ty, IntPredicate::UGE, distance)?);
        return compressed(b, vector, staying).and_then(|moved| turned(b, moved));
    }
    let count = ty.lane_count();
    let rotated = |b: &mut Builder, vector, by: usize| {
        let first = if direction == Direction::Down { by } else { count - by };
        b.shuffle(vector, vector, (first..first + count).map(|lane| lane % count))
    };
    if let Some(distance) = known {
        return rotated(b, vector, (distance % count as u64) as usize);
    }
    // One round for each bit of the distance.
    let zero = b.constant(b.f.ty(distance), 0)?;
    for step in (0..).map(|bit| 1_usize << bit).take_while(|&step| step < count) {
        let bit = b.constant(b.f.ty(distance), step as i64).and_then(|bit| b.binary(Opcode::G_AND, distance, bit))?;
        let (moves, moved) = (b.compare(IntPredicate::NE, bit, zero)?, rotated(b, vector, step)?);
        vector = b.select(moves, moved, vector)?;
    }
    Ok(vector)
}

fn reversed(b: &mut Builder, vector: VReg) -> Result<VReg> {
    let ty = b.f.ty(vector);
    if !ty.is_scalable() {
        return b.shuffle(vector, vector, (0..ty.lane_count()).rev());
    }
    let draft = b.intrinsic("llvm.vector.reverse", false).read(vector);
    b.value(ty, draft)
}

fn compressed(b: &mut Builder, vector: VReg, kept: VReg) -> Result<VReg> {
    let ty = b.f.ty(vector);
    // SVE compresses no lanes of fewer than 32 bits, and no target compresses a mask.
    if ty.size < 32 && ty.holds_floats() {
        let bits = b.op(Opcode::G_BITCAST, ty.with_element(Type::scalar(ty.size)), &[vector])?;
        return compressed(b, bits, kept).and_then(|bits| b.op(Opcode::G_BITCAST, ty, &[bits]));
    } else if ty.size < 32 && !ty.holds_pointers() {
        return b
            .resize(vector, 32)
            .and_then(|wide| compressed(b, wide, kept))
            .and_then(|wide| b.resize(wide, ty.size));
    }
    let rest = b.poison(ty)?;
    b.op(Opcode::G_VECTOR_COMPRESS, ty, &[vector, kept, rest])
}
