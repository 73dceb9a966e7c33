//! Compares what can be seen of two runs.

use super::events::{Event, Outcome, Standing};
use super::objects::{Background, Kind, Object};
use super::stop::Stop;
use super::value::{Lane, Trust, Value, list};
use mirplug_abi::{Ordering, Type};
use std::collections::BTreeSet;
use std::fmt::Display;

pub(super) struct Difference {
    /// Whether it is a counterexample, and not only a doubt.
    pub is_real: bool,
    pub text: String,
}

impl Difference {
    pub fn new(is_real: bool, before: impl Display, after: impl Display) -> Self {
        Self { is_real, text: format!("before: {before}\n  after:  {after}") }
    }

    fn real_only_if(self, condition: bool) -> Self {
        Self { is_real: self.is_real && condition, ..self }
    }
}

/// What the result may do is enough to show a fault, but only if the original could not have done the same.
fn is_proof(old: Trust, new: Trust) -> bool {
    old == Trust::Exact && new != Trust::Guessed
}

/// A guess that agrees with the original shows nothing, unless the original has made it too.
fn is_lucky(old: Trust, new: Trust) -> bool {
    new == Trust::Guessed && old != Trust::Guessed
}

/// `may_alias` says whether the inputs may have had pointers that alias.
pub(super) fn difference(old: &Outcome, new: &Outcome, may_alias: bool) -> Option<Difference> {
    let (olds, mut found) = (old.binding_events(), None);
    for (index, a) in olds.iter().enumerate() {
        found = match new.events.get(index) {
            Some(b) => in_event(a, b).map(|found| found.real_only_if(is_proof(a.steering, b.steering))),
            None => {
                let is_real = !matches!(new.stop, Some(Stop::TooLong)) && is_proof(old.steering, new.steering);
                let end = new.stop.as_ref().map_or("nothing more".into(), |stop| format!("it {stop}"));
                Some(Difference::new(is_real, show(a), end))
            }
        };
        if found.is_some() {
            break;
        }
    }
    let found = found.or_else(|| old.stop.is_none().then(|| in_whole_runs(old, new))?)?;
    Some(found.real_only_if(!(may_alias && old.restricts_aliasing)))
}

fn in_whole_runs(old: &Outcome, new: &Outcome) -> Option<Difference> {
    if let Some(found) = old.footprint.exceeded_by(&new.footprint, new.is_llvm_ir) {
        return Some(found.real_only_if(is_proof(old.steering, new.steering)));
    } else if is_lucky(old.steering, new.steering) {
        return Some(Difference::new(false, "its course is known", "that depends on something that is not modelled"));
    }
    let (promise, _) = new.reliances.difference(&old.reliances).next()?;
    Some(Difference::new(false, "it does without", promise))
}

fn show(Event { action, values, .. }: &Event) -> String {
    let orderings = action.orderings.iter().filter(|&&ordering| ordering != Ordering::NOT_ATOMIC);
    let manner = orderings.map(|ordering| ordering.name()).chain([&*action.scope]).filter(|word| !word.is_empty());
    let what = manner.fold(action.what.clone(), |what, word| what + " " + word);
    if values.is_empty() { what } else { format!("{what} with {}", list(values)) }
}

