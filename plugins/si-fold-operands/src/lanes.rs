//! Where a vector copy stops being the same as its source.
//!
//! A copy writes only the lanes that are active. Lanes leave a divergent loop at different times, so each keeps
//! the value from its own last round, while a scalar goes on changing until the last lane has left.

use crate::divergence::Divergence;
use crate::folder::{Folder, Piece};
use crate::gpu::Bank;
use crate::nearby;
use mirplug_sdk::prelude::*;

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
        nearby::before(user)
            .find(|&inst| inst.id() == copy.id() || self.gpu.writes_exec(inst))
            .is_some_and(|inst| inst.id() == copy.id())
    }

    /// Whether `source` can change, for a lane that is waiting at `user`, after that lane last ran `copy`.
    pub(crate) fn leaves_loop_of(&self, source: VReg, copy: Block, user: Block) -> bool {
        let flow = self.f.flow();
        if flow.loop_depth(copy) == 0 {
            return false;
        }
        let Some(def) = self.f.def(source) else { return true };
        // An ordinary vector instruction leaves a waiting lane alone. `v_writelane` and matrix operations do not.
        if self.bank(source) != Bank::Scalar && !def.has(Properties::CONVERGENT) {
            return false;
        }
        self.divergence.get_or_init(|| Divergence::new(self.gpu, self.f)).may_leave(flow, [def.block(), copy], user)
    }
}
