//! Most lines of a body differ from an earlier one only in their numbers. Such a line is compared, and not parsed.

use super::FunctionReader;
use crate::Result;
use crate::scanner::Scanner;
use hashbrown::HashTable;
use mirplug_abi::{Block, Inst, InstFlags, Name, Namespace, Opcode, Operand, OperandKind, RegClass};
use mirplug_ir::NewInst;
use std::ops::Range;
use wide::u8x16;

const MOST_PATTERNS: usize = 8 << 10;
const MOST_CHUNKS: usize = 32;
const BLOCK_PREFIX: &[u8] = b"bb.";

/// A line with the numbers of its registers and blocks taken out.
#[derive(Default)]
struct Outline {
    /// The rest of its text. A chunk is cut short where a number stood.
    chunks: [u128; MOST_CHUNKS],
    chunk_count: usize,
    hash: u64,
    /// Each number, and the offset of its digits.
    numbers: [(u32, u32); MOST_CHUNKS],
    number_count: usize,
    /// The text of its debug location, if it has one.
    location: Range<usize>,
    /// The offset of its line end, or of the `::` before its memory operands.
    end: usize,
}

/// What the lines with one outline mean.
struct Pattern {
    chunks: Box<[u128]>,
    hash: u64,
    opcode: Opcode,
    flags: InstFlags,
    operands: Box<[Operand]>,
    holes: Box<[Hole]>,
}

/// Where a number goes.
struct Hole {
    operand: u16,
    is_block: bool,
    /// The class that the line gives the register, if it gives one.
    class: RegClass,
}

#[derive(Default)]
pub(super) struct Patterns {
    known: HashTable<Pattern>,
    line: Outline,
}

/// For each place in a chunk, the bytes up to and with it.
const UP_TO: [u128; 16] = {
    let (mut masks, mut place) = ([0; 16], 0);
    while place < 16 {
        masks[place] = u128::MAX >> (8 * (15 - place));
        place += 1;
    }
    masks
};

impl Outline {
    /// Takes the line at `s`. `None` if it is too long, or names something that belongs to one function.
    fn take(&mut self, mut s: Scanner) -> Option<()> {
        let (mut hash, mut numbers, mut chunks) = (0_u64, 0, 0);
        loop {
            let bytes = *s.text.as_bytes().get(s.at..s.at + 16)?.first_chunk()?;
            let is = |byte| u8x16::from_array(bytes).simd_eq(u8x16::splat(byte));
            let stops = (is(b'%') | is(b'\n') | is(b'(') | is(b'!')).to_bitmask();
            let last = (stops | 1 << 15).trailing_zeros() as usize;
            let chunk = u128::from_le_bytes(bytes) & UP_TO[last];
            *self.chunks.get_mut(chunks)? = chunk;
            hash = (hash.rotate_left(23) ^ chunk as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ (chunk >> 64) as u64;
            (chunks, s.at) = (chunks + 1, s.at + last + 1);
            if stops == 0 {
                continue;
            } else if bytes[last] != b'%' {
                let mixed = u128::from(hash) * 0x9E37_79B9_7F4A_7C15;
                (self.hash, self.chunk_count, self.number_count) = ((mixed ^ mixed >> 64) as u64, chunks, numbers);
                return self.take_end(Scanner { at: s.at - 1, ..s });
            } else if s.peek() > b'9' {
                if s.rest().starts_with(b"subreg.") {
                    continue;
                }
                s.rest().starts_with(BLOCK_PREFIX).then_some(())?;
                // A file has no NUL, so no text makes this chunk.
                *self.chunks.get_mut(chunks)? = 0;
                (chunks, s.at) = (chunks + 1, s.at + BLOCK_PREFIX.len());
            }
            let (number, digits) = s.short_number_at(0)?;
            *self.numbers.get_mut(numbers)? = (number, s.at as u32);
            (numbers, s.at) = (numbers + 1, s.at + digits);
        }
    }

    /// `s` is at a line end, a `(` or a `!`.
    #[inline(always)]
    fn take_end(&mut self, mut s: Scanner) -> Option<()> {
        self.location = s.at..s.at;
        if s.peek() == b'!' {
            s.at += s.short_number_at(1)?.1;
            self.location.end = s.at;
            s.eat_str(" :: ");
        }
        let is_access = s.peek() == b'(' && s.text.as_bytes()[..s.at].ends_with(b" :: ");
        self.end = if is_access { s.at - ":: ".len() } else { s.at };
        (is_access || (s.peek() == b'\n' && s.at == self.location.end)).then_some(())
    }

    fn chunks(&self) -> &[u128] {
        &self.chunks[..self.chunk_count]
    }

    fn numbers(&self) -> &[(u32, u32)] {
        &self.numbers[..self.number_count]
    }

    #[inline(always)]
    fn fits(&self, pattern: &Pattern) -> bool {
        // `%7subreg.` has the chunks of `%subreg.`, and a number more.
        (pattern.chunks.len(), pattern.holes.len()) == (self.chunk_count, self.number_count)
            && pattern.chunks.iter().zip(self.chunks()).all(|(a, b)| a == b)
    }
}

impl FunctionReader<'_> {
    /// Reads an instruction, and stops at the first thing after it that is no blank.
    #[inline(always)]
    pub(super) fn line(&mut self, patterns: &mut Patterns, block: Block, bundling: InstFlags) -> Result {
        let start = self.s.at;
        // A name that the description lacks has a number in one function only. With no virtual registers, few lines are alike.
        if self.reader.known.skips_patterns || self.f.vregs().is_empty() || patterns.line.take(self.s).is_none() {
            return self.instruction(block, bundling).map(drop);
        }
        let Patterns { known, line } = patterns;
        match known.find(line.hash, |pattern| line.fits(pattern)) {
            Some(pattern) if self.fill(pattern, line).is_some() => {
                self.s.at = line.end;
                self.reader.accesses.clear();
                if self.s.eat_str("::") {
                    self.memory_operands()?;
                }
                let location = Some(line.location.clone()).filter(|location| !location.is_empty());
                let debug_location = location.map_or(Name::NONE, |location| self.f.intern(&self.s.text[location]));
                let (opcode, flags) = (pattern.opcode, pattern.flags | bundling);
                let (operands, accesses) = (&self.reader.operands, &self.reader.accesses);
                self.f.append(block, &NewInst { opcode, flags, operands, accesses, debug_location }, start as u32);
            }
            found => {
                let (is_new, inst) = (found.is_none(), self.instruction(block, bundling)?);
                if let Some(pattern) = is_new.then(|| self.pattern_of(inst, start, line)).flatten() {
                    if known.len() == MOST_PATTERNS {
                        known.clear();
                    }
                    known.insert_unique(pattern.hash, pattern, |pattern| pattern.hash);
                }
            }
        }
        Ok(())
    }

