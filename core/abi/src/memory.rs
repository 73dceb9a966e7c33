//! What an instruction says about the memory that it touches.

use crate::{Name, Type};
use abi_stable::StableAbi;

flag_set! {
    /// The nature of a [`MemoryAccess`].
    MemoryFlags: u16 {
        VOLATILE = 0, "volatile";
        NON_TEMPORAL = 1, "non-temporal";
        DEREFERENCEABLE = 2, "dereferenceable";
        INVARIANT = 3, "invariant";
        LOAD = 4, "load";
        STORE = 5, "store";
    }
}

open_enum! {
    /// The ordering of an atomic access.
    Ordering: u8 {
        NOT_ATOMIC = 0, "not_atomic";
        UNORDERED = 1, "unordered";
        MONOTONIC = 2, "monotonic";
        ACQUIRE = 3, "acquire";
        RELEASE = 4, "release";
        ACQ_REL = 5, "acq_rel";
        SEQ_CST = 6, "seq_cst";
    }
}

/// One memory operand. It is passed by value, so it never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
#[cfg_attr(feature = "pod", derive(bytemuck::Pod, bytemuck::Zeroable))]
#[doc(alias = "MachineMemOperand")]
pub struct MemoryAccess {
    /// The distance in bytes from `base`.
    pub offset: i64,
    /// What is read or written; [`Type::NONE`] if the size is unknown.
    pub ty: Type,
    /// The alignment of the access, or 0 if that is its size.
    pub align: u64,
    /// The alignment of `base`, or 0 if that is the same.
    pub base_align: u64,
    /// What the address is derived from, such as `%ir.p` or `%stack.0`.
    pub base: Name,
    /// The quoted synchronisation scope, unless it is the whole system.
    pub scope: Name,
    /// The target's quoted flags.
    pub target_flags: Name,
    /// Alias and range metadata, as written.
    pub metadata: Name,
    /// The address space.
    pub address_space: u32,
    /// Its nature.
    pub flags: MemoryFlags,
    /// The ordering, on success if it can fail.
    pub ordering: Ordering,
    /// The ordering of a compare-and-exchange that fails.
    pub failure_ordering: Ordering,
}

impl MemoryAccess {
    /// Whether it is neither volatile nor atomic, and so may be split or dropped.
    pub fn is_simple(&self) -> bool {
        !self.flags.has(MemoryFlags::VOLATILE) && self.ordering == Ordering::NOT_ATOMIC
    }
}
