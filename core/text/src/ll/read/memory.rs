//! Addresses, loads, stores and atomics.

use super::types::Shape;
use super::{FunctionReader, unsupported};
use crate::Result;
use crate::diagnostic::fail;
use crate::ll::WEAK;
use crate::scanner::Scanner;
use mirplug_abi::{MemoryAccess, MemoryFlags, Opcode, Ordering, Type};

impl FunctionReader<'_> {
    /// An index into another type than `i8` stays as it is, since its scale is the data layout's business.
    #[inline(never)]
    pub(super) fn element_pointer(&mut self) -> Result {
        self.read_flags();
        let start = self.lex.at();
        self.skip_type()?;
        let element = self.lex.since(start);
        self.push_text(element);
        self.lex.expect(b',')?;
        let base = self.typed_leaf()?;
        let (mut result, mut is_uniform) = (base, true);
        while self.lex.eat_list_comma() {
            let index = self.typed_leaf()?;
            is_uniform &= index.same_lanes(base);
            if index.is_vector() {
                result = index.with_element(base);
            }
        }
        self.define(&[result])?;
        if element == "i8" && is_uniform && self.inputs.len() == 3 {
            self.inputs.remove(0);
            return self.complete(Opcode::G_PTR_ADD).map(drop);
        }
        self.complete(Opcode::G_ELEMENT_PTR).map(drop)
    }

    #[inline(never)]
    pub(super) fn access(&mut self, keyword: &str, start: usize) -> Result {
        let after_keyword = self.lex;
        let mut access = MemoryAccess::default();
        self.lex.eat_word("atomic");
        if self.lex.eat_word("weak") {
            access.target_flags = self.f.intern(WEAK);
        }
        if self.lex.eat_word("volatile") {
            access.flags = MemoryFlags::VOLATILE;
        }
        let (opcode, direction) = match keyword {
            "load" => (Opcode::G_LOAD, MemoryFlags::LOAD),
            "store" => (Opcode::G_STORE, MemoryFlags::STORE),
            "cmpxchg" => (Opcode::G_ATOMIC_CMPXCHG_WITH_SUCCESS, MemoryFlags::LOAD | MemoryFlags::STORE),
            _ => match self.operations.of_atomic_keyword(self.lex.word()) {
                Some(row) => (row.opcode, MemoryFlags::LOAD | MemoryFlags::STORE),
                None => return unsupported(start, "an unknown kind of `atomicrmw`"),
            },
        };
        access.flags |= direction;
        let Shape::Leaf(first) = self.shape()? else {
            self.lex = after_keyword;
            return self.kept_as_text(keyword, start);
        };
        if opcode != Opcode::G_LOAD {
            self.leaf(first)?;
        }
        self.lex.expect(b',')?;
        let second = self.typed_leaf()?;
        let (value, pointer) =
            if matches!(opcode, Opcode::G_LOAD | Opcode::G_STORE) { (first, second) } else { (second, first) };
        (access.ty, access.address_space) = (value, pointer.size);
        match opcode {
            Opcode::G_STORE => {}
            Opcode::G_ATOMIC_CMPXCHG_WITH_SUCCESS => {
                self.lex.expect(b',').and_then(|()| self.typed_leaf())?;
                self.define(&[value, Type::BOOL])?;
            }
            _ => self.define(&[value])?,
        }
        self.access_details(&mut access)?;
        let attachments = self.attachments()?;
        access.metadata = self.f.intern(attachments.others.trim_start_matches(", "));
        self.emit(opcode, &[access], attachments.debug_location);
        Ok(())
    }

    fn access_details(&mut self, access: &mut MemoryAccess) -> Result {
        if self.lex.eat_word("syncscope") {
            self.lex.expect(b'(')?;
            access.scope = self.f.intern(self.lex.token(|s| s.quoted(b'"'))?);
            self.lex.expect(b')')?;
        }
        for ordering in [&mut access.ordering, &mut access.failure_ordering] {
            *ordering = Ordering::named(self.lex.s.peek_word()).inspect(|_| _ = self.lex.word()).unwrap_or_default();
        }
        if self.lex.eat_list_comma() {
            self.lex.expect_word("align")?;
            access.align = self.alignment()?;
        }
        Ok(())
    }

    pub(super) fn alignment(&mut self) -> Result<u64> {
        let at = self.lex.at();
        let bytes: u64 = self.lex.token(Scanner::unsigned)?;
        if bytes.is_power_of_two() { Ok(bytes) } else { fail(at, "an alignment must be a power of two") }
    }
}
