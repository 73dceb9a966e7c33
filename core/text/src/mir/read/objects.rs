//! The header's lists of stack objects, constants and jump tables.

use super::FunctionReader;
use super::fields::{items, required, set_number};
use crate::Result;
use crate::diagnostic::fail;
use mirplug_abi::{JumpTableKind, Reg, StackId, StackObject, StackObjectFlags, StackSlot};
use mirplug_ir::{JumpTable, Node, PoolConstant, PoolValue};

/// What `read` makes of each item of the list at `path`, by ascending `id`.
fn by_id<T>(path: &str, list: &[Node], mut read: impl FnMut(u32, &Node) -> Result<T>) -> Result<Vec<T>> {
    let mut numbered = list.iter().map(|item| Ok((required(item, "id")?, item))).collect::<Result<Vec<_>>>()?;
    numbered.sort_by_key(|&(id, _)| id);
    match numbered.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some(pair) => fail(pair[1].1.at as usize, format!("id {} is used twice under `{path}`", pair[1].0)),
        None => numbered.into_iter().map(|(id, item)| read(id, item)).collect(),
    }
}

pub(super) fn constants(list: &Node) -> Result<Vec<PoolConstant>> {
    by_id("constants", list.items(), |id, item| {
        let text = item.get("value").and_then(Node::text).unwrap_or_default();
        let is_targets_own = item.get("isTargetSpecific").and_then(Node::as_bool) == Some(true);
        let known = if is_targets_own { None } else { super::pool::value(text) };
        let mut constant =
            PoolConstant { id, align: 0, value: known.unwrap_or_else(|| PoolValue::Opaque(text.into())) };
        item.get("alignment").map_or(Ok(()), |node| set_number(&mut constant.align, node)).map(|()| constant)
    })
}

impl FunctionReader<'_> {
    /// `sort` is what all objects under `key` have in common.
    pub(super) fn stack_objects(&mut self, key: &str, list: &Node, sort: StackObjectFlags) -> Result<Vec<StackObject>> {
        by_id(key, list.items(), |id, item| {
            let (mut slot, mut flags) = (StackSlot::default(), sort | StackObjectFlags::RESTORED);
            let (mut stack, mut saved_register) = (StackId::DEFAULT, Reg::NONE);
            for entry in item.entries() {
                let (node, word) = (&entry.node, entry.node.text().unwrap_or_default());
                match entry.key.as_str() {
                    "size" => set_number(&mut slot.size, node)?,
                    "alignment" => set_number(&mut slot.align, node)?,
                    "offset" => set_number(&mut slot.offset, node)?,
                    "type" if word == "spill-slot" => flags |= StackObjectFlags::SPILL_SLOT,
                    "type" if word == "variable-sized" => flags |= StackObjectFlags::VARIABLE_SIZED,
                    "stack-id" if !word.is_empty() => stack = StackId::named(word).unwrap_or(StackId::OTHER),
                    "callee-saved-register" => saved_register = self.register_in(Some(node))?,
                    key @ ("isImmutable" | "isAliased" | "callee-saved-restored") => {
                        let flag = StackObjectFlags::named(key).unwrap_or_default();
                        flags = node
                            .as_bool()
                            .map_or(flags, |holds| if holds { flags | flag } else { flags.without(flag) });
                    }
                    _ => {}
                }
            }
            if saved_register == Reg::NONE {
                flags = flags.without(StackObjectFlags::RESTORED);
            }
            Ok(StackObject { slot: StackSlot { align: slot.align.max(1), ..slot }, id, flags, stack, saved_register })
        })
    }

    pub(super) fn jump_tables(&self, map: &Node) -> Result<(Vec<JumpTable>, JumpTableKind)> {
        let tables = by_id("jumpTable.entries", items(map, "entries"), |id, item| {
            Ok(JumpTable {
                id,
                blocks: items(item, "blocks").iter().map(|it| self.block_in(it)).collect::<Result<_>>()?,
            })
        })?;
        let kind = map.get("kind").and_then(|kind| JumpTableKind::named(kind.text()?));
        Ok((tables, kind.unwrap_or_default()))
    }
}