fn in_event(a: &Event, b: &Event) -> Option<Difference> {
    let (old, new) = (&a.action, &b.action);
    let whole = |is_real| Some(Difference::new(is_real, show(a), show(b)));
    let is_required = old.standing == Standing::Required && new.standing == Standing::Required;
    let types = |event: &Event| Vec::from_iter(event.values.iter().map(|value| value.ty).filter(|ty| !ty.is_opaque()));
    if old.what != new.what {
        let both_may_call = old.effects.control == new.effects.control && old.is_indirect != new.is_indirect;
        return whole(is_required && !both_may_call);
    } else if types(a) != types(b) || a.values.len() != b.values.len() {
        return whole(false);
    }
    let is_modelled = old.standing != Standing::Opaque;
    let said = |is_real, olds: &BTreeSet<String>, news: &BTreeSet<String>| {
        let with = |own: &BTreeSet<String>, other| match own.difference(other).next() {
            Some(attribute) => format!("{} has {attribute}", old.what),
            None => format!("{} has no such thing", old.what),
        };
        (olds != news).then(|| Difference::new(is_real, with(olds, news), with(news, olds)))
    };
    let is_weaker = old.orderings.iter().zip(new.orderings).any(|(&old, new)| !is_at_least(new, old));
    let is_narrower = old.scope != new.scope && !new.scope.is_empty();
    let promises_more = || Difference::new(is_required, show(a), "it promises more of what the callee does");
    let lanes = a
        .values
        .iter()
        .zip(&b.values)
        .flat_map(|(old, new)| old.lanes.iter().zip(&new.lanes).filter_map(|(&a, &b)| in_lane(a, b, old.ty)));
    let found = [
        lanes.max().and_then(whole),
        (is_weaker || is_narrower).then(|| whole(is_weaker || old.scope.is_empty())).flatten(),
        said(is_required, &old.passing, &new.passing),
        said(false, &old.traits, &new.traits),
        (!new.effects.covers(&old.effects)).then(promises_more),
    ];
    let in_memory = a.seen.iter().filter_map(|object| in_object(object, &b.seen, &old.what));
    let first_real = found.into_iter().flatten().chain(in_memory).min_by_key(|found| !found.is_real)?;
    Some(first_real.real_only_if(is_modelled))
}

fn is_at_least(new: Ordering, old: Ordering) -> bool {
    new.0 >= old.0 && (old, new) != (Ordering::ACQUIRE, Ordering::RELEASE)
}

/// Whether a difference is real, if there is one. One NaN may become another.
fn in_lane(old: Lane, new: Lane, ty: Type) -> Option<bool> {
    if old.is_refined_by(new) || (old.is_nan(ty) && new.is_nan(ty)) {
        (is_lucky(old.trust, new.trust) && old.defined().is_some()).then_some(false)
    } else {
        Some(is_proof(old.trust, new.trust))
    }
}

fn in_object(old: &Object, news: &[Object], event: &str) -> Option<Difference> {
    let place = |offset: u64| format!("at {event}, the byte at {:#x}", old.base.wrapping_add(offset));
    let Some(new) = news.iter().find(|new| new.base == old.base) else {
        let is_lost = old.kind == Kind::Slot || !old.contents.written.is_empty();
        return is_lost.then(|| Difference::new(false, format!("{} can be read", place(0)), "it cannot"));
    };
    if old.kind == Kind::Constant {
        return None;
    } else if old.kind == Kind::Slot && (new.size < old.size || new.align.is_some_and(|_| new.align < old.align)) {
        return Some(Difference::new(false, format!("{} starts a slot", place(0)), "that is smaller or less aligned"));
    }
    // One byte that neither has written speaks for the rest.
    let (a, b) = (&old.contents, &new.contents);
    let is_unwritten = |offset: &u64| !a.written.contains_key(offset) && !b.written.contains_key(offset);
    let may_differ = a.background != b.background && a.background != Background::Dead;
    let unwritten = (0..old.size.unwrap_or(u64::MAX)).take_while(|_| may_differ).find(is_unwritten);
    let offsets = a.written.keys().chain(b.written.keys()).copied().chain(unwritten);
    let differing = offsets.filter_map(|at| Some((at, in_lane(a.byte(at), b.byte(at), Type::NONE)?)));
    let (offset, is_real) = differing.min_by_key(|&(_, is_real)| !is_real)?;
    let [a, b] = [a, b].map(|contents| match contents.byte(offset) {
        Lane { bits, undef: 0, is_poison: false, .. } => format!("{bits:#04x}"),
        byte => Value::of(Type::scalar(8), [byte]).to_string(),
    });
    Some(Difference::new(is_real, format!("{} is {a}", place(offset)), format!("it is {b}")))
}
