//! Which registers a function must leave alone, or put back.

use crate::Function;
use mirplug_abi::{FunctionFlags, Reg, StackObjectFlags};
use mirplug_target::Convention;

impl Function {
    /// Its reserved and callee-saved registers, if they are known.
    pub fn convention(&self) -> Option<&Convention> {
        self.convention.get_or_init(|| self.usual_convention().filter(|_| !self.hides_reads())).as_ref()
    }

    /// Counts a register, and all that overlap it, as reserved from now on.
    pub fn reserve(&mut self, reg: Reg) {
        let Some(mut convention) = self.convention().cloned() else { return };
        let aliases = (1..self.target.registers.len()).filter(|&other| self.target.overlap(reg, Reg(other as u32)));
        aliases.for_each(|alias| convention.reserved[alias / 32] |= 1 << (alias % 32));
        self.convention = Some(convention).into();
    }

    /// Whether its code may read registers that no operand names, so that none can be called free.
    pub(crate) fn hides_reads(&self) -> bool {
        ["naked", "split-stack"].iter().any(|name| self.attribute(name).is_some())
            || self.header.info.flags.has(FunctionFlags::HAS_EH_FUNCLETS | FunctionFlags::CALLS_EH_RETURN)
    }

    /// A file does not say which registers are reserved, so this holds only where the function is a plain C one.
    fn usual_convention(&self) -> Option<Convention> {
        let mut convention = self.target.convention().filter(|_| self.has_plain_signature())?;
        convention.callee_saved.extend(&self.header.callee_saved);
        Some(convention)
    }

    /// The callee-saved registers that the epilogue has put back by the time of a return.
    pub(crate) fn restored_registers(&self) -> Vec<Reg> {
        let objects = self.objects.fixed_stack.iter().chain(&self.objects.stack);
        objects.filter(|object| object.flags.has(StackObjectFlags::RESTORED)).map(|it| it.saved_register).collect()
    }
}
