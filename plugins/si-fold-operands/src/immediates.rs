//! Chooses the immediate that gives an operand the value that it read from a register.

use crate::constants::{Format, Takes, is_inline_integer, truncate};
use crate::folder::{Folder, Trial};
use mirplug_sdk::prelude::*;

/// Bits of a source's modifiers. In a packed instruction they pick the half that the low and the high lane read.
pub(crate) const LOW_READS_HIGH: i64 = 4;
const HIGH_READS_HIGH: i64 = 8;

impl Folder<'_> {
    /// Writes the immediate that gives operand `index` what it read from `bits` bits that held `value`.
    pub(crate) fn place_constant(&self, trial: &mut Trial, index: usize, value: i64, bits: u32) -> Option<()> {
        let (slot, features) = (trial.shape.slots[index], &self.gpu.features);
        let format = slot.takes.format().filter(|_| trial.operands[index].tie == 0)?;
        let modifiers_at = slot.modifiers.map(usize::from);
        let modifiers = modifiers_at.map_or(Some(0), |at| trial.operands[at].as_imm())?;
        let immediate = match (slot.takes, format) {
            _ if value == 0 => 0,
            (Takes::Splat(Format::B32), _) => {
                (bits >= 64 && value >> 32 == truncate(value, 32)).then_some(value >> 32)?
            }
            (Takes::Splat(_), _) => value,
            // Few forms can select the high half, and the encoder never makes a literal of what could be inline.
            (_, Format::BF16) if features.bf16_inline_is_high && format.is_inline(value, features.inverse_two_pi) => {
                return None;
            }
            (_, Format::I16 | Format::F16 | Format::BF16) => {
                (bits <= 32 && modifiers & LOW_READS_HIGH == 0).then_some(value)?
            }
            _ if bits != format.bits() || trial.shape.is_matrix => return None,
            (_, Format::B32 | Format::I64 | Format::F64) => value,
            // Outside VOP3P, what a packed operand makes of a constant differs between generations.
            _ if !trial.shape.selects_halves || (format == Format::V2B32 && !trial.shape.is_packed_f32) => return None,
            _ => {
                let (immediate, selectors) = self.pack(format, value, modifiers)?;
                trial.operands[modifiers_at?] =
                    Operand::imm(modifiers & !(LOW_READS_HIGH | HIGH_READS_HIGH) | selectors);
                immediate
            }
        };
        trial.operands[index] = Operand::imm(immediate);
        Some(())
    }

    /// An immediate and half selectors that give both lanes what they read from `value`, inline if that can be.
    fn pack(&self, format: Format, value: i64, modifiers: i64) -> Option<(i64, i64)> {
        let half_bits = format.bits() / 2;
        let half = |selector| truncate(if modifiers & selector == 0 { value } else { value >> half_bits }, half_bits);
        let (low, high) = (half(LOW_READS_HIGH), half(HIGH_READS_HIGH));
        let is_inline = |&(immediate, _): &(i64, i64)| format.is_inline(immediate, self.gpu.features.inverse_two_pi);
        if format == Format::V2B32 {
            // An inline constant is only 32 bits, so both lanes must read the low word.
            return Some((low, 0)).filter(|choice| low == high && is_inline(choice));
        }
        let pair = |low: i64, high: i64| high << 16 | low & 0xFFFF;
        let unchanged = (value, modifiers & (LOW_READS_HIGH | HIGH_READS_HIGH));
        let choices = [unchanged, (pair(low, high), HIGH_READS_HIGH), (pair(high, low), LOW_READS_HIGH)];
        if format == Format::V2BF16 && self.gpu.features.bf16_inline_is_high {
            // Where an inline integer lies is in doubt, so none is used.
            let splat = (pair(low, 0), LOW_READS_HIGH | HIGH_READS_HIGH);
            let is_inline_float = low == high && is_inline(&splat) && !is_inline_integer(low);
            return is_inline_float.then_some(splat).or_else(|| choices.into_iter().find(|choice| !is_inline(choice)));
        }
        let splats = [(pair(low, 0), 0), (low, 0), (pair(0, low), LOW_READS_HIGH | HIGH_READS_HIGH)];
        Some(choices.into_iter().chain(splats.into_iter().filter(|_| low == high)).find(is_inline).unwrap_or(unchanged))
    }
}
