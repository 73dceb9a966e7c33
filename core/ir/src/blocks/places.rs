//! Finds a block in a list of blocks. A pass may edit each edge of a huge switch or phi, so long lists get an index.

use crate::Function;
use hashbrown::HashMap;
use mirplug_abi::{Block, Inst};
use smallvec::SmallVec;

/// A longer list is indexed once it is searched, and its order gives way to speed when it is edited.
pub(super) const SHORT: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum List {
    Successors(Block),
    Predecessors(Block),
    /// The operands that start at this slot. An instruction that is replaced gets others.
    Operands(u32),
}

type Places = SmallVec<[u32; 2]>;

/// Every place in a list where a block is, and some where it once was.
#[derive(Clone, Default)]
pub(crate) struct PlaceIndex(HashMap<List, HashMap<Block, Places>>);

impl PlaceIndex {
    /// Whatever writes a block into a list must tell of it here.
    pub fn note(&mut self, list: List, block: Block, place: usize) {
        if let Some(index) = self.0.get_mut(&list) {
            index.entry(block).or_default().push(place as u32);
        }
    }

    /// Where `block` is in a list of `len` entries, last place first.
    fn find(
        &mut self,
        list: List,
        len: usize,
        block: Block,
        at: impl Fn(usize) -> Option<Block>,
    ) -> SmallVec<[usize; 2]> {
        let holds_it = |&place: &usize| place < len && at(place) == Some(block);
        if len <= SHORT {
            return (0..len).rev().filter(holds_it).collect();
        }
        let index = self.0.entry(list).or_insert_with(|| {
            let mut index = HashMap::<Block, Places>::new();
            let entries = (0..len).filter_map(|place| Some((at(place)?, place as u32)));
            entries.for_each(|(block, place)| index.entry(block).or_default().push(place));
            index
        });
        let Some(places) = index.get_mut(&block) else { return SmallVec::new() };
        // Operands past the end of a phi that was shortened come back unannounced, if that edit is taken back.
        let may_return = |place: usize| place >= len && matches!(list, List::Operands(_));
        places.retain(|&mut place| holds_it(&(place as usize)) || may_return(place as usize));
        places.sort_unstable();
        places.dedup();
        places.iter().rev().map(|&place| place as usize).filter(holds_it).collect()
    }
}

impl Function {
    pub(super) fn place_of_successor(&mut self, from: Block, to: Block) -> Option<usize> {
        let list = &self.block_details[from.index()].successors;
        self.block_places.find(List::Successors(from), list.len(), to, |place| Some(list[place])).pop()
    }

    pub(super) fn place_of_predecessor(&mut self, to: Block, from: Block) -> Option<usize> {
        let list = &self.block_details[to.index()].predecessors;
        self.block_places.find(List::Predecessors(to), list.len(), from, |place| Some(list[place])).pop()
    }

    /// The operands that name `block`, last first.
    pub(super) fn places_in(&mut self, inst: Inst, block: Block) -> SmallVec<[usize; 2]> {
        let record = self.insts[inst.index()];
        let list = &self.operands[record.first_operand as usize..][..record.operand_count as usize];
        self.block_places.find(List::Operands(record.first_operand), list.len(), block, |place| list[place].as_block())
    }
}
