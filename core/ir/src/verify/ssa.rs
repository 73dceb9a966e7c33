//! Definitions and uses of virtual registers.

use super::{Check, block_name, require};
use crate::{Flow, Function};
use mirplug_abi::{Block, Inst, InstFlags, Operand, RegClass, RegFlags, Slot, SubReg, VReg};

#[derive(Clone, Copy, Default)]
struct State {
    /// The block of the last definition seen.
    defined_in: Block,
    /// The block in which it was killed, unless a definition has followed.
    killed_in: Block,
}

pub(super) struct Values<'f> {
    f: &'f Function,
    /// Present if definitions must dominate their uses, and the graph is certain.
    flow: Option<&'f Flow>,
    states: Vec<State>,
}

impl<'f> Values<'f> {
    pub fn new(f: &'f Function) -> Self {
        let edges_known = f.blocks().all(|block| f.block_detail(block).successors_known);
        Self { f, flow: (f.is_ssa() && edges_known).then(|| f.flow()), states: vec![State::default(); f.vregs().len()] }
    }

    #[inline(always)]
    pub fn check(&mut self, inst: Inst) -> Check {
        let (record, operands) = (self.f.inst(inst), self.f.operands(inst));
        // Most instructions have one result, and read values from their own block or one that dominates it.
        let [result, inputs @ ..] = operands else { return Ok(()) };
        if result.reg_flags() != RegFlags::DEF || record.opcode.is_debug() || record.opcode.is_phi() {
            return self.check_in_full(inst);
        }
        let mut flags = RegFlags::NONE;
        for operand in inputs {
            let Some(vreg) = operand.vreg() else { continue };
            let State { defined_in, killed_in } = self.states[vreg.index()];
            if killed_in != Block::NONE || (defined_in != record.block && !self.is_before(defined_in, record.block)) {
                return self.check_in_full(inst);
            }
            flags |= operand.reg_flags();
        }
        if flags.has(RegFlags::DEF | RegFlags::UNDEF | RegFlags::INTERNAL) {
            return self.check_in_full(inst);
        } else if flags.has(RegFlags::KILLED) {
            self.note_kills(inst);
        }
        self.check_def(*result, record.block)
    }

    /// Whether a value that was last defined in `home`, if anywhere, surely reaches another block.
    #[inline(always)]
    fn is_before(&self, home: Block, block: Block) -> bool {
        home == self.f.entry || (home != Block::NONE && self.flow.is_none_or(|flow| flow.dominates(home, block)))
    }

    #[inline(always)]
    fn note_kills(&mut self, inst: Inst) {
        // A bundle reads all its operands at once, so a kill within one says nothing of order.
        let (record, bundled) = (self.f.inst(inst), |inst: Inst| self.f.inst(inst).flags.has(InstFlags::BUNDLED));
        if !bundled(inst) && !record.next.get().is_some_and(bundled) {
            for operand in self.f.operands(inst).iter().filter(|operand| operand.reg_flags().has(RegFlags::KILLED)) {
                operand.vreg().inspect(|vreg| self.states[vreg.index()].killed_in = record.block);
            }
        }
    }

    fn check_in_full(&mut self, inst: Inst) -> Check {
        let record = self.f.inst(inst);
        let operands = self.f.operands(inst);
        if record.opcode.is_debug() {
            return Ok(());
        } else if record.opcode.is_phi() {
            return self.check_phi(operands, record.block);
        }
        let (mut has_kill, mut defs) = (false, 0..0);
        for (index, operand) in operands.iter().enumerate() {
            let Some(vreg) = operand.vreg() else { continue };
            if operand.is_def() {
                defs = if defs.is_empty() { index } else { defs.start }..index + 1;
            } else if is_read(*operand) {
                let state = self.states[vreg.index()];
                if state.defined_in != record.block || state.killed_in == record.block {
                    self.check_use(vreg, record.block)?;
                }
                has_kill |= operand.reg_flags().has(RegFlags::KILLED);
            }
        }
        if has_kill {
            self.note_kills(inst);
        }
        for &def in &operands[defs] {
            if def.is_def() {
                self.check_def(def, record.block)?;
            }
        }
        Ok(())
    }

    fn check_phi(&mut self, operands: &[Operand], block: Block) -> Check {
        for pair in operands.windows(2).filter(|pair| is_read(pair[0])) {
            pair[0]
                .vreg()
                .zip(pair[1].as_block())
                .map_or(Ok(()), |(vreg, from)| self.check_reaches(vreg, from, true))?;
        }
        operands.first().map_or(Ok(()), |&def| self.check_def(def, block))
    }

    #[inline(always)]
    fn check_def(&mut self, def: Operand, block: Block) -> Check {
        let Some(vreg) = def.vreg() else { return Ok(()) };
        let before =
            std::mem::replace(&mut self.states[vreg.index()], State { defined_in: block, killed_in: Block::NONE });
        let is_repeat = before.defined_in != Block::NONE;
        if is_repeat || def.sub_reg() != SubReg::NONE { self.check_further_def(vreg, is_repeat) } else { Ok(()) }
    }

    fn check_further_def(&self, vreg: VReg, is_repeat: bool) -> Check {
        let (f, how) = (self.f, if is_repeat { "twice" } else { "in part" });
        require!(!f.is_ssa(), "{} is defined {how}, but the function is in SSA form", f.reg_name(vreg));
        require!(
            f.vreg(vreg).class != RegClass::NONE,
            "{} is generic, so it may be defined only once",
            f.reg_name(vreg)
        );
        Ok(())
    }

    fn check_use(&self, vreg: VReg, block: Block) -> Check {
        let state = self.states[vreg.index()];
        require!(state.killed_in != block, "{} is read after an operand that marks it `killed`", self.f.reg_name(vreg));
        if state.defined_in == block { Ok(()) } else { self.check_reaches(vreg, block, false) }
    }

    /// Whether a definition reaches the start of `block`, or its end.
    fn check_reaches(&self, vreg: VReg, block: Block, at_end: bool) -> Check {
        let f = self.f;
        require!(f.vreg(vreg).first_def != Slot::NONE, "{} is read but never defined", f.reg_name(vreg));
        let (Some(flow), Some(def)) = (self.flow, f.def(vreg)) else { return Ok(()) };
        let home = f.inst(def).block;
        if flow.blocks[block.index()].is_reachable() {
            require!(home != block || at_end, "{} is read before its definition", f.reg_name(vreg));
            let (name, place) = (|| f.reg_name(vreg), |block| block_name(f, block));
            require!(
                flow.dominates(home, block),
                "{} is defined in {}, which some path to {} avoids",
                name(),
                place(home),
                place(block)
            );
        }
        Ok(())
    }
}

#[inline]
fn is_read(operand: Operand) -> bool {
    !operand.reg_flags().has(RegFlags::DEF | RegFlags::UNDEF | RegFlags::INTERNAL)
}

/// Whether the definitions are in order, whatever the uses are.
pub(super) fn defines_each_once(f: &Function) -> bool {
    let mut values = Values::new(f);
    f.all_insts().all(|inst| {
        f.operands(inst)
            .iter()
            .filter(|operand| operand.is_def())
            .all(|&def| values.check_def(def, f.inst(inst).block).is_ok())
    })
}
