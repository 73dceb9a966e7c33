//! The keys around a body.

use super::Writer;
use crate::mir::CALL_LISTS;
use crate::output::{Echoes, Output};
use crate::yaml::Emitter;
use mirplug_abi::{Name, StackSlot, VReg, VRegRecord};
use mirplug_ir::{Entry, Node, Quoting, Value};
use std::borrow::Cow;

/// Where the `{` of an entry of `registers` stands.
const BRACE_COLUMN: usize = 4;

impl<'a> Writer<'a> {
    pub(super) fn document(&mut self) {
        self.out.put("---\n");
        for Entry { key, node, .. } in self.admitting_edits().entries() {
            match key.as_str() {
                "body" => {}
                "registers" => self.registers(node.items().first()),
                "jumpTable" => self.entry(key, &self.jump_tables(node)),
                "liveins" => self.entry(key, &self.without_lost_registers(node)),
                "stack" | "fixedStack" => {
                    let node = self.with_one_variable_per_slot(node);
                    self.entry(key, &node);
                }
                list if CALL_LISTS.contains(&list) => self.entry(key, &self.call_entries(list)),
                _ => self.entry(key, node),
            }
        }
        if self.f.header().get("body").is_some() {
            self.out.put("body:             |\n");
            self.body();
        }
        self.out.put("...\n");
    }

    /// The header, with what passes have added to the function.
    fn admitting_edits(&self) -> Cow<'a, Node> {
        let (mut header, gains) = (Cow::Borrowed(self.f.header()), self.f.gains());
        if gains.calls && !self.f.is_from_ir() {
            let frame = value_of(header.to_mut(), "frameInfo");
            ["adjustsStack", "hasCalls"].into_iter().for_each(|key| value_of(frame, key).value = plain(true));
        }
        if gains.phis && header.flag("noPhis") == Some(true) {
            value_of(header.to_mut(), "noPhis").value = plain(false);
        }
        if let slots @ [_, ..] = self.f.new_stack_slots() {
            let objects = slots.iter().map(|&(id, StackSlot { size, align, .. })| {
                let fields = [("id", id.into()), ("size", size), ("alignment", align)];
                node(Value::Map {
                    flow: true,
                    entries: fields.map(|(key, value)| Entry::new(key, plain(value))).into(),
                })
            });
            let stack = value_of(header.to_mut(), "stack");
            stack.value = Value::List { flow: false, items: stack.items().iter().cloned().chain(objects).collect() };
        }
        header
    }

    fn entry(&mut self, key: &str, node: &Node) {
        Emitter { out: self.out }.entry(key, node, 0);
    }

    /// Entries have the keys of `sample`, since older LLVMs refuse newer keys.
    fn registers(&mut self, sample: Option<&Node>) {
        let has = |key| sample.is_some_and(|sample| sample.get(key).is_some());
        let blanks =
            [has("preferred-register").then_some("preferred-register: ''"), has("flags").then_some("flags: [  ]")];
        let mut listed = (0..).map(VReg).zip(self.f.vregs()).filter(|(_, record)| record.name == Name::NONE).peekable();
        self.out.put(if listed.peek().is_some() { "registers:\n" } else { "registers:       []\n" });
        let mut endings = Echoes::default();
        for (vreg, record) in listed {
            if let Some(detail) = self.f.vreg_detail(vreg) {
                let class = String::from_utf8_lossy(self.class_or_bank(record));
                self.out.put("  - ");
                Emitter { out: self.out }.node(&with_value(detail, "class", plain(class)), BRACE_COLUMN);
            } else {
                let line_start = self.out.len();
                self.out.put("  - { id: ");
                self.out.put_index(record.number);
                // Where the line breaks depends on the length of the number.
                let (start, key) = (self.out.len(), (record.class, record.bank, self.out.len() - line_start));
                if !endings.repeat(record.class.index(), &key, self.out) {
                    self.register_ending(record, blanks, line_start);
                    endings.keep(record.class.index(), key, start..self.out.len());
                }
            }
        }
    }

    fn register_ending(&mut self, record: &VRegRecord, blanks: [Option<&str>; 2], mut line_start: usize) {
        self.out.put(", class: ");
        self.out.extend_from_slice(self.class_or_bank(record));
        for blank in blanks.into_iter().flatten() {
            self.out.put(", ");
            let line_end = self.out.len();
            if (Emitter { out: self.out }).wrap(line_end - line_start, BRACE_COLUMN) {
                line_start = line_end + 1;
            }
            self.out.put(blank);
        }
        self.out.put(" }\n");
    }

    fn jump_tables(&self, original: &Node) -> Node {
        let entries = self.f.objects().jump_tables.iter().map(|table| {
            let name = |&block| Value::Scalar(format!("%bb.{}", self.f.block(block).number).into(), Quoting::Single);
            let blocks = Value::List { flow: true, items: table.blocks.iter().map(name).map(node).collect() };
            node(Value::Map {
                flow: false,
                entries: vec![Entry::new("id", plain(table.id)), Entry::new("blocks", blocks)],
            })
        });
        with_value(original, "entries", Value::List { flow: false, items: entries.collect() })
    }

    /// The entries of `list`, with the positions that their calls have now.
    fn call_entries(&self, list: &str) -> Node {
        let mut items = Vec::new();
        for (bb, block) in self.f.blocks().enumerate().filter(|_| self.f.has_annotations()) {
            for (offset, inst) in self.f.insts(block).enumerate() {
                let entries = self.f.annotations(inst).into_iter().flat_map(|annotations| &annotations.call_entries);
                for (_, entry) in entries.filter(|(key, _)| *key == list) {
                    items.push(with_value(&with_value(entry, "bb", plain(bb)), "offset", plain(offset)));
                }
            }
        }
        node(Value::List { flow: false, items })
    }
}

fn node(value: Value) -> Node {
    Node { at: 0, value }
}

fn plain(text: impl ToString) -> Value {
    Value::Scalar(text.to_string().into(), Quoting::Plain)
}

/// The value of `key`, which is made if it is missing.
fn value_of<'n>(map: &'n mut Node, key: &str) -> &'n mut Node {
    match map.resolved() {
        Value::Map { .. } if matches!(map.value, Value::Repeated(_)) => map.value = map.resolved().clone(),
        Value::Map { .. } => {}
        _ => *map = Node::empty_map(),
    }
    let Value::Map { entries, .. } = &mut map.value else { unreachable!("it was just made a mapping") };
    let index = entries.iter().position(|entry| entry.key == key).unwrap_or(entries.len());
    entries.extend((index == entries.len()).then(|| Entry::new(key, Value::Modelled)));
    &mut entries[index].node
}

/// A copy of `map` in which `key`, if it is there, has `value`.
pub(super) fn with_value(map: &Node, key: &str, value: Value) -> Node {
    let mut copy = map.clone();
    if let Value::Map { entries, .. } = &mut copy.value
        && let Some(entry) = entries.iter_mut().find(|entry| entry.key == key)
    {
        entry.node.value = value;
    }
    copy
}