    /// Leaves the operands of `line`. `None` if it gives a register a class that the register does not have yet.
    #[inline(always)]
    fn fill(&mut self, pattern: &Pattern, line: &Outline) -> Option<()> {
        self.reader.operands.clear();
        self.reader.operands.extend_from_slice(&pattern.operands);
        for (hole, &(number, at)) in pattern.holes.iter().zip(line.numbers()) {
            self.reader.operands[usize::from(hole.operand)].id = if hole.is_block {
                self.block_with_number(number, at as usize - BLOCK_PREFIX.len() - 1).0
            } else {
                let vreg = self.numbered_vreg(number);
                (hole.class == RegClass::NONE || hole.class == self.f.vreg(vreg).class)
                    .then_some(Operand::read(vreg).id)?
            };
        }
        Some(())
    }

    /// What `inst`, just parsed from `start`, teaches about its outline, unless it has a name of its function's.
    fn pattern_of(&self, inst: Inst, start: usize, line: &Outline) -> Option<Pattern> {
        let (f, text) = (&self.f, self.s.text.as_bytes());
        let (record, operands) = (f.inst(inst), f.operands(inst));
        // A comment may hold anything.
        let is_whole = self.s.at >= line.end && memchr::memchr(b'/', &text[start..line.end]).is_none();
        let is_described = record.opcode.0 < f.target().count(Namespace::OPCODE)
            && !(self.takes_unknown_names() && operands.iter().any(|&operand| self.has_undescribed_name(operand)));
        (is_whole && is_described && f.annotations(inst).is_none()).then_some(())?;
        let (mut numbers, mut holes) = (line.numbers().iter(), Vec::new());
        for (index, operand) in (0..).zip(operands) {
            let (number, class) = match (operand.kind, operand.vreg().map(|vreg| f.vreg(vreg))) {
                (_, Some(vreg)) => (Some(vreg.number).filter(|_| vreg.name == Name::NONE)?, vreg.class),
                (OperandKind::BLOCK, _) => (f.block(Block(operand.id)).number, RegClass::NONE),
                (OperandKind::REGISTER | OperandKind::IMMEDIATE | OperandKind::SUBREG_INDEX, _) => continue,
                _ => return None,
            };
            // An implicit register that was written too early has been moved, and then no number is in its place.
            let at = numbers.next().filter(|(written, _)| *written == number && !operand.is_implicit())?.1 as usize;
            let states_class = text[at..line.end].iter().find(|byte| b":,=".contains(byte)) == Some(&b':');
            let class = if states_class { class.get()? } else { RegClass::NONE };
            holes.push(Hole { operand: index, is_block: operand.kind == OperandKind::BLOCK, class });
        }
        numbers.next().is_none().then(|| Pattern {
            chunks: line.chunks().into(),
            hash: line.hash,
            opcode: record.opcode,
            flags: record.flags.without(InstFlags::BUNDLED),
            operands: operands.into(),
            holes: holes.into(),
        })
    }
}
