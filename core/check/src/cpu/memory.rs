//! Loads and stores. Memory is one term, a chain of stores, but for the bytes of the stack that no pointer can reach.

use super::decode::{Operation, Place, Source};
use super::isa::{Cpu, Isa, Meaning};
use super::registers::{Kind, Location};
use super::side::Run;
use super::terms::*;
use mirplug_abi::{Extension, Inst, StackId, StackObjectFlags};
use mirplug_ir::Function;
use mirplug_target::ObjectFormat;
use std::cell::Cell;
use std::ops::Range;

/// The spill slots, the saved registers, the arguments of calls, and all below the frame. Places count from the stack
/// pointer on entry.
pub(super) struct PrivateStack {
    /// Nothing from here up is private.
    top: i64,
    /// Each object of the frame, and whether it is a spill slot.
    objects: Vec<(Range<i64>, bool)>,
    /// How many bytes below the stack pointer a signal handler leaves alone.
    red_zone: i64,
    /// Whether the frame is private at all. That holds only while the stack pointer can be followed.
    pub has_frame: bool,
    /// Whether some access has been partly in a spill slot and partly not, so that no slot can be private after all.
    pub is_straddled: Cell<bool>,
}

impl PrivateStack {
    pub fn of(f: &Function, isa: Isa, may_have_frame: bool) -> Self {
        // Past this, RISC-V reaches a slot through a sum that is not followed.
        const RISCV_REACH: u64 = 2048;
        let (info, all) = (f.frame_info(), || f.objects().stack.iter().chain(&f.objects().fixed_stack));
        let is_laid_out = f.is_frame_laid_out() || info.stack_size != 0 || all().count() == 0;
        let has_frame = may_have_frame
            && is_laid_out
            && all().all(|it| it.stack == StackId::DEFAULT && !it.flags.has(StackObjectFlags::VARIABLE_SIZED))
            && info.max_align <= 16
            && isa != Isa::Amdgcn
            && (isa != Isa::Cpu(Cpu::Riscv) || info.stack_size < RISCV_REACH);
        let objects = all().filter(|_| is_laid_out).map(|object| {
            let start = object.slot.offset + isa.call_bytes();
            (start..start.saturating_add_unsigned(object.slot.size), object.flags.has(StackObjectFlags::SPILL_SLOT))
        });
        let has_red_zone = f.attribute("noredzone").is_none()
            && match f.target().object_format() {
                Some(ObjectFormat::MachO) => true,
                format => isa == Isa::Cpu(Cpu::X86) && format != Some(ObjectFormat::Coff),
            };
        Self {
            red_zone: if has_red_zone { 128 } else { 0 },
            top: if has_frame { 0 } else { -(info.stack_size as i64) },
            objects: objects.collect(),
            has_frame,
            is_straddled: false.into(),
        }
    }

    fn holds(&self, bytes: &Range<i64>) -> bool {
        let touches = |wanted: bool| {
            self.objects
                .iter()
                .any(|(own, is_spill)| *is_spill == wanted && own.start < bytes.end && bytes.start < own.end)
        };
        let is_private = !bytes.is_empty() && bytes.end <= self.top && !touches(false);
        self.is_straddled.update(|so_far| so_far || (self.has_frame && !is_private && touches(true)));
        is_private
    }

    /// Whether a callee may read a byte, if that is not below the stack pointer.
    pub fn is_argument(&self, at: i64) -> bool {
        !self.objects.iter().any(|(own, _)| own.contains(&at))
    }
}

impl Terms {
    pub fn is_in_pool(&self, base: &Value) -> bool {
        match self.as_word(base) {
            Some(Term { op: Op::Indexed(..), arguments }) => {
                let place = self.as_word(&arguments[1]).filter(|it| it.op == Op::Page(false));
                place.is_some_and(|place| self.is_in_pool(&self.split(&place.arguments[0]).0))
            }
            term => matches!(term, Some(Term { op: Op::Symbol(Symbol::Pool(..)), .. })),
        }
    }

    /// Whether two accesses surely touch no byte in common.
    pub fn lie_apart(&self, one: (&Value, usize), other: (&Value, usize)) -> bool {
        let ((base, start), (other_base, other_start)) = (self.split(one.0), self.split(other.0));
        let (distance, object) = (other_start.wrapping_sub(start), |base| self.as_word(base).map(|term| &term.op));
        match (object(&base), object(&other_base)) {
            _ if base == other_base => {
                one.1 * other.1 != 0 && (distance >= one.1 as i64 || distance <= -(other.1 as i64))
            }
            _ if self.is_in_pool(&base) || self.is_in_pool(&other_base) => true,
            (Some(Op::Symbol(Symbol::Frame(_))), Some(Op::Symbol(Symbol::Frame(_) | Symbol::Global(_)))) => true,
            (Some(Op::Symbol(Symbol::Global(_))), Some(Op::Symbol(Symbol::Frame(_)))) => true,
            _ => false,
        }
    }
}

