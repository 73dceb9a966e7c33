//! Erases the moves, copies and sequences that nothing reads any more.

use crate::Folder;
use crate::tally::Fold;
use mirplug_sdk::Use;
use mirplug_sdk::prelude::*;

impl Folder<'_> {
    /// Walks `order` backwards, so that erasing a copy frees its source in time.
    pub(crate) fn sweep(&mut self, order: &[Block]) -> Result {
        for &block in order.iter().rev() {
            let mut previous = self.f.block(block).last;
            while let Some(id) = previous.get() {
                let inst = self.f.inst(id);
                previous = inst.prev().map_or(Inst::NONE, InstRef::id);
                if let Some(result) =
                    inst.vreg(0).filter(|&result| self.f.is_unused(result) && self.is_plain_move(inst))
                {
                    self.redirect_debug_uses(result)?;
                    self.f.erase(id)?;
                    self.tally.add(Fold::Erased);
                }
            }
        }
        self.lives_longer.sort_unstable();
        self.lives_longer.dedup();
        self.lives_longer.iter().try_for_each(|&vreg| self.f.clear_kills(vreg))
    }

    /// A copy of a physical register stays: the function's live-ins may name its result.
    fn is_plain_move(&self, inst: InstRef) -> bool {
        let is_sequence = inst.opcode() == Opcode::REG_SEQUENCE && inst.operands().len() == 1 + inst.inputs().len();
        let is_move = || self.moved_operand(inst).is_some_and(|source| !source.reg().is_some_and(Reg::is_physical));
        (is_sequence || is_move()) && !inst.is_in_bundle()
    }

    /// Points debug values at the constant or at the source. With neither, the variable shows as optimised out.
    fn redirect_debug_uses(&mut self, erased: VReg) -> Result {
        for Use { inst, index, operand } in self.f.debug_uses(erased).collect::<Vec<_>>() {
            let user = self.f.inst(inst);
            let aliases = self.aliases(operand, user, false).unwrap_or_default();
            let is_indirect = user.opcode() == Opcode::DBG_VALUE && user.imm(1).is_some();
            let constant = aliases.constant.filter(|_| aliases.bits <= 64 && !is_indirect).map(Operand::imm);
            let source = || aliases.pieces.iter().find_map(|piece| self.operand_for(piece));
            let replacement = constant.or_else(source).unwrap_or(Operand::read(Reg::NONE));
            self.f.set_operand(inst, index, replacement.with_flags(operand.reg_flags() & RegFlags::DEBUG_USE))?;
        }
        Ok(())
    }
}
