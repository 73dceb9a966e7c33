//! The keys around a body.

use super::nodes::{block_list, flow_map, node, plain, quoted, value_of, with_value};
use super::{Writer, objects};
use crate::mir::{CALL_LISTS, may_call};
use crate::output::{Echoes, Output};
use crate::yaml::Emitter;
use mirplug_abi::{Name, VReg, VRegRecord};
use mirplug_ir::{Entry, Function, Node, Restated};
use std::borrow::Cow;

/// Where the `{` of an entry of `registers` stands.
const BRACE_COLUMN: usize = 4;

impl<'a> Writer<'a> {
    pub(super) fn document(&mut self) {
        self.out.put("---\n");
        let mut has_body = false;
        for Entry { key, node, .. } in self.current_header().entries() {
            match key.as_str() {
                "body" => has_body = true,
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
        if has_body {
            self.out.put("body:             |\n");
            self.body();
        }
        self.out.put("...\n");
    }

    /// The header's spelling, with the facts that it lacks.
    fn current_header(&self) -> Cow<'a, Node> {
        let (f, all) = (self.f, self.f.objects());
        let mut header = Cow::Borrowed(f.header_spelling());
        for Restated { within, key, value } in f.restated() {
            let map = if within.is_empty() { header.to_mut() } else { value_of(header.to_mut(), within) };
            *value_of(map, key) = value.clone();
        }
        self.complete(&mut header, "liveins", f.live_ins(), objects::live_in);
        self.complete(&mut header, "fixedStack", &all.fixed_stack, objects::stack_object);
        self.complete(&mut header, "stack", &all.stack, objects::stack_object);
        self.complete(&mut header, "constants", &all.constants, objects::constant);
        header
    }

    /// Adds those of `all` that come after what the list under `key` spells.
    fn complete<T>(&self, header: &mut Cow<Node>, key: &str, all: &[T], spell: fn(&Function, &T) -> Node) {
        let spelled = || header.get(key).map_or(0, |list| list.items().len());
        if !all.is_empty()
            && let Some(added @ [_, ..]) = all.get(spelled()..)
        {
            let list = value_of(header.to_mut(), key);
            list.value = block_list(list.items().iter().cloned().chain(added.iter().map(|it| spell(self.f, it))));
        }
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
            if self.f.vreg_detail(vreg).is_some() || self.f.register_hint(vreg).is_some() {
                self.detailed_register(vreg);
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

    fn detailed_register(&mut self, vreg: VReg) {
        let record = self.f.vreg(vreg);
        let class = plain(String::from_utf8_lossy(self.class_or_bank(record)));
        let entry = match self.f.vreg_detail(vreg) {
            Some(spelled) => with_value(spelled, "class", class),
            None => {
                let hint = self.f.register_hint(vreg).map(|hint| ("preferred-register", quoted(self.f.reg_name(hint))));
                flow_map([("id", plain(record.number)), ("class", class)].into_iter().chain(hint))
            }
        };
        self.out.put("  - ");
        Emitter { out: self.out }.node(&entry, BRACE_COLUMN);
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

    fn jump_tables(&self, spelled: &Node) -> Node {
        let (tables, mut map) = (&self.f.objects().jump_tables, spelled.clone());
        if !tables.is_empty() {
            value_of(&mut map, "entries").value = block_list(tables.iter().map(|it| objects::jump_table(self.f, it)));
        }
        map
    }

    /// The entries of `list`, with the positions that their calls have now. What is no longer a call has none.
    fn call_entries(&self, list: &str) -> Node {
        let (f, mut items) = (self.f, Vec::new());
        for (bb, block) in f.blocks().enumerate().filter(|_| f.has_annotations()) {
            for (offset, inst) in f.insts(block).enumerate() {
                let Some(notes) = f.annotations(inst).filter(|_| may_call(f, inst)) else { continue };
                let is_unspelled = notes.call_entries.is_empty() && !notes.call_arguments.is_empty();
                let made = (is_unspelled && list == "callSites").then(|| objects::call_site(f, &notes.call_arguments));
                let spelled = notes.call_entries.iter().filter(|(key, _)| *key == list).map(|(_, entry)| entry);
                for entry in spelled.chain(&made) {
                    items.push(with_value(&with_value(entry, "bb", plain(bb)), "offset", plain(offset)));
                }
            }
        }
        node(block_list(items))
    }
}
