//! Reads scalars: plain, quoted and block.

use super::Parser;
use crate::Result;
use crate::diagnostic::fail;
use crate::scanner::Charset;
use compact_str::CompactString;
use mirplug_ir::{Quoting, Value};
use std::ops::Range;

/// The bytes that cannot end a plain scalar.
static UNREMARKABLE: Charset = Charset::all_but(b"\n:#,]}");

impl<'a> Parser<'a> {
    pub(super) fn scalar(&mut self, in_flow: bool) -> Result<(CompactString, Quoting)> {
        match self.s.peek() {
            b'\'' => Ok((self.quoted(b'\'')?, Quoting::Single)),
            b'"' => Ok((self.quoted(b'"')?, Quoting::Double)),
            b'&' | b'*' => fail(self.s.at, "YAML anchors and aliases are not part of MIR; put this value in quotes"),
            _ => Ok((self.plain(in_flow).into(), Quoting::Plain)),
        }
    }

    fn plain(&mut self, in_flow: bool) -> &'a str {
        let start = self.s.at;
        loop {
            self.s.take(&UNREMARKABLE);
            let ends = match self.s.peek() {
                b'\n' => true,
                b':' => {
                    self.s.peek_at(1).is_ascii_whitespace() || (in_flow && b",[]{}'\"".contains(&self.s.peek_at(1)))
                }
                b'#' => self.s.since(start).ends_with([' ', '\t']),
                _ => in_flow,
            };
            if ends {
                return self.s.since(start).trim_ascii_end();
            }
            self.s.at += 1;
        }
    }

    /// Adds the lines that a plain scalar goes on over: those indented past `parent`, or with none, those in its brackets.
    /// A line that looks like a key or an item is left, since a wrong indent or a missing comma is the likelier.
    pub(super) fn fold_further_lines(&mut self, text: &mut CompactString, parent: Option<usize>) {
        while !text.is_empty() && self.s.peek() == b'\n' {
            let end = self.s.at;
            self.s.take_while(|byte| byte.is_ascii_whitespace());
            let may_go_on = !b"#-'\"[{".contains(&self.s.peek()) && parent.is_none_or(|parent| self.column() > parent);
            let more = if may_go_on { self.plain(parent.is_none()) } else { "" };
            if more.is_empty() || self.s.peek() == b':' {
                return self.s.at = end;
            }
            text.extend([" ", more]);
        }
    }

    fn quoted(&mut self, quote: u8) -> Result<CompactString> {
        let start = self.s.at;
        self.s.at += 1;
        let mut text = CompactString::default();
        loop {
            text.push_str(self.s.take_while(|byte| byte != quote && byte != b'\n' && (byte != b'\\' || quote != b'"')));
            if self.s.is_done() {
                return fail(start, "this quote is never closed");
            } else if self.s.eat(b'\n') {
                text.truncate(text.trim_ascii_end().len());
                let blank_lines = self.s.take_while(|byte| byte.is_ascii_whitespace()).matches('\n').count();
                text.push_str(&if blank_lines == 0 { " ".to_owned() } else { "\n".repeat(blank_lines) });
            } else if self.s.eat(b'\\') {
                text.extend(self.escape()?);
            } else if quote == b'\'' && self.s.eat_str("''") {
                text.push('\'');
            } else {
                self.s.at += 1;
                return Ok(text);
            }
        }
    }

    fn escape(&mut self) -> Result<Option<char>> {
        const SIMPLE: [(u8, char); 14] = [
            (b'0', '\0'),
            (b'a', '\x07'),
            (b'b', '\x08'),
            (b't', '\t'),
            (b'n', '\n'),
            (b'v', '\x0b'),
            (b'f', '\x0c'),
            (b'r', '\r'),
            (b'e', '\x1b'),
            (b' ', ' '),
            (b'"', '"'),
            (b'/', '/'),
            (b'\\', '\\'),
            (b'_', '\u{a0}'),
        ];
        let start = self.s.at;
        if self.s.eat(b'\n') {
            self.s.skip_spaces();
            return Ok(None);
        }
        let digits = match self.s.peek() {
            b'x' => 2,
            b'u' => 4,
            b'U' => 8,
            _ => 0,
        };
        let escaped = match self.s.text.get(start + 1..start + 1 + digits) {
            Some("") => SIMPLE.iter().find(|(letter, _)| *letter == self.s.peek()).map(|(_, escaped)| *escaped),
            hex => hex.and_then(|hex| char::from_u32(u32::from_str_radix(hex, 16).ok()?)),
        };
        self.s.at += 1 + digits;
        if escaped.is_some() { Ok(escaped) } else { fail(start - 1, "YAML has no such escape") }
    }

    /// The lines of the block scalar whose `|` is next, with their indents. They end at the first that is
    /// indented no further than `parent`.
    pub fn block_lines(&mut self, parent: usize) -> Range<usize> {
        self.s.take_line();
        let start = self.s.at;
        if parent == 0 {
            self.s.at += indented_lines(self.s.rest());
        }
        let mut end = self.s.at;
        while self.s.eat(b'\n') {
            let has_plain_indent =
                self.s.rest().get(..=parent).is_some_and(|indent| indent.iter().all(|&byte| byte == b' '));
            if !has_plain_indent {
                self.s.skip_spaces();
                if self.s.peek() != b'\n' && self.column() <= parent {
                    break;
                }
            }
            self.s.take_line();
            end = self.s.at;
        }
        self.s.at = end;
        start..end
    }

    pub(super) fn block_scalar(&mut self, parent: usize) -> Result<Value> {
        let is_folded = self.s.peek() == b'>';
        let lines = self.block_lines(parent);
        let lines: Vec<&str> =
            self.s.text[lines].trim_end().lines().skip_while(|line| line.trim().is_empty()).collect();
        let indent_of = |line: &str| line.len() - line.trim_start().len();
        let first_indent = lines.first().map_or(0, |first| indent_of(first));
        let mut text = String::new();
        for (line, next) in lines.iter().zip(lines.iter().skip(1).map(Some).chain([None])) {
            text += line.trim();
            // Folding joins lines, but keeps the breaks around one that is blank or indented further than the first.
            let is_joined = |line: &str| is_folded && !line.trim().is_empty() && indent_of(line) <= first_indent;
            match next {
                Some(next) if is_joined(line) && is_joined(next) => text.push(' '),
                Some(next) if is_joined(line) && next.trim().is_empty() => {}
                Some(_) => text.push('\n'),
                None => {}
            }
        }
        Ok(Value::Scalar(text.into(), Quoting::Double))
    }
}

/// A line end in `text` before which every line starts with a space. A body is most of a file, so this goes in strides.
fn indented_lines(text: &[u8]) -> usize {
    const STRIDE: usize = 128;
    let is_indented = |(here, next): &(&[u8; STRIDE], &[u8; STRIDE])| {
        !here.iter().zip(*next).fold(false, |found, (&here, &next)| found | ((here == b'\n') & (next != b' ')))
    };
    let strides =
        text.as_chunks().0.iter().zip(text.get(1..).unwrap_or_default().as_chunks().0).take_while(is_indented).count();
    memchr::memrchr(b'\n', &text[..strides * STRIDE]).unwrap_or(0)
}
