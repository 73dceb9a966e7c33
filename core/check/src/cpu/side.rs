//! One of the two functions, and its run from one event to the next.

use super::decode::{Action, Decoder, Operation, Source};
use super::isa::{Isa, Meaning};
use super::liveness::Live;
use super::memory::PrivateStack;
use super::registers::{Kind, Location, Part, Registers};
use super::symbols::Owners;
use super::terms::{Slot, *};
use mirplug_abi::*;
use mirplug_ir::Function;
use std::collections::BTreeMap;

/// What each location holds, unless it is dead or as it was on entry.
pub(super) type State = BTreeMap<Location, Value>;

/// Where a run has stopped.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Stop {
    /// Just before a conditional branch or an effect.
    At(Inst),
    /// Where code ends that is not meant to go on.
    DeadEnd,
    /// In a loop with no way out and no effect.
    Spin,
}

pub(super) struct Side<'a> {
    pub f: &'a Function,
    pub registers: &'a Registers,
    /// By instruction.
    pub actions: Vec<Action>,
    pub private: PrivateStack,
    /// The registers that the caller wants back.
    pub handed_back: Vec<Part>,
    /// By block.
    pub entering: Vec<Live>,
    decoder: Decoder<'a>,
}

/// A side at work.
pub(super) struct Run<'r> {
    pub side: &'r Side<'r>,
    pub terms: &'r mut Terms,
    pub state: &'r mut State,
    /// Whether an access passes over stores that it cannot touch, and inputs that commute are sorted. That proves more
    /// within a block, and less across a merge, where one term may have its parts in another order on each path.
    pub reorders: bool,
    /// The loads and stores so far, with their instructions.
    pub accesses: Vec<(TermId, Inst)>,
    /// Each instruction so far, with its term.
    pub made: Vec<(TermId, Inst)>,
    /// On a GPU, the lanes that the running instruction writes. It is empty if those may be any.
    pub mask: Value,
}

impl<'a> Side<'a> {
    /// The error is an instruction that the model has no place for.
    pub fn new(
        f: &'a Function,
        registers: &'a Registers,
        owners: Owners<'a>,
        handed_back: Vec<Part>,
    ) -> Result<Self, Inst> {
        let decoder = Decoder { f, registers, owners };
        let mut actions: Vec<_> =
            (0..f.all_insts().map(|it| it.index() + 1).max().unwrap_or(0)).map(|_| Action::Nothing).collect();
        for inst in f.all_insts() {
            actions[inst.index()] = decoder.action(inst).ok_or(inst)?;
        }
        let private = PrivateStack::of(f, registers.isa, true);
        let mut side = Self { f, registers, actions, private, handed_back, entering: Vec::new(), decoder };
        side.find_liveness();
        Ok(side)
    }

    /// The result and the source of each phi on an edge.
    pub fn phis(&self, from: Block, to: Block) -> impl Iterator<Item = (Operand, Operand)> {
        let phis = self.f.insts(to).map(|inst| (self.f.inst(inst).opcode, self.f.operands(inst)));
        phis.take_while(|(opcode, _)| opcode.is_phi()).filter_map(move |(_, operands)| {
            Some((operands[0], operands[1..].chunks_exact(2).find(|entry| entry[1].as_block() == Some(from))?[0]))
        })
    }

    /// Whether an effect only keeps its order, as a label or the bracket of a call does.
    pub fn is_marker(&self, inst: Inst) -> bool {
        let f = self.f;
        f.opcode_info(inst).properties.has(Properties::META)
            || f.target().opcodes_with("call-frame")(f.inst(inst).opcode)
    }

    pub fn size_of(&self, location: Location) -> usize {
        match location {
            Location::Whole(reg) => self.registers.sizes.get(&reg).copied().unwrap_or(0),
            Location::Virtual(vreg) => self.f.target().class_info(self.f.vreg(vreg).class).bits.div_ceil(8) as usize,
            Location::StackWord(_) => 8,
            Location::Memory => 1,
        }
    }

    /// Whether a write of `part` leaves nothing of a location's value.
    pub fn overwrites(&self, part: &Part, location: Location) -> bool {
        part.start == 0 && part.is_plain && (part.size >= self.size_of(location) || self.clears_rest(part))
    }

    fn clears_rest(&self, part: &Part) -> bool {
        let is_whole = |location| !matches!(location, Location::Virtual(_)) || part.size == self.size_of(location);
        part.start == 0
            && part.kind != Kind::Special
            && part.locations.iter().copied().all(is_whole)
            && self.registers.isa.clears_rest(part.kind == Kind::General, part.size)
    }

