//! Symbolic values. A value is a row of bytes, so that copies, sub-registers and sequences are only ever slicing.

use hashbrown::HashMap;
use mirplug_abi::Cycle;
use smallvec::SmallVec;

/// One byte of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Byte {
    /// The term that it is part of; `CONSTANT` if it is known.
    pub term: TermId,
    /// Its place in the term, or its value.
    pub at: u16,
    /// Set on a vector copy of a scalar that changes in this divergent cycle. Past the cycle, each lane has the
    /// value of its own last round.
    pub latched: Cycle,
}

pub(super) type Value = SmallVec<[Byte; 8]>;
pub(super) type TermId = u32;
pub(super) const CONSTANT: TermId = 0;
/// How far apart the results of one term start.
pub(super) const RESULT_SPACING: usize = 1024;

/// An uninterpreted function of some values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Term {
    pub name: String,
    pub arguments: Vec<Value>,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Ordinary,
    /// The address of a stack object.
    FrameIndex,
    /// The result of an instruction that the machine cannot run as it is written, for this reason.
    Flawed(&'static str),
}

impl Term {
    pub fn new(name: impl Into<String>, arguments: Vec<Value>) -> Self {
        Self { name: name.into(), arguments, kind: Kind::Ordinary }
    }
}

/// The terms of both functions. Equal terms have one number.
pub(super) struct Terms {
    numbers: HashMap<Term, TermId>,
    terms: Vec<Term>,
    /// The innermost cycle in which each term changes, and that cycle's depth.
    varies_in: Vec<(u32, Cycle)>,
}

impl Terms {
    pub fn new() -> Self {
        let constant = Term::new("a constant", Vec::new());
        Self { numbers: HashMap::new(), terms: vec![constant], varies_in: vec![(0, Cycle::NONE)] }
    }

    pub fn get(&self, id: TermId) -> &Term {
        &self.terms[id as usize]
    }

    pub fn varies_in(&self, id: TermId) -> Cycle {
        self.varies_in[id as usize].1
    }

    /// `own_cycle` is where it changes even if its arguments do not.
    pub fn intern(&mut self, term: Term, own_cycle: (u32, Cycle)) -> TermId {
        if let Some(&known) = self.numbers.get(&term) {
            return known;
        }
        let inherited = term.arguments.iter().flatten().map(|byte| self.varies_in[byte.term as usize]);
        self.varies_in
            .push(inherited.fold(own_cycle, |deepest, other| if other.0 > deepest.0 { other } else { deepest }));
        self.terms.push(term.clone());
        self.numbers.insert(term, self.terms.len() as TermId - 1);
        self.terms.len() as TermId - 1
    }

    pub fn apply(&mut self, name: impl Into<String>, arguments: Vec<Value>, size: usize) -> Value {
        bytes_of(self.intern(Term::new(name, arguments), (0, Cycle::NONE)), 0, size)
    }
}

/// Result number `result` of a term.
pub(super) fn bytes_of(term: TermId, result: usize, size: usize) -> Value {
    (0..size).map(|at| Byte { term, at: (result * RESULT_SPACING + at) as u16, latched: Cycle::NONE }).collect()
}

/// The low `size` bytes of `value`, repeated if more than eight are wanted.
pub(super) fn constant(value: u64, size: usize) -> Value {
    value
        .to_le_bytes()
        .into_iter()
        .cycle()
        .take(size)
        .map(|byte| Byte { term: CONSTANT, at: byte.into(), latched: Cycle::NONE })
        .collect()
}

pub(super) fn as_constant(bytes: &[Byte]) -> Option<u64> {
    let known = bytes.len() <= 8 && bytes.iter().all(|byte| byte.term == CONSTANT);
    known.then(|| bytes.iter().rev().fold(0, |value, byte| value << 8 | u64::from(byte.at)))
}

pub(super) fn is_known(byte: &Byte) -> bool {
    byte.term == CONSTANT
}
