//! Finds the triple, and each function's CPU and features, in a module of LLVM IR.

use crate::scanner::{Scanner, unquote};
use hashbrown::HashMap;
use mirplug_ir::Loader;
use mirplug_target::TargetSpec;
use smallvec::SmallVec;
use std::borrow::Cow;

/// The words that may follow a function's attributes.
const AFTER_ATTRIBUTES: [&str; 8] =
    ["section", "partition", "comdat", "align", "gc", "prefix", "prologue", "personality"];

#[derive(Default)]
pub(crate) struct ModuleTargets<'a> {
    triple: &'a str,
    data_layout: &'a str,
    /// Each function's text from its `define` or `declare` to the end of the module, and where its name ends in that.
    functions: HashMap<Cow<'a, str>, (&'a str, usize)>,
    groups: HashMap<u32, &'a str>,
}

impl<'a> ModuleTargets<'a> {
    pub fn scan(module: &'a str) -> Self {
        let mut found = Self::default();
        let mut s = Scanner::new(module, 0..module.len());
        while !s.is_done() {
            s.skip_spaces();
            if matches!(s.peek(), b'd' | b'a' | b't') {
                found.note_line(s);
            }
            s.take_line();
            s.at += 1;
        }
        found
    }

    pub fn note_line(&mut self, mut s: Scanner<'a>) -> Option<()> {
        let start = s.at;
        if s.eat_word("define") || s.eat_word("declare") {
            s.at += memchr::memchr(b'@', s.rest())? + 1;
            let name = unquote(s.symbol().ok()?);
            self.functions.insert(name, (&s.text[start..], s.at - start));
        } else if s.eat_word("attributes") && s.eat(b'#') {
            self.groups.insert(s.unsigned().ok()?, s.take_line().trim_matches([' ', '=', '{', '}']));
        } else if s.eat_word("target") {
            let value = if s.eat_word("triple") {
                &mut self.triple
            } else {
                s.eat_word("datalayout").then_some(&mut self.data_layout)?
            };
            s.eat_mark(b'=');
            *value = s.quoted(b'"').ok()?.trim_matches('"');
        }
        Some(())
    }

    pub fn has_function(&self, name: &str) -> bool {
        self.functions.contains_key(name)
    }

    pub fn function_names(&self) -> impl Iterator<Item = &str> {
        self.functions.keys().map(|name| &**name)
    }

    /// As in llc: the flags' triple wins, the function's CPU wins, and the flags' features come last.
    pub fn spec_for(&self, function: &str, flags: &TargetSpec) -> TargetSpec {
        let triple = if flags.triple.is_empty() { self.triple } else { &flags.triple };
        let own = |key| if triple.starts_with("nvptx") { None } else { self.attribute(function, key) };
        let features = [own("\"target-features\"").unwrap_or_default(), &flags.features].join(",");
        let spec = TargetSpec::new(triple, own("\"target-cpu\"").unwrap_or(&flags.cpu), features.trim_matches(','));
        TargetSpec { descriptions: flags.descriptions.clone(), ..spec }
    }

    /// Tells a function that is being read what the module says of it.
    pub fn describe(&self, f: &mut Loader) {
        f.set_data_layout(self.data_layout);
        if let Some((signature, rest)) = self.declaration(f.name()) {
            let mut inline = String::new();
            for word in rest.split_inclusive(' ') {
                let keyword = &word[..word.bytes().position(|byte| byte == b' ' || byte == b'(').unwrap_or(word.len())];
                if word.starts_with(['!', '{']) || AFTER_ATTRIBUTES.contains(&keyword) {
                    break;
                } else if !word.starts_with('#')
                    && !keyword.ends_with("unnamed_addr")
                    && !word.starts_with("addrspace(")
                {
                    inline.push_str(word);
                }
            }
            let groups = self.groups_named_in(rest);
            let parts: SmallVec<[&str; 4]> =
                std::iter::once(inline.trim()).chain(groups).filter(|part| !part.is_empty()).collect();
            f.set_declaration(signature, parts.join(" "));
        }
    }

    /// A function's text up to the end of its parameters, which may run over several lines, and the rest of that line.
    fn declaration(&self, function: &str) -> Option<(&'a str, &'a str)> {
        let (text, name_end) = *self.functions.get(function)?;
        let mut depth = 0_isize;
        let end =
            memchr::memchr2_iter(b'(', b')', &text.as_bytes()[name_end..]).map(|at| name_end + at).find(|&at| {
                depth += if text.as_bytes()[at] == b'(' { 1 } else { -1 };
                depth == 0
            })?;
        Some((&text[..=end], Scanner::new(text, end + 1..text.len()).take_line()))
    }

    fn groups_named_in(&self, line: &str) -> impl Iterator<Item = &'a str> {
        memchr::memchr_iter(b'#', line.as_bytes()).filter_map(move |mark| {
            let digits = Scanner::new(line, mark + 1..line.len()).take_while(|byte| byte.is_ascii_digit());
            self.groups.get(&digits.parse::<u32>().ok()?).copied()
        })
    }

    fn attribute(&self, function: &str, key: &str) -> Option<&'a str> {
        let (_, line) = self.declaration(function)?;
        let mut places = std::iter::once(line).chain(self.groups_named_in(line));
        places.find_map(|text| text.split_once(key)?.1.trim_start().strip_prefix('=')?.split('"').nth(1))
    }
}
