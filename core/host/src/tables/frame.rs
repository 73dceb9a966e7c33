//! What a function holds besides its instructions.

use super::loan::table_functions;
use super::session::{View, read};
use mirplug_abi::*;

pub(super) static TABLE: FrameTable = FrameTable { jump_table };

table_functions! {
    fn jump_table(view: *mut View, operand: Operand) -> Array<'static, Block> {
        let mut tables = read(view).1.objects().jump_tables.iter();
        let table = tables.find(|table| operand.kind == OperandKind::JUMP_TABLE && table.id == operand.id);
        Array::new(table.map_or(&[], |table| &table.blocks))
    }
}
