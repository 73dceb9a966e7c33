//! Which physical registers matter at the end of each block.

use super::layout::places;
use mirplug_abi::{Reg, RegFlags};
use mirplug_ir::Function;
use std::collections::BTreeSet;

/// For each place in the layout, the registers that a later block of either function may read before writing them.
pub(super) fn live_out(functions: [&Function; 2]) -> Vec<BTreeSet<Reg>> {
    let mut all = vec![BTreeSet::new(); functions[0].block_count()];
    for f in functions {
        let places = places(f);
        let mut live_in = vec![BTreeSet::new(); f.block_count()];
        let mut written = live_in.clone();
        for block in f.blocks() {
            for inst in f.insts(block).filter(|&inst| !f.inst(inst).opcode.is_debug()) {
                let physical = |flags_wanted| {
                    let matching = f
                        .operands(inst)
                        .iter()
                        .filter(move |operand| operand.reg_flags() & (RegFlags::DEF | RegFlags::UNDEF) == flags_wanted);
                    matching.filter_map(|operand| operand.reg().filter(|reg| reg.is_physical()))
                };
                live_in[block.index()]
                    .extend(physical(RegFlags::NONE).filter(|reg| !written[block.index()].contains(reg)));
                written[block.index()].extend(physical(RegFlags::DEF));
            }
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in f.flow().order.iter().rev() {
                let out: BTreeSet<Reg> =
                    f.block_detail(block).successors.iter().flat_map(|next| &live_in[next.index()]).copied().collect();
                for &reg in out.difference(&written[block.index()]) {
                    changed |= live_in[block.index()].insert(reg);
                }
                all[places[block.index()]].extend(out);
            }
        }
    }
    all
}
