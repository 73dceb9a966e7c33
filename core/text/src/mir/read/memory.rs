//! Memory operands: `:: (volatile load (s32) from %ir.p + 4, align 8)`.

use super::FunctionReader;
use crate::Result;
use crate::diagnostic::fail;
use crate::scanner::WORD;
use mirplug_abi::{MemoryAccess, MemoryFlags, Ordering, Type};

const PSEUDO_VALUES: [&str; 5] = ["stack", "got", "jump-table", "constant-pool", "unknown-address"];

/// Metadata that only allows optimizations, so that an access without it is still right.
const HINTS: [&str; 5] = ["range", "tbaa", "alias.scope", "noalias", "noalias.addrspace"];

impl FunctionReader<'_> {
    pub(super) fn memory_operands(&mut self) -> Result {
        loop {
            let access = self.in_parentheses(Self::access)?;
            self.reader.accesses.push(access);
            if !self.s.eat_mark(b',') {
                return Ok(());
            }
        }
    }

    fn access(&mut self) -> Result<MemoryAccess> {
        let mut access = MemoryAccess::default();
        self.access_flags(&mut access)?;
        if self.s.eat_word("syncscope") {
            let scope = self.in_parentheses(|this| this.s.quoted(b'"'))?;
            access.scope = self.f.intern(scope);
        }
        access.ordering = self.ordering();
        access.failure_ordering = self.ordering();
        let is_integer;
        (access.ty, is_integer) = match self.s.peek() {
            b'(' => self.in_parentheses(Self::ty)?,
            b'0'..=b'9' => (Type::scalar(u32::from(self.s.unsigned::<u16>()?) * 8), false),
            _ if self.s.eat_word("unknown-size") => (Type::NONE, false),
            _ => return self.s.expected("the type of the access, such as `(s32)`"),
        };
        if let Some(dialect) = &mut self.reader.known.dialect {
            dialect.integer_accesses.push(is_integer);
        }
        self.s.skip_blanks();
        if self.s.eat_word("from") || self.s.eat_word("into") || self.s.eat_word("on") {
            let start = self.s.at;
            self.skip_base()?;
            access.base = self.f.intern(self.s.since(start));
            access.offset = self.offset()?;
        }
        self.access_details(&mut access)?;
        Ok(access)
    }

    fn access_flags(&mut self, access: &mut MemoryAccess) -> Result {
        let mut target_flags = String::new();
        loop {
            if self.s.peek() == b'"' {
                target_flags.extend([self.s.quoted(b'"')?, " "]);
            } else if let Some(flag) = MemoryFlags::named(self.s.peek_word()) {
                access.flags |= flag;
                self.s.take(&WORD);
            } else if access.flags.has(MemoryFlags::LOAD | MemoryFlags::STORE) {
                access.target_flags = self.f.intern(target_flags.trim_end());
                return Ok(());
            } else {
                return self.s.expected("`load` or `store`");
            }
            self.s.skip_blanks();
        }
    }

    fn ordering(&mut self) -> Ordering {
        let word = self.s.peek_word();
        Ordering::named(word).filter(|_| self.s.eat_word(word)).unwrap_or_default()
    }

    fn skip_base(&mut self) -> Result {
        let s = &mut self.s;
        if s.eat_word("custom") {
            s.quoted(b'"')?;
        } else if s.peek() == b'`' {
            s.quoted(b'`')?;
        } else if PSEUDO_VALUES.contains(&s.peek_word()) {
            s.take(&WORD);
        } else {
            s.eat_word("call-entry");
            if !["%ir.", "%stack.", "%fixed-stack.", "@", "&"].iter().any(|prefix| s.eat_str(prefix)) {
                return s.expected("what the address is based on, such as `%ir.p` or `%stack.0`");
            }
            s.symbol()?;
        }
        Ok(())
    }

    fn access_details(&mut self, access: &mut MemoryAccess) -> Result {
        let mut metadata = String::new();
        while self.s.eat_mark(b',') {
            let start = self.s.at;
            if self.s.eat_word("align") {
                access.align = self.alignment()?;
            } else if self.s.eat_word("basealign") {
                access.base_align = self.alignment()?;
            } else if self.s.eat_word("addrspace") {
                access.address_space = self.s.unsigned()?;
            } else if self.s.eat(b'!')
                && let kind = self.s.take(&WORD)
                && !kind.is_empty()
            {
                self.s.skip_blanks();
                if self.s.peek() == b'<' && HINTS.contains(&kind) && self.skip_address()? {
                    self.reader.known.lost_hint.get_or_insert(start);
                    continue;
                }
                self.skip_metadata()?;
                metadata.extend([if metadata.is_empty() { "" } else { ", " }, self.s.since(start)]);
            } else {
                return self.s.expected("`align`, `basealign`, `addrspace` or metadata such as `!tbaa`");
            }
        }
        access.metadata = self.f.intern(&metadata);
        Ok(())
    }

    fn alignment(&mut self) -> Result<u64> {
        let at = self.s.at;
        let bytes: u64 = self.s.unsigned()?;
        if bytes.is_power_of_two() { Ok(bytes) } else { fail(at, "an alignment must be a power of two") }
    }
}
