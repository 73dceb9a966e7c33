//! A body's blocks: labels, successors, live-ins and bundles.

use super::FunctionReader;
use super::patterns::Patterns;
use crate::Result;
use crate::diagnostic::fail;
use crate::mir::ALL_LANES;
use crate::scanner::{REGISTER, Scanner, WORD};
use mirplug_abi::{Block, BlockFlags, InstFlags, LiveIn, Namespace, Properties, Reg};
use mirplug_target::did_you_mean;

const VALUED_ATTRIBUTES: [&str; 4] = ["align", "bbsections", "bb_id", "call-frame-size"];

impl FunctionReader<'_> {
    pub(super) fn body(&mut self) -> Result {
        let mut patterns = self.reader.known.patterns.take().unwrap_or_default();
        self.reader.known.skips_patterns |= self.reader.takes_any_name;
        self.s.skip_lines();
        while !self.s.is_done() {
            let block = self.label()?;
            self.lists(block)?;
            self.instructions(&mut patterns, block)?;
            if self.reader.known.dialect.is_some() && !self.s.is_done() {
                self.note_open_end(block);
            }
        }
        self.reader.known.patterns = Some(patterns);
        if let Some(mut dialect) = self.reader.known.dialect.take() {
            dialect.integer_vregs.resize(self.f.vregs().len(), false);
            self.f.set_dialect(dialect);
        }
        match (0..self.f.block_count() as u32).map(Block).find(|&block| !self.f.contains_block(block)) {
            Some(block) => fail(
                self.f.block_detail(block).origin as usize,
                format!("there is no block bb.{}", self.f.block(block).number),
            ),
            None => Ok(()),
        }
    }

    /// Whether a block with no list of successors leads to the next depends on the opcode that ends it.
    fn note_open_end(&mut self, block: Block) {
        let f = &self.f;
        let Some(last) = f.block(block).last.get().filter(|_| !f.block_detail(block).successors_known) else { return };
        let name = f.name_of(Namespace::OPCODE, f.inst(last).opcode.0);
        // An opcode that is only hidden from passes is no terminator.
        if f.opcode_info(last).properties.has(Properties::UNDESCRIBED)
            && f.target().find(Namespace::OPCODE, name).is_none()
        {
            let message = format!("`{name}` is not described, so nothing tells whether its block falls through");
            self.note_obstacle(f.origin(last).unwrap_or(0) as usize, message);
            self.reader.known.dialect.iter_mut().for_each(|dialect| _ = dialect.open_ended.insert(block));
        }
    }

    /// The block whose number is next.
    fn numbered_block(&mut self, at: usize) -> Result<Block> {
        self.s.unsigned().map(|number| self.block_with_number(number, at))
    }

    /// Until a block's label is read, its origin is its first mention.
    pub(super) fn block_with_number(&mut self, number: u32, at: usize) -> Block {
        *self.reader.blocks.entry(number).or_insert_with(|| {
            let block = self.f.add_block(number);
            self.f.block_detail_mut(block).origin = at as u32;
            block
        })
    }

    /// What follows `%bb.`.
    pub(super) fn block_reference(&mut self, at: usize) -> Result<Block> {
        let block = self.numbered_block(at)?;
        if self.s.eat(b'.') {
            self.s.take(&WORD);
        }
        Ok(block)
    }

    fn label(&mut self) -> Result<Block> {
        let at = self.s.at;
        if !self.s.eat_str("bb.") {
            return self.s.expected("a block label such as `bb.0:`");
        }
        let block = self.numbered_block(at)?;
        if self.f.contains_block(block) {
            return fail(at, format!("bb.{} is defined twice", self.f.block(block).number));
        }
        let name = if self.s.eat(b'.') { block_name(&mut self.s) } else { "" };
        self.s.skip_blanks();
        let (attributes, flags, align) =
            if self.s.peek() == b'(' { attributes(&mut self.s)? } else { Default::default() };
        self.s.expect_mark(b':')?;
        self.f.place_block(block, flags);
        let (name, attributes) = (self.f.intern(name), self.f.intern(attributes));
        let detail = self.f.block_detail_mut(block);
        (detail.name, detail.attributes, detail.align, detail.origin) = (name, attributes, align, at as u32);
        Ok(block)
    }

    fn lists(&mut self, block: Block) -> Result {
        loop {
            self.s.skip_lines();
            let item = if self.s.eat_word("successors") {
                let detail = self.f.block_detail_mut(block);
                detail.successors_known = true;
                scale_to_certainty(&mut detail.weights);
                Self::successor
            } else if self.s.eat_word("liveins") {
                Self::live_in
            } else {
                return Ok(());
            };
            self.s.expect_mark(b':')?;
            let mut more = !matches!(self.s.peek(), b'\n' | b';');
            while more {
                item(self, block)?;
                more = self.s.eat_mark(b',');
            }
            self.expect_line_end()?;
        }
    }

    fn successor(&mut self, block: Block) -> Result {
        let at = self.s.at;
        if !self.s.eat_str("%bb.") {
            return self.s.expected("a block such as `%bb.1`");
        }
        let successor = self.block_reference(at)?;
        let mut weight = None;
        if self.s.eat_mark(b'(') {
            weight = Some(self.s.decimal_or_hex()?);
            self.s.expect_mark(b')')?;
        }
        let detail = self.f.block_detail_mut(block);
        detail.successors.push(successor);
        detail.weights.push(weight);
        Ok(())
    }

    fn live_in(&mut self, block: Block) -> Result {
        let at = self.s.at;
        if !self.s.eat(b'$') {
            return self.s.expected("a physical register");
        }
        let name = self.s.take(&REGISTER);
        let reg = Reg(self.number(Namespace::REGISTER, name, at)?);
        let lanes = if self.s.eat_mark(b':') { self.s.decimal_or_hex()? } else { ALL_LANES };
        self.f.block_detail_mut(block).live_ins.push(LiveIn { reg, lanes });
        Ok(())
    }

    fn instructions(&mut self, patterns: &mut Patterns, block: Block) -> Result {
        let mut open_brace = None;
        while !self.s.is_done() && !self.s.rest().starts_with(b"bb.") {
            if !(open_brace.is_some() && self.s.eat(b'}') && open_brace.take().is_some()) {
                self.line(patterns, block, if open_brace.is_some() { InstFlags::BUNDLED } else { InstFlags::NONE })?;
                if self.s.peek() == b'{' {
                    if open_brace.replace(self.s.at).is_some() {
                        return fail(self.s.at, "a bundle cannot hold another bundle");
                    }
                    self.s.at += 1;
                } else if !(open_brace.is_some() && self.s.peek() == b'}') {
                    self.expect_line_end()?;
                }
            }
            self.s.skip_lines();
        }
        open_brace.map_or(Ok(()), |at| fail(at, "this bundle is never closed"))
    }

    #[inline]
    fn expect_line_end(&mut self) -> Result {
        if matches!(self.s.peek(), b'\n' | b';') { Ok(()) } else { self.s.expected("`,` or the end of the line") }
    }
}

