//! Finds where a function's body starts and ends.

use crate::Result;
use crate::diagnostic::fail;
use crate::scanner::{Charset, Scanner};

/// Byte offsets in one function's text.
#[derive(Clone, Copy)]
pub(super) struct Definition {
    /// Its `@`.
    pub name: usize,
    /// Just after the `{` of its body.
    pub body: usize,
    /// The `}` of its body.
    pub end: usize,
}

/// `s` is just after `define`.
pub(super) fn find_body(s: Scanner) -> Result<Definition> {
    let mut header = s;
    let Some(name) = next_mark(&mut header, b"@") else { return s.expected("a function's name") };
    loop {
        let found = find_opening(header).and_then(|body| Some((body, find_closing(Scanner { at: body, ..s })?)));
        let Some((body, end)) = found else { return never_closed(s) };
        header.at = end + 1;
        // The value after one of these words may have braces too, and then more of the header follows them.
        let has_data =
            || s.text[name..body].split_ascii_whitespace().any(|word| word == "prefix" || word == "prologue");
        if matches!({ header }.take_line().trim_start().as_bytes(), [] | [b';', ..]) || !has_data() {
            return Ok(Definition { name, body, end });
        }
    }
}

/// A lost quote hides the closing brace in a string, so the first string that leaves its line is the likely cause.
fn never_closed<T>(start: Scanner) -> Result<T> {
    let mut s = start;
    while !s.is_done() {
        match s.peek() {
            b'"' => _ = s.quoted(b'"')?,
            b';' => _ = s.take_line(),
            _ => s.at += 1,
        }
    }
    fail(start.at, "this function's body is never closed")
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

/// The brace that closes the one just before `s`. A body is most of a file, so only the lines are looked at that have a
/// brace, or the start of a string or a comment that may run over lines.
fn find_closing(mut s: Scanner) -> Option<usize> {
    let mut depth = 1_usize;
    loop {
        let next = memchr::memchr3(b'{', b'}', b'"', s.rest())?;
        let next = memchr::memchr(b'/', &s.rest()[..next]).unwrap_or(next);
        s.at += memchr::memrchr(b'\n', &s.rest()[..next]).map_or(0, |line_end| line_end + 1);
        loop {
            let at = next_mark(&mut s, b"{}\n")?;
            match s.text.as_bytes()[at] {
                b'{' => depth += 1,
                b'}' if depth == 1 => return Some(at),
                b'}' => depth -= 1,
                _ => break,
            }
        }
    }
}

/// Steps past the next of `marks` that is outside strings and comments, and returns its offset.
fn next_mark(s: &mut Scanner, marks: &[u8]) -> Option<usize> {
    static DULL: Charset = Charset::all_but(b"@(){}\";/\n");
    loop {
        s.take(&DULL);
        match *s.rest().first()? {
            b'"' => _ = s.string().ok()?,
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
