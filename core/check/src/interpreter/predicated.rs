//! The `vp` intrinsics, which act on the lanes that are within a mask and a length.

use super::lanes::Arithmetic;
use super::masked::{Access, active_lanes, lanes_within};
use super::memory::Memory;
use super::step::Step;
use super::stop::{Run, Stop};
use super::value::{Lane, Value};
use mirplug_abi::{InstFlags, Opcode as Op, Type};

/// `None` for one that is not modelled.
pub(super) fn apply(
    step: &Step,
    inputs: &[Value],
    results: &[Type],
    arithmetic: &mut Arithmetic,
    memory: &mut Memory,
) -> Run<Option<Vec<Value>>> {
    let (arguments, mask, length) = match (step.opcode, step.intrinsic, inputs) {
        (Op::G_SELECT, _, [mask, a, b, length]) | (_, "llvm.vp.merge", [mask, a, b, length]) => {
            let (within, takes_a) = (lanes_within(length, mask)?, active_lanes(mask, Some(length))?);
            let other = |at: usize| b.lanes[at].filter(|_| at < within || step.opcode != Op::G_SELECT);
            let lanes = (0..takes_a.len()).map(|at| if takes_a[at] { a.lanes[at] } else { other(at) });
            return Ok(Some(vec![Value::of(a.ty, lanes)]));
        }
        (_, "llvm.experimental.vp.splice", [a, b, mask, first_length, length]) => {
            let (head, active) = (lanes_within(first_length, a)?, active_lanes(mask, Some(length))?);
            let start = if step.detail < 0 { head as i64 + step.detail } else { step.detail };
            let start = usize::try_from(start).ok().filter(|&start| start < head);
            let start = start.ok_or(Stop::Undefined("splices from outside the first vector"))?;
            return Ok(Some(vec![only_active(a.ty, a.lanes[start..head].iter().chain(&b.lanes).copied(), &active)]));
        }
        (.., [arguments @ .., mask, length]) => (arguments, mask, length),
        _ => return Ok(None),
    };
    let (ty, within) = (results.first().copied().unwrap_or_default(), lanes_within(length, mask)?);
    let mut active = active_lanes(mask, Some(length))?;
    let value = match (step.intrinsic, arguments) {
        ("llvm.masked.load" | "llvm.masked.gather" | "llvm.experimental.vp.strided.load", [pointer, stride @ ..]) => {
            Access { pointer, stride: stride.first(), active: &active }.load(memory, Value::splat(ty, None))?
        }
        (
            "llvm.masked.store" | "llvm.masked.scatter" | "llvm.experimental.vp.strided.store",
            [value, pointer, stride @ ..],
        ) => {
            Access { pointer, stride: stride.first(), active: &active }.store(memory, value)?;
            return Ok(Some(Vec::new()));
        }
        // It may stop after any lane. Stopping after the first leaves the most open to the other version.
        ("llvm.vp.load.ff", [pointer]) => {
            arithmetic.made_a_choice |= within > 1;
            active[1..].fill(false);
            let loaded = Access { pointer, stride: None, active: &active }.load(memory, Value::splat(ty, None))?;
            return Ok(Some(vec![loaded, Value::splat(results[1], Some(within.min(1) as u128))]));
        }
        ("llvm.vector.reverse", [vector]) => {
            only_active(ty, vector.lanes[..within].iter().rev().copied().chain(std::iter::repeat(None)), &active)
        }
        ("llvm.vp.cttz.elts", [vector]) => {
            let lanes =
                vector.lanes.iter().zip(&active).map(|(&lane, &is_active)| if is_active { lane } else { Some(0) });
            let first =
                |lanes: Vec<u128>| lanes.iter().position(|&lane| lane != 0).or((step.detail == 0).then_some(within));
            Value::splat(ty, lanes.collect::<Option<_>>().and_then(first).map(|at| at as u128))
        }
        (_, [vector, is_poison]) if step.opcode == Op::G_ABS => {
            let flags = if is_poison.lanes[0] == Some(0) { InstFlags::NONE } else { InstFlags::NO_SIGNED_WRAP };
            let operands = std::slice::from_ref(vector);
            return arithmetic.lane_wise(&Step { flags, ..*step }, operands, results, Some(&active)).map(Some);
        }
        _ if step.is_lane_wise => return arithmetic.lane_wise(step, arguments, results, Some(&active)).map(Some),
        (_, [start, vector]) => {
            let lanes = vector.lanes.iter().zip(&active).filter(|(_, is_active)| **is_active).map(|(lane, _)| *lane);
            return Ok(arithmetic.reduce(step, start.lanes.iter().copied().chain(lanes), ty)?.map(|value| vec![value]));
        }
        _ => return Ok(None),
    };
    Ok(Some(vec![value]))
}

fn only_active(ty: Type, lanes: impl Iterator<Item = Lane>, active: &[bool]) -> Value {
    Value::of(ty, lanes.zip(active).map(|(lane, &is_active)| lane.filter(|_| is_active)))
}
