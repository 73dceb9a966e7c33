//! Which operands an instruction may have: the counterpart of LLVM's `SIInstrInfo::isOperandLegal`.
//!
//! Where the hardware's behaviour is in doubt, this says no.

use crate::constants::{Format, Takes};
use crate::gpu::{Bank, Gpu};
use crate::shape::{Kind, Shape};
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
        let fits = if self.operands[index].is_reg() { self.register_fits(index) } else { self.constant_fits(index) };
        fits && match self.shape.kind {
            Kind::Vector => (!self.takes_bus(index) || self.is_within_bus_limit()) && self.keeps_repeated_source(),
            // A frame index may yet become a literal, and frame lowering resolves only one in an instruction.
            Kind::Scalar if self.operands[index].is_frame_index() => {
                self.literals().next().is_none() && self.frame_indices() == 1
            }
            Kind::Scalar => !self.is_literal(index) || self.has_one_literal(),
            Kind::Memory | Kind::Other => !self.is_literal(index),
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

    /// Whether the operand needs the instruction's one literal field.
    #[inline]
    fn is_literal(self, index: usize) -> bool {
        let operand = self.operands[index];
        match self.shape.slots.get(index).map(|slot| slot.takes) {
            _ if operand.is_reg() => false,
            // A register mask only tells the allocator what a call preserves, and is never encoded.
            _ if operand.kind == OperandKind::REGISTER_MASK => false,
            // A scalar instruction's frame index becomes a register if it has to.
            _ if operand.is_frame_index() && self.shape.kind == Kind::Scalar => false,
            Some(Takes::Nothing) => false,
            Some(_) => !self.is_inline(index),
            // Nothing is known of an operand past those that the opcode describes.
            None => true,
        }
    }

    fn literals(self) -> impl Iterator<Item = Operand> {
        (0..self.operands.len()).filter(move |&index| self.is_literal(index)).map(move |index| self.operands[index])
    }

    fn frame_indices(self) -> usize {
        self.operands.iter().filter(|operand| operand.is_frame_index()).count()
    }

    /// Several operands may share the literal field if they want the same value there.
    fn has_one_literal(self) -> bool {
        let mut literals = self.literals();
        literals.next().is_none_or(|first| literals.all(|other| other.same_value(first)))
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
            if self.takes_bus(index) && !reads.iter().any(|read| read.same_value(operand)) {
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
