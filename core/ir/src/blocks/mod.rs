//! Edits of the control-flow graph: making, moving, splitting and erasing blocks.

mod edges;
mod phis;
mod places;

pub(crate) use edges::OverwrittenEdges;
pub(crate) use places::{List, PlaceIndex};

use crate::edit::{Result, ensure, refuse};
use crate::{BlockDetail, Edit, Function, NewInst};
use edges::{ENTERED_MIDWAY, Edges, scaled};
use mirplug_abi::*;

impl Function {
    /// Whether `block` is one of this function's, and has not been erased.
    pub fn contains_block(&self, block: Block) -> bool {
        self.blocks.get(block.index()).is_some_and(|record| record.prev != Block::NONE || block == self.entry)
    }

    /// The last block in the layout; `NONE` if there is no body.
    pub fn last_block(&self) -> Block {
        let newest = Block((self.blocks.len() as u32).wrapping_sub(1));
        let start = [self.late_block, newest, self.entry].into_iter().find(|&block| self.contains_block(block));
        std::iter::successors(start, |&block| self.block(block).next.get()).last().unwrap_or_default()
    }

    /// Makes an empty block with no edges.
    pub fn new_block(&mut self, after: Block) -> Result<Block> {
        self.check_block(after)?;
        let number = self.next_block_number;
        let Some(next_number) = number.checked_add(1) else { return refuse("out of block numbers") };
        self.next_block_number = next_number;
        let block = Block(self.blocks.len() as u32);
        self.blocks.push(BlockRecord { number, ..BlockRecord::default() });
        self.block_details.push(BlockDetail { successors_known: true, ..BlockDetail::default() });
        self.journal.push(Edit::NewBlock(block));
        self.place(block, after);
        Ok(block)
    }

    /// Lays a block out after another.
    pub fn move_block(&mut self, block: Block, after: Block) -> Result {
        self.check_later_block(block)?;
        self.check_block(after)?;
        if block != after {
            self.place(block, after);
        }
        Ok(())
    }

    /// Removes a block that nothing else leads to, with its instructions and edges.
    pub fn erase_block(&mut self, block: Block) -> Result {
        self.check_later_block(block)?;
        let BlockRecord { number, flags, .. } = *self.block(block);
        let is_named = flags != BlockFlags::NONE
            || self.block_detail(block).predecessors.iter().any(|&from| from != block)
            || self.objects.jump_tables.iter().any(|table| table.blocks.contains(&block));
        if is_named {
            return refuse(format_args!("something may still lead to bb.{number}"));
        }
        for successor in self.block_detail(block).successors.clone() {
            self.remove_edge(block, successor)?;
        }
        while let Some(inst) = self.block(block).last.get() {
            self.erase(inst)?;
        }
        self.place(block, Block::NONE);
        Ok(())
    }

    /// Moves what follows `at` into a new block, which the old one falls into.
    pub fn split_block(&mut self, at: Position) -> Result<Block> {
        self.check_split(at)?;
        let (head, tail) = (at.block, self.new_block(at.block)?);
        let moved: Vec<Inst> = std::iter::successors(at.before.get(), |&inst| self.inst(inst).next.get()).collect();
        // Not `relocate`, which would take bundles apart.
        for inst in moved {
            let from = self.detach(inst);
            self.attach(inst, Position { block: tail, before: Inst::NONE });
            self.journal.push(Edit::Relocate { inst, from });
        }
        let (staying, leaving): (Edges, Edges) =
            self.edges(head).into_iter().partition(|&(to, _)| self.is_taken_from(head, tail, to));
        for &(successor, _) in &leaving {
            self.replace_phi_block(successor, head, tail)?;
        }
        let has_weights = staying.iter().chain(&leaving).any(|(_, weight)| weight.is_some());
        let rest = staying.iter().fold(CERTAIN, |rest, &(to, _)| rest.saturating_sub(self.edge_probability(head, to)));
        self.set_edges(tail, if has_weights { scaled(leaving, CERTAIN) } else { leaving });
        self.set_edges(head, staying.into_iter().chain([(tail, has_weights.then_some(rest))]).collect());
        if self.is_from_ir() {
            let end = Position { block: head, before: Inst::NONE };
            self.insert(end, &NewInst::new(Opcode::G_BR, &[Operand::block(tail)]))?;
        }
        self.update_live_ins(tail).map(|()| tail)
    }

