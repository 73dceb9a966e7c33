//! Operands, of every kind that MIR has.

use crate::{Block, Name, Reg, SubReg, VReg};
use abi_stable::StableAbi;

open_enum! {
    /// What an [`Operand`] is, and so what its `id` and `value` mean. Treat an unknown kind as opaque.
    OperandKind: u8 {
        /// `id` is a [`Reg`] and `value` a [`SubReg`].
        REGISTER = 0, "register";
        /// `value` is the number; `id` names its comment, if it has one.
        IMMEDIATE = 1, "immediate";
        /// `%subreg.sub0`: `value` is a [`SubReg`].
        SUBREG_INDEX = 2, "sub-register index";
        /// `i32 7`, at most 64 bits wide: `id` is the width and `value` the sign-extended number.
        INTEGER = 3, "typed integer";
        /// `i128 7`: `value` is the width and `id` names the decimal digits.
        WIDE_INTEGER = 4, "wide typed integer";
        /// `float 1.5`: `value` is a [`TypeKind`](crate::TypeKind) and `id` names the literal.
        FLOAT = 5, "floating-point constant";
        /// `id` is a [`Block`].
        BLOCK = 6, "block";
        /// `id` is the object's number; `value` is the [`Name`] of its alloca, if it has one.
        STACK_OBJECT = 7, "stack object";
        /// `id` is the object's number.
        FIXED_STACK_OBJECT = 8, "fixed stack object";
        /// `id` is the entry's number and `value` an offset.
        CONSTANT_POOL = 9, "constant-pool entry";
        /// `id` is the table's number.
        JUMP_TABLE = 10, "jump table";
        /// `id` names it, as spelled after `@`; `value` is an offset.
        GLOBAL = 11, "global";
        /// `id` names it, as spelled after `&`; `value` is an offset.
        EXTERNAL_SYMBOL = 12, "external symbol";
        /// `id` names it and `value` is an offset.
        MC_SYMBOL = 13, "MC symbol";
        /// `id` names the text in its parentheses and `value` is an offset.
        BLOCK_ADDRESS = 14, "block address";
        /// `id` names it and `value` is an offset.
        TARGET_INDEX = 15, "target index";
        /// The registers that a call preserves: `id` names the mask, or its whole `CustomRegMask(...)`.
        REGISTER_MASK = 16, "register mask";
        /// `id` names the text in its parentheses.
        LIVE_OUT = 17, "live-out set";
        /// `id` names its whole text.
        METADATA = 18, "metadata";
        /// `id` names its whole text.
        CFI = 19, "CFI directive";
        /// `id` names the intrinsic, without the `@`.
        INTRINSIC = 20, "intrinsic";
        /// `value` is an [`IntPredicate`].
        INT_PREDICATE = 21, "integer predicate";
        /// `value` is a [`FloatPredicate`].
        FLOAT_PREDICATE = 22, "floating-point predicate";
        /// `id` names the text in its parentheses.
        SHUFFLE_MASK = 23, "shuffle mask";
        /// `id` is an instruction's debug number and `value` one of its operands.
        DEBUG_INSTR_REF = 24, "debug instruction reference";
        /// `value` is the mask.
        LANE_MASK = 25, "lane mask";
        /// An immediate in the target's own notation, which `id` names.
        MNEMONIC = 26, "mnemonic immediate";
        /// LLVM IR that generic MIR has no form for, which `id` names. The registers after it fill its gaps.
        /// [`LlvmIrTable`](crate::LlvmIrTable) gives its facts.
        IR_TEXT = 27, "LLVM IR text";
    }
}

flag_set! {
    /// How an instruction uses a register operand.
    RegFlags: u16 {
        DEF = 0, "def";
        IMPLICIT = 1, "implicit";
        INTERNAL = 2, "internal";
        DEAD = 3, "dead";
        KILLED = 4, "killed";
        UNDEF = 5, "undef";
        EARLY_CLOBBER = 6, "early-clobber";
        RENAMABLE = 7, "renamable";
        DEBUG_USE = 8, "debug-use";
    }
}

open_enum! {
    /// The condition of `G_ICMP`.
    IntPredicate: u8 {
        EQ = 0, "eq"; NE = 1, "ne";
        UGT = 2, "ugt"; UGE = 3, "uge"; ULT = 4, "ult"; ULE = 5, "ule";
        SGT = 6, "sgt"; SGE = 7, "sge"; SLT = 8, "slt"; SLE = 9, "sle";
    }
}

open_enum! {
    /// The condition of `G_FCMP`. Its bits are the outcomes that it accepts: 1 equal, 2 greater, 4 less, 8 unordered.
    FloatPredicate: u8 {
        FALSE = 0, "false"; OEQ = 1, "oeq"; OGT = 2, "ogt"; OGE = 3, "oge";
        OLT = 4, "olt"; OLE = 5, "ole"; ONE = 6, "one"; ORD = 7, "ord";
        UNO = 8, "uno"; UEQ = 9, "ueq"; UGT = 10, "ugt"; UGE = 11, "uge";
        ULT = 12, "ult"; ULE = 13, "ule"; UNE = 14, "une"; TRUE = 15, "true";
    }
}

/// One operand. It is passed by value, so it never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, StableAbi)]
#[cfg_attr(feature = "pod", derive(bytemuck::Pod, bytemuck::Zeroable))]
#[doc(alias = "MachineOperand")]
pub struct Operand {
    /// What it is.
    pub kind: OperandKind,
    /// One more than the index of the definition that this use is tied to, if the opcode does not say so itself.
    pub tie: u8,
    /// A register's [`RegFlags`]. For other kinds, the function's number for its `target-flags(...)`, or 0.
    pub flags: u16,
    /// See [`OperandKind`].
    pub id: u32,
    /// See [`OperandKind`].
    pub value: i64,
}

