//! Reads mappings and lists, in block and flow style.

use crate::Result;
use crate::diagnostic::fail;
use crate::scanner::{Scanner, WORD};
use compact_str::CompactString;
use mirplug_ir::{Entry, Node, Quoting, Value};

const MAX_DEPTH: usize = 64;
const TAB_WIDTH: usize = 8;

pub(crate) struct Parser<'a> {
    pub s: Scanner<'a>,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(s: Scanner<'a>) -> Self {
        Self { s, depth: 0 }
    }

    /// Reads a document that is one mapping. `shortcut` is offered each top-level key, with its column,
    /// and may consume the value itself.
    pub fn document(&mut self, shortcut: impl FnMut(&mut Self, &str, usize) -> Result<Option<Value>>) -> Result<Node> {
        self.skip_to_content();
        self.skip_tag();
        self.skip_to_content();
        let at = self.s.at as u32;
        let value = if self.s.peek() == b'{' { self.flow_node()?.value } else { self.block_map(shortcut)? };
        self.skip_to_content();
        if self.s.is_done() { Ok(Node { at, value }) } else { self.s.expected("a key, at the indent of the others") }
    }

    #[inline]
    pub fn skip_to_content(&mut self) {
        loop {
            self.s.skip_spaces();
            if self.s.peek() == b'#' {
                self.s.take_line();
            }
            if !self.s.eat(b'\n') {
                return;
            }
        }
    }

    /// Skips one of YAML's own tags, such as `!!str`, which a key's name makes needless. `!12` is metadata.
    pub fn skip_tag(&mut self) {
        if self.s.eat_str("!!") {
            self.s.take_while(|byte| byte.is_ascii_alphabetic());
            self.s.skip_spaces();
        }
    }

    pub(super) fn column(&self) -> usize {
        let line = self.s.text.as_bytes()[..self.s.at].iter().rev().take_while(|&&byte| byte != b'\n');
        line.map(|&byte| if byte == b'\t' { TAB_WIDTH } else { 1 }).sum()
    }

    /// Whether the next content is at `column`. If not, nothing is consumed.
    fn continues_at(&mut self, column: usize) -> bool {
        let start = self.s.at;
        if column == 0 && self.is_before_top_key() {
            return self.s.eat(b'\n');
        }
        self.skip_to_content();
        let continues = !self.s.is_done() && self.column() == column;
        if !continues {
            self.s.at = start;
        }
        continues
    }

    /// Whether the line ends here, and the next starts with a letter.
    #[inline]
    fn is_before_top_key(&self) -> bool {
        self.s.peek() == b'\n' && self.s.peek_at(1).is_ascii_alphabetic()
    }

    fn at_mark(&self, mark: u8) -> bool {
        self.s.peek() == mark && self.s.peek_at(1).is_ascii_whitespace()
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return fail(self.s.at, format!("this is nested deeper than the limit of {MAX_DEPTH} levels"));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn key(&mut self, in_flow: bool) -> Result<CompactString> {
        let start = self.s.at;
        let word = self.s.take(&WORD);
        if !word.is_empty() && self.at_mark(b':') {
            self.s.at += 1;
            return Ok(word.into());
        }
        self.s.at = start;
        let is_explicit = self.at_mark(b'?') && self.s.eat(b'?');
        self.s.skip_spaces();
        self.skip_tag();
        let (key, _) = self.scalar(in_flow)?;
        if is_explicit {
            self.skip_to_content()
        } else {
            self.s.skip_spaces()
        }
        if !key.is_empty() && self.s.eat(b':') {
            Ok(key)
        } else {
            Scanner { at: start, ..self.s }.expected("`key: value`")
        }
    }

    fn block_map(
        &mut self,
        mut shortcut: impl FnMut(&mut Self, &str, usize) -> Result<Option<Value>>,
    ) -> Result<Value> {
        let column = self.column();
        let mut entries = Vec::new();
        loop {
            let at = self.s.at as u32;
            let key = self.key(false)?;
            let node = match shortcut(self, &key, column)? {
                Some(value) => Node { at, value },
                None => self.block_value(column, true)?,
            };
            entries.push(Entry { key, at, node });
            if !self.continues_at(column) {
                return Ok(Value::Map { flow: false, entries });
            }
        }
    }

    /// The next item of the block list at `column`, if there is one.
    pub fn block_item(&mut self, column: usize) -> Result<Option<Node>> {
        let start = self.s.at;
        if !self.continues_at(column) || !self.at_mark(b'-') {
            self.s.at = start;
            return Ok(None);
        }
        self.s.at += 1;
        self.block_value(column, false).map(Some)
    }

    fn block_list(&mut self) -> Result<Value> {
        let column = self.column();
        let items = std::iter::from_fn(|| self.block_item(column).transpose()).collect::<Result<_>>()?;
        Ok(Value::List { flow: false, items })
    }

    /// What follows the `key:` or `-` at `parent`.
    pub fn block_value(&mut self, parent: usize, after_key: bool) -> Result<Node> {
        self.s.skip_spaces();
        self.skip_tag();
        let start = self.s.at;
        let word = if self.s.peek().is_ascii_alphanumeric() { self.s.take(&WORD) } else { "" };
        if !word.is_empty() && self.is_before_top_key() {
            return Ok(Node { at: start as u32, value: Value::Scalar(word.into(), Quoting::Plain) });
        }
        self.s.at = start;
        let on_new_line = matches!(self.s.peek(), b'\n' | b'#');
        if on_new_line {
            self.skip_to_content();
            // A list may stand at the indent of its key.
            let least = parent + usize::from(!(after_key && self.at_mark(b'-')));
            if self.s.is_done() || self.column() < least {
                self.s.at = start;
                return Ok(Node { at: start as u32, value: Value::Scalar("".into(), Quoting::Plain) });
            }
        }
        let at = self.s.at;
        let may_open_block = on_new_line || !after_key;
        let value = self.nested(|parser| match parser.s.peek() {
            b'[' | b'{' => parser.flow_node().map(|node| node.value),
            b'|' | b'>' => parser.block_scalar(parent),
            b'-' if may_open_block && parser.at_mark(b'-') => parser.block_list(),
            b'?' if may_open_block && parser.at_mark(b'?') => parser.block_map(|_, _, _| Ok(None)),
            _ => {
                parser.skip_tag();
                let (mut text, quoting) = parser.scalar(false)?;
                parser.s.skip_spaces();
                if !(may_open_block && parser.at_mark(b':')) {
                    if quoting == Quoting::Plain {
                        parser.fold_further_lines(&mut text, Some(parent));
                    }

                    return Ok(Value::Scalar(text, quoting));
                }
                parser.s.at = at;
                parser.block_map(|_, _, _| Ok(None))
            }
        })?;
        Ok(Node { at: at as u32, value })
    }

    fn flow_node(&mut self) -> Result<Node> {
        self.skip_to_content();
        self.skip_tag();
        let at = self.s.at as u32;
        let value = self.nested(|parser| match parser.s.peek() {
            // This is how llc writes a block list that has no items.
            b'[' if parser.s.eat_str("[]") => Ok(Value::List { flow: false, items: Vec::new() }),
            b'[' => Ok(Value::List { flow: true, items: parser.flow_items(b']', Self::flow_node)? }),
            b'{' => Ok(Value::Map { flow: true, entries: parser.flow_items(b'}', Self::flow_entry)? }),
            b'-' if parser.at_mark(b'-') => parser.list_within_braces(),
            _ => parser.scalar(true).map(|(mut text, quoting)| {
                if quoting == Quoting::Plain {
                    parser.fold_further_lines(&mut text, None);
                }
                Value::Scalar(text, quoting)
            }),
        })?;
        Ok(Node { at, value })
    }

    fn flow_entry(&mut self) -> Result<Entry> {
        Ok(Entry { at: self.s.at as u32, key: self.key(true)?, node: self.flow_node()? })
    }

    fn flow_items<T>(&mut self, close: u8, read: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.s.at += 1;
        let mut items = Vec::new();
        loop {
            self.skip_to_content();
            if self.s.eat(close) {
                return Ok(items);
            }
            items.push(read(self)?);
            self.skip_to_content();
            if !self.s.eat(b',') && self.s.peek() != close {
                return self.s.expected(&format!("`,` or `{}`", char::from(close)));
            }
        }
    }

    fn list_within_braces(&mut self) -> Result<Value> {
        let mut items = Vec::new();
        while self.at_mark(b'-') {
            self.s.at += 1;
            items.push(self.flow_node()?);
            self.skip_to_content();
        }
        Ok(Value::List { flow: false, items })
    }
}
