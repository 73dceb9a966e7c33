//! Gives an ALU or memory instruction the best operands that it may have.

use crate::Folder;
use crate::constants::{Format, Takes, truncate};
use crate::gpu::Bank;
use crate::legality::Candidate;
use crate::shape::{Kind, MAX_SLOTS, Shape};
use crate::tally::Fold;
use crate::values::{Origin, Piece};
use arrayvec::ArrayVec;
use mirplug_sdk::prelude::*;

/// Bits of a source's modifiers. In a packed instruction they pick the half that the low and the high lane read.
const LOW_READS_HIGH: i64 = 4;
const HIGH_READS_HIGH: i64 = 8;

/// An instruction that is being rewritten.
#[derive(Clone)]
pub(crate) struct Trial<'g> {
    pub inst: Inst,
    pub shape: &'g Shape,
    pub operands: Vec<Operand>,
}

/// A register that the instruction reads, and that a move, copy or sequence made.
#[derive(Clone, Copy)]
struct Wish {
    operand: Operand,
    bits: u32,
    constant: Option<i64>,
}

/// The operands that an attempt has overwritten, with their indices.
type Overwritten = ArrayVec<(usize, Operand), { 2 * MAX_SLOTS }>;

/// One thing that could take an operand's place.
#[derive(Clone, Copy)]
enum Offer {
    Constant {
        value: i64,
        bits: u32,
        allow_literal: bool,
    },
    Register(Operand),
    /// A frame index or an address.
    Symbol(Operand),
}

impl<'g> Folder<'g> {
    #[inline]
    pub(crate) fn fold_operands(&mut self, id: Inst, shape: &'g Shape) -> Result {
        let mut wishes = ArrayVec::<Wish, MAX_SLOTS>::new();
        for &operand in self.f.inst(id).operands().get(shape.first_input..shape.slots.len()).unwrap_or_default() {
            if let Some(piece) = self.moved_piece(operand)
                && !wishes.iter().any(|wish| wish.operand.same_value(operand))
            {
                wishes.push(Wish { operand, bits: piece.bits.len() as u32, constant: self.value_of(&piece) });
            }
        }
        if wishes.is_empty() { Ok(()) } else { self.fold_wishes(id, shape, &mut wishes) }
    }

    #[inline(never)]
    fn fold_wishes(&mut self, id: Inst, shape: &'g Shape, wishes: &mut [Wish]) -> Result {
        let inst = self.f.inst(id);
        // An implicit virtual register binds the explicit ones to it, as in indirect moves.
        let is_bound = inst.operands()[shape.slots.len()..].iter().any(|operand| operand.vreg().is_some());
        if is_bound && !inst.has(Properties::CALL | Properties::RETURN) {
            return Ok(());
        }
        let mut trial = Trial { inst: id, shape, operands: std::mem::take(&mut self.spare_operands) };
        trial.operands.clear();
        trial.operands.extend_from_slice(inst.operands());

        // Inline constants come first: they cost nothing, and may free the constant bus.
        let (mut left, folds_before) = (0, self.tally.total());
        for index in 0..wishes.len() {
            let wish @ Wish { operand, bits, constant } = wishes[index];
            let value = constant.filter(|&value| shape.may_take_inline(value, self.gpu.features.inverse_two_pi));
            if !value.is_some_and(|value| {
                self.accept(&mut trial, operand, Offer::Constant { value, bits, allow_literal: false })
            }) {
                wishes[left] = wish;
                left += 1;
            }
        }
        // The bus goes first to the operand whose move can then be erased.
        let wishes = &mut wishes[..left];
        wishes.sort_by_key(|wish| wish.operand.vreg().map(|vreg| self.f.uses(vreg).take(4).count()));
        for wish in wishes {
            self.grant(&mut trial, wish, shape.is_cross_lane);
        }
        let outcome = if self.tally.total() == folds_before { Ok(()) } else { self.commit(&trial) };
        self.spare_operands = trial.operands;
        outcome
    }

