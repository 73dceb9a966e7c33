//! Writes YAML with llc's padding and line breaks, so that its output comes back byte for byte.

use crate::output::Output;
use crate::scanner::WORD;
use mirplug_ir::{Node, Quoting, Value};

const VALUE_COLUMN: usize = 17;
const WRAP_COLUMN: usize = 70;

pub(crate) struct Emitter<'o> {
    pub out: &'o mut Vec<u8>,
}

impl Emitter<'_> {
    /// `key: value` and a line end. The key's own indent is already written.
    pub fn entry(&mut self, key: &str, node: &Node, indent: usize) {
        if let Value::Repeated(repeated) = &node.value {
            let written = repeated.written.get_or_init(|| {
                let mut out = Vec::new();
                Emitter { out: &mut out }.entry(key, &repeated.node, indent);
                out
            });
            return self.out.extend_from_slice(written);
        }
        self.key(key);
        if is_inline(node) {
            self.out.put_spaces(VALUE_COLUMN.saturating_sub(key.len() + 1).max(1));
        } else {
            self.out.push(b'\n');
            self.out.put_spaces(indent + 2);
        }
        self.node(node, indent + 2);
    }

    /// A value and a line end, from the cursor. Its further lines are at `indent`.
    pub fn node(&mut self, node: &Node, indent: usize) {
        if is_inline(node) {
            self.inline(node, indent);
            return self.out.push(b'\n');
        }
        for (index, item) in node.items().iter().enumerate() {
            self.out.put_spaces(if index == 0 { 0 } else { indent });
            self.out.put("- ");
            self.node(item, indent + 2);
        }
        for (index, entry) in node.entries().iter().enumerate() {
            self.out.put_spaces(if index == 0 { 0 } else { indent });
            self.entry(&entry.key, &entry.node, indent);
        }
    }

    fn key(&mut self, key: &str) {
        if WORD.spells(key) {
            self.out.put(key)
        } else {
            self.scalar(key, Quoting::Double)
        }
        self.out.push(b':');
    }

    fn inline(&mut self, node: &Node, indent: usize) {
        match &node.value {
            Value::Scalar(text, quoting) => self.scalar(text, *quoting),
            Value::List { flow: false, items } if items.is_empty() => self.out.put("[]"),
            Value::List { flow: false, items } => items.iter().for_each(|item| {
                self.out.push(b'\n');
                self.out.put_spaces(indent + 2);
                self.out.put("- ");
                self.inline(item, indent + 4);
            }),
            Value::List { items, .. } => self.flow(("[ ", " ]"), items, |emitter, item| emitter.inline(item, indent)),
            Value::Map { entries, .. } if entries.is_empty() => self.out.put("{}"),
            Value::Map { entries, .. } => self.flow(("{ ", " }"), entries, |emitter, entry| {
                emitter.key(&entry.key);
                emitter.out.push(b' ');
                emitter.inline(&entry.node, indent);
            }),
            Value::Repeated(repeated) => self.inline(&repeated.node, indent),
            Value::Modelled => {}
        }
    }

    fn flow<T>(&mut self, (open, close): (&str, &str), items: &[T], write: impl Fn(&mut Self, &T)) {
        let start = self.column();
        self.out.put(open);
        for (index, item) in items.iter().enumerate() {
            self.out.put(if index == 0 { "" } else { ", " });
            self.wrap(self.column(), start);
            write(self, item);
        }
        self.out.put(close);
    }

    /// Breaks the line before an item of the brackets that opened at column `start`, if llc would.
    #[inline]
    pub fn wrap(&mut self, column: usize, start: usize) -> bool {
        if column > WRAP_COLUMN {
            self.out.push(b'\n');
            self.out.put_spaces(start + 2);
        }
        column > WRAP_COLUMN
    }

    fn column(&self) -> usize {
        self.out.len() - memchr::memrchr(b'\n', self.out).map_or(0, |newline| newline + 1)
    }

    fn scalar(&mut self, text: &str, quoting: Quoting) {
        match quoting {
            Quoting::Plain => self.out.put(text),
            Quoting::Single if !text.contains(['\n', '\'']) => self.out.put_between("'", text, "'"),
            Quoting::Single if !text.contains('\n') => self.out.put_between("'", &text.replace('\'', "''"), "'"),
            _ => {
                self.out.push(b'"');
                for character in text.chars() {
                    match character {
                        '"' | '\\' => self.out.put_display(format_args!("\\{character}")),
                        '\0'..' ' | '\x7f' => self.out.put_display(format_args!("\\x{:02X}", u32::from(character))),
                        _ => self.out.put_display(character),
                    }
                }
                self.out.push(b'"');
            }
        }
    }
}

fn is_inline(node: &Node) -> bool {
    match &node.value {
        Value::List { flow, items } => *flow || items.is_empty(),
        Value::Map { flow, entries } => *flow || entries.is_empty(),
        _ => true,
    }
}
