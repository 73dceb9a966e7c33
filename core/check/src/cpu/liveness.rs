//! Which registers may still be read. It comes from the operands alone, since a pass may have left its lists wrong.

use super::decode::Action;
use super::registers::Location;
use super::side::Side;
use hashbrown::HashSet;
use mirplug_abi::*;

pub(super) type Live = HashSet<Location>;

impl Side<'_> {
    /// Works out what is live at the start of each block, past its phis.
    pub fn find_liveness(&mut self) {
        self.entering = vec![Live::new(); self.f.block_count()];
        loop {
            let mut is_settled = true;
            for &block in self.f.flow().order.iter().rev() {
                let live = self.live_from(block, self.f.block(block).first);
                is_settled &= live.len() == self.entering[block.index()].len();
                self.entering[block.index()] = live;
            }
            if is_settled {
                return;
            }
        }
    }

    /// What is live just before an instruction, or with none at the end of its block.
    pub fn live_from(&self, block: Block, first: Inst) -> Live {
        let (f, mut live, mut throughout) = (self.f, Live::new(), Vec::new());
        let locations = |operand| self.registers.part(f, operand).into_iter().flat_map(|part| part.locations);
        for &next in &f.block_detail(block).successors {
            let mut passed = self.entering[next.index()].clone();
            self.phis(block, next).for_each(|(result, _)| locations(result).for_each(|it| _ = passed.remove(&it)));
            passed.extend(self.phis(block, next).flat_map(|(_, source)| locations(source)));
            // Control can leave for these in the middle of the block.
            if f.block(next).flags.has(BlockFlags::LANDING_PAD | BlockFlags::INLINE_ASM_TARGET) {
                throughout.extend(passed.iter().copied());
            }
            live.extend(passed);
        }
        let mut insts: Vec<Inst> = std::iter::successors(first.get(), |&inst| f.inst(inst).next.get()).collect();
        while let Some(inst) = insts.pop() {
            let written = match &self.actions[inst.index()] {
                Action::Nothing => continue,
                Action::Assemble(to, _) | Action::Widen(to, _) => std::slice::from_ref(to),
                Action::Compute(operation) | Action::Effect(operation) => &operation.outputs,
                Action::Jump(_) | Action::Branch(..) => &[],
            };
            // An earlier terminator may leave with a register that a later one writes.
            for part in written.iter().filter(|_| !f.opcode_info(inst).properties.has(Properties::TERMINATOR)) {
                part.locations.iter().filter(|&&it| self.overwrites(part, it)).for_each(|it| _ = live.remove(it));
            }
            live.extend(f.operands(inst).iter().filter(|operand| operand.is_use()).flat_map(|&it| locations(it)));
            if f.opcode_info(inst).properties.has(Properties::RETURN) {
                live.extend(self.handed_back.iter().flat_map(|part| part.locations.iter().copied()));
            }
        }
        let always = self.registers.exec.iter().chain([&self.registers.stack_pointer]).copied().map(Location::Whole);
        live.extend(throughout.into_iter().chain(always));
        live
    }
}
