//! Instructions that are kept as text, with gaps for their values.
//!
//! A gap for an aggregate holds its type and the path to each of its leaves, since each leaf is a register.

/// A gap for one register.
pub(super) const GAP: char = '\x01';
/// Stands on both sides of `type FIELD path FIELD path ...`: a gap for an aggregate.
pub(super) const AGGREGATE: char = '\x02';
pub(super) const FIELD: char = '\x03';
/// Ends the layout of an aggregate result, which comes first.
pub(super) const RESULT: char = '\x04';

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
