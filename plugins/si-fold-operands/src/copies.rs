//! Folds into `COPY` and `REG_SEQUENCE`.

use crate::constants::{Format, truncate};
use crate::folder::{Folder, Origin};
use crate::gpu::Bank;
use crate::tally::Fold;
use crate::values::{Aliases, is_plain_copy};
use mirplug_sdk::prelude::*;

impl Folder<'_> {
    pub(crate) fn fold_into_copy(&mut self, id: Inst) -> Result {
        let copy = self.f.inst(id);
        let Some(source) = self.moved_operand(copy) else { return Ok(()) };
        let (Some(aliases), Some(old)) = (self.aliases(source, copy, false), source.vreg()) else {
            return self.vectorize_frame_arithmetic(id);
        };
        let result = copy.operands()[0];
        let Some((bank, bits)) = self.destination(result) else { return Ok(()) };
        if !is_plain_copy(bank, self.bank(old)) {
            return Ok(());
        }

        // The coalescer can make one move serve a physical register and other readers too.
        let is_shared = result.vreg().is_none() && bank == self.bank(old) && self.f.only_use(old).is_none();
        let constant = self.constant_in(source).filter(|_| !is_shared && (bits == aliases.bits || bits == 16));
        // A copy of a literal that was put together from parts is shorter than its moves, and its reader may take the scalar.
        let is_free = |value| {
            if bits == 64 { Format::I64 } else { Format::B32 }.is_inline(value, self.gpu.features.inverse_two_pi)
        };
        let constant = constant.filter(|&value| matches!(self.origin(old), Origin::Constant(_)) || is_free(value));
        let move_of_symbol = || {
            let symbol =
                aliases.symbol.filter(|_| !is_shared && bits == 32 && matches!(bank, Bank::Scalar | Bank::Vector))?;
            self.move_of(result, bank, bits, 0).map(|draft| Draft::new(draft.opcode).operand(result).operand(symbol))
        };
        if let Some(draft) = constant.and_then(|value| self.move_of(result, bank, bits, value)).or_else(move_of_symbol)
        {
            self.tally.add(Fold::CopyOfConstant);
            return self.f.replace(id, draft.flags(copy.flags()));
        }
        // Not every GPU can copy a scalar straight to an accumulator, and none to half a vector register.
        let takes_scalar = bank == Bank::Scalar || (bank == Bank::Vector && aliases.bits >= 32);
        self.forward(id, 1, &aliases, |from| {
            if from == Bank::Scalar { takes_scalar && aliases.bits >= 32 } else { bank != Bank::Scalar }
        })
    }

    pub(crate) fn fold_into_sequence(&mut self, id: Inst) -> Result {
        for index in (1..=self.f.inst(id).inputs().len()).step_by(2) {
            let sequence = self.f.inst(id);
            let input = sequence.operands()[index];
            let is_copied = |&vreg: &VReg| matches!(self.origin(vreg), Origin::Copy { .. } | Origin::Sequence { .. });
            if let Some(old) = input.vreg().filter(is_copied)
                && let Some(aliases) = self.aliases(input, sequence, false)
            {
                let bank = self.bank(old);
                self.forward(id, index, &aliases, |from| from == bank && (aliases.bits >= 32 || bank == Bank::Vector))?;
            }
        }
        Ok(())
    }

    /// Makes operand `index` read the furthest alias in a bank that it `takes`.
    fn forward(&mut self, id: Inst, index: usize, aliases: &Aliases, takes: impl Fn(Bank) -> bool) -> Result {
        let mut pieces = aliases.pieces.iter().rev().filter(|piece| takes(self.bank(piece.vreg)));
        let Some(operand) = pieces.find_map(|piece| self.operand_for(piece)) else { return Ok(()) };
        self.tally.add(Fold::CopyOfCopy);
        self.lives_longer.extend(operand.vreg());
        self.f.set_operand(id, index, operand)
    }

    /// The bank and size of a result. Of physical registers we know the 32-bit ones.
    fn destination(&self, result: Operand) -> Option<(Bank, u32)> {
        let registers = &self.gpu.registers;
        let holds = |class: &RegClass| self.gpu.target.class_contains(*class, Reg(result.id));
        let class = result
            .vreg()
            .map(|vreg| self.f.class(vreg))
            .or_else(|| [registers.vgpr_32, registers.sreg_32].into_iter().find(holds))?;
        Some((self.gpu.class(class).bank, self.gpu.class(class).bits))
    }

    /// The move that puts a constant in `result`, if there is one.
    pub(crate) fn move_of(&self, result: Operand, bank: Bank, bits: u32, value: i64) -> Option<Draft> {
        let moves = &self.gpu.moves;
        let is_inline = |format: Format| format.is_inline(value, self.gpu.features.inverse_two_pi);
        let opcode = match (bank, bits) {
            (Bank::Scalar, 32) => moves.s_b32,
            (Bank::Scalar, 64) if is_inline(Format::I64) => moves.s_b64,
            (Bank::Scalar, 64) => moves.s_b64_any,
            (Bank::Vector, 16) if self.gpu.features.vop3_literal => moves.v_b16,
            (Bank::Vector, 32) => moves.v_b32,
            (Bank::Vector, 64) => moves.v_b64,
            (Bank::Accumulator, 32) if is_inline(Format::B32) => moves.accumulator,
            (Bank::EitherVector, 32) if is_inline(Format::B32) => moves.either_vector?,
            (Bank::Accumulator | Bank::EitherVector, 64)
                if [value, value >> 32]
                    .iter()
                    .all(|&half| Format::B32.is_inline(half, self.gpu.features.inverse_two_pi)) =>
            {
                moves.either_pair?
            }
            _ => return None,
        };
        let shape = self.gpu.shape(opcode);
        let fits = match result.vreg() {
            Some(vreg) => self.gpu.target.fits(self.f.class(vreg), SubReg::NONE, shape.slots[0].class),
            None => self.gpu.target.class_contains(shape.slots[0].class, Reg(result.id)),
        };
        let value = truncate(value, bits);
        let inputs =
            (1..shape.slots.len()).map(|index| Operand::imm(if shape.moved == Some(index as u8) { value } else { 0 }));
        fits.then(|| Draft::new(opcode).operand(result).operands(inputs))
    }
}
