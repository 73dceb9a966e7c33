//! The target that a function is compiled for.

#![allow(unsafe_code)]

use crate::host::tables;
use crate::{Error, Result};
use mirplug_abi::*;

/// One target with one CPU and its features. Look-ups by name are slow; the rest are array reads.
///
/// `mirplug target NAME` shows the names, and what belongs to each.
///
/// ```
/// # use mirplug_sdk::prelude::*;
/// fn first_source_of_add(target: &Target) -> Result<Option<usize>> {
///     Ok(target.operand_index(target.opcode("V_ADD_F32_e64")?, target.operand_name("src0")?))
/// }
/// ```
#[derive(Clone, Copy)]
#[doc(alias = "TargetInstrInfo", alias = "TargetRegisterInfo", alias = "TargetSubtargetInfo", alias = "MCInstrDesc")]
pub struct Target {
    pub(crate) view: &'static TargetView<'static>,
}

/// A named set of opcodes, such as AMDGPU's `SALU`.
#[derive(Clone, Copy, Debug)]
pub struct OpcodeTrait(SetId);

/// A named set of register classes, such as AMDGPU's `VGPR`.
#[derive(Clone, Copy, Debug)]
pub struct ClassTrait(SetId);

/// A named pairing of opcodes, such as AMDGPU's `reversed`.
#[derive(Clone, Copy, Debug)]
pub struct Relation(u32);

impl Target {
    pub(crate) fn new(view: &'static TargetView<'static>) -> Self {
        Self { view }
    }

