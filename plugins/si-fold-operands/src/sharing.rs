//! Puts a literal that several instructions hold in one scalar register, which makes each of them shorter.

use crate::constants::Format;
use crate::cost::LITERAL_BYTES;
use crate::folder::{Folder, Origin};
use crate::immediates::LOW_READS_HIGH;
use crate::room::Room;
use crate::shape::Shape;
use crate::tally::Fold;
use mirplug_sdk::prelude::*;
use std::cmp::Reverse;
use std::ops::Range;

/// The move is one more instruction to run, and two that are paired into a `v_dual` hold their literal only once.
const LEAST_SAVING: i32 = 8;

/// A literal that a register could replace, or a scalar move of one.
#[derive(Clone, Copy)]
pub(crate) struct Literal {
    value: i32,
    position: u32,
    /// How many calls the walk had passed.
    calls: u32,
    inst: Inst,
    /// None for a move.
    index: Option<u8>,
}

/// The literals that one register would serve.
struct Group<'l> {
    literals: &'l [Literal],
    saving: i32,
    place: At,
    live: Range<u32>,
}

impl Folder<'_> {
    #[inline]
    pub(crate) fn note_literal(&mut self, id: Inst, shape: &Shape) {
        let (inst, has_inverse_two_pi) = (self.f.inst(id), self.gpu.features.inverse_two_pi);
        let operands = inst.operands();
        let is_literal = |&&(index, format): &&(u8, Format)| {
            operands[usize::from(index)].as_imm().is_some_and(|value| !format.is_inline(value, has_inverse_two_pi))
        };
        if let Some(&(index, _)) = shape.shareable.iter().find(is_literal)
            && self.gains_by_register(inst, shape, index.into())
        {
            let (value, index) = (operands[usize::from(index)].value as i32, shape.moved.is_none().then_some(index));
            self.literals.push(Literal { value, position: self.walked, calls: self.calls, inst: id, index });
        }
    }

    /// A scalar takes the literal's place on the constant bus, so that needs no second look.
    fn gains_by_register(&self, inst: InstRef, shape: &Shape, index: usize) -> bool {
        let (operand, slot, class) = (inst.operands()[index], shape.slots[index], self.gpu.registers.sreg_32);
        if shape.moved.is_some() {
            return operand.flags == 0 && inst.operands().len() == 2;
        }
        let is_rival = |(other, it): (usize, &Operand)| {
            other != index
                && (it.is_frame_index() || it.as_imm().is_some_and(|value| value as i32 == operand.value as i32))
        };
        let reads_high_half =
            slot.modifiers.is_some_and(|at| inst.imm(at.into()).is_none_or(|bits| bits & LOW_READS_HIGH != 0));
        operand.flags == 0
            && !inst.has(Properties::TERMINATOR | Properties::CALL)
            && (shape.selects_halves || !reads_high_half)
            && (!shape.has_literal_form || shape.has_modifiers(inst))
            && !inst.operands().iter().enumerate().any(is_rival)
            && self.gpu.target.fits(class, SubReg::NONE, slot.class)
    }

    /// `block_ends` has the walk's position at the end of each block.
    pub(crate) fn share_literals(&mut self, block_ends: &[u32]) -> Result {
        let mut literals = std::mem::take(&mut self.literals);
        literals.retain(|literal| self.is_replaceable(literal));
        literals.sort_unstable_by_key(|literal| (literal.value, literal.position));
        // A call clobbers the registers that cost nothing to use.
        let runs = literals.chunk_by(|a, b| a.value == b.value && a.calls == b.calls);
        let loop_ends = self.loop_ends(block_ends);
        let mut groups: Vec<Group> = runs.filter_map(|run| self.group(run, block_ends, &loop_ends)).collect();
        if groups.is_empty() {
            return Ok(());
        }
        // Those go first that save most for the time that they take a register.
        groups.sort_by_key(|group| Reverse((i64::from(group.saving) << 16) / (group.live.len() as i64 + 1)));
        let mut room = Room::of(self);
        groups.iter().filter(|group| room.take(&group.live)).try_for_each(|group| self.share(group))
    }

    /// The allocator makes a wide constant again where it is short of registers, but only from moves of its own.
    fn is_replaceable(&self, literal: &Literal) -> bool {
        let inst = self.f.inst(literal.inst);
        let is_part = |result| {
            self.f.uses(result).any(|read| {
                matches!(self.f.inst(read.inst).opcode(), Opcode::REG_SEQUENCE | Opcode::COPY | Opcode::PHI)
            })
        };
        !inst.is_erased() && (literal.index.is_some() || inst.vreg(0).is_some_and(|result| !is_part(result)))
    }

    /// By cycle.
    fn loop_ends(&self, block_ends: &[u32]) -> Vec<u32> {
        let flow = self.f.flow();
        let mut ends = vec![0; flow.cycle_count()];
        for &block in flow.reverse_post_order().iter().filter(|_| flow.cycle_count() > 0) {
            flow.cycles_around(block).for_each(|cycle| ends[cycle.index()] = block_ends[block.index()]);
        }
        ends
    }

    fn group<'l>(&self, literals: &'l [Literal], block_ends: &[u32], loop_ends: &[u32]) -> Option<Group<'l>> {
        let [first, .., last] = literals else { return None };
        let bytes =
            |literal: &Literal| literal.index.map_or_else(|| self.gpu.move_bytes(first.value), |_| LITERAL_BYTES);
        let saving = literals.iter().map(bytes).sum::<i32>() - self.gpu.scalar_constant_bytes(first.value);
        (saving >= LEAST_SAVING).then_some(())?;

        let (flow, block_of) = (self.f.flow(), |literal: &Literal| self.f.inst(literal.inst).block());
        let mut block = block_of(first);
        for literal in literals {
            while !flow.dominates(block, block_of(literal)) || flow.loop_depth(block) > 0 {
                block = flow.immediate_dominator(block)?;
            }
        }
        let (place, start) = match block == block_of(first) {
            true => (At::Before(first.inst), first.position),
            false => (At::End(block), block_ends[block.index()]),
        };
        let end =
            flow.cycles_around(block_of(last)).map(|cycle| loop_ends[cycle.index()]).fold(last.position, u32::max);
        Some(Group { literals, saving, place, live: start..end })
    }

    fn share(&mut self, group: &Group) -> Result {
        let shared = self.f.new_vreg(self.gpu.registers.sreg_32)?;
        self.f.insert(group.place, self.gpu.scalar_constant(shared, group.literals[0].value))?;
        let mut has_taken_uses = false;
        for &Literal { inst, index, .. } in group.literals {
            match (index, self.f.inst(inst).vreg(0)) {
                (Some(index), _) => self.f.set_operand(inst, index.into(), Operand::read(shared))?,
                (None, Some(own)) if self.f.class(own) == self.gpu.registers.sreg_32 => {
                    self.f.erase(inst)?;
                    self.f.replace_uses(own, shared)?;
                    has_taken_uses = true;
                }
                (None, _) => self
                    .f
                    .replace(inst, Draft::new(Opcode::COPY).operand(self.f.inst(inst).operands()[0]).read(shared))?,
            }
            self.tally.add(Fold::Shared);
        }
        if has_taken_uses { self.f.clear_kills(shared) } else { Ok(()) }
    }

    /// SDWA holds no literal. LLVM gives it one in a vector register, where a scalar is often shorter and costs no wave.
    pub(crate) fn move_through_scalar(&mut self, id: Inst) -> Result {
        let inst = self.f.inst(id);
        let takes_scalar = |read: mirplug_sdk::Use| self.gpu.shape(self.f.inst(read.inst).opcode()).is_scalar_sdwa;
        let is_for_sdwa = |&result: &VReg| !self.f.is_unused(result) && self.f.uses(result).all(takes_scalar);
        let Some(result) = inst.vreg(0).filter(is_for_sdwa) else { return Ok(()) };
        let value = self.moved_operand(inst).and_then(|source| self.constant_in(source));
        let Some(value) = value.filter(|&value| !Format::B32.is_inline(value, self.gpu.features.inverse_two_pi)) else {
            return Ok(());
        };
        let scalar = self.f.new_vreg(self.gpu.registers.sreg_32)?;
        let made = self.f.insert(At::Before(id), Draft::new(self.gpu.moves.s_b32).def(scalar).imm(value))?;
        self.origins.resize(self.f.vreg_bound(), Origin::Opaque);
        self.note_move(made);
        self.note_literal(made, self.gpu.shape(self.gpu.moves.s_b32));
        self.f.replace(id, Draft::new(Opcode::COPY).def(result).read(scalar))
    }
}
