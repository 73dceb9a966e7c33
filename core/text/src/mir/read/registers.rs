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

/// An entry of `registers`.
pub(super) struct Declared<'a> {
    at: usize,
    number: u32,
    class: Cow<'a, str>,
    /// The whole entry, if it has a hint, flags or keys of its own.
    detail: Option<Box<Node>>,
}

impl<'a> Declared<'a> {
    fn from_node(node: &Node, warnings: &mut Vec<Diagnostic>) -> Result<Self> {
        schema::check(node, schema::REGISTER, warnings)?;
        let at = node.at as usize;
        let (Some(id), Some(class)) = (node.get("id"), node.get("class").and_then(Node::text)) else {
            return fail(at, "an entry of `registers` needs an `id` and a `class`");
        };
        let is_blank = |node: &Node| node.text().is_none_or(str::is_empty) && node.items().is_empty();
        let has_detail =
            node.entries().iter().any(|entry| !matches!(&*entry.key, "id" | "class") && !is_blank(&entry.node));
        let detail = has_detail.then(|| Box::new(node.clone()));
        Ok(Self { at, number: super::header::number(id)?, class: class.to_owned().into(), detail })
    }

    /// An entry exactly as llc prints one with no hint and no flags.
    #[inline]
    fn from_plain_line(s: &mut Scanner<'a>) -> Option<Self> {
        let at = s.at + 1;
        s.eat_str("\n  - { id: ").then_some(())?;
        let (number, digits) = s.short_number_at(0)?;
        s.at += digits;
        s.eat_str(", class: ").then_some(())?;
        let class = s.take(&WORD).into();
        let ends = s.eat_str(", preferred-register: ''")
            && (s.eat_str(", flags: [  ] }") || s.eat_str(", \n      flags: [  ] }") || s.eat_str(" }"));
        ends.then_some(Self { at, number, class, detail: None })
    }
}

/// Reads a list in llc's layout without building its tree, since it can be half of a file.
/// The header keeps only the first entry, which shows the writer the dialect.
pub(super) fn read_as_printed<'a>(
    parser: &mut Parser<'a>,
    declared: &mut Vec<Declared<'a>>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Option<Value>> {
    const COLUMN: usize = 2;
    if !parser.s.rest().starts_with(b"\n  - ") {
        return Ok(None);
    }
    let first = parser.block_item(COLUMN)?;
    loop {
        let mut line = parser.s;
        if let Some(entry) = Declared::from_plain_line(&mut line) {
            parser.s = line;
            declared.push(entry);
        } else if let Some(node) = parser.block_item(COLUMN)? {
            declared.push(Declared::from_node(&node, warnings)?);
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
        rest: Vec<Declared>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result {
        for node in header.get("registers").map(Node::items).unwrap_or_default() {
            let entry = Declared::from_node(node, warnings)?;
            let vreg = self.declare_number(&entry)?;
            self.set_class(vreg, &entry.class, entry.at)?;
        }
        // Neighbours often share a class, which then needs no look-up.
        let mut last: Option<(&str, RegClass)> = None;
        for entry in &rest {
            let vreg = self.declare_number(entry)?;
            match last.filter(|&(name, class)| class != RegClass::NONE && name == entry.class) {
                Some((_, class)) => self.f.vreg_mut(vreg).class = class,
                None => self.set_class(vreg, &entry.class, entry.at)?,
            }
            last = Some((&entry.class, self.f.vreg(vreg).class));
        }
        Ok(())
    }

    #[inline]
    fn declare_number(&mut self, entry: &Declared) -> Result<VReg> {
        let known = self.f.vregs().len();
        let vreg = self.numbered_vreg(entry.number);
        if vreg.index() < known {
            return fail(entry.at, format!("%{} is listed twice under `registers`", entry.number));
        }
        if let Some(detail) = &entry.detail {
            self.f.set_vreg_detail(vreg, Node::clone(detail));
        }
        Ok(vreg)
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
