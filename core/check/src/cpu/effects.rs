//! What a call, a return or another effect can see, and what it leaves.

use super::decode::{Action, Operation, Source};
use super::isa::{Isa, Meaning};
use super::registers::{Kind, Location};
use super::side::Run;
use super::terms::*;
use hashbrown::HashMap;
use mirplug_abi::{BlockFlags, FrameInfo, Inst, Opcode, Position, Properties, Reg, RegState};
use std::collections::BTreeMap;

/// How two values are compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ClaimKind {
    Bytes,
    /// Only so many bytes surely count, so a difference in the others proves nothing.
    Leading(usize),
    Memory,
    /// The function's own frame no longer counts.
    MemoryAtExit,
}

/// The result that an effect leaves in a place, which is the same on both sides.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Outcome {
    Explicit(usize),
    In(Location),
}

impl Run<'_> {
    /// The bytes of the private stack that an effect names, as a call through a spilled pointer does.
    fn named_bytes(&mut self, operation: &Operation) -> Option<std::ops::Range<i64>> {
        let address = self.address(operation.place.as_ref()?);
        self.private_bytes(&address, operation.form.access.map(|it| it.width).filter(|&it| it != 0).unwrap_or(8))
    }

    /// All that an effect can see, by what it is called in a report.
    pub fn observe(&mut self, inst: Inst) -> BTreeMap<String, (Value, ClaimKind)> {
        let (side, f, properties) = (self.side, self.side.f, self.side.f.opcode_info(inst).properties);
        let Action::Effect(operation) = &side.actions[inst.index()] else { unreachable!("it is an effect") };
        let (is_exit, mut seen) = (properties.has(Properties::RETURN), BTreeMap::new());
        self.begin(operation.is_per_lane);
        let names = operation
            .form
            .slots
            .iter()
            .filter_map(|slot| if let Slot::Input(_, reg) = slot { Some(*reg) } else { None });
        for ((number, reg), source) in names.enumerate().zip(&operation.inputs) {
            let what =
                if reg == Reg::NONE { format!("value {} of those that it reads", number + 1) } else { f.reg_name(reg) };
            // After allocation, a float may lie in a whole vector register, below whatever was there.
            let is_vector = matches!(source, Source::Register(part) if part.kind == Kind::Vector && part.size > 8 && f.vregs().is_empty());
            seen.insert(what, (self.input(source), if is_vector { ClaimKind::Leading(4) } else { ClaimKind::Bytes }));
        }
        if let Some(bytes) = self.named_bytes(operation) {
            seen.insert("its stack slot".into(), (self.read_stack(bytes), ClaimKind::Bytes));
        }
        if !side.is_marker(inst) {
            let kind = if is_exit { ClaimKind::MemoryAtExit } else { ClaimKind::Memory };
            seen.insert("memory".into(), (self.get(Location::Memory), kind));
        }
        for part in side.handed_back.iter().filter(|_| is_exit) {
            let (value, Location::Whole(whole)) = (self.read(part), part.locations[0]) else { continue };
            // One that the first function does not give back either may yet be saved for it.
            let is_given_back = side.default_of(part.locations[0], self.terms).starts_with(&value);
            let kind = if is_given_back { ClaimKind::Bytes } else { ClaimKind::Leading(0) };
            seen.insert(format!("the caller's {}", f.reg_name(whole)), (value, kind));
        }
        let is_call = properties.has(Properties::CALL);
        if side.registers.isa == Isa::Amdgcn && !side.is_marker(inst) && !super::lanes::ends_wave(f, inst) {
            // Calls and inline assembly do not say that they read these.
            seen.insert("the mask of active lanes".into(), (self.active_lanes(), ClaimKind::Bytes));
            let top = self.get(Location::Whole(side.registers.stack_pointer));
            seen.extend(is_call.then(|| ("the stack pointer".into(), (top, ClaimKind::Bytes))));
            // The lanes that did not take part in a call come back as they were, in every register.
            for &whole in side.registers.sizes.keys().filter(|&&it| is_exit && side.registers.has_lanes(it)) {
                let lanes = self.in_inactive_lanes(Location::Whole(whole));
                seen.insert(format!("an inactive lane of {}", f.reg_name(whole)), (lanes, ClaimKind::Bytes));
            }
        }
        let top = self.get(Location::Whole(side.registers.stack_pointer));
        if let Some(top) = self.on_stack(&top).filter(|_| is_call && !is_exit) {
            for (&location, word) in self.state.range(Location::StackWord(top.div_euclid(8))..Location::Memory) {
                let Location::StackWord(number) = location else { continue };
                let is_written = |byte: &Byte| self.terms.get(byte.term).op != Op::Entry(location);
                let bytes = word
                    .iter()
                    .zip(8 * number..)
                    .map(|(byte, at)| if side.private.is_argument(at) && is_written(byte) { *byte } else { UNDEFINED });
                // A push of a narrow argument leaves anything above it, and no callee reads past the largest call frame.
                let (offset, room) = (8 * number - top, f.frame_info().max_call_frame_size);
                let sure = if room != FrameInfo::NOT_COMPUTED && offset < room.into() { 4 } else { 0 };
                seen.insert(format!("the stack at {offset}"), (bytes.collect(), ClaimKind::Leading(sure)));
            }
        }
        seen
    }

    pub fn perform(
        &mut self,
        inst: Inst,
        preserved: &[(Reg, usize)],
        results: &mut HashMap<Outcome, TermId>,
    ) -> Result<(), &'static str> {
        let (side, f) = (self.side, self.side.f);
        let Action::Effect(operation) = &side.actions[inst.index()] else { unreachable!("it is an effect") };
        let (stack, properties) =
            (side.registers.physical(side.registers.stack_pointer), f.opcode_info(inst).properties);
        let mut outcome =
            |run: &mut Self, key, size| result(*results.entry(key).or_insert_with(|| run.terms.variable()), 0, size);
        if let Some(bytes) = self.named_bytes(operation).filter(|_| operation.form.access.is_some_and(|it| it.is_store))
        {
            let value = outcome(self, Outcome::In(Location::StackWord(0)), bytes.clone().count());
            self.write_stack(bytes, value);
        }
        if !side.is_marker(inst) {
            let value = outcome(self, Outcome::In(Location::Memory), 1);
            self.state.insert(Location::Memory, value);
        }
        // A landing pad finds the exception in registers that the call does not name.
        let mut successors = f.block_detail(f.inst(inst).block).successors.iter();
        let may_unwind = successors.any(|&next| f.block(next).flags.has(BlockFlags::LANDING_PAD));
        let is_gpu = side.registers.isa == Isa::Amdgcn;
        self.begin(operation.is_per_lane || properties.has(Properties::CALL));
        for &(whole, kept) in preserved.iter().filter(|(whole, kept)| *kept < side.size_of(Location::Whole(*whole))) {
            let (location, mut value) = (Location::Whole(whole), self.get(Location::Whole(whole)));
            // A mask leaves out reserved registers, such as the thread pointer, though code may rely on them.
            let is_reserved = || {
                f.register_state(Position { block: f.inst(inst).block, before: inst }, whole).has(RegState::RESERVED)
            };
            let left = if may_unwind || is_gpu || is_reserved() {
                outcome(self, Outcome::In(location), value.len())
            } else {
                undefined(value.len())
            };
            value.iter_mut().zip(left).skip(kept).for_each(|(byte, new)| *byte = new);
            self.write_lanes(
                location,
                if side.registers.has_lanes(whole) { Kind::Vector } else { Kind::General },
                value,
            );
        }
        let top = self.read(stack);
        if let Some(top) = self.on_stack(&top).filter(|_| properties.has(Properties::CALL)) {
            let callees = self.state.range_mut(Location::StackWord(i64::MIN)..Location::StackWord(top.div_euclid(8)));
            callees.for_each(|(_, word)| word.fill(UNDEFINED));
        }
        // Calls, their brackets and inline assembly name the stack pointer, and put it back.
        let is_balanced = properties.has(Properties::CALL | Properties::RETURN)
            || side.is_marker(inst)
            || matches!(f.inst(inst).opcode, Opcode::INLINEASM | Opcode::INLINEASM_BR);
        let names = operation
            .form
            .slots
            .iter()
            .filter_map(|slot| if let Slot::Output(_, reg) = slot { Some(*reg) } else { None });
        for ((number, reg), part) in names.enumerate().zip(&operation.outputs) {
            let key = if reg == Reg::NONE { Outcome::Explicit(number) } else { Outcome::In(part.locations[0]) };
            match operation.meaning {
                Some(Meaning::Stack(step)) if part.is(side.registers.stack_pointer) => {
                    let top = self.read(stack);
                    let moved = self.terms.offset(top, step);
                    let pushed = outcome(self, key, 8);
                    self.private_bytes(&moved, 8).into_iter().for_each(|bytes| self.write_stack(bytes, pushed.clone()));
                    self.write(stack, moved, UNDEFINED);
                }
                _ if is_balanced && !is_gpu && part.is(side.registers.stack_pointer) => {}
                _ => {
                    let value = outcome(self, key, part.start + part.size)[part.start..].into();
                    self.write(part, value, UNDEFINED);
                }
            }
        }
        let top = self.read(stack);
        if side.private.has_frame && self.on_stack(&top).is_none() {
            Err("the stack pointer cannot be followed")
        } else {
            Ok(())
        }
    }
}
