//! Other forms of an instruction, which may take an operand that its own form does not.

use crate::constants::Format;
use crate::folder::{Folder, Trial};
use crate::nearby;
use crate::shape::{Kind, Shape};
use mirplug_sdk::FunctionFlags;
use mirplug_sdk::prelude::*;

impl<'g> Folder<'g> {
    /// With `src0` and `src1` exchanged. Only the short encodings gain by it, and they have no modifiers.
    #[inline]
    pub(crate) fn swapped(&self, trial: &Trial<'g>) -> Option<Trial<'g>> {
        let opcode = trial.shape.swapped.filter(|_| trial.shape.kind == Kind::Vector && !trial.shape.is_vop3)?;
        let (first, second, shape) = (trial.shape.source(0)?, trial.shape.source(1)?, self.gpu.shape(opcode));
        (shape.sources == trial.shape.sources && shape.slots.len() == trial.shape.slots.len()).then(|| {
            let mut swapped = Trial { shape, ..trial.clone() };
            swapped.operands.swap(first, second);
            swapped
        })
    }

    /// `v_fmac` as `v_fma`, whose addend need not be the result's register.
    pub(crate) fn untied(&self, trial: &Trial<'g>) -> Option<Trial<'g>> {
        let shape = self.gpu.shape(trial.shape.untied?);
        let (explicit, implicit) = trial.operands.split_at(trial.shape.slots.len());
        let same_order = shape.slots.iter().zip(&trial.shape.slots).all(|(new, old)| new.name == old.name);
        let added =
            std::iter::repeat_n(Operand::imm(0), shape.slots.len().checked_sub(explicit.len()).filter(|_| same_order)?);
        let mut operands: Vec<Operand> =
            explicit.iter().map(|&operand| Operand { tie: 0, ..operand }).chain(added).collect();
        operands.extend_from_slice(implicit);
        if shape.is_matrix {
            operands[0] = operands[0].with_flags(RegFlags::EARLY_CLOBBER);
        }
        Some(Trial { shape, operands, ..*trial })
    }

    /// The short encoding, which has room for a literal where the long one has none, and is then no longer.
    pub(crate) fn shrunk(&self, trial: &Trial<'g>) -> Option<Trial<'g>> {
        let shape = self.gpu.shape(trial.shape.shrunk.filter(|_| !self.gpu.features.vop3_literal)?);
        let (explicit, implicit) = trial.operands.split_at(trial.shape.slots.len());
        let own = |name| trial.shape.slots.iter().position(|slot| slot.name == name && name.get().is_some());
        let mut operands = Vec::with_capacity(trial.operands.len() + 1);
        for slot in &shape.slots {
            operands.push(explicit[own(slot.name)?]);
        }
        let mut dropped = explicit
            .iter()
            .zip(&trial.shape.slots)
            .filter(|(_, old)| shape.slots.iter().all(|new| new.name != old.name));
        let is_carry = |operand: &Operand| operand.is_def() && operand.vreg().is_some();
        let fits = self.gpu.target.fits(self.f.class(operands.first()?.vreg()?), SubReg::NONE, shape.slots[0].class);
        (fits
            && shape.first_input == 1
            && dropped.all(|(operand, _)| operand.as_imm() == Some(0) || is_carry(operand)))
        .then_some(())?;
        // The short form writes its carry to $vcc.
        let is_read = |carry: VReg| !self.f.is_unused(carry);
        let carry = explicit.get(1).copied().filter(|carry| is_carry(carry) && carry.vreg().is_some_and(is_read));
        if carry.is_some() && self.may_share_base(trial) {
            return None;
        }
        let flags = if carry.is_some() { RegFlags::IMPLICIT } else { RegFlags::IMPLICIT | RegFlags::DEAD };
        for &carry in self.gpu.target.implicit_defs(shape.opcode) {
            (trial.shape.first_input == 2 && self.is_dead_after(carry, trial.inst)).then_some(())?;
            operands.push(Operand::def(carry).with_flags(flags));
        }
        operands.extend_from_slice(implicit);
        Some(Trial { shape, operands, carry, ..*trial })
    }

    /// Whether it is the low half of one of several nearby addresses. LLVM makes those from one base and the offsets of
    /// their accesses, but finds only long additions.
    fn may_share_base(&self, trial: &Trial) -> bool {
        const LARGEST_OFFSET: i64 = 4095;
        let sources = || [0, 1].into_iter().filter_map(|number| Some(trial.operands[trial.shape.source(number)?]));
        let is_near =
            sources().any(|source| self.constant_in(source).is_some_and(|offset| offset.abs() <= LARGEST_OFFSET));
        let mut bases = sources().filter(|&source| self.constant_in(source).is_none()).filter_map(Operand::vreg);
        is_near && bases.any(|base| self.f.only_use(base).is_none())
    }

    /// `s_fmac_f32` with a constant for its addend, or else for a factor. Neither form ties its result.
    pub(crate) fn with_literal_term(&self, trial: &Trial<'g>, old: Operand, value: i64) -> Option<Trial<'g>> {
        let ((adding, multiplying), constant) = (trial.shape.literal_terms?, Operand::imm(value));
        let &[result, a, b, addend, ref implicit @ ..] = &trial.operands[..] else { return None };
        let addend = Operand { tie: 0, ..addend };
        let (opcode, inputs) = match [a, b, addend].map(|input| input.same_value(old)) {
            [false, false, true] => (adding, [a, b, constant]),
            [false, true, false] => (multiplying, [a, constant, addend]),
            [true, false, false] => (multiplying, [b, constant, addend]),
            _ => return None,
        };
        let is_free = |input: &Operand| {
            input.is_reg()
                || input.as_imm().is_some_and(|other| {
                    other == value || Format::B32.is_inline(other, self.gpu.features.inverse_two_pi)
                })
        };
        let operands =
            [Operand { tie: 0, ..result }].into_iter().chain(inputs).chain(implicit.iter().copied()).collect();
        inputs.iter().all(is_free).then(|| Trial { shape: self.gpu.shape(opcode), operands, ..*trial })
    }

    /// A scratch access with its address in a scalar, where alone it takes a frame index.
    pub(crate) fn with_scalar_address(&self, trial: &Trial<'g>) -> Option<Trial<'g>> {
        let shape: &Shape = self.gpu.shape(trial.shape.scalar_scratch?);
        (shape.slots.len() == trial.shape.slots.len()).then(|| Trial { shape, ..trial.clone() })
    }

    /// Whether nothing in the function reads `reg`, or its own block writes it again first or is the last to need it.
    pub(crate) fn is_dead_after(&self, reg: Reg, inst: Inst) -> bool {
        let is_read = |inst: InstRef| {
            let touches = |operand: &&Operand| {
                operand.reg().is_some_and(|other| other.is_physical() && self.gpu.target.overlap(other, reg))
            };
            let mut touching = inst.operands().iter().filter(touches);
            if touching.clone().any(|operand| operand.is_use()) {
                Some(true)
            } else {
                touching.any(|def| def.reg() == Some(reg)).then_some(false)
            }
        };
        let is_ever_read = *self
            .carry_is_read
            .get_or_init(|| self.f.all_insts().any(|inst| !inst.opcode().is_debug() && is_read(inst) == Some(true)));
        let later = || nearby::after(self.f.inst(inst));
        let is_live_out = || {
            let mut live =
                self.f.successors(self.f.inst(inst).block()).iter().flat_map(|&block| self.f.live_ins(block));
            live.any(|other| self.gpu.target.overlap(other, reg))
        };
        let is_live_at_limit = || {
            later().count() == nearby::MAX_DISTANCE
                || !self.f.info().flags.has(FunctionFlags::TRACKS_LIVENESS)
                || is_live_out()
        };
        !is_ever_read || !later().find_map(is_read).unwrap_or_else(is_live_at_limit)
    }
}
