//! Follows a register back through moves, copies and sequences to the other ways of naming its value.

use crate::constants::{Format, truncate};
use crate::folder::{Folder, Origin, Piece};
use crate::gpu::Bank;
use arrayvec::ArrayVec;
use mirplug_sdk::prelude::*;
use std::ops::Range;

/// Other names for the value of one operand.
#[derive(Default)]
pub(crate) struct Aliases {
    /// The size of the value.
    pub bits: u32,
    /// The nearest first.
    pub pieces: ArrayVec<Piece, MAX_CHAIN>,

    pub symbol: Option<Operand>,
}

/// Copies are shortened as the walk passes them, so a longer chain is rare. Stopping only loses a fold.
const MAX_CHAIN: usize = 8;

impl Folder<'_> {
    /// The bits that an operand reads, unless it reads nothing in particular.
    #[inline]
    pub(crate) fn piece(&self, operand: Operand) -> Option<Piece> {
        let vreg = operand.vreg().filter(|_| !operand.reg_flags().has(RegFlags::UNDEF | RegFlags::DEF))?;
        Some(Piece { vreg, bits: self.gpu.bits_read(self.f.class(vreg), operand.sub_reg())? })
    }

    /// The operand that reads a piece.
    pub(crate) fn operand_for(&self, piece: &Piece) -> Option<Operand> {
        Some(Operand::read(piece.vreg).with_sub_reg(self.gpu.index_of(self.f.class(piece.vreg), &piece.bits)?))
    }

    /// The operand that an instruction copies to its result, if it does nothing else.
    #[inline(always)]
    pub(crate) fn moved_operand(&self, inst: InstRef) -> Option<Operand> {
        match (inst.opcode(), inst.operands()) {
            (Opcode::COPY, &[_, source]) => Some(source),
            _ => self.operand_of_move(inst),
        }
    }

    fn operand_of_move(&self, inst: InstRef) -> Option<Operand> {
        let index = if inst.opcode() == Opcode::COPY { 1 } else { self.gpu.shape(inst.opcode()).moved?.into() };
        let is_inert = |(at, operand): (usize, &Operand)| {
            let reads_exec = operand.is_use() && operand.reg() == Some(self.gpu.registers.exec);
            at == index || operand.as_imm() == Some(0) || (operand.is_implicit() && reads_exec)
        };
        let operands = inst.operands();
        (1..).zip(operands.get(1..)?).all(is_inert).then(|| operands[index])
    }

    /// Notes where the result of a move, copy or sequence comes from, and that it may go once nothing reads it.
    #[inline]
    pub(crate) fn note_move(&mut self, id: Inst) {
        let inst = self.f.inst(id);
        let Some(result) = inst.operands().first().filter(|first| first.is_def()).and_then(|first| first.vreg()) else {
            return;
        };
        let (source, is_erasable) = if inst.opcode() == Opcode::REG_SEQUENCE {
            (None, !inst.operands().last().is_some_and(|last| last.is_implicit()))
        } else {
            let Some(source) = self.moved_operand(inst) else { return };
            // A copy of a physical register stays: the function's live-ins may name its result.
            (Some(source), !source.reg().is_some_and(Reg::is_physical))
        };
        if let Some(origin) = self.origin_from(inst, result, source) {
            self.origins[result.index()] = origin;
        }
        if is_erasable {
            self.moves.push((id, result));
        }
    }

    /// A sequence has no one `source`.
    #[inline]
    fn origin_from(&self, inst: InstRef, result: VReg, source: Option<Operand>) -> Option<Origin> {
        let class = Some(self.gpu.class(self.f.class(result))).filter(|class| class.bank != Bank::Special)?;
        let Some(source) = source else {
            // Once the halves of a wide sum are apart, the scheduler keeps many of them and their carries live at once.
            let has_carry = || Some(self.f.def(inst.vreg(1)?)?.results().len() > 1);
            let has_constant =
                inst.inputs().iter().filter_map(|input| input.vreg()).any(|input| self.origin(input).has_constant());
            return (class.bank == Bank::Scalar || has_carry() != Some(true))
                .then_some(Origin::Sequence { by: inst.id(), has_constant });
        };
        if let Some(value) = source.as_imm() {
            return (class.bits <= 64 && source.flags == 0).then(|| self.moved_constant(inst, value, class.bits));
        }
        if source.is_frame_index() || source.kind == OperandKind::GLOBAL {
            return (class.bits == 32).then_some(Origin::Symbol(inst.id()));
        }
        let Piece { vreg: from, bits } = self.piece(source)?;
        let len = class.bits.min(bits.len() as u32);
        // Sizes differ only where true 16-bit code takes or makes a low half.
        let sizes_agree = class.bits == bits.len() as u32 || len == 16;
        (sizes_agree && is_plain_copy(class.bank, self.bank(from))).then_some(Origin::Copy {
            from,
            start: bits.start as u16,
            len: len as u16,
            by: inst.id(),
            has_constant: self.origin(from).has_constant(),
        })
    }

    /// A real 64-bit move has only a 32-bit literal, whose extension we do not rely on.
    fn moved_constant(&self, inst: InstRef, value: i64, bits: u32) -> Origin {
        let is_exact = bits < 64
            || self.gpu.shape(inst.opcode()).moves_any_constant
            || Format::I64.fits_literal(value)
            || Format::I64.is_inline(value, self.gpu.features.inverse_two_pi);
        if is_exact { Origin::Constant(truncate(value, bits)) } else { Origin::Opaque }
    }

    /// The bits that an operand reads, if a move, copy or sequence made its register.
    #[inline]
    pub(crate) fn moved_piece(&self, operand: Operand) -> Option<Piece> {
        if matches!(self.origin(operand.vreg()?), Origin::Opaque) { None } else { self.piece(operand) }
    }

    /// The other names that `operand` has where `user` reads it.
    #[inline]
    pub(crate) fn aliases(&self, operand: Operand, user: InstRef, is_cross_lane: bool) -> Option<Aliases> {
        let start = self.moved_piece(operand)?;
        let mut aliases = Aliases { bits: start.bits.len() as u32, ..Aliases::default() };
        let mut piece = start;
        let mut is_reachable = true;
        for _ in 0..MAX_CHAIN {
            let Some((source, by)) = self.step_back(&piece) else { break };
            is_reachable &= self.holds_at(&piece, &source, self.f.inst(by), user, is_cross_lane);
            if is_reachable {
                aliases.pieces.push(source.clone());
            }
            piece = source;
        }

        if let (Origin::Symbol(by), 32) = (self.origin(piece.vreg), aliases.bits) {
            aliases.symbol = self.moved_operand(self.f.inst(by));
        }
        Some(aliases)
    }

    /// The piece that this one was copied from, and the instruction that did it.
    #[inline]
    fn step_back(&self, piece: &Piece) -> Option<(Piece, Inst)> {
        let shifted =
            |vreg, from: u32, to: u32| Piece { vreg, bits: piece.bits.start - from + to..piece.bits.end - from + to };
        match self.origin(piece.vreg) {
            Origin::Copy { from, start, len, by, .. } if piece.bits.end <= len.into() => {
                Some((shifted(from, 0, start.into()), by))
            }
            Origin::Sequence { by, .. } => {
                let (place, input) = self.f.inst(by).operands()[1..].chunks_exact(2).find_map(|pair| {
                    let place = self.gpu.target.sub_reg_bits(pair[1].sub_reg())?;
                    (place.start <= piece.bits.start && piece.bits.end <= place.end).then_some((place, pair[0]))
                })?;
                let part = self.piece(input).filter(|part| part.bits.len() == place.len())?;
                is_plain_copy(self.bank(piece.vreg), self.bank(part.vreg))
                    .then(|| (shifted(part.vreg, place.start, part.bits.start), by))
            }
            _ => None,
        }
    }

    /// The value of an operand, if it is an immediate or a register that holds one.
    #[inline]
    pub(crate) fn constant_in(&self, operand: Operand) -> Option<i64> {
        match operand.vreg() {
            Some(vreg) if self.origin(vreg).has_constant() => self.value_of(&self.piece(operand)?),
            _ => operand.as_imm().filter(|_| operand.flags == 0),
        }
    }

    /// The value of a piece, if that is known, and is at most 64 bits or repeats every 64 bits.
    #[inline]
    pub(crate) fn value_of(&self, piece: &Piece) -> Option<i64> {
        match self.origin(piece.vreg) {
            Origin::Constant(value) if piece.bits == (0..32) => Some(truncate(value, 32)),
            origin if origin.has_constant() => self.constant(piece, 2 * MAX_CHAIN),
            _ => None,
        }
    }

    fn constant(&self, piece: &Piece, depth: usize) -> Option<i64> {
        let Range { start, end } = piece.bits;
        let depth = depth.checked_sub(1)?;
        match self.origin(piece.vreg) {
            Origin::Opaque => None,
            Origin::Constant(value) => (start < end && end <= 64).then(|| truncate(value >> start, end - start)),
            _ if let Some((source, _)) = self.step_back(piece) => self.constant(&source, depth),
            Origin::Sequence { .. } if end - start > 16 => {
                let part = |start, bits| self.constant(&Piece { vreg: piece.vreg, bits: start..start + bits }, depth);
                if end - start > 64 {
                    let first = part(start, 64)?;
                    return (start..end)
                        .step_by(64)
                        .all(|at| at + 64 <= end && part(at, 64) == Some(first))
                        .then_some(first);
                }
                let half = (end - start) / 2;
                Some(part(start + half, half)? << half | part(start, half)? & ((1 << half) - 1))
            }
            _ => None,
        }
    }
}

/// A copy from a vector register to a scalar one reads a single lane, so it is no plain copy.
pub(crate) fn is_plain_copy(to: Bank, from: Bank) -> bool {
    to != Bank::Special && from != Bank::Special && (to != Bank::Scalar || from == Bank::Scalar)
}
