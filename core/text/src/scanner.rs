//! A position in text, with the small steps that all readers take.

use crate::Result;
use crate::diagnostic::fail;

/// A set of bytes.
pub(crate) struct Charset([bool; 256]);

impl Charset {
    /// Letters, digits and `extra`.
    pub const fn alphanumeric_and(extra: &[u8]) -> Self {
        let mut members = [false; 256];
        let mut byte = 0;
        while byte < 128 {
            members[byte] = (byte as u8).is_ascii_alphanumeric();
            byte += 1;
        }
        Self(members).toggled(extra)
    }

    pub const fn all_but(excluded: &[u8]) -> Self {
        Self([true; 256]).toggled(excluded)
    }

    const fn toggled(mut self, mut bytes: &[u8]) -> Self {
        while let [byte, rest @ ..] = bytes {
            self.0[*byte as usize] ^= true;
            bytes = rest;
        }
        self
    }

    #[inline]
    pub fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }

    pub fn spells(&self, text: &str) -> bool {
        text.bytes().all(|byte| self.has(byte))
    }
}

/// What LLVM allows in a name without quotes.
pub(crate) static WORD: Charset = Charset::alphanumeric_and(b"_-.$");
/// In a register's name, a dot starts the sub-register.
pub(crate) static REGISTER: Charset = Charset::alphanumeric_and(b"_-$");

