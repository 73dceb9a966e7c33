//! The intrusive lists: instructions in a block, and operands of a virtual register.

use crate::{Function, NewInst};
use mirplug_abi::{Block, Inst, InstRecord, Link, Position, Slot};

impl Function {
    /// Stores an instruction's operands, and returns a record for them that is in no block.
    #[inline]
    pub(crate) fn store(&mut self, inst: Inst, new: &NewInst) -> InstRecord {
        let record = InstRecord {
            opcode: new.opcode,
            flags: new.flags,
            block: Block::NONE,
            prev: Inst::NONE,
            next: Inst::NONE,
            first_operand: self.operands.len() as u32,
            operand_count: new.operands.len() as u32,
            first_access: self.accesses.len() as u32,
            access_count: new.accesses.len() as u32,
            debug_location: new.debug_location,
        };
        self.operands.extend_from_slice(new.operands);
        self.links.resize(self.operands.len(), Link { inst, ..Link::default() });
        self.accesses.extend_from_slice(new.accesses);
        record
    }

    /// Puts a detached instruction at `at`.
    #[inline]
    pub(crate) fn attach(&mut self, inst: Inst, at: Position) {
        let block = &mut self.blocks[at.block.index()];
        let prev = match at.before.get() {
            Some(next) => std::mem::replace(&mut self.insts[next.index()].prev, inst),
            None => std::mem::replace(&mut block.last, inst),
        };
        match prev.get() {
            Some(prev) => self.insts[prev.index()].next = inst,
            None => block.first = inst,
        }
        let record = &mut self.insts[inst.index()];
        (record.block, record.prev, record.next) = (at.block, prev, at.before);
    }

    /// Takes an instruction out of its block, and returns where it was.
    pub(crate) fn detach(&mut self, inst: Inst) -> Position {
        let InstRecord { block, prev, next, .. } = self.insts[inst.index()];
        match prev.get() {
            Some(prev) => self.insts[prev.index()].next = next,
            None => self.blocks[block.index()].first = next,
        }
        match next.get() {
            Some(next) => self.insts[next.index()].prev = prev,
            None => self.blocks[block.index()].last = prev,
        }
        self.insts[inst.index()].block = Block::NONE;
        Position { block, before: next }
    }

    #[inline]
    pub(crate) fn link_operands(&mut self, inst: Inst) {
        let InstRecord { first_operand, operand_count, opcode, .. } = self.insts[inst.index()];
        (first_operand..first_operand + operand_count).for_each(|slot| self.link(Slot(slot), opcode.is_debug()));
    }

    pub(crate) fn unlink_operands(&mut self, inst: Inst) {
        let InstRecord { first_operand, operand_count, opcode, .. } = self.insts[inst.index()];
        (first_operand..first_operand + operand_count).for_each(|slot| self.unlink(Slot(slot), opcode.is_debug()));
    }

    #[inline]
    pub(crate) fn link(&mut self, slot: Slot, in_debug: bool) {
        let Some(head) = self.chain_head(slot, in_debug) else { return };
        let next = std::mem::replace(head, slot);
        let link = &mut self.links[slot.index()];
        (link.prev, link.next) = (Slot::NONE, next);
        if let Some(next) = next.get() {
            self.links[next.index()].prev = slot;
        }
    }

    pub(crate) fn unlink(&mut self, slot: Slot, in_debug: bool) {
        let Link { prev, next, .. } = self.links[slot.index()];
        let Some(head) = self.chain_head(slot, in_debug) else { return };
        match prev.get() {
            Some(prev) => self.links[prev.index()].next = next,
            None => *head = next,
        }
        if let Some(next) = next.get() {
            self.links[next.index()].prev = prev;
        }
    }

    #[inline]
    fn chain_head(&mut self, slot: Slot, in_debug: bool) -> Option<&mut Slot> {
        let operand = self.operands[slot.index()];
        let vreg = &mut self.vregs[operand.vreg()?.index()];
        Some(match (operand.is_def(), in_debug) {
            (true, _) => &mut vreg.first_def,
            (false, true) => &mut vreg.first_debug_use,
            (false, false) => &mut vreg.first_use,
        })
    }
}
