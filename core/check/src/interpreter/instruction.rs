//! Runs one instruction that is no branch, and holds it to its promises.

use super::float;
use super::machine::Machine;
use super::objects::Kind;
use super::program::Notes;
use super::step::Step;
use super::stop::Run;
use super::value::{Lane, Trust, Value, least_trust};
use mirplug_abi::{Inst, InstFlags, Opcode as Op, Operand, Properties, Reg, Type};
use mirplug_ir::Syntax;
use mirplug_ir::llvm_ir::Construct;

impl Machine<'_> {
    pub fn inputs_of(&mut self, inst: Inst) -> Vec<Value> {
        let (f, operands) = (self.f, self.f.operands(inst));
        let hint = if f.inst(inst).opcode == Op::COPY { f.type_of(operands[0]) } else { Type::NONE };
        let inputs = operands.iter().filter(|operand| operand.is_use() && operand.id != 0);
        let inputs = Vec::from_iter(inputs.map(|&input| self.read(input, hint)));
        self.at_stake = least_trust(&inputs);
        inputs
    }

    pub fn instruction(&mut self, inst: Inst) -> Run {
        let (f, notes) = (self.f, self.program.notes(inst));
        let results = || f.operands(inst).iter().copied().filter(|operand| operand.is_def());
        let types: Vec<Type> = results().map(|result| f.type_of(result)).collect();
        if f.target().opcodes_with("call-frame")(f.inst(inst).opcode) {
            self.reliances.insert((self.program.callee(inst).action.what.as_str().into(), self.events.len() as u64));
            return Ok(());
        }
        let call_flags = if f.inst(inst).opcode == Op::G_CALL { f.inst(inst).flags } else { InstFlags::NONE };
        let mut inputs = self.inputs_of(inst);
        for (input, promises) in inputs.iter_mut().zip(&notes.of_inputs) {
            *input = self.hold_to(promises, std::mem::take(input))?;
        }
        let breaks_flags = |value: &Value| {
            value.ty.holds_floats()
                && value.lanes.iter().any(|&it| !it.is_poison && float::passed_on(it, value.ty, call_flags).is_poison)
        };
        let is_poisoned = inputs.iter().any(breaks_flags);

        self.memory.visited.clear();
        let event_count = self.events.len();
        let values = self.evaluate(inst, notes, inputs, &types)?;
        self.rely_on(notes, event_count);
        if self.is_unwinding {
            return Ok(());
        }
        // The original may have been taken at its word, that these bytes never change.
        let trust = if notes.is_invariant && !self.events.is_empty() { Trust::Chosen } else { Trust::Exact };
        let is_call = f.opcode_info(inst).properties.has(Properties::CALL);
        let is_put_back = |result: &Operand| is_call && self.program.stack_pointers.contains(&Reg(result.id));
        for (result, value) in Vec::from_iter(results().zip(values).filter(|(result, _)| !is_put_back(result))) {
            let (ty, value) = (value.ty, value.trusted_up_to(trust));
            let flagged = |lane| {
                if ty.holds_floats() { float::passed_on(lane, ty, call_flags).poisoned_if(is_poisoned) } else { lane }
            };
            let value = self.hold_to(&notes.of_results, value.map(flagged))?;
            self.write(result, value);
        }
        Ok(())
    }

    /// Notes the promises that cannot be tried, each about the bytes that were accessed, or else about the event.
    fn rely_on(&mut self, notes: &Notes, event_count: usize) {
        self.restricts_aliasing |= notes.restricts_aliasing || notes.is_invariant;
        for promise in &notes.reliances {
            if self.memory.visited.is_empty() {
                let subject = if self.events.len() > event_count { event_count as u64 } else { u64::MAX };
                self.reliances.insert((promise.clone(), subject));
            }
            for place in &self.memory.visited {
                let object = self.memory.object(place.object);
                let start = if object.kind == Kind::Slot { 0 } else { object.base }.wrapping_add(place.offset);
                self.reliances.extend((0..place.size).map(|at| (promise.clone(), start.wrapping_add(at))));
            }
        }
    }

    fn evaluate(&mut self, inst: Inst, notes: &Notes, inputs: Vec<Value>, types: &[Type]) -> Run<Vec<Value>> {
        let (f, operands) = (self.f, self.f.operands(inst));
        let step = Step::of(f, inst, self.program.operations);
        if let Some(builtin) = notes.builtin {
            return self.builtin(inst, builtin, &inputs);
        }
        match f.construct_of(inst).map(|(construct, _)| construct) {
            Some(
                &Construct::Load { ty, align, is_volatile, .. } | &Construct::Store { ty, align, is_volatile, .. },
            ) => {
                return self.aggregate_access(ty, align, is_volatile, &inputs, types);
            }
            Some(&Construct::Fence { ordering, scope }) => return self.fence(ordering, f.text(scope)).map(|()| inputs),
            Some(Construct::InvokeResult(_)) => return self.answer(types, true),
            Some(Construct::LandingPad { .. }) => return self.landing_pad(inst, inputs, types),
            _ => {}
        }
        let is_update = self.program.operations.of_opcode(step.opcode).is_some_and(|row| row.syntax == Syntax::Atomic);
        Ok(match f.inst(inst).opcode {
            Op::COPY if !inputs.is_empty() => inputs,
            Op::G_POISON if f.is_from_ir() => vec![Value::splat(types[0], Lane::POISON)],
            // Machine IR writes both alike.
            Op::G_IMPLICIT_DEF | Op::G_POISON => vec![Value::splat(types[0], Lane::UNDEF)],
            Op::G_CONSTANT
            | Op::G_FCONSTANT
            | Op::G_GLOBAL_VALUE
            | Op::G_CONSTANT_EXPR
            | Op::G_FRAME_INDEX
            | Op::G_CONSTANT_POOL => vec![self.literal(operands[1], types[0])?],
            Op::G_ARGUMENTS => self.arguments(inst, types)?,
            Op::G_ALLOCA => vec![Value::splat(types[0], self.alloca(inst, inputs.first())?)],
            Op::G_ELEMENT_PTR => vec![self.element_pointer(&step, operands[1], &inputs, types[0])?],
            Op::G_LOAD | Op::G_SEXTLOAD | Op::G_ZEXTLOAD | Op::G_STORE => self.access(inst, &inputs, types)?,
            Op::G_ATOMIC_CMPXCHG | Op::G_ATOMIC_CMPXCHG_WITH_SUCCESS => self.exchange(inst, &step, &inputs, types)?,
            _ if is_update => self.exchange(inst, &step, &inputs, types)?,
            _ if step.is_lane_wise && !step.is_predicated => self.lane_wise(&step, &inputs, types, None)?,
            _ => match self.across_lanes(&step, &inputs, types)? {
                Some(values) => values,
                None => self.call(inst, inputs, types)?,
            },
        })
    }

    /// `None` if the operation is not modelled.
    fn across_lanes(&mut self, step: &Step, inputs: &[Value], results: &[Type]) -> Run<Option<Vec<Value>>> {
        if step.is_predicated {
            self.predicated(step, inputs, results)
        } else if step.combiner.is_some() {
            let lanes = inputs.iter().flat_map(|input| input.lanes.iter().copied());
            Ok(self.reduce(step, lanes, results[0])?.map(|value| vec![value]))
        } else if let Some(values) = self.masked(step, inputs)? {
            Ok(Some(values))
        } else {
            self.rearrange(step, inputs, results)
        }
    }
}
