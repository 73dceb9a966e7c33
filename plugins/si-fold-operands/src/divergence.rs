//! The cycles that lanes leave at different times. A question takes time logarithmic in their depth.

use crate::gpu::Gpu;
use mirplug_sdk::prelude::*;
use mirplug_sdk::{Cycle, Flow};
use std::ops::Range;

/// A cycle that changes the active lanes. So does each one around it.
#[derive(Clone, Default)]
struct Node {
    /// Its number in a pre-order walk of the tree, and those of the cycles within it.
    span: Range<usize>,
    depth: usize,
    parent: usize,
    /// An ancestor, placed so that a climb to any other takes few steps, as in Myers's random-access stack.
    jump: usize,
    /// Whether it, or a cycle around it, may be several loops: those that share a header count as one cycle,
    /// so leaving the inner one does not show.
    may_hide_loop: bool,
}

/// The node that stands for the whole function.
const ROOT: usize = 0;

pub(crate) struct Divergence {
    /// A tree, with parents before their children.
    nodes: Vec<Node>,
    /// For each cycle, its own node or the innermost one around it.
    node_of: Vec<usize>,
}

impl Divergence {
    pub fn new(gpu: &Gpu, f: &Function) -> Self {
        let flow = f.flow();
        let mut is_divergent = vec![false; flow.cycle_count()];
        for block in f.blocks().filter(|&block| flow.loop_depth(block) > 0) {
            if f.insts(block).any(|inst| gpu.writes_exec(inst)) {
                // The cycles around a marked one are marked already.
                flow.cycles_around(block).any(|cycle| std::mem::replace(&mut is_divergent[cycle.index()], true));
            }
        }
        let mut cycles: Vec<_> = (0..flow.cycle_count() as u32)
            .filter_map(|index| Some((Cycle(index), flow.cycle(Cycle(index))?)))
            .collect();
        cycles.sort_by_key(|(_, record)| record.depth);

        let mut tree = Self { nodes: vec![Node::default()], node_of: vec![ROOT; flow.cycle_count()] };
        for &(cycle, record) in &cycles {
            let parent = record.parent.get().map_or(ROOT, |parent| tree.node_of[parent.index()]);
            tree.node_of[cycle.index()] = if is_divergent[cycle.index()] { tree.add(parent) } else { parent };
        }
        tree.number();
        for &(cycle, record) in cycles.iter().filter(|(cycle, _)| is_divergent[cycle.index()]) {
            let at = tree.node_of[cycle.index()];
            let back_edges = f.predecessors(record.header).iter().filter(|&&from| tree.contains(flow, at, from));
            tree.nodes[at].may_hide_loop =
                tree.nodes[tree.nodes[at].parent].may_hide_loop || record.reducible == 0 || back_edges.count() > 1;
        }
        tree
    }

    /// Whether a lane may wait at `user` while others go round a loop that holds both `inside` blocks.
    pub fn may_leave(&self, flow: Flow, inside: [Block; 2], user: Block) -> bool {
        let mut at = self.innermost(flow, inside[0]);
        while !self.contains(flow, at, inside[1]) {
            let Node { parent, jump, .. } = self.nodes[at];
            at = if self.contains(flow, jump, inside[1]) { parent } else { jump };
        }
        self.nodes[at].may_hide_loop || !self.contains(flow, at, user)
    }

    fn innermost(&self, flow: Flow, block: Block) -> usize {
        flow.cycles_around(block).next().map_or(ROOT, |cycle| self.node_of[cycle.index()])
    }

    fn contains(&self, flow: Flow, node: usize, block: Block) -> bool {
        self.nodes[node].span.contains(&self.nodes[self.innermost(flow, block)].span.start)
    }

    fn add(&mut self, parent: usize) -> usize {
        let near = &self.nodes[parent];
        let far = &self.nodes[near.jump];
        let is_even = near.depth - far.depth == far.depth - self.nodes[far.jump].depth;
        let jump = if is_even { far.jump } else { parent };
        self.nodes.push(Node { depth: near.depth + 1, parent, jump, ..Node::default() });
        self.nodes.len() - 1
    }

    fn number(&mut self) {
        let mut sizes = vec![1; self.nodes.len()];
        for at in (1..self.nodes.len()).rev() {
            sizes[self.nodes[at].parent] += sizes[at];
        }
        // Each node's span ends where its next child starts, and so grows to its full size.
        self.nodes[ROOT].span = 0..1;
        for (at, size) in sizes.into_iter().enumerate().skip(1) {
            let parent = self.nodes[at].parent;
            let start = self.nodes[parent].span.end;
            self.nodes[parent].span.end += size;
            self.nodes[at].span = start..start + 1;
        }
    }
}
