//! Addresses, loads, stores and atomics.

use super::FunctionReader;
use crate::Result;
use crate::diagnostic::fail;
use crate::ll::{WEAK, unsupported};
use crate::scanner::Scanner;
use mirplug_abi::{MemoryAccess, MemoryFlags, Name, Opcode, Ordering, Type};
use mirplug_ir::llvm_ir::{Construct, IrType};

impl FunctionReader<'_> {
    /// Only an index into `i8` becomes `G_PTR_ADD`. Any other keeps its type, so that it is written as it was read.
    pub(super) fn element_pointer(&mut self) -> Result {
        self.read_flags();
        let element = self.any_type()?;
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
        if element == IrType::Leaf(Type::scalar(8)) && is_uniform && self.inputs.len() == 2 {
            return self.complete(Opcode::G_PTR_ADD).map(drop);
        }
        self.inputs.insert(0, self.f.new_construct(Construct::Element(element), Default::default()));
        self.complete(Opcode::G_ELEMENT_PTR).map(drop)
    }

    pub(super) fn access(&mut self, keyword: &str, start: usize) -> Result {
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
        let first = match self.value_type()? {
            IrType::Leaf(first) => first,
            aggregate => return self.aggregate_access(opcode, aggregate, access.flags.has(MemoryFlags::VOLATILE)),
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
        (access.scope, access.ordering, access.failure_ordering) =
            (self.sync_scope()?, self.ordering(), self.ordering());
        access.align = self.trailing_alignment()?;
        let attachments = self.attachments()?;
        access.metadata = attachments.memory_metadata(&mut self.f);
        self.emit(opcode, &[access], attachments.debug_location);
        Ok(())
    }

    /// The quoted name in `syncscope(...)`, if that is next.
    pub(super) fn sync_scope(&mut self) -> Result<Name> {
        if !self.lex.eat_word("syncscope") {
            return Ok(Name::NONE);
        }
        let scope = self.lex.expect(b'(').and_then(|()| self.lex.token(Scanner::string))?;
        self.lex.expect(b')').map(|()| self.f.intern(scope))
    }

    pub(super) fn ordering(&mut self) -> Ordering {
        Ordering::named(self.lex.s.peek_word()).inspect(|_| _ = self.lex.word()).unwrap_or_default()
    }

    /// The number in `, align 4`, or 0.
    pub(super) fn trailing_alignment(&mut self) -> Result<u64> {
        if self.lex.eat_list_comma() { self.lex.expect_word("align").and_then(|()| self.alignment()) } else { Ok(0) }
    }

    pub(super) fn alignment(&mut self) -> Result<u64> {
        let at = self.lex.at();
        let bytes: u64 = self.lex.token(Scanner::unsigned)?;
        if bytes.is_power_of_two() { Ok(bytes) } else { fail(at, "an alignment must be a power of two") }
    }
}
