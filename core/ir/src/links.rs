//! The intrusive lists: instructions in a block, and operands of a virtual register.

use crate::{Function, NewInst};
use mirplug_abi::{Block, Inst, InstRecord, Link, Operand, Position, Slot, VRegRecord};

impl Function {
    /// Makes an instruction at `at`.
    #[inline(always)]
    pub(crate) fn add(&mut self, at: Position, new: &NewInst) -> Inst {
        let inst = Inst(self.insts.len() as u32);
        let record = self.store(inst, new);
        let prev = self.link_neighbours(inst, at);
        self.insts.push(InstRecord { block: at.block, prev, next: at.before, ..record });
        inst
    }

    /// Stores and chains an instruction's operands, and returns a record for them that is in no block.
    #[inline(always)]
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
        self.links.extend(new.operands.iter().map(|_| Link { inst, next: Slot::NONE, prev: Slot::NONE }));
        if !self.vregs.is_empty() {
            chain(&mut self.vregs, &mut self.links, record.first_operand, new.operands, new.opcode.is_debug());
        }
        if !new.accesses.is_empty() {
            self.accesses.extend_from_slice(new.accesses);
        }
        record
    }

    /// Puts a detached instruction at `at`.
    pub(crate) fn attach(&mut self, inst: Inst, at: Position) {
        self.detached_count -= 1;
        let prev = self.link_neighbours(inst, at);
        let record = &mut self.insts[inst.index()];
        (record.block, record.prev, record.next) = (at.block, prev, at.before);
    }

    /// Points both sides of `at` to `inst`, and returns the instruction before it.
    #[inline(always)]
    fn link_neighbours(&mut self, inst: Inst, at: Position) -> Inst {
        let block = &mut self.blocks[at.block.index()];
        let prev = match at.before.get() {
            Some(next) => std::mem::replace(&mut self.insts[next.index()].prev, inst),
            None => std::mem::replace(&mut block.last, inst),
        };
        match prev.get() {
            Some(prev) => self.insts[prev.index()].next = inst,
            None => block.first = inst,
        }
        prev
    }

    /// Takes an instruction out of its block, and returns where it was.
    #[inline]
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
        self.detached_count += 1;
        Position { block, before: next }
    }

    pub(crate) fn link_operands(&mut self, inst: Inst) {
        let InstRecord { first_operand, operand_count, opcode, .. } = self.insts[inst.index()];
        let operands = &self.operands[first_operand as usize..][..operand_count as usize];
        chain(&mut self.vregs, &mut self.links, first_operand, operands, opcode.is_debug());
    }

    pub(crate) fn unlink_operands(&mut self, inst: Inst) {
        let InstRecord { first_operand, operand_count, opcode, .. } = self.insts[inst.index()];
        let operands = &self.operands[first_operand as usize..][..operand_count as usize];
        unchain(&mut self.vregs, &mut self.links, first_operand, operands, opcode.is_debug());
    }

    pub(crate) fn link(&mut self, slot: Slot, in_debug: bool) {
        chain(&mut self.vregs, &mut self.links, slot.0, &[self.operands[slot.index()]], in_debug);
    }

    pub(crate) fn unlink(&mut self, slot: Slot, in_debug: bool) {
        unchain(&mut self.vregs, &mut self.links, slot.0, &[self.operands[slot.index()]], in_debug);
    }
}

/// Puts the operands that start at slot `first` at the heads of their registers' chains.
///
/// It takes slices, and stays out of line, so that the compiler keeps them in registers.
#[inline(never)]
fn chain(vregs: &mut [VRegRecord], links: &mut [Link], first: u32, operands: &[Operand], in_debug: bool) {
    for (slot, operand) in (first..).map(Slot).zip(operands) {
        let Some(head) = chain_head(vregs, operand, in_debug) else { continue };
        let next = std::mem::replace(head, slot);
        let link = &mut links[slot.index()];
        (link.prev, link.next) = (Slot::NONE, next);
        if let Some(next) = links.get_mut(next.index()) {
            next.prev = slot;
        }
    }
}

#[inline]
fn unchain(vregs: &mut [VRegRecord], links: &mut [Link], first: u32, operands: &[Operand], in_debug: bool) {
    for (slot, operand) in (first as usize..).zip(operands) {
        let Some(head) = chain_head(vregs, operand, in_debug) else { continue };
        let Link { prev, next, .. } = links[slot];
        *links.get_mut(prev.index()).map_or(head, |prev| &mut prev.next) = next;
        if let Some(next) = links.get_mut(next.index()) {
            next.prev = prev;
        }
    }
}

#[inline(always)]
fn chain_head<'a>(vregs: &'a mut [VRegRecord], operand: &Operand, in_debug: bool) -> Option<&'a mut Slot> {
    let vreg = &mut vregs[operand.vreg()?.index()];
    Some(match (operand.is_def(), in_debug) {
        (true, _) => &mut vreg.first_def,
        (false, true) => &mut vreg.first_debug_use,
        (false, false) => &mut vreg.first_use,
    })
}
