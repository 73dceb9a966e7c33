//! Where the `MODE` register still holds what the function's header states.

use crate::gpu::Gpu;
use mirplug_sdk::prelude::*;

/// For each instruction, whether some path leads to it from one that may write the mode.
pub(crate) struct ModeWrites(Vec<bool>);

impl ModeWrites {
    pub fn new(gpu: &Gpu, f: &Function) -> Self {
        let mut follows_write = vec![false; f.inst_bound()];
        let mut pending = Vec::new();
        for block in f.blocks() {
            let mut from_write = f.insts(block).skip_while(|&inst| !gpu.may_write_mode(inst));
            if from_write.next().is_some() {
                from_write.for_each(|inst| follows_write[inst.id().index()] = true);
                pending.extend_from_slice(f.successors(block));
            }
        }
        let mut is_reached = vec![false; f.block_bound()];
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_reached[block.index()], true) {
                f.insts(block).for_each(|inst| follows_write[inst.id().index()] = true);
                pending.extend_from_slice(f.successors(block));
            }
        }
        Self(follows_write)
    }

    pub fn may_precede(&self, inst: Inst) -> bool {
        self.0.get(inst.index()).is_none_or(|&follows_write| follows_write)
    }
}
