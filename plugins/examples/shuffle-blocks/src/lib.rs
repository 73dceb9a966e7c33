//! Lays blocks out at random, and mends the branches. `--seed` picks the order. Run it at `pre-emit`, after which LLVM
//! places no block, and still makes the unwind directives follow the layout.

use mirplug_sdk::{BlockFlags, prelude::*};

mirplug_sdk::export!(ShuffleBlocks);

struct ShuffleBlocks;

impl Pass for ShuffleBlocks {
    const INFO: PassInfo = PassInfo::new("shuffle-blocks", "Lay blocks out at random").asks_llvm();

    fn new(_: &Target, _: &Options) -> Result<Self> {
        Ok(Self)
    }

    fn run(&self, f: &mut Function) -> Result {
        let blocks: Vec<Block> = f.blocks().collect();
        if blocks.iter().any(|&block| f.block(block).flags.has(BlockFlags::FUNCLET_ENTRY)) {
            count("functions left alone, for their funclets", 1);
            return Ok(());
        }
        let branches = blocks.iter().map(|&block| f.branch(block)).collect::<Result<Vec<_>>>()?;

        // The unwinder must meet the prologue before any block that has a frame.
        let is_prologue = |&block: &Block| f.insts(block).any(|inst| inst.flags().has(InstFlags::FRAME_SETUP));
        let fixed = blocks.iter().rposition(is_prologue).unwrap_or(0);
        // A block whose end LLVM cannot rewrite may fall through, so it keeps the next one behind it.
        let mut runs: Vec<Vec<Block>> = vec![Vec::new()];
        for (index, (&block, branch)) in blocks.iter().zip(&branches).enumerate() {
            runs.last_mut().expect("there is one from the start").push(block);
            if index >= fixed && (branch.is_some() || !f.successors(block).contains(&f.block(block).next)) {
                runs.push(Vec::new());
            }
        }
        for index in 2..runs.len() {
            runs.swap(index, 1 + f.random_below(index as u64) as usize);
        }

        for pair in runs.concat().windows(2) {
            if f.block(pair[0]).next != pair[1] {
                f.move_block(pair[1], pair[0])?;
                count("blocks moved", 1);
            }
        }
        let mut known = blocks.iter().zip(&branches).filter_map(|(&block, branch)| Some((block, branch.as_ref()?)));
        known.try_for_each(|(block, branch)| f.set_branch(block, branch))
    }
}
