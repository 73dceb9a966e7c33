//! What a function that was read from LLVM IR has beyond generic MIR.

#![allow(unsafe_code)]

use crate::host::tables;
use crate::{Function, InstRef, Result};
use mirplug_abi::*;

impl Function {
    /// Whether it was read from LLVM IR, and will be written as that.
    pub fn is_llvm_ir(&self) -> bool {
        // SAFETY: the view is the running pass's.
        unsafe { (tables().llvm_ir.is_llvm_ir)(self.view) != 0 }
    }

    /// Gives new instructions, each of which does a part of `whole`'s work, the metadata and call attributes that hold
    /// of them too. Call it before `whole` is replaced or erased.
    #[doc(alias = "copyMetadata")]
    pub fn inherit(&mut self, whole: Inst, parts: &[Inst], what: Inheritance) -> Result {
        // SAFETY: the view is the running pass's, `&mut self` shows that nothing borrows it, and the parts live on.
        let status = unsafe { (tables().llvm_ir.inherit)(self.view, whole, Array::new(parts), what) };
        self.outcome(status)
    }
}

impl<'f> InstRef<'f> {
    /// What an `alloca`, a `getelementptr`, a `fence`, or a load or store of an aggregate says of memory.
    pub fn memory_facts(self) -> Option<MemoryFacts> {
        // SAFETY: the view is the running pass's.
        let facts = unsafe { (tables().llvm_ir.memory_facts)(self.function().view, self.id()) };
        (facts != MemoryFacts::default()).then_some(facts)
    }

    /// The bytes that a `G_ELEMENT_PTR` adds if these are its indices, for a `vscale` of 1.
    #[doc(alias = "getIndexedOffsetInType")]
    pub fn element_offset(self, indices: &[i64]) -> Option<i64> {
        let (mut offset, find) = (0, tables().llvm_ir.element_offset);
        // SAFETY: the view is the running pass's, and the rest lives for the call.
        let is_found = unsafe { find(self.function().view, self.id(), Array::new(indices), &raw mut offset) != 0 };
        is_found.then_some(offset)
    }

    /// A call's `tail` marker.
    #[doc(alias = "getTailCallKind")]
    pub fn tail_kind(self) -> TailKind {
        // SAFETY: the view is the running pass's.
        unsafe { (tables().llvm_ir.tail_kind)(self.function().view, self.id()) }
    }

    /// The value, often empty, of an attribute that a call itself has. `AttributePlace(0)` is its first argument.
    pub fn call_attribute(self, place: AttributePlace, name: &str) -> Option<&'f str> {
        let (mut value, find) = (Str::default(), tables().llvm_ir.call_attribute);
        // SAFETY: the view is the running pass's, and the answer lives until an edit.
        let is_found = unsafe { find(self.function().view, self.id(), place, Str::new(name), &raw mut value) != 0 };
        is_found.then(|| value.as_str())
    }

    /// Its metadata of a kind such as `fpmath`, as it is written. Loads and stores have theirs in [`Self::accesses`].
    #[doc(alias = "getMetadata")]
    pub fn metadata(self, kind: &str) -> Option<&'f str> {
        // SAFETY: the view is the running pass's, and the answer lives until an edit.
        let node = unsafe { (tables().llvm_ir.metadata)(self.function().view, self.id(), Str::new(kind)) };
        Some(node.as_str()).filter(|node| !node.is_empty())
    }
}
