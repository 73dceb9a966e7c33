//! Which operands an instruction may have: the counterpart of LLVM's `SIInstrInfo::isOperandLegal`.
//!
//! Where the hardware's behaviour is in doubt, this says no.

use crate::constants::{Format, Takes};
use crate::gpu::{Bank, Gpu};
use crate::shape::{FrameUse, Kind, Shape};
use arrayvec::ArrayVec;
use mirplug_sdk::prelude::*;

/// An instruction as it would be after a fold.
#[derive(Clone, Copy)]
pub(crate) struct Candidate<'a> {
    pub gpu: &'a Gpu,
    pub f: &'a Function,
    pub shape: &'a Shape,
    pub operands: &'a [Operand],
}

impl Candidate<'_> {
    /// Whether operand `index` may be what it is, given the others.
    pub fn is_operand_legal(self, index: usize) -> bool {
        let operand = self.operands[index];
        let fits = match () {
            () if operand.is_reg() => self.register_fits(index),
            () if operand.is_frame_index() && self.upsets_frame_lowering() => false,
            () if operand.is_frame_index() && self.absorbs_frame_index(index) => return true,
            () if matches!(self.shape.frame_use, Some(FrameUse::Addend)) && self.upsets_frame_lowering() => false,
            () => self.constant_fits(index),
        };
        fits && match self.shape.kind {
            Kind::Vector => (!self.takes_bus(index) || self.is_within_bus_limit()) && self.keeps_repeated_source(),
            Kind::Scalar => !self.is_literal(index) || self.has_one_literal(),
            Kind::Memory | Kind::Other => !self.is_literal(index),
        }
    }

    /// Whether frame lowering adds the offset of a frame index in operand `index` to a constant of the instruction.
    /// Anywhere else it may become a literal.
    #[cold]
    fn absorbs_frame_index(self, index: usize) -> bool {
        let operand = |at: u8| self.operands[usize::from(at)];
        match self.shape.frame_use {
            Some(FrameUse::Addend) => {
                let sources = [self.shape.source(0), self.shape.source(1)];
                sources.contains(&Some(index))
                    && sources.into_iter().flatten().any(|other| self.operands[other].as_imm().is_some())
            }
            Some(FrameUse::Scratch { address }) => index == address.into() && self.gpu.features.flat_scratch,
            // Only an access relative to this function's own scratch memory can be resolved.
            Some(FrameUse::Buffer { address, resource, offset }) => {
                let stack = self.f.gpu_info().scratch_resource;
                index == address.into()
                    && stack != Reg::NONE
                    && operand(resource).reg() == Some(stack)
                    && operand(offset).as_imm() == Some(0)
            }
            Some(FrameUse::Never) | None => false,
        }
    }

    /// Frame lowering resolves one frame index in an instruction. It regroups a sum, which keeps its low bits only.
    #[cold]
    fn upsets_frame_lowering(self) -> bool {
        let is_read = |result: &Operand| {
            !result.reg_flags().has(RegFlags::DEAD) && result.vreg().is_none_or(|vreg| !self.f.is_unused(vreg))
        };
        let needs_carry = |(index, operand): (usize, &Operand)| {
            let is_source = self.shape.sources.contains(&Some(index as u8));
            let clamps = !is_source && operand.as_imm().is_some_and(|clamp| clamp != 0);
            clamps || (operand.is_def() && is_read(operand))
        };
        match (self.operands.iter().filter(|operand| operand.is_frame_index()).count(), self.shape.frame_use) {
            (1, Some(FrameUse::Addend)) => self.operands.iter().enumerate().skip(1).any(needs_carry),
            (1, Some(FrameUse::Never)) | (2.., _) => true,
            _ => false,
        }
    }

    fn register_fits(self, index: usize) -> bool {
        let (operand, slot) = (self.operands[index], self.shape.slots[index]);
        let Some(vreg) = operand.vreg() else { return self.gpu.target.class_contains(slot.class, Reg(operand.id)) };
        let class = self.f.class(vreg);
        let features = &self.gpu.features;
        let bank_is_allowed = match self.gpu.class(class).bank {
            // A tied operand shares the result's register.
            Bank::Scalar if slot.is_tied => self.shape.kind == Kind::Scalar,
            // gfx12 reads only the low word of a scalar pair here, and before gfx90a no scalar goes to an accumulator.
            Bank::Scalar if self.shape.is_packed_f32 => !features.gfx12,
            Bank::Scalar => self.shape.opcode != self.gpu.moves.accumulator || features.accumulators_in_memory,
            Bank::Accumulator | Bank::EitherVector if self.shape.kind == Kind::Memory => {
                features.accumulators_in_memory
            }
            _ => true,
        };
        bank_is_allowed
            && slot.class != RegClass::NONE
            && self.gpu.target.fits(class, operand.sub_reg(), slot.class)
            && self.is_aligned(class, operand.sub_reg())
    }

    fn is_aligned(self, class: RegClass, index: SubReg) -> bool {
        let info = self.gpu.class(class);
        let starts_even =
            |bits: std::ops::Range<u32>| bits.len() <= 32 || (info.aligned && bits.start.is_multiple_of(64));
        !self.gpu.features.aligned_tuples
            || info.bank == Bank::Scalar
            || self.gpu.bits_read(class, index).is_some_and(starts_even)
    }

    fn constant_fits(self, index: usize) -> bool {
        let (operand, slot) = (self.operands[index], self.shape.slots[index]);
        let features = &self.gpu.features;
        let Some(format) = slot.takes.format().filter(|_| !slot.is_tied) else { return slot.takes == Takes::Literal };
        if format.bits() == 16 && !features.sixteen_bit {
            return false;
        }
        if self.is_inline(index) {
            let is_broken_accumulator = self.shape.is_matrix && features.mfma_inline_bug;
            return !is_broken_accumulator && !self.shape.is_scalar_f16_transcendental;
        }
        let fits_field = operand.as_imm().map_or(format == Format::B32, |value| format.fits_literal(value));
        matches!(slot.takes, Takes::InlineOrLiteral(_)) && fits_field && (!self.shape.is_vop3 || features.vop3_literal)
    }

    #[inline]
    pub fn is_inline(self, index: usize) -> bool {
        let format = self.shape.slots.get(index).and_then(|slot| slot.takes.format());
        let constant = self.operands[index].as_imm().zip(format);
        constant.is_some_and(|(value, format)| format.is_inline(value, self.gpu.features.inverse_two_pi))
    }

    /// Whether the operand needs the instruction's one literal field, or may once the frame is laid out.
    #[inline]
    fn is_literal(self, index: usize) -> bool {
        let operand = self.operands[index];
        match self.shape.slots.get(index).map(|slot| slot.takes) {
            _ if operand.is_reg() => false,
            // A register mask only tells the allocator what a call preserves, and is never encoded.
            _ if operand.kind == OperandKind::REGISTER_MASK => false,
            _ if operand.is_frame_index() && self.shape.kind == Kind::Scalar => !self.absorbs_frame_index(index),
            Some(Takes::Nothing) => false,
            Some(_) => !self.is_inline(index),
            // Nothing is known of an operand past those that the opcode describes.
            None => true,
        }
    }

    fn literals(self) -> impl Iterator<Item = Operand> {
        (0..self.operands.len()).filter(move |&index| self.is_literal(index)).map(move |index| self.operands[index])
    }

    fn has_one_literal(self) -> bool {
        let mut literals = self.literals();
        literals.next().is_none_or(|first| literals.all(|other| is_read_once(first, other)))
    }

    #[inline]
    fn takes_bus(self, index: usize) -> bool {
        let operand = self.operands[index];
        if operand.is_reg() { self.is_scalar_read(operand) } else { self.is_literal(index) }
    }

    #[inline]
    fn is_scalar_read(self, operand: Operand) -> bool {
        let registers = &self.gpu.registers;
        let Some(reg) = operand.reg().filter(|_| operand.is_use()) else { return false };
        match reg.as_virtual() {
            Some(vreg) => matches!(self.gpu.class(self.f.class(vreg)).bank, Bank::Scalar | Bank::Special),
            None if operand.is_implicit() => registers.on_bus.contains(&reg),
            None => {
                !registers.null.contains(&reg)
                    && registers.scalar_classes.iter().any(|&class| self.gpu.target.class_contains(class, reg))
            }
        }
    }

    /// Scalar registers and the literal reach a vector instruction over the constant bus, each distinct one once.
    fn is_within_bus_limit(self) -> bool {
        let mut reads = ArrayVec::<Operand, 2>::new();
        for (index, &operand) in self.operands.iter().enumerate().skip(self.shape.first_input) {
            if self.takes_bus(index) && !reads.iter().any(|&read| is_read_once(read, operand)) {
                if reads.len() == self.shape.bus_limit {
                    return false;
                }
                reads.push(operand);
            }
        }
        reads.iter().filter(|read| !read.is_reg()).count() <= 1
    }

    #[inline]
    fn keeps_repeated_source(self) -> bool {
        let source = |number| self.shape.source(number).map(|index| self.operands[index]);
        let is_first = |number| source(0).zip(source(number)).is_some_and(|(first, other)| first.same_value(other));
        !self.shape.repeats_first_source || is_first(1) || is_first(2)
    }
}

/// Whether one read serves both operands. Each use of a symbol is resolved by itself, so those never share.
fn is_read_once(a: Operand, b: Operand) -> bool {
    a.same_value(b) && (a.is_reg() || a.as_imm().is_some())
}
