//! How many registers code needs, before they are allocated.

#![allow(unsafe_code)]

use crate::Function;
use crate::host::tables;
use mirplug_abi::RegClass;

impl Function {
    /// For each instruction, by [`Inst::index`](crate::Inst::index): how many registers like those of `class` the virtual
    /// ones take up there. A wider register counts as its live parts. It looks at the whole function each time.
    #[doc(alias = "RegPressureTracker")]
    pub fn pressure(&self, class: RegClass) -> Vec<u32> {
        // SAFETY: the view is the running pass's, and the answer is copied at once.
        unsafe { (tables().pressure.pressure)(self.view, class) }.as_slice().to_vec()
    }

    /// On amdgcn, how many waves fit in one SIMD if each uses so many VGPRs. LDS and SGPRs may allow fewer.
    #[doc(alias = "getOccupancyWithNumVGPRs")]
    pub fn occupancy(&self, vgprs: u32) -> Option<u32> {
        // SAFETY: the view is the running pass's.
        Some(unsafe { (tables().pressure.occupancy)(self.view, vgprs) }).filter(|&waves| waves != 0)
    }
}
