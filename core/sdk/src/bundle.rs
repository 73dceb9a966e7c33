//! Bundles: runs of instructions that later passes treat as one.

use crate::{At, Draft, Error, Function, InstRef, Result};
use mirplug_abi::{Inst, InstFlags, Opcode, Operand, Reg, RegFlags};

impl Function {
    /// Bundles the instructions from `first` to `last`, under a new `BUNDLE` that sums up their registers.
    pub fn bundle(&mut self, first: Inst, last: Inst) -> Result<Inst> {
        let after = self.inst(last).next().map(InstRef::id);
        let run =
            std::iter::successors(Some(self.inst(first)), |inst| inst.next().filter(|next| Some(next.id()) != after));
        let members: Vec<Inst> = run.map(InstRef::id).collect();
        if members.last() != Some(&last) || members.iter().any(|&member| self.inst(member).is_in_bundle()) {
            return Err(Error::new("a bundle is a run of one block's instructions, none of which is in a bundle yet"));
        }
        let (mut written, mut read) = (Vec::<Reg>::new(), Vec::<Reg>::new());
        for &member in &members {
            let operands = self.inst(member).operands().to_vec();
            let is_debug = self.inst(member).opcode().is_debug();
            for (index, &operand) in operands.iter().enumerate().filter(|(_, operand)| operand.is_use() && !is_debug) {
                let reg = Reg(operand.id);
                if written.iter().any(|&whole| self.target().covers(whole, reg)) {
                    self.set_operand(member, index, operand.with_flags(RegFlags::INTERNAL))?;
                } else if reg != Reg::NONE && !operand.reg_flags().has(RegFlags::UNDEF) && !read.contains(&reg) {
                    read.push(reg);
                }
            }
            for def in operands.iter().filter(|operand| operand.is_def() && operand.id != 0) {
                written.extend(Some(Reg(def.id)).filter(|reg| !written.contains(reg)));
            }
        }
        let summary = written.into_iter().map(Operand::def).chain(read.into_iter().map(Operand::read));
        let framing = self.inst(first).flags() & (InstFlags::FRAME_SETUP | InstFlags::FRAME_DESTROY);
        let header = Draft::new(Opcode::BUNDLE)
            .flags(framing)
            .operands(summary.map(|operand| operand.with_flags(RegFlags::IMPLICIT)));
        let header = self.insert(At::Before(first), header)?;
        members.into_iter().try_for_each(|member| self.set_bundled(member, true)).map(|()| header)
    }

    /// Takes apart the bundle that starts at `head`, and erases that if it is a `BUNDLE`.
    pub fn unbundle(&mut self, head: Inst) -> Result {
        let members: Vec<Inst> = self.inst(head).bundled().map(InstRef::id).collect();
        for member in members {
            self.set_bundled(member, false)?;
            for (index, operand) in self.inst(member).operands().to_vec().into_iter().enumerate() {
                self.set_operand(member, index, operand.without_flags(RegFlags::INTERNAL))?;
            }
        }
        if self.inst(head).opcode() == Opcode::BUNDLE { self.erase(head) } else { Ok(()) }
    }
}

impl InstRef<'_> {
    /// The instructions after it in its bundle.
    pub fn bundled(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.next(), |inst| inst.next()).take_while(|inst| inst.flags().has(InstFlags::BUNDLED))
    }
}
