//! Finds the function bodies in a `.ll` file.

use super::braces::{Definition, find_body};
use super::declarations::ModuleHeader;
use super::{Declarations, outline};
use crate::diagnostic::fail;
use crate::output::Output;
use crate::scanner::{Scanner, unquote};
use crate::{Result, globals};
use hashbrown::{HashMap, HashSet};
use mirplug_ir::Globals;
use mirplug_target::TargetSpec;
use std::borrow::Cow;
use std::ops::Range;

/// A file whose functions have been found but not yet read.
pub struct File<'a> {
    pub(super) text: &'a str,
    pub(super) header: ModuleHeader<'a>,
    pub(super) flags: TargetSpec,
    pub(super) definitions: Vec<Definition>,
    /// The functions that a `blockaddress` names, each with one such place. Their blocks must keep their numbers.
    pub(super) block_addresses: HashMap<Cow<'a, str>, usize>,
    /// The module's `uselistorder` directives. They mean nothing to the program, and any edit makes them invalid.
    left_out: Vec<Range<usize>>,
}

impl<'a> File<'a> {
    /// Finds the definitions in `text`. The file supplies what `flags` leaves out of the target.
    ///
    /// # Errors
    /// If the text is no LLVM IR, or a function is never closed.
    pub fn split(text: &'a str, flags: &TargetSpec) -> Result<Self> {
        let (header, definitions, left_out) = Default::default();
        let block_addresses = block_addresses(text);
        let mut file = Self { text, header, flags: flags.clone(), definitions, block_addresses, left_out };
        let mut s = Scanner::new(text, 0..text.len());
        s.skip_lines();
        if s.rest().starts_with(b"---") || s.peek() == b'#' || s.rest().starts_with(b"name:") {
            return fail(s.at, "this is MIR, not LLVM IR; name the file `.mir`");
        }
        let (mut names, mut follows_entity) = (HashSet::new(), false);
        while !s.is_done() {
            outline::check_line(s, follows_entity)?;
            file.header.note_entity(s);
            let start = s.at;
            follows_entity = false;
            if matches!(s.peek_word(), "uselistorder" | "uselistorder_bb") {
                outline::skip_order(&mut s)?;
                file.left_out.push(start..s.at);
            } else if !s.eat_word("define") {
                outline::skip_entity(&mut s)?;
                file.header.keep(s.since(start));
                follows_entity = true;
            } else {
                let definition = find_body(s)?;
                file.header.keep(&text[start..definition.body - 1]);
                file.definitions.push(definition);
                let name = file.function_name(file.definitions.len() - 1);
                // `@1` and `@"1"` are two functions.
                let is_number = text.as_bytes().get(definition.name + 1).is_some_and(u8::is_ascii_digit);
                if let Some((name, _)) = names.replace((name, is_number)) {
                    return fail(definition.name, format!("the function `{name}` is defined twice"));
                }
                s.at = definition.end + 1;
            }
            s.skip_lines();
        }
        file.header.check_data_layout().map(|()| file)
    }

    /// Whether `text` looks more like LLVM IR than like MIR.
    pub fn is_likely(text: &str) -> bool {
        let mut s = Scanner::new(text, 0..text.len());
        s.skip_lines();
        outline::starts_entity(s) && !s.rest().starts_with(b"%YAML ") && !s.rest().starts_with(b"!!")
    }

    /// The name of function number `index`.
    pub fn function_name(&self, index: usize) -> Cow<'a, str> {
        let Definition { name, body, .. } = self.definitions[index];
        unquote(Scanner::new(self.text, name + 1..body).ir_symbol().unwrap_or_default())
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
            let is_needed = other == index || self.block_addresses.contains_key(&self.function_name(other));
            if is_needed { self.write_original_body(other, &mut out) } else { out.put(" unreachable ") }
        }
        self.write_outside(self.definitions.last().map_or(0, |last| last.end)..self.text.len(), &mut out);
        String::from_utf8_lossy(&out).into_owned()
    }

    /// Appends all that lies between the body before function `index` and that function's own.
    pub fn write_lead(&self, index: usize, out: &mut Vec<u8>) {
        let start = index.checked_sub(1).map_or(0, |previous| self.definitions[previous].end);
        self.write_outside(start..self.definitions[index].body, out);
    }

    fn write_outside(&self, Range { mut start, end }: Range<usize>, out: &mut Vec<u8>) {
        let first = self.left_out.partition_point(|gap| gap.start < start);
        for gap in self.left_out[first..].iter().take_while(|gap| gap.end <= end) {
            out.put(&self.text[start..gap.start]);
            start = gap.end;
        }
        out.put(&self.text[start..end]);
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
        self.write_outside(self.definitions.last().map_or(0, |last| last.end)..self.text.len(), out);
        let declarations = needed.iter().filter(|(name, _)| !self.header.has_function(name)).map(|(_, line)| line);
        for (index, line) in declarations.chain(&globals::lines(self.text, added)?).enumerate() {
            out.put_between(if index == 0 { "\n" } else { "" }, line, "\n");
        }
        Ok(())
    }
}

/// One in a comment or a string counts too, which only keeps a function as it is.
fn block_addresses(text: &str) -> HashMap<Cow<'_, str>, usize> {
    const WORD: &str = "blockaddress";
    let function_at = |at: usize| {
        let mut s = Scanner::new(text, at + WORD.len()..text.len());
        s.skip_lines();
        s.eat(b'(').then(|| s.skip_lines())?;
        Some((unquote(s.eat(b'@').then(|| s.ir_symbol().ok())??), at))
    };
    memchr::memmem::find_iter(text.as_bytes(), WORD).filter_map(function_at).collect()
}
