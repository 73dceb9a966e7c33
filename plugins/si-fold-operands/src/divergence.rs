//! Where a vector copy stops being the same as its source.
//!
//! A copy writes only the lanes that are active. Lanes leave a divergent loop at different times, so each keeps
//! the value from its own last round, while a scalar goes on changing until the last lane has left.

use crate::Folder;
use crate::gpu::{Bank, Gpu};
use crate::values::Piece;
use mirplug_sdk::Cycle;
use mirplug_sdk::prelude::*;
use std::cell::OnceCell;

/// How far back a cross-lane read looks for its copy.
const MAX_DISTANCE: usize = 256;

/// For each cycle, whether it changes the active lanes. Few functions need to know.
#[derive(Default)]
pub(crate) struct Divergence(OnceCell<Vec<bool>>);

impl Divergence {
    fn is_divergent(&self, gpu: &Gpu, f: &Function, cycle: Cycle) -> bool {
        let by_cycle = self.0.get_or_init(|| {
            let flow = f.flow();
            let mut divergent = vec![false; flow.cycle_count()];
            for block in f.blocks().filter(|&block| flow.loop_depth(block) > 0) {
                if f.insts(block).any(|inst| gpu.writes_exec(inst)) {
                    flow.cycles_around(block).for_each(|cycle| divergent[cycle.index()] = true);
                }
            }
            divergent
        });
        by_cycle[cycle.index()]
    }
}

impl Folder<'_> {
    /// Whether `user` sees the same in `source` as in `result`, which `copy` made from it.
    #[inline]
    pub(crate) fn holds_at(
        &self,
        result: &Piece,
        source: &Piece,
        copy: InstRef,
        user: InstRef,
        is_cross_lane: bool,
    ) -> bool {
        if self.bank(result.vreg) == Bank::Scalar {
            true
        } else if is_cross_lane {
            self.has_same_lanes(copy, user)
        } else {
            copy.block() == user.block() || !self.leaves_loop_of(source.vreg, copy.block(), user.block())
        }
    }

    fn has_same_lanes(&self, copy: InstRef, user: InstRef) -> bool {
        let mut earlier = std::iter::successors(user.prev(), |inst| inst.prev()).take(MAX_DISTANCE);
        earlier
            .find(|&inst| inst.id() == copy.id() || self.gpu.writes_exec(inst))
            .is_some_and(|inst| inst.id() == copy.id())
    }

    /// Whether `source` can change, for a lane that is waiting at `user`, after that lane last ran `copy`.
    fn leaves_loop_of(&self, source: VReg, copy: Block, user: Block) -> bool {
        let flow = self.f.flow();
        if flow.loop_depth(copy) == 0 {
            return false;
        }
        let Some(def) = self.f.def(source) else { return true };
        // An ordinary vector instruction leaves a waiting lane alone. `v_writelane` and matrix operations do not.
        if self.bank(source) != Bank::Scalar && !def.has(Properties::CONVERGENT) {
            return false;
        }
        flow.cycles_around(copy).filter(|&cycle| flow.contains(cycle, def.block())).any(|cycle| {
            (!flow.contains(cycle, user) || self.may_hide_inner_loop(cycle))
                && self.divergence.is_divergent(self.gpu, self.f, cycle)
        })
    }

    /// Nested loops that share a header count as one cycle, so leaving the inner one does not show.
    fn may_hide_inner_loop(&self, cycle: Cycle) -> bool {
        let flow = self.f.flow();
        flow.cycle(cycle).is_none_or(|record| {
            let back_edges = self.f.predecessors(record.header).iter().filter(|&&from| flow.contains(cycle, from));
            record.reducible == 0 || back_edges.count() > 1
        })
    }
}