    /// Whether the edge to `to` is taken from the midst of `head`, and not from what has moved to `tail`.
    fn is_taken_from(&self, head: Block, tail: Block, to: Block) -> bool {
        let takes_it = |inst: Inst| {
            let unwinds = self.block(to).flags.has(BlockFlags::LANDING_PAD)
                && self.opcode_info(inst).properties.has(Properties::CALL);
            unwinds || self.operands(inst).iter().any(|operand| operand.as_block() == Some(to))
        };
        self.block(to).flags.has(ENTERED_MIDWAY) && !self.insts(tail).any(takes_it) && self.insts(head).any(takes_it)
    }

    fn place(&mut self, block: Block, after: Block) {
        let was_after = self.swap_place(block, after);
        self.journal.push(Edit::PlaceBlock { block, was_after });
    }

    /// `NONE` stands for no place in the layout. The entry block never moves.
    pub(crate) fn swap_place(&mut self, block: Block, after: Block) -> Block {
        let BlockRecord { prev: was_after, next, .. } = *self.block(block);
        self.late_block = if next == Block::NONE && was_after != Block::NONE { was_after } else { self.last_block() };
        self.join(was_after, next);
        let next = after.get().map_or(Block::NONE, |after| self.block(after).next);
        self.join(after, block);
        self.join(block, next);
        self.flow.take();
        was_after
    }

    fn join(&mut self, first: Block, second: Block) {
        if let Some(first) = self.blocks.get_mut(first.index()) {
            first.next = second;
        }
        if let Some(second) = self.blocks.get_mut(second.index()) {
            second.prev = first;
        }
    }

    /// Refuses a block that the function does not have.
    pub fn check_block(&self, block: Block) -> Result {
        ensure(self.contains_block(block), "block with handle", block.0)
    }

    pub(crate) fn check_later_block(&self, block: Block) -> Result {
        self.check_block(block)?;
        if block == self.entry { refuse("the entry block must stay first, and no edge may lead to it") } else { Ok(()) }
    }

    /// Whether a point lies between the two pseudo-instructions that enclose a call and its arguments.
    pub fn is_within_call(&self, at: Position) -> bool {
        let is_bracket = self.target.opcodes_with("call-frame");
        let before = self.insts(at.block).take_while(|&inst| inst != at.before);
        let brackets = before.filter(|&inst| is_bracket(self.inst(inst).opcode)).count();
        self.block(at.block).flags.has(BlockFlags::WITHIN_CALL) != (brackets % 2 == 1)
    }

    fn check_split(&self, at: Position) -> Result {
        self.check_position(at)?;
        let before = || self.insts(at.block).take_while(|&inst| inst != at.before);
        let next = at.before.get().map(|next| self.inst(next));
        let flags = self.block(at.block).flags;
        // A landing pad starts with a label, and a call that may unwind stands between two.
        let labels = before().filter(|&inst| self.inst(inst).opcode == Opcode::EH_LABEL).count();
        let is_pad = flags.has(BlockFlags::LANDING_PAD)
            && self.insts(at.block).any(|inst| self.inst(inst).opcode == Opcode::EH_LABEL);
        let place = if !self.block_detail(at.block).successors_known {
            "whose successors are not known"
        } else if next.is_some_and(|next| next.opcode.is_phi() || next.flags.has(InstFlags::BUNDLED)) {
            "before a phi or within a bundle"
        } else if before().any(|inst| self.opcode_info(inst).properties.has(Properties::TERMINATOR)) {
            "after a terminator"
        } else if self.is_within_call(at) {
            "within a call sequence"
        } else if is_pad != (labels % 2 == 1) {
            "between the labels of a call that may unwind, or before that of a landing pad"
        } else if self.ssa && !self.is_allocated && self.holds_allocatable(at) {
            "in SSA form while an allocatable physical register is live"
        } else {
            return Ok(());
        };
        refuse(format_args!("a block cannot be split {place}"))
    }
}
