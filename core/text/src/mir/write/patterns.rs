//! Most instructions differ from an earlier one only in their registers' numbers. The text around those is copied.

use super::Writer;
use crate::output::Output;
use hashbrown::HashTable;
use mirplug_abi::{Block, Inst, Name, Namespace, Operand, OperandKind, RegClass, Slot};
use mirplug_ir::Function;
use std::cell::Cell;

const MOST_PATTERNS: usize = 8 << 10;
const MOST_OPERANDS: usize = 40;
const PIECE_BYTES: usize = 30;

/// All that decides an instruction's text up to its last operand, but for the numbers of registers and blocks.
struct Outline {
    /// Two words for the target and the opcode, and two for each operand.
    words: [[u64; 2]; 1 + MOST_OPERANDS],
    word_count: usize,
    hash: u64,
    numbers: [u32; MOST_OPERANDS],
    /// Whether the function has spellings that no outline holds.
    is_off: bool,
}

struct Pattern {
    words: Box<[[u64; 2]]>,
    hash: u64,
    pieces: Box<[Piece]>,
}

/// A copy of a fixed size costs far less than a call to `memcpy`.
struct Piece {
    bytes: [u8; PIECE_BYTES],
    len: u8,
    is_before_number: bool,
}

pub(super) struct Patterns {
    known: HashTable<Pattern>,
    outline: Outline,
    /// Whether they are in LLVM 23's dialect.
    is_newer: bool,
}

thread_local! {
    static KEPT: Cell<Option<Box<Patterns>>> = const { Cell::new(None) };
}

impl Patterns {
    /// Lends those that this thread has found so far in the dialect of `f`.
    pub fn with(f: &Function, work: impl FnOnce(&mut Self)) {
        let is_newer = f.dialect().is_some();
        let outline = || Outline { words: [[0; 2]; _], word_count: 0, hash: 0, numbers: [0; _], is_off: false };
        let mut patterns = KEPT
            .take()
            .filter(|kept| kept.is_newer == is_newer)
            .unwrap_or_else(|| Box::new(Self { known: HashTable::new(), outline: outline(), is_newer }));
        // With no virtual registers few lines are alike, and looking costs more than it saves.
        patterns.outline.is_off =
            f.is_from_ir() || f.vregs().is_empty() || f.dialect().is_some_and(|dialect| !dialect.comments.is_empty());
        work(&mut patterns);
        KEPT.set(Some(patterns));
    }
}

