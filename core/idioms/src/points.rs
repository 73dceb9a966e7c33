//! The two ends of the part of a block in which code may go.

use mirplug_abi::*;
use mirplug_ir::Function;

/// Whether an indirect branch or a patcher relies on an instruction's place at the start of its block.
fn must_lead(f: &Function, inst: Inst) -> bool {
    const BTI_HINTS: [i64; 4] = [32, 34, 36, 38];
    let (opcode, first) = (f.inst(inst).opcode, f.operands(inst).first().copied().unwrap_or(Operand::imm(0)));
    match opcode {
        Opcode::PHI | Opcode::G_PHI | Opcode::EH_LABEL | Opcode::G_LANDING_PAD | Opcode::G_ARGUMENTS => true,
        Opcode::PATCHABLE_FUNCTION_ENTER | Opcode::FENTRY_CALL | Opcode::PATCHABLE_OP => true,
        _ => match f.name_of(Namespace::OPCODE, opcode.0) {
            // Signing the return address counts as a landing pad too.
            "ENDBR32" | "ENDBR64" | "PACIASP" | "PACIBSP" | "PACIASPPC" | "PACIBSPPC" | "EMITBKEY" => true,
            "HINT" => BTI_HINTS.contains(&first.value),
            // This is `lpad`.
            "AUIPC" => f.name_of(Namespace::REGISTER, first.id) == "x0",
            _ => false,
        },
    }
}

/// Past phis, labels, landing pads and the room for patches, and the unwind directives of those.
pub fn first_point(f: &Function, block: Block) -> Position {
    let is_silent = |inst| f.opcode_info(inst).properties.has(Properties::META);
    let leading = f.insts(block).take_while(|&inst| must_lead(f, inst) || is_silent(inst));
    match leading.filter(|&inst| must_lead(f, inst)).last() {
        Some(leader) => past_directives(f, leader),
        None => Position { block, before: f.block(block).first },
    }
}

pub(crate) fn past_directives(f: &Function, inst: Inst) -> Position {
    let mut later = std::iter::successors(f.inst(inst).next.get(), |&inst| f.inst(inst).next.get());
    let before = later.find(|&inst| f.inst(inst).opcode != Opcode::CFI_INSTRUCTION).unwrap_or_default();
    Position { block: f.inst(inst).block, before }
}

/// Before the terminators.
pub fn last_point(f: &Function, block: Block) -> Position {
    let first = f.insts(block).find(|&inst| f.opcode_info(inst).properties.has(Properties::TERMINATOR));
    let mut to_head = std::iter::successors(first, |&inst| f.inst(inst).prev.get());
    Position { block, before: to_head.find(|&inst| !f.inst(inst).flags.has(InstFlags::BUNDLED)).unwrap_or_default() }
}
