//! What can be seen of a run.

use super::effects::{Effects, May};
use super::footprint::Footprint;
use super::machine::Machine;
use super::objects::{Kind, Object};
use super::seeds::mix;
use super::stop::{Run, Stop};
use super::value::{ObjectId, Trust, Value};
use hashbrown::HashMap;
use mirplug_abi::{Ordering, Reg};
use std::collections::BTreeSet;
use std::rc::Rc;

/// How many events of a run that never ends are compared.
const EVENTS_OF_ENDLESS_RUN: usize = 16;

/// How much of what an event means is modelled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    /// It must happen, with its values.
    Required,
    /// Its values count, but LLVM may know a way to do without it.
    Replaceable,
    /// Nothing is known of it but that it is the same if it looks the same.
    Opaque,
}

/// What an event is, apart from its values.
#[derive(Clone)]
pub(super) struct Action {
    /// Two events are counterparts only if this is equal.
    pub what: String,
    pub standing: Standing,
    /// Whether it calls whatever its first value points to.
    pub is_indirect: bool,
    pub effects: Effects,
    /// On success, and on failure.
    pub orderings: [Ordering; 2],
    /// Empty for the whole system.
    pub scope: String,
    /// How its values are passed.
    pub passing: BTreeSet<String>,
    /// What else it says, which is not modelled.
    pub traits: BTreeSet<String>,
}

impl Action {
    pub fn new(what: String, standing: Standing, effects: Effects) -> Self {
        let (orderings, scope, passing, traits) = Default::default();
        Self { what, standing, is_indirect: false, effects, orderings, scope, passing, traits }
    }
}

pub(super) struct Event {
    pub action: Rc<Action>,
    pub values: Vec<Value>,
    /// The objects that could be read then.
    pub seen: Vec<Object>,
    /// What a call gave back.
    pub results: Vec<Value>,
    /// That of the run so far.
    pub steering: Trust,
}

pub(super) struct Outcome {
    pub inputs: Vec<Value>,
    /// What it found in each physical register that it had not written, by how many calls came before.
    pub incoming: HashMap<(Reg, u64), Value>,
    pub events: Vec<Event>,
    /// Why it ended early, if it did.
    pub stop: Option<Stop>,
    /// The least trust in anything that decided its course or its end.
    pub steering: Trust,
    pub footprint: Footprint,
    /// The promises that it made and that cannot be tried, each with a number for what it was about.
    pub reliances: BTreeSet<(Rc<str>, u64)>,
    /// Whether one of those may rule out pointers that alias.
    pub restricts_aliasing: bool,
    /// Whether it took some bits for undef or poison.
    pub has_filled: bool,
    pub is_llvm_ir: bool,
}

impl Outcome {
    /// The events that the other version must have. Undefined behaviour frees it of all since the last one that might
    /// not have come back.
    pub fn binding_events(&self) -> &[Event] {
        let may_not_return = |event: &Event| event.action.effects.control != May::RETURN;
        let count = match self.stop {
            None => self.events.len(),
            Some(Stop::TooLong) => self.events.len().min(EVENTS_OF_ENDLESS_RUN),
            Some(_) => self.events.iter().rposition(may_not_return).map_or(0, |last| last + 1),
        };
        &self.events[..count]
    }

    /// Whether it ends as a call of `abort` does.
    pub fn ends_in_call(&self) -> bool {
        matches!(self.stop, Some(Stop::Unreachable)) && !self.binding_events().is_empty()
    }
}

