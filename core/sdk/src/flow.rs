//! Block order, dominators and cycles.

use mirplug_abi::{Block, BlockFacts, Cycle, CycleRecord, FlowView};

/// What follows from the control-flow graph. A cycle is a loop, reducible or not.
///
/// ```
/// # use mirplug_sdk::prelude::*;
/// fn instructions_in_loops(f: &Function) -> usize {
///     let flow = f.flow();
///     f.all_insts().filter(|inst| flow.loop_depth(inst.block()) > 0).count()
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Flow<'f> {
    view: FlowView<'f>,
}

impl<'f> Flow<'f> {
    pub(crate) fn new(view: FlowView<'f>) -> Self {
        Self { view }
    }

    fn facts(&self, block: Block) -> BlockFacts {
        self.view.blocks.get(block.index()).copied().unwrap_or_default()
    }

    /// The reachable blocks, each before its successors except along a back edge.
    pub fn reverse_post_order(&self) -> &'f [Block] {
        self.view.order.as_slice()
    }

    /// Whether the entry leads to `block`.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.facts(block).is_reachable()
    }

    /// Whether every path from the entry to `b` passes through `a`.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.facts(a).dominates(&self.facts(b))
    }

    /// The nearest other block that dominates `block`.
    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        self.facts(block).dominator.get()
    }

    /// One more than the largest [`Cycle`], to size a side table.
    pub fn cycle_count(&self) -> usize {
        self.view.cycles.len()
    }

    /// A cycle's header, parent and depth.
    pub fn cycle(&self, cycle: Cycle) -> Option<&'f CycleRecord> {
        self.view.cycles.get(cycle.index())
    }

    /// The cycles around `block`, innermost first.
    pub fn cycles_around(&self, block: Block) -> impl Iterator<Item = Cycle> + use<'f> {
        let flow = *self;
        std::iter::successors(self.facts(block).cycle.get(), move |&cycle| flow.cycle(cycle)?.parent.get())
    }

    /// Whether `block` is in `cycle`, or in one within it.
    pub fn contains(&self, cycle: Cycle, block: Block) -> bool {
        self.cycles_around(block).any(|around| around == cycle)
    }

    /// How many cycles are around `block`.
    pub fn loop_depth(&self, block: Block) -> u32 {
        self.cycle(self.facts(block).cycle).map_or(0, |cycle| cycle.depth)
    }
}
