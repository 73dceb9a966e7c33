//! Which registers a function must leave alone, or put back.

use crate::Function;
use mirplug_abi::{FunctionFlags, Reg, StackObjectFlags};
use mirplug_target::Convention;

impl Function {
    /// Its reserved and callee-saved registers, if they are known.
    pub fn convention(&self) -> Option<&Convention> {
        self.convention.get_or_init(|| self.usual_convention().filter(|_| !self.hides_reads())).as_ref()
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
