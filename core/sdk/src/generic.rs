//! Questions about generic code, and clearing away what is dead.

use crate::{Function, InstRef, Result, Use};
use mirplug_abi::*;

impl<'f> InstRef<'f> {
    /// The intrinsic that it calls, such as `llvm.vp.add`.
    pub fn intrinsic(self) -> Option<&'f str> {
        let name = self.inputs().first().filter(|first| first.kind == OperandKind::INTRINSIC)?.name()?;
        Some(self.function().text(name))
    }

    /// The lanes that a `G_SHUFFLE_VECTOR` picks; `None` for one that is left undefined.
    pub fn shuffle_mask(self) -> Option<Vec<Option<usize>>> {
        let mask = *self.inputs().last().filter(|last| last.kind == OperandKind::SHUFFLE_MASK)?;
        Some(self.function().mask_lanes(mask)?.iter().map(|&lane| lane.try_into().ok()).collect())
    }

    /// Whether it does anything but compute virtual registers, so that it must stay even if they are unused.
    pub fn has_effects(self) -> bool {
        use Properties as P;
        let is_simple_load = || !self.accesses().is_empty() && self.accesses().iter().all(MemoryAccess::is_simple);
        let may_trap = || self.has(P::MAY_RAISE_FP_EXCEPTION) && !self.flags().has(InstFlags::NO_FP_EXCEPT);
        let writes_physical = |operand: &Operand| {
            operand.is_def() && operand.vreg().is_none() && !operand.reg_flags().has(RegFlags::DEAD)
        };
        let defines = self.operands().iter().any(|operand| operand.is_def() && operand.vreg().is_some());
        // LLVM marks these as having effects only to keep them in place.
        let is_pure_anyway = matches!(self.opcode(), Opcode::PHI | Opcode::G_PHI);
        !defines
            || self.operands().iter().any(writes_physical)
            || self.is_in_bundle()
            || self.is_inline_asm()
            || (!is_pure_anyway && self.has(P::SIDE_EFFECTS | P::MAY_STORE | P::CALL | P::TERMINATOR))
            || (self.has(P::MAY_LOAD) && !is_simple_load())
            || may_trap()
    }
}

impl Function {
    /// The instruction that computes a register's value, looking through copies that keep the type.
    #[inline]
    pub fn def_through_copies(&self, vreg: VReg) -> Option<InstRef<'_>> {
        // Unreachable code can copy in a circle.
        const MAX_COPIES: usize = 64;
        let mut source = self.def(vreg)?;
        for _ in 1..MAX_COPIES {
            if source.opcode() != Opcode::COPY {
                break;
            }
            let copied = source.vreg(1).filter(|&from| self.ty(from) == self.ty(vreg));
            let Some(def) = copied.and_then(|from| self.def(from)) else { break };
            source = def;
        }
        Some(source)
    }

    /// The value of a register that holds an integer constant of at most 64 bits, with its sign extended.
    pub fn signed_constant(&self, vreg: VReg) -> Option<i64> {
        let constant = self.def_through_copies(vreg).filter(|def| def.opcode() == Opcode::G_CONSTANT)?.operands()[1];
        (constant.kind == OperandKind::INTEGER).then_some(constant.value)
    }

    /// The same without the sign extended.
    pub fn unsigned_constant(&self, vreg: VReg) -> Option<u64> {
        Some(self.signed_constant(vreg)? as u64 & u64::MAX >> 64_u32.saturating_sub(self.ty(vreg).size).min(63))
    }

    /// The registers that a `G_BUILD_VECTOR` made a vector from.
    pub fn built_from(&self, vector: VReg) -> Option<impl Iterator<Item = VReg>> {
        let build = self.def_through_copies(vector).filter(|def| def.opcode() == Opcode::G_BUILD_VECTOR)?;
        Some(build.inputs().iter().filter_map(|lane| lane.vreg()))
    }

    /// Makes `value` the result of `inst`, and gets rid of `inst`.
    pub fn replace_with_value(&mut self, inst: Inst, value: VReg) -> Result {
        let Some(result) = self.inst(inst).vreg(0) else {
            return Err(crate::Error::new("only a virtual register can be replaced with a value"));
        };
        if (self.class(result), self.bank(result)) == (self.class(value), self.bank(value)) && result != value {
            self.replace_uses(result, value)?;
            self.erase(inst)
        } else {
            self.replace(inst, crate::Draft::new(Opcode::COPY).def(result).read(value))
        }
    }

    /// Erases an instruction whose results nothing reads. Debug values of them show as optimised out.
    pub fn erase_unused(&mut self, inst: Inst) -> Result {
        while let Some(result) = self.result_with_debug_uses(inst) {
            self.debug_uses(result)
                .collect::<Vec<_>>()
                .into_iter()
                .try_for_each(|Use { inst, index, .. }| self.set_operand(inst, index, Operand::read(Reg::NONE)))?;
        }
        self.erase(inst)
    }

    fn result_with_debug_uses(&self, inst: Inst) -> Option<VReg> {
        let results = self.inst(inst).operands().iter().filter(|operand| operand.is_def());
        results.filter_map(|result| result.vreg()).find(|&result| self.debug_uses(result).next().is_some())
    }

    /// Erases those of `candidates` that are dead, and whatever that leaves dead. Returns how many went.
    pub fn erase_dead(&mut self, mut candidates: Vec<Inst>) -> Result<u64> {
        let (mut erased, mut inputs) = (0, Vec::new());
        while let Some(id) = candidates.pop() {
            let inst = self.inst(id);
            let is_unused =
                |operand: &Operand| !operand.is_def() || operand.vreg().is_none_or(|result| self.is_unused(result));
            if inst.is_erased() || !inst.operands().iter().all(is_unused) || inst.has_effects() {
                continue;
            }
            for read in inst.operands().iter().filter(|operand| operand.is_use() && !operand.is_implicit()) {
                if let Some(input) = read.vreg() {
                    inputs.push(input);
                }
            }
            self.erase_unused(id)?;
            erased += 1;
            for input in inputs.drain(..).filter(|&input| self.is_unused(input)) {
                candidates.extend(self.def(input).map(InstRef::id));
            }
        }
        Ok(erased)
    }
}
