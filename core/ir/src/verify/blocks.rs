//! The shape of blocks: phis first, terminators last, and edges that agree with both.

use super::{Check, block_name, opcode_name, require};
use crate::Function;
use mirplug_abi::{Block, BlockFlags, Inst, InstFlags, Opcode, OpcodeInfo, Properties};

pub(super) struct Shape<'f> {
    f: &'f Function,
    block: Block,
    past_phis: bool,
    terminated: bool,
    /// For each block, the last block that had it as a successor, and as a predecessor.
    follows: Vec<Block>,
    precedes: Vec<Block>,
    /// For each block, the last phi that had a value from it.
    feeds: Vec<Inst>,
}

impl<'f> Shape<'f> {
    pub fn new(f: &'f Function) -> Self {
        let unmarked = vec![Block::NONE; f.block_count()];
        let feeds = vec![Inst::NONE; f.block_count()];
        Self {
            f,
            block: Block::NONE,
            past_phis: false,
            terminated: false,
            follows: unmarked.clone(),
            precedes: unmarked,
            feeds,
        }
    }

    pub fn enter(&mut self, block: Block) -> Check {
        (self.block, self.past_phis, self.terminated) = (block, false, false);
        let detail = self.f.block_detail(block);
        for &successor in &detail.successors {
            let is_new = std::mem::replace(&mut self.follows[successor.index()], block) != block;
            require!(is_new, "%{} is listed twice as a successor", block_name(self.f, successor));
        }
        detail.predecessors.iter().for_each(|from| self.precedes[from.index()] = block);
        let first = self.f.block(block).first.get();
        require!(
            !first.is_some_and(|inst| self.f.inst(inst).flags.has(InstFlags::BUNDLED)),
            "the block starts inside a bundle"
        );
        Ok(())
    }

    #[inline(always)]
    pub fn check(&mut self, inst: Inst, info: &OpcodeInfo) -> Check {
        let record = self.f.inst(inst);
        if record.opcode.is_phi() {
            require!(!self.past_phis, "a phi must come before the other instructions of its block");
            return self.check_phi(inst);
        }
        self.past_phis = true;
        if info.properties.has(Properties::TERMINATOR) {
            self.terminated |= record.opcode != Opcode::G_INVOKE_REGION_START && !record.flags.has(InstFlags::BUNDLED);
            return if info.properties.has(Properties::BRANCH) { self.check_branch(inst) } else { Ok(()) };
        }
        // A bundle is a terminator if any part of it is.
        let unknown = record.flags.has(InstFlags::BUNDLED) || record.opcode == Opcode::BUNDLE;
        let may_follow = !self.terminated || unknown || info.properties.has(Properties::UNDESCRIBED);
        require!(may_follow, "{} comes after a terminator of its block", opcode_name(self.f, inst));
        Ok(())
    }

    fn check_branch(&self, inst: Inst) -> Check {
        for target in self.f.operands(inst).iter().filter_map(|operand| operand.as_block()) {
            let is_successor = self.follows[target.index()] == self.block;
            let name = |block| block_name(self.f, block);
            require!(is_successor, "this branches to %{}, which is no successor of {}", name(target), name(self.block));
        }
        Ok(())
    }

    fn check_phi(&mut self, phi: Inst) -> Check {
        let f = self.f;
        let name = |block| block_name(f, block);
        let incoming = f.operands(phi).get(1..).unwrap_or_default();
        // With no description, edges that the text left out are only a guess.
        let edges_known = f.target().is_described();
        for pair in incoming.chunks(2) {
            let from = pair.get(1).and_then(|operand| operand.as_block()).filter(|_| pair[0].is_use());
            let from = from.ok_or("a phi takes pairs of a register and a block")?;
            let is_predecessor = !edges_known || self.precedes[from.index()] == self.block;
            require!(is_predecessor, "%{} is no predecessor of {}", name(from), name(self.block));
            self.feeds[from.index()] = phi;
        }
        if edges_known && f.flow().blocks[self.block.index()].is_reachable() {
            for &from in &f.block_detail(self.block).predecessors {
                require!(self.feeds[from.index()] == phi, "the phi has no value for predecessor %{}", name(from));
            }
        }
        Ok(())
    }
}

/// For a block whose place, neighbour or edges a pass has changed. One that leads nowhere ends in unreachable code.
pub(super) fn check_fall_through(f: &Function, block: Block) -> Check {
    let (successors, next) = (&f.block_detail(block).successors, f.block(block).next);
    let is_pad = |successor: &Block| f.block(*successor).flags.has(BlockFlags::LANDING_PAD);
    if !f.target().is_described() || successors.iter().all(is_pad) {
        return Ok(());
    }
    let falls_through = f.can_fall_through(block);
    require!(
        !falls_through || successors.contains(&next),
        "the block does not end in a jump, and the next one in the layout is not its successor"
    );
    if f.insts(block).any(|inst| f.opcode_info(inst).properties.has(Properties::INDIRECT_BRANCH)) {
        return Ok(());
    }
    let mut taken = f.implied_successors(block);
    taken.sort_unstable();
    let missed = successors.iter().find(|successor| taken.binary_search(successor).is_err() && !is_pad(successor));
    missed.map_or(Ok(()), |&missed| Err(format!("%{} is a successor, but nothing leads there", block_name(f, missed))))
}
