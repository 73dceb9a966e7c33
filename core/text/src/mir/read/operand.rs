//! One operand, of any kind.

use super::FunctionReader;
use super::inst::register_flags;
use super::names::{too_many_names, unknown_name};
use crate::diagnostic::fail;
use crate::output::{needs_no_quotes, quote};
use crate::scanner::{REGISTER, Scanner, WORD};
use crate::{Result, numbers};
use mirplug_abi::{FloatPredicate, IntPredicate, Name, Namespace, Operand, OperandKind as Kind};
use mirplug_abi::{Reg, RegFlags, SubReg, Type, TypeKind};
use std::borrow::Cow;

impl<'a> FunctionReader<'a> {
    #[inline(always)]
    pub(super) fn operand(&mut self) -> Result<Operand> {
        match (self.s.peek(), self.s.peek_at(1)) {
            (b'%', b'0'..=b'9') | (b'$', _) => self.bare_register(RegFlags::NONE),
            (b'0'..=b'9' | b'-', _) => self.immediate(),
            (b'%', _) => self.percent_operand(),
            (b'i', b'm') if self.s.eat_str("implicit ") => self.register(RegFlags::IMPLICIT),
            (b'k', _) if self.s.eat_str("killed ") => self.register(RegFlags::KILLED),
            (b'a'..=b'z' | b'A'..=b'Z' | b'_', _) => self.word_operand(),
            _ => self.marked_operand(),
        }
    }

    #[inline(always)]
    fn immediate(&mut self) -> Result<Operand> {
        let value = self.s.signed()?;
        self.s.skip_spaces();
        // llc explains some immediates in a comment, which only the target could write again.
        let comment = if self.s.peek() == b'/' { self.s.block_comment() } else { None };
        let comment = comment.filter(|text| !text.contains('\n')).map_or(Name::NONE, |text| self.f.intern(text));
        Ok(Operand::new(Kind::IMMEDIATE, comment.0, value))
    }

    /// A register, after any flags.
    #[inline]
    pub(super) fn register(&mut self, mut flags: RegFlags) -> Result<Operand> {
        self.s.skip_blanks();
        while !matches!(self.s.peek(), b'%' | b'$' | b'_') {
            let at = self.s.at;
            match self.s.take(&WORD) {
                "" => break,
                word => {
                    flags |= register_flags(word).map_or_else(|| Scanner { at, ..self.s }.expected("a register"), Ok)?
                }
            }
            self.s.skip_blanks();
        }
        self.bare_register(flags)
    }

    #[inline(always)]
    fn bare_register(&mut self, flags: RegFlags) -> Result<Operand> {
        let reg = if self.s.peek() == b'%' && self.s.peek_at(1).is_ascii_digit() {
            self.s.at += 1;
            let number = self.s.unsigned()?;
            self.numbered_vreg(number).into()
        } else {
            self.named_register()?
        };
        let operand = Operand::read(reg).with_flags(flags);
        if matches!(self.s.peek(), b',' | b'\n') { Ok(operand) } else { self.register_suffixes(operand) }
    }

    fn named_register(&mut self) -> Result<Reg> {
        let at = self.s.at;
        if self.s.eat(b'$') {
            let name = self.s.take(&REGISTER);
            Ok(Reg(if name == "noreg" { 0 } else { self.number(Namespace::REGISTER, name, at)? }))
        } else if self.s.eat(b'%') {
            let Some(name) = self.f.intern(self.s.take(&REGISTER)).get() else {
                return self.s.expected("a register's name");
            };
            Ok(self.sparse_vreg(name, 0).into())
        } else if self.s.eat(b'_') {
            Ok(Reg::NONE)
        } else {
            self.s.expected("a register")
        }
    }

    /// `.sub0`, `:class`, `(tied-def 0)` and `(s32)`.
    fn register_suffixes(&mut self, mut operand: Operand) -> Result<Operand> {
        if self.s.eat(b'.') {
            operand = operand.with_sub_reg(self.sub_register()?);
        }
        self.s.skip_blanks();
        if self.s.peek() == b':' && self.s.peek_at(1) != b':' {
            self.s.at += 1;
            self.s.skip_blanks();
            let at = self.s.at;
            let Some(vreg) = operand.vreg() else { return fail(at, "only a virtual register has a class") };
            let known = self.f.vreg(vreg).class.get().map(|class| self.f.spelling(Namespace::CLASS, class.0.into()));
            if !known.is_some_and(|name| self.s.eat_exactly(name)) {
                let class = self.s.take(&WORD);
                self.set_class(vreg, class, at)?;
            }
            if self.s.rest().starts_with(b" = ") {
                return Ok(operand);
            }
        }
        while self.s.eat_mark(b'(') {
            let at = self.s.at;
            if self.s.eat_word("tied-def") {
                let Some(tie) = self.s.unsigned::<u8>()?.checked_add(1) else {
                    return fail(at, "only operands 0 to 254 can be tied");
                };
                operand.tie = tie;
            } else {
                self.register_type(operand.vreg())?;
            }
            self.s.expect_mark(b')')?;
        }
        Ok(operand)
    }

