//! The immediates that describe inline assembly, as LLVM 22 encodes them.

use mirplug_abi::RegClass;

/// The immediate before each group of operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AsmFlag(pub u32);

impl AsmFlag {
    /// The index of the immediate that describes the whole statement. The first group follows it.
    pub const EXTRA_INFO: usize = 1;

    const KINDS: [&str; 7] = ["reguse", "regdef", "regdef-ec", "clobber", "imm", "mem", "func"];
    const LAST_REGISTER_KIND: u32 = 4;
    const MEMORY_CONSTRAINTS: &str = "es i k m o v A Q R S T Um Un Uq Us Ut Uv Uy X Z ZB ZC Zy p ZQ ZR ZS ZT";
    const IS_TIED: u32 = 1 << 31;
    const MOST_OPERANDS: u32 = (1 << 13) - 1;

    /// The bit that a word such as `sideeffect` sets in the operand at [`Self::EXTRA_INFO`].
    pub fn extra_info(word: &str) -> Option<u32> {
        let bits = ["sideeffect", "alignstack", "inteldialect", "mayload", "maystore", "isconvergent", "unwind"];
        if word == "attdialect" { Some(0) } else { bits.iter().position(|&bit| bit == word).map(|bit| 1 << bit) }
    }

    /// A group of the kind with this name, with no operands yet.
    pub fn of_kind(word: &str) -> Option<Self> {
        Self::KINDS.iter().position(|&kind| kind == word).map(|index| Self(index as u32 + 1))
    }

    /// The name of its kind.
    pub fn kind(self) -> &'static str {
        Self::KINDS[(self.0 & 7).saturating_sub(1) as usize]
    }

    /// Whether its operands are registers.
    pub fn holds_registers(self) -> bool {
        self.0 & 7 <= Self::LAST_REGISTER_KIND
    }

    /// How many operands follow it.
    pub fn operand_count(self) -> usize {
        (self.0 >> 3 & Self::MOST_OPERANDS) as usize
    }

    /// The same with one more operand, if that fits.
    pub fn with_another_operand(self) -> Option<Self> {
        (self.operand_count() < Self::MOST_OPERANDS as usize).then_some(Self(self.0 + (1 << 3)))
    }

    /// The class of its registers, if it states one.
    pub fn class(self) -> Option<RegClass> {
        RegClass((self.0 >> 16) as u16 & 0x3FFF).get().filter(|_| self.holds_registers() && self.0 & Self::IS_TIED == 0)
    }

    /// The same with registers in `class`.
    #[must_use]
    pub fn with_class(self, class: RegClass) -> Self {
        Self(self.0 | u32::from(class.0) << 16)
    }

    /// The same with the memory constraint that has this name.
    pub fn with_constraint(self, word: &str) -> Option<Self> {
        let index = Self::MEMORY_CONSTRAINTS.split(' ').position(|constraint| constraint == word)?;
        Some(Self(self.0 | (index as u32 + 1) << 16))
    }

    /// The same, tied to an earlier group.
    #[must_use]
    pub fn tied_to(self, group: u16) -> Self {
        Self(self.0 & 0xFFFF | Self::IS_TIED | u32::from(group) << 16)
    }
}
