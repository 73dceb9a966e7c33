//! Cuts of operands.

use super::body::Edits;
use super::instructions::set_operands;
use mirplug_abi::{Inst, Properties};
use mirplug_ir::Function;

/// Drops reads that an opcode does not call for, such as those of a call's arguments and of a function's results.
pub(super) fn drop_optional(f: &Function) -> Edits {
    let insts = f.all_insts().filter(|_| !f.is_from_ir());
    let all = insts.flat_map(|inst| (0..f.operands(inst).len()).map(move |index| (inst, index)));
    Edits::of(all.filter(|&(inst, index)| is_optional(f, inst, index)), |f, gone| {
        gone.chunk_by(|one, next| one.0 == next.0).try_for_each(|own| {
            let mut operands = f.operands(own[0].0).to_vec();
            own.iter().rev().for_each(|&(_, index)| _ = operands.remove(index));
            set_operands(f, own[0].0, &operands)
        })
    })
}

fn is_optional(f: &Function, inst: Inst, index: usize) -> bool {
    let (info, operand, target) = (f.opcode_info(inst), f.operands(inst)[index], f.target());
    let Some(reg) = operand.reg().filter(|_| operand.is_use() && operand.tie == 0) else { return false };
    let is_declared = target.implicit_uses(info).iter().any(|&declared| target.overlap(declared, reg));
    let is_returned = info.properties.has(Properties::RETURN) && index >= info.operand_count.into();
    !info.properties.has(Properties::UNDESCRIBED) && !is_declared && (operand.is_implicit() || is_returned)
}
