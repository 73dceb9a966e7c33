//! How the MIR of LLVM 23 and later spelled a function, where that differs from what passes see.

use crate::{Function, Loader};
use hashbrown::{HashMap, HashSet};
use mirplug_abi::{Block, Inst, Name, Slot, VReg};

/// Only the reader and the writer of MIR look inside it.
#[derive(Clone, Debug, Default)]
pub struct Dialect {
    /// Whether it tells integers from floats, as `i32` and `f32`.
    pub has_kinds: bool,
    /// For each register that was read, whether its type was an integer, and not just so many bits as in `s32`.
    pub integer_vregs: Vec<bool>,
    /// The same for each memory operand that was read.
    pub integer_accesses: Vec<bool>,
    /// The lane sizes of the registers that were just so many bits.
    pub kindless_sizes: HashSet<u32>,
    /// For each undescribed instruction, a bit for each operand that showed its type.
    pub shown_types: HashMap<Inst, u64>,
    /// The comment after each register that has one, by the operand's place in the pool.
    pub comments: HashMap<Slot, Name>,
    /// The blocks that list no successors, and whose last instruction may or may not fall through.
    pub open_ended: HashSet<Block>,
}

impl Dialect {
    /// Whether a register whose lanes are scalars of `size` bits holds integers. One that a pass made does, unless it
    /// may be a copy or a lane of one that has no kind.
    pub fn is_integer(&self, vreg: VReg, size: u32) -> bool {
        let made = || self.has_kinds && !self.kindless_sizes.contains(&size);
        self.integer_vregs.get(vreg.index()).copied().unwrap_or_else(made)
    }
}

impl Function {
    /// How it was spelled, if it comes from the MIR of LLVM 23 or later.
    pub fn dialect(&self) -> Option<&Dialect> {
        self.dialect.as_deref()
    }
}

impl Loader {
    /// Says that the function comes from the MIR of LLVM 23 or later.
    pub fn set_dialect(&mut self, dialect: Box<Dialect>) {
        self.function.dialect = Some(dialect);
    }
}