    #[inline]
    fn sub_register(&mut self) -> Result<SubReg> {
        let at = self.s.at;
        let name = self.s.take(&WORD);
        Ok(SubReg(self.number(Namespace::SUBREG, name, at)? as u16))
    }

    fn percent_operand(&mut self) -> Result<Operand> {
        let at = self.s.at;
        if self.s.eat_str("%subreg.") {
            Ok(Operand::subreg_index(self.sub_register()?))
        } else if self.s.eat_str("%bb.") {
            Ok(Operand::block(self.block_reference(at)?))
        } else if self.s.eat_str("%stack.") {
            let number = self.s.unsigned()?;
            let name = if self.s.eat(b'.') { self.f.intern(self.s.take(&WORD)) } else { Name::NONE };
            Ok(Operand::new(Kind::STACK_OBJECT, number, name.0.into()))
        } else if self.s.eat_str("%fixed-stack.") {
            Ok(Operand::new(Kind::FIXED_STACK_OBJECT, self.s.unsigned()?, 0))
        } else if self.s.eat_str("%const.") {
            Ok(Operand::new(Kind::CONSTANT_POOL, self.s.unsigned()?, self.offset()?))
        } else if self.s.eat_str("%jump-table.") {
            Ok(Operand::new(Kind::JUMP_TABLE, self.s.unsigned()?, 0))
        } else {
            self.bare_register(RegFlags::NONE)
        }
    }

    fn marked_operand(&mut self) -> Result<Operand> {
        let mark = self.s.peek();
        match mark {
            b'@' | b'&' => {
                self.s.at += 1;
                let name = self.s.symbol()?;
                self.with_offset(if mark == b'@' { Kind::GLOBAL } else { Kind::EXTERNAL_SYMBOL }, name)
            }
            b'<' if self.s.peek_at(1) == b'm' => {
                let name = self.mc_symbol()?;
                self.with_offset(Kind::MC_SYMBOL, &name)
            }
            b'!' | b'<' => Ok(Operand::new(Kind::METADATA, self.metadata()?.0, 0)),
            b'.' => {
                let text = self.s.take(&WORD);
                Ok(self.named(Kind::MNEMONIC, text))
            }
            _ => self.s.expected("an operand"),
        }
    }

    fn word_operand(&mut self) -> Result<Operand> {
        let at = self.s.at;
        let word = self.s.take(&WORD);
        self.s.skip_blanks();
        if let Some(flags) = register_flags(word) {
            return self.register(flags);
        }
        match word {
            "_" => Ok(Operand::read(Reg::NONE)),
            "target-flags" => self.flagged_operand(at),
            "intpred" => self.predicate(Kind::INT_PREDICATE, |name| Some(IntPredicate::named(name)?.0)),
            "floatpred" => self.predicate(Kind::FLOAT_PREDICATE, |name| Some(FloatPredicate::named(name)?.0)),
            "blockaddress" | "target-index" => {
                let inner = self.s.enclosed(b'(', b')')?;
                self.with_offset(if word == "blockaddress" { Kind::BLOCK_ADDRESS } else { Kind::TARGET_INDEX }, inner)
            }
            "liveout" | "shufflemask" => {
                let inner = self.s.enclosed(b'(', b')')?;
                let operand = self.named(if word == "liveout" { Kind::LIVE_OUT } else { Kind::SHUFFLE_MASK }, inner);
                self.f.with_value(operand).or_else(|error| fail(at, error.to_string()))
            }
            "CustomRegMask" => {
                self.s.enclosed(b'(', b')')?;
                Ok(self.named(Kind::REGISTER_MASK, self.s.since(at)))
            }
            "intrinsic" => self.in_parentheses(|this| {
                this.s.expect_mark(b'@')?;
                let name = this.s.symbol()?;
                Ok(this.named(Kind::INTRINSIC, name))
            }),
            "lanemask" => {
                self.in_parentheses(|this| Ok(Operand::new(Kind::LANE_MASK, 0, this.s.decimal_or_hex::<u64>()? as i64)))
            }
            "dbg-instr-ref" => self.in_parentheses(|this| {
                let number = this.s.unsigned()?;
                this.s.expect_mark(b',')?;
                Ok(Operand::new(Kind::DEBUG_INSTR_REF, number, this.s.unsigned::<u32>()?.into()))
            }),
            _ => self.constant_or_mask(word, at),
        }
    }

