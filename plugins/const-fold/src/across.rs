//! The operations that move or combine lanes, each by its own rule.

use crate::constant::{Lane, Value};
use crate::lane::Operation;
use mirplug_sdk::Opcode as Op;
use mirplug_sdk::prelude::*;
use num_traits::ToPrimitive;

/// The lanes of each result.
pub(crate) fn evaluate(inst: InstRef, inputs: &[Value], types: &[Type]) -> Option<Vec<Vec<Lane>>> {
    let result = *types.first()?;
    let all_lanes = || inputs.iter().flat_map(|input| &input.lanes).cloned();
    let position = |index: &Value| index.lanes[0].bits()?.to_usize();
    let keeps_lanes = inputs.first().is_some_and(|first| first.ty.element() == result.element());
    let name = inst.intrinsic().and_then(|name| name.strip_prefix("llvm.vector.")).unwrap_or_default();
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
            all_lanes().map(|lane| if let Lane::Bits(bits, _) = lane { Lane::Bits(bits, None) } else { lane }).collect()
        }
        (_, [vector]) if name == "reverse" => vector.lanes.iter().rev().cloned().collect(),
        (_, [first, ..]) if name.starts_with("interleave") => {
            (0..first.lanes.len()).flat_map(|at| inputs.iter().map(move |input| input.lanes[at].clone())).collect()
        }
        (_, [vector]) if name.starts_with("deinterleave") => {
            let strand = |start| vector.lanes.iter().skip(start).step_by(types.len()).cloned().collect::<Vec<_>>();
            return Some((0..types.len()).map(strand).collect())
                .filter(|_| vector.lanes.len() == types.len() * result.lane_count());
        }
        (opcode, _) if keeps_lanes => {
            let step = Operation::new(reduction_step(opcode)?, result);
            let mut lanes = all_lanes();
            let first = lanes.next()?;
            vec![lanes.try_fold(first, |so_far, lane| step.apply(&[&so_far, &lane], &[result; 2])?.pop())?]
        }
        _ => return None,
    };
    (lanes.len() == result.lane_count()).then(|| vec![lanes])
}

/// What a reduction does to each next lane. Going in order is right for the unordered ones too.
fn reduction_step(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        Op::G_VECREDUCE_ADD => Op::G_ADD,
        Op::G_VECREDUCE_MUL => Op::G_MUL,
        Op::G_VECREDUCE_AND => Op::G_AND,
        Op::G_VECREDUCE_OR => Op::G_OR,
        Op::G_VECREDUCE_XOR => Op::G_XOR,
        Op::G_VECREDUCE_SMAX => Op::G_SMAX,
        Op::G_VECREDUCE_SMIN => Op::G_SMIN,
        Op::G_VECREDUCE_UMAX => Op::G_UMAX,
        Op::G_VECREDUCE_UMIN => Op::G_UMIN,
        Op::G_VECREDUCE_FADD | Op::G_VECREDUCE_SEQ_FADD => Op::G_FADD,
        Op::G_VECREDUCE_FMUL | Op::G_VECREDUCE_SEQ_FMUL => Op::G_FMUL,
        Op::G_VECREDUCE_FMAX => Op::G_FMAXNUM,
        Op::G_VECREDUCE_FMIN => Op::G_FMINNUM,
        Op::G_VECREDUCE_FMAXIMUM => Op::G_FMAXIMUM,
        Op::G_VECREDUCE_FMINIMUM => Op::G_FMINIMUM,
        _ => return None,
    })
}
