//! Keeps the blocks that phis and branches name in step with the edges.

use super::places::SHORT;
use crate::edit::Result;
use crate::{Edit, Function, NewInst};
use mirplug_abi::*;
use smallvec::SmallVec;

impl Function {
    /// Makes the phis of `block` take from `new` what they took from `old`.
    pub fn replace_phi_block(&mut self, block: Block, old: Block, new: Block) -> Result {
        [block, old, new].into_iter().try_for_each(|block| self.check_block(block))?;
        self.phis(block).into_iter().try_for_each(|phi| self.rename_block(phi, old, new))
    }

    pub(super) fn rename_block(&mut self, inst: Inst, old: Block, new: Block) -> Result {
        self.places_in(inst, old).into_iter().try_for_each(|place| {
            self.set_operand(inst, place as u32, Operand { id: new.0, ..self.operands(inst)[place] })
        })
    }

    pub(super) fn drop_phi_values(&mut self, block: Block, from: Block) -> Result {
        for phi in self.phis(block) {
            // The verifier refuses a block in any other place.
            for place in self.places_in(phi, from).into_iter().filter(|&place| place != 0 && place % 2 == 0) {
                self.drop_pair(phi, place - 1)?;
            }
        }
        Ok(())
    }

    fn phis(&self, block: Block) -> SmallVec<[Inst; 8]> {
        self.insts(block).take_while(|&inst| self.inst(inst).opcode.is_phi()).collect()
    }

    /// Removes the value at `place` and the block after it.
    fn drop_pair(&mut self, phi: Inst, place: usize) -> Result {
        let old @ InstRecord { opcode, flags, debug_location, first_operand, operand_count, .. } = *self.inst(phi);
        let last = operand_count - 2;
        if operand_count as usize <= SHORT || operand_count % 2 == 0 {
            let operands = [&self.operands(phi)[..place], &self.operands(phi)[place + 2..]].concat();
            return self.replace(phi, &NewInst { flags, debug_location, ..NewInst::new(opcode, &operands) });
        }
        // The block goes first, since only that can be refused.
        for half in [1, 0] {
            self.set_operand(phi, place as u32 + half, self.operands(phi)[(last + half) as usize])?;
        }
        (last..operand_count).for_each(|index| self.unlink(Slot(first_operand + index), false));
        self.insts[phi.index()].operand_count = last;
        self.journal.push(Edit::Replace { inst: phi, old });
        Ok(())
    }
}