/// llc does this after each `successors` line, which shows when a second line follows.
fn scale_to_certainty(weights: &mut [Option<u32>]) {
    const CERTAIN: u64 = 1 << 31;
    let (total, count) =
        (weights.iter().map(|weight| u64::from(weight.unwrap_or(0))).sum::<u64>(), weights.len() as u64);
    for weight in weights {
        let (share, whole) = if total == 0 { (1, count) } else { (weight.unwrap_or(0).into(), total) };
        *weight = Some(((share * CERTAIN + whole / 2) / whole) as u32);
    }
}

/// llc prints an IR block's name bare, whatever is in it, so an odd one runs to the label's last colon.
fn block_name<'a>(s: &mut Scanner<'a>) -> &'a str {
    let start = s.at;
    let ends_label = |mut after: Scanner| {
        after.skip_blanks();
        (after.peek() != b'(' || attributes(&mut after).is_ok()) && after.eat_mark(b':')
    };
    s.take(&WORD);
    let line = Scanner { at: start, ..*s }.take_line();
    if !ends_label(*s) && line.ends_with(':') {
        let before_attributes =
            line.rmatch_indices(" (").map(|(at, _)| start + at).find(|&at| ends_label(Scanner { at, ..*s }));
        s.at = before_attributes.unwrap_or(start + line.len() - 1);
    }
    s.since(start)
}

/// The text in a label's parentheses, and the flags and the alignment that it sets.
fn attributes<'a>(s: &mut Scanner<'a>) -> Result<(&'a str, BlockFlags, u32)> {
    s.expect_mark(b'(')?;
    let start = s.at;
    let (mut flags, mut align) = (BlockFlags::NONE, 0);
    if s.eat_mark(b')') {
        return Ok(("", flags, align));
    }
    loop {
        let at = s.at;
        let word = s.take(&WORD);
        s.skip_blanks();
        let flag = BlockFlags::named(word);
        flags |= flag.unwrap_or_default();
        if word.is_empty() || flag == Some(BlockFlags::IR_ADDRESS_TAKEN) {
            if !s.eat_str("%ir-block.") {
                return s.expected("a block attribute or `%ir-block.`");
            }
            s.symbol()?;
        } else if word == "align" {
            align = s.unsigned()?;
        } else if VALUED_ATTRIBUTES.contains(&word) {
            s.take_while(|byte| WORD.has(byte) || byte == b' ');
        } else if flag.is_none() {
            let hint = did_you_mean(word, BlockFlags(u32::MAX).names().chain(VALUED_ATTRIBUTES));
            return fail(at, format!("unknown block attribute `{word}`{hint}"));
        }
        let text = s.since(start).trim_end();
        if !s.eat_mark(b',') {
            return s.expect_mark(b')').map(|()| (text, flags, align));
        }
    }
}
