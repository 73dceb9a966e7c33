//! The data layout.

#![allow(unsafe_code)]

use crate::Function;
use crate::host::tables;
use mirplug_abi::{MemoryAccess, MemoryLayout, Type};

impl Function {
    /// Whether the high byte of a number comes first in memory.
    #[doc(alias = "DataLayout")]
    pub fn is_big_endian(&self) -> bool {
        // SAFETY: the view is the running pass's.
        unsafe { (tables().layout.is_big_endian)(self.view) != 0 }
    }

    /// The size and alignment that the data layout gives a type. A scalar that has no float format counts as an integer.
    #[doc(alias = "getABITypeAlign", alias = "getTypeAllocSize")]
    pub fn layout_of(&self, ty: Type) -> Option<MemoryLayout> {
        // SAFETY: the view is the running pass's.
        Some(unsafe { (tables().layout.type_layout)(self.view, ty) }).filter(|layout| layout.align != 0)
    }

    /// The alignment of an access, whether it states one or leaves it to its base or its type.
    #[doc(alias = "getAlign")]
    pub fn align_of(&self, access: &MemoryAccess) -> u64 {
        let base = match (access.align, access.base_align) {
            // SAFETY: the view is the running pass's.
            (0, 0) => unsafe { (tables().layout.implied_align)(self.view, access.ty) },
            (0, base) => base,
            (stated, _) => return stated,
        };
        1 << (base | access.offset as u64).trailing_zeros().min(63)
    }
}
