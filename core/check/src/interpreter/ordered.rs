//! Volatile and atomic accesses, and fences. Other threads may read memory at a release, and write it at an acquire.

use super::effects::{Effects, May};
use super::events::{Action, Standing};
use super::machine::Machine;
use super::memory::Place;
use super::objects::Kind;
use super::seeds::byte_at;
use super::step::Step;
use super::stop::Run;
use super::value::{Lane, Value};
use mirplug_abi::{Inst, MemoryAccess, MemoryFlags, Namespace, Opcode as Op, Ordering, Type};

fn effects_of(ordering: Ordering) -> Effects {
    Effects::on_shared(match ordering {
        Ordering::ACQUIRE => May::WRITE,
        Ordering::RELEASE => May::READ,
        Ordering::ACQ_REL | Ordering::SEQ_CST => May::ACCESS,
        _ => May::NOTHING,
    })
}

/// What an `atomicrmw` does to the old value and its operand, where an opcode says that.
fn combiner(opcode: Op) -> Op {
    match opcode {
        Op::G_ATOMICRMW_ADD => Op::G_ADD,
        Op::G_ATOMICRMW_SUB => Op::G_SUB,
        Op::G_ATOMICRMW_AND => Op::G_AND,
        Op::G_ATOMICRMW_OR => Op::G_OR,
        Op::G_ATOMICRMW_XOR => Op::G_XOR,
        Op::G_ATOMICRMW_MAX => Op::G_SMAX,
        Op::G_ATOMICRMW_MIN => Op::G_SMIN,
        Op::G_ATOMICRMW_UMAX => Op::G_UMAX,
        Op::G_ATOMICRMW_UMIN => Op::G_UMIN,
        Op::G_ATOMICRMW_FADD => Op::G_FADD,
        Op::G_ATOMICRMW_FSUB => Op::G_FSUB,
        other => other,
    }
}

impl Machine<'_> {
    pub fn fence(&mut self, ordering: Ordering, scope: &str) -> Run {
        let action = Action::new("fence".into(), Standing::Required, effects_of(ordering));
        self.happen(
            Action { orderings: [ordering, Ordering::NOT_ATOMIC], scope: scope.into(), ..action }.into(),
            Vec::new(),
        )
    }

    /// Makes an event of an access that is about to happen, unless it is a plain one.
    pub fn announce(&mut self, operation: &str, access: &MemoryAccess, place: Place, values: Vec<Value>) -> Run {
        if access.is_simple() {
            return Ok(());
        }
        let (is_volatile, is_store) = (access.flags.has(MemoryFlags::VOLATILE), operation == "store");
        self.memory.captured();
        let object = self.memory.object(place.object);
        let is_contended = object.is_captured && object.kind != Kind::Constant;
        // An atomic access may go if no other thread can tell, and an exchange may have a cheaper form.
        let is_relaxed_load = operation == "load" && access.ordering.0 <= Ordering::MONOTONIC.0;
        let is_required = is_volatile || (is_contended && !is_relaxed_load && access.ordering != Ordering::UNORDERED);
        let standing = if is_required { Standing::Required } else { Standing::Replaceable };
        let manner = if is_volatile { "volatile" } else { "atomic" };
        let what = format!("{manner} {operation} of {} bytes", place.size);
        let action = Action {
            orderings: [access.ordering, access.failure_ordering],
            scope: self.f.text(access.scope).into(),
            ..Action::new(what, standing, effects_of(access.ordering))
        };
        let mut rng = self.seeds.rng("race", self.events.len() as u64);
        self.expose(&Vec::from_iter(values.iter().flat_map(|value| &value.lanes).map(|lane| lane.object)));
        self.happen(action.into(), values)?;
        // Without this, a loop that waits for another thread would never end.
        if is_contended && !is_store && rng.bool() {
            let (seed, contents) = (rng.u64(..), &mut self.memory.object_mut(place.object).contents);
            (0..place.size).for_each(|at| contents.set_byte(place.offset.wrapping_add(at), byte_at(seed, at)));
        }
        Ok(())
    }

    /// `atomicrmw` and `cmpxchg`.
    pub fn exchange(&mut self, inst: Inst, step: &Step, inputs: &[Value], types: &[Type]) -> Run<Vec<Value>> {
        let (f, pointer, ty) = (self.f, &inputs[0], types[0]);
        let access = f.accesses(inst).first().copied().unwrap_or_default();
        let place =
            self.memory.place(pointer.ty, pointer.lane(0), 0, self.memory.size_of(ty), self.alignment(&access))?;
        self.announce(f.name_of(Namespace::OPCODE, step.opcode.0), &access, place, inputs.to_vec())?;
        let old = self.memory.load(ty, place);
        let (new, succeeds) = match &inputs[1..] {
            [expected, new] => {
                let [a, b] = [&old, expected].map(|it| self.memory.decide(it.lane(0), "compares poison or undef"));
                // The only flag that LLVM IR has here is `weak`.
                let may_fail = f.is_from_ir() && access.target_flags.get().is_some();
                let succeeds = a? == b? && !(may_fail && self.seeds.rng("weak", self.events.len() as u64).bool());
                (if succeeds { new.clone() } else { old.clone() }, succeeds)
            }
            [new] if step.opcode == Op::G_ATOMICRMW_XCHG => (new.clone(), true),
            operands => {
                let step = Step { opcode: combiner(step.opcode), ..*step };
                (self.lane_wise(&step, &[std::slice::from_ref(&old), operands].concat(), &[ty], None)?.remove(0), true)
            }
        };
        self.memory.store(&new, place)?;
        let success = types.get(1).map(|&ty| Value::splat(ty, Lane::of(succeeds.into())));
        Ok([old].into_iter().chain(success).collect())
    }
}
