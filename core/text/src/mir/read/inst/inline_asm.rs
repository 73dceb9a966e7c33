//! The words that LLVM 23 has in place of inline assembly's immediates. Each becomes LLVM 22's number and comment.

use crate::Result;
use crate::diagnostic::fail;
use crate::mir::read::FunctionReader;
use crate::scanner::WORD;
use mirplug_abi::{Namespace, Operand, OperandKind, RegClass};
use mirplug_ir::AsmFlag;

/// The groups of one statement, so far.
#[derive(Default)]
pub(super) struct Groups {
    /// The index of the last flag, if it was a word, which leaves its operands to be counted.
    counted: Option<usize>,
    /// How many more operands the last flag has stated, if it was a number.
    awaited: usize,
}

impl FunctionReader<'_> {
    pub(super) fn inline_asm_operand(&mut self, groups: &mut Groups) -> Result<Operand> {
        let (at, index) = (self.s.at, self.reader.operands.len());
        if index == AsmFlag::EXTRA_INFO && AsmFlag::extra_info(self.s.peek_word()).is_some() {
            let mut bits = 0;
            while let Some(bit) = AsmFlag::extra_info(self.s.peek_word()) {
                self.s.take(&WORD);
                self.s.skip_blanks();
                bits |= bit;
            }
            return Ok(self.explained(bits, at));
        } else if let Some(flag) = AsmFlag::of_kind(self.s.peek_word()).filter(|_| index > AsmFlag::EXTRA_INFO) {
            *groups = Groups { counted: Some(index), awaited: 0 };
            let flag = self.group_details(flag)?;
            return Ok(self.explained(flag.0, at));
        }
        let operand = self.operand()?;
        match groups.counted {
            Some(flag) if self.continues_group(flag, operand) => {
                let word = &mut self.reader.operands[flag].value;
                let Some(flag) = AsmFlag(*word as u32).with_another_operand() else {
                    return fail(at, "this group of inline assembly has too many operands");
                };
                *word = flag.0.into();
            }
            _ if groups.awaited > 0 => groups.awaited -= 1,
            _ => {
                let stated = operand.as_imm().filter(|_| index > AsmFlag::EXTRA_INFO);
                let awaited = stated.map_or(0, |word| AsmFlag(word as u32).operand_count());
                *groups = Groups { counted: None, awaited };
            }
        }
        // Here a comment stands for the word that is to be written.
        Ok(if operand.kind == OperandKind::IMMEDIATE { Operand { id: 0, ..operand } } else { operand })
    }

    /// Whether `operand` belongs to the flag at index `flag`. The target's own implicit registers follow the last group.
    fn continues_group(&self, flag: usize, operand: Operand) -> bool {
        let holds_registers = AsmFlag(self.reader.operands[flag].value as u32).holds_registers();
        let role = |operand: Operand| (operand.is_reg(), operand.is_def(), operand.is_implicit());
        match self.reader.operands.get(flag + 1) {
            _ if operand.kind == OperandKind::METADATA => false,
            None => true,
            Some(&first) if holds_registers => role(first) == role(operand) || operand.is_frame_index(),
            Some(_) => !operand.is_implicit(),
        }
    }

    /// `regdef:GR32`, `mem:m` or `reguse tiedto:$0`.
    fn group_details(&mut self, mut flag: AsmFlag) -> Result<AsmFlag> {
        self.s.take(&WORD);
        if self.s.peek() == b':' && self.s.peek_at(1) != b':' {
            self.s.at += 1;
            let word = self.s.peek_word();
            let detailed = if flag.holds_registers() {
                // A class that the description lacks has no number to state.
                let class = self.described(Namespace::CLASS, &word.to_ascii_lowercase()).unwrap_or(0);
                (!word.is_empty()).then(|| flag.with_class(RegClass(class as u16)))
            } else {
                flag.with_constraint(word)
            };
            flag = detailed.map_or_else(|| self.s.expected("a register class or a memory constraint"), Ok)?;
            self.s.take(&WORD);
        }
        self.s.skip_blanks();
        if self.s.eat_str("tiedto:$") {
            flag = flag.tied_to(self.s.unsigned()?);
        }
        Ok(flag)
    }

    /// An immediate whose comment is the text since `start`.
    fn explained(&mut self, value: u32, start: usize) -> Operand {
        let comment = self.f.intern(&format!("/* {} */", self.s.since(start).trim_end()));
        Operand::new(OperandKind::IMMEDIATE, comment.0, value.into())
    }
}
