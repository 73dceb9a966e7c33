//! Operations that move lanes or bits.

use super::bits::Packing;
use super::machine::Machine;
use super::step::Step;
use super::stop::{Run, Stop};
use super::value::{Lane, Value};
use mirplug_abi::{Opcode as Op, Type};

impl Machine<'_> {
    /// `None` if the operation is not one of these.
    pub fn rearrange(&mut self, step: &Step, inputs: &[Value], results: &[Type]) -> Run<Option<Vec<Value>>> {
        let all = || inputs.iter().flat_map(|input| input.lanes.iter().copied());
        let (ty, layout) = (results.first().copied().unwrap_or_default(), self.f.layout());
        // Machine IR has no word for poison.
        let unpicked = if self.f.is_from_ir() { Lane::POISON } else { Lane::UNDEF };
        let lanes: Vec<Lane> = match (step.opcode, step.intrinsic, inputs) {
            (Op::G_BUILD_VECTOR | Op::G_BUILD_VECTOR_TRUNC | Op::G_CONCAT_VECTORS, ..) => all().collect(),
            (Op::G_SPLAT_VECTOR, _, [lane]) => vec![lane.lane(0); ty.lane_count()],
            (Op::G_STEP_VECTOR, ..) | (_, "llvm.stepvector", _) => {
                (0..ty.lane_count() as u128).map(|at| Lane::of(at.wrapping_mul(step.detail.max(1) as u128))).collect()
            }
            (Op::G_BITCAST, ..) => return Ok(Some(repack(Packing::in_memory(layout), inputs, results))),
            (Op::G_MERGE_VALUES | Op::G_UNMERGE_VALUES, _, [first, ..]) => {
                if first.ty.element() == ty.element() {
                    let part =
                        |number: usize| Value::of(ty, all().skip(number * ty.lane_count()).take(ty.lane_count()));
                    return Ok(Some((0..results.len()).map(part).collect()));
                } else if (first.ty.is_vector() || ty.is_vector()) && layout.is_big_endian {
                    return Err(Stop::Unsupported("parts of big-endian lanes".into()));
                }
                return Ok(Some(repack(Packing::in_register(layout), inputs, results)));
            }
            (Op::G_SHUFFLE_VECTOR, ..) => step
                .shuffle_mask
                .iter()
                .map(|&pick| pick.try_into().ok().and_then(|at| all().nth(at)).unwrap_or(unpicked))
                .collect(),
            (Op::G_EXTRACT_VECTOR_ELT, _, [vector, index]) => {
                let (place, index) = self.lane_index(index, vector);
                vec![place.map_or(Lane::POISON, |at| vector.lanes[at]).trusted_up_to(index.trust)]
            }
            (Op::G_INSERT_VECTOR_ELT, _, [vector, lane, index]) => {
                let (place, index) = self.lane_index(index, vector);
                let own = |at| if Some(at) == place { lane.lane(0) } else { vector.lanes[at] };
                (0..vector.lanes.len())
                    .map(|at| own(at).poisoned_if(place.is_none()).trusted_up_to(index.trust))
                    .collect()
            }
            (Op::G_VECTOR_COMPRESS, _, [values, mask, passthru]) => {
                let kept = values.lanes.iter().zip(self.active_lanes(mask, None)?).filter(|(_, is_kept)| *is_kept);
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

    /// The lane that an index picks, if any. One that may be past the end is.
    fn lane_index(&mut self, index: &Value, vector: &Value) -> (Option<usize>, Lane) {
        let within = |bits| usize::try_from(bits).ok().filter(|&at| at < vector.lanes.len());
        let lane = index.lane(0);
        if lane.is_poison || within(lane.bits | lane.undef).is_none() {
            return (None, lane);
        }
        let filled = self.fill(lane);
        (within(filled.bits), filled)
    }
}

fn repack(packing: Packing, inputs: &[Value], results: &[Type]) -> Vec<Value> {
    let bits = packing.pack(inputs);
    results.iter().enumerate().map(|(number, &ty)| packing.unpack(ty, &bits, number * packing.size_of(ty))).collect()
}
