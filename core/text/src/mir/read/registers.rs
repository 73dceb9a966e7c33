//! Virtual registers: the `registers` list, and what the body says of them.

use super::FunctionReader;
use crate::diagnostic::fail;
use crate::mir::schema;
use crate::scanner::{Scanner, WORD};
use crate::yaml::Parser;
use crate::{Diagnostic, Result};
use mirplug_abi::{Bank, Name, Namespace, RegClass, Type, VReg};
use mirplug_ir::{Node, Value};
use std::borrow::Cow;

/// The entries of `registers`.
#[derive(Default)]
pub(super) struct Declared<'a> {
    entries: Vec<Declaration>,
    classes: Vec<Cow<'a, str>>,
    /// Each whole entry that has a hint, flags or keys of its own, with its number.
    details: Vec<(u32, Node)>,
}

struct Declaration {
    at: u32,
    number: u32,
    /// An index into [`Declared::classes`].
    class: u32,
}

/// For some classes, the bytes that start with the name, its length, and its index.
type RecentClasses = [(u128, usize, u32); 32];

impl<'a> Declared<'a> {
    pub fn with_capacity(entries: usize) -> Self {
        Self { entries: Vec::with_capacity(entries), ..Self::default() }
    }

    fn add_class(&mut self, name: Cow<'a, str>) -> u32 {
        self.classes.push(name);
        self.classes.len() as u32 - 1
    }

    fn add_node(&mut self, node: &Node, warnings: &mut Vec<Diagnostic>) -> Result {
        schema::check(node, schema::REGISTER, warnings)?;
        let (Some(id), Some(class)) = (node.get("id"), node.get("class").and_then(Node::text)) else {
            return fail(node.at as usize, "an entry of `registers` needs an `id` and a `class`");
        };
        if !WORD.spells(class) || class.starts_with(['-', '.']) {
            return fail(node.at as usize, format!("`{}` cannot be the name of a class", class.escape_debug()));
        }
        let (number, class) = (super::fields::number(id)?, self.add_class(class.to_owned().into()));
        let is_blank = |node: &Node| node.text().is_none_or(str::is_empty) && node.items().is_empty();
        if node.entries().iter().any(|entry| !matches!(&*entry.key, "id" | "class") && !is_blank(&entry.node)) {
            self.details.push((number, node.clone()));
        }
        self.entries.push(Declaration { at: node.at, number, class });
        Ok(())
    }

    /// Takes an entry exactly as llc prints one with no hint and no flags, and returns where it ends.
    #[inline(always)]
    fn add_plain_line(&mut self, mut s: Scanner<'a>, recent: &mut RecentClasses) -> Option<usize> {
        let at = s.at as u32 + 1;
        s.eat_str("\n  - { id: ").then_some(())?;
        let (number, digits) = s.short_number_at(0)?;
        s.at += digits;
        s.eat_str(", class: ").then_some(())?;
        let window = u128::from_le_bytes(*s.rest().first_chunk()?);
        let place = ((window ^ window >> 64) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - recent.len().ilog2());
        let (known, length, class) = &mut recent[place as usize];
        if *known != window {
            let name = Some(s.peek_word()).filter(|name| !name.starts_with(['-', '.']))?;
            // The window tells only a name that ends within it.
            *known = if name.len() < size_of_val(&window) { window } else { 0 };
            (*length, *class) = (name.len(), self.add_class(name.into()));
        }
        s.at += *length;
        let ends = s.eat_str(", preferred-register: ''")
            && (s.eat_str(", flags: [  ] }") || s.eat_str(", \n      flags: [  ] }") || s.eat_str(" }"));
        ends.then(|| self.entries.push(Declaration { at, number, class: *class })).map(|()| s.at)
    }
}

/// Reads a list in llc's layout without building its tree, since it can be half of a file.
/// The header keeps only the first entry, which shows the writer the dialect.
pub(super) fn read_as_printed<'a>(
    parser: &mut Parser<'a>,
    declared: &mut Declared<'a>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Option<Value>> {
    const COLUMN: usize = 2;
    if !parser.s.rest().starts_with(b"\n  - ") {
        return Ok(None);
    }
    let (first, mut recent) = (parser.block_item(COLUMN)?, RecentClasses::default());
    loop {
        if let Some(end) = declared.add_plain_line(parser.s, &mut recent) {
            parser.s.at = end;
        } else if let Some(node) = parser.block_item(COLUMN)? {
            declared.add_node(&node, warnings)?;
        } else {
            return Ok(Some(Value::List { flow: false, items: first.into_iter().collect() }));
        }
    }
}

