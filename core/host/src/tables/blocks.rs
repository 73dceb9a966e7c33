//! Edits of the control-flow graph.

use super::loan::table_functions;
use super::session::{View, edit, read, status};
use mirplug_abi::*;

pub(super) static TABLE: BlockTable = BlockTable {
    new_block,
    move_block,
    erase_block,
    split_block,
    add_edge,
    remove_edge,
    redirect_edge,
    edge_probability,
    live_ins,
    update_live_ins,
};
pub(super) static EDGES: EdgeTable = EdgeTable { last_block, replace_phi_block };

table_functions! {
    fn new_block(view: *mut View, after: Block) -> Block {
        edit(view, |function| function.new_block(after)).unwrap_or_default()
    }

    fn move_block(view: *mut View, block: Block, after: Block) -> Status {
        status(edit(view, |function| function.move_block(block, after)))
    }

    fn erase_block(view: *mut View, block: Block) -> Status {
        status(edit(view, |function| function.erase_block(block)))
    }

    fn split_block(view: *mut View, at: Position) -> Block {
        edit(view, |function| function.split_block(at)).unwrap_or_default()
    }

    fn add_edge(view: *mut View, from: Block, to: Block, probability: u32) -> Status {
        status(edit(view, |function| function.add_edge(from, to, probability)))
    }

    fn remove_edge(view: *mut View, from: Block, to: Block) -> Status {
        status(edit(view, |function| function.remove_edge(from, to)))
    }

    fn redirect_edge(view: *mut View, from: Block, old: Block, new: Block) -> Status {
        status(edit(view, |function| function.redirect_edge(from, old, new)))
    }

    fn last_block(view: *mut View) -> Block {
        read(view).1.last_block()
    }

    fn replace_phi_block(view: *mut View, block: Block, old: Block, new: Block) -> Status {
        status(edit(view, |function| function.replace_phi_block(block, old, new)))
    }

    fn edge_probability(view: *mut View, from: Block, to: Block) -> u32 {
        let function = read(view).1;
        if function.contains_block(from) { function.edge_probability(from, to) } else { 0 }
    }

    fn live_ins(view: *mut View, block: Block) -> Array<'static, LiveIn> {
        let function = read(view).1;
        Array::new(if function.contains_block(block) { &function.block_detail(block).live_ins } else { &[] })
    }

    fn update_live_ins(view: *mut View, block: Block) -> Status {
        status(edit(view, |function| function.update_live_ins(block)))
    }
}
