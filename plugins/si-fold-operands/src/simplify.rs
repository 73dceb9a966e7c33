//! Turns operations whose result is known into moves and copies.

use crate::folder::Folder;
use crate::gpu::Bank;
use crate::operations::{Rule, Shift};
use crate::shape::Shape;
use crate::tally::Fold;
use crate::values::is_plain_copy;
use mirplug_sdk::prelude::*;

enum Outcome {
    Constant(i32),
    Source(Operand),
}

impl Folder<'_> {
    /// Returns whether the instruction became a move or a copy.
    #[inline]
    pub(crate) fn simplify(&mut self, id: Inst, shape: &Shape) -> Result<bool> {
        match shape.rule.and_then(|rule| self.outcome(self.f.inst(id), shape, rule)) {
            Some(outcome) => self.rewrite(id, shape, outcome),
            None => Ok(false),
        }
    }

    fn rewrite(&mut self, id: Inst, shape: &Shape, outcome: Outcome) -> Result<bool> {
        let Some(draft) = self.simpler(self.f.inst(id), shape, outcome) else { return Ok(false) };
        let is_copy = draft.opcode == Opcode::COPY;
        self.lives_longer.extend(draft.operands.get(1).and_then(|source| source.vreg()));
        self.f.replace(id, draft)?;
        self.tally.add(Fold::Simplified);
        if is_copy {
            self.fold_into_copy(id)?;
        }
        Ok(true)
    }

    fn simpler(&self, inst: InstRef, shape: &Shape, outcome: Outcome) -> Option<Draft> {
        let operands = inst.operands();
        let has_other_effect = |operand: &Operand| {
            operand.is_def() && !operand.reg_flags().has(RegFlags::DEAD) || operand.vreg().is_some()
        };
        if shape.has_modifiers(inst) || operands[shape.slots.len()..].iter().any(has_other_effect) {
            return None;
        }
        let bank = self.bank(operands[0].vreg()?);
        match outcome {
            Outcome::Constant(value) => self.move_of(operands[0], bank, 32, value.into()),
            Outcome::Source(source) => {
                let piece = self.piece(source).filter(|piece| piece.bits.len() == 32)?;
                is_plain_copy(bank, self.bank(piece.vreg))
                    .then(|| Draft::new(Opcode::COPY).operand(operands[0]).operand(source))
            }
        }
    }

    fn outcome(&self, inst: InstRef, shape: &Shape, rule: Rule) -> Option<Outcome> {
        use Outcome::{Constant, Source};
        let source = |number| shape.source(number).map(|index| inst.operands()[index]);
        let value = |operand: Option<Operand>| Some(self.constant_in(operand?)? as i32);
        let (first, second) = ((source(0), value(source(0))), (source(1), value(source(1))));
        let is_symmetric = matches!(rule, Rule::And | Rule::Or | Rule::Xor);
        let is_reversed = matches!(rule, Rule::Shift { reversed: true, .. }) || (is_symmetric && first.1.is_some());
        let ((x, x_value), (y, y_value)) = if is_reversed { (second, first) } else { (first, second) };
        Some(match (rule, x_value, y_value) {
            (Rule::Not, Some(a), _) => Constant(!a),
            (Rule::And, Some(a), Some(b)) => Constant(a & b),
            (Rule::Or, Some(a), Some(b)) => Constant(a | b),
            (Rule::Xor, Some(a), Some(b)) => Constant(a ^ b),
            // The hardware uses only the low five bits of a count, as `wrapping_sh*` do.
            (Rule::Shift { direction: Shift::Left, .. }, Some(a), Some(b)) => Constant(a.wrapping_shl(b as u32)),
            (Rule::Shift { direction: Shift::Right, .. }, Some(a), Some(b)) => {
                Constant((a as u32).wrapping_shr(b as u32) as i32)
            }
            (Rule::Shift { direction: Shift::RightSigned, .. }, Some(a), Some(b)) => Constant(a.wrapping_shr(b as u32)),
            (Rule::And, _, Some(b @ 0)) | (Rule::Or, _, Some(b @ -1)) => Constant(b),
            (Rule::And, _, Some(-1)) | (Rule::Or | Rule::Xor | Rule::Shift { .. }, _, Some(0)) => Source(x?),
            (Rule::And, _, Some(mask)) if self.is_within(x?, mask) => Source(x?),
            (Rule::BitField, Some(width), Some(offset)) => {
                Constant((!(-1_i32).wrapping_shl(width as u32)).wrapping_shl(offset as u32))
            }
            (Rule::Select, Some(a), Some(b)) if a == b => Constant(a),
            (Rule::Select, ..) if x?.same_value(y?) => Source(x?.without_flags(RegFlags::KILLED)),
            (Rule::ReadLane, Some(a), _) => Constant(a),
            (Rule::ReadLane, ..) => {
                let aliases = self.aliases(x?, inst, true)?;
                let scalar = aliases.pieces.iter().rfind(|piece| self.bank(piece.vreg) == Bank::Scalar)?;
                Source(self.operand_for(scalar)?)
            }
            _ => return None,
        })
    }
}
