//! Instructions that are kept as text, with gaps for their values.
//!
//! A gap for an aggregate holds its type and the path to each of its leaves, since each leaf is a register.

use crate::scanner::Scanner;

/// A gap for one register.
pub(super) const GAP: char = '\x01';
/// Stands on both sides of `type FIELD path FIELD path ...`: a gap for an aggregate.
pub(super) const AGGREGATE: char = '\x02';
pub(super) const FIELD: char = '\x03';
/// Ends the layout of an aggregate result, which comes first.
pub(super) const RESULT: char = '\x04';

/// The first byte ahead that could be taken for a mark, of a template or a note. LLVM itself prints them escaped.
pub(super) fn find_mark(s: Scanner) -> Option<usize> {
    let is_mark = |byte: &u8| (GAP as u8..=super::NOTE_SEPARATOR as u8).contains(byte);
    // With no early exit, the first loop takes many bytes at a time.
    let has_any = s.rest().iter().fold(false, |found, byte| found | is_mark(byte));
    has_any.then(|| Some(s.at + s.rest().iter().position(is_mark)?)).flatten()
}

/// `text.split_once(mark)` for one of these marks. On text this short, a plain loop beats a searcher.
#[inline]
pub(super) fn split_once(text: &str, mark: char) -> Option<(&str, &str)> {
    let at = text.bytes().position(|byte| byte == mark as u8)?;
    Some((&text[..at], &text[at + 1..]))
}

/// A template for people to read.
pub(crate) fn display(template: &str) -> String {
    let text = template.rsplit(RESULT).next().unwrap_or_default();
    let outside: Vec<_> = text.split(AGGREGATE).step_by(2).collect();
    outside.join("{...}").replace(GAP, "_").split_whitespace().collect::<Vec<_>>().join(" ")
}
