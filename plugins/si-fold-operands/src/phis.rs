//! Keeps a value in accumulators around a loop, where matrix instructions want it.

use crate::folder::{Folder, Origin};
use crate::gpu::Bank;
use crate::tally::Fold;
use mirplug_sdk::prelude::*;

impl Folder<'_> {
    /// A vector phi of copies from accumulators becomes a phi of those, and one copy.
    pub(crate) fn fold_into_phi(&mut self, id: Inst) -> Result {
        let phi = self.f.inst(id);
        let Some((result, class)) = self.accumulator_class(phi) else { return Ok(()) };
        let (block, mut draft) = (phi.block(), Draft::copy_of(phi));
        for index in (1..draft.operands.len()).step_by(2) {
            let (input, from) = (draft.operands[index], Block(draft.operands[index + 1].id));
            let copy = self.f.new_vreg(class)?;
            let source = self.accumulator_behind(input, block).unwrap_or(input).without_flags(RegFlags::KILLED);
            // A register that a terminator defines is no vector one, so the input is there by now.
            let made = self.f.insert(At::End(from), Draft::new(Opcode::COPY).def(copy).operand(source))?;
            self.lives_longer.extend(source.vreg());
            self.origins.resize(self.f.vreg_bound(), Origin::Opaque);
            // The walk has yet to reach the block of a back edge.
            if !self.f.flow().dominates(block, from) && self.f.flow().is_reachable(from) {
                self.fold_into_copy(made)?;
            }
            draft.operands[index] = Operand::read(copy);
        }
        let joined = self.f.new_vreg(class)?;
        self.origins.resize(self.f.vreg_bound(), Origin::Opaque);
        draft.operands[0] = Operand::def(joined);
        self.f.replace(id, draft)?;
        self.tally.add(Fold::Reshaped);
        self.f.insert(At::Start(block), Draft::new(Opcode::COPY).def(result).read(joined)).map(drop)
    }

    /// The phi's result, and the class of accumulators of its size, if an input is a copy of one.
    fn accumulator_class(&self, phi: InstRef) -> Option<(VReg, RegClass)> {
        let result = phi.vreg(0).filter(|&result| self.bank(result) == Bank::Vector)?;
        let mut inputs = phi.operands()[1..].iter().step_by(2);
        let is_defined = inputs.clone().all(|input| self.piece(*input).is_some());
        inputs.find_map(|&input| self.accumulator_behind(input, phi.block())).filter(|_| is_defined)?;
        // The copy would stand before the lanes are restored, and so miss some.
        let restores_lanes = |inst: InstRef| !inst.has(Properties::TERMINATOR) && self.gpu.writes_exec(inst);
        (!self.f.insts(phi.block()).any(restores_lanes)).then_some(())?;
        // A block that is named twice must give one register.
        let blocks = || phi.operands()[2..].iter().step_by(2);
        blocks().all(|block| blocks().filter(|&other| other == block).count() == 1).then_some(())?;
        let own = self.gpu.class(self.f.class(result));
        let is_twin = |&class: &RegClass| {
            let other = self.gpu.class(class);
            other.bank == Bank::Accumulator && other.bits == own.bits && other.aligned == own.aligned
        };
        // Larger classes come first.
        let mut classes = self.gpu.target.classes().filter(is_twin);
        classes.find(|&class| self.gpu.target.is_allocatable(class)).map(|class| (result, class))
    }

    /// The accumulator that `input` is a copy of, if a phi in `block` would see the same there.
    fn accumulator_behind(&self, input: Operand, block: Block) -> Option<Operand> {
        let copy = self.f.def(input.vreg().filter(|_| input.sub_reg() == SubReg::NONE)?)?;
        let source = self.moved_operand(copy).filter(|_| copy.opcode() == Opcode::COPY)?;
        let piece = self.piece(source).filter(|piece| self.bank(piece.vreg) == Bank::Accumulator)?;
        let is_whole = piece.bits.len() as u32 == self.gpu.class(self.f.class(input.vreg()?)).bits;
        (is_whole && !self.leaves_loop_of(piece.vreg, copy.block(), block)).then_some(source)
    }
}
