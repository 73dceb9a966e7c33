//! One instruction: results, flags, opcode, operands, trailers and memory operands.

mod inline_asm;
mod newer;

use super::FunctionReader;
use crate::Result;
use crate::diagnostic::fail;
use crate::scanner::WORD;
use mirplug_abi::{Block, Inst, InstFlags, Name, Opcode, Operand, OperandKind, RegFlags};
use mirplug_ir::{NewInst, Trailer};
use smallvec::SmallVec;

const DEBUG_LOCATION: &str = "debug-location";

const CFI_DIRECTIVES: [&str; 22] = [
    "same_value",
    "offset",
    "rel_offset",
    "def_cfa_register",
    "def_cfa_offset",
    "adjust_cfa_offset",
    "escape",
    "def_cfa",
    "llvm_def_aspace_cfa",
    "remember_state",
    "restore",
    "restore_state",
    "undefined",
    "register",
    "window_save",
    "negate_ra_sign_state",
    "negate_ra_sign_state_with_pc",
    "val_offset",
    "llvm_register_pair",
    "llvm_vector_registers",
    "llvm_vector_offset",
    "llvm_vector_register_mask",
];

/// The flags that a word before a register stands for.
#[inline]
pub(super) fn register_flags(word: &str) -> Option<RegFlags> {
    if word == "implicit-def" { Some(RegFlags::IMPLICIT | RegFlags::DEF) } else { RegFlags::named(word) }
}

fn is_trailer(word: &str) -> bool {
    word == DEBUG_LOCATION || Trailer::named(word).is_some()
}

impl FunctionReader<'_> {
    /// Stops at the first thing after the instruction that is no blank.
    pub(super) fn instruction(&mut self, block: Block, mut flags: InstFlags) -> Result<Inst> {
        let origin = self.s.at as u32;
        self.reader.operands.clear();
        self.reader.accesses.clear();
        self.results()?;
        let (mut opcode, name, name_at) = loop {
            let at = self.s.at;
            let word = self.s.take(&WORD);
            self.s.skip_blanks();
            match word
                .as_bytes()
                .first()
                .filter(|first| first.is_ascii_lowercase())
                .and_then(|_| InstFlags::named(word))
            {
                Some(flag) => flags |= flag,
                None if word.is_empty() => return self.s.expected("an instruction"),
                None if matches!(word, "successors" | "liveins") => {
                    return fail(at, format!("`{word}` must come before the block's instructions"));
                }
                None => break (self.opcode(word, at)?, word, at),
            }
        };

        let is_newer = self.reader.known.dialect.is_some();
        let is_inline_asm = matches!(opcode, Opcode::INLINEASM | Opcode::INLINEASM_BR);
        let mut groups = (is_newer && is_inline_asm).then(inline_asm::Groups::default);
        let has_plain_operands = opcode != Opcode::CFI_INSTRUCTION && groups.is_none();
        let mut debug_location = Name::NONE;
        let mut trailers = SmallVec::<[(Trailer, Name); 2]>::new();
        let mut more = !matches!(self.s.peek(), b'\n' | b';' | b':' | b'{' | b'}');
        while more {
            // All trailers start with one of these letters, and the common operands with none.
            let word = if matches!(self.s.peek(), b'c' | b'd' | b'h' | b'm' | b'p') { self.s.peek_word() } else { "" };
            if word == DEBUG_LOCATION {
                self.s.eat_word(word);
                debug_location = self.metadata()?;
            } else if let Some(trailer) = Some(word).filter(|word| !word.is_empty()).and_then(Trailer::named) {
                self.s.eat_word(word);
                trailers.push((trailer, self.trailer_value(trailer)?));
            } else {
                let operand = match &mut groups {
                    _ if has_plain_operands && !is_newer => self.operand()?,
                    _ if has_plain_operands => self.commented_operand()?,
                    Some(groups) => self.inline_asm_operand(groups)?,
                    None => self.cfi_directive()?,
                };
                self.reader.operands.push(operand);
            }
            // llc allows a comma after the last operand.
            more = self.s.eat_mark(b',') && !matches!(self.s.peek(), b'\n' | b';' | b':' | b'{');
        }
        if self.s.eat_str("::") {
            self.memory_operands()?;
        }

        // As in llc, implicit registers go last wherever they were written. Inline assembly counts its operands.
        let is_implicit = |operand: &Operand| operand.is_implicit();
        if !self.reader.operands.is_sorted_by_key(is_implicit) && !is_inline_asm {
            self.reader.operands.sort_by_key(is_implicit);
        }
        if is_newer {
            opcode = self.adapt(opcode, name, name_at)?;
        }
        let (operands, accesses) = (&self.reader.operands, &self.reader.accesses);
        let inst = self.f.append(block, &NewInst { opcode, flags, operands, accesses, debug_location }, origin);
        if is_newer {
            self.note_spelling(inst);
        }
        if !trailers.is_empty() {
            trailers.sort_by_key(|(trailer, _)| *trailer);
            self.f.annotations_mut(inst).trailers = trailers;
        }
        Ok(inst)
    }

    #[inline]
    fn results(&mut self) -> Result {
        let starts_with_register = match self.s.peek() {
            b'%' | b'$' => true,
            b'_' | b'a'..=b'z' => self.s.peek_word() == "_" || register_flags(self.s.peek_word()).is_some(),
            _ => false,
        };
        if !starts_with_register {
            return Ok(());
        }
        loop {
            let result = self.register(RegFlags::DEF)?;
            self.reader.operands.push(result);
            if !self.s.eat_mark(b',') {
                return self.s.expect_mark(b'=');
            }
        }
    }

    fn trailer_value(&mut self, trailer: Trailer) -> Result<Name> {
        let start = self.s.at;
        match self.s.peek() {
            // The writer leaves this trailer out in any case.
            b'<' if trailer == Trailer::MMRA && self.skip_address()? => {}
            b'<' if self.s.peek_at(1) != b'0' => {
                let name = self.mc_symbol()?;
                return Ok(self.f.intern(&format!("<mcsymbol {name}>")));
            }
            b'@' => {
                self.s.at += 1;
                self.s.symbol()?;
            }
            b'0'..=b'9' => _ = self.s.unsigned::<u32>()?,
            _ => return self.metadata(),
        }
        Ok(self.f.intern(self.s.since(start)))
    }

    /// A directive has commas of its own, so it runs to the first trailer.
    fn cfi_directive(&mut self) -> Result<Operand> {
        let start = self.s.at;
        let word = self.s.peek_word();
        if !CFI_DIRECTIVES.contains(&word) {
            return self.s.expected(&format!("a CFI directive{}", mirplug_target::did_you_mean(word, CFI_DIRECTIVES)));
        }
        loop {
            self.s.take_while(|byte| !b",\n;{}".contains(&byte));
            let mut ahead = self.s;
            if !ahead.eat_mark(b',') || is_trailer(ahead.peek_word()) {
                return Ok(Operand::new(OperandKind::CFI, self.f.intern(self.s.since(start).trim_end()).0, 0));
            }
            self.s = ahead;
        }
    }
}
