//! The bytes that a constant costs in final code, once LLVM's later passes have shrunk what they can.

use crate::constants::Format;
use crate::gpu::Gpu;
use mirplug_sdk::prelude::*;

pub(crate) const LITERAL_BYTES: i32 = 4;
const MOVE_BYTES: i32 = 4;

/// LLVM makes these `v_fmaak` or `v_fmamk` if they have no modifiers, and those are no longer than with a register.
pub(crate) const WITH_LITERAL_FORMS: [&str; 4] =
    ["V_FMA_F32_e64", "V_MAD_F32_e64", "V_FMA_F16_gfx9_e64", "V_FMA_F16_gfx9_t16_e64"];

/// The width and the offset of a run of ones, from which `s_bfm_b32` makes it with no literal.
pub(crate) fn as_bit_field(value: i32) -> Option<(i64, i64)> {
    let (width, offset) = (value.count_ones(), value.trailing_zeros());
    // LLVM's SDWA pass must still see this mask, and its merging of addresses any offset.
    let is_looked_for = value == 0xFFFF || width < 5;
    (width + offset + value.leading_zeros() == 32 && !is_looked_for).then_some((width.into(), offset.into()))
}

impl Gpu {
    /// Whether LLVM makes the `s_mov_b32` of a literal an `s_movk_i32` or an `s_brev_b32`.
    pub fn shrinks_move_of(&self, value: i32) -> bool {
        i16::try_from(value).is_ok() || Format::B32.is_inline(value.reverse_bits().into(), self.features.inverse_two_pi)
    }

    /// The shortest instruction that puts a literal in a scalar register.
    pub fn scalar_constant(&self, result: VReg, value: i32) -> Draft {
        match as_bit_field(value).filter(|_| !self.shrinks_move_of(value)) {
            Some((width, offset)) => Draft::new(self.moves.bit_field).def(result).imm(width).imm(offset),
            None => Draft::new(self.moves.s_b32).def(result).imm(value.into()),
        }
    }

    pub fn move_bytes(&self, value: i32) -> i32 {
        if self.shrinks_move_of(value) { MOVE_BYTES } else { MOVE_BYTES + LITERAL_BYTES }
    }

    /// Those of [`Gpu::scalar_constant`].
    pub fn scalar_constant_bytes(&self, value: i32) -> i32 {
        as_bit_field(value).map_or_else(|| self.move_bytes(value), |_| MOVE_BYTES)
    }
}
