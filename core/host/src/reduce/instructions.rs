//! Cuts of instructions.

use super::body::{Edited, Edits};
use super::stand_ins::{StandIn, StandIns, is_leaf};
use mirplug_abi::{Inst, InstRecord, Opcode, Operand, Position, Properties, RegFlags, Slot, VReg};
use mirplug_ir::{Function, NewInst};

/// What becomes of a value that only erased instructions have read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Inputs {
    Dropped,
    /// A return reads it instead, so that a wrong value still shows.
    Observed,
}

pub(super) fn erase(f: &Function, stand_in: StandIn, inputs: Inputs) -> Edits {
    Edits::of(f.all_insts().filter(|&inst| may_go(f, inst)), move |f, insts| {
        let mut eraser = Eraser::new(stand_in);
        // Readers go first, so that most results need no stand-in.
        for &inst in insts.iter().rev() {
            if f.contains(inst) {
                partner(f, inst).into_iter().chain([inst]).try_for_each(|inst| eraser.erase(f, inst))?;
            }
        }
        eraser.finish(f, inputs)
    })
}

fn may_go(f: &Function, inst: Inst) -> bool {
    let opcode = f.inst(inst).opcode;
    !f.opcode_info(inst).properties.has(Properties::TERMINATOR)
        && !matches!(opcode, Opcode::G_ARGUMENTS | Opcode::G_LANDING_PAD)
        && (!f.target().opcodes_with("call-frame")(opcode) || partner(f, inst).is_some())
}

/// The instruction that closes the call frame which `inst` opens. LLVM wants both or neither.
fn partner(f: &Function, inst: Inst) -> Option<Inst> {
    let (is_bracket, InstRecord { opcode, block, next, .. }) = (f.target().opcodes_with("call-frame"), *f.inst(inst));
    if !is_bracket(opcode) || f.is_within_call(Position { block, before: inst }) {
        return None;
    }
    std::iter::successors(next.get(), |&later| f.inst(later).next.get()).find(|&later| is_bracket(f.inst(later).opcode))
}

/// Erases instructions, and keeps defined what others still read.
pub(super) struct Eraser {
    stand_ins: StandIns,
    /// What the erased instructions have read.
    inputs: Vec<VReg>,
}

impl Eraser {
    pub fn new(kind: StandIn) -> Self {
        Self { stand_ins: StandIns::new(kind), inputs: Vec::new() }
    }

    /// Leaves the instruction if there is no stand-in for its results.
    pub fn erase(&mut self, f: &mut Function, inst: Inst) -> Edited {
        let operands = f.operands(inst).to_vec();
        if !self.stand_ins.replace_results(f, inst) {
            return Ok(());
        }
        f.erase(inst)?;
        self.inputs.extend(operands.iter().filter(|operand| operand.is_use()).filter_map(|operand| operand.vreg()));
        for result in operands.iter().filter(|operand| operand.is_def()).filter_map(|operand| operand.vreg()) {
            while f.vreg(result).first_def == Slot::NONE
                && let Some((debug_value, _)) = { f.chain(f.vreg(result).first_debug_use).next() }
            {
                f.erase(debug_value)?;
            }
        }
        Ok(())
    }

    fn finish(mut self, f: &mut Function, inputs: Inputs) -> Edited {
        let can_observe = inputs == Inputs::Observed && f.is_ssa() && !f.is_from_ir();
        let is_return = |&inst: &Inst| f.opcode_info(inst).properties.has(Properties::RETURN);
        let mut returns = Vec::from_iter(f.all_insts().filter(is_return).map(|inst| (inst, Vec::new())));
        self.inputs.sort_unstable();
        self.inputs.dedup();
        for vreg in std::mem::take(&mut self.inputs) {
            let Some(def) = f.def(vreg).filter(|_| f.vreg(vreg).first_use == Slot::NONE) else { continue };
            if is_leaf(f, def) {
                self.erase(f, def)?;
            } else if can_observe {
                let reached =
                    returns.iter_mut().filter(|(end, _)| f.flow().dominates(f.inst(def).block, f.inst(*end).block));
                reached.for_each(|(_, read)| read.push(Operand::read(vreg).with_flags(RegFlags::IMPLICIT)));
            }
        }
        returns.retain(|(_, read)| !read.is_empty());
        returns.into_iter().try_for_each(|(end, read)| set_operands(f, end, &[f.operands(end), &read].concat()))
    }
}

pub(super) fn set_operands(f: &mut Function, inst: Inst, operands: &[Operand]) -> Edited {
    let (InstRecord { opcode, flags, debug_location, .. }, accesses) = (*f.inst(inst), &f.accesses(inst).to_vec());
    f.replace(inst, &NewInst { opcode, flags, operands, accesses, debug_location })
}