impl Writer<'_> {
    /// The same as [`Self::operation`], and debug builds prove it.
    #[inline(always)]
    pub(super) fn operation_by_pattern(&mut self, Patterns { known, outline, .. }: &mut Patterns, inst: Inst) {
        let start = self.out.len();
        if self.outline(inst, outline).is_none() {
            return self.operation(inst);
        }
        let words = &outline.words[..outline.word_count];
        let fits = |pattern: &Pattern| {
            pattern.words.len() == words.len()
                && pattern.words.iter().zip(words).all(|(a, b)| a[0] == b[0] && a[1] == b[1])
        };
        let Some(pattern) = known.find(outline.hash, fits) else {
            self.operation(inst);
            if known.len() == MOST_PATTERNS {
                known.clear();
            }
            if self.has_described_names(inst) {
                let pattern = Pattern { words: words.into(), hash: outline.hash, pieces: cut(&self.out[start..]) };
                known.insert_unique(pattern.hash, pattern, |pattern| pattern.hash);
            }
            return;
        };
        fill(self.out, &pattern.pieces, &outline.numbers);
        if cfg!(debug_assertions) {
            let copied = self.out.split_off(start);
            self.operation(inst);
            assert_eq!(copied, self.out[start..]);
        }
    }

    /// `None` for an instruction whose text depends on more of its function.
    fn outline(&self, inst: Inst, outline: &mut Outline) -> Option<()> {
        let (f, record, operands) = (self.f, self.f.inst(inst), self.f.operands(inst));
        let (head, words) = outline.words.get_mut(..=operands.len()).filter(|_| !outline.is_off)?.split_first_mut()?;
        *head = [
            std::ptr::from_ref(f.target()).addr() as u64,
            u64::from(record.opcode.0) << 32 | u64::from(record.flags.0),
        ];
        let (mut hash, mut numbers, mut results) = (head[1], outline.numbers.iter_mut(), 0);
        for (index, (operand, words)) in operands.iter().zip(words).enumerate() {
            let mut id = operand.id;
            if let Some(vreg) = operand.vreg().map(|vreg| f.vreg(vreg)) {
                (vreg.name == Name::NONE && vreg.ty.is_none() && vreg.first_def != Slot::NONE).then_some(())?;
                *numbers.next()? = vreg.number;
                id = u32::MAX;
                if operand.is_def() {
                    (index == results && !operand.is_implicit() && vreg.class != RegClass::NONE).then_some(())?;
                    (id, results) = (!u32::from(vreg.class.0), results + 1);
                }
            } else if operand.kind == OperandKind::BLOCK {
                (*numbers.next()?, id) = (f.block(Block(id)).number, 0);
            } else if operand.kind.0 > OperandKind::SUBREG_INDEX.0 {
                return None;
            }
            let Operand { kind, tie, flags, value, .. } = *operand;
            *words =
                [u64::from(kind.0) | u64::from(tie) << 8 | u64::from(flags) << 16 | u64::from(id) << 32, value as u64];
            hash = (hash.rotate_left(23) ^ words[0]).wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ words[1];
        }
        let mixed = u128::from(hash) * 0x9E37_79B9_7F4A_7C15;
        (outline.word_count, outline.hash) = (1 + operands.len(), (mixed ^ mixed >> 64) as u64);
        Some(())
    }

    /// Comments, target flags and the names that a description lacks have numbers in one function only.
    fn has_described_names(&self, inst: Inst) -> bool {
        let f = self.f;
        let is_described = |space, number: u32| number < f.target().count(space);
        let has_own_names = |operand: &Operand| match operand.vreg() {
            _ if operand.name().is_some() || f.target_flags(*operand).is_some() => true,
            _ if !is_described(Namespace::SUBREG, operand.sub_reg().0.into()) => true,
            Some(vreg) => !is_described(Namespace::CLASS, f.vreg(vreg).class.0.into()),
            None => operand.is_reg() && !is_described(Namespace::REGISTER, operand.id),
        };
        is_described(Namespace::OPCODE, f.inst(inst).opcode.0) && !f.operands(inst).iter().any(has_own_names)
    }
}

fn fill(out: &mut Vec<u8>, pieces: &[Piece], numbers: &[u32]) {
    let mut numbers = numbers.iter();
    for piece in pieces {
        let end = out.len() + usize::from(piece.len);
        out.extend_from_slice(&piece.bytes);
        out.truncate(end);
        if let Some(&number) = piece.is_before_number.then(|| numbers.next()).flatten() {
            out.put_index(number);
        }
    }
}

/// The text between the numbers that follow `%` and `%bb.`.
fn cut(mut text: &[u8]) -> Box<[Piece]> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let number_after = |mark: usize| match text[mark + 1..] {
            [b'0'..=b'9', ..] => Some(mark + 1),
            [b'b', b'b', b'.', ..] => Some(mark + 4),
            _ => None,
        };
        let (literal, rest) =
            text.split_at(memchr::memchr_iter(b'%', text).find_map(number_after).unwrap_or(text.len()));
        for (index, part) in (1..).zip(literal.chunks(PIECE_BYTES)) {
            let is_before_number = !rest.is_empty() && index * PIECE_BYTES >= literal.len();
            let mut piece = Piece { bytes: [0; _], len: part.len() as u8, is_before_number };
            piece.bytes[..part.len()].copy_from_slice(part);
            pieces.push(piece);
        }
        text = &rest[rest.iter().take_while(|byte| byte.is_ascii_digit()).count()..];
    }
    pieces.into()
}
