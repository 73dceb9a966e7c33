//! Loads and stores of some of a vector's lanes.

use super::memory::Memory;
use super::step::Step;
use super::stop::{Run, Stop};
use super::value::{Value, signed};
use mirplug_abi::Type;

/// Which lanes are within the length, if there is one, and the mask.
pub(super) fn active_lanes(mask: &Value, length: Option<&Value>) -> Run<Vec<bool>> {
    let length = length.map_or(Ok(mask.lanes.len()), |length| lanes_within(length, mask))?;
    let lanes = mask.lanes.iter().enumerate();
    let lanes = lanes.map(|(at, lane)| if at < length { lane.map(|bit| bit & 1 != 0) } else { Some(false) });
    lanes.collect::<Option<_>>().ok_or(Stop::Undefined("has poison in a mask"))
}

pub(super) fn lanes_within(length: &Value, vector: &Value) -> Run<usize> {
    let length = length.lanes[0].filter(|&length| length <= vector.lanes.len() as u128);
    length.map(|length| length as usize).ok_or(Stop::Undefined("has a vector length past the last lane"))
}

/// `llvm.masked.*`; `None` for any other operation.
pub(super) fn apply(step: &Step, inputs: &[Value], memory: &mut Memory) -> Run<Option<Vec<Value>>> {
    Ok(Some(match (step.intrinsic, inputs) {
        ("llvm.masked.load" | "llvm.masked.gather", [pointer, mask, passthru]) => {
            vec![Access { pointer, stride: None, active: &active_lanes(mask, None)? }.load(memory, passthru.clone())?]
        }
        ("llvm.masked.store" | "llvm.masked.scatter", [value, pointer, mask]) => {
            Access { pointer, stride: None, active: &active_lanes(mask, None)? }.store(memory, value)?;
            Vec::new()
        }
        _ => return Ok(None),
    }))
}

pub(super) struct Access<'a> {
    /// One for each lane, or that of the first.
    pub pointer: &'a Value,
    /// The bytes from one lane to the next, unless that is a lane's size.
    pub stride: Option<&'a Value>,
    pub active: &'a [bool],
}

impl Access<'_> {
    /// The active lanes with their addresses; `None` if lanes share bytes and all are active.
    fn places(&self, memory: &Memory, ty: Type) -> Run<Option<Vec<(usize, u64)>>> {
        let lane_bits = memory.layout.lane_bits(ty) as i64;
        let stride = match self.stride {
            Some(stride) => stride.lanes[0].map(|bits| signed(bits, stride.ty.size) as i64),
            None if self.pointer.ty.is_vector() => Some(0),
            None if lane_bits % 8 == 0 => Some(lane_bits / 8),
            None if !self.active.contains(&false) => return Ok(None),
            None => return Err(Stop::Unsupported("masks on lanes that share a byte".into())),
        };
        let place = |at: usize| {
            let offset = stride.ok_or(Stop::Undefined("has a poison stride"))?.wrapping_mul(at as i64);
            Ok((at, memory.address(self.pointer.ty, self.pointer.lane(at), offset)?))
        };
        (0..self.active.len()).filter(|&at| self.active[at]).map(place).collect::<Run<_>>().map(Some)
    }

    /// The inactive lanes are those of `result`.
    pub fn load(&self, memory: &Memory, mut result: Value) -> Run<Value> {
        let Some(places) = self.places(memory, result.ty)? else {
            return Ok(memory.load(result.ty, memory.address(self.pointer.ty, self.pointer.lane(0), 0)?));
        };
        for (at, address) in places {
            result.lanes[at] = memory.load(result.ty.element(), address).lanes[0];
        }
        Ok(result)
    }

    pub fn store(&self, memory: &mut Memory, value: &Value) -> Run {
        let Some(places) = self.places(memory, value.ty)? else {
            return memory.address(self.pointer.ty, self.pointer.lane(0), 0).map(|start| memory.store(value, start));
        };
        for (at, address) in places {
            memory.store(&Value::of(value.ty.element(), [value.lanes[at]]), address);
        }
        Ok(())
    }
}
