//! Operations that move lanes or bits.

use super::bits::Packing;
use super::masked::active_lanes;
use super::step::Step;
use super::stop::{Run, Stop};
use super::value::{Lane, Value};
use mirplug_abi::{Opcode as Op, Type};
use mirplug_ir::llvm_ir::DataLayout;

/// `None` if the operation is not one of these.
pub(super) fn apply(step: &Step, inputs: &[Value], results: &[Type], layout: &DataLayout) -> Run<Option<Vec<Value>>> {
    let all = || inputs.iter().flat_map(|input| input.lanes.iter().copied());
    let ty = results.first().copied().unwrap_or_default();
    let position = |index: &Value| index.lanes[0].and_then(|at| usize::try_from(at).ok());
    let lanes: Vec<Lane> = match (step.opcode, step.intrinsic, inputs) {
        (Op::G_BUILD_VECTOR | Op::G_BUILD_VECTOR_TRUNC | Op::G_CONCAT_VECTORS, ..) => all().collect(),
        (Op::G_SPLAT_VECTOR, _, [lane]) => vec![lane.lanes[0]; ty.lane_count()],
        (Op::G_STEP_VECTOR, ..) | (_, "llvm.stepvector", _) => {
            (0..ty.lane_count() as u128).map(|at| Some(at.wrapping_mul(step.detail.max(1) as u128))).collect()
        }
        (Op::G_BITCAST, ..) => return Ok(Some(repack(Packing::in_memory(layout), inputs, results))),
        (Op::G_MERGE_VALUES | Op::G_UNMERGE_VALUES, _, [first, ..]) => {
            let recuts_lanes = (first.ty.is_vector() || ty.is_vector()) && first.ty.element() != ty.element();
            if recuts_lanes && layout.is_big_endian {
                return Err(Stop::Unsupported("order for the parts of big-endian lanes".into()));
            }
            return Ok(Some(repack(Packing::in_register(layout), inputs, results)));
        }
        (Op::G_SHUFFLE_VECTOR, ..) => step.shuffle_mask.iter().map(|&pick| all().nth(pick.try_into().ok()?)?).collect(),
        (Op::G_EXTRACT_VECTOR_ELT, _, [vector, index]) => vec![position(index).and_then(|at| *vector.lanes.get(at)?)],
        (Op::G_INSERT_VECTOR_ELT, _, [vector, lane, index]) => {
            let place = position(index).filter(|&at| at < vector.lanes.len());
            (0..vector.lanes.len()).map(|at| if at == place? { lane.lanes[0] } else { vector.lanes[at] }).collect()
        }
        (Op::G_VECTOR_COMPRESS, _, [values, mask, passthru]) => {
            let kept = values.lanes.iter().zip(active_lanes(mask, None)?).filter(|(_, is_kept)| *is_kept);
            let kept: Vec<Lane> = kept.map(|(lane, _)| *lane).collect();
            kept.iter().chain(&passthru.lanes[kept.len()..]).copied().collect()
        }
        (_, "llvm.vector.reverse", _) => all().rev().collect(),
        (_, "llvm.vector.interleave2" | "llvm.vector.interleave3" | "llvm.vector.interleave4", _) => {
            (0..ty.lane_count()).map(|at| inputs[at % inputs.len()].lane(at / inputs.len())).collect()
        }
        (_, "llvm.vector.deinterleave2" | "llvm.vector.deinterleave3" | "llvm.vector.deinterleave4", _) => {
            let strand = |start| Value::of(ty, all().skip(start).step_by(results.len()));
            return Ok(Some((0..results.len()).map(strand).collect()));
        }
        _ => return Ok(None),
    };
    Ok(Some(vec![Value::of(ty, lanes)]))
}

fn repack(packing: Packing, inputs: &[Value], results: &[Type]) -> Vec<Value> {
    let bits: Vec<_> = inputs.iter().flat_map(|input| packing.pack(input)).collect();
    let parts = bits.chunks(bits.len().div_ceil(results.len()).max(1));
    results.iter().zip(parts).map(|(&ty, bits)| packing.unpack(ty, bits)).collect()
}
