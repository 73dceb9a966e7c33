//! The operands of an instruction that is being put together.

use mirplug_abi::Operand;
use smallvec::SmallVec;
use std::ops::{Deref, DerefMut};

/// A list of operands that seldom allocates. It dereferences to a slice.
///
/// ```
/// # use mirplug_sdk::{Draft, Opcode, Operand};
/// let mut draft = Draft::new(Opcode::STACKMAP).imm(7).imm(8);
/// draft.operands.remove(0);
/// assert_eq!(draft.operands[..], [Operand::imm(8)]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Operands(SmallVec<[Operand; 12]>);

impl Operands {
    /// Adds one at the end.
    #[inline]
    pub fn push(&mut self, operand: Operand) {
        self.0.push(operand);
    }

    /// Adds one before `index`, which must be at most the length.
    #[inline]
    pub fn insert(&mut self, index: usize, operand: Operand) {
        self.0.insert(index, operand);
    }

    /// Takes out the one at `index`, which must be there.
    pub fn remove(&mut self, index: usize) -> Operand {
        self.0.remove(index)
    }

    /// Keeps the first `len`.
    pub fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
    }

    /// Keeps those for which `keep` holds.
    pub fn retain(&mut self, mut keep: impl FnMut(&Operand) -> bool) {
        self.0.retain(|operand| keep(operand));
    }
}

impl Deref for Operands {
    type Target = [Operand];

    #[inline]
    fn deref(&self) -> &[Operand] {
        &self.0
    }
}

impl DerefMut for Operands {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Operand] {
        &mut self.0
    }
}

impl<'a> IntoIterator for &'a Operands {
    type Item = &'a Operand;
    type IntoIter = std::slice::Iter<'a, Operand>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a> IntoIterator for &'a mut Operands {
    type Item = &'a mut Operand;
    type IntoIter = std::slice::IterMut<'a, Operand>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl From<&[Operand]> for Operands {
    #[inline]
    fn from(operands: &[Operand]) -> Self {
        Self(SmallVec::from_slice(operands))
    }
}

impl Extend<Operand> for Operands {
    #[inline]
    fn extend<I: IntoIterator<Item = Operand>>(&mut self, operands: I) {
        self.0.extend(operands);
    }
}

impl FromIterator<Operand> for Operands {
    fn from_iter<I: IntoIterator<Item = Operand>>(operands: I) -> Self {
        Self(operands.into_iter().collect())
    }
}
