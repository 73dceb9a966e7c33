//! What a pass may not make, because the object would silently hold something else.

use super::{Check, opcode_name, require};
use crate::Function;
use mirplug_abi::{Inst, Opcode, Operand};

pub(super) fn check(f: &Function, inst: Inst) -> Check {
    let (opcode, operands) = (f.inst(inst).opcode, f.operands(inst));
    if opcode.0 < Opcode::FIRST_TARGET || f.dialect.is_some() {
        return Ok(());
    }
    // Until the frame is laid out, LLVM itself mends an offset from a stack object.
    if operands.iter().any(|operand| operand.is_frame_index()) {
        require!(
            !f.is_frame_laid_out(),
            "the frame is laid out, so nothing will turn a stack object into an address any more"
        );
        return Ok(());
    }
    for (index, value) in operands.iter().enumerate().filter_map(|(index, it)| Some((index, it.as_imm()?))) {
        if f.target.field_holds(opcode, index, value) {
            continue;
        }
        let range = f.target.immediate_range(opcode, index).expect("a field with no range holds anything");
        require!(
            !range.contains(value),
            "operand {index} of {} is {value}, but a scale is a power of two",
            opcode_name(f, inst)
        );
        // An address of 32 bits wraps around.
        let wraps =
            || f.layout().pointer_size(0).bits == 32 && range.contains((value as i32).into()) && value >> 32 == 0;
        let fits = wraps() || came_with(f, opcode, index, operands[index]);
        require!(fits, "operand {index} of {} is {value}, but its field holds {range}", opcode_name(f, inst));
    }
    Ok(())
}

/// A range comes from decoding, which may spell some value otherwise than LLVM's selector does.
#[cold]
fn came_with(f: &Function, opcode: Opcode, index: usize, operand: Operand) -> bool {
    let mut input = f.clone();
    input.roll_back(crate::Checkpoint::START);
    let has_it = |inst| input.operands(inst).get(index).is_some_and(|own| own.same_value(operand));
    input.all_insts().any(|inst| input.inst(inst).opcode == opcode && has_it(inst))
}
