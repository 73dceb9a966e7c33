//! Follows the references in a piece of LLVM IR, so that pieces of two files can be compared.

use super::lexer::Lexer;
use crate::scanner::{Scanner, WORD, unquote};
use hashbrown::HashMap;
use mirplug_ir::Function;
use std::collections::{BTreeSet, VecDeque};

pub(super) fn lexer_over(text: &str) -> Lexer<'_> {
    Lexer::new(Scanner::new(text, 0..text.len()))
}

/// One name for all spellings of a global, from what follows its `@`. `@1` and `@"1"` are two globals.
pub fn global_key(spelling: &str) -> String {
    key('@', spelling)
}

fn key(sigil: char, spelling: &str) -> String {
    let name = unquote(spelling);
    let needs_quotes = spelling.starts_with('"') && name.starts_with(|first: char| first.is_ascii_digit());
    if needs_quotes { format!("{sigil}\"{name}\"") } else { format!("{sigil}{name}") }
}

/// Takes `@global`, `%type`, `!7` or `#7`, if that is next.
fn take_reference(lex: &mut Lexer) -> Option<String> {
    let (sigil, next) = (lex.peek(), lex.s.peek_at(1));
    let is_named = matches!(sigil, b'@' | b'%') && (next == b'"' || WORD.has(next));
    (is_named || (matches!(sigil, b'!' | b'#') && next.is_ascii_digit())).then(|| lex.s.at += 1)?;
    Some(key(sigil.into(), lex.token(Scanner::ir_symbol).ok()?))
}

fn key_of(entity: &str) -> Option<String> {
    let mut lex = lexer_over(entity);
    if lex.eat_word("define") || lex.eat_word("declare") {
        while lex.peek() != b'@' {
            lex.skip_item().ok()?;
        }
    }
    lex.eat_word("attributes");
    take_reference(&mut lex)
}

/// The whole text of what has this key.
pub(super) fn entity<'f>(f: &'f Function, key: &str) -> Option<&'f str> {
    f.module().outline.find(key, key_of)
}

/// What follows the `=` of an entity.
pub(super) fn definition<'f>(f: &'f Function, key: &str) -> Option<Lexer<'f>> {
    let mut lex = lexer_over(entity(f, key)?);
    lex.eat_word("attributes");
    take_reference(&mut lex)?;
    lex.eat(b'=').then_some(lex)
}

/// Gives equal results for texts that have the same tokens, and whose references lead to the same definitions.
pub struct Resolver<'f> {
    f: &'f Function,
    /// Types, nodes and groups, numbered as they were met.
    numbers: HashMap<String, usize>,
    /// The keys of the globals that were met. Those are not followed.
    pub globals: BTreeSet<String>,
    /// Whether a node was met that equals only itself.
    pub met_distinct_node: bool,
}

impl<'f> Resolver<'f> {
    /// One for the module of `f`.
    pub fn new(f: &'f Function) -> Self {
        Self { f, numbers: HashMap::new(), globals: BTreeSet::new(), met_distinct_node: false }
    }

    /// The tokens of `text`, and then those of each definition that this resolver meets for the first time.
    pub fn resolve(&mut self, text: &str) -> String {
        let (mut out, mut waiting) = (String::new(), VecDeque::from([lexer_over(text)]));
        while let Some(mut lex) = waiting.pop_front() {
            out.push_str(if out.is_empty() { "" } else { "; " });
            while !lex.s.is_done() {
                if let Some(key) = take_reference(&mut lex) {
                    out.push_str(&self.follow(key, &mut waiting));
                } else if lex.eat_word("!dbg") {
                    _ = lex.skip_metadata();
                    continue;
                } else {
                    let token = take_token(&mut lex);
                    self.met_distinct_node |= token == "distinct";
                    out.push_str(token);
                }
                out.push(' ');
            }
        }
        out.truncate(out.trim_end().len());
        out
    }

    fn follow<'t>(&mut self, key: String, waiting: &mut VecDeque<Lexer<'t>>) -> String
    where
        'f: 't,
    {
        if key.starts_with('@') {
            self.globals.insert(key.clone());
            return key;
        }
        let Some(definition) = definition(self.f, &key) else { return key };
        let next = self.numbers.len();
        let number = *self.numbers.entry(key).or_insert(next);
        waiting.extend((number == next).then_some(definition));
        format!("^{number}")
    }
}

fn take_token<'a>(lex: &mut Lexer<'a>) -> &'a str {
    let start = lex.at();
    lex.token(|s| {
        if (s.peek() != b'"' || s.string().is_err()) && s.take(&WORD).is_empty() {
            s.at = s.text.ceil_char_boundary(start + 1);
        }
    });
    lex.since(start)
}

/// The kind and the node of each attachment in a memory operand's metadata.
pub fn split_attachments(metadata: &str) -> Option<Vec<(&str, &str)>> {
    let (mut lex, mut found) = (lexer_over(metadata), Vec::new());
    while !lex.s.is_done() {
        let kind = lex.eat(b'!').then(|| lex.word())?;
        let start = lex.at();
        lex.skip_metadata().ok()?;
        found.push((kind, lex.since(start)));
        lex.eat(b',');
    }
    Some(found)
}

/// The numbers in a node such as `!{i32 0, i32 10}`, or in the one that `!7` stands for.
pub fn node_integers(f: &Function, node: &str) -> Option<Vec<i128>> {
    let (mut lex, mut found) = (definition(f, node).unwrap_or_else(|| lexer_over(node)), Vec::new());
    (lex.eat(b'!') && lex.eat(b'{')).then_some(())?;
    while !lex.eat(b'}') {
        lex.word();
        found.push(lex.token(crate::numbers::take_literal).parse().ok()?);
        lex.eat(b',');
    }
    Some(found)
}