const _: () = assert!(size_of::<Operand>() == 16);

impl Operand {
    /// An operand with no flags.
    #[inline]
    pub const fn new(kind: OperandKind, id: u32, value: i64) -> Self {
        Self { kind, tie: 0, flags: 0, id, value }
    }

    /// A read of `reg`.
    #[inline]
    pub fn read(reg: impl Into<Reg>) -> Self {
        Self::new(OperandKind::REGISTER, reg.into().0, 0)
    }

    /// A definition of `reg`.
    #[inline]
    pub fn def(reg: impl Into<Reg>) -> Self {
        Self::read(reg).with_flags(RegFlags::DEF)
    }

    /// A plain immediate.
    #[inline]
    pub const fn imm(value: i64) -> Self {
        Self::new(OperandKind::IMMEDIATE, 0, value)
    }

    /// A typed integer of 1 to 64 bits, from the low bits of `value`.
    pub const fn integer(bits: u32, value: i64) -> Self {
        let unused = 64 - bits;
        Self::new(OperandKind::INTEGER, bits, value << unused >> unused)
    }

    /// A reference to a block.
    pub const fn block(block: Block) -> Self {
        Self::new(OperandKind::BLOCK, block.0, 0)
    }

    /// A sub-register index, as `REG_SEQUENCE` takes.
    pub const fn subreg_index(index: SubReg) -> Self {
        Self::new(OperandKind::SUBREG_INDEX, 0, index.0 as i64)
    }

    /// This register operand with `flags` added.
    #[inline]
    #[must_use]
    pub const fn with_flags(self, flags: RegFlags) -> Self {
        if self.is_reg() { Self { flags: self.flags | flags.0, ..self } } else { self }
    }

    /// This register operand with `flags` cleared.
    #[inline]
    #[must_use]
    pub const fn without_flags(self, flags: RegFlags) -> Self {
        if self.is_reg() { Self { flags: self.flags & !flags.0, ..self } } else { self }
    }

    /// This register operand, narrowed to a sub-register.
    #[inline]
    #[must_use]
    pub const fn with_sub_reg(self, index: SubReg) -> Self {
        if self.is_reg() { Self { value: index.0 as i64, ..self } } else { self }
    }

    /// Whether it is a register.
    #[inline]
    pub const fn is_reg(self) -> bool {
        matches!(self.kind, OperandKind::REGISTER)
    }

    /// The register, if it is one.
    #[inline]
    pub const fn reg(self) -> Option<Reg> {
        if self.is_reg() { Some(Reg(self.id)) } else { None }
    }

    /// The virtual register, if it is one.
    #[inline]
    pub const fn vreg(self) -> Option<VReg> {
        if self.is_reg() { Reg(self.id).as_virtual() } else { None }
    }

    /// The sub-register that a register operand selects, or that a sub-register index names.
    #[inline]
    pub const fn sub_reg(self) -> SubReg {
        match self.kind {
            OperandKind::REGISTER | OperandKind::SUBREG_INDEX => SubReg(self.value as u16),
            _ => SubReg::NONE,
        }
    }

    /// A register's flags; none for other kinds.
    #[inline]
    pub const fn reg_flags(self) -> RegFlags {
        if self.is_reg() { RegFlags(self.flags) } else { RegFlags::NONE }
    }

    /// Whether it defines a register.
    #[inline]
    pub const fn is_def(self) -> bool {
        self.reg_flags().has(RegFlags::DEF)
    }

    /// Whether it is a register and no definition.
    #[inline]
    pub const fn is_use(self) -> bool {
        self.is_reg() && !self.is_def()
    }

    /// Whether it is an implicit register.
    #[inline]
    pub const fn is_implicit(self) -> bool {
        self.reg_flags().has(RegFlags::IMPLICIT)
    }

    /// The number, if it is a plain immediate.
    #[inline]
    pub const fn as_imm(self) -> Option<i64> {
        if matches!(self.kind, OperandKind::IMMEDIATE) { Some(self.value) } else { None }
    }

    /// The block, if it refers to one.
    #[inline]
    pub const fn as_block(self) -> Option<Block> {
        if matches!(self.kind, OperandKind::BLOCK) { Some(Block(self.id)) } else { None }
    }

    /// Whether it is a stack object, fixed or not.
    #[inline]
    pub const fn is_frame_index(self) -> bool {
        matches!(self.kind, OperandKind::STACK_OBJECT | OperandKind::FIXED_STACK_OBJECT)
    }

    /// The text that `id` names, for the kinds that have one.
    pub const fn name(self) -> Option<Name> {
        use OperandKind as K;
        match self.kind {
            K::IMMEDIATE | K::WIDE_INTEGER | K::FLOAT | K::GLOBAL | K::EXTERNAL_SYMBOL | K::MC_SYMBOL => {}
            K::BLOCK_ADDRESS | K::TARGET_INDEX | K::REGISTER_MASK | K::LIVE_OUT | K::METADATA | K::CFI => {}
            K::INTRINSIC | K::SHUFFLE_MASK | K::MNEMONIC | K::IR_TEXT => {}
            _ => return None,
        }
        Name(self.id).get()
    }

    /// Whether both stand for the same thing, whatever their register flags, ties and comments.
    #[inline]
    pub fn same_value(self, other: Self) -> bool {
        self.kind == other.kind
            && self.value == other.value
            && (self.kind == OperandKind::IMMEDIATE || self.id == other.id)
            && (self.is_reg() || self.flags == other.flags)
    }
}
