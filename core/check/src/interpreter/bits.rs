//! Values as strings of bits, lowest first, with `None` for poison.

use super::value::{Lane, Value};
use mirplug_abi::Type;
use mirplug_ir::llvm_ir::DataLayout;

pub(super) type Bit = Option<bool>;

/// How lanes lie in such a string.
#[derive(Clone, Copy)]
pub(super) struct Packing<'a> {
    layout: &'a DataLayout,
    first_lane_is_highest: bool,
}

impl<'a> Packing<'a> {
    /// As in the integer that a store or a bit cast makes of a vector.
    pub fn in_memory(layout: &'a DataLayout) -> Self {
        Self { layout, first_lane_is_highest: layout.is_big_endian }
    }

    /// With lane 0 lowest, whatever the byte order.
    pub fn in_register(layout: &'a DataLayout) -> Self {
        Self { layout, first_lane_is_highest: false }
    }

    pub fn size_of(self, ty: Type) -> usize {
        self.layout.lane_bits(ty) as usize * ty.lane_count()
    }

    pub fn pack(self, value: &Value) -> Vec<Bit> {
        let (count, width) = (value.lanes.len(), self.layout.lane_bits(value.ty));
        let lanes = (0..count).map(|at| value.lanes[if self.first_lane_is_highest { count - 1 - at } else { at }]);
        lanes.flat_map(|lane| (0..width).map(move |bit| lane.map(|bits| bits >> bit & 1 != 0))).collect()
    }

    /// Bits past the size of `ty` are left out.
    pub fn unpack(self, ty: Type, bits: &[Bit]) -> Value {
        let width = self.layout.lane_bits(ty).max(1) as usize;
        let mut value = Value::of(ty, bits.chunks(width).take(ty.lane_count()).map(number));
        if self.first_lane_is_highest {
            value.lanes.reverse();
        }
        value
    }
}

pub(super) fn number(bits: &[Bit]) -> Lane {
    bits.iter().rev().try_fold(0, |lane, bit| Some(lane << 1 | u128::from((*bit)?)))
}
