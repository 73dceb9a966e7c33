//! Turns an instruction of LLVM 23 into what the description says, or else into one that is undescribed.

use crate::Result;
use crate::mir::file::changes::{self, LOST_IMMEDIATE};
use crate::mir::read::FunctionReader;
use mirplug_abi::{Inst, Namespace, Opcode, Operand, OperandKind, Properties, Slot};

impl FunctionReader<'_> {
    /// The opcode that passes see for the operands just read. `name` stood at byte `at`.
    pub(super) fn adapt(&mut self, opcode: Opcode, name: &str, at: usize) -> Result<Opcode> {
        let target = self.f.target();
        let properties = target.opcode_info(opcode).properties;
        // The blocks would lose their shape without the first two, and a pass assumes nothing of the others.
        let may_hide = !opcode.is_phi()
            && !properties.has(Properties::TERMINATOR)
            && !opcode.is_debug()
            && !matches!(opcode, Opcode::INLINEASM | Opcode::INLINEASM_BR);
        let is_doubtful = || {
            self.reader.known.misfits.contains(&opcode)
                || self.reader.operands.iter().any(|&operand| self.has_undescribed_name(operand))
        };
        let is_hidden =
            changes::is_misdescribed(target, opcode) || (may_hide && target.is_described() && is_doubtful());
        let operands = &mut self.reader.operands;
        if is_hidden || properties.has(Properties::UNDESCRIBED) {
            if operands.iter().any(|operand| operand.kind == OperandKind::BLOCK) {
                self.note_obstacle(at, format!("`{name}` may branch, and is not described as it is here"));
            }
            return self.undescribed(Namespace::OPCODE, name, at).map(Opcode);
        }
        let explicit = operands.iter().filter(|operand| !operand.is_implicit()).count();
        if opcode == Opcode::SUBREG_TO_REG && explicit == 3 && changes::predates(target) {
            self.reader.known.comments.clear();
            operands.insert(LOST_IMMEDIATE, Operand::imm(0));
        }
        Ok(opcode)
    }

    /// LLVM 23 explains some registers in a comment, as earlier ones do only for immediates.
    pub(super) fn commented_operand(&mut self) -> Result<Operand> {
        let start = self.s.at;
        let operand = self.operand()?;
        let text = self.s.since(start).trim_end();
        if let Some(opening) = (operand.is_reg() && text.ends_with("*/")).then(|| text.find("/*")).flatten()
            && !text.contains('\n')
        {
            let comment = self.f.intern(&text[opening..]);
            self.reader.known.comments.push((self.reader.operands.len() as u32, comment));
        }
        Ok(operand)
    }

    /// Which operands show their types follows from a description, so without one it must be remembered.
    pub(super) fn note_spelling(&mut self, inst: Inst) {
        let known = &mut self.reader.known;
        let shown = std::mem::take(&mut known.shown_types);
        let Some(dialect) = &mut known.dialect else { return };
        let first = self.f.inst(inst).first_operand;
        dialect.comments.extend(known.comments.drain(..).map(|(index, comment)| (Slot(first + index), comment)));
        if self.f.opcode_info(inst).properties.has(Properties::UNDESCRIBED) {
            dialect.shown_types.insert(inst, shown);
        }
    }
}
