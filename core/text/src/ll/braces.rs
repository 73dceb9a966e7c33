//! Finds where a function's body starts and ends.

use super::file::Definition;
use crate::Result;
use crate::diagnostic::fail;
use crate::scanner::{Charset, Scanner};

/// `s` is just after `define`.
pub(super) fn find_body(s: Scanner) -> Result<Definition> {
    let mut header = s;
    let Some(name) = next_mark(&mut header, b"@") else { return s.expected("a function's name") };
    loop {
        let found = find_opening(header).and_then(|body| Some((body, find_closing(Scanner { at: body, ..s })?)));
        let Some((body, end)) = found else { return fail(s.at, "this function's body is never closed") };
        header.at = end + 1;
        // The value after one of these words may have braces too, and then more of the header follows them.
        let has_data =
            || s.text[name..body].split_ascii_whitespace().any(|word| word == "prefix" || word == "prologue");
        if matches!({ header }.take_line().trim_start().as_bytes(), [] | [b';', ..]) || !has_data() {
            return Ok(Definition { name, body, end });
        }
    }
}

/// The offset just after the first brace outside parentheses that opens no metadata.
fn find_opening(mut s: Scanner) -> Option<usize> {
    let mut parentheses = 0_isize;
    loop {
        let at = next_mark(&mut s, b"(){")?;
        match s.text.as_bytes()[at] {
            b'(' => parentheses += 1,
            b')' => parentheses -= 1,
            _ if parentheses == 0 && !s.text[..at].ends_with('!') => return Some(at + 1),
            _ => {}
        }
    }
}

/// The brace that closes the one just before `s`. A body is most of a file, so only lines with a brace are looked at,
/// unless a `/` may start a comment that runs over lines.
fn find_closing(mut s: Scanner) -> Option<usize> {
    let mut depth = 1_usize;
    loop {
        let next = memchr::memchr3(b'{', b'}', b'/', s.rest())?;
        s.at += memchr::memrchr(b'\n', &s.rest()[..next]).unwrap_or(0);
        let at = next_mark(&mut s, b"{}/")?;
        match s.text.as_bytes()[at] {
            b'{' => depth += 1,
            b'}' if depth == 1 => return Some(at),
            b'}' => depth -= 1,
            _ => {}
        }
    }
}

/// Steps past the next of `marks` that is outside strings and comments, and returns its offset.
fn next_mark(s: &mut Scanner, marks: &[u8]) -> Option<usize> {
    static DULL: Charset = Charset::all_but(b"@(){}\";/");
    loop {
        s.take(&DULL);
        match *s.rest().first()? {
            b'"' => _ = s.quoted(b'"'),
            b';' => _ = s.take_line(),
            b'/' if s.block_comment().is_some() => {}
            byte => {
                s.at += 1;
                if marks.contains(&byte) {
                    return Some(s.at - 1);
                }
            }
        }
    }
}