    /// The architecture, such as `amdgcn`; empty if the input names none.
    pub fn arch(&self) -> &'static str {
        self.view.arch.as_str()
    }

    /// The whole triple.
    pub fn triple(&self) -> &'static str {
        self.view.triple.as_str()
    }

    /// The CPU.
    pub fn cpu(&self) -> &'static str {
        self.view.cpu.as_str()
    }

    /// Whether a feature exists and is on.
    pub fn has_feature(&self, name: &str) -> bool {
        self.find(Namespace::FEATURE, name) == Ok(1)
    }

    pub(crate) fn find(&self, space: Namespace, name: &str) -> Result<u32> {
        // SAFETY: the view is the host's own, and the name lives for the call.
        match unsafe { (tables().target.find)(self.view, space, Str::new(name)) } {
            u32::MAX => Err(Error::new(format_args!("the target `{}` has no {} `{name}`", self.arch(), space.name()))),
            number => Ok(number),
        }
    }

    fn name(&self, space: Namespace, number: u32) -> &'static str {
        // SAFETY: the view is the host's own.
        unsafe { (tables().target.name)(self.view, space, number) }.as_str()
    }

    /// The opcode with this name, such as `S_MOV_B32`.
    pub fn opcode(&self, name: &str) -> Result<Opcode> {
        self.find(Namespace::OPCODE, name).map(Opcode)
    }

    /// The physical register with this name, such as `$exec`. The `$` is optional.
    pub fn register(&self, name: &str) -> Result<Reg> {
        self.find(Namespace::REGISTER, name.strip_prefix('$').unwrap_or(name)).map(Reg)
    }

    /// The register class with this name, such as `vgpr_32`.
    pub fn class(&self, name: &str) -> Result<RegClass> {
        self.find(Namespace::CLASS, name).map(|number| RegClass(number as u16))
    }

    /// The sub-register index with this name, such as `sub0`.
    pub fn sub_reg(&self, name: &str) -> Result<SubReg> {
        self.find(Namespace::SUBREG, name).map(|number| SubReg(number as u16))
    }

    /// An operand name, such as `src0`, for [`Self::operand_index`].
    pub fn operand_name(&self, name: &str) -> Result<OperandName> {
        self.find(Namespace::OPERAND, name).map(|number| OperandName(number as u16))
    }

    /// One of the target's own operand types, such as `src.f32`.
    pub fn operand_type(&self, name: &str) -> Result<OperandType> {
        self.find(Namespace::OPERAND_TYPE, name).map(|number| OperandType(number as u16))
    }

    /// A set of opcodes, for [`Self::opcode_has`].
    pub fn opcode_trait(&self, name: &str) -> Result<OpcodeTrait> {
        self.find(Namespace::OPCODE_TRAIT, name).map(|number| OpcodeTrait(SetId(number as u16)))
    }

    /// A set of classes, for [`Self::class_has`].
    pub fn class_trait(&self, name: &str) -> Result<ClassTrait> {
        self.find(Namespace::CLASS_TRAIT, name).map(|number| ClassTrait(SetId(number as u16)))
    }

    /// A pairing of opcodes, for [`Self::related`].
    pub fn relation(&self, name: &str) -> Result<Relation> {
        self.find(Namespace::RELATION, name).map(Relation)
    }

    /// An opcode's name; empty if the description lacks it.
    pub fn opcode_name(&self, opcode: Opcode) -> &'static str {
        self.name(Namespace::OPCODE, opcode.0)
    }

    /// A physical register's name, without the `$`.
    pub fn register_name(&self, reg: Reg) -> &'static str {
        self.name(Namespace::REGISTER, reg.0)
    }

    /// A class's name.
    pub fn class_name(&self, class: RegClass) -> &'static str {
        self.name(Namespace::CLASS, class.0.into())
    }

    /// One more than the largest described opcode, to size a side table.
    pub fn opcode_bound(&self) -> usize {
        Opcode::FIRST_TARGET as usize + self.view.opcodes.len()
    }

    /// Every register class.
    pub fn classes(&self) -> impl Iterator<Item = RegClass> + use<> {
        (1..self.view.classes.len() as u16).map(RegClass)
    }

    /// Every sub-register index.
    pub fn sub_regs(&self) -> impl Iterator<Item = SubReg> + use<> {
        (1..self.view.subregs.len() as u16).map(SubReg)
    }

    /// What the description says of an opcode.
    #[inline]
    pub fn info(&self, opcode: Opcode) -> &'static OpcodeInfo {
        self.view.opcode_info(opcode)
    }

    /// An opcode's explicit operands, results first.
    #[inline]
    pub fn operand_infos(&self, opcode: Opcode) -> impl ExactSizeIterator<Item = &'static OperandInfo> + Clone + use<> {
        self.view.operand_infos(self.info(opcode)).iter()
    }

    /// The index of an opcode's operand with this name.
    pub fn operand_index(&self, opcode: Opcode, name: OperandName) -> Option<usize> {
        self.operand_infos(opcode).position(|operand| operand.name == name)
    }

    /// The class that an operand's register must be in.
    #[inline]
    pub fn operand_class(&self, operand: &OperandInfo) -> RegClass {
        self.view.operand_class(operand)
    }

    /// The registers that an opcode writes implicitly.
    #[inline]
    pub fn implicit_defs(&self, opcode: Opcode) -> &'static [Reg] {
        self.view.implicit_defs(self.info(opcode))
    }

    /// The registers that an opcode reads implicitly.
    #[inline]
    pub fn implicit_uses(&self, opcode: Opcode) -> &'static [Reg] {
        self.view.implicit_uses(self.info(opcode))
    }

    /// Whether an opcode is in a set.
    #[inline]
    pub fn opcode_has(&self, opcode: Opcode, set: OpcodeTrait) -> bool {
        opcode.target_index().is_some_and(|index| self.view.set_contains(set.0, index))
    }

    /// Whether a class is in a set.
    #[inline]
    pub fn class_has(&self, class: RegClass, set: ClassTrait) -> bool {
        self.view.set_contains(set.0, class.index())
    }

    /// The opcode that `relation` pairs with `opcode`.
    pub fn related(&self, relation: Relation, opcode: Opcode) -> Option<Opcode> {
        // SAFETY: the view is the host's own.
        Some(unsafe { (tables().target.related)(self.view, relation.0, opcode) }).filter(|&found| found != Opcode::NONE)
    }

    /// The size of a class's registers.
    #[inline]
    pub fn class_bits(&self, class: RegClass) -> u32 {
        self.view.class_info(class).bits
    }

    /// Whether a virtual register may have this class.
    pub fn is_allocatable(&self, class: RegClass) -> bool {
        self.view.class_info(class).allocatable != 0
    }

    /// Whether a physical register is in a class.
    #[inline]
    pub fn class_contains(&self, class: RegClass, reg: Reg) -> bool {
        self.view.class_contains(class, reg)
    }

    /// The class of sub-register `index` of the registers in `class`, if one is known.
    #[inline]
    pub fn sub_class(&self, class: RegClass, index: SubReg) -> Option<RegClass> {
        self.view.class_part(class, index).class.get()
    }

    /// Whether sub-register `index` of any register in `class` may stand in an operand of class
    /// `wanted`. With no class wanted, whether the sub-register exists.
    #[inline]
    pub fn fits(&self, class: RegClass, index: SubReg, wanted: RegClass) -> bool {
        self.view.fits(class, index, wanted)
    }

    /// The bits that a sub-register covers, if they are one range.
    #[inline]
    pub fn sub_reg_bits(&self, index: SubReg) -> Option<std::ops::Range<u32>> {
        self.view
            .subregs
            .get(index.index())
            .filter(|info| info.bits != 0)
            .map(|info| info.offset..info.offset + info.bits)
    }

    /// The register that holds the condition flags, if the target has one.
    pub fn flags_register(&self) -> Option<Reg> {
        Some(self.view.flags_register).filter(|reg| reg.is_physical())
    }

    /// Every physical register.
    pub fn registers(&self) -> impl Iterator<Item = Reg> + use<> {
        (1..self.view.registers.len() as u32).map(Reg)
    }

    /// The physical registers in a class.
    pub fn members(&self, class: RegClass) -> impl Iterator<Item = Reg> + use<> {
        let target = *self;
        self.registers().filter(move |&reg| target.class_contains(class, reg))
    }

    /// The other registers that overlap `reg`. It searches them all, so ask once, in [`Pass::new`](crate::Pass::new).
    pub fn aliases(&self, reg: Reg) -> impl Iterator<Item = Reg> + use<> {
        let target = *self;
        self.registers().filter(move |&other| other != reg && target.overlap(reg, other))
    }

    /// Whether writing `whole` writes all of `part`.
    pub fn covers(&self, whole: Reg, part: Reg) -> bool {
        let (outer, inner) = (self.view.units_of(whole), self.view.units_of(part));
        whole == part || (!inner.is_empty() && inner.iter().all(|unit| outer.contains(unit)))
    }

    /// Whether writing one physical register changes the other.
    pub fn overlap(&self, a: Reg, b: Reg) -> bool {
        self.view.overlap(a, b)
    }
}
