//! Moves arithmetic on a frame index to the unit that needs its result.

use crate::constants::Format;
use crate::folder::Folder;
use crate::gpu::Bank;
use crate::tally::Fold;
use mirplug_sdk::prelude::*;

impl Folder<'_> {
    /// A vector copy of a scalar sum with a frame index becomes the vector sum, which frame lowering does in one.
    pub(crate) fn vectorize_frame_arithmetic(&mut self, copy: Inst) -> Result {
        let Some((scalar, mut draft)) = self.vector_form(self.f.inst(copy)) else { return Ok(()) };
        self.lives_longer.extend(draft.operands[1].vreg());
        let shape = self.gpu.shape(draft.opcode);
        if shape.first_input == 2 {
            let carry = self.f.new_vreg(shape.slots[1].class)?;
            draft.operands.insert(1, Operand::def(carry).with_flags(RegFlags::DEAD));
        }
        self.tally.add(Fold::Reshaped);
        self.f.replace(copy, draft)?;
        self.f.erase_unused(scalar)
    }

    fn vector_form(&self, copy: InstRef) -> Option<(Inst, Draft)> {
        let (result, source) =
            (copy.vreg(0)?, self.moved_operand(copy).filter(|source| source.sub_reg() == SubReg::NONE)?.vreg()?);
        let scalar =
            self.f.def(source).filter(|_| self.bank(result) == Bank::Vector && self.f.only_use(source).is_some())?;
        let (long, short) = self.gpu.shape(scalar.opcode()).vector_forms?;
        let (frame, other) = match *scalar.inputs() {
            [frame, other] | [other, frame]
                if frame.is_frame_index() && (other.vreg().is_some() || other.as_imm().is_some()) =>
            {
                (frame, other)
            }
            _ => return None,
        };
        let is_inert = |operand: &Operand| operand.is_def() && operand.reg_flags().has(RegFlags::DEAD);
        let is_literal =
            other.as_imm().is_some_and(|value| !Format::B32.is_inline(value, self.gpu.features.inverse_two_pi));
        let shape = self.gpu.shape(if is_literal { short? } else { long });
        let fits = self.gpu.target.fits(self.f.class(result), SubReg::NONE, shape.slots[0].class);
        // With flat scratch, frame lowering adds the scalar frame register, whatever else is on the constant bus.
        let crowds_bus = other.is_reg() && self.gpu.features.flat_scratch && shape.bus_limit < 2;
        (fits && !crowds_bus && scalar.operands()[3..].iter().all(is_inert) && !scalar.is_in_bundle()).then_some(())?;
        let carries = self.gpu.target.implicit_defs(shape.opcode);
        carries.iter().all(|&carry| self.is_dead_after(carry, copy.id())).then_some(())?;
        let carries = carries.iter().map(|&carry| Operand::def(carry).with_flags(RegFlags::IMPLICIT | RegFlags::DEAD));
        let draft = Draft::new(shape.opcode)
            .flags(scalar.flags())
            .operand(copy.operands()[0])
            .operand(other.without_flags(RegFlags::KILLED))
            .operand(frame);
        Some((
            scalar.id(),
            draft
                .operands(std::iter::repeat_n(Operand::imm(0), shape.slots.len() - shape.first_input - 2))
                .operands(carries),
        ))
    }
}
