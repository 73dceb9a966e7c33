//! The shape in which all encodings of an operation are equal.

use crate::symbolic::terms::{Value, as_constant};

/// An instruction, apart from its encoding.
pub(super) struct Form {
    pub name: &'static str,
    /// `src0`, `src1` and `src2` as the instruction reads them, each followed by its modifiers if it has any.
    pub sources: [Value; 3],
    /// The named fields that are not zero, and all other inputs.
    pub others: Vec<(&'static str, Value)>,
    /// Why it cannot be encoded, if it cannot.
    pub flaw: Option<&'static str>,
}

impl Form {
    pub fn take_field(&mut self, name: &str) -> u64 {
        let found = self.others.iter().position(|(own, _)| *own == name);
        found.and_then(|at| as_constant(&self.others.remove(at).1)).unwrap_or(0)
    }
}
