//! Gives an ALU or memory instruction the best operands that it may have.

use crate::folder::{Folder, Origin, Piece, Trial};
use crate::gpu::Bank;
use crate::legality::Candidate;
use crate::shape::{Kind, MAX_SLOTS, Shape};
use crate::tally::Fold;
use arrayvec::ArrayVec;
use mirplug_sdk::prelude::*;

/// A register that the instruction reads, and that a move, copy or sequence made.
#[derive(Clone, Copy)]
struct FoldableUse {
    operand: Operand,
    bits: u32,
    constant: Option<i64>,
}

/// The operands that an attempt has overwritten, with their indices.
type Overwritten = ArrayVec<(usize, Operand), { 2 * MAX_SLOTS }>;

/// One thing that could take an operand's place.
#[derive(Clone, Copy)]
enum Replacement {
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
        let mut uses = ArrayVec::<FoldableUse, MAX_SLOTS>::new();
        for &operand in self.f.inst(id).operands().get(shape.first_input..shape.slots.len()).unwrap_or_default() {
            if let Some(piece) = self.moved_piece(operand)
                && !uses.iter().any(|foldable| foldable.operand.same_value(operand))
            {
                uses.push(FoldableUse { operand, bits: piece.bits.len() as u32, constant: self.value_of(&piece) });
            }
        }
        if uses.is_empty() { Ok(()) } else { self.fold_uses(id, shape, &mut uses) }
    }

    fn fold_uses(&mut self, id: Inst, shape: &'g Shape, uses: &mut [FoldableUse]) -> Result {
        let inst = self.f.inst(id);
        // An implicit virtual register binds the explicit ones to it, as in indirect moves.
        let is_bound = inst.operands()[shape.slots.len()..].iter().any(|operand| operand.vreg().is_some());
        if is_bound && !inst.has(Properties::CALL | Properties::RETURN) {
            return Ok(());
        }
        let mut trial = Trial { inst: id, shape, operands: std::mem::take(&mut self.spare_operands), carry: None };
        trial.operands.clear();
        trial.operands.extend_from_slice(inst.operands());

        // Inline constants come first: they cost nothing, and may free the constant bus.
        let (mut left, folds_before) = (0, self.tally.total());
        for index in 0..uses.len() {
            let foldable @ FoldableUse { operand, bits, constant } = uses[index];
            let value = constant.filter(|&value| shape.may_take_inline(value, self.gpu.features.inverse_two_pi));
            if !value.is_some_and(|value| {
                self.accept(&mut trial, operand, Replacement::Constant { value, bits, allow_literal: false })
            }) {
                uses[left] = foldable;
                left += 1;
            }
        }
        let uses = &mut uses[..left];
        if uses.len() > 1 {
            let is_multiply_add = shape.untied.is_some() || shape.has_literal_form || shape.literal_terms.is_some();
            let addend = shape.source(2).filter(|_| is_multiply_add && self.gpu.features.vop3_literal);
            let addend = addend.map(|index| trial.operands[index]);
            // The literal goes first to an addend, for `v_fmaak`. Then the operand wins whose move can be erased, or is longer.
            uses.sort_by_key(|&FoldableUse { operand, constant, .. }| {
                let is_addend = constant.is_some() && addend.is_some_and(|addend| addend.same_value(operand));
                let is_short = constant.is_some_and(|value| self.gpu.shrinks_move_of(value as i32));
                (!is_addend, operand.vreg().map(|vreg| self.f.uses(vreg).take(4).count()), is_short)
            });
        }
        for foldable in &*uses {
            self.fold_use(&mut trial, foldable, shape.is_cross_lane);
        }
        // Where a later operand has become the literal, an earlier one of that value needs the bus no more.
        for (index, foldable) in uses.iter().enumerate().filter(|(_, foldable)| foldable.constant.is_some()) {
            let has_twin = uses[index + 1..].iter().any(|later| later.constant == foldable.constant);
            if has_twin && trial.operands.iter().any(|operand| operand.same_value(foldable.operand)) {
                self.fold_use(&mut trial, foldable, shape.is_cross_lane);
            }
        }
        let outcome = if self.tally.total() == folds_before { Ok(()) } else { self.commit(&trial) };
        self.spare_operands = trial.operands;
        outcome
    }

    /// Tries a literal, and then each register from the furthest back.
    #[inline]
    fn fold_use(
        &mut self,
        trial: &mut Trial<'g>,
        FoldableUse { operand, bits, constant }: &FoldableUse,
        is_cross_lane: bool,
    ) {
        if let Some(form) = constant.and_then(|value| self.with_literal_term(trial, *operand, value)) {
            self.tally.add(Fold::Literal);
            *trial = form;
            return;
        }
        if constant.is_some_and(|value| {
            self.accept(trial, *operand, Replacement::Constant { value, bits: *bits, allow_literal: true })
        }) {
            return;
        }
        if operand.vreg().is_some_and(|vreg| matches!(self.origin(vreg), Origin::Constant(_))) {
            return;
        }
        let Some(aliases) = &self.aliases(*operand, self.f.inst(trial.inst), is_cross_lane) else { return };
        if aliases.symbol.is_some_and(|symbol| self.accept(trial, *operand, Replacement::Symbol(symbol))) {
            return;
        }
        for piece in aliases.pieces.iter().rev() {
            let changes_bank = operand.vreg().is_some_and(|old| self.bank(old) != self.bank(piece.vreg));
            let replacement = self
                .source_operand(piece)
                .filter(|_| !(changes_bank && trial.shape.kind == Kind::Memory && trial.shape.pairs_data));
            if replacement.is_some_and(|replacement| {
                self.accept(trial, *operand, Replacement::Register(replacement))
                    || self.accept_narrowed(trial, *operand, replacement)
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
            && (self.accept(trial, old, Replacement::Register(new)) || self.f.set_class(vreg, before).is_err())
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
    fn accept(&mut self, trial: &mut Trial<'g>, old: Operand, replacement: Replacement) -> bool {
        let is_hopeless = matches!(replacement, Replacement::Constant { allow_literal: true, .. })
            && !self.has_literal_field(trial.shape);
        let in_place = if is_hopeless { None } else { self.substitute(trial, old, replacement) };
        let Some(fold) = in_place.or_else(|| self.substitute_reshaped(trial, old, replacement)) else { return false };
        self.tally.add(fold);
        if let Replacement::Register(new) = replacement {
            self.lives_longer.extend(new.vreg());
        }
        true
    }

    fn has_literal_field(&self, shape: &Shape) -> bool {
        !shape.is_vop3 || self.gpu.features.vop3_literal
    }

    fn substitute_reshaped(&mut self, trial: &mut Trial<'g>, old: Operand, replacement: Replacement) -> Option<Fold> {
        let attempt =
            |form: &mut Trial<'g>| self.substitute(form, old, replacement).filter(|_| self.are_sources_legal(form));
        let attempt_in = |form: Option<Trial<'g>>| form.and_then(|mut form| Some((attempt(&mut form)?, form)));
        let (fold, form) = match replacement {
            // A vector register fits wherever its copy did, so it is no reason to change form.
            Replacement::Register(new) if new.vreg().is_some_and(|vreg| self.bank(vreg) != Bank::Scalar) => None,
            _ if let Some(found) = attempt_in(self.swapped(trial)) => Some(found),
            Replacement::Symbol(symbol) if symbol.is_frame_index() => attempt_in(self.with_scalar_address(trial)),
            // An untied form is long too.
            Replacement::Constant { allow_literal: true, .. } if !self.has_literal_field(trial.shape) => {
                let mut short = self.shrunk(trial)?;
                match attempt(&mut short) {
                    Some(fold) => Some((fold, short)),
                    None => attempt_in(self.swapped(&short)),
                }
            }
            _ => attempt_in(self.untied(trial)),
        }?;
        self.tally.add(Fold::Reshaped);
        *trial = form;
        Some(fold)
    }

    /// Replaces every read of `old` in this form of the instruction, or changes nothing.
    #[inline]
    fn substitute(&self, trial: &mut Trial, old: Operand, replacement: Replacement) -> Option<Fold> {
        let mut overwritten = Overwritten::new();
        let fold = self.overwrite(trial, old, replacement, &mut overwritten);
        if fold.is_none() {
            overwritten.iter().rev().for_each(|&(index, operand)| trial.operands[index] = operand);
        }
        fold
    }

    fn overwrite(
        &self,
        trial: &mut Trial,
        old: Operand,
        replacement: Replacement,
        overwritten: &mut Overwritten,
    ) -> Option<Fold> {
        let (shape, mut places) = (trial.shape, ArrayVec::<usize, MAX_SLOTS>::new());
        for (index, present) in (shape.first_input..).zip(&trial.operands[shape.first_input..shape.slots.len()]) {
            if present.id == old.id && present.is_reg() && present.value == old.value {
                places.push(index);
            }
        }
        for &index in &places {
            let (present, slot) = (trial.operands[index], &shape.slots[index]);
            overwritten.push((index, present));
            match replacement {
                Replacement::Constant { value, bits, .. } => {
                    overwritten.extend(
                        slot.modifiers
                            .filter(|_| shape.selects_halves)
                            .map(|at| (at.into(), trial.operands[usize::from(at)])),
                    );
                    self.place_constant(trial, index, value, bits)?;
                }
                // Later passes give a tied operand the result's register, and expect a whole one.
                Replacement::Register(new) if slot.is_tied && new.sub_reg() != SubReg::NONE => return None,
                Replacement::Register(new) => trial.operands[index] = Operand { tie: present.tie, ..new },
                Replacement::Symbol(symbol) => trial.operands[index] = symbol,
            }
        }
        let candidate = self.candidate(trial);
        let fold = match replacement {
            Replacement::Constant { .. } if places.iter().all(|&index| candidate.is_inline(index)) => {
                Fold::InlineConstant
            }
            Replacement::Constant { allow_literal, .. } => allow_literal.then_some(Fold::Literal)?,
            Replacement::Register(new) if self.bank(new.vreg()?) == Bank::Scalar => Fold::ScalarRegister,
            Replacement::Register(_) => Fold::VectorRegister,
            Replacement::Symbol(_) => Fold::Symbol,
        };
        places.iter().all(|&index| candidate.is_operand_legal(index)).then_some(fold)
    }

    fn are_sources_legal(&self, trial: &Trial) -> bool {
        (0..3)
            .filter_map(|number| trial.shape.source(number))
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
            let dropped = inst
                .results()
                .get(trial.shape.first_input)
                .and_then(|carry| carry.vreg())
                .filter(|_| trial.carry.is_none());
            for read in Vec::from_iter(dropped.into_iter().flat_map(|carry| self.f.debug_uses(carry))) {
                self.f.set_operand(read.inst, read.index, Operand::read(Reg::NONE))?;
            }
            self.f.replace(trial.inst, draft)?;
            if let Some(carry) = trial.carry {
                let vcc = Operand::read(self.gpu.registers.vcc).with_flags(RegFlags::KILLED);
                self.f.insert(At::After(trial.inst), Draft::new(Opcode::COPY).operand(carry).operand(vcc))?;
            }
            return Ok(());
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
