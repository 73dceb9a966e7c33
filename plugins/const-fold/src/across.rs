//! The operations that move or combine lanes, each by its own rule.

use crate::constant::{Lane, Value};
use crate::lane::Operation;
use mirplug_sdk::Opcode as Op;
use mirplug_sdk::prelude::*;
use mirplug_sdk::{OperationFlags, TypeKind};
use num_bigint::BigUint;
use num_traits::ToPrimitive;

const INTERLEAVES: [&str; 3] = ["llvm.vector.interleave2", "llvm.vector.interleave3", "llvm.vector.interleave4"];
const DEINTERLEAVES: [&str; 3] =
    ["llvm.vector.deinterleave2", "llvm.vector.deinterleave3", "llvm.vector.deinterleave4"];

/// The lanes of each result.
pub(crate) fn evaluate(inst: InstRef, inputs: &[Value], types: &[Type]) -> Option<Vec<Vec<Lane>>> {
    let result = *types.first()?;
    let all_lanes = || inputs.iter().flat_map(|input| &input.lanes).cloned();
    let position = |index: &Value| index.lanes[0].bits()?.to_usize();
    let keeps_lanes = inputs.first().is_some_and(|first| first.ty.element() == result.element());
    let name = inst.intrinsic().unwrap_or_default();
    let lanes = match (inst.opcode(), inputs) {
        (Op::G_CONCAT_VECTORS, _) if keeps_lanes => all_lanes().collect(),
        (Op::G_UNMERGE_VALUES, [whole]) if keeps_lanes => {
            return Some(whole.lanes.chunks(result.lane_count()).map(<[_]>::to_vec).collect());
        }
        (Op::G_SPLAT_VECTOR, [lane]) if keeps_lanes => vec![lane.lanes[0].clone(); result.lane_count()],
        (Op::G_SHUFFLE_VECTOR, _) => {
            let sources: Vec<Lane> = all_lanes().collect();
            inst.shuffle_mask()?
                .into_iter()
                .map(|pick| pick.map_or(Lane::Poison, |pick| sources[pick].clone()))
                .collect()
        }
        (Op::G_EXTRACT_VECTOR_ELT, [vector, index]) if keeps_lanes => {
            vec![position(index).and_then(|at| vector.lanes.get(at)).cloned().unwrap_or(Lane::Poison)]
        }
        (Op::G_INSERT_VECTOR_ELT, [vector, lane, index]) if lane.ty == result.element() => {
            let mut lanes = vector.lanes.clone();
            match position(index).and_then(|at| lanes.get_mut(at)) {
                Some(place) => *place = lane.lanes[0].clone(),
                None => lanes.fill(Lane::Poison),
            }
            lanes
        }
        (Op::G_VECTOR_COMPRESS, [values, mask, passthru]) => {
            let keeps = mask.lanes.iter().map(|lane| Some(lane.bits()?.bit(0))).collect::<Option<Vec<_>>>()?;
            let mut lanes: Vec<Lane> =
                values.lanes.iter().zip(keeps).filter(|(_, kept)| *kept).map(|(lane, _)| lane.clone()).collect();
            lanes.extend_from_slice(&passthru.lanes[lanes.len()..]);
            lanes
        }
        // With other lane counts, the result depends on the target's byte order.
        (Op::G_BITCAST, [value]) if value.ty.lane_count() == result.lane_count() && !result.holds_pointers() => {
            // The larger double of a `ppc_fp128` comes first in memory, whatever the byte order.
            let is_pair = |ty: Type| ty.kind == TypeKind::PPC_FP128;
            let swaps = is_pair(value.ty) != is_pair(result) && inst.function().is_big_endian();
            let cast = |bits: BigUint| Some(if swaps { bits.to_u128()?.rotate_left(64).into() } else { bits });
            let cast =
                |lane| if let Lane::Bits(bits, _) = lane { Some(Lane::Bits(cast(bits)?, None)) } else { Some(lane) };
            all_lanes().map(cast).collect::<Option<_>>()?
        }
        (_, [vector]) if name == "llvm.vector.reverse" => vector.lanes.iter().rev().cloned().collect(),
        (_, [first, ..]) if INTERLEAVES.contains(&name) => {
            (0..first.lanes.len()).flat_map(|at| inputs.iter().map(move |input| input.lanes[at].clone())).collect()
        }
        (_, [vector]) if DEINTERLEAVES.contains(&name) => {
            let strand = |start| vector.lanes.iter().skip(start).step_by(types.len()).cloned().collect::<Vec<_>>();
            return Some((0..types.len()).map(strand).collect())
                .filter(|_| vector.lanes.len() == types.len() * result.lane_count());
        }
        _ if keeps_lanes => {
            let step = Operation::new(reduction_step(inst)?, result);
            let mut lanes = all_lanes();
            let first = lanes.next()?;
            vec![lanes.try_fold(first, |so_far, lane| step.apply(&[&so_far, &lane], &[result; 2])?.pop())?]
        }
        _ => return None,
    };
    (lanes.len() == result.lane_count()).then(|| vec![lanes])
}

/// What a reduction does to each next lane. Going in order is right for the unordered ones too.
fn reduction_step(inst: InstRef) -> Option<Opcode> {
    let facts = inst.operation_facts();
    Some(facts.combiner).filter(|&step| step != Op::NONE && !facts.flags.has(OperationFlags::PREDICATED))
}
