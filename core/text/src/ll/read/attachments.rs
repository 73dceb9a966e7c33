//! The metadata that follows an instruction's operands.

use super::FunctionReader;
use crate::Result;
use mirplug_abi::{Inst, Name, Opcode};
use mirplug_ir::Loader;
use mirplug_ir::llvm_ir::{Attachment, Attachments, Details};
use smallvec::SmallVec;

#[derive(Default)]
pub(super) struct Attached<'a> {
    pub debug_location: Name,
    /// The kind and the node of each of the rest.
    others: SmallVec<[(&'a str, &'a str); 2]>,
}

impl Attached<'_> {
    pub fn intern_others(&self, f: &mut Loader) -> Attachments {
        self.others.iter().map(|(kind, node)| Attachment { kind: f.intern(kind), node: f.intern(node) }).collect()
    }

    /// The rest, as a memory operand holds them.
    pub fn memory_metadata(&self, f: &mut Loader) -> Name {
        let mut text = compact_str::CompactString::default();
        for (kind, node) in &self.others {
            text.extend([if text.is_empty() { "!" } else { ", !" }, kind, " ", node]);
        }
        f.intern(&text)
    }
}

impl<'a> FunctionReader<'a> {
    pub(super) fn attachments(&mut self) -> Result<Attached<'a>> {
        let mut found = Attached::default();
        while self.lex.eat(b',') {
            self.lex.expect(b'!')?;
            let kind = self.lex.token(|s| s.take_while(|byte| crate::scanner::WORD.has(byte) || byte == b'\\'));
            let start = self.lex.at();
            self.lex.skip_metadata()?;
            match kind {
                "dbg" => found.debug_location = self.f.intern(self.lex.since(start)),
                _ => found.others.push((kind, self.lex.since(start))),
            }
        }
        Ok(found)
    }

    /// Reads the attachments, and appends the instruction.
    #[inline(always)]
    pub(super) fn complete(&mut self, opcode: Opcode) -> Result<Inst> {
        if self.lex.peek() == b',' {
            self.complete_with_attachments(opcode)
        } else {
            Ok(self.emit(opcode, &[], Name::NONE))
        }
    }

    fn complete_with_attachments(&mut self, opcode: Opcode) -> Result<Inst> {
        let attached = self.attachments()?;
        let inst = self.emit(opcode, &[], attached.debug_location);
        if !attached.others.is_empty() {
            let attachments = attached.intern_others(&mut self.f);
            self.f.set_details(inst, Details { attachments, ..Details::default() }, Name::NONE);
        }
        Ok(inst)
    }
}
