//! Walks a function while editing it.

use crate::{At, Draft, Error, Function, InstRef, Result};
use mirplug_abi::{Block, Inst};

/// A walk over all instructions in layout order. What it inserts is not visited.
pub struct Cursor<'f> {
    function: &'f mut Function,
    block: Block,
    current: Inst,
    upcoming: Inst,
}

impl<'f> Cursor<'f> {
    pub(crate) fn new(function: &'f mut Function) -> Self {
        let block = function.view().entry;
        let upcoming = block.get().map_or(Inst::NONE, |block| function.block(block).first);
        Self { function, block, current: Inst::NONE, upcoming }
    }

    /// Steps to the next instruction.
    #[inline]
    #[allow(clippy::should_implement_trait, reason = "the item borrows the cursor, which `Iterator` cannot express")]
    pub fn next(&mut self) -> Option<InstRef<'_>> {
        self.current = Inst::NONE;
        while self.upcoming == Inst::NONE {
            self.block = self.function.block(self.block.get()?).next;
            self.upcoming = self.function.block(self.block.get()?).first;
        }
        let inst = self.function.inst(self.upcoming);
        (self.current, self.upcoming) = (inst.id(), inst.next().map_or(Inst::NONE, InstRef::id));
        Some(inst)
    }

    /// The function, to read.
    pub fn function(&self) -> &Function {
        self.function
    }

    /// Removes the current instruction.
    pub fn erase(&mut self) -> Result {
        self.function.erase(self.current()?)
    }

    /// Rewrites the current instruction.
    pub fn replace(&mut self, draft: Draft) -> Result {
        self.function.replace(self.current()?, draft)
    }

    /// Makes an instruction just before the current one.
    pub fn insert_before(&mut self, draft: Draft) -> Result<Inst> {
        self.function.insert(At::Before(self.current()?), draft)
    }

    /// Makes an instruction just after the current one.
    pub fn insert_after(&mut self, draft: Draft) -> Result<Inst> {
        self.function.insert(At::After(self.current()?), draft)
    }

    fn current(&self) -> Result<Inst> {
        self.current.get().ok_or_else(|| Error::new("the cursor is not at an instruction"))
    }
}
