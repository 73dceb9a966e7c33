//! Operations that work lane by lane, and reductions by them.

use super::machine::Machine;
use super::seeds::{arbitrary_lane, hash_lane, hash_text, mix};
use super::step::Step;
use super::stop::{Run, Stop};
use super::value::{Lane, ObjectId, Trust, Value, signed, wrap};
use super::{float, integer, undef};
use mirplug_abi::{InstFlags, Opcode as Op, Type};
use smallvec::SmallVec;

/// The attributes under which a target may flush subnormal floats.
const DENORMAL_MODES: [&str; 3] = ["denormal-fp-math", "denormal-fp-math-f32", "denormal_fpenv"];

impl Machine<'_> {
    /// `active` lists the lanes to compute; the others are poison.
    pub fn lane_wise(
        &mut self,
        step: &Step,
        inputs: &[Value],
        results: &[Type],
        active: Option<&[bool]>,
    ) -> Run<Vec<Value>> {
        let types: SmallVec<[Type; 4]> = inputs.iter().map(|input| input.ty.element()).collect();
        let mut values = Vec::from_iter(results.iter().map(|&ty| Value::splat(ty, Lane::POISON)));
        for at in (0..results[0].lane_count()).filter(|&at| active.is_none_or(|active| active[at])) {
            let operands: SmallVec<[Lane; 4]> = inputs.iter().map(|input| input.lane(at)).collect();
            for (value, lane) in values.iter_mut().zip(self.one_lane(step, &operands, &types, results)?) {
                value.lanes[at] = lane.cut_to(self.memory.pointer_bits(value.ty));
            }
        }
        Ok(values)
    }

    pub fn one_lane(&mut self, step: &Step, operands: &[Lane], types: &[Type], results: &[Type]) -> Run<[Lane; 2]> {
        let (bits, result) = (types.first().map_or(0, |&ty| self.memory.pointer_bits(ty)), results[0].element());
        let alone = match (step.opcode, operands) {
            (Op::G_SELECT, &[condition, a, b]) => {
                let condition = self.fill(condition);
                let taken = if condition.bits & 1 != 0 { a } else { b };
                float::passed_on(taken, result, step.flags)
                    .poisoned_if(condition.is_poison)
                    .trusted_up_to(condition.trust)
            }
            (Op::G_FREEZE, &[value]) => self.fill(if value.is_poison { Lane::UNDEF.made_from(value) } else { value }),
            (Op::G_ANYEXT, &[value]) if !value.is_poison => {
                Lane { undef: value.undef | !wrap(u128::MAX, bits), ..value }
            }
            (Op::G_PTR_ADD, &[base, offset]) => {
                let offset = self.fill(offset);
                let base = base.poisoned_if(offset.is_poison).trusted_up_to(offset.trust);
                self.advance(result, base, &[(signed(offset.bits, types[1].size), 1)], step.flags)
            }
            (Op::G_ADDRSPACE_CAST, &[pointer]) => self.cast_address(types[0], pointer, result),
            _ => return self.arithmetic(step, operands, types, results),
        };
        Ok([alone, Lane::POISON])
    }

    pub fn fill(&mut self, lane: Lane) -> Lane {
        self.has_filled |= lane.undef != 0;
        lane.filled(self.filling)
    }

    fn arithmetic(&mut self, step: &Step, operands: &[Lane], types: &[Type], results: &[Type]) -> Run<[Lane; 2]> {
        if let (Op::G_UDIV | Op::G_SDIV | Op::G_UREM | Op::G_SREM, &[dividend, divisor]) = (step.opcode, operands) {
            self.check_division(step.opcode, dividend, divisor, types[1].size)?;
        }
        let sources = |operands: &[Lane]| operands.iter().fold(Lane::default(), |all, &lane| all.made_from(lane));
        if operands.is_empty() || results.len() > 2 {
            return Err(Stop::Unsupported("a lane-wise operation of this shape".into()));
        } else if operands.iter().any(|lane| lane.is_poison) {
            // One poison operand decides the result, however little the others are trusted.
            let trust = operands.iter().filter(|lane| lane.is_poison).map(|lane| lane.trust).min();
            return Ok([Lane::POISON.trusted_up_to(trust.unwrap_or_default()); 2]);
        }
        let (bits, result_bits) = (self.memory.pointer_bits(types[0]), self.memory.pointer_bits(results[0]));
        let exact = operands.iter().any(|lane| lane.undef != 0).then(|| undef::apply(step, operands, bits)).flatten();
        if let Some(lane) = exact {
            return Ok([lane.made_from(sources(operands)), Lane::POISON]);
        }
        let filled: SmallVec<[Lane; 4]> = operands.iter().map(|&lane| self.fill(lane)).collect();
        let x: SmallVec<[u128; 4]> = filled.iter().map(|lane| lane.bits).collect();
        let lanes = match integer::apply(step, &x, bits, result_bits)? {
            Some(numbers) => numbers.map(Lane::from),
            None => self.float_or_guess(step, &filled, types, results),
        };
        let [first, second] = lanes.map(|lane| lane.made_from(sources(&filled)));
        let first = match step.opcode {
            Op::G_PTRTOINT => self.memory.as_number(first),
            Op::G_INTTOPTR => self.memory.adopt(results[0], first),
            Op::G_ICMP if types[0].holds_pointers() => Lane { object: ObjectId::default(), ..first }
                .trusted_up_to(self.trust_in_order(step, types[0], &filled)),
            Op::G_ICMP => Lane { object: ObjectId::default(), ..first },
            _ => first,
        };
        Ok([first, second])
    }

    fn check_division(&mut self, opcode: Op, dividend: Lane, divisor: Lane, bits: u32) -> Run {
        if divisor.is_poison || divisor.bits == 0 {
            Err(Stop::Undefined("divides by zero, poison or undef"))
        } else if matches!(opcode, Op::G_SDIV | Op::G_SREM)
            && signed(divisor.bits | divisor.undef, bits) == -1
            && (dividend.is_poison || dividend.is_refined_by(Lane::of(1 << (bits - 1))))
        {
            Err(Stop::Undefined("overflows in a division"))
        } else {
            Ok(())
        }
    }

    fn float_or_guess(&self, step: &Step, operands: &[Lane], types: &[Type], results: &[Type]) -> [Lane; 2] {
        let x: SmallVec<[u128; 4]> = operands.iter().map(|lane| lane.bits).collect();
        let typed = || operands.iter().zip(types);
        let Some((numbers, mut trust)) = float::apply(step, &x, types, results) else {
            // An operation that is not modelled is some function of its lane. A pass may know which.
            let name = mix(hash_text(step.intrinsic) ^ u64::from(step.opcode.0), step.detail as u64);
            let name = types
                .iter()
                .chain(results)
                .fold(name, |all, ty| mix(all, u64::from(ty.size) << 8 | u64::from(ty.kind.0)));
            let hash = operands.iter().fold(name, hash_lane);
            let is_broken =
                typed().any(|(&lane, &ty)| ty.holds_floats() && float::passed_on(lane, ty, step.flags).is_poison);
            return [0, 1].map(|number| {
                let ty = results.get(number).unwrap_or(&results[0]).element();
                let guess = arbitrary_lane(ty, mix(hash, number as u64)).trusted_up_to(Trust::Guessed);
                let flags = if ty.holds_floats() { step.flags } else { InstFlags::NONE };
                if is_broken { Lane::POISON } else { float::passed_on(guess, ty, flags) }
            });
        };
        if matches!(step.opcode, Op::G_FCOPYSIGN | Op::G_IS_FPCLASS) && typed().any(|(lane, &ty)| lane.is_nan(ty)) {
            trust = trust.max(Trust::Chosen);
        }
        let has_subnormal = typed().any(|(lane, &ty)| float::is_subnormal(ty, lane.bits))
            || numbers[0].is_some_and(|bits| float::is_subnormal(results[0], bits));
        if has_subnormal && DENORMAL_MODES.iter().any(|mode| self.f.attribute(mode).is_some()) {
            trust = Trust::Guessed;
        }
        // A broken promise gives poison, whichever result the other flags would allow.
        numbers.map(|number| Lane::from(number).trusted_up_to(if number.is_some() { trust } else { Trust::Exact }))
    }

    /// Combines lanes of type `ty` in order, as `step` does if it is a reduction.
    pub fn reduce(&mut self, step: &Step, lanes: impl IntoIterator<Item = Lane>, ty: Type) -> Run<Option<Value>> {
        let Some(opcode) = step.combiner else { return Ok(None) };
        let is_unordered = matches!(step.opcode, Op::G_VECREDUCE_FADD | Op::G_VECREDUCE_FMUL);
        let flags = if is_unordered { step.flags | InstFlags::REASSOCIATE } else { step.flags };
        let (step, mut lanes) = (Step { opcode, flags, ..*step }, lanes.into_iter());
        let first = Value::of(ty, lanes.next());
        let combine = |so_far: Value, lane| {
            Ok(Value::of(ty, [self.one_lane(&step, &[so_far.lane(0), lane], &[ty; 2], &[ty])?[0]]))
        };
        lanes.try_fold(first, combine).map(Some)
    }
}
