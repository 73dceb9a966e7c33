//! Finds the triple, and each function's CPU and features, in a module of LLVM IR.

use crate::scanner::{Scanner, unquote};
use hashbrown::HashMap;
use mirplug_ir::Loader;
use mirplug_ir::llvm_ir::DataLayout;
use mirplug_target::TargetSpec;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

/// The words that may follow a function's attributes.
const AFTER_ATTRIBUTES: [&str; 8] =
    ["section", "partition", "comdat", "align", "gc", "prefix", "prologue", "personality"];

/// Attributes, line by line.
type Lines<'a> = Vec<&'a str>;

#[derive(Default)]
pub(crate) struct ModuleTargets<'a> {
    triple: &'a str,
    data_layout: &'a str,
    layout: OnceLock<Arc<DataLayout>>,
    /// Each function's text from its `define` or `declare` to the end of the module, and where its name ends in that.
    functions: HashMap<Cow<'a, str>, (&'a str, usize)>,
    groups: HashMap<u32, Lines<'a>>,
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
            let number = s.unsigned().ok()?;
            s.take_while(|byte| byte.is_ascii_whitespace() || byte == b'=' || byte == b'{');
            self.groups.insert(number, lines_up_to(s, b'}'));
        } else if s.eat_word("target") {
            let value = if s.eat_word("triple") {
                &mut self.triple
            } else {
                s.eat_word("datalayout").then_some(&mut self.data_layout)?
            };
            s.take_while(|byte| byte.is_ascii_whitespace() || byte == b'=');
            *value = s.quoted(b'"').ok()?.trim_matches('"');
        }
        Some(())
    }

    /// Where functions are, unless a call says otherwise.
    pub fn program_address_space(&self) -> u32 {
        self.data_layout.split('-').find_map(|item| item.strip_prefix('P')?.parse().ok()).unwrap_or(0)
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
        // llc takes an NVIDIA GPU from its flags alone. With none, the file's is the only word on what it will be given.
        let is_overruled = triple.starts_with("nvptx") && !flags.cpu.is_empty();
        let own = |key| if is_overruled { None } else { self.attribute(function, key) };
        let features = [own("\"target-features\"").unwrap_or_default(), &flags.features].join(",");
        let spec = TargetSpec::new(triple, own("\"target-cpu\"").unwrap_or(&flags.cpu), features.trim_matches(','));
        spec.described_in(flags.descriptions.clone())
    }

    /// Tells a function that is being read what the module says of it.
    pub fn describe(&self, f: &mut Loader) {
        let text = if self.data_layout.is_empty() { f.target().default_data_layout() } else { self.data_layout };
        f.set_layout(self.layout.get_or_init(|| DataLayout::parse(text).unwrap_or_default().into()).clone());
        if let Some((signature, rest)) = self.declaration(f.name()) {
            let mut inline = String::new();
            for word in rest.iter().flat_map(|line| line.split([' ', '\t'])) {
                let keyword = &word[..word.bytes().position(|byte| byte == b'(').unwrap_or(word.len())];
                if word.starts_with('!') || AFTER_ATTRIBUTES.contains(&keyword) {
                    break;
                } else if !word.starts_with('#')
                    && !keyword.ends_with("unnamed_addr")
                    && !word.starts_with("addrspace(")
                {
                    inline.extend([word, " "]);
                }
            }
            let mut attributes = inline.trim().to_owned();
            for group in self.groups_named_in(&rest).filter(|group| !group.is_empty()) {
                attributes.extend([if attributes.is_empty() { "" } else { " " }, group]);
            }
            f.set_declaration(signature, attributes);
        }
    }

    /// A function's text up to the end of its parameters, which may run over several lines, and what follows up to its body.
    fn declaration(&self, function: &str) -> Option<(&'a str, Lines<'a>)> {
        let (text, name_end) = *self.functions.get(function)?;
        let mut depth = 0_isize;
        let end =
            memchr::memchr2_iter(b'(', b')', &text.as_bytes()[name_end..]).map(|at| name_end + at).find(|&at| {
                depth += if text.as_bytes()[at] == b'(' { 1 } else { -1 };
                depth == 0
            })?;
        let rest = Scanner::new(text, end + 1..text.len());
        Some((&text[..=end], lines_up_to(rest, if text.starts_with("define") { b'{' } else { b'\n' })))
    }

    fn groups_named_in(&self, lines: &[&'a str]) -> impl Iterator<Item = &'a str> {
        let named_in = move |line: &&'a str| {
            let line = *line;
            memchr::memchr_iter(b'#', line.as_bytes()).filter_map(move |mark| {
                let digits = Scanner::new(line, mark + 1..line.len()).take_while(|byte| byte.is_ascii_digit());
                self.groups.get(&digits.parse::<u32>().ok()?)
            })
        };
        lines.iter().flat_map(named_in).flatten().copied()
    }

    fn attribute(&self, function: &str, key: &str) -> Option<&'a str> {
        let (_, lines) = self.declaration(function)?;
        let mut places = lines.iter().copied().chain(self.groups_named_in(&lines));
        places.find_map(|text| text.split_once(key)?.1.trim_start().strip_prefix('=')?.split('"').nth(1))
    }
}

/// Each line up to the first `end` outside quotes, without its comment and its outer spaces.
fn lines_up_to(mut s: Scanner<'_>, end: u8) -> Lines<'_> {
    let (mut lines, mut start) = (Lines::new(), s.at);
    loop {
        s.take_while(|byte| byte != end && !matches!(byte, b'"' | b';' | b'\n'));
        if s.peek() == b'"' {
            _ = s.quoted(b'"');
            continue;
        }
        lines.push(s.since(start).trim());
        if s.peek() == b';' {
            s.take_line();
        }
        if s.peek() == end || !s.eat(b'\n') {
            return lines;
        }
        start = s.at;
    }
}
