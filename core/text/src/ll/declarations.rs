//! What a module says outside its functions' bodies: its target, its named types, and each function's attributes.

use super::attributes::function_attributes;
use super::lexer::Lexer;
use super::outline::starts_entity;
use super::types::TypeReader;
use crate::Result;
use crate::diagnostic::fail;
use crate::scanner::{Scanner, unquote};
use hashbrown::HashMap;
use mirplug_abi::AttributePlace;
use mirplug_ir::Loader;
use mirplug_ir::llvm_ir::{Attribute, AttributeGroups, DataLayout, Module, Outline, TypeTable};
use mirplug_target::{Subtarget, TargetSpec};
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

#[derive(Default)]
pub(crate) struct ModuleHeader<'a> {
    triple: &'a str,
    /// With its offset.
    data_layout: (&'a str, usize),
    /// The offset of each function's `define` or `declare`, and the text after its name.
    functions: HashMap<Cow<'a, str>, (usize, Scanner<'a>)>,
    groups: AttributeGroups,
    /// Each named type as it is spelled, and the text of its definition.
    types: Vec<(&'a str, Scanner<'a>)>,
    /// The text outside the bodies, less debug information.
    lines: Vec<&'a str>,
    /// Made for the first function, since a file with no layout takes its target's.
    module: OnceLock<Arc<Module>>,
}

impl<'a> ModuleHeader<'a> {
    /// For the module of a `.mir` file, whose bodies and types are never read.
    pub fn scan(module: &'a str) -> Self {
        let mut found = Self::default();
        let mut s = Scanner::new(module, 0..module.len());
        let mut is_in_body = false;
        while !s.is_done() {
            s.skip_spaces();
            if matches!(s.peek(), b'd' | b'a' | b't') {
                found.note_entity(s);
            }
            let line = s.take_line();
            if !is_in_body || line.starts_with('}') || line.starts_with("define ") {
                let header = line.trim_end().strip_suffix('{').filter(|_| line.starts_with("define"));
                is_in_body = header.is_some();
                if !line.starts_with(['}', ';']) {
                    found.keep(header.unwrap_or(line));
                }
            } else if line.ends_with('}') {
                is_in_body = line.contains('{');
            }
            s.at += 1;
        }
        found
    }

    /// Keeps some text from outside the bodies.
    pub fn keep(&mut self, line: &'a str) {
        let node = line.strip_prefix('!').map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
        if !node.is_some_and(|node| node.starts_with(" = !DI") || node.starts_with(" = distinct !DI")) {
            self.lines.push(line);
        }
    }

    fn outline(&self) -> Outline {
        let mut outline = Outline::with_capacity(self.lines.iter().map(|line| line.len() + 1).sum());
        self.lines.iter().for_each(|line| outline.push(line, starts_entity(Scanner::new(line, 0..line.len()))));
        outline
    }

    /// Takes what matters of the entity that starts at `s`.
    pub fn note_entity(&mut self, mut s: Scanner<'a>) -> Option<()> {
        let start = s.at;
        if s.eat_word("define") || s.eat_word("declare") {
            s.at += memchr::memchr(b'@', s.rest())? + 1;
            self.functions.insert(unquote(s.ir_symbol().ok()?), (start, s));
        } else if s.eat(b'%') {
            let (name, mut lex) = (s.ir_symbol().ok()?, Lexer::new(s));
            (lex.eat(b'=') && lex.eat_word("type")).then(|| self.types.push((name, lex.s)))?;
        } else if s.eat_word("attributes") && s.eat(b'#') {
            let (number, mut lex) = (s.unsigned().ok()?, Lexer::new(s));
            (lex.eat(b'=') && lex.eat(b'{')).then(|| self.groups.insert(number, function_attributes(lex)))?;
        } else if s.eat_word("target") {
            let mut lex = Lexer::new(s);
            let key = lex.word();
            let value = lex.eat(b'=').then(|| { lex.s }.string().ok())??.trim_matches('"');
            match key {
                "triple" => self.triple = value,
                "datalayout" => self.data_layout = (value, lex.at()),
                _ => {}
            }
        }
        Some(())
    }

    /// Refuses a data layout that LLVM would.
    pub fn check_data_layout(&self) -> Result {
        let (text, at) = self.data_layout;
        DataLayout::parse(text).map(drop).or_else(|item| fail(at, format!("`{item}` is no item of a data layout")))
    }

    pub fn has_function(&self, name: &str) -> bool {
        self.functions.contains_key(name)
    }

    pub fn function_names(&self) -> impl Iterator<Item = &str> {
        self.functions.keys().map(|name| &**name)
    }

    /// As in llc: the flags' triple wins, the function's CPU wins, and the flags' features come last.
    pub fn spec_for(&self, function: &str, flags: &TargetSpec) -> TargetSpec {
        self.spec_with(&self.declaration(function).unwrap_or_default().1, flags)
    }

    /// The same for a function with these attributes.
    pub fn spec_with(&self, attributes: &[Attribute], flags: &TargetSpec) -> TargetSpec {
        let triple = if flags.triple.is_empty() { self.triple } else { &flags.triple };
        // llc takes an NVIDIA GPU from its flags alone. With none, the file's is the only word on what it will be given.
        let is_overruled = triple.starts_with("nvptx") && !flags.cpu.is_empty();
        let own = |key| self.groups.find(attributes, AttributePlace::FUNCTION, key).filter(|_| !is_overruled);
        let features = [own("target-features").unwrap_or_default(), &flags.features].join(",");
        let spec = TargetSpec::new(triple, own("target-cpu").unwrap_or(&flags.cpu), features.trim_matches(','));
        spec.described_in(flags.descriptions.clone())
    }

    /// Tells a function that is being read what the module says of it.
    pub fn describe(&self, f: &mut Loader) {
        f.set_module(self.module(f.target()).clone());
        if let Some((signature, attributes)) = self.declaration(f.name()) {
            f.set_declaration(signature, attributes);
        }
    }

    pub fn module(&self, target: &Subtarget) -> &Arc<Module> {
        self.module.get_or_init(|| {
            let stated = Some(self.data_layout.0).filter(|text| !text.is_empty());
            let data_layout = DataLayout::parse(stated.unwrap_or_else(|| target.default_data_layout()));
            let data_layout = data_layout.unwrap_or_default();
            let types = self.named_types(&data_layout).into();
            Arc::new(Module { data_layout, types, attribute_groups: self.groups.clone(), outline: self.outline() })
        })
    }

    /// One that cannot be read stays opaque, so that it troubles only the functions that use it.
    fn named_types(&self, data_layout: &DataLayout) -> TypeTable {
        let mut table = TypeTable::default();
        let ids: Vec<_> = self.types.iter().map(|(name, _)| table.declare(&unquote(name), name)).collect();
        for (id, &(_, definition)) in ids.into_iter().zip(&self.types) {
            if let Ok(body) = TypeReader::new(&mut Lexer::new(definition), &mut table, data_layout).any() {
                table.set_body(id, body);
            }
        }
        table
    }

    /// A function's text up to the end of its parameters, and its attributes.
    pub fn declaration(&self, function: &str) -> Option<(&'a str, Vec<Attribute>)> {
        let (start, after_name) = *self.functions.get(function)?;
        let mut lex = Lexer::new(after_name);
        lex.skip_item().ok()?;
        Some((lex.since(start), function_attributes(lex)))
    }
}
