//! Copies and sequences, which only ever move bytes.

use super::evaluator::Evaluator;
use super::lanes::{is_plain_copy, note_copy};
use super::terms::Value;
use mirplug_abi::Operand;

impl Evaluator<'_> {
    /// Gives `result` a value that is a copy of another.
    pub fn copy(&mut self, result: Operand, mut value: Value, is_from_scalar: bool) {
        note_copy(self, result, &mut value, is_from_scalar);
        self.define(result, |_, _| value);
    }

    pub fn plain_copy(&mut self, result: Operand, source: Operand) -> bool {
        let size = self.size_of(result).or(self.size_of(source));
        let mut value = self.raw(source, size);
        let size = size.unwrap_or(value.len());
        if !source.is_reg() || !is_plain_copy(self, result, source, &mut value, size) || value.len() != size {
            return false;
        }
        self.copy(result, value, self.is_scalar(source));
        true
    }

    pub fn sequence(&mut self, operands: &[Operand]) -> bool {
        let Some(size) = self.size_of(operands[0]) else { return false };
        let mut whole = self.terms.apply("an undefined value", Vec::new(), size);
        for pair in operands[1..].chunks(2).filter(|pair| !pair[0].is_implicit()) {
            let Some(span) =
                pair.get(1).and_then(|index| self.span_of(index.sub_reg())).filter(|span| span.end <= size)
            else {
                return false;
            };
            let mut part = self.raw(pair[0], Some(span.len()));
            if !is_plain_copy(self, operands[0], pair[0], &mut part, span.len()) || part.len() != span.len() {
                return false;
            }
            note_copy(self, operands[0], &mut part, self.is_scalar(pair[0]));
            whole[span].copy_from_slice(&part);
        }
        self.copy(operands[0], whole, false);
        true
    }
}
