//! Jump tables.

use crate::edit::{Result, refuse};
use crate::{Edit, Function};
use mirplug_abi::{Block, JumpTableKind, Operand, OperandKind};

/// A jump table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JumpTable {
    /// Its number.
    pub id: u32,
    /// Its destinations.
    pub blocks: Vec<Block>,
}

impl Function {
    /// The table that a `JUMP_TABLE` operand names.
    pub fn jump_table(&self, operand: Operand) -> Option<&JumpTable> {
        let tables = (operand.kind == OperandKind::JUMP_TABLE).then_some(&self.objects.jump_tables)?;
        Some(&tables[tables.binary_search_by_key(&operand.id, |table| table.id).ok()?])
    }

    /// Makes one entry of a jump table lead to another block.
    pub fn set_jump_target(&mut self, table: Operand, entry: u32, block: Block) -> Result {
        self.check_later_block(block)?;
        let tables = &mut self.objects.jump_tables;
        let found = tables.iter().position(|it| table.kind == OperandKind::JUMP_TABLE && it.id == table.id);
        let Some((table, target)) =
            found.and_then(|table| Some((table, tables[table].blocks.get_mut(entry as usize)?)))
        else {
            return refuse(format_args!("that is no jump table with an entry {entry}"));
        };
        self.journal.push(Edit::JumpTarget { table: table as u32, entry, old: std::mem::replace(target, block) });
        Ok(())
    }

    /// Makes a jump table. All of a function's are of one kind.
    pub fn new_jump_table(&mut self, kind: JumpTableKind, blocks: Vec<Block>) -> Result<Operand> {
        let (tables, old_kind) = (&self.objects.jump_tables, self.objects.jump_table_kind);
        let id = tables.last().map_or(Some(0), |last| last.id.checked_add(1));
        let Some(id) = id.filter(|_| !self.is_from_ir()) else { return refuse("only Machine IR has jump tables") };
        blocks.iter().try_for_each(|&block| self.check_block(block))?;
        if kind == JumpTableKind::NONE || JumpTableKind::named(kind.name()).is_none() {
            return refuse(format_args!("there is no kind of jump table with number {}", kind.0));
        } else if kind != old_kind && (old_kind != JumpTableKind::NONE || !tables.is_empty()) {
            return refuse(format_args!("the function's jump tables are of the kind `{old_kind:?}`, not `{kind:?}`"));
        } else if blocks.is_empty() || blocks.contains(&self.entry) {
            return refuse("a jump table leads to at least one block, and never to the entry block");
        }
        self.objects.jump_table_kind = kind;
        self.objects.jump_tables.push(JumpTable { id, blocks });
        self.note_object(Edit::NewJumpTable { old_kind });
        Ok(Operand::new(OperandKind::JUMP_TABLE, id, 0))
    }
}