/// Offsets count from the start of the file; `text` ends where the scanner must stop.
#[derive(Clone, Copy)]
pub(crate) struct Scanner<'a> {
    pub text: &'a str,
    pub at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, range: std::ops::Range<usize>) -> Self {
        Self { text: &text[..range.end], at: range.start }
    }

    /// The next byte, or a line end if there is none.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline]
    pub fn peek_at(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(b'\n')
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.at >= self.text.len()
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// The text from `start` to here.
    #[inline]
    pub fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.at]
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.rest().first() == Some(&byte);
        self.at += usize::from(found);
        found
    }

    #[inline(always)]
    pub fn eat_str(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text.as_bytes());
        if found {
            self.at += text.len();
        }
        found
    }

    /// Takes `word` if it is the whole of the next word.
    #[inline]
    pub fn eat_exactly(&mut self, word: &[u8]) -> bool {
        let found = self.rest().starts_with(word) && !WORD.has(self.peek_at(word.len()));
        self.at += if found { word.len() } else { 0 };
        found
    }

    /// The same, and the blanks after it.
    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.eat_exactly(word.as_bytes());
        if found {
            self.skip_blanks();
        }
        found
    }

    /// Takes `byte` if it is next, and the blanks on both sides.
    #[inline]
    pub fn eat_mark(&mut self, byte: u8) -> bool {
        self.skip_blanks();
        let found = self.eat(byte);
        if found {
            self.skip_blanks();
        }
        found
    }

    #[inline(always)]
    pub fn expect_mark(&mut self, byte: u8) -> Result {
        if self.eat_mark(byte) { Ok(()) } else { self.expected_mark(byte) }
    }

    #[cold]
    fn expected_mark(&self, byte: u8) -> Result {
        self.expected(&format!("`{}`", char::from(byte)))
    }

    pub fn expect_word(&mut self, word: &str) -> Result {
        if self.eat_word(word) { Ok(()) } else { self.expected(&format!("`{word}`")) }
    }

    /// `keep` must give one answer for all bytes outside ASCII.
    #[inline]
    pub fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> &'a str {
        let start = self.at;
        let rest = self.rest();
        self.at += rest.iter().position(|&byte| !keep(byte)).unwrap_or(rest.len());
        self.since(start)
    }

    #[inline]
    pub fn take(&mut self, set: &Charset) -> &'a str {
        self.take_while(|byte| set.has(byte))
    }

    #[inline]
    pub fn peek_word(&self) -> &'a str {
        { *self }.take(&WORD)
    }

    #[inline]
    pub fn skip_spaces(&mut self) {
        while matches!(self.peek(), b' ' | b'\t') {
            self.at += 1;
        }
    }

    /// Skips spaces and `/* */` comments.
    #[inline]
    pub fn skip_blanks(&mut self) {
        self.skip_spaces();
        if self.peek() == b'/' {
            while self.block_comment().is_some() {
                self.skip_spaces();
            }
        }
    }

    /// Takes a whole `/* */` comment.
    pub fn block_comment(&mut self) -> Option<&'a str> {
        let start = self.at;
        self.at += 4 + memchr::memmem::find(self.rest().strip_prefix(b"/*")?, b"*/")?;
        Some(self.since(start))
    }

    /// Takes the rest of the line, less its line end.
    #[inline]
    pub fn take_line(&mut self) -> &'a str {
        let start = self.at;
        self.at += memchr::memchr(b'\n', self.rest()).unwrap_or(self.rest().len());
        self.since(start)
    }

    /// Skips blanks, `;` comments and line ends.
    pub fn skip_lines(&mut self) {
        loop {
            self.at += self.rest().iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\n')).count();
            match self.peek() {
                b';' => _ = self.take_line(),
                b'/' if self.block_comment().is_some() => {}
                _ => return,
            }
        }
    }

    /// The one to seven digits that are `ahead` bytes on, and how far on they end. It takes nothing.
    #[inline]
    pub fn short_number_at(&self, ahead: usize) -> Option<(u32, usize)> {
        let (mut number, mut count) = (0, 0);
        while let digit @ b'0'..=b'9' = self.peek_at(ahead + count) {
            (number, count) = ((count < 7).then(|| number * 10 + u32::from(digit - b'0'))?, count + 1);
        }
        (count > 0).then_some((number, ahead + count))
    }

    /// Decimal digits.
    #[inline]
    pub fn unsigned<T: TryFrom<u64>>(&mut self) -> Result<T> {
        const SAFE_DIGITS: usize = 19;
        let (mut value, mut count) = (0_u64, 0);
        for digit in self.rest().iter().map(|byte| byte.wrapping_sub(b'0')).take_while(|&digit| digit < 10) {
            value = value.wrapping_mul(10).wrapping_add(digit.into());
            count += 1;
        }
        self.at += count;
        match value.try_into() {
            Ok(value) if (1..=SAFE_DIGITS).contains(&count) => Ok(value),
            _ => self.unusual_number(self.at - count),
        }
    }

    #[cold]
    fn unusual_number<T: TryFrom<u64>>(&self, start: usize) -> Result<T> {
        match self.since(start).parse::<u64>().ok().and_then(|value| value.try_into().ok()) {
            _ if self.at == start => self.expected("a number"),
            Some(value) => Ok(value),
            None => self.too_large(start, size_of::<T>()),
        }
    }

    #[cold]
    fn too_large<T>(&self, start: usize, bytes: usize) -> Result<T> {
        fail(start, format!("{} does not fit in {} bits", self.since(start), bytes * 8))
    }

    /// Decimal digits, or hexadecimal ones after `0x`.
    pub fn decimal_or_hex<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let start = self.at;
        if !self.eat_str("0x") && !self.eat_str("0X") {
            return self.unsigned();
        }
        let digits = self.take_while(|byte| byte.is_ascii_hexdigit());
        match u64::from_str_radix(digits, 16).ok().and_then(|value| value.try_into().ok()) {
            _ if digits.is_empty() => self.expected("hexadecimal digits"),
            Some(value) => Ok(value),
            None => self.too_large(start, size_of::<T>()),
        }
    }

    /// A decimal number that fits 64 bits, signed or unsigned.
    #[inline]
    pub fn signed(&mut self) -> Result<i64> {
        let start = self.at;
        let negative = self.eat(b'-');
        match self.unsigned::<u64>()? {
            magnitude if !negative => Ok(magnitude as i64),
            magnitude if magnitude <= 1 << 63 => Ok((magnitude as i64).wrapping_neg()),
            _ => self.too_large(start, 8),
        }
    }

    /// Text between two `quote`s on one line, with the quotes. LLVM escapes a quote as `\22`.
    pub fn quoted(&mut self, quote: u8) -> Result<&'a str> {
        let start = self.at;
        if !self.eat(quote) {
            return self.expected("a quoted string");
        }
        self.at += memchr::memchr2(quote, b'\n', self.rest()).unwrap_or(self.rest().len());
        if self.eat(quote) { Ok(self.since(start)) } else { fail(start, "this quote is never closed") }
    }

    /// A string of LLVM IR, with its quotes. It may run over several lines.
    pub fn string(&mut self) -> Result<&'a str> {
        let start = self.at;
        let Some(inside) = self.rest().strip_prefix(b"\"") else { return self.expected("a quoted string") };
        let Some(length) = memchr::memchr(b'"', inside) else { return fail(start, "this quote is never closed") };
        self.at += length + 2;
        Ok(self.since(start))
    }

    /// [`Self::symbol`] in LLVM IR, where quotes may run over several lines.
    pub fn ir_symbol(&mut self) -> Result<&'a str> {
        if self.peek() == b'"' { self.string() } else { self.symbol() }
    }

    /// A name as it is spelled, quoted or not.
    #[inline]
    pub fn symbol(&mut self) -> Result<&'a str> {
        match self.peek() {
            b'"' => self.quoted(b'"'),
            byte if WORD.has(byte) => Ok(self.take(&WORD)),
            _ => self.expected("a name"),
        }
    }

    /// The text between the `open` that is next and its `close`, on one line.
    pub fn enclosed(&mut self, open: u8, close: u8) -> Result<&'a str> {
        self.skip_blanks();
        let start = self.at;
        if !self.eat(open) {
            return self.expected(&format!("`{}`", char::from(open)));
        }
        let mut depth = 1_usize;
        while depth > 0 {
            match self.peek() {
                b'\n' => return fail(start, format!("this `{}` is never closed", char::from(open))),
                b'"' => _ = self.quoted(b'"')?,
                byte => {
                    depth = depth + usize::from(byte == open) - usize::from(byte == close);
                    self.at += 1;
                }
            }
        }
        Ok(self.text[start + 1..self.at - 1].trim())
    }

    /// Fails, saying what is here instead.
    #[cold]
    pub fn expected<T>(&self, wanted: &str) -> Result<T> {
        let found = match (self.text.get(self.at..).and_then(|rest| rest.chars().next()), self.peek_word()) {
            (None | Some('\n'), _) => "the end of the line".to_owned(),
            (Some(mark), "") => unseen(mark).map_or_else(|| format!("`{}`", mark.escape_debug()), str::to_owned),
            (_, word) => format!("`{word}`"),
        };
        fail(self.at.min(self.text.len()), format!("expected {wanted}, found {found}"))
    }
}

/// The name of a character that comes along when text is copied, and that its reader cannot see.
pub(crate) fn unseen(letter: char) -> Option<&'static str> {
    match letter {
        '\x1b' => Some("a terminal's colour code"),
        '\u{a0}' | '\u{202f}' => Some("a no-break space"),
        '\u{200b}'..='\u{200f}' | '\u{feff}' => Some("an invisible character"),
        _ => None,
    }
}

/// The name that LLVM reads from a spelling, which may have quotes and `\xx` escapes.
pub fn unquote(spelling: &str) -> std::borrow::Cow<'_, str> {
    match spelling.as_bytes() {
        [b'"', .., b'"'] => String::from_utf8_lossy(&unescape(spelling)).into_owned().into(),
        _ => spelling.into(),
    }
}

/// The bytes that a quoted string stands for.
pub(crate) fn unescape(quoted: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut rest = &quoted.as_bytes()[1..quoted.len() - 1];
    while let [first, tail @ ..] = rest {
        let hex = tail.get(..2).and_then(|digits| u8::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok());
        let (byte, length) = match (first, hex) {
            (b'\\', Some(byte)) => (byte, 3),
            (b'\\', None) if tail.first() == Some(&b'\\') => (b'\\', 2),
            _ => (*first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes
}