impl<'a> Machine<'a> {
    /// The original's event that the next one must match.
    pub fn counterpart(&self, action: &Action) -> Option<&'a Event> {
        self.original?.events.get(self.events.len()).filter(|event| event.action.what == action.what)
    }

    /// What something with these effects may do to each object that it can reach.
    pub fn reach(&mut self, effects: &Effects, values: &[Value]) -> Vec<(ObjectId, May)> {
        let mut reached: Vec<(ObjectId, May)> = Vec::new();
        let mut grant = |id, may: May| match reached.iter_mut().find(|(known, _)| *known == id) {
            Some((_, granted)) => *granted = granted.or(may),
            None => reached.push((id, may)),
        };
        let mut held = Vec::new();
        for (value, &may) in values.iter().zip(&effects.inputs) {
            let is_address = |object: &ObjectId| value.ty.holds_pointers() || *object != ObjectId::default();
            for object in value.lanes.iter().map(|lane| lane.object).filter(is_address) {
                grant(object, may);
                self.memory.object_mut(object).is_captured |= may.has(May::CAPTURE) && effects.may(May::WRITE);
                held.extend(may.has(May::READ).then_some(object));
            }
        }
        // What a pointer that is loaded leads to is not the memory of an argument.
        let direct_count = held.len();
        self.memory.follow_pointers(&mut held);
        for &object in &held[direct_count..] {
            grant(object, effects.shared);
            self.memory.object_mut(object).is_captured |= effects.may(May::WRITE);
        }
        // Whoever catches an exception can read memory too.
        let after_unwinding = if effects.control.has(May::UNWIND) { May::READ } else { May::NOTHING };
        if effects.shared != May::NOTHING || effects.control.has(May::UNWIND) {
            for id in self.memory.captured() {
                let is_slot = self.memory.object(id).kind == Kind::Slot;
                grant(id, if is_slot { effects.shared } else { effects.shared.or(after_unwinding) });
            }
        }
        self.expose(&Vec::from_iter(reached.iter().map(|&(id, _)| id)));
        reached
    }

    /// Records an event, and lets it do what it may. In the second version it does what it did in the first.
    pub fn happen(&mut self, action: Rc<Action>, values: Vec<Value>) -> Run {
        let effects = &self.counterpart(&action).map_or(&action, |event| &event.action).effects;
        let reached = self.reach(effects, &values);
        let with = |what| reached.iter().filter(move |(_, may)| may.has(what)).map(|&(id, _)| id);
        let seen = with(May::READ).map(|id| self.memory.object(id).clone()).collect();
        let mut rng = self.seeds.rng("writes", self.events.len() as u64);
        if rng.bool() {
            let trust = if action.standing == Standing::Opaque { Trust::Chosen } else { Trust::Exact };
            let seed = rng.u64(..);
            for id in with(May::WRITE) {
                // A slot's address is not yet settled in a trial run.
                let rank = self.exposures.iter().position(|&exposed| exposed == id);
                let name = rank.map_or(self.memory.object(id).base, |rank| rank as u64 + 1);
                self.memory.overwrite(id, mix(seed, name), trust);
            }
        }
        self.record(action, values, seen)
    }

    /// Records the return, after which the caller can see all but the slots.
    pub fn leave(&mut self, action: Rc<Action>, values: Vec<Value>) -> Run {
        let mut reached = Vec::from_iter(values.iter().flat_map(|value| &value.lanes).map(|lane| lane.object));
        let all = (0..self.memory.objects.len() as u32).map(ObjectId);
        let lasting = Vec::from_iter(all.filter(|&id| self.memory.object(id).kind != Kind::Slot));
        let seen = lasting.iter().map(|&id| self.memory.object(id).clone()).collect();
        reached.extend(lasting);
        self.memory.follow_pointers(&mut reached);
        self.expose(&reached);
        self.record(action, values, seen)
    }

    fn record(&mut self, action: Rc<Action>, values: Vec<Value>, seen: Vec<Object>) -> Run {
        self.events.push(Event { action, values, seen, results: Vec::new(), steering: self.memory.steering });
        let wanted = self.original.filter(|old| old.stop.is_some()).map(|old| old.binding_events().len());
        if wanted == Some(self.events.len()) { Err(Stop::SeenEnough) } else { Ok(()) }
    }
}
