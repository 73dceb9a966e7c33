//! Symbolic values. A value is a row of bytes, so that copies and sub-registers are only ever slicing.

use super::registers::Location;
use hashbrown::{HashMap, HashSet};
use mirplug_abi::{Extension, Opcode, Reg};
use smallvec::SmallVec;
use std::rc::Rc;

pub(super) type TermId = u32;
pub(super) type Value = SmallVec<[Byte; 8]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Byte {
    pub term: TermId,
    /// Its place in the term; or its value, in [`CONSTANT`].
    pub at: u16,
}

pub(super) const CONSTANT: TermId = 0;
/// What nothing may rely on.
pub(super) const UNDEFINED: Byte = Byte { term: 1, at: 0 };
/// How far apart the results of one term start.
pub(super) const RESULT_SPACING: usize = 1024;

/// An instruction, apart from the values that it reads and the registers that it was given.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Form {
    pub opcode: Opcode,
    /// One for each operand that counts, the explicit ones first.
    pub slots: Vec<Slot>,
    pub access: Option<Access>,
    /// Whether running it alone shows all that it does, and it has only one right result.
    pub is_runnable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    /// So many bytes are read. The register is given if it counts, as an implicit one does.
    Input(usize, Reg),
    Output(usize, Reg),
    Immediate(i64),
    /// The zero register, or none.
    Fixed(Reg),
    /// Where a branch leads.
    Target,
    /// The base of an address, of which the other parts are zero here; and its update.
    Base,
    /// Anything else that must be the same.
    Text(String),
}