impl Run<'_> {
    pub fn address(&mut self, place: &Place) -> Value {
        let mut sum = None;
        for (source, extension, scale) in &place.terms {
            let mut value = self.source(source);
            value.resize(if *extension == Extension::NONE { 8 } else { 4 }, constant(0, 1)[0]);
            sum = Some(match sum {
                None if (*extension, *scale) == (Extension::NONE, 1) => value,
                sum => self.terms.apply(
                    Op::Indexed(*extension, *scale),
                    vec![sum.unwrap_or_else(|| constant(0, 8)), value],
                    8,
                ),
            });
        }
        self.terms.offset(sum.unwrap_or_else(|| constant(0, 8)), place.offset)
    }

    /// An address's distance from the stack pointer on entry.
    pub fn on_stack(&self, address: &Value) -> Option<i64> {
        let ((base, offset), entry) =
            (self.terms.split(address), Op::Entry(Location::Whole(self.side.registers.stack_pointer)));
        self.terms.as_word(&base).is_some_and(|term| term.op == entry).then_some(offset)
    }

    /// One term for each place on the stack, by whatever steps it is reached.
    pub fn folded_on_stack(&mut self, address: Value) -> Value {
        let (base, offset) = self.terms.split(&address);
        if self.on_stack(&address).is_some() { self.terms.offset(base, offset) } else { address }
    }

    /// Makes what lies below the stack pointer and the red zone unknown.
    pub fn expose_to_signals(&mut self) {
        let top = self.get(Location::Whole(self.side.registers.stack_pointer));
        let Some(top) = self.on_stack(&top) else { return };
        let floor = Location::StackWord((top - self.side.private.red_zone).div_euclid(8));
        for (_, word) in self.state.range_mut(Location::StackWord(i64::MIN)..floor) {
            let is_lost =
                |byte: &Byte| matches!(self.terms.get(byte.term).op, Op::Undefined | Op::Symbol(Symbol::Exposed));
            if !word.iter().all(is_lost) {
                *word = self.terms.apply(Op::Symbol(Symbol::Exposed), vec![word.clone()], 8);
            }
        }
    }

    pub fn private_bytes(&self, address: &Value, width: usize) -> Option<Range<i64>> {
        let start = self.on_stack(address)?;
        Some(start..start.checked_add(width as i64)?).filter(|bytes| self.side.private.holds(bytes))
    }

    pub fn read_stack(&mut self, bytes: Range<i64>) -> Value {
        bytes.map(|at| self.get(Location::StackWord(at.div_euclid(8)))[at.rem_euclid(8) as usize]).collect()
    }

    pub fn write_stack(&mut self, bytes: Range<i64>, value: Value) {
        for (at, byte) in bytes.zip(value) {
            let mut word = self.get(Location::StackWord(at.div_euclid(8)));
            word[at.rem_euclid(8) as usize] = byte;
            self.state.insert(Location::StackWord(at.div_euclid(8)), word);
        }
    }

    pub fn access(&mut self, operation: &Operation, mut arguments: Vec<Value>, inst: Inst) {
        let stack = self.side.registers.physical(self.side.registers.stack_pointer);
        let (address, access, update) = match (&operation.meaning, &operation.place, operation.form.access) {
            (&Some(Meaning::Stack(step)), ..) => {
                let top = self.read(stack);
                let moved = self.terms.offset(top.clone(), step);
                (
                    if step < 0 { moved.clone() } else { top },
                    Access { width: 8, is_store: step < 0 },
                    Some((stack, moved)),
                )
            }
            (_, Some(place), Some(access)) => {
                let base = place.terms.first().map(|(base, ..)| self.source(base));
                let update = place.update.as_ref().zip(base).map(|((to, by), base)| (to, self.terms.offset(base, *by)));
                (self.address(place), access, update)
            }
            _ => unreachable!("an access has an address"),
        };
        let (private, count) = (self.private_bytes(&address, access.width), operation.outputs.len());
        if let Some(bytes) = private.clone().filter(|_| operation.meaning.is_some()) {
            self.transfer(operation, bytes, access.is_store);
        } else {
            let is_own = self.terms.split(&address).0.iter().all(|byte| self.terms.traits(byte.term).is_own);
            let (op, memory) = (
                Op::Instruction(Form { access: Some(access), ..Form::clone(&operation.form) }.into()),
                self.get(Location::Memory)[0],
            );
            match private.clone() {
                Some(bytes) => arguments.push(self.read_stack(bytes)),
                None if is_own => {}
                None if operation.is_invariant => {
                    arguments.extend([address, self.side.default_of(Location::Memory, self.terms)])
                }
                None if self.reorders => {
                    let ((base, offset), memory) = (self.terms.split(&address), self.seen_by(&address, access, memory));
                    arguments.extend([self.terms.offset(base, offset), [memory][..].into()]);
                }
                None => arguments.extend([address, [memory][..].into()]),
            }
            let term = self.terms.intern(op, arguments);
            for (number, part) in operation.outputs.iter().enumerate() {
                let value = if is_own { self.unknown(part.size) } else { result(term, number, part.size) };
                self.write(part, value, UNDEFINED);
            }
            self.made.push((term, inst));
            self.accesses.extend(self.terms.as_access(term).map(|_| (term, inst)));
            match private {
                _ if !access.is_store || is_own => {}
                Some(bytes) => self.write_stack(bytes, result(term, count, access.width)),
                None => {
                    let newest = result(term, count, 1)[0];
                    let chain = if self.reorders { self.sorted_in(newest, memory) } else { newest };
                    self.state.insert(Location::Memory, [chain][..].into());
                }
            }
        }
        update.into_iter().for_each(|(to, value)| self.write(to, value, UNDEFINED));
    }

    /// What a pass keeps in its own globals is not followed.
    fn unknown(&mut self, size: usize) -> Value {
        let any = result(self.terms.variable(), 0, 1);
        self.terms.apply(Op::Symbol(Symbol::Other("its own data".into())), vec![any], size)
    }

    /// A push, a pop, a spill or a reload only moves bytes.
    fn transfer(&mut self, operation: &Operation, bytes: Range<i64>, is_store: bool) {
        let (registers, is_stack) = (self.side.registers, matches!(operation.meaning, Some(Meaning::Stack(_))));
        let is_data = |part: &super::registers::Part| {
            !(is_stack && part.is(registers.stack_pointer))
                && (part.kind != Kind::Special || part.is(registers.target.flags_register))
        };
        if !is_store {
            let value = self.read_stack(bytes);
            let (mut words, mut outputs) = (value.chunks(8), operation.outputs.iter().filter(|part| is_data(part)));
            for slot in &operation.form.slots {
                let is_word = matches!(slot, Slot::Output(..)) || matches!(slot, Slot::Fixed(reg) if reg.is_physical());
                let word = if is_word { words.next() } else { None };
                if let Some((word, part)) =
                    word.filter(|_| matches!(slot, Slot::Output(..))).and_then(|word| Some((word, outputs.next()?)))
                {
                    self.write(part, word[..part.size].into(), UNDEFINED);
                }
            }
            return;
        }
        let (mut inputs, mut value) = (operation.inputs.iter(), Value::new());
        for slot in &operation.form.slots {
            let source = match slot {
                Slot::Input(..) => {
                    inputs.next().filter(|it| !matches!(it, Source::Register(part) if !is_data(part))).cloned()
                }
                Slot::Fixed(reg) if reg.is_physical() => Some(Source::Number(0)),
                Slot::Immediate(number) if is_stack => Some(Source::Number(*number)),
                _ => None,
            };
            value.extend(source.into_iter().flat_map(|it| self.source(&it).into_iter().chain([UNDEFINED; 8]).take(8)));
        }
        self.write_stack(bytes, value);
    }

    /// The stores of a chain that an access may touch, in their order, on what lies under the chain.
    fn seen_by(&mut self, address: &Value, access: Access, memory: Byte) -> Byte {
        let (mut stores, base) = self.unchain(memory);
        let touches = |store: &Byte| {
            let own = self.terms.as_access(store.term);
            own.is_some_and(|(own, place, _)| !self.terms.lie_apart((place, own.width), (address, access.width)))
        };
        stores.retain(touches);
        self.chain(stores, base)
    }

    /// Puts a store as far back in a chain as it commutes with those that sort after it.
    fn sorted_in(&mut self, store: Byte, memory: Byte) -> Byte {
        let (mut stores, base) = self.unchain(memory);
        let place = |store: &Byte| self.terms.as_access(store.term).map(|(own, address, _)| (address, own.width));
        let commutes = |other: &&Byte| place(other).zip(place(&store)).is_some_and(|(a, b)| self.terms.lie_apart(a, b));
        let key = |store: &Byte| place(store).map(|(address, _)| self.terms.split(address));
        let free = stores.len() - stores.iter().rev().take_while(commutes).count();
        let at = stores[free..].iter().position(|other| key(other) > key(&store)).map_or(stores.len(), |it| free + it);
        stores.insert(at, store);
        self.chain(stores, base)
    }

    /// The stores, oldest first, and what lies under them.
    fn unchain(&self, mut memory: Byte) -> (Vec<Byte>, Byte) {
        let mut stores = Vec::new();
        while let Some((.., earlier)) = self.terms.as_access(memory.term) {
            stores.push(std::mem::replace(&mut memory, earlier));
        }
        stores.reverse();
        (stores, memory)
    }

    fn chain(&mut self, stores: Vec<Byte>, base: Byte) -> Byte {
        stores.into_iter().fold(base, |earlier, store| {
            let Term { op, mut arguments } = Term::clone(self.terms.get(store.term));
            *arguments.last_mut().expect("a store has its memory last") = [earlier][..].into();
            Byte { term: self.terms.intern(op, arguments), ..store }
        })
    }
}
