//! Operations that work lane by lane, and reductions by them.

use super::step::Step;
use super::stop::{Run, Stop};
use super::value::{Lane, Value, hash_text, lane_bit, mix, signed, wrap};
use super::{float, integer};
use mirplug_abi::{Opcode as Op, Type};
use mirplug_ir::llvm_ir::DataLayout;

pub(super) struct Arithmetic<'a> {
    pub layout: &'a DataLayout,
    /// Whether the running instruction took one of several allowed results.
    pub made_a_choice: bool,
}

impl Arithmetic<'_> {
    /// `active` lists the lanes to compute; the others are poison.
    pub fn lane_wise(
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
                chosen |= lane_bit(at);
            }
        }
        self.made_a_choice = chose_before || chosen != 0;
        Ok(results.iter().zip(columns).map(|(&ty, lanes)| Value { chosen, ..Value::of(ty, lanes) }).collect())
    }

    fn one_lane(&mut self, step: &Step, operands: &[Lane], types: &[Type], results: &[Type]) -> Run<[Lane; 2]> {
        let width = |ty| self.layout.lane_bits(ty) as u32;
        let known = match (step.opcode, operands) {
            (Op::G_SELECT, &[condition, a, b]) => {
                return Ok([condition.and_then(|condition| if condition & 1 != 0 { a } else { b }), None]);
            }
            (Op::G_FREEZE, &[value]) => {
                self.made_a_choice |= value.is_none();
                return Ok([value.or(Some(0)), None]);
            }
            (Op::G_UDIV | Op::G_SDIV | Op::G_UREM | Op::G_SREM, [_, None | Some(0)]) => {
                return Err(Stop::Undefined("divides by zero or by poison"));
            }
            // Poison may be the least value.
            (Op::G_SDIV | Op::G_SREM, &[None, Some(divisor)]) if signed(divisor, types[1].size) == -1 => {
                return Err(Stop::Undefined("divides poison by -1"));
            }
            // What becomes of an address that does not fit is the target's choice.
            (Op::G_ADDRSPACE_CAST, &[Some(address)]) if wrap(address, width(results[0])) != address => {
                self.made_a_choice = true;
                return Ok([Some(address), None]);
            }
            (Op::G_PTR_ADD, &[Some(base), Some(offset)]) => {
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
            let hash = x
                .iter()
                .fold(mix(hash_text(step.intrinsic) ^ u64::from(step.opcode.0), step.detail as u64), |hash, &bits| {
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

    /// Combines lanes of type `ty` in order, as `step` does if it is a reduction.
    pub fn reduce(&mut self, step: &Step, lanes: impl IntoIterator<Item = Lane>, ty: Type) -> Run<Option<Value>> {
        let Some(opcode) = step.combiner else { return Ok(None) };
        let (step, mut lanes) = (Step { opcode, ..*step }, lanes.into_iter());
        let first = Value::of(ty, lanes.next());
        let combine = |so_far: Value, lane| {
            Ok(Value::of(ty, [self.one_lane(&step, &[so_far.lanes[0], lane], &[ty; 2], &[ty])?[0]]))
        };
        lanes.try_fold(first, combine).map(Some)
    }
}
