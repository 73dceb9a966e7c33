//! Finds the function bodies in a `.ll` file.

use super::{Declarations, outline};
use crate::attributes::ModuleTargets;
use crate::diagnostic::fail;
use crate::output::Output;
use crate::scanner::{Charset, Scanner, unquote};
use crate::{Result, globals};
use hashbrown::{HashMap, HashSet};
use mirplug_ir::Globals;
use mirplug_target::TargetSpec;
use std::borrow::Cow;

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

/// A file whose functions have been found but not yet read.
pub struct File<'a> {
    pub(super) text: &'a str,
    pub(super) targets: ModuleTargets<'a>,
    pub(super) flags: TargetSpec,
    /// Where the definition of each named type starts.
    pub(super) types: HashMap<Cow<'a, str>, usize>,
    pub(super) definitions: Vec<Definition>,
}

impl<'a> File<'a> {
    /// Finds the definitions in `text`. The file supplies what `flags` leaves out of the target.
    ///
    /// # Errors
    /// If the text is no LLVM IR, or a function is never closed.
    pub fn split(text: &'a str, flags: &TargetSpec) -> Result<Self> {
        let (targets, types, definitions) = Default::default();
        let mut file = Self { text, targets, flags: flags.clone(), types, definitions };
        let mut s = Scanner::new(text, 0..text.len());
        s.skip_lines();
        if s.rest().starts_with(b"---") || s.peek() == b'#' || s.rest().starts_with(b"name:") {
            return fail(s.at, "this is MIR, not LLVM IR; name the file `.mir`");
        }
        let (mut names, mut follows_entity) = (HashSet::new(), false);
        while !s.is_done() {
            outline::check_line(s, follows_entity)?;
            file.targets.note_line(s);
            follows_entity = !s.eat_word("define");
            if follows_entity {
                file.note_type(s);
                outline::skip_line(&mut s)?;
            } else {
                let definition = find_body(s)?;
                file.definitions.push(definition);
                let name = file.function_name(file.definitions.len() - 1);
                if let Some(name) = names.replace(name) {
                    return fail(definition.name, format!("the function `{name}` is defined twice"));
                }
                s.at = definition.end + 1;
            }
            s.skip_lines();
        }
        Ok(file)
    }

    /// Whether `text` looks more like LLVM IR than like MIR.
    pub fn is_likely(text: &str) -> bool {
        let mut s = Scanner::new(text, 0..text.len());
        s.skip_lines();
        outline::starts_entity(s) && !s.rest().starts_with(b"%YAML ") && !s.rest().starts_with(b"!!")
    }

    fn note_type(&mut self, mut s: Scanner<'a>) -> Option<usize> {
        let name = s.eat(b'%').then(|| s.symbol().ok())??;
        (s.eat_mark(b'=') && s.eat_word("type")).then(|| self.types.insert(unquote(name), s.at))?
    }

    /// The text from the start of a named type's definition.
    pub fn named_type(&self, spelling: &str) -> Option<&'a str> {
        self.types.get(&*unquote(spelling)).map(|&start| &self.text[start..])
    }

    /// The name of function number `index`.
    pub fn function_name(&self, index: usize) -> Cow<'a, str> {
        let Definition { name, body, .. } = self.definitions[index];
        unquote(Scanner::new(self.text, name + 1..body).symbol().unwrap_or_default())
    }

    /// How many functions it defines.
    pub fn function_count(&self) -> usize {
        self.definitions.len()
    }

    /// The file with one function's body, and `unreachable` for each other's.
    pub fn isolate(&self, index: usize) -> String {
        let mut out = Vec::new();
        for other in 0..self.function_count() {
            self.write_lead(other, &mut out);
            if other == index { self.write_original_body(index, &mut out) } else { out.put(" unreachable ") }
        }
        String::from_utf8_lossy(&out).into_owned() + &self.text[self.definitions.last().map_or(0, |last| last.end)..]
    }

    /// Appends all that lies between the body before function `index` and that function's own.
    pub fn write_lead(&self, index: usize, out: &mut Vec<u8>) {
        let start = index.checked_sub(1).map_or(0, |previous| self.definitions[previous].end);
        out.put(&self.text[start..self.definitions[index].body]);
    }

    /// Appends a function's body as it was.
    pub fn write_original_body(&self, index: usize, out: &mut Vec<u8>) {
        let Definition { body, end, .. } = self.definitions[index];
        out.put(&self.text[body..end]);
    }

    /// Appends the rest of the file, those of `needed` that it lacks, and `added`.
    ///
    /// # Errors
    /// If the file already has a name that is added.
    pub fn write_end(&self, needed: &Declarations, added: &Globals, out: &mut Vec<u8>) -> Result {
        out.put(&self.text[self.definitions.last().map_or(0, |last| last.end)..]);
        let declarations = needed.iter().filter(|(name, _)| !self.targets.has_function(name)).map(|(_, line)| line);
        for (index, line) in declarations.chain(&globals::lines(self.text, added)?).enumerate() {
            out.put_between(if index == 0 { "\n" } else { "" }, line, "\n");
        }
        Ok(())
    }
}

/// `s` is just after `define`.
fn find_body(s: Scanner) -> Result<Definition> {
    let unclosed = || fail(s.at, "this function's body is never closed");
    let Some(name) = marks(s, s.at, [b'@'; 3]).next() else { return s.expected("a function's name") };
    let Some(body) = find_opening(s, name) else { return unclosed() };
    let mut depth = 1_usize;
    let end = marks(s, body, *b"{}}").find(|&at| {
        depth = if s.text.as_bytes()[at] == b'{' { depth + 1 } else { depth - 1 };
        depth == 0
    });
    end.map_or_else(unclosed, |end| Ok(Definition { name, body, end }))
}

/// The offset just after the first brace outside parentheses that opens no metadata.
fn find_opening(mut s: Scanner, name: usize) -> Option<usize> {
    static DULL: Charset = Charset::all_but(b"(){\";");
    let mut parentheses = 0_isize;
    s.at = name;
    loop {
        s.take(&DULL);
        match s.rest().first()? {
            b'(' => parentheses += 1,
            b')' => parentheses -= 1,
            b'"' => s.at += 1 + memchr::memchr2(b'"', b'\n', &s.rest()[1..])?,
            b';' => s.at += memchr::memchr(b'\n', s.rest())?,
            _ if parentheses == 0 && !s.text[..s.at].ends_with('!') => return Some(s.at + 1),
            _ => {}
        }
        s.at += 1;
    }
}

/// The offsets of these bytes from `start` on, outside strings and comments.
fn marks(s: Scanner, start: usize, [a, b, c]: [u8; 3]) -> impl Iterator<Item = usize> {
    let bytes = s.text.as_bytes();
    let (mut checked, mut in_string, mut in_comment) = (start, false, false);
    memchr::memchr3_iter(a, b, c, &bytes[start..]).map(move |offset| start + offset).filter(move |&at| {
        if let Some(newline) = memchr::memrchr(b'\n', &bytes[checked..at]) {
            (checked, in_string, in_comment) = (checked + newline, false, false);
        }
        for &byte in &bytes[std::mem::replace(&mut checked, at)..at] {
            in_string ^= byte == b'"' && !in_comment;
            in_comment |= byte == b';' && !in_string;
        }
        !in_string && !in_comment
    })
}
