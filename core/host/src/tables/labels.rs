//! Labels, records, alignment and the entries of jump tables.

use super::loan::table_functions;
use super::session::{View, edit, read, status, store, workspace};
use mirplug_abi::*;
use mirplug_ir::Trailer;

pub(super) static TABLE: LabelTable = LabelTable { label, add_record, block_align, set_block_align, set_jump_target };

table_functions! {
    fn label(view: *mut View, inst: Inst, after: u32, label: *mut Operand) -> Status {
        let side = if after == 0 { Trailer::BEFORE } else { Trailer::AFTER };
        status(edit(view, |function| workspace(view).labels.of(function, inst, side)).map(|made| store(label, made)))
    }

    fn add_record(view: *mut View, section: Str, align: u32, fields: Array<RecordField>) -> Status {
        let fields: Vec<RecordField> = fields.iter().copied().collect();
        status(edit(view, |function| {
            let own = workspace(view);
            own.records.add(function, &mut own.labels, section.as_str(), align, &fields)
        }))
    }

    fn block_align(view: *mut View, block: Block) -> u32 {
        let function = read(view).1;
        if function.contains_block(block) { function.block_detail(block).align.max(1) } else { 0 }
    }

    fn set_block_align(view: *mut View, block: Block, align: u32) -> Status {
        status(edit(view, |function| function.set_block_align(block, align)))
    }

    fn set_jump_target(view: *mut View, table: Operand, entry: u32, block: Block) -> Status {
        status(edit(view, |function| function.set_jump_target(table, entry, block)))
    }
}
