//! Reads one instruction.

use crate::Function;
use mirplug_abi::*;
use std::fmt;

/// An instruction, borrowed from its function. It displays as MIR.
#[derive(Clone, Copy)]
#[doc(alias = "MachineInstr")]
pub struct InstRef<'f> {
    function: &'f Function,
    id: Inst,
    record: &'f InstRecord,
}

impl<'f> InstRef<'f> {
    #[inline]
    pub(crate) fn new(function: &'f Function, id: Inst, record: &'f InstRecord) -> Self {
        Self { function, id, record }
    }

    /// Its handle, which outlives edits.
    #[inline]
    pub fn id(self) -> Inst {
        self.id
    }

    /// Its function.
    #[inline]
    pub fn function(self) -> &'f Function {
        self.function
    }

    /// What it does.
    #[inline]
    pub fn opcode(self) -> Opcode {
        self.record.opcode
    }

    /// Whether it has any of these properties: those of its opcode, and those that inline assembly declares.
    #[inline]
    #[doc(alias = "mayLoad", alias = "mayStore", alias = "isCall", alias = "hasUnmodeledSideEffects")]
    pub fn has(self, properties: Properties) -> bool {
        self.function.target().info(self.opcode()).properties.has(properties)
            || (self.is_inline_asm() && self.declared_properties().has(properties))
    }

    /// Whether it is a statement of inline assembly.
    #[inline]
    pub fn is_inline_asm(self) -> bool {
        matches!(self.opcode(), Opcode::INLINEASM | Opcode::INLINEASM_BR)
    }

    #[cold]
    fn declared_properties(self) -> Properties {
        use Properties as P;
        let bits = [(1, P::SIDE_EFFECTS), (8, P::MAY_LOAD), (16, P::MAY_STORE), (32, P::CONVERGENT)];
        let declared = self.imm(1).unwrap_or(0);
        bits.into_iter().filter(|(bit, _)| declared & bit != 0).fold(P::NONE, |all, (_, property)| all | property)
    }

    /// Its row in the table of generic operations.
    #[inline]
    pub fn operation(self) -> Option<&'f Operation<'f>> {
        self.function.operation(self.id)
    }

    /// The rest of that row: whether it divides, what a `vp` intrinsic stands for, how a reduction combines lanes.
    pub fn operation_facts(self) -> OperationFacts {
        self.function.operation_facts(self.id)
    }

    /// Its flags.
    #[inline]
    pub fn flags(self) -> InstFlags {
        self.record.flags
    }

    /// Its block.
    #[inline]
    pub fn block(self) -> Block {
        self.record.block
    }

    /// Whether it has been erased.
    #[inline]
    pub fn is_erased(self) -> bool {
        self.record.block == Block::NONE
    }

    /// Whether it is any part of a bundle.
    #[inline]
    pub fn is_in_bundle(self) -> bool {
        self.flags().has(InstFlags::BUNDLED) || self.next().is_some_and(|next| next.flags().has(InstFlags::BUNDLED))
    }

    /// The next instruction in its block.
    #[inline]
    pub fn next(self) -> Option<Self> {
        self.record.next.get().map(|next| self.function.inst(next))
    }

    /// The previous instruction in its block.
    #[inline]
    pub fn prev(self) -> Option<Self> {
        self.record.prev.get().map(|prev| self.function.inst(prev))
    }

    /// Its operands: results first, implicit registers last.
    #[inline(always)]
    pub fn operands(self) -> &'f [Operand] {
        self.function
            .view()
            .operands
            .part(self.record.first_operand as usize, self.record.operand_count as usize)
            .as_slice()
    }

    /// The registers that it defines explicitly.
    #[inline]
    pub fn results(self) -> &'f [Operand] {
        let operands = self.operands();
        &operands[..operands.iter().take_while(|operand| operand.is_def() && !operand.is_implicit()).count()]
    }

    /// Its explicit operands after the results.
    #[inline]
    pub fn inputs(self) -> &'f [Operand] {
        let rest = &self.operands()[self.results().len()..];
        &rest[..rest.iter().take_while(|operand| !operand.is_implicit()).count()]
    }

    /// Operand `index`, if it is a register.
    #[inline]
    pub fn reg(self, index: usize) -> Option<Reg> {
        self.operands().get(index)?.reg()
    }

    /// Operand `index`, if it is a virtual register.
    #[inline]
    pub fn vreg(self, index: usize) -> Option<VReg> {
        self.operands().get(index)?.vreg()
    }

    /// Operand `index`, if it is a plain immediate.
    #[inline]
    pub fn imm(self, index: usize) -> Option<i64> {
        self.operands().get(index)?.as_imm()
    }

    /// Its memory operands.
    #[inline]
    pub fn accesses(self) -> &'f [MemoryAccess] {
        self.function
            .view()
            .accesses
            .part(self.record.first_access as usize, self.record.access_count as usize)
            .as_slice()
    }

    /// Its source location.
    #[inline]
    pub fn debug_location(self) -> Name {
        self.record.debug_location
    }
}

impl fmt::Display for InstRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.function.print(self.id))
    }
}

impl fmt::Debug for InstRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