    /// What a location holds if a state does not say.
    pub fn default_of(&self, location: Location, terms: &mut Terms) -> Value {
        match location {
            Location::Virtual(_) => undefined(self.size_of(location)),
            _ => terms.apply(Op::Entry(location), Vec::new(), self.size_of(location)),
        }
    }
}

impl<'r> Run<'r> {
    pub fn new(side: &'r Side<'r>, terms: &'r mut Terms, state: &'r mut State, reorders: bool) -> Self {
        Self { side, terms, state, reorders, accesses: Vec::new(), made: Vec::new(), mask: Value::new() }
    }

    /// A virtual register has more bytes than its size if it is known what the machine has left above it.
    pub fn get(&mut self, location: Location) -> Value {
        self.state.get(&location).cloned().unwrap_or_else(|| self.side.default_of(location, self.terms))
    }

    pub fn read(&mut self, part: &Part) -> Value {
        let share = part.size / part.locations.len().max(1);
        let shares = part.locations.iter().map(|&location| self.get(location));
        let value: Value = shares.flat_map(|whole| whole.into_iter().skip(part.start).take(share)).collect();
        if part.locations.is_empty() { constant(0, part.size) } else { value }
    }

    pub fn source(&mut self, source: &Source) -> Value {
        match source {
            Source::Register(part) => self.read(part),
            Source::Undefined(size) => undefined(*size),
            Source::Repeated(size) => self.terms.apply(Op::Repeated, Vec::new(), *size),
            Source::Number(number) => constant(*number as u64, 8),
            Source::Page(is_page, symbol, offset) => {
                let address = self.source(&Source::Symbol(symbol.clone(), *offset));
                self.terms.apply(Op::Page(*is_page), vec![address], 8)
            }
            Source::Symbol(symbol, offset) => {
                let base = self.terms.apply(Op::Symbol(symbol.clone()), Vec::new(), 8);
                self.terms.offset(base, *offset)
            }
        }
    }

    /// Writes as an instruction of the machine does. `rest` stands for what that leaves in the other bytes of a vector.
    pub fn write(&mut self, part: &Part, mut value: Value, rest: Byte) {
        if self.side.registers.isa == Isa::Amdgcn {
            let share = (part.size / part.locations.len().max(1)).max(1);
            let words = part.locations.iter().zip(value.chunks(share));
            return words.for_each(|(&location, word)| self.write_lanes(location, part.kind, word.into()));
        } else if part.is(self.side.registers.stack_pointer) || part.is(self.side.registers.frame_pointer) {
            value = self.folded_on_stack(value);
        }
        for (&location, share) in
            part.locations.iter().zip(value.chunks((part.size / part.locations.len().max(1)).max(1)))
        {
            let (size, mut whole) = (self.side.size_of(location), self.get(location));
            let is_virtual = matches!(location, Location::Virtual(_));
            whole.resize(size, UNDEFINED);
            whole[part.start..][..share.len()].copy_from_slice(share);
            if self.side.clears_rest(part) {
                whole.truncate(share.len());
                let machine_size = if part.kind == Kind::General { 8 } else { 16 };
                whole.resize(if is_virtual { size.max(machine_size) } else { size }, constant(0, 1)[0]);
            } else if part.kind == Kind::Vector && (!is_virtual || share.len() == size) {
                whole.truncate(share.len());
                whole.resize(size + usize::from(is_virtual && rest != UNDEFINED), rest);
            }
            self.state.insert(location, whole);
        }
    }

    /// Takes an edge, and gives the first instruction there.
    pub fn enter(&mut self, from: Block, to: Block) -> Position {
        let (side, mut moves) = (self.side, Vec::new());
        for (result, source) in side.phis(from, to) {
            let parts = side.registers.part(side.f, result).zip(side.decoder.source(source));
            moves.extend(parts.map(|(to, from)| (to.locations[0], self.copied(&to, &from))));
        }
        self.state.extend(moves);
        Position { block: to, before: side.f.block(to).first }
    }

    /// What a copy to a whole virtual register leaves. It may be coalesced away, so it clears nothing itself.
    fn copied(&mut self, to: &Part, from: &Source) -> Value {
        match from {
            Source::Register(Part { locations, size, kind, .. })
                if (*size, *kind) == (to.size, to.kind)
                    && matches!(locations[..], [only @ Location::Virtual(_)] if self.side.size_of(only) == *size) =>
            {
                self.get(locations[0])
            }
            _ => self.source(from).into_iter().chain(std::iter::repeat(UNDEFINED)).take(to.size).collect(),
        }
    }

