//! What stands at the top level of LLVM IR, and which of it names which, for taking a module apart.

use super::braces::find_body;
use super::lexer::Lexer;
use super::outline;
use crate::Result;
use crate::scanner::{Charset, Scanner, WORD, unquote};
use std::borrow::Cow;
use std::ops::Range;

/// The linkages that only a definition can have.
#[rustfmt::skip]
const DEFINING: [&str; 9] = [
    "private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr", "common", "appending",
];

/// The name of a global, a type, a comdat, a group of attributes or a metadata node, after its mark.
pub type Mention<'a> = (u8, Cow<'a, str>);

/// What an [`Entity`] is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EntityKind {
    /// The triple or the data layout.
    Target,
    /// A function, with the place in the module of what stands between its braces.
    Function(Range<usize>),
    /// Anything else.
    Other,
}

/// One definition, declaration or directive.
#[derive(Clone, Debug)]
pub struct Entity<'a> {
    /// What it is.
    pub kind: EntityKind,
    /// All of it.
    pub text: &'a str,
    /// What others call it.
    pub name: Option<Mention<'a>>,
    /// Where it starts in the module.
    at: usize,
}

/// The entities of a module, in order, less its `uselistorder` directives.
///
/// # Errors
/// If a bracket or a quote is never closed.
pub fn entities(module: &str) -> Result<Vec<Entity<'_>>> {
    let (mut s, mut all) = (Scanner::new(module, 0..module.len()), Vec::<Entity>::new());
    s.skip_lines();
    while !s.is_done() {
        let (at, word, is_start) = (s.at, s.peek_word(), outline::starts_entity(s));
        let mut kind = if word == "target" { EntityKind::Target } else { EntityKind::Other };
        if s.eat_word("define") {
            let definition = find_body(s)?;
            (kind, s.at) = (EntityKind::Function(definition.body..definition.end), definition.end + 1);
        } else {
            outline::skip_entity(&mut s)?;
        }
        match all.last_mut() {
            Some(unfinished) if !is_start => unfinished.text = module[unfinished.at..s.at].trim_end(),
            _ => all.push(Entity { kind, text: module[at..s.at].trim_end(), name: None, at }),
        }
        s.skip_lines();
    }
    all.retain(|entity| !entity.text.starts_with("uselistorder"));
    for entity in &mut all {
        let is_function = entity.text.starts_with("de");
        entity.name = symbols(entity.text).find(|(mark, _)| !is_function || *mark == b'@');
    }
    Ok(all)
}

/// Each name with a mark in a text of LLVM IR or MIR. A local value or register cannot be told from a type.
pub fn symbols(text: &str) -> impl Iterator<Item = Mention<'_>> {
    placed_symbols(text).map(|(_, symbol)| symbol)
}

fn placed_symbols(text: &str) -> impl Iterator<Item = (Range<usize>, Mention<'_>)> {
    static DULL: Charset = Charset::all_but(b"@%$#!\";");
    let mut s = Scanner::new(text, 0..text.len());
    std::iter::from_fn(move || {
        loop {
            s.take(&DULL);
            let start = s.at;
            match *s.rest().first()? {
                b'"' => _ = s.string().ok()?,
                b';' => _ = s.take_line(),
                mark => {
                    s.at += 1;
                    if WORD.has(s.peek()) || (s.peek() == b'"' && mark != b'!') {
                        let name = unquote(s.ir_symbol().ok()?);
                        return Some((start..s.at, (mark, name)));
                    }
                }
            }
        }
    })
}

/// The place of each attachment such as `, !tbaa !3`.
pub fn attachments(module: &str) -> Vec<Range<usize>> {
    let nodes = Vec::from_iter(placed_symbols(module).filter(|(_, (mark, _))| *mark == b'!'));
    let is_number = |name: &str| name.starts_with(|first: char| first.is_ascii_digit());
    let attachment = |[(kind_at, (_, kind)), (node_at, (_, node))]: &[(Range<usize>, Mention); 2]| {
        let before = module[..kind_at.start].trim_end_matches(' ');
        let start = before.strip_suffix(',').unwrap_or(before).len();
        (!is_number(kind) && is_number(node) && &module[kind_at.end..node_at.start] == " ")
            .then_some(start..node_at.end)
    };
    nodes.array_windows().filter_map(attachment).collect()
}

impl<'a> Entity<'a> {
    /// Where it stands in the module.
    pub fn place(&self) -> Range<usize> {
        self.at..self.at + self.text.len()
    }

    /// The names that it needs. A bare `comdat` is the one with its own name.
    pub fn references(&self) -> impl Iterator<Item = Mention<'a>> {
        let own_comdat = self.name.clone().filter(|_| self.text.contains("comdat")).map(|(_, name)| (b'$', name));
        symbols(self.text).chain(own_comdat)
    }

    /// A declaration to stand in its place, if it defines a function or a variable.
    pub fn declaration(&self) -> Option<String> {
        let (name_at, _) = placed_symbols(self.text).find(|(_, (mark, _))| *mark == b'@')?;
        let mut lex = Lexer::new(Scanner::new(self.text, name_at.end..self.text.len()));
        let declaring = |words: &'a str| words.split_whitespace().filter(|word| !DEFINING.contains(word));
        if let EntityKind::Function(body) = &self.kind {
            let before = Vec::from_iter(declaring(&self.text[..name_at.start]).skip(1)).join(" ");
            lex.skip_item().ok()?;
            let groups = symbols(&self.text[lex.end..body.start - self.at]).filter(|(mark, _)| *mark == b'#');
            let groups = String::from_iter(groups.map(|(_, number)| format!(" #{number}")));
            return Some(format!("declare {before} {}{groups}", lex.since(name_at.start)));
        } else if name_at.start != 0 || !lex.eat(b'=') {
            return None;
        }
        let start = lex.at();
        while !lex.eat_word("global") && !lex.eat_word("constant") {
            lex.item().ok().filter(|item| !matches!(*item, "external" | "extern_weak" | "alias" | "ifunc"))?;
        }
        let (words, type_at) = (Vec::from_iter(declaring(lex.since(start))).join(" "), lex.at());
        lex.eat(b'%');
        if lex.item().ok()? == "target" || lex.eat_word("addrspace") {
            lex.skip_item().ok()?;
        }
        Some(format!("{} = external {words} {}", &self.text[name_at], lex.since(type_at)))
    }
}
