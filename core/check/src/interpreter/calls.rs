//! Stands in for a callee, or for an instruction that is not modelled.

use super::effects::{Effects, May};
use super::events::{Action, Standing};
use super::machine::Machine;
use super::objects::Kind;
use super::seeds::{arbitrary_lane, hash_lane, hash_text, mix};
use super::stop::{Run, Stop};
use super::value::{Trust, Value, least_trust};
use mirplug_abi::{Inst, Opcode as Op, OperandKind, TailKind, Type};

impl Machine<'_> {
    pub fn call(&mut self, inst: Inst, mut inputs: Vec<Value>, types: &[Type]) -> Run<Vec<Value>> {
        let (callee, notes) = (self.program.callee(inst), self.program.notes(inst));
        let types = Vec::from_iter(types.iter().map(|&ty| if ty.is_none() { Type::scalar(128) } else { ty }));
        self.last_invoked = inst;
        if callee.action.is_indirect {
            self.memory.place(inputs[0].ty, inputs[0].lane(0), 0, 0, 1)?;
        }
        for &operand in self.f.operands(inst).iter().filter(|operand| operand.is_frame_index()) {
            let slot = self.frame_object(operand)?;
            self.memory.object_mut(slot.object).is_captured = true;
        }
        let with = |key: &str| {
            notes.attributes.iter().filter(|(it, _)| it.key == key).map(|(_, at)| at.clone()).collect::<Vec<_>>()
        };
        // The callee gets a copy, so any other pointer to the same bytes would do.
        for input in with("byval").into_iter().flatten() {
            inputs[input] = inputs[input].clone().trusted_up_to(Trust::Chosen);
        }
        let returned = with("returned").into_iter().flatten().next().map(|input| inputs[input].clone());
        // A call that only lacks the original's attributes is of the same callee.
        let is_droppable = callee.is_droppable
            || (self.original.is_some()
                && self.seeds.world.droppable_callees.contains(&callee.action.what)
                && self.counterpart(&callee.action).is_none());
        let results =
            if is_droppable { self.pure_call(inst, &inputs, &types) } else { self.real_call(inst, inputs, &types)? };
        if self.f.operands(inst).iter().any(|operand| operand.kind == OperandKind::REGISTER_MASK) {
            self.forget_physical_registers();
        }
        Ok(returned.filter(|value| types == [value.ty]).map_or(results, |value| vec![value]))
    }

    /// Its results are some function of what it is given, which a pass may know.
    fn pure_call(&mut self, inst: Inst, inputs: &[Value], types: &[Type]) -> Vec<Value> {
        let (callee, promises) = (self.program.callee(inst), &self.program.notes(inst).of_results);
        let action = &callee.action;
        let name = action
            .passing
            .iter()
            .chain(&action.traits)
            .fold(hash_text(&action.what), |all, it| mix(all, hash_text(it)));
        // Slots that it reads get their addresses first.
        let reached = self.reach(&action.effects, inputs);
        let given = inputs.iter().flat_map(|input| &input.lanes).fold(name, hash_lane);
        let read = reached.iter().filter(|(_, may)| may.has(May::READ)).map(|&(id, _)| self.memory.object(id));
        let mut hash = read.fold(given, |hash, object| hash ^ mix(object.base, object.contents.digest()));
        if action.effects.hidden.has(May::READ) {
            hash = mix(hash, self.events.len() as u64);
        }
        if !callee.is_speculatable {
            self.reliances.insert((format!("{} on these values", action.what).into(), given));
        }
        let trust = if action.standing == Standing::Opaque { Trust::Guessed } else { Trust::Chosen };
        let result = |(number, &ty): (u64, &Type)| {
            let lanes = (0..ty.lane_count() as u64)
                .map(|at| arbitrary_lane(ty, mix(mix(self.seeds.seed, hash), number << 32 | at)));
            Value::of(ty, lanes.map(|lane| promises.fit(lane, ty))).trusted_up_to(trust.max(least_trust(inputs)))
        };
        (0..).zip(types).map(result).collect()
    }

    fn real_call(&mut self, inst: Inst, inputs: Vec<Value>, types: &[Type]) -> Run<Vec<Value>> {
        let (action, notes) = (&self.program.callee(inst).action, self.program.notes(inst));
        let (counterpart, number) = (self.counterpart(action), self.events.len());
        self.happen(action.clone(), inputs)?;
        let sees_slot = self.events[number].seen.iter().any(|object| object.kind == Kind::Slot);
        if notes.tail == TailKind::TAIL && sees_slot {
            self.reliances.insert(("`tail` on a call that can reach a slot".into(), number as u64));
        }
        let (control, mut rng) =
            (counterpart.map_or(action, |it| &it.action).effects.control, self.seeds.rng("call", number as u64));
        // An exception that leaves the function shows nothing that the event has not.
        let unwinds = control.has(May::UNWIND) && (rng.u8(..4) == 0 || !control.has(May::RETURN));
        self.is_unwinding = unwinds && self.f.inst(inst).opcode == Op::G_INVOKE;
        if !control.has(May::RETURN) && !self.is_unwinding {
            return Err(Stop::Unreachable);
        }
        let trust = if action.standing == Standing::Opaque { Trust::Guessed } else { Trust::Exact };
        let results = match counterpart.map(|event| &event.results) {
            Some(same) if same.iter().map(|value| value.ty).eq(types.iter().copied()) => same.clone(),
            _ => {
                types.iter().map(|&ty| self.seeds.value(ty, &notes.of_results, &mut rng).trusted_up_to(trust)).collect()
            }
        };
        self.events[number].results = results.clone();
        Ok(results)
    }

    /// Its clauses say which exceptions come here, so another list is a doubt.
    pub fn landing_pad(&mut self, inst: Inst, caught: Vec<Value>, types: &[Type]) -> Run<Vec<Value>> {
        let what = self.program.callee(inst).action.what.clone();
        self.happen(Action::new(what, Standing::Opaque, Effects::on_shared(May::NOTHING)).into(), caught)?;
        self.answer(types, false)
    }

    /// The value of a landing pad, or an invoke's result that is defined in the block after it.
    pub fn answer(&mut self, types: &[Type], is_result: bool) -> Run<Vec<Value>> {
        let none = Default::default();
        let promises = if is_result { &self.program.notes(self.last_invoked).of_results } else { &none };
        let mut rng = self.seeds.rng("answer", self.events.len() as u64);
        // Which values are drawn must not depend on promises, since the other version may have dropped them.
        let values = Vec::from_iter(types.iter().map(|&ty| self.seeds.value(ty, &none, &mut rng)));
        values.into_iter().map(|value| self.hold_to(promises, value)).collect()
    }
}
