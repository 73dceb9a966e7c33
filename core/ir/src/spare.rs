//! Hands one function's arrays on to the next that a thread reads.
//!
//! Growing them anew means copying them, and faulting in pages that the allocator has just given back.

use crate::names::Names;
use crate::{BlockDetail, Edit, Function};
use mirplug_abi::{BlockRecord, InstRecord, Link, MemoryAccess, Operand, VRegRecord};
use std::cell::Cell;

/// Empty arrays that have kept their room.
#[derive(Default)]
pub(crate) struct Spare {
    pub names: Names,
    pub insts: Vec<InstRecord>,
    pub operands: Vec<Operand>,
    pub links: Vec<Link>,
    pub accesses: Vec<MemoryAccess>,
    pub vregs: Vec<VRegRecord>,
    pub blocks: Vec<BlockRecord>,
    pub block_details: Vec<BlockDetail>,
    pub origins: Vec<u32>,
    pub journal: Vec<Edit>,
}

thread_local! {
    static SPARE: Cell<Option<Spare>> = const { Cell::new(None) };
}

impl Spare {
    /// Arrays with room for about `insts` instructions.
    pub fn with_room(insts: usize) -> Self {
        let mut spare = SPARE.take().unwrap_or_default();
        spare.insts.reserve(insts);
        spare.operands.reserve(insts * 5);
        spare.links.reserve(insts * 5);
        spare.vregs.reserve(insts);
        spare.origins.reserve(insts);
        spare
    }
}

impl Function {
    /// Drops the function, and keeps its memory for the next one that this thread reads.
    pub fn recycle(mut self) {
        fn emptied<T>(mut array: Vec<T>) -> Vec<T> {
            array.clear();
            array
        }
        self.names.clear();
        SPARE.set(Some(Spare {
            names: self.names,
            insts: emptied(self.insts),
            operands: emptied(self.operands),
            links: emptied(self.links),
            accesses: emptied(self.accesses),
            vregs: emptied(self.vregs),
            blocks: emptied(self.blocks),
            block_details: emptied(self.block_details),
            origins: emptied(self.origins),
            journal: emptied(self.journal),
        }));
    }
}
