//! Values as strings of bits, which can be cut into lanes of another width.

use super::value::{Lane, Value};
use mirplug_abi::Type;
use mirplug_ir::llvm_ir::DataLayout;

/// Lanes of one width, lowest first.
pub(super) struct Bits {
    pub lanes: Vec<Lane>,
    pub width: usize,
}

impl Bits {
    /// So many bits from `start` on. Those past the end are those of `padding`.
    pub fn slice(&self, start: usize, count: usize, padding: Lane) -> Lane {
        let (mut result, mut taken) = (Lane::default(), 0);
        while taken < count {
            let (index, skipped) = ((start + taken) / self.width, (start + taken) % self.width);
            let (source, length) =
                (*self.lanes.get(index).unwrap_or(&padding), (self.width - skipped).min(count - taken));
            let part = Lane { bits: source.bits >> skipped, undef: source.undef >> skipped, ..source };
            let part = part.cut_to(length as u32);
            let (bits, undef) = (result.bits | part.bits << taken, result.undef | part.undef << taken);
            result = Lane { bits, undef, is_poison: result.is_poison || part.is_poison, ..result.made_from(part) };
            taken += length;
        }
        result.poisoned_if(result.is_poison)
    }
}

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

    /// The values must have lanes of one width.
    pub fn pack(self, values: &[Value]) -> Bits {
        let mut lanes: Vec<Lane> = values.iter().flat_map(|value| value.with_open_nans().lanes).collect();
        if self.first_lane_is_highest {
            lanes.reverse();
        }
        Bits { lanes, width: values.first().map_or(1, |first| self.layout.lane_bits(first.ty).max(1) as usize) }
    }

    /// The value whose bits begin at `start`.
    pub fn unpack(self, ty: Type, bits: &Bits, start: usize) -> Value {
        let width = self.layout.lane_bits(ty) as usize;
        let mut value =
            Value::of(ty, (0..ty.lane_count()).map(|at| bits.slice(start + at * width, width, Lane::UNDEF)));
        if self.first_lane_is_highest {
            value.lanes.reverse();
        }
        value
    }
}
