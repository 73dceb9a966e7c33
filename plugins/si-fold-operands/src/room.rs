//! Where there are scalar registers to spare. A value counts as live from its definition to its last use in the order
//! of the walk, which is near enough, and far quicker than liveness.

use crate::folder::Folder;
use crate::gpu::Bank;
use mirplug_sdk::prelude::*;
use std::ops::Range;

/// Beyond this many, LLVM's scheduler starts to trade vector registers for scalar ones, and before gfx10 a wave may go.
const MOST_SCALARS: i32 = 60;
/// More new ones than this soon come from those that a function must save.
const MOST_ADDED: i32 = 12;
/// A long function is looked at in this many places, so that the time stays linear.
const MOST_POINTS: u32 = 1024;

pub(crate) struct Room {
    stride: u32,
    spare: Vec<i32>,
}

impl Room {
    pub fn of(folder: &Folder) -> Self {
        let (f, stride) = (&*folder.f, folder.walked / MOST_POINTS + 1);
        let point =
            |inst: Inst| folder.positions.get(inst.index()).filter(|&&at| at > 0).map(|at| (at / stride) as usize);
        let mut steps = vec![0; (folder.walked / stride + 2) as usize];
        for vreg in (0..f.vreg_bound() as u32).map(VReg) {
            let class = folder.gpu.class(f.class(vreg));
            if class.bank == Bank::Scalar
                && let Some(start) = f.def(vreg).and_then(|def| point(def.id()))
                && let Some(end) = f.uses(vreg).filter_map(|read| point(read.inst)).max().filter(|&end| end > start)
            {
                steps[start] += class.bits.div_ceil(32) as i32;
                steps[end] -= class.bits.div_ceil(32) as i32;
            }
        }
        let spare = |live: &mut i32, step| {
            *live += step;
            Some(MOST_ADDED.min(MOST_SCALARS - *live))
        };
        Self { stride, spare: steps.into_iter().scan(0, spare).collect() }
    }

    /// Takes one register between two positions of the walk, if there is one all the way.
    pub fn take(&mut self, live: &Range<u32>) -> bool {
        let points = &mut self.spare[(live.start / self.stride) as usize..=(live.end / self.stride) as usize];
        let is_free = points.iter().all(|&spare| spare > 0);
        points.iter_mut().filter(|_| is_free).for_each(|spare| *spare -= 1);
        is_free
    }
}
