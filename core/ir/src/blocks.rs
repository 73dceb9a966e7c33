//! Edits of the control-flow graph.

use crate::edit::{Result, ensure, refuse};
use crate::{BlockDetail, Edit, Function, NewInst};
use mirplug_abi::*;
use smallvec::SmallVec;

/// A block's successors, each with its probability if the block states any.
pub(crate) type Edges = SmallVec<[(Block, Option<u32>); 4]>;

/// How a block can be entered without a terminator that names it.
const ENTERED_MIDWAY: BlockFlags = BlockFlags::LANDING_PAD.with(BlockFlags::INLINE_ASM_TARGET);

impl Function {
    /// Whether `block` is one of this function's, and has not been erased.
    pub fn contains_block(&self, block: Block) -> bool {
        self.blocks.get(block.index()).is_some_and(|record| record.prev != Block::NONE || block == self.entry)
    }

    /// An edge's probability, out of [`CERTAIN`]; 0 if there is no such edge.
    pub fn edge_probability(&self, from: Block, to: Block) -> u32 {
        self.edge_probabilities(from).find(|&(successor, _)| successor == to).map_or(0, |(_, share)| share)
    }

    /// Each successor of a block, with its probability.
    pub fn edge_probabilities(&self, from: Block) -> impl Iterator<Item = (Block, u32)> + use<> {
        scaled(self.edges(from), CERTAIN).into_iter().map(|(to, share)| (to, share.unwrap_or(0)))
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
            self.retarget_phis(successor, head, tail)?;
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

    /// Adds an edge, or changes its probability. The block's other edges share the rest as they did before.
    pub fn add_edge(&mut self, from: Block, to: Block, probability: u32) -> Result {
        self.check_block(from)?;
        self.check_later_block(to)?;
        ensure(probability <= CERTAIN, "such probability as", probability)?;
        let place = self.block_detail(from).successors.iter().position(|&known| known == to);
        let mut edges = scaled(self.edges_without(from, to), CERTAIN - probability);
        let share = if edges.is_empty() { CERTAIN } else { probability };
        edges.insert(place.unwrap_or(edges.len()), (to, Some(share)));
        self.set_edges(from, edges);
        Ok(())
    }

    /// Removes an edge, and the values that phis took from it.
    pub fn remove_edge(&mut self, from: Block, to: Block) -> Result {
        self.check_edge(from, to)?;
        self.drop_phi_values(to, from)?;
        self.set_edges(from, scaled(self.edges_without(from, to), CERTAIN));
        Ok(())
    }

    /// Makes an edge, and the branches that take it, lead to `new`.
    pub fn redirect_edge(&mut self, from: Block, old: Block, new: Block) -> Result {
        self.check_edge(from, old)?;
        self.check_later_block(new)?;
        let is_indirect = |inst| self.opcode_info(inst).properties.has(Properties::INDIRECT_BRANCH);
        if self.block(old).flags.has(BlockFlags::WITHIN_CALL) {
            return refuse("an edge within a call sequence cannot be redirected");
        } else if self.block(old).flags.has(ENTERED_MIDWAY) || self.insts(from).any(is_indirect) {
            return refuse("only an edge that a direct branch or a fall-through takes can be redirected");
        } else if old == new {
            return Ok(());
        }
        let branches: SmallVec<[Inst; 4]> =
            self.insts(from).filter(|&inst| self.opcode_info(inst).properties.has(Properties::TERMINATOR)).collect();
        branches.into_iter().try_for_each(|branch| self.rename_block(branch, old, new))?;
        self.drop_phi_values(old, from)?;
        let joined = self.edge_probability(from, old).saturating_add(self.edge_probability(from, new));
        let edges = scaled(self.edges(from), CERTAIN).into_iter().filter(|&(to, _)| to != new);
        self.set_edges(from, edges.map(|edge| if edge.0 == old { (new, Some(joined)) } else { edge }).collect());
        Ok(())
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

    fn phis(&self, block: Block) -> SmallVec<[Inst; 8]> {
        self.insts(block).take_while(|&inst| self.inst(inst).opcode.is_phi()).collect()
    }

    fn retarget_phis(&mut self, block: Block, old: Block, new: Block) -> Result {
        self.phis(block).into_iter().try_for_each(|phi| self.rename_block(phi, old, new))
    }

    fn rename_block(&mut self, inst: Inst, old: Block, new: Block) -> Result {
        for index in 0..self.inst(inst).operand_count {
            let operand = self.operands(inst)[index as usize];
            if operand.as_block() == Some(old) {
                self.set_operand(inst, index, Operand { id: new.0, ..operand })?;
            }
        }
        Ok(())
    }

    fn drop_phi_values(&mut self, block: Block, from: Block) -> Result {
        for phi in self.phis(block) {
            let (result, pairs) = self.operands(phi).split_at(self.operands(phi).len().min(1));
            let kept = pairs.chunks(2).filter(|pair| pair.last().and_then(|last| last.as_block()) != Some(from));
            let operands: Vec<Operand> = result.iter().chain(kept.flatten()).copied().collect();
            let InstRecord { opcode, flags, debug_location, operand_count, .. } = *self.inst(phi);
            if operands.len() != operand_count as usize {
                self.replace(phi, &NewInst { flags, debug_location, ..NewInst::new(opcode, &operands) })?;
            }
        }
        Ok(())
    }

    fn edges(&self, block: Block) -> Edges {
        let BlockDetail { successors, weights, .. } = self.block_detail(block);
        successors.iter().enumerate().map(|(index, &to)| (to, weights.get(index).copied().flatten())).collect()
    }

    fn edges_without(&self, from: Block, to: Block) -> Edges {
        self.edges(from).into_iter().filter(|&(successor, _)| successor != to).collect()
    }

    fn set_edges(&mut self, block: Block, edges: Edges) {
        let old = self.swap_edges(block, edges);
        self.overwritten_edges.push(old);
        self.journal.push(Edit::Edges(block));
    }

    pub(crate) fn swap_edges(&mut self, block: Block, edges: Edges) -> Edges {
        let old = self.edges(block);
        old.iter().for_each(|(to, _)| self.block_details[to.index()].predecessors.retain(|from| *from != block));
        edges.iter().for_each(|(to, _)| self.block_details[to.index()].predecessors.push(block));
        let detail = &mut self.block_details[block.index()];
        (detail.successors, detail.weights) = edges.into_iter().unzip();
        self.flow.take();
        old
    }

    fn place(&mut self, block: Block, after: Block) {
        let was_after = self.swap_place(block, after);
        self.journal.push(Edit::PlaceBlock { block, was_after });
    }

    /// `NONE` stands for no place in the layout. The entry block never moves.
    pub(crate) fn swap_place(&mut self, block: Block, after: Block) -> Block {
        let BlockRecord { prev: was_after, next, .. } = *self.block(block);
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

    pub(crate) fn check_block(&self, block: Block) -> Result {
        ensure(self.contains_block(block), "block with handle", block.0)
    }

    fn check_later_block(&self, block: Block) -> Result {
        self.check_block(block)?;
        if block == self.entry { refuse("the entry block must stay first, and no edge may lead to it") } else { Ok(()) }
    }

    fn check_edge(&self, from: Block, to: Block) -> Result {
        self.check_block(from)?;
        ensure(self.block_detail(from).successors.contains(&to), "edge from that block to the one with handle", to.0)
    }

    fn check_split(&self, at: Position) -> Result {
        self.check_position(at)?;
        let before = || self.insts(at.block).take_while(|&inst| inst != at.before);
        let next = at.before.get().map(|next| self.inst(next));
        // Every target names the pseudo-instructions around a call's arguments so.
        let bounds_call =
            |inst: &Inst| self.spelling(Namespace::OPCODE, self.inst(*inst).opcode.0).starts_with(b"ADJCALLSTACK");
        let flags = self.block(at.block).flags;
        let starts_in_call = flags.has(BlockFlags::WITHIN_CALL);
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
        } else if starts_in_call != (before().filter(bounds_call).count() % 2 == 1) {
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

/// The same edges, with probabilities that add up to `total`. Edges that state none are equally likely.
fn scaled(mut edges: Edges, total: u32) -> Edges {
    let sum: u64 = edges.iter().map(|(_, weight)| u64::from(weight.unwrap_or(0))).sum();
    let count = edges.len() as u64;
    for (_, weight) in &mut edges {
        let (share, whole) = if sum == 0 { (1, count) } else { (weight.unwrap_or(0).into(), sum) };
        *weight = Some(((share * u64::from(total) + whole / 2) / whole) as u32);
    }
    edges
}
