//! What is known of a value's bits: which bytes are zero, and whether only its sign was changed.

use crate::folder::Folder;
use crate::gpu::Bank;
use crate::operations::{Rule, Shift};
use crate::shape::Shape;
use crate::tally::Fold;
use mirplug_sdk::prelude::*;

/// Bits of a source's modifiers.
const NEGATED: i64 = 1;
const ABSOLUTE: i64 = 2;
const MAX_DEPTH: usize = 3;

/// All ones in each byte that has a bit set.
fn whole_bytes(bits: u32) -> u32 {
    u32::from_le_bytes(bits.to_le_bytes().map(|byte| if byte == 0 { 0 } else { 0xFF }))
}

impl Folder<'_> {
    /// Whether a mask keeps each byte of `operand` that may not be zero.
    pub(crate) fn is_within(&self, operand: Operand, mask: i32) -> bool {
        self.bytes_in_use(operand, MAX_DEPTH).is_some_and(|used| used & !mask as u32 == 0)
    }

    /// None if any byte may be.
    fn bytes_in_use(&self, operand: Operand, depth: usize) -> Option<u32> {
        if let Some(value) = self.constant_in(operand) {
            return Some(whole_bytes(value as u32));
        }
        let (def, depth) = (self.whole_result(operand)?, depth.checked_sub(1)?);
        let shape = self.gpu.shape(def.opcode());
        let source = |number| shape.source(number).map(|index| def.operands()[index]);
        let used = |number| self.bytes_in_use(source(number)?, depth);
        match shape.rule {
            Some(Rule::And) => Some(used(0).unwrap_or(!0) & used(1).unwrap_or(!0)),
            Some(Rule::Shift { direction: Shift::Right, reversed }) => {
                Some(whole_bytes(u32::MAX.wrapping_shr(self.constant_in(source((!reversed).into())?)? as u32)))
            }
            _ => shape.result_bits,
        }
    }

    /// The instruction whose first result is all that `operand` reads.
    fn whole_result(&self, operand: Operand) -> Option<InstRef<'_>> {
        let vreg = operand
            .vreg()
            .filter(|_| operand.sub_reg() == SubReg::NONE && !operand.reg_flags().has(RegFlags::UNDEF))?;
        self.f.def(vreg).filter(|def| def.vreg(0) == Some(vreg))
    }

    /// `v_cndmask` negates a source, or takes its absolute value, for less than the literal that did so.
    pub(crate) fn fold_signs(&mut self, id: Inst, shape: &Shape) -> Result {
        for index in [0, 1].into_iter().filter_map(|number| shape.source(number)) {
            let Some(modifiers) = shape.slots[index].modifiers.map(usize::from) else { continue };
            let inst = self.f.inst(id);
            let Some((def, source, modifier)) =
                self.sign_change(inst, index).filter(|_| inst.imm(modifiers) == Some(0))
            else {
                continue;
            };
            if self.gpu.target.fits(
                self.f.class(source.vreg().expect("it is in a bank")),
                source.sub_reg(),
                shape.slots[index].class,
            ) {
                self.f.set_operand(id, index, source.without_flags(RegFlags::KILLED))?;
                self.f.set_operand(id, modifiers, Operand::imm(modifier))?;
                self.f.erase_unused(def)?;
                self.lives_longer.extend(source.vreg());
                self.tally.add(Fold::Sign);
            }
        }
        Ok(())
    }

    /// The instruction that changes a sign for operand `index` alone, its source, and the modifier that does the same.
    fn sign_change(&self, user: InstRef, index: usize) -> Option<(Inst, Operand, i64)> {
        let operand = user.operands()[index];
        let def = self.whole_result(operand)?;
        let shape = self.gpu.shape(def.opcode());
        let (mask, modifier) = match shape.rule? {
            Rule::Xor => (i32::MIN, NEGATED),
            Rule::And => (i32::MAX, ABSOLUTE),
            _ => return None,
        };
        let (a, b) = (def.operands()[shape.source(0)?], def.operands()[shape.source(1)?]);
        let is_mask = |operand| self.constant_in(operand).is_some_and(|value| value as i32 == mask);
        let source = if is_mask(a) { b } else { is_mask(b).then_some(a)? };
        let is_plain = def.block() == user.block()
            && !def.is_in_bundle()
            && def.operands()[shape.slots.len()..].iter().all(|it| it.is_use() && it.vreg().is_none());
        (is_plain && self.bank(source.vreg()?) == Bank::Vector && self.f.only_use(operand.vreg()?).is_some())
            .then_some((def.id(), source, modifier))
    }
}
