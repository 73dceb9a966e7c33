//! Writes in LLVM 23's form what passes see in LLVM 22's.

use crate::mir::file::changes::{self, LOST_IMMEDIATE};
use crate::mir::write::Writer;
use crate::output::Output;
use mirplug_abi::{Inst, Namespace, Opcode, OperandKind};
use mirplug_ir::AsmFlag;

impl Writer<'_> {
    /// Writes operand `index` if LLVM 23 has it otherwise, and tells whether it did.
    pub(super) fn newer_operand(&mut self, inst: Inst, index: usize, is_first: &mut bool) -> bool {
        let (f, operand) = (self.f, self.f.operands(inst)[index]);
        match f.inst(inst).opcode {
            _ if operand.kind != OperandKind::IMMEDIATE => false,
            Opcode::SUBREG_TO_REG => index == LOST_IMMEDIATE && changes::predates(f.target()),
            Opcode::INLINEASM | Opcode::INLINEASM_BR => {
                let Some(words) = self.inline_asm_words(inst, index) else { return false };
                self.separate(is_first);
                self.out.put(&words);
                true
            }
            _ => false,
        }
    }

    /// LLVM 23 takes a number too, but gives the classes in it other numbers.
    fn inline_asm_words(&self, inst: Inst, index: usize) -> Option<String> {
        let (f, operands) = (self.f, self.f.operands(inst));
        if let Some(comment) = operands[index].name() {
            return Some(f.text(comment).strip_prefix("/*")?.strip_suffix("*/")?.trim().to_owned());
        }
        let flag_at = |index: usize| Some(AsmFlag(operands.get(index)?.as_imm()? as u32));
        let after = |&index: &usize| Some(index + 1 + flag_at(index)?.operand_count());
        let is_flag = std::iter::successors(Some(AsmFlag::EXTRA_INFO + 1), after).any(|flag| flag == index);
        let flag = flag_at(index).filter(|_| is_flag && f.origin(inst).is_none())?;
        Some(format!("{}:{}", flag.kind(), f.target().name(Namespace::CLASS, flag.class()?.0.into())?))
    }
}
