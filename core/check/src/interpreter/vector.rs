//! Operations on whole values: lane by lane, across lanes, and under a mask.

use super::float;
use super::integer::{self, Step};
use super::machine::{Machine, Run, Stop};
use super::memory::{from_bits, to_bits};
use super::value::{Lane, Value, hash_text, mix, signed, width};
use mirplug_abi::{FloatPredicate, InstFlags, IntPredicate, Type};

/// The opcode that does what `llvm.vp.<name>` does in an active lane.
fn unpredicated(name: &str) -> String {
    let name = name.to_ascii_uppercase().replace(".SAT", "SAT").replace('.', "_");
    let floats = ["SQRT", "COPYSIGN", "MINNUM", "MAXNUM", "MINIMUM", "MAXIMUM", "CEIL", "FLOOR", "RINT", "NEARBYINT"];
    if floats.contains(&name.as_str()) { format!("F{name}") } else { name.replace("ROUNDTOZERO", "INTRINSIC_TRUNC") }
}

impl Machine<'_> {
    /// `active` lists the lanes to compute; the others are poison.
    pub(super) fn lane_wise(
        &mut self,
        step: &Step,
        inputs: &[Value],
        results: &[Type],
        active: Option<&[bool]>,
    ) -> Run<Vec<Value>> {
        let types: Vec<Type> = inputs.iter().map(|input| input.ty.element()).collect();
        let mut columns = vec![Vec::new(); results.len()];
        let (mut chosen, chose_before) = (0, std::mem::take(&mut self.made_a_choice));
        for at in 0..results[0].lane_count() {
            let operands: Vec<Lane> = inputs.iter().map(|input| input.lane(at)).collect();
            let lanes = if active.is_none_or(|active| active[at]) {
                self.one_lane(step, &operands, &types, results)?
            } else {
                [None; 2]
            };
            columns.iter_mut().zip(lanes).for_each(|(column, lane)| column.push(lane));
            if std::mem::take(&mut self.made_a_choice) || inputs.iter().any(|input| input.is_lane_chosen(at)) {
                chosen |= super::value::lane_bit(at);
            }
        }
        self.made_a_choice = chose_before || chosen != 0;
        Ok(results.iter().zip(columns).map(|(&ty, lanes)| Value { chosen, ..Value::of(ty, lanes) }).collect())
    }

    fn one_lane(&mut self, step: &Step, operands: &[Lane], types: &[Type], results: &[Type]) -> Run<[Lane; 2]> {
        let known = match (step.name, operands) {
            ("SELECT", &[condition, a, b]) => {
                return Ok([condition.and_then(|condition| if condition & 1 != 0 { a } else { b }), None]);
            }
            ("FREEZE", &[value]) => {
                self.made_a_choice |= value.is_none();
                return Ok([value.or(Some(0)), None]);
            }
            ("UDIV" | "SDIV" | "UREM" | "SREM", [_, None | Some(0)]) => {
                return Err(Stop::Undefined("divides by zero or by poison"));
            }
            ("PTR_ADD", &[Some(base), Some(offset)]) => {
                return Ok([Some(base.wrapping_add(signed(offset, types[1].size) as u128)), None]);
            }
            _ => operands.iter().copied().collect::<Option<Vec<u128>>>(),
        };
        let Some(x) = known.filter(|x| !x.is_empty() && results.len() <= 2) else { return Ok([None; 2]) };
        if let Some(lanes) = integer::apply(step, &x, width(types[0]), width(results[0]))? {
            return Ok(lanes);
        }
        // An operation that we do not know is some function of its lane. A pass may know which, so it proves nothing.
        let guess = || {
            let hash = x.iter().fold(mix(hash_text(step.name), step.detail as u64), |hash, &bits| {
                mix(hash, bits as u64 ^ (bits >> 64) as u64)
            });
            (
                [0, 1].map(|number| {
                    results.get(number).and_then(|ty| Value::seeded(ty.element(), mix(hash, number as u64)).lanes[0])
                }),
                true,
            )
        };
        let (lanes, is_one_of_several) = float::apply(step, &x, types, results).unwrap_or_else(guess);
        self.made_a_choice |= is_one_of_several;
        Ok(lanes)
    }

    fn reduce(&mut self, name: &str, flags: InstFlags, lanes: impl IntoIterator<Item = Lane>, ty: Type) -> Run<Value> {
        let name = match name.trim_start_matches("SEQ_") {
            name @ ("FMIN" | "FMAX") => format!("{name}NUM"),
            name => name.to_owned(),
        };
        let (step, mut lanes) = (Step { name: &name, flags, detail: 0 }, lanes.into_iter());
        let first = Value::of(ty, lanes.next());
        lanes.try_fold(first, |so_far, lane| {
            Ok(Value::of(ty, [self.one_lane(&step, &[so_far.lanes[0], lane], &[ty; 2], &[ty])?[0]]))
        })
    }

    /// `text` is a shuffle's mask or a comparison's metadata. `None` if the operation is not one of these.
    pub(super) fn across_lanes(
        &mut self,
        step: &Step,
        text: &str,
        inputs: &[Value],
        results: &[Type],
    ) -> Run<Option<Vec<Value>>> {
        if let Some(name) = step.name.strip_prefix("llvm.vp.") {
            return self.predicated(&Step { name, ..*step }, text, inputs, results);
        }
        let all = || inputs.iter().flat_map(|input| input.lanes.iter().copied());
        let ty = results.first().copied().unwrap_or_default();
        let position = |index: &Value| index.lanes[0].and_then(|at| usize::try_from(at).ok());
        let lanes: Vec<Lane> = match (step.name, inputs) {
            ("BUILD_VECTOR" | "BUILD_VECTOR_TRUNC" | "CONCAT_VECTORS", _) => all().collect(),
            ("SPLAT_VECTOR", [lane]) => vec![lane.lanes[0]; ty.lane_count()],
            ("STEP_VECTOR" | "llvm.stepvector", _) => {
                (0..ty.lane_count() as u128).map(|at| Some(at.wrapping_mul(step.detail.max(1) as u128))).collect()
            }
            ("BITCAST" | "MERGE_VALUES" | "UNMERGE_VALUES", _) => {
                let bits: Vec<_> = inputs.iter().flat_map(to_bits).collect();
                return Ok(Some(
                    results
                        .iter()
                        .zip(bits.chunks(bits.len().div_ceil(results.len()).max(1)))
                        .map(|(&ty, bits)| from_bits(ty, bits))
                        .collect(),
                ));
            }
            ("SHUFFLE_VECTOR", _) => text.split(',').map(|pick| all().nth(pick.trim().parse().ok()?)?).collect(),
            ("EXTRACT_VECTOR_ELT", [vector, index]) => vec![position(index).and_then(|at| *vector.lanes.get(at)?)],
            ("INSERT_VECTOR_ELT", [vector, lane, index]) => {
                let place = position(index).filter(|&at| at < vector.lanes.len());
                (0..vector.lanes.len()).map(|at| if at == place? { lane.lanes[0] } else { vector.lanes[at] }).collect()
            }
            ("VECTOR_COMPRESS", [values, mask, passthru]) => {
                let kept = values
                    .lanes
                    .iter()
                    .zip(Self::active(mask, None)?)
                    .filter(|(_, is_kept)| *is_kept)
                    .map(|(lane, _)| *lane);
                kept.map(Some)
                    .chain(std::iter::repeat(None))
                    .zip(&passthru.lanes)
                    .map(|(kept, other)| kept.unwrap_or(*other))
                    .collect()
            }
            ("llvm.vector.reverse", _) => all().rev().collect(),
            (name, _) if name.starts_with("llvm.vector.interleave") => {
                (0..ty.lane_count()).map(|at| inputs[at % inputs.len()].lane(at / inputs.len())).collect()
            }
            (name, _) if name.starts_with("llvm.vector.deinterleave") => {
                return Ok(Some(
                    (0..results.len()).map(|start| Value::of(ty, all().skip(start).step_by(results.len()))).collect(),
                ));
            }
            (name, _) if name.starts_with("VECREDUCE_") => {
                return Ok(Some(vec![self.reduce(&name["VECREDUCE_".len()..], step.flags, all(), ty)?]));
            }
            ("llvm.masked.load" | "llvm.masked.gather", [pointer, mask, passthru]) => {
                return self.masked_load(pointer, &Self::active(mask, None)?, passthru);
            }
            ("llvm.masked.store" | "llvm.masked.scatter", [value, pointer, mask]) => {
                return self.masked_store(value, pointer, &Self::active(mask, None)?);
            }
            _ => return Ok(None),
        };
        Ok(Some(vec![Value::of(ty, lanes)]))
    }

    fn active(mask: &Value, length: Option<&Value>) -> Run<Vec<bool>> {
        let count = mask.lanes.len() as u128;
        let length = length.map_or(Some(count), |length| length.lanes[0]).filter(|&length| length <= count);
        let length = length.ok_or(Stop::Undefined("has a vector length past the last lane"))?;
        let lanes = (0..)
            .zip(&mask.lanes)
            .map(|(at, lane)| if at < length { lane.map(|bit| bit & 1 != 0) } else { Some(false) });
        lanes.collect::<Option<_>>().ok_or(Stop::Undefined("has poison in a mask"))
    }

    fn predicated(&mut self, step: &Step, text: &str, inputs: &[Value], results: &[Type]) -> Run<Option<Vec<Value>>> {
        if let ("select" | "merge", [mask, a, b, length]) = (step.name, inputs) {
            let (within, chosen) =
                (Self::active(&Value::splat(mask.ty, Some(1)), Some(length))?, Self::active(mask, Some(length))?);
            let lane = |at: usize| {
                if chosen[at] { a.lanes[at] } else { b.lanes[at].filter(|_| within[at] || step.name == "merge") }
            };
            return Ok(Some(vec![Value::of(a.ty, (0..within.len()).map(lane))]));
        }
        let [arguments @ .., mask, length] = inputs else { return Ok(None) };
        let active = Self::active(mask, Some(length))?;
        let name = unpredicated(step.name);
        match (step.name, arguments) {
            ("load" | "gather", [pointer]) => self.masked_load(pointer, &active, &Value::splat(results[0], None)),
            ("store" | "scatter", [value, pointer]) => self.masked_store(value, pointer, &active),
            (_, [start, values]) if name.starts_with("REDUCE_") => {
                let lanes =
                    values.lanes.iter().zip(&active).filter(|(_, is_active)| **is_active).map(|(lane, _)| *lane);
                Ok(Some(vec![self.reduce(
                    &name["REDUCE_".len()..],
                    step.flags,
                    start.lanes.iter().copied().chain(lanes),
                    start.ty,
                )?]))
            }
            _ if results.first().is_some_and(|ty| ty.same_lanes(mask.ty)) && !step.name.starts_with("load") => {
                let predicate = text.split('"').nth(1).unwrap_or_default();
                let predicate = if name == "ICMP" {
                    IntPredicate::named(predicate).map(|found| found.0)
                } else {
                    FloatPredicate::named(predicate).map(|found| found.0)
                };
                let name = if name.starts_with("CT") && name != "CTPOP" && step.detail != 0 {
                    name + "_ZERO_UNDEF"
                } else {
                    name
                };
                self.lane_wise(
                    &Step { name: &name, detail: predicate.map_or(step.detail, i64::from), ..*step },
                    arguments,
                    results,
                    Some(&active),
                )
                .map(Some)
            }
            _ => Ok(None),
        }
    }

    fn lane_address(pointer: &Value, at: usize, lane: Type) -> Run<u64> {
        let distance = if pointer.ty.is_vector() { 0 } else { at as u64 * u64::from(width(lane).div_ceil(8)) };
        Self::address(pointer.lane(at)).map(|address| address.wrapping_add(distance))
    }

    fn masked_load(&mut self, pointer: &Value, active: &[bool], passthru: &Value) -> Run<Option<Vec<Value>>> {
        let mut result = passthru.clone();
        for at in (0..active.len()).filter(|&at| active[at]) {
            result.lanes[at] =
                self.memory.load(result.ty.element(), Self::lane_address(pointer, at, result.ty)?).lanes[0];
        }
        Ok(Some(vec![result]))
    }

    fn masked_store(&mut self, value: &Value, pointer: &Value, active: &[bool]) -> Run<Option<Vec<Value>>> {
        for at in (0..active.len()).filter(|&at| active[at]) {
            self.memory
                .store(&Value::of(value.ty.element(), [value.lanes[at]]), Self::lane_address(pointer, at, value.ty)?);
        }
        Ok(Some(Vec::new()))
    }
}