    /// Tries a literal, and then each register from the furthest back.
    #[inline]
    fn grant(&mut self, trial: &mut Trial<'g>, Wish { operand, bits, constant }: &Wish, is_cross_lane: bool) {
        if constant.is_some_and(|value| {
            self.accept(trial, *operand, Offer::Constant { value, bits: *bits, allow_literal: true })
        }) {
            return;
        }
        if operand.vreg().is_some_and(|vreg| matches!(self.origin(vreg), Origin::Constant(_))) {
            return;
        }
        let Some(aliases) = &self.aliases(*operand, self.f.inst(trial.inst), is_cross_lane) else { return };
        if aliases.symbol.is_some_and(|symbol| self.accept(trial, *operand, Offer::Symbol(symbol))) {
            return;
        }
        for piece in aliases.pieces.iter().rev() {
            let changes_bank = operand.vreg().is_some_and(|old| self.bank(old) != self.bank(piece.vreg));
            let offer = self
                .source_operand(piece)
                .filter(|_| !(changes_bank && trial.shape.kind == Kind::Memory && trial.shape.pairs_data));
            if offer.is_some_and(|offer| {
                self.accept(trial, *operand, Offer::Register(offer)) || self.accept_narrowed(trial, *operand, offer)
            }) {
                return;
            }
        }
    }

    /// Narrows the class of a register that only a copy reads, if that makes it fit where the copy did.
    fn accept_narrowed(&mut self, trial: &mut Trial<'g>, old: Operand, new: Operand) -> bool {
        let Some((vreg, class)) = self.narrowed_class(trial, old, new) else { return false };
        let before = self.f.class(vreg);
        self.f.set_class(vreg, class).is_ok()
            && (self.accept(trial, old, Offer::Register(new)) || self.f.set_class(vreg, before).is_err())
    }

    fn narrowed_class(&self, trial: &Trial, old: Operand, new: Operand) -> Option<(VReg, RegClass)> {
        let (target, vreg) = (&self.gpu.target, new.vreg()?);
        let wanted = trial.shape.slots.get(trial.operands.iter().position(|operand| operand.same_value(old))?)?.class;
        let (class, is_alike) = (self.f.class(vreg), self.bank(old.vreg()?) == self.bank(vreg));
        (is_alike
            && wanted != RegClass::NONE
            && self.f.only_use(vreg).is_some()
            && !target.fits(class, new.sub_reg(), wanted))
        .then_some(())?;
        // Larger classes come first.
        let fits = |&narrower: &RegClass| {
            target.fits(narrower, SubReg::NONE, class) && target.fits(narrower, new.sub_reg(), wanted)
        };
        target.classes().filter(fits).find(|&narrower| target.is_allocatable(narrower)).map(|narrower| (vreg, narrower))
    }

    /// A 16-bit operand names a whole scalar register, and reads its low half.
    fn source_operand(&self, piece: &Piece) -> Option<Operand> {
        if piece.bits.len() == 16 && self.bank(piece.vreg) == Bank::Scalar {
            return self.operand_for(&Piece { vreg: piece.vreg, bits: piece.bits.start..piece.bits.start + 32 });
        }
        self.operand_for(piece)
    }

    /// Replaces every read of `old`, in this form of the instruction or another, or changes nothing.
    fn accept(&mut self, trial: &mut Trial<'g>, old: Operand, offer: Offer) -> bool {
        let Some(fold) = self.substitute(trial, old, offer).or_else(|| self.substitute_reshaped(trial, old, offer))
        else {
            return false;
        };
        self.tally.add(fold);
        if let Offer::Register(new) = offer {
            self.lives_longer.extend(new.vreg());
        }
        true
    }

