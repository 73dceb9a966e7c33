//! An instruction's flags.

use crate::output::Output;
use mirplug_abi::{Inst, InstFlags, Opcode};
use mirplug_ir::{FAST_MATH, Function, Operations};

/// Those of an instruction's flags that LLVM IR allows on it.
pub(super) fn allowed_flags(f: &Function, operations: &Operations, inst: Inst) -> InstFlags {
    let flags = f.inst(inst).flags & operations.of(f, inst).map_or(InstFlags::NONE, |row| row.ir_flags);
    let gives_floats = || {
        let mut results = f.operands(inst).iter().take_while(|operand| operand.is_def()).map(|&it| f.type_of(it));
        results.next().is_some_and(|first| first.holds_floats() && results.all(|other| other == first))
    };
    let is_sound = !flags.has(FAST_MATH) || f.inst(inst).opcode == Opcode::G_FCMP || gives_floats();
    if is_sound { flags } else { flags.without(FAST_MATH) }
}

/// Each comes after a space.
pub(super) fn put_flags(out: &mut Vec<u8>, mut flags: InstFlags) {
    if flags == FAST_MATH {
        return out.put(" fast");
    }
    // LLVM IR prints these first, and the rest in MIR's order.
    for group in [InstFlags::IN_BOUNDS, InstFlags::NO_UNSIGNED_SIGNED_WRAP | InstFlags::REASSOCIATE, flags] {
        (flags & group).names().for_each(|name| out.put_between(" ", name, ""));
        flags = flags.without(group);
    }
}
