//! A target description as a plugin sees it. It lives as long as the process, and any thread may read it.

use crate::{Array, Opcode, OperandName, OperandType, Reg, RegClass, SetId, Str, SubReg};
use abi_stable::StableAbi;

flag_set! {
    /// What the description says of an opcode.
    Properties: u32 {
        VARIADIC = 0, "variadic";
        PSEUDO = 1, "pseudo";
        /// It emits no code.
        META = 2, "meta";
        RETURN = 3, "return";
        CALL = 4, "call";
        /// Control never falls past it.
        BARRIER = 5, "barrier";
        TERMINATOR = 6, "terminator";
        BRANCH = 7, "branch";
        INDIRECT_BRANCH = 8, "indirect-branch";
        COMPARE = 9, "compare";
        MOVE_IMMEDIATE = 10, "move-immediate";
        MOVE_REGISTER = 11, "move-register";
        MAY_LOAD = 12, "may-load";
        MAY_STORE = 13, "may-store";
        MAY_RAISE_FP_EXCEPTION = 14, "may-raise-fp-exception";
        SIDE_EFFECTS = 15, "side-effects";
        COMMUTABLE = 16, "commutable";
        CONVERGENT = 17, "convergent";
        NOT_DUPLICABLE = 18, "not-duplicable";
        VARIADIC_DEFS = 19, "variadic-defs";
        /// It works on typed registers, before instruction selection.
        GENERIC = 20, "generic";
        /// No description has it, so it counts as doing anything.
        UNDESCRIBED = 31, "undescribed";
    }
}

open_enum! {
    /// What belongs in an operand.
    Role: u8 {
        /// The target decides.
        ANY = 0, "any";
        IMMEDIATE = 1, "immediate";
        REGISTER = 2, "register";
        /// One part of a memory address.
        ADDRESS = 3, "address";
        PC_RELATIVE = 4, "pc-relative";
        /// A generic register.
        TYPED = 5, "typed";
    }
}

flag_set! {
    /// Constraints on an operand.
    OperandFlags: u8 {
        EARLY_CLOBBER = 0, "early-clobber";
        OPTIONAL_DEF = 1, "optional-def";
    }
}

macro_rules! records {
    ($($item:item)*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
        #[cfg_attr(feature = "pod", derive(bytemuck::Pod, bytemuck::Zeroable))]
        $item
    )*};
}

records! {
    /// A run within another array.
    pub struct Span {
        /// The index of its first element.
        pub start: u32,
        /// Its number of elements.
        pub len: u32,
    }

    /// An opcode.
    pub struct OpcodeInfo {
        /// What it does.
        pub properties: Properties,
        /// Where its operands start.
        pub first_operand: u32,
        /// Where its implicit registers start, definitions first.
        pub first_implicit: u32,
        /// How many explicit operands it has; a variadic opcode may take more.
        pub operand_count: u16,
        /// How many of those are definitions.
        pub def_count: u16,
        /// How many registers it writes implicitly.
        pub implicit_def_count: u8,
        /// How many registers it reads implicitly.
        pub implicit_use_count: u8,
        /// Its encoding's bytes, or 0 if that varies.
        pub size: u16,
    }

    /// An explicit operand of an opcode.
    pub struct OperandInfo {
        /// Its register class, through [`TargetView::operand_class`].
        pub class_slot: u16,
        /// Its name, on targets that have them.
        pub name: OperandName,
        /// The target's own type for it.
        pub target_type: OperandType,
        /// What belongs in it.
        pub role: Role,
        /// [`Role::TYPED`] operands with one index have one type.
        pub type_index: u8,
        /// One more than the index of the operand that it is tied to, or 0.
        pub tie: u8,
        /// Its constraints.
        pub flags: OperandFlags,
    }

    /// A register class.
    pub struct ClassInfo {
        /// The size of each register, in the architecture's default mode.
        pub bits: u32,
        /// Its physical registers.
        pub members: SetId,
        /// 1 if a virtual register may have it.
        pub allocatable: u16,
    }

    /// One sub-register of the registers of one class.
    pub struct ClassPart {
        /// The class that such sub-registers are in, if one is known.
        pub class: RegClass,
        /// The operand classes that take it. Empty if the class lacks the sub-register.
        pub fits: SetId,
    }

    /// A sub-register index.
    pub struct SubRegInfo {
        /// Its lane mask.
        pub lanes: u64,
        /// Its lowest bit.
        pub offset: u32,
        /// Its size, or 0 if it is no one range of bits.
        pub bits: u32,
    }
}