    fn assemble(&mut self, to: &Part, parts: &[(usize, Source)]) {
        let whole = to
            .locations
            .first()
            .copied()
            .filter(|&it| matches!(it, Location::Virtual(_)) && self.side.size_of(it) == to.size);
        match (parts, whole) {
            ([(0, from)], Some(whole)) => {
                let value = self.copied(to, from);
                self.state.insert(whole, value);
                return;
            }
            // No instruction is made of a copy to itself.
            ([(0, Source::Register(from))], _) if (&from.locations, from.start) == (&to.locations, to.start) => return,
            _ => {}
        }
        let mut value = undefined(to.size);
        self.begin(to.kind == Kind::Vector);
        for (start, from) in parts {
            value.iter_mut().skip(*start).zip(self.input(from)).for_each(|(byte, new)| *byte = new);
        }
        match whole {
            Some(whole) => _ = self.state.insert(whole, value),
            None => self.write(to, value, UNDEFINED),
        }
    }

    pub fn arguments(&mut self, operation: &Operation) -> Vec<Value> {
        self.begin(operation.is_per_lane);
        let mut arguments: Vec<Value> = operation.inputs.iter().map(|source| self.input(source)).collect();
        if self.reorders && operation.is_swappable && arguments[0] > arguments[1] {
            arguments.swap(0, 1);
        }
        arguments
    }

    fn compute(&mut self, operation: &Operation, inst: Inst) {
        let arguments = self.arguments(operation);
        if operation.form.access.is_some() || matches!(operation.meaning, Some(Meaning::Stack(_))) {
            return self.access(operation, arguments, inst);
        }
        let (op, first) = (Op::Instruction(operation.form.clone()), arguments.first().cloned());
        let known = match (&operation.meaning, &operation.place) {
            (Some(Meaning::Move), _) => Some(first.unwrap_or_else(|| constant(0, 8))),
            (Some(Meaning::Add(bytes)), _) => Some(self.terms.offset(first.unwrap_or_else(|| constant(0, 8)), *bytes)),
            (Some(Meaning::Sum), _) => Some(self.terms.apply(Op::Indexed(Extension::NONE, 1), arguments.clone(), 8)),
            (Some(Meaning::Address), Some(place)) => Some(self.address(place)),
            _ => None,
        };
        let rest = Byte { term: self.terms.intern(op.clone(), Vec::new()), at: 0 };
        let term = self.terms.intern(op, arguments);
        self.made.extend(known.iter().map(|value| value[0].term).chain([term]).map(|term| (term, inst)));
        let has_result = matches!(operation.form.slots.first(), Some(Slot::Output(..)));
        for (number, part) in operation.outputs.iter().enumerate() {
            match known.as_ref().filter(|known| number == 0 && has_result && known.len() >= part.size) {
                Some(known) => self.write(part, known[..part.size].into(), rest),
                None => self.write(part, result(term, number, part.size), UNDEFINED),
            }
        }
    }

    /// Goes on to the next event.
    pub fn advance(&mut self, mut at: Position) -> Stop {
        let (side, f) = (self.side, self.side.f);
        for _ in 0..=f.block_count() {
            let mut next = f.block(at.block).next.get().filter(|it| f.block_detail(at.block).successors.contains(it));
            for inst in std::iter::successors(at.before.get(), |&inst| f.inst(inst).next.get()) {
                match &side.actions[inst.index()] {
                    Action::Nothing => {}
                    Action::Assemble(to, parts) => self.assemble(to, parts),
                    Action::Widen(to, from) => {
                        let mut value = self.copied(from, &Source::Register(from.clone()));
                        let unknown = self.terms.apply(Op::Symbol(Symbol::Other("upper bits".into())), Vec::new(), 1);
                        value.resize(to.size, value[from.size..].last().copied().unwrap_or(unknown[0]));
                        self.state.insert(to.locations[0], value);
                    }
                    Action::Compute(operation) => {
                        self.compute(operation, inst);
                        if let Some((location, written)) = operation.undefined {
                            self.state.entry(location).and_modify(|value| value[written..].fill(UNDEFINED));
                        }
                        self.expose_to_signals();
                    }
                    Action::Jump(to) => {
                        next = Some(*to);
                        break;
                    }
                    Action::Branch(..) | Action::Effect(_) => return Stop::At(inst),
                }
            }
            let Some(next) = next.filter(|&next| !f.block(next).flags.has(BlockFlags::LANDING_PAD)) else {
                return Stop::DeadEnd;
            };
            at = self.enter(at.block, next);
        }
        Stop::Spin
    }
}
