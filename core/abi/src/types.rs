//! The types of generic virtual registers.

use abi_stable::StableAbi;
use std::fmt;

open_enum! {
    /// What one lane of a value is. MIR has only scalars and pointers; `.ll` adds the float formats.
    TypeKind: u8 {
        /// The register has a class instead.
        NONE = 0, "none";
        /// So many bits.
        SCALAR = 1, "s";
        POINTER = 2, "p";
        HALF = 3, "half";
        BFLOAT = 4, "bfloat";
        FLOAT = 5, "float";
        DOUBLE = 6, "double";
        X86_FP80 = 7, "x86_fp80";
        FP128 = 8, "fp128";
        PPC_FP128 = 9, "ppc_fp128";
    }
}

/// A scalar, a pointer, or a vector of either.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, StableAbi)]
#[cfg_attr(feature = "pod", derive(bytemuck::Pod, bytemuck::Zeroable))]
#[doc(alias = "LLT")]
pub struct Type {
    /// What each lane is.
    pub kind: TypeKind,
    /// 1 if the lane count is multiplied by `vscale`.
    pub scalable: u8,
    /// 0 unless this is a vector.
    pub lanes: u16,
    /// The bits in a lane, or a pointer's address space.
    pub size: u32,
}

impl Type {
    /// No type.
    pub const NONE: Self = Self { kind: TypeKind::NONE, scalable: 0, lanes: 0, size: 0 };
    /// `s1`.
    pub const BOOL: Self = Self::scalar(1);
    /// The widest scalar, which is LLVM's limit too.
    pub const MAX_BITS: u32 = 1 << 23;

    /// LLVM's address spaces end here. A value of LLVM IR that nothing can look into, such as a token or one of a
    /// target's own types, counts as a pointer in a space from here on, which stands for its type within one function.
    pub const FIRST_OPAQUE: u32 = 1 << 24;

    /// `s<bits>`.
    pub const fn scalar(bits: u32) -> Self {
        Self { kind: TypeKind::SCALAR, size: bits, ..Self::NONE }
    }

    /// `p<address_space>`.
    pub const fn pointer(address_space: u32) -> Self {
        Self { kind: TypeKind::POINTER, size: address_space, ..Self::NONE }
    }

    /// A float of this format, or `None` if `kind` is no float format.
    pub const fn float(kind: TypeKind) -> Option<Self> {
        let size = match kind {
            TypeKind::HALF | TypeKind::BFLOAT => 16,
            TypeKind::FLOAT => 32,
            TypeKind::DOUBLE => 64,
            TypeKind::X86_FP80 => 80,
            TypeKind::FP128 | TypeKind::PPC_FP128 => 128,
            _ => return None,
        };
        Some(Self { kind, size, ..Self::NONE })
    }

    /// A fixed vector with lanes like this type's, or one such lane if `lanes` is 0.
    #[must_use]
    pub const fn with_lanes(self, lanes: u16) -> Self {
        Self { lanes, scalable: 0, ..self }
    }

    /// The same number of lanes, each an `element`.
    #[must_use]
    pub const fn with_element(self, element: Self) -> Self {
        Self { kind: element.kind, size: element.size, ..self }
    }

    /// The type of one lane.
    #[must_use]
    pub const fn element(self) -> Self {
        self.with_lanes(0)
    }

    /// Whether this is [`Type::NONE`].
    #[inline]
    pub const fn is_none(self) -> bool {
        matches!(self.kind, TypeKind::NONE)
    }

    /// Whether it has lanes.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.lanes != 0
    }

    /// Whether it is a vector whose length depends on the machine.
    pub const fn is_scalable(self) -> bool {
        self.scalable != 0
    }

    /// Whether it is a pointer or a vector of them.
    pub const fn holds_pointers(self) -> bool {
        matches!(self.kind, TypeKind::POINTER)
    }

    /// Whether it only counts as a pointer; see [`Self::FIRST_OPAQUE`].
    pub const fn is_opaque(self) -> bool {
        self.holds_pointers() && self.size >= Self::FIRST_OPAQUE
    }

    /// Whether it has a float format, alone or in lanes.
    pub const fn holds_floats(self) -> bool {
        Self::float(self.kind).is_some()
    }

    /// The number of lanes, counting a scalar as one.
    pub const fn lane_count(self) -> usize {
        if self.lanes == 0 { 1 } else { self.lanes as usize }
    }

    /// Whether both are scalars, or vectors of one length.
    pub const fn same_lanes(self, other: Self) -> bool {
        self.lanes == other.lanes && self.scalable == other.scalable
    }

    /// The size of all lanes at `vscale` 1. `None` for pointers, whose size is the data layout's.
    pub const fn bits(self) -> Option<u64> {
        if self.holds_pointers() { None } else { Some(self.size as u64 * self.lane_count() as u64) }
    }
}

/// What the data layout says of the pointers in one address space.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
pub struct PointerSize {
    /// The size of a pointer.
    pub bits: u32,
    /// The size of an offset from one.
    pub index_bits: u32,
}

/// Prints MIR's spelling, in which a float is a scalar of its size.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = if self.holds_pointers() { 'p' } else { 's' };
        match (self.lanes, self.is_scalable()) {
            _ if self.is_none() => f.write_str("no type"),
            (0, _) => write!(f, "{letter}{}", self.size),
            (lanes, false) => write!(f, "<{lanes} x {letter}{}>", self.size),
            (lanes, true) => write!(f, "<vscale x {lanes} x {letter}{}>", self.size),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.holds_floats() { write!(f, "{self} of {:?}", self.kind) } else { write!(f, "{self}") }
    }
}
