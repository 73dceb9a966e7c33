//! The instructions near one in its block. Debug values are none, since they must not change a fold.

use mirplug_sdk::prelude::*;

/// A search gives up here, so that the time stays linear.
pub(crate) const MAX_DISTANCE: usize = 256;

/// The nearest first.
pub(crate) fn before(inst: InstRef) -> impl Iterator<Item = InstRef> {
    std::iter::successors(inst.prev(), |inst| inst.prev()).filter(|inst| !inst.opcode().is_debug()).take(MAX_DISTANCE)
}

pub(crate) fn after(inst: InstRef) -> impl Iterator<Item = InstRef> {
    std::iter::successors(inst.next(), |inst| inst.next()).filter(|inst| !inst.opcode().is_debug()).take(MAX_DISTANCE)
}