/// One target with one CPU and its features.
#[repr(C)]
#[derive(Clone, Copy, Default, StableAbi)]
pub struct TargetView<'a> {
    /// The architecture, such as `amdgcn`; empty if there is no target.
    pub arch: Str<'a>,
    /// The whole triple.
    pub triple: Str<'a>,
    /// The CPU.
    pub cpu: Str<'a>,
    /// The opcodes below [`Opcode::FIRST_TARGET`].
    pub shared_opcodes: Array<'a, OpcodeInfo>,
    /// The other opcodes.
    pub opcodes: Array<'a, OpcodeInfo>,
    /// The explicit operands of all opcodes.
    pub operands: Array<'a, OperandInfo>,
    /// The implicit registers of all opcodes.
    pub implicit: Array<'a, Reg>,
    /// The class in each class slot, for this hardware mode.
    pub class_slots: Array<'a, RegClass>,
    /// Indexed by [`RegClass`].
    pub classes: Array<'a, ClassInfo>,
    /// A row for each class, with an entry for each sub-register index.
    pub class_parts: Array<'a, ClassPart>,
    /// Indexed by [`SubReg`].
    pub subregs: Array<'a, SubRegInfo>,
    /// Each physical register's run of `units`.
    pub registers: Array<'a, Span>,
    /// The smallest pieces of registers, ascending within a run.
    pub units: Array<'a, u16>,
    /// Each [`SetId`]'s run of `set_words`.
    pub sets: Array<'a, Span>,
    /// Bit sets, lowest bit first.
    pub set_words: Array<'a, u32>,
    /// The register that holds the condition flags; [`Reg::NONE`] if there is none, or it is not known.
    pub flags_register: Reg,
}

const UNDESCRIBED: OpcodeInfo = OpcodeInfo {
    properties: Properties::UNDESCRIBED
        .with(Properties::VARIADIC)
        .with(Properties::MAY_LOAD)
        .with(Properties::MAY_STORE)
        .with(Properties::SIDE_EFFECTS),
    first_operand: 0,
    first_implicit: 0,
    operand_count: 0,
    def_count: 0,
    implicit_def_count: 0,
    implicit_use_count: 0,
    size: 0,
};

impl<'a> TargetView<'a> {
    /// What is known of `opcode`.
    #[inline]
    pub fn opcode_info(&self, opcode: Opcode) -> &'a OpcodeInfo {
        match opcode.target_index() {
            Some(index) => self.opcodes.get(index),
            None => self.shared_opcodes.get(opcode.0 as usize),
        }
        .unwrap_or(&UNDESCRIBED)
    }

    /// The explicit operands of an opcode.
    #[inline]
    pub fn operand_infos(&self, info: &OpcodeInfo) -> Array<'a, OperandInfo> {
        self.operands.part(info.first_operand as usize, info.operand_count.into())
    }

    /// The registers that an opcode writes implicitly.
    #[inline]
    pub fn implicit_defs(&self, info: &OpcodeInfo) -> &'a [Reg] {
        self.implicit.part(info.first_implicit as usize, info.implicit_def_count.into()).as_slice()
    }

    /// The registers that an opcode reads implicitly.
    #[inline]
    pub fn implicit_uses(&self, info: &OpcodeInfo) -> &'a [Reg] {
        let start = info.first_implicit as usize + usize::from(info.implicit_def_count);
        self.implicit.part(start, info.implicit_use_count.into()).as_slice()
    }

    /// Those that it writes and then those that it reads.
    #[inline]
    pub fn implicit_registers(&self, info: &OpcodeInfo) -> &'a [Reg] {
        let count = usize::from(info.implicit_def_count) + usize::from(info.implicit_use_count);
        self.implicit.part(info.first_implicit as usize, count).as_slice()
    }

    /// The class that an operand's register must be in.
    #[inline]
    pub fn operand_class(&self, operand: &OperandInfo) -> RegClass {
        self.class_slots.get(operand.class_slot.into()).copied().unwrap_or_default()
    }

    /// Whether a set has this member.
    #[inline]
    pub fn set_contains(&self, set: SetId, member: usize) -> bool {
        let Some(span) = self.sets.get(set.index()).filter(|span| member / 32 < span.len as usize) else {
            return false;
        };
        self.set_words.get(span.start as usize + member / 32).is_some_and(|word| word >> (member % 32) & 1 != 0)
    }

    /// What is known of `class`; all zero if it is undescribed.
    #[inline]
    pub fn class_info(&self, class: RegClass) -> ClassInfo {
        self.classes.get(class.index()).copied().unwrap_or_default()
    }

    /// Whether the physical register `reg` is in `class`.
    #[inline]
    pub fn class_contains(&self, class: RegClass, reg: Reg) -> bool {
        self.set_contains(self.class_info(class).members, reg.0 as usize)
    }

    /// Sub-register `index` of the registers in `class`.
    #[inline]
    pub fn class_part(&self, class: RegClass, index: SubReg) -> ClassPart {
        let row = self.class_parts.part(class.index() * self.subregs.len(), self.subregs.len());
        row.get(index.index()).copied().unwrap_or_default()
    }

    /// Whether sub-register `index` of any register in `class` may stand in an operand of class
    /// `wanted`. With no class wanted, whether the sub-register exists.
    #[inline]
    pub fn fits(&self, class: RegClass, index: SubReg, wanted: RegClass) -> bool {
        self.set_contains(self.class_part(class, index).fits, wanted.index())
    }

    /// The smallest pieces of a physical register, ascending; none for any other register.
    #[inline]
    pub fn units_of(&self, reg: Reg) -> &'a [u16] {
        let span = self.registers.get(reg.0 as usize).copied().unwrap_or_default();
        self.units.part(span.start as usize, span.len as usize).as_slice()
    }

    /// Whether writing one physical register changes the other.
    pub fn overlap(&self, a: Reg, b: Reg) -> bool {
        let others = self.units_of(b);
        a == b || self.units_of(a).iter().any(|unit| others.binary_search(unit).is_ok())
    }
}