    fn constant_or_mask(&mut self, word: &str, at: usize) -> Result<Operand> {
        let target = self.f.target();
        if let Some(bits) = word.strip_prefix('i').and_then(|digits| digits.parse().ok()) {
            numbers::integer(&mut self.s, &mut self.f, bits)
        } else if let Some(float) = TypeKind::named(word).and_then(Type::float) {
            numbers::float(&mut self.s, &mut self.f, float.kind)
        } else if target.find(Namespace::MASK, word).is_some() || self.takes_unknown_names() {
            Ok(self.named(Kind::REGISTER_MASK, word))
        } else if target.find(Namespace::REGISTER, word).is_some() {
            fail(at, format!("`{word}` is no operand; did you mean `${word}`?"))
        } else {
            fail(at, format!("`{word}` is no operand: {}", unknown_name(target, Namespace::MASK, word)))
        }
    }

    fn flagged_operand(&mut self, at: usize) -> Result<Operand> {
        let text = self.s.enclosed(b'(', b')')?;
        let Some(flags) = self.f.target_flags(text) else { return too_many_names(at) };
        self.s.skip_blanks();
        match self.s.peek_word() {
            "target-flags" => fail(at, "list all target flags in one `target-flags(...)`"),
            _ => match self.operand()? {
                operand if operand.is_reg() => fail(at, "a register cannot have target flags"),
                operand => Ok(Operand { flags, ..operand }),
            },
        }
    }

    fn predicate(&mut self, kind: Kind, find: impl Fn(&str) -> Option<u8>) -> Result<Operand> {
        self.in_parentheses(|this| {
            let Some(predicate) = find(this.s.peek_word()) else {
                return this.s.expected(&format!("a valid {}", kind.name()));
            };
            this.s.take(&WORD);
            Ok(Operand::new(kind, 0, predicate.into()))
        })
    }

    pub(super) fn in_parentheses<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.s.expect_mark(b'(')?;
        let value = read(self)?;
        self.s.expect_mark(b')').map(|()| value)
    }

    fn named(&mut self, kind: Kind, text: &str) -> Operand {
        Operand::new(kind, self.f.intern(text).0, 0)
    }

    fn with_offset(&mut self, kind: Kind, text: &str) -> Result<Operand> {
        Ok(Operand { value: self.offset()?, ..self.named(kind, text) })
    }

    /// ` + 4`, ` - 4` or nothing.
    pub(super) fn offset(&mut self) -> Result<i64> {
        if self.s.eat_mark(b'+') {
            self.s.signed()
        } else if self.s.eat_mark(b'-') {
            self.s.signed().map(i64::wrapping_neg)
        } else {
            Ok(0)
        }
    }

    /// The name in `<mcsymbol name>`. llc prints an odd name bare, but reads it only in quotes, so it gets them.
    pub(super) fn mc_symbol(&mut self) -> Result<Cow<'a, str>> {
        if !self.s.eat_str("<mcsymbol") {
            return self.s.expected("`<mcsymbol name>`");
        }
        self.s.skip_spaces();
        let is_quoted = self.s.peek() == b'"';
        let name =
            if is_quoted { self.s.quoted(b'"')? } else { self.s.take_while(|byte| byte != b'>' && byte != b'\n') };
        if !self.s.eat(b'>') {
            return self.s.expected("`>`");
        }
        Ok(if is_quoted || name.is_empty() || needs_no_quotes(name) { name.into() } else { quote(name) })
    }

    /// `!7`, `!DIExpression(...)` or `!{...}`.
    pub(super) fn metadata(&mut self) -> Result<Name> {
        let start = self.s.at;
        self.skip_metadata()?;
        Ok(self.f.intern(self.s.since(start)))
    }

    /// `<0x55d0c8a0>`, which llc prints for metadata that is not in the module. Tells whether there was one.
    pub(super) fn skip_address(&mut self) -> Result<bool> {
        if !self.s.eat_str("<0x") {
            return Ok(false);
        }
        self.s.take_while(|byte| byte.is_ascii_hexdigit());
        if self.s.eat(b'>') { Ok(true) } else { self.s.expected("`>`") }
    }

    pub(super) fn skip_metadata(&mut self) -> Result {
        if self.s.rest().starts_with(b"<0x") {
            return fail(self.s.at, "llc printed an address in place of this metadata, so its content is lost");
        } else if !self.s.eat(b'!') {
            return self.s.expected("metadata such as `!0`");
        }
        match self.s.peek() {
            b'{' => _ = self.s.enclosed(b'{', b'}')?,
            b'A'..=b'Z' => {
                self.s.take(&WORD);
                self.s.enclosed(b'(', b')')?;
            }
            _ => _ = self.s.unsigned::<u32>()?,
        }
        Ok(())
    }
}