impl FunctionReader<'_> {
    /// Declares the entries in `header`, and then `rest`.
    pub(super) fn declare_registers(
        &mut self,
        header: &Node,
        rest: Declared,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result {
        let mut first = Declared::default();
        header
            .get("registers")
            .map(Node::items)
            .unwrap_or_default()
            .iter()
            .try_for_each(|node| first.add_node(node, warnings))?;
        self.declare(first).and_then(|()| self.declare(rest))
    }

    fn declare(&mut self, declared: Declared) -> Result {
        let mut looked_up = vec![None; declared.classes.len()];
        for &Declaration { at, number, class } in &declared.entries {
            let known = self.f.vregs().len();
            let vreg = self.numbered_vreg(number);
            if vreg.index() < known {
                return fail(at as usize, format!("%{number} is listed twice under `registers`"));
            } else if let Some(constraint) = looked_up[class as usize] {
                let record = self.f.vreg_mut(vreg);
                (record.class, record.bank) = constraint;
            } else {
                self.set_class(vreg, &declared.classes[class as usize], at as usize)?;
                looked_up[class as usize] = Some((self.f.vreg(vreg).class, self.f.vreg(vreg).bank));
            }
        }
        for (number, detail) in declared.details {
            let vreg = self.numbered_vreg(number);
            self.reader.hints.extend(detail.get("preferred-register").map(|hint| (vreg, hint.clone())));
            self.f.set_vreg_detail(vreg, detail);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn numbered_vreg(&mut self, number: u32) -> VReg {
        let known = self.reader.dense_vregs.get(number as usize).and_then(|vreg| vreg.get());
        known.unwrap_or_else(|| self.new_numbered_vreg(number))
    }

    #[inline]
    fn new_numbered_vreg(&mut self, number: u32) -> VReg {
        let (dense, index) = (&mut self.reader.dense_vregs, number as usize);
        if index >= self.dense_limit {
            return self.sparse_vreg(Name::NONE, number);
        } else if index >= dense.len() {
            dense.resize((index * 2 + 64).min(self.dense_limit), VReg::NONE);
        }
        dense[index] = self.f.add_vreg(number, Name::NONE);
        dense[index]
    }

    pub(super) fn sparse_vreg(&mut self, name: Name, number: u32) -> VReg {
        *self.reader.sparse_vregs.entry((name, number)).or_insert_with(|| self.f.add_vreg(number, name))
    }

    /// `name` is a class, a bank or `_`.
    #[inline]
    pub(super) fn set_class(&mut self, vreg: VReg, name: &str, at: usize) -> Result {
        let before = *self.f.vreg(vreg);
        let (class, bank) = if name == "_" {
            (0, 0)
        } else if let Some(class) = self.described(Namespace::CLASS, name) {
            (class, 0)
        } else if let Some(bank) = self.described(Namespace::BANK, name) {
            (0, bank)
        } else {
            (self.undescribed(Namespace::CLASS, name, at)?, 0)
        };
        let (class, bank) = (RegClass(class as u16), Bank(bank as u16));
        if (before.class, before.bank) != (RegClass::NONE, Bank::NONE) && (before.class, before.bank) != (class, bank) {
            let earlier = match before.class.get() {
                Some(class) => self.f.name_of(Namespace::CLASS, class.0),
                None => self.f.name_of(Namespace::BANK, before.bank.0),
            };
            return fail(at, format!("{} is in `{name}` here, but in `{earlier}` earlier", self.f.reg_name(vreg)));
        }
        let record = self.f.vreg_mut(vreg);
        (record.class, record.bank) = (class, bank);
        Ok(())
    }

    pub(super) fn set_type(&mut self, vreg: VReg, ty: Type, at: usize) -> Result {
        match std::mem::replace(&mut self.f.vreg_mut(vreg).ty, ty) {
            earlier if earlier.is_none() || earlier == ty => Ok(()),
            earlier => fail(at, format!("{} has type {ty} here, but {earlier} earlier", self.f.reg_name(vreg))),
        }
    }
}
