//! Finds the triple, and each function's CPU and features, in a module of LLVM IR.

use crate::scanner::{Scanner, unquote};
use hashbrown::HashMap;
use mirplug_target::TargetSpec;
use std::borrow::Cow;

#[derive(Default)]
pub(crate) struct ModuleTargets<'a> {
    triple: &'a str,
    pub data_layout: &'a str,
    /// The line that declares each function, from after its name.
    functions: HashMap<Cow<'a, str>, &'a str>,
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
        if s.eat_word("define") || s.eat_word("declare") {
            s.at += memchr::memchr(b'@', s.rest())? + 1;
            let name = unquote(s.symbol().ok()?);
            // Parameters may run over several lines.
            s.at += memchr::memchr(b')', s.rest())?;
            self.functions.insert(name, s.take_line());
        } else if s.eat_word("attributes") && s.eat(b'#') {
            self.groups.insert(s.unsigned().ok()?, s.take_line());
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
        let own = |key| self.attribute(function, key).filter(|_| !triple.starts_with("nvptx"));
        let features = [own("\"target-features\"").unwrap_or_default(), &flags.features].join(",");
        let spec = TargetSpec::new(triple, own("\"target-cpu\"").unwrap_or(&flags.cpu), features.trim_matches(','));
        TargetSpec { descriptions: flags.descriptions.clone(), ..spec }
    }

    fn attribute(&self, function: &str, key: &str) -> Option<&'a str> {
        let line = *self.functions.get(function)?;
        let group = |after_mark: &str| {
            let digits = after_mark.split(|c: char| !c.is_ascii_digit()).next()?;
            self.groups.get(&digits.parse::<u32>().ok()?).copied()
        };
        let mut places = std::iter::once(line).chain(line.split('#').skip(1).filter_map(group));
        places.find_map(|text| text.split_once(key)?.1.trim_start().strip_prefix('=')?.split('"').nth(1))
    }
}
