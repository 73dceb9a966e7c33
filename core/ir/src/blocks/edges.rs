//! Adding, removing and redirecting edges.

use super::places::{List, SHORT};
use crate::edit::{Result, ensure, refuse};
use crate::{BlockDetail, Edit, Function};
use mirplug_abi::*;
use smallvec::SmallVec;

/// A successor, with its weight if the block states any.
type Edge = (Block, Option<u32>);
pub(super) type Edges = SmallVec<[Edge; 4]>;

/// What an [`Edit::Edges`] overwrote.
#[derive(Clone)]
pub(crate) enum OverwrittenEdges {
    All(Edges),
    /// `None` if the list ended at this place.
    One(usize, Option<Edge>),
}

/// How a block can be entered without a terminator that names it.
pub(super) const ENTERED_MIDWAY: BlockFlags = BlockFlags::LANDING_PAD.with(BlockFlags::INLINE_ASM_TARGET);

impl Function {
    /// An edge's probability, out of [`CERTAIN`]; 0 if there is no such edge.
    pub fn edge_probability(&self, from: Block, to: Block) -> u32 {
        self.edge_probabilities(from).find(|&(successor, _)| successor == to).map_or(0, |(_, share)| share)
    }

    /// Each successor of a block, with its probability.
    pub fn edge_probabilities(&self, from: Block) -> impl Iterator<Item = (Block, u32)> + use<> {
        scaled(self.edges(from), CERTAIN).into_iter().map(|(to, share)| (to, share.unwrap_or(0)))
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
        self.drop_edge(from, to);
        Ok(())
    }

    /// Makes an edge, and the branches that take it, lead to `new`.
    pub fn redirect_edge(&mut self, from: Block, old: Block, new: Block) -> Result {
        self.check_edge(from, old)?;
        self.check_later_block(new)?;
        let branches = self.terminators(from);
        let is_indirect = |&inst| self.opcode_info(inst).properties.has(Properties::INDIRECT_BRANCH);
        if self.block(old).flags.has(BlockFlags::WITHIN_CALL) {
            return refuse("an edge within a call sequence cannot be redirected");
        } else if self.block(old).flags.has(ENTERED_MIDWAY) || branches.iter().any(is_indirect) {
            return refuse("only an edge that a direct branch or a fall-through takes can be redirected");
        } else if old == new {
            return Ok(());
        }
        branches.into_iter().try_for_each(|branch| self.rename_block(branch, old, new))?;
        self.drop_phi_values(old, from)?;
        self.move_edge(from, old, new);
        Ok(())
    }

    /// Amid a pass's edits they may be anywhere. In a block with many edges, only the last run of them is looked for.
    fn terminators(&self, block: Block) -> SmallVec<[Inst; 4]> {
        let is_short = self.block_detail(block).successors.len() <= SHORT;
        let backwards = std::iter::successors(self.block(block).last.get(), |&inst| self.inst(inst).prev.get());
        let mut found = SmallVec::new();
        for inst in backwards {
            if self.opcode_info(inst).properties.has(Properties::TERMINATOR) {
                found.push(inst);
            } else if !is_short && !found.is_empty() && !self.inst(inst).flags.has(InstFlags::BUNDLED) {
                break;
            }
        }
        found
    }

    fn check_edge(&mut self, from: Block, to: Block) -> Result {
        self.check_block(from)?;
        ensure(self.place_of_successor(from, to).is_some(), "edge from that block to the one with handle", to.0)
    }

    pub(super) fn edges(&self, block: Block) -> Edges {
        (0..).map_while(|place| self.edge_at(block, place)).collect()
    }

    fn edge_at(&self, block: Block, place: usize) -> Option<Edge> {
        let BlockDetail { successors, weights, .. } = self.block_detail(block);
        Some((*successors.get(place)?, weights.get(place).copied().flatten()))
    }

    fn edges_without(&self, from: Block, to: Block) -> Edges {
        self.edges(from).into_iter().filter(|&(successor, _)| successor != to).collect()
    }

    /// Removes an edge. Weights count only in relation to each other, so those of a long list are left as they are.
    fn drop_edge(&mut self, from: Block, to: Block) {
        let last = self.block_detail(from).successors.len() - 1;
        match self.place_of_successor(from, to) {
            Some(place) if last >= SHORT => {
                let moved = self.edge_at(from, last);
                self.set_edge(from, last, None);
                if place != last {
                    self.set_edge(from, place, moved);
                }
            }
            _ => self.set_edges(from, scaled(self.edges_without(from, to), CERTAIN)),
        }
    }