/// After its inputs, a load or a store has its address and the memory; or, on the private stack, just the bytes there.
/// After its outputs, a store has the new memory or bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Access {
    /// 0 if it is not known.
    pub width: usize,
    pub is_store: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Symbol {
    /// A global, by its name.
    Global(String),
    /// One that the pass has added.
    Own(String),
    /// A stack object's identity, size and alignment.
    Frame(String),
    /// An entry of the constant pool, by its bytes and alignment.
    Pool(Vec<u8>, u64),
    /// A jump table by its number, and which part of its address is meant.
    Table(u32, String),
    /// The argument, or what a signal handler has left in its place.
    Exposed,
    /// A label, a part of an address, or something else whose value is not known.
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Op {
    Constant,
    Undefined,
    /// Garbage too, but the same in each argument of an instruction.
    Repeated,
    /// Any value: the result of an effect, or one in which paths differ.
    Variable(u32),
    /// What a location held on entry.
    Entry(Location),
    Symbol(Symbol),
    /// The argument plus this, in 64 bits.
    Offset(i64),
    /// Of the address that is its argument, the page if this is set, or else the place in that.
    Page(bool),
    /// The first argument, plus the second extended and scaled.
    Indexed(Extension, u32),
    /// On a GPU, the second argument in the lanes of the first, and the third in the others.
    Blend,
    Instruction(Rc<Form>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Term {
    pub op: Op,
    pub arguments: Vec<Value>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Traits {
    pub has_variables: bool,
    /// Whether it depends on nothing.
    pub is_constant: bool,
    /// Whether it is made from the pass's own globals, and from nothing that varies.
    pub is_own: bool,
    /// The same, from jump tables.
    pub is_table: bool,
    /// The jump table that it depends on, if there is one.
    pub table: Option<u32>,
    /// How many globals and constants of the pool came before it.
    pub rank: u32,
    varies: bool,
}

/// Those of both functions. Equal terms have one number, which is greater than those of their arguments.
pub(super) struct Terms {
    numbers: HashMap<Rc<Term>, TermId>,
    all: Vec<(Rc<Term>, Traits)>,
    placed: u32,
}

impl Terms {
    pub fn new() -> Self {
        let mut terms = Self { numbers: HashMap::new(), all: Vec::new(), placed: 0 };
        [Op::Constant, Op::Undefined].into_iter().for_each(|op| _ = terms.intern(op, Vec::new()));
        terms
    }

    pub fn get(&self, id: TermId) -> &Rc<Term> {
        &self.all[id as usize].0
    }

    pub fn find(&self, id: TermId) -> Option<&Term> {
        self.all.get(id as usize).map(|(term, _)| &**term)
    }

    pub fn traits(&self, id: TermId) -> Traits {
        self.all[id as usize].1
    }

    pub fn intern(&mut self, op: Op, arguments: Vec<Value>) -> TermId {
        let term = Term { op, arguments };
        if let Some(&known) = self.numbers.get(&term) {
            return known;
        }
        let any = |has: fn(Traits) -> bool| term.arguments.iter().flatten().any(|byte| has(self.traits(byte.term)));
        let is_leaf = matches!(term.op, Op::Undefined | Op::Repeated | Op::Variable(_) | Op::Entry(_) | Op::Symbol(_));
        let varies = any(|it| it.varies)
            || (is_leaf && !matches!(term.op, Op::Symbol(Symbol::Own(_) | Symbol::Other(_) | Symbol::Table(..))));
        let table = match term.op {
            Op::Symbol(Symbol::Table(id, _)) => Some(id),
            _ => term.arguments.iter().flatten().find_map(|byte| self.traits(byte.term).table),
        };
        let traits = Traits {
            has_variables: matches!(term.op, Op::Variable(_)) || any(|it| it.has_variables),
            is_constant: !is_leaf && !any(|it| !it.is_constant),
            is_own: !varies && (matches!(term.op, Op::Symbol(Symbol::Own(_))) || any(|it| it.is_own)),
            is_table: !varies && table.is_some(),
            table,
            rank: self.placed,
            varies,
        };
        self.placed += u32::from(matches!(term.op, Op::Symbol(Symbol::Global(_) | Symbol::Pool(..))));
        let (term, id) = (Rc::new(term), self.all.len() as TermId);
        self.numbers.insert(Rc::clone(&term), id);
        self.all.push((term, traits));
        id
    }

    pub fn apply(&mut self, op: Op, arguments: Vec<Value>, size: usize) -> Value {
        result(self.intern(op, arguments), 0, size)
    }

    pub fn variable(&mut self) -> TermId {
        self.intern(Op::Variable(self.all.len() as u32), Vec::new())
    }

    pub fn offset(&mut self, base: Value, bytes: i64) -> Value {
        match as_constant(&base) {
            _ if bytes == 0 => base,
            Some(known) => constant(known.wrapping_add_signed(bytes), 8),
            None => self.apply(Op::Offset(bytes), vec![base], 8),
        }
    }

    /// The term of which a value is the first eight bytes.
    pub fn as_word(&self, value: &[Byte]) -> Option<&Term> {
        let first = value.first()?.term;
        (first != CONSTANT && *value == *result(first, 0, 8)).then(|| &**self.get(first))
    }

    /// An address as a base that is no [`Op::Offset`], and a number of bytes.
    pub fn split(&self, address: &Value) -> (Value, i64) {
        let (mut base, mut sum) = (address, 0i64);
        while let Some(Term { op: Op::Offset(bytes), arguments }) = self.as_word(base) {
            (base, sum) = (&arguments[0], sum.wrapping_add(*bytes));
        }
        (base.clone(), sum)
    }

    /// The form and the address of a load or a store that is not on the private stack. Its memory is the last argument.
    pub fn as_access(&self, id: TermId) -> Option<(Access, &Value, Byte)> {
        let Term { op: Op::Instruction(form), arguments } = &**self.get(id) else { return None };
        let inputs = form.slots.iter().filter(|slot| matches!(slot, Slot::Input(..))).count();
        let [address, memory] = arguments.get(inputs..)? else { return None };
        Some((form.access?, address, memory[0]))
    }

    /// Those of the instructions among some terms.
    pub fn forms<'t>(&'t self, ids: &'t HashSet<TermId>) -> impl Iterator<Item = &'t Form> + Clone {
        ids.iter().filter_map(|&id| if let Op::Instruction(form) = &self.get(id).op { Some(&**form) } else { None })
    }

    /// All the terms that some values are made of, as far as `looks_into` allows.
    pub fn reach<'v>(
        &self,
        values: impl IntoIterator<Item = &'v Value>,
        mut looks_into: impl FnMut(TermId) -> bool,
    ) -> HashSet<TermId> {
        let mut pending: Vec<TermId> = values.into_iter().flatten().map(|byte| byte.term).collect();
        let mut seen = HashSet::new();
        while let Some(id) = pending.pop() {
            if seen.insert(id) && looks_into(id) {
                pending.extend(self.get(id).arguments.iter().flatten().map(|byte| byte.term));
            }
        }
        seen
    }
}

/// The first bytes of one of a term's results.
pub(super) fn result(term: TermId, number: usize, size: usize) -> Value {
    (0..size).map(|at| Byte { term, at: (number * RESULT_SPACING + at) as u16 }).collect()
}

/// Bytes past the eighth are zero.
pub(super) fn constant(value: u64, size: usize) -> Value {
    let bytes = value.to_le_bytes().into_iter().chain(std::iter::repeat(0));
    bytes.take(size).map(|byte| Byte { term: CONSTANT, at: byte.into() }).collect()
}

pub(super) fn undefined(size: usize) -> Value {
    Value::from_elem(UNDEFINED, size)
}

pub(super) fn as_constant(bytes: &[Byte]) -> Option<u64> {
    let is_known = bytes.len() <= 8 && bytes.iter().all(|byte| byte.term == CONSTANT);
    is_known.then(|| bytes.iter().rev().fold(0, |value, byte| value << 8 | u64::from(byte.at)))
}