    #[inline(never)]
    fn substitute_reshaped(&mut self, trial: &mut Trial<'g>, old: Operand, offer: Offer) -> Option<Fold> {
        let attempt = |form: &mut Trial<'g>| self.substitute(form, old, offer).filter(|_| self.are_sources_legal(form));
        let attempt_in = |form: Option<Trial<'g>>| form.and_then(|mut form| Some((attempt(&mut form)?, form)));
        let (fold, form) = match offer {
            // A vector register fits wherever its copy did, so it is no reason to change form.
            Offer::Register(new) if new.vreg().is_some_and(|vreg| self.bank(vreg) != Bank::Scalar) => None,
            _ if let Some(found) = attempt_in(self.swapped(trial)) => Some(found),
            Offer::Symbol(symbol) if symbol.is_frame_index() => attempt_in(self.with_scalar_address(trial)),

            Offer::Constant { allow_literal: true, .. } if let Some(short) = self.shrunk(trial) => {
                attempt_in(self.untied(trial))
                    .or_else(|| attempt_in(Some(short.clone())))
                    .or_else(|| attempt_in(self.swapped(&short)))
            }
            _ => attempt_in(self.untied(trial)),
        }?;
        self.tally.add(Fold::Reshaped);
        *trial = form;
        Some(fold)
    }

    /// Replaces every read of `old` in this form of the instruction, or changes nothing.
    #[inline]
    fn substitute(&self, trial: &mut Trial, old: Operand, offer: Offer) -> Option<Fold> {
        let mut overwritten = Overwritten::new();
        let fold = self.overwrite(trial, old, offer, &mut overwritten);
        if fold.is_none() {
            overwritten.iter().rev().for_each(|&(index, operand)| trial.operands[index] = operand);
        }
        fold
    }

    fn overwrite(&self, trial: &mut Trial, old: Operand, offer: Offer, overwritten: &mut Overwritten) -> Option<Fold> {
        let (shape, mut places) = (trial.shape, ArrayVec::<usize, MAX_SLOTS>::new());
        for (index, present) in (shape.first_input..).zip(&trial.operands[shape.first_input..shape.slots.len()]) {
            if present.id == old.id && present.is_reg() && present.value == old.value {
                places.push(index);
            }
        }
        for &index in &places {
            let (present, slot) = (trial.operands[index], &shape.slots[index]);
            overwritten.push((index, present));
            match offer {
                Offer::Constant { value, bits, .. } => {
                    overwritten.extend(
                        slot.modifiers
                            .filter(|_| shape.selects_halves)
                            .map(|at| (at.into(), trial.operands[usize::from(at)])),
                    );
                    self.place_constant(trial, index, value, bits)?;
                }
                // Later passes give a tied operand the result's register, and expect a whole one.
                Offer::Register(new) if slot.is_tied && new.sub_reg() != SubReg::NONE => return None,
                Offer::Register(new) => trial.operands[index] = Operand { tie: present.tie, ..new },
                Offer::Symbol(symbol) => trial.operands[index] = symbol,
            }
        }
        let candidate = self.candidate(trial);
        let fold = match offer {
            Offer::Constant { .. } if places.iter().all(|&index| candidate.is_inline(index)) => Fold::InlineConstant,
            Offer::Constant { allow_literal, .. } => allow_literal.then_some(Fold::Literal)?,
            Offer::Register(new) if self.bank(new.vreg()?) == Bank::Scalar => Fold::ScalarRegister,
            Offer::Register(_) => Fold::VectorRegister,
            Offer::Symbol(symbol)
                if symbol.is_frame_index() && matches!(places[..], [index] if self.wants_frame_index(trial, index)) =>
            {
                return Some(Fold::Symbol);
            }
            Offer::Symbol(_) => Fold::Symbol,
        };
        places.iter().all(|&index| candidate.is_operand_legal(index)).then_some(fold)
    }

