//! Reductions. An inactive lane is given a value that cannot change the result.

use crate::call::{Call, positions};
use mirplug_sdk::prelude::*;
use mirplug_sdk::{IntPredicate, Opcode as Op};

/// `None` if no such value is known for the call's combiner.
pub(crate) fn reduce(b: &mut Builder, call: &Call) -> Result<Option<VReg>> {
    let (opcode, combiner) = (call.facts.unpredicated, call.facts.combiner);
    let (start, mut lanes) = (call.register(0), call.register(1));
    if let Some(active) = call.active_lanes(b)? {
        let Some(filler) = neutral(b, combiner, b.f.ty(lanes), start).transpose()? else { return Ok(None) };
        lanes = b.select(active, lanes, filler)?;
    }
    let (start, lanes) = (Operand::read(start), Operand::read(lanes));
    let draft = if matches!(opcode, Op::G_VECREDUCE_SEQ_FADD | Op::G_VECREDUCE_SEQ_FMUL) {
        call.draft(opcode, &[start, lanes])
    } else {
        let reduced = b.value(call.result, call.draft(opcode, &[lanes]))?;
        call.draft(combiner, &[start, Operand::read(reduced)])
    };
    b.value(call.result, draft).map(Some)
}

fn neutral(b: &mut Builder, combiner: Opcode, ty: Type, start: VReg) -> Option<Result<VReg>> {
    Some(match combiner {
        Op::G_ADD | Op::G_XOR | Op::G_OR | Op::G_UMAX => b.constant(ty, 0),
        Op::G_AND | Op::G_UMIN => b.constant(ty, -1),
        Op::G_MUL => b.constant(ty, 1),
        Op::G_FADD => b.float(ty, -0.0_f64),
        Op::G_FMUL => b.float(ty, 1.0_f64),
        // Taking the start twice changes nothing. A NaN or an infinity would be poison under `nnan` or `ninf`.
        Op::G_SMAX | Op::G_SMIN | Op::G_FMAXNUM | Op::G_FMINNUM | Op::G_FMAXIMUM | Op::G_FMINIMUM => b.splat(ty, start),
        _ => return None,
    })
}

/// `vp.cttz.elts`: the position of the first active lane that is not zero, or else the length.
pub(crate) fn first_set_lane(b: &mut Builder, call: &Call) -> Result<VReg> {
    let (values, length_type) = (call.register(0), b.f.ty(call.length));
    let ty = b.f.ty(values);
    let zero = b.constant(ty, 0)?;
    let values = call.where_active(b, values, |_| Ok(zero))?;
    let is_set = b.compare(IntPredicate::NE, values, zero)?;
    let (positions, length) = (positions(b, ty.with_element(length_type))?, b.splat(ty, call.length)?);
    let candidates = b.select(is_set, positions, length)?;
    let first = b.op(Op::G_VECREDUCE_UMIN, length_type, &[candidates])?;
    b.resize(first, call.result.size)
}
