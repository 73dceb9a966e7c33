//! Steps over what stands between the functions of a `.ll` file.
//!
//! That text passes through, and LLVM judges it. It is looked at only so that a mistake cannot hide a function.

use crate::Result;
use crate::diagnostic::fail;
use crate::scanner::{Charset, Scanner};
use mirplug_target::nearest;

const KEYWORDS: [&str; 8] =
    ["define", "declare", "target", "source_filename", "attributes", "module", "uselistorder", "uselistorder_bb"];

/// Words that start only an instruction.
const STRAYS: [&str; 6] = ["ret", "br", "store", "call", "switch", "unreachable"];

pub(super) fn starts_entity(s: Scanner) -> bool {
    matches!(s.peek(), b'@' | b'%' | b'!' | b'$' | b'^') || KEYWORDS.contains(&s.peek_word())
}

/// Refuses a line that starts no entity, unless it can be the rest of the one before it.
pub(super) fn check_line(s: Scanner, follows_entity: bool) -> Result {
    let word = s.peek_word();
    let names_value = || {
        let mut ahead = s;
        ahead.eat(b'%')
            && ahead.symbol().is_ok()
            && ahead.eat_mark(b'=')
            && ahead.peek().is_ascii_lowercase()
            && !ahead.eat_word("type")
    };
    if STRAYS.contains(&word) || names_value() {
        fail(s.at, "this instruction is outside any function; is a `define` or a `{` missing above it?")
    } else if starts_entity(s) {
        Ok(())
    } else if let Some(meant) = nearest(word, KEYWORDS) {
        fail(s.at, format!("LLVM IR has no `{word}`; did you mean `{meant}`?"))
    } else if follows_entity {
        Ok(())
    } else {
        s.expected("`define`, `declare`, a global or metadata")
    }
}

/// Skips a line, and those that its brackets and quotes run over, or up to another entity that matters on the same line.
/// Returns whether its last bracket is a brace.
pub(super) fn skip_entity(s: &mut Scanner) -> Result<bool> {
    static DULL: Charset = Charset::all_but(b"([{<)]}>\";/\n");
    let (mut depth, mut outermost) = (0_usize, s.at);
    let (start, mut ends_in_brace) = (s.at, false);
    loop {
        let (run_start, run) = (s.at, s.take(&DULL));
        if let Some(next) = (depth == 0).then(|| next_entity_in(run, run_start == start)).flatten() {
            s.at = run_start + next;
            return Ok(ends_in_brace);
        }
        let (at, byte) = (s.at, s.peek());
        match byte {
            b'\n' if depth == 0 => return Ok(ends_in_brace),
            _ if s.is_done() => return fail(outermost, "this bracket is never closed"),
            b';' => _ = s.take_line(),
            b'/' if s.block_comment().is_some() => {}
            b'"' => match memchr::memchr(b'"', &s.rest()[1..]) {
                Some(length) => s.at += length + 2,
                None => return fail(at, "this quote is never closed"),
            },
            b')' | b']' | b'}' | b'>' if depth == 0 => {
                return fail(at, format!("this `{}` closes nothing", char::from(byte)));
            }
            b')' | b']' | b'}' | b'>' => (depth, s.at, ends_in_brace) = (depth - 1, at + 1, byte == b'}'),
            b'(' | b'[' | b'{' | b'<' => {
                (outermost, depth, s.at) = (if depth == 0 { at } else { outermost }, depth + 1, at + 1)
            }
            _ => s.at += 1,
        }
    }
}

/// Skips a `uselistorder` directive, over however many lines, up to the end of its indices.
pub(super) fn skip_order(s: &mut Scanner) -> Result {
    while !skip_entity(s)? {
        s.skip_lines();
        if s.is_done() || KEYWORDS.contains(&s.peek_word()) {
            return s.expected("the indices of a `uselistorder`, such as `{ 1, 0 }`");
        }
    }
    Ok(())
}

fn next_entity_in(run: &str, starts_line: bool) -> Option<usize> {
    let mut words = run.split_ascii_whitespace().skip(starts_line.into());
    let word = words.find(|word| matches!(*word, "define" | "declare" | "attributes"))?;
    Some(word.as_ptr().addr() - run.as_ptr().addr())
}