    /// Writes the immediate that gives operand `index` what it read from `bits` bits that held `value`.
    fn place_constant(&self, trial: &mut Trial, index: usize, value: i64, bits: u32) -> Option<()> {
        let slot = trial.shape.slots[index];
        let format = slot.takes.format().filter(|_| trial.operands[index].tie == 0)?;
        let modifiers_at = slot.modifiers.map(usize::from);
        let modifiers = modifiers_at.map_or(Some(0), |at| trial.operands[at].as_imm())?;
        let immediate = match (slot.takes, format) {
            _ if value == 0 => 0,
            (Takes::Splat(Format::B32), _) => {
                (bits >= 64 && value >> 32 == truncate(value, 32)).then_some(value >> 32)?
            }
            (Takes::Splat(_), _) => value,
            (_, Format::I16 | Format::F16 | Format::BF16) => {
                (bits <= 32 && modifiers & LOW_READS_HIGH == 0).then_some(value)?
            }
            _ if bits != format.bits() || trial.shape.is_matrix => return None,
            (_, Format::B32 | Format::I64 | Format::F64) => value,
            // Outside VOP3P, what a packed operand makes of a constant differs between generations.
            _ if !trial.shape.selects_halves || (format == Format::V2B32 && !trial.shape.is_packed_f32) => return None,
            _ => {
                let (immediate, selectors) = self.pack(format, value, modifiers)?;
                trial.operands[modifiers_at?] =
                    Operand::imm(modifiers & !(LOW_READS_HIGH | HIGH_READS_HIGH) | selectors);
                immediate
            }
        };
        trial.operands[index] = Operand::imm(immediate);
        Some(())
    }

    /// An immediate and half selectors that give both lanes what they read from `value`, inline if that can be.
    fn pack(&self, format: Format, value: i64, modifiers: i64) -> Option<(i64, i64)> {
        let half_bits = format.bits() / 2;
        let half = |selector| truncate(if modifiers & selector == 0 { value } else { value >> half_bits }, half_bits);
        let (low, high) = (half(LOW_READS_HIGH), half(HIGH_READS_HIGH));
        let is_inline = |&(immediate, _): &(i64, i64)| format.is_inline(immediate, self.gpu.features.inverse_two_pi);
        if format == Format::V2B32 {
            // An inline constant is only 32 bits, so both lanes must read the low word.
            return Some((low, 0)).filter(|choice| low == high && is_inline(choice));
        }
        let pair = |low: i64, high: i64| high << 16 | low & 0xFFFF;
        let unchanged = (value, modifiers & (LOW_READS_HIGH | HIGH_READS_HIGH));
        let splats = [(pair(low, 0), 0), (low, 0), (pair(0, low), LOW_READS_HIGH | HIGH_READS_HIGH)];
        let choices = [unchanged, (pair(low, high), HIGH_READS_HIGH), (pair(high, low), LOW_READS_HIGH)];
        Some(choices.into_iter().chain(splats.into_iter().filter(|_| low == high)).find(is_inline).unwrap_or(unchanged))
    }

    fn are_sources_legal(&self, trial: &Trial) -> bool {
        (0..3)
            .filter_map(|number| trial.shape.source(number))
            .filter(|&index| !(trial.operands[index].is_frame_index() && self.wants_frame_index(trial, index)))
            .all(|index| self.candidate(trial).is_operand_legal(index))
    }

    fn candidate<'t>(&'t self, trial: &'t Trial) -> Candidate<'t> {
        Candidate { gpu: self.gpu, f: self.f, shape: trial.shape, operands: &trial.operands }
    }

    #[inline]
    fn commit(&mut self, trial: &Trial) -> Result {
        let inst = self.f.inst(trial.inst);
        if inst.opcode() != trial.shape.opcode {
            let draft =
                Draft { opcode: trial.shape.opcode, operands: trial.operands[..].into(), ..Draft::copy_of(inst) };
            return self.f.replace(trial.inst, draft);
        }
        let pairs = inst.operands().iter().zip(&trial.operands).take(trial.shape.slots.len());
        let mut changed =
            pairs.enumerate().fold(0_u64, |changed, (index, (old, new))| changed | u64::from(old != new) << index);
        while changed != 0 {
            let index = changed.trailing_zeros() as usize;
            self.f.set_operand(trial.inst, index, trial.operands[index])?;
            changed &= changed - 1;
        }
        Ok(())
    }
}
