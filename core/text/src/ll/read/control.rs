//! Branches, switches and phis.

use super::FunctionReader;
use crate::{Result, numbers};
use mirplug_abi::{Block, Opcode, Operand};
use mirplug_ir::llvm_ir::IrType;

impl FunctionReader<'_> {
    /// `%name`.
    fn block_reference(&mut self) -> Result<Block> {
        let at = self.lex.at();
        if !self.lex.s.eat(b'%') {
            return self.lex.s.expected("a block");
        }
        let label = self.label()?;
        Ok(self.block_for(label, at))
    }

    /// `label %name`.
    pub(super) fn destination(&mut self) -> Result<Operand> {
        self.lex.expect_word("label")?;
        self.block_reference().map(Operand::block)
    }

    pub(super) fn branch(&mut self) -> Result {
        let mut taken = None;
        if !{ self.lex.s }.eat_exactly(b"label") {
            self.typed_leaf().and_then(|_| self.lex.expect(b','))?;
            taken = Some(self.destination()?);
            self.lex.expect(b',')?;
        }
        let otherwise = self.destination()?;
        if let Some(taken) = taken {
            let attachments = self.lex;
            self.inputs.push(taken);
            self.complete(Opcode::G_BRCOND)?;
            self.lex = attachments;
        }
        self.inputs.push(otherwise);
        self.complete(Opcode::G_BR).map(drop)
    }

    pub(super) fn switch(&mut self) -> Result {
        let ty = self.typed_leaf()?;
        self.lex.expect(b',')?;
        let default = self.destination()?;
        self.inputs.push(default);
        self.lex.expect(b'[')?;
        while !self.lex.eat(b']') {
            self.leaf_type()?;
            let value = self.lex.token(|s| numbers::integer(s, &mut self.f, ty.size))?;
            self.lex.expect(b',')?;
            let destination = self.destination()?;
            self.inputs.extend([value, destination]);
        }
        self.complete(Opcode::G_SWITCH).map(drop)
    }

    /// LLVM IR has an entry for each edge, and MIR one for each predecessor.
    pub(super) fn phi(&mut self) -> Result {
        self.read_flags();
        let ty = self.value_type()?;
        let mut more = self.lex.peek() == b'[';
        while more {
            let start = self.inputs.len();
            self.lex.expect(b'[').and_then(|()| self.value(ty)).and_then(|()| self.lex.expect(b','))?;
            let from = self.block_reference()?;
            if std::mem::replace(&mut self.last_phis[from.index()], self.origin) != self.origin {
                self.inputs.push(Operand::block(from))
            } else {
                self.inputs.truncate(start)
            }
            self.lex.expect(b']')?;
            more = self.lex.eat_list_comma();
        }
        self.define_value(ty)?;
        let width = self.results.len() + 1;
        match ty {
            IrType::Leaf(_) => self.complete(Opcode::G_PHI).map(drop),
            _ => self.complete_by_leaf(Opcode::G_PHI, |all, leaf| {
                all.chunks(width).flat_map(|entry| [entry[leaf], entry[width - 1]]).collect()
            }),
        }
    }
}
