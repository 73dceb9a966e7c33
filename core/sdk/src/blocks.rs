//! Making, splitting and joining blocks.

#![allow(unsafe_code)]

use crate::host::tables;
use crate::{At, Function, Result};
use mirplug_abi::{Block, CERTAIN, Opcode, Properties, Reg};

/// Apart from [`Self::redirect_edge`] and [`Self::split_edge`], these change no branch. Keep branches and edges in
/// step; the verifier checks that you have.
impl Function {
    /// The first block.
    pub fn entry(&self) -> Option<Block> {
        self.view().entry.get()
    }

    /// The last block in the layout.
    pub fn last_block(&self) -> Option<Block> {
        // SAFETY: the view is the running pass's.
        unsafe { (tables().edges.last_block)(self.view) }.get()
    }

    /// Makes an empty block with no edges, laid out after another. After register allocation, fill it and then
    /// call [`Self::update_live_ins`].
    pub fn new_block(&mut self, after: Block) -> Result<Block> {
        // SAFETY: the view is the running pass's, and `&mut self` shows that nothing borrows its arrays.
        unsafe { (tables().blocks.new_block)(self.view, after) }.get().ok_or_else(|| self.refusal())
    }

    /// Lays a block out after another.
    pub fn move_block(&mut self, block: Block, after: Block) -> Result {
        // SAFETY: as in `new_block`.
        self.outcome(unsafe { (tables().blocks.move_block)(self.view, block, after) })
    }

    /// Removes a block that nothing else leads to, with its instructions and edges.
    pub fn erase_block(&mut self, block: Block) -> Result {
        // SAFETY: as in `new_block`.
        self.outcome(unsafe { (tables().blocks.erase_block)(self.view, block) })
    }

    /// Moves what follows a point into a new block, which the old one falls into. Edges, phis and live-ins follow.
    pub fn split_block(&mut self, at: At) -> Result<Block> {
        // SAFETY: as in `new_block`.
        unsafe { (tables().blocks.split_block)(self.view, self.position(at)) }.get().ok_or_else(|| self.refusal())
    }

    /// Adds an edge, or changes its probability, from 0 to 1. The block's other edges share the rest.
    pub fn add_edge(&mut self, from: Block, to: Block, probability: f64) -> Result {
        let share = (probability * f64::from(CERTAIN)).round() as u32;
        // SAFETY: as in `new_block`.
        self.outcome(unsafe { (tables().blocks.add_edge)(self.view, from, to, share) })
    }

    /// Removes an edge, and the values that phis took from it.
    pub fn remove_edge(&mut self, from: Block, to: Block) -> Result {
        // SAFETY: as in `new_block`.
        self.outcome(unsafe { (tables().blocks.remove_edge)(self.view, from, to) })
    }

    /// Makes an edge, and the branches that take it, lead to `new`.
    pub fn redirect_edge(&mut self, from: Block, old: Block, new: Block) -> Result {
        // SAFETY: as in `new_block`.
        self.outcome(unsafe { (tables().blocks.redirect_edge)(self.view, from, old, new) })
    }

    /// Makes the phis of `block` take from `new` what they took from `old`.
    #[doc(alias = "replacePhiUsesWith")]
    pub fn replace_phi_block(&mut self, block: Block, old: Block, new: Block) -> Result {
        // SAFETY: as in `new_block`.
        self.outcome(unsafe { (tables().edges.replace_phi_block)(self.view, block, old, new) })
    }

    /// Puts a new block on an edge that a direct branch or a fall-through takes, for code that runs only there.
    #[doc(alias = "SplitCriticalEdge")]
    pub fn split_edge(&mut self, from: Block, to: Block) -> Result<Block> {
        // With block sections, even the next block is reached by a jump.
        let is_next = self.block(from).next == to && self.fall_through(from).is_some();
        let after = if self.block(from).next == to { from } else { self.make_room_after(from)? };
        let middle = self.new_block(after)?;
        self.add_edge(middle, to, 1.0)?;
        if !is_next || self.is_generic() {
            self.insert(At::End(middle), self.jump(to)?)?;
        }
        self.replace_phi_block(to, from, middle)?;
        self.redirect_edge(from, to, middle)?;
        self.update_live_ins(middle).map(|()| middle)
    }

    fn fall_through(&self, block: Block) -> Option<Block> {
        let last = std::iter::successors(self.block(block).last.get().map(|it| self.inst(it)), |inst| inst.prev());
        let ends = last.filter(|inst| !inst.has(Properties::META)).take(1).any(|inst| inst.has(Properties::BARRIER));
        self.block(block).next.get().filter(|next| !ends && self.successors(block).contains(next))
    }

    /// A block that nothing falls out of, and that has the funclet, the section and the unwind state of `from`.
    fn make_room_after(&mut self, from: Block) -> Result<Block> {
        const FARTHEST: usize = 32;
        let is_alike = |&block: &Block| !self.insts(block).any(|inst| inst.opcode() == Opcode::CFI_INSTRUCTION);
        let mut chain =
            std::iter::successors(Some(from), |&block| self.fall_through(block).filter(is_alike)).take(FARTHEST);
        if let Some(end) = chain.find(|&block| self.fall_through(block).is_none()) {
            return Ok(end);
        }
        let jump = self.jump(self.block(from).next)?;
        self.insert(self.block(from).last.get().map_or(At::End(from), At::After), jump).map(|_| from)
    }

    /// How likely a block is to take an edge, from 0 to 1.
    pub fn edge_probability(&self, from: Block, to: Block) -> f64 {
        // SAFETY: the view is the running pass's.
        f64::from(unsafe { (tables().blocks.edge_probability)(self.view, from, to) }) / f64::from(CERTAIN)
    }

    /// The physical registers that hold a value when a block is entered.
    pub fn live_ins(&self, block: Block) -> impl Iterator<Item = Reg> {
        // SAFETY: the view is the running pass's, and the answer lives until an edit.
        unsafe { (tables().blocks.live_ins)(self.view, block) }.iter().map(|live| live.reg)
    }

    /// Works a block's live-in registers out again, from its instructions and its successors' live-ins.
    pub fn update_live_ins(&mut self, block: Block) -> Result {
        // SAFETY: as in `new_block`.
        self.outcome(unsafe { (tables().blocks.update_live_ins)(self.view, block) })
    }
}