    /// Puts `new` in the place of `old`. If it is a successor already, the two edges become one.
    fn move_edge(&mut self, from: Block, old: Block, new: Block) {
        let is_short = self.block_detail(from).successors.len() <= SHORT;
        if is_short || self.edge_at(from, 0).is_some_and(|(_, weight)| weight.is_none()) {
            self.set_edges(from, scaled(self.edges(from), CERTAIN));
        }
        let [Some(place), joined] = [old, new].map(|to| self.place_of_successor(from, to)) else { return };
        let weights = [Some(place), joined].into_iter().filter_map(|place| self.edge_at(from, place?)?.1);
        let edge = (new, Some(weights.fold(0, u32::saturating_add)));
        match joined {
            Some(_) if is_short => {
                let others = self.edges_without(from, new).into_iter();
                self.set_edges(from, others.map(|other| if other.0 == old { edge } else { other }).collect());
            }
            Some(joined) => {
                self.set_edge(from, joined, Some(edge));
                self.drop_edge(from, old);
            }
            None => self.set_edge(from, place, Some(edge)),
        }
    }

    pub(super) fn set_edges(&mut self, block: Block, edges: Edges) {
        let old = self.swap_edges(block, edges);
        self.overwritten_edges.push(OverwrittenEdges::All(old));
        self.journal.push(Edit::Edges(block));
    }

    fn set_edge(&mut self, block: Block, place: usize, edge: Option<Edge>) {
        let old = self.swap_edge(block, place, edge);
        self.overwritten_edges.push(OverwrittenEdges::One(place, old));
        self.journal.push(Edit::Edges(block));
    }

    /// Takes back the latest [`Edit::Edges`].
    pub(crate) fn restore_edges(&mut self, block: Block) {
        match self.overwritten_edges.pop().expect("each such edit keeps what it overwrote") {
            OverwrittenEdges::All(edges) => _ = self.swap_edges(block, edges),
            OverwrittenEdges::One(place, edge) => _ = self.swap_edge(block, place, edge),
        }
    }

    fn swap_edges(&mut self, block: Block, edges: Edges) -> Edges {
        let old = self.edges(block);
        (0..old.len()).rev().for_each(|place| _ = self.swap_edge(block, place, None));
        edges.into_iter().enumerate().for_each(|(place, edge)| _ = self.swap_edge(block, place, Some(edge)));
        old
    }

    /// Only the last edge can be taken away, and one can be added only after it.
    fn swap_edge(&mut self, from: Block, place: usize, edge: Option<Edge>) -> Option<Edge> {
        let old = self.edge_at(from, place);
        old.inspect(|&(to, _)| self.remove_predecessor(to, from));
        let BlockDetail { successors, weights, .. } = &mut self.block_details[from.index()];
        let len = if edge.is_some() { successors.len().max(place + 1) } else { place };
        successors.resize(len, Block::NONE);
        weights.resize(len, None);
        if let Some((to, weight)) = edge {
            (successors[place], weights[place]) = (to, weight);
            self.block_places.note(List::Successors(from), to, place);
            let predecessors = &mut self.block_details[to.index()].predecessors;
            self.block_places.note(List::Predecessors(to), from, predecessors.len());
            predecessors.push(from);
        }
        self.flow.take();
        old
    }

    fn remove_predecessor(&mut self, to: Block, from: Block) {
        let Some(place) = self.place_of_predecessor(to, from) else { return };
        let predecessors = &mut self.block_details[to.index()].predecessors;
        if predecessors.len() <= SHORT {
            predecessors.remove(place);
            let moved = predecessors.iter().enumerate().skip(place);
            moved.for_each(|(place, &block)| self.block_places.note(List::Predecessors(to), block, place));
        } else {
            predecessors.swap_remove(place);
            predecessors.get(place).inspect(|&&moved| self.block_places.note(List::Predecessors(to), moved, place));
        }
    }
}

/// The same edges, with probabilities that add up to `total`. Edges that state none are equally likely.
pub(super) fn scaled(mut edges: Edges, total: u32) -> Edges {
    let sum: u64 = edges.iter().map(|(_, weight)| u64::from(weight.unwrap_or(0))).sum();
    let count = edges.len() as u64;
    for (_, weight) in &mut edges {
        let (share, whole) = if sum == 0 { (1, count) } else { (weight.unwrap_or(0).into(), sum) };
        *weight = Some(((share * u64::from(total) + whole / 2) / whole) as u32);
    }
    edges
}
