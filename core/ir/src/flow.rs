//! Block order, dominators and cycles.

use crate::{Function, dominators};
use mirplug_abi::{Array, Block, BlockFacts, Cycle, CycleRecord, FlowView};
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// What follows from a function's control-flow graph.
#[derive(Clone, Debug, Default)]
pub struct Flow {
    /// The reachable blocks in reverse post-order.
    pub order: Vec<Block>,
    /// Indexed by [`Block`].
    pub blocks: Vec<BlockFacts>,
    /// Indexed by [`Cycle`]; a parent comes before its children.
    pub cycles: Vec<CycleRecord>,
}

/// A depth-first walk of a graph of blocks.
struct Walk {
    pre_order: Vec<Block>,
    post_order: Vec<Block>,
    /// For each place in `pre_order`, the place of the block that it was reached from.
    parents: Vec<usize>,
    /// For each block, its pre-order number from 1 and the largest one beneath it; zeros if it was not reached.
    spans: Vec<(u32, u32)>,
}

impl Walk {
    fn new<'a>(root: Block, count: usize, children: impl Fn(Block) -> &'a [Block]) -> Self {
        let mut walk = Self {
            pre_order: Vec::with_capacity(count),
            post_order: Vec::with_capacity(count),
            parents: Vec::with_capacity(count),
            spans: vec![(0, 0); count],
        };
        walk.pre_order.push(root);
        walk.parents.push(0);
        walk.spans[root.index()].0 = 1;
        let mut stack = vec![(root, children(root).iter())];
        while let Some((block, remaining)) = stack.last_mut() {
            if let Some(&child) = remaining.find(|child| walk.spans[child.index()].0 == 0) {
                walk.pre_order.push(child);
                walk.parents.push(walk.spans[block.index()].0 as usize - 1);
                walk.spans[child.index()].0 = walk.pre_order.len() as u32;
                stack.push((child, children(child).iter()));
            } else {
                walk.spans[block.index()].1 = walk.pre_order.len() as u32;
                walk.post_order.push(*block);
                stack.pop();
            }
        }
        walk
    }

    fn is_beneath(&self, block: Block, ancestor: Block) -> bool {
        let (first, last) = self.spans[ancestor.index()];
        (first..=last).contains(&self.spans[block.index()].0)
    }
}

impl Flow {
    pub(crate) fn new(function: &Function) -> Self {
        let count = function.block_count();
        let Some(entry) = function.entry.get() else { return Self::default() };
        if count == 1 && function.block_detail(entry).successors.is_empty() {
            let facts = BlockFacts { enter: 1, leave: 1, ..BlockFacts::default() };
            return Self { order: vec![entry], blocks: vec![facts], cycles: Vec::new() };
        }
        let walk = Walk::new(entry, count, |block| &function.block_detail(block).successors);
        let order = walk.post_order.iter().rev().copied().collect();
        let mut flow = Self { order, blocks: vec![BlockFacts::default(); count], cycles: Vec::new() };
        flow.find_dominators(function, &walk);
        flow.find_cycles(function, &walk);
        flow
    }

    /// Whether every path from the entry to `b` passes through `a`.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.blocks[a.index()].dominates(&self.blocks[b.index()])
    }

    /// The arrays that a plugin reads.
    pub fn view(&self) -> FlowView<'_> {
        FlowView { order: Array::new(&self.order), blocks: Array::new(&self.blocks), cycles: Array::new(&self.cycles) }
    }

    fn find_dominators(&mut self, function: &Function, walk: &Walk) {
        let sources = |at: usize| {
            let predecessors = function.block_detail(walk.pre_order[at]).predecessors.iter();
            predecessors.filter_map(|from| (walk.spans[from.index()].0 as usize).checked_sub(1))
        };
        let mut children = vec![SmallVec::<[Block; 4]>::new(); self.blocks.len()];
        for (&block, dominator) in walk.pre_order.iter().zip(dominators::immediate(&walk.parents, sources)).skip(1) {
            self.blocks[block.index()].dominator = walk.pre_order[dominator];
        }
        for &block in &self.order[1..] {
            children[self.blocks[block.index()].dominator.index()].push(block);
        }
        let tree = Walk::new(self.order[0], self.blocks.len(), |block| &children[block.index()]);
        for (facts, span) in self.blocks.iter_mut().zip(tree.spans) {
            (facts.enter, facts.leave) = span;
        }
    }

    /// Inner cycles first: each back edge is followed backwards, through the blocks beneath its header.
    fn find_cycles(&mut self, function: &Function, walk: &Walk) {
        // The header of the outermost cycle found so far around each block, and the pre-order numbers of
        // the blocks that lead into that cycle from the side.
        let mut outermost: Vec<Block> = (0..self.blocks.len() as u32).map(Block).collect();
        let mut side_entries = vec![BTreeSet::new(); self.blocks.len()];
        for &header in walk.pre_order.iter().rev() {
            let predecessors = |block| function.block_detail(block).predecessors.iter().copied();
            let mut pending: Vec<Block> = predecessors(header).filter(|&from| walk.is_beneath(from, header)).collect();
            if pending.is_empty() {
                continue;
            }
            let cycle = Cycle(self.cycles.len() as u32);
            self.blocks[header.index()].cycle = cycle;
            let (first, last) = walk.spans[header.index()];
            let mut entries = BTreeSet::new();
            while let Some(block) = pending.pop() {
                let member = find_root(&mut outermost, block);
                if member == header {
                    continue;
                }
                outermost[member.index()] = header;
                match self.blocks[member.index()].cycle.get() {
                    Some(inner) => self.cycles[inner.index()].parent = cycle,
                    None => self.blocks[member.index()].cycle = cycle,
                }
                for from in predecessors(member).filter(|from| self.blocks[from.index()].is_reachable()) {
                    if walk.is_beneath(from, header) {
                        pending.push(from);
                    } else {
                        entries.insert(walk.spans[from.index()].0);
                    }
                }
                // One edge may enter a whole nest, so the larger set is handed on, not looked through at each level.
                let mut inner = std::mem::take(&mut side_entries[member.index()]);
                if !inner.is_empty() {
                    pending.extend(inner.extract_if(first..=last, |_| true).map(|at| walk.pre_order[at as usize - 1]));
                    if inner.len() > entries.len() {
                        std::mem::swap(&mut inner, &mut entries);
                    }
                    entries.extend(inner);
                }
            }
            self.cycles.push(CycleRecord {
                header,
                parent: Cycle::NONE,
                depth: 1,
                reducible: entries.is_empty().into(),
            });
            side_entries[header.index()] = entries;
        }
        self.put_parents_first();
    }

    fn put_parents_first(&mut self) {
        let count = self.cycles.len() as u32;
        let renumber = |cycle: Cycle| cycle.get().map_or(Cycle::NONE, |cycle| Cycle(count - 1 - cycle.0));
        self.cycles.reverse();
        self.blocks.iter_mut().for_each(|facts| facts.cycle = renumber(facts.cycle));
        for index in 0..self.cycles.len() {
            let parent = renumber(self.cycles[index].parent);
            let depth = parent.get().map_or(1, |parent| self.cycles[parent.index()].depth + 1);
            (self.cycles[index].parent, self.cycles[index].depth) = (parent, depth);
        }
    }
}

fn find_root(parents: &mut [Block], mut block: Block) -> Block {
    while parents[block.index()] != block {
        parents[block.index()] = parents[parents[block.index()].index()];
        block = parents[block.index()];
    }
    block
}
