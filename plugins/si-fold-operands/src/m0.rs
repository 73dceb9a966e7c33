//! Erases a write of `$m0` that gives it the value that it has.

use crate::folder::Folder;
use crate::gpu::Bank;
use crate::nearby;
use crate::tally::Fold;
use mirplug_sdk::prelude::*;

impl Folder<'_> {
    /// Returns whether the move is gone.
    #[inline]
    pub(crate) fn erase_repeated_m0(&mut self, id: Inst) -> Result<bool> {
        let inst = self.f.inst(id);
        if inst.reg(0) != Some(self.gpu.registers.m0) || self.repeats_m0(inst) != Some(true) {
            return Ok(false);
        }
        self.tally.add(Fold::Erased);
        self.f.erase(id).map(|()| true)
    }

    fn repeats_m0(&self, inst: InstRef) -> Option<bool> {
        let m0 = self.gpu.registers.m0;
        let ends_it = |operand: &Operand| {
            let overlaps = operand.reg().is_some_and(|reg| reg.is_physical() && self.gpu.target.overlap(reg, m0));
            overlaps && (operand.is_def() || operand.reg_flags().has(RegFlags::KILLED))
        };
        let mut earlier = nearby::before(inst);
        let last =
            earlier.find(|it| it.has(Properties::CALL) || it.is_inline_asm() || it.operands().iter().any(ends_it))?;
        let is_live_write = last.reg(0) == Some(m0) && !last.operands()[0].reg_flags().has(RegFlags::DEAD);
        let (old, new) = (self.moved_operand(last).filter(|_| is_live_write)?, self.moved_operand(inst)?);
        let is_scalar = self.piece(new).is_some_and(|piece| self.bank(piece.vreg) == Bank::Scalar);
        let constant = self.constant_in(new).is_some_and(|value| self.constant_in(old) == Some(value));
        Some(!last.is_in_bundle() && (constant || (is_scalar && old.same_value(new) && self.piece(old).is_some())))
    }
}
