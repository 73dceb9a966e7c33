//! Merges the states in which paths reach one point. What they do not have in common becomes a variable, the same one
//! wherever they differ in the same way, so every equality that holds on all paths is kept, at any depth.

use super::side::{Side, State};
use super::terms::{Byte, CONSTANT, Op, TermId, Terms, Value};
use hashbrown::HashMap;

/// Deeper terms are cut off, so that the stack does not overflow.
const MOST_DEPTH: usize = 200;

struct Merger<'t> {
    terms: &'t mut Terms,
    merged: HashMap<(TermId, TermId), TermId>,
    variables: HashMap<(Byte, Byte), Byte>,
    /// What each of the known state's variables stands for in the new one.
    bindings: HashMap<Byte, Byte>,
    is_changed: bool,
}

/// Makes `known` cover `new` too, and says whether it did not already.
pub(super) fn generalize(sides: &[Side; 2], terms: &mut Terms, known: &mut [State; 2], new: &[State; 2]) -> bool {
    let (merged, variables, bindings) = Default::default();
    let mut merger = Merger { terms, merged, variables, bindings, is_changed: false };
    for ((side, known), new) in sides.iter().zip(known).zip(new) {
        for &location in new.keys() {
            known.entry(location).or_insert_with(|| side.default_of(location, merger.terms));
        }
        for (&location, value) in known {
            let other = new.get(&location).cloned().unwrap_or_else(|| side.default_of(location, merger.terms));
            merger.is_changed |= other.len() < value.len();
            *value = merger.value(value, &other, 0);
        }
    }
    merger.is_changed
}

impl Merger<'_> {
    fn value(&mut self, known: &Value, new: &Value, depth: usize) -> Value {
        let mut fresh = None;
        let byte = |(at, (&known, &new)): (usize, (&Byte, &Byte))| {
            if known == new && !self.terms.traits(known.term).has_variables {
                return known;
            } else if matches!(self.terms.get(known.term).op, Op::Variable(_)) {
                if *self.bindings.entry(known).or_insert(new) == new {
                    return known;
                }
            } else if let Some(term) = (known.at == new.at).then(|| self.term(known.term, new.term, depth)).flatten() {
                return Byte { term, ..known };
            }
            self.is_changed = true;
            let variable = || Byte { term: *fresh.get_or_insert_with(|| self.terms.variable()), at: at as u16 };
            *self.variables.entry((known, new)).or_insert_with(variable)
        };
        known.iter().zip(new).enumerate().map(byte).collect()
    }

    /// None unless both apply one operation.
    fn term(&mut self, known: TermId, new: TermId, depth: usize) -> Option<TermId> {
        if let Some(&merged) = self.merged.get(&(known, new)) {
            return Some(merged);
        }
        let (one, other) = (self.terms.get(known).clone(), self.terms.get(new).clone());
        let has_one_shape = one.arguments.iter().map(Value::len).eq(other.arguments.iter().map(Value::len));
        (known != CONSTANT && one.op == other.op && has_one_shape && depth < MOST_DEPTH).then_some(())?;
        let arguments = one.arguments.iter().zip(&other.arguments).map(|(a, b)| self.value(a, b, depth + 1)).collect();
        let merged = self.terms.intern(one.op.clone(), arguments);
        self.merged.insert((known, new), merged);
        Some(merged)
    }
}
