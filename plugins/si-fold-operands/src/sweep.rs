//! Erases the moves, copies and sequences that nothing reads any more.

use crate::folder::Folder;
use crate::tally::Fold;
use mirplug_sdk::Use;
use mirplug_sdk::prelude::*;

impl Folder<'_> {
    /// Goes backwards, so that erasing a copy frees its source in time.
    pub(crate) fn sweep(&mut self) -> Result {
        while let Some((inst, result)) = self.moves.pop() {
            if self.f.is_unused(result) {
                if self.f.debug_uses(result).next().is_some() {
                    self.redirect_debug_uses(result)?;
                }
                self.f.erase(inst)?;
                self.tally.add(Fold::Erased);
            }
        }
        self.lives_longer.sort_unstable();
        self.lives_longer.dedup();
        self.lives_longer.iter().try_for_each(|&vreg| self.f.clear_kills(vreg))
    }

    /// Points debug values at the constant or at the source. With neither, the variable shows as optimised out.
    fn redirect_debug_uses(&mut self, erased: VReg) -> Result {
        for Use { inst, index, operand } in self.f.debug_uses(erased).collect::<Vec<_>>() {
            let user = self.f.inst(inst);
            let aliases = self.aliases(operand, user, false).unwrap_or_default();
            let is_indirect = user.opcode() == Opcode::DBG_VALUE && user.imm(1).is_some();
            let constant = self.constant_in(operand).filter(|_| aliases.bits <= 64 && !is_indirect).map(Operand::imm);
            let source = || aliases.pieces.iter().find_map(|piece| self.operand_for(piece));
            let replacement = constant.or_else(source).unwrap_or(Operand::read(Reg::NONE));
            self.f.set_operand(inst, index, replacement.with_flags(operand.reg_flags() & RegFlags::DEBUG_USE))?;
        }
        Ok(())
    }
}
