//! Typed indices into a function's or a target's arrays.

use abi_stable::StableAbi;

handle! {
    /// An instruction of one function. A handle is never reused within a pass.
    Inst: u32, none = u32::MAX
}

handle! {
    /// A basic block of one function.
    Block: u32, none = u32::MAX
}

handle! {
    /// A virtual register of one function.
    VReg: u32, none = u32::MAX
}

handle! {
    /// A place in a function's pool of operands.
    Slot: u32, none = u32::MAX
}

handle! {
    /// A cycle of the control-flow graph, valid until the graph changes.
    Cycle: u32, none = u32::MAX
}

handle! {
    /// Text that one function has interned. `NONE` is the empty text.
    Name: u32, none = 0
}

handle! {
    /// A register class of the target.
    RegClass: u16, none = 0
}

handle! {
    /// A register bank of the target.
    Bank: u16, none = 0
}

handle! {
    /// A sub-register index of the target. `NONE` is the whole register.
    SubReg: u16, none = 0
}

handle! {
    /// A name that the target gives to operands, such as `src0`.
    OperandName: u16, none = 0
}

handle! {
    /// One of the target's own operand types, such as `src.f32`.
    OperandType: u16, none = 0
}

handle! {
    /// A set of numbers in a target description.
    SetId: u16, none = 0
}

/// A physical or a virtual register, or `$noreg`.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, StableAbi)]
#[cfg_attr(feature = "pod", derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct Reg(pub u32);

impl Reg {
    /// `$noreg`.
    pub const NONE: Self = Self(0);
    const VIRTUAL: u32 = 1 << 31;

    /// The virtual register, if this is one.
    #[inline]
    pub const fn as_virtual(self) -> Option<VReg> {
        if self.0 & Self::VIRTUAL != 0 { Some(VReg(self.0 & !Self::VIRTUAL)) } else { None }
    }

    /// Whether this is one of the target's registers.
    #[inline]
    pub const fn is_physical(self) -> bool {
        self.0 != 0 && self.0 & Self::VIRTUAL == 0
    }
}

impl From<VReg> for Reg {
    #[inline]
    fn from(vreg: VReg) -> Self {
        Self(vreg.0 | Self::VIRTUAL)
    }
}
