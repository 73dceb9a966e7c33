//! Tokens of LLVM IR, in which a line end is only a space. Each step also skips the space after its token.

use crate::Result;
use crate::diagnostic::fail;
use crate::scanner::{Charset, Scanner, WORD};

static STARTS_TOKEN: Charset = Charset::all_but(b" \t\n;/");
/// What [`Lexer::skip_item`] can pass without a look.
static PLAIN: Charset = Charset::all_but(b"([{<)]}>\";/");

#[derive(Clone, Copy)]
pub(super) struct Lexer<'a> {
    pub s: Scanner<'a>,
    /// Where the last token ended.
    pub end: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(s: Scanner<'a>) -> Self {
        let mut lexer = Self { s, end: s.at };
        lexer.next_token();
        lexer
    }

    /// Ends the token that the scanner has just passed.
    #[inline(always)]
    pub fn next_token(&mut self) {
        self.end = self.s.at;
        match *self.s.rest() {
            [b' ', next, ..] if STARTS_TOKEN.has(next) => self.s.at += 1,
            [next, ..] if STARTS_TOKEN.has(next) => {}
            _ => self.s.skip_lines(),
        }
    }

    #[inline]
    pub fn at(&self) -> usize {
        self.s.at
    }

    #[inline]
    pub fn peek(&self) -> u8 {
        self.s.peek()
    }

    /// The text from `start` to the end of the last token.
    #[inline]
    pub fn since(&self, start: usize) -> &'a str {
        self.s.text.get(start..self.end).unwrap_or_default()
    }

    pub fn is_on_new_line(&self) -> bool {
        self.s.is_done() || self.s.text.as_bytes()[self.end..self.s.at].contains(&b'\n')
    }

    /// Takes a token with the scanner's own means.
    #[inline(always)]
    pub fn token<T>(&mut self, take: impl FnOnce(&mut Scanner<'a>) -> T) -> T {
        let value = take(&mut self.s);
        self.next_token();
        value
    }

    #[inline(always)]
    pub fn eat(&mut self, mark: u8) -> bool {
        self.peek() == mark && self.token(|s| s.eat(mark))
    }

    #[inline(always)]
    pub fn expect(&mut self, mark: u8) -> Result {
        if self.eat(mark) { Ok(()) } else { self.lacks(char::from(mark)) }
    }

    #[cold]
    fn lacks(&self, token: impl std::fmt::Display) -> Result {
        self.s.expected(&format!("`{token}`"))
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.s.eat_exactly(word.as_bytes());
        if found {
            self.next_token();
        }
        found
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result {
        if self.eat_word(word) { Ok(()) } else { self.lacks(word) }
    }

    #[inline(always)]
    pub fn word(&mut self) -> &'a str {
        self.token(|s| s.take(&WORD))
    }

    /// Takes a comma, unless attached metadata follows it.
    pub fn eat_list_comma(&mut self) -> bool {
        if self.peek() != b',' {
            return false;
        }
        let mut ahead = *self;
        let found = ahead.eat(b',') && ahead.peek() != b'!';
        if found {
            *self = ahead;
        }
        found
    }

    /// Skips one token, or one bracket with all that is in it.
    pub fn skip_item(&mut self) -> Result {
        let (start, mut depth) = (self.at(), 0_usize);
        loop {
            match self.peek() {
                _ if self.s.is_done() => return fail(start, "this runs past the end of the function"),
                b'"' => _ = self.token(Scanner::string)?,
                byte if depth > 0 && PLAIN.has(byte) => _ = self.token(|s| s.take(&PLAIN)),
                byte if WORD.has(byte) => _ = self.word(),
                byte => {
                    match byte {
                        b'(' | b'[' | b'{' | b'<' => depth += 1,
                        b')' | b']' | b'}' | b'>' => depth = depth.saturating_sub(1),
                        _ => {}
                    }
                    self.token(|s| s.at = s.text.ceil_char_boundary(s.at + 1));
                }
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// The text of one token, or of one bracket with all that is in it.
    pub fn item(&mut self) -> Result<&'a str> {
        let start = self.at();
        self.skip_item().map(|()| self.since(start))
    }

    /// Skips `!7`, `!"text"`, `!{...}` or `!DIThing(...)`.
    pub fn skip_metadata(&mut self) -> Result {
        self.expect(b'!')?;
        let is_specialised = self.peek().is_ascii_alphabetic();
        self.skip_item()?;
        if is_specialised { self.skip_item() } else { Ok(()) }
    }
}
