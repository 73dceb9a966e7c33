//! How the blocks of two functions are matched.

use mirplug_abi::Block;
use mirplug_ir::Function;

/// Each block's place in the layout.
pub(super) fn places(f: &Function) -> Vec<usize> {
    let mut places = vec![0; f.block_count()];
    f.blocks().enumerate().for_each(|(place, block)| places[block.index()] = place);
    places
}

pub(super) fn outline(f: &Function) -> Vec<Vec<usize>> {
    let places = places(f);
    let places_of = |blocks: &[Block]| blocks.iter().map(|block| places[block.index()]).collect();
    let tables = f.objects().jump_tables.iter().map(|table| places_of(&table.blocks));
    f.blocks().map(|block| places_of(&f.block_detail(block).successors)).chain(tables).collect()
}
