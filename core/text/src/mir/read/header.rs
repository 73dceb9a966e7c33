//! The header keys that name blocks, instructions or numbered objects.

use super::FunctionReader;
use crate::Result;
use crate::diagnostic::fail;
use crate::mir::CALL_LISTS;
use mirplug_abi::{Block, Inst, Properties};
use mirplug_ir::{Entry, JumpTable, Node, Objects, Value};

pub(super) fn number(node: &Node) -> Result<u32> {
    node.text()
        .and_then(|text| text.parse().ok())
        .map_or_else(|| fail(node.at as usize, "expected a number that fits in 32 bits"), Ok)
}

fn field(entry: &Node, key: &str) -> Result<u32> {
    entry.get(key).map_or_else(|| fail(entry.at as usize, format!("this entry has no `{key}`")), number)
}

fn items<'n>(header: &'n Node, path: &str) -> &'n [Node] {
    header.at_path(path).map(Node::items).unwrap_or_default()
}

/// The `id`s of a list, ascending.
fn ids(header: &Node, path: &str) -> Result<Vec<u32>> {
    let mut ids =
        items(header, path).iter().map(|entry| Ok((field(entry, "id")?, entry.at))).collect::<Result<Vec<_>>>()?;
    ids.sort_unstable();
    match ids.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some(pair) => fail(pair[1].1 as usize, format!("id {} is used twice under `{path}`", pair[1].0)),
        None => Ok(ids.into_iter().map(|(id, _)| id).collect()),
    }
}

impl FunctionReader<'_> {
    /// Runs after the body is read, and marks the keys that the function now holds as IR.
    pub(super) fn resolve_header(&mut self, header: &mut Node) -> Result<Objects> {
        ids(header, "jumpTable.entries")?;
        let mut jump_tables = Vec::new();
        for entry in items(header, "jumpTable.entries") {
            let blocks = items(entry, "blocks").iter().map(|node| self.block_named(node)).collect::<Result<_>>()?;
            jump_tables.push(JumpTable { id: field(entry, "id")?, blocks });
        }
        jump_tables.sort_by_key(|table| table.id);
        self.attach_call_entries(header)?;
        let objects = Objects {
            stack: ids(header, "stack")?,
            fixed_stack: ids(header, "fixedStack")?,
            constants: ids(header, "constants")?,
            jump_tables,
        };

        // If a pass erases the copy of a live-in, only `registers` can still give that register its class.
        let needs_registers = header.get("registers").is_none()
            && items(header, "liveins").iter().any(|entry| entry.get("virtual-reg").is_some());
        if let Value::Map { entries, .. } = &mut header.value {
            let is_modelled = |entry: &&mut Entry| entry.key == "body" || CALL_LISTS.contains(&&*entry.key);
            entries.iter_mut().filter(is_modelled).for_each(|entry| entry.node.value = Value::Modelled);
            if needs_registers {
                entries.insert(1, Entry::new("registers", Value::Modelled));
            }
        }
        Ok(objects)
    }

    fn block_named(&self, node: &Node) -> Result<Block> {
        let text = node.text().unwrap_or_default();
        let number = text.strip_prefix("%bb.").and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
        let block = number.and_then(|number| self.reader.blocks.get(&number));
        block.copied().map_or_else(|| fail(node.at as usize, format!("`{text}` is no block of this function")), Ok)
    }

    fn attach_call_entries(&mut self, header: &Node) -> Result {
        if CALL_LISTS.iter().all(|list| items(header, list).is_empty()) {
            return Ok(());
        }
        let layout: Vec<Block> = self.f.blocks().collect();
        let mut insts: Vec<Vec<Inst>> = vec![Vec::new(); layout.len()];
        layout.iter().for_each(|&block| insts[block.index()].extend(self.f.insts(block)));
        for list in CALL_LISTS {
            for entry in items(header, list) {
                let (bb, offset) = (field(entry, "bb")?, field(entry, "offset")?);
                let may_call =
                    |inst: &Inst| self.f.opcode_info(*inst).properties.has(Properties::CALL | Properties::UNDESCRIBED);
                // llc reads `bb` as a position but prints a block's number, which can differ.
                let blocks = [layout.get(bb as usize), self.reader.blocks.get(&bb)].into_iter().flatten();
                let call = blocks.filter_map(|block| insts[block.index()].get(offset as usize).copied()).find(may_call);
                let Some(call) = call else {
                    return fail(entry.at as usize, format!("block {bb} has no call at offset {offset}"));
                };
                self.f.annotations_mut(call).call_entries.push((list, entry.clone()));
            }
        }
        Ok(())
    }
}
