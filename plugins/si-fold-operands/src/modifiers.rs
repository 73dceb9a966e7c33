//! Folds a clamp, or a scaling by 0.5, 2 or 4, into the output modifiers of the instruction before.

use crate::constants::Format;
use crate::folder::Folder;
use crate::mode::ModeWrites;
use crate::nearby;
use crate::operations::{Arithmetic, FloatResult};
use crate::shape::Shape;
use crate::tally::Fold;
use mirplug_sdk::prelude::*;
use mirplug_sdk::{FloatMode, GpuInfo};

/// The modifiers that leave a packed source as it is.
const PLAIN_PACKED: i64 = 8;
/// The values of `omod`.
const TIMES_TWO: i64 = 1;
const TIMES_FOUR: i64 = 2;
const HALVED: i64 = 3;

impl Folder<'_> {
    /// Returns whether the instruction became a copy of its source.
    #[inline]
    pub(crate) fn fold_into_modifiers(&mut self, id: Inst, shape: &Shape) -> Result<bool> {
        let Some(result) = shape.float_result.filter(|result| result.arithmetic != Arithmetic::Other) else {
            return Ok(false);
        };
        let Some((source, def, index, value)) = self.modifier_for(self.f.inst(id), shape, result) else {
            return Ok(false);
        };
        // The source no longer holds the value that its variable had.
        for debug_use in self.f.debug_uses(source).collect::<Vec<_>>() {
            self.f.set_operand(debug_use.inst, debug_use.index, Operand::read(Reg::NONE))?;
        }
        self.f.set_operand(def, index.into(), Operand::imm(value))?;
        self.f.replace(id, Draft::new(Opcode::COPY).operand(self.f.inst(id).operands()[0]).read(source))?;
        self.tally.add(Fold::Modifier);
        Ok(true)
    }

    /// The source, its instruction, and the index and value of the modifier that does this instruction's work.
    fn modifier_for(&self, inst: InstRef, shape: &Shape, own: FloatResult) -> Option<(VReg, Inst, u8, i64)> {
        let field = |inst: InstRef, at: Option<u8>| at.map_or(Some(0), |at| inst.imm(at.into()));
        let (a, b) = (inst.operands()[shape.source(0)?], inst.operands()[shape.source(1)?]);
        let clamps = field(inst, Some(own.clamp))? != 0;
        let (source, scale) = match own.arithmetic {
            Arithmetic::Maximum if clamps && a.same_value(b) => (a, None),
            Arithmetic::Sum if !clamps && a.same_value(b) => (a, Some(TIMES_TWO)),
            Arithmetic::Product if !clamps => [(a, b), (b, a)]
                .into_iter()
                .find_map(|(x, by)| Some((x, Some(scale_of(self.constant_in(by)?, own.format)?))))?,
            _ => return None,
        };
        let plain = if own.format == Format::V2F16 { PLAIN_PACKED } else { 0 };
        let is_plain =
            shape.slots.iter().all(|slot| slot.modifiers.is_none() || field(inst, slot.modifiers) == Some(plain))
                && field(inst, own.scale) == Some(0);
        let source =
            source.vreg().filter(|_| is_plain && source.sub_reg() == SubReg::NONE && inst.vreg(0).is_some())?;
        let def = self
            .f
            .def(source)
            .filter(|def| def.block() == inst.block() && !def.is_in_bundle() && def.vreg(0) == Some(source))?;
        let theirs = self.gpu.shape(def.opcode()).float_result.filter(|theirs| theirs.format == own.format)?;
        let is_quiet =
            |inst: InstRef| inst.flags().has(InstFlags::NO_FP_EXCEPT) || !inst.has(Properties::MAY_RAISE_FP_EXCEPTION);
        (self.f.uses(source).all(|read| read.inst == inst.id())
            && is_quiet(inst)
            && is_quiet(def)
            && self.has_same_mode(def, inst))
        .then_some(())?;
        let Some(scale) = scale else { return Some((source, def.id(), theirs.clamp, 1)) };
        // The hardware scales before it clamps.
        let is_free = field(def, theirs.scale) == Some(0) && field(def, Some(theirs.clamp)) == Some(0);
        (is_free && self.scaling_is_exact(inst, own.format)).then_some((source, def.id(), theirs.scale?, scale))
    }

    /// Both modifiers depend on the mode: a clamp makes zero of a NaN only with `dx10-clamp`.
    fn has_same_mode(&self, def: InstRef, user: InstRef) -> bool {
        let is_barrier = |inst: &InstRef| {
            inst.id() == user.id()
                || inst.has(Properties::SIDE_EFFECTS)
                || self.gpu.may_write_mode(*inst)
                || self.gpu.writes_exec(*inst)
        };
        nearby::after(def).find(is_barrier).is_some_and(|inst| inst.id() == user.id())
    }

    /// The hardware ignores `omod` in IEEE mode and where results keep their subnormals, and it loses the sign of zero.
    fn scaling_is_exact(&self, inst: InstRef, format: Format) -> bool {
        let GpuInfo { mode_off, no_signed_zeros, .. } = self.f.gpu_info();
        let subnormals = if format == Format::B32 {
            FloatMode::FP32_OUTPUT_DENORMALS
        } else {
            FloatMode::FP64_FP16_OUTPUT_DENORMALS
        };
        (inst.flags().has(InstFlags::NO_SIGNED_ZEROS) || no_signed_zeros != 0)
            && mode_off.has(FloatMode::IEEE)
            && mode_off.has(subnormals)
            && !self.mode_writes.get_or_init(|| ModeWrites::new(self.gpu, self.f)).may_precede(inst.id())
    }
}

fn scale_of(constant: i64, format: Format) -> Option<i64> {
    let factors = match format {
        Format::F16 => [0x3800, 0x4000, 0x4400],
        Format::B32 => [0x3F00_0000, 0x4000_0000, 0x4080_0000],
        Format::F64 => [0x3FE0 << 48, 0x4000 << 48, 0x4010 << 48],
        _ => return None,
    };
    factors.iter().position(|&factor| factor == constant).map(|index| [HALVED, TIMES_TWO, TIMES_FOUR][index])
}
