//! Loads and stores of some of a vector's lanes.

use super::machine::Machine;
use super::memory::{Memory, Place};
use super::step::Step;
use super::stop::{Run, Stop};
use super::value::{Value, signed};
use mirplug_abi::Type;

impl Machine<'_> {
    /// Which lanes are within the length, if there is one, and the mask.
    pub fn active_lanes(&mut self, mask: &Value, length: Option<&Value>) -> Run<Vec<bool>> {
        let length = length.map_or(Ok(mask.lanes.len()), |length| self.lanes_within(length, mask))?;
        let mut is_active = |at: usize| {
            let lane = self.fill(mask.lanes[at]);
            Ok(self.memory.decide(lane, "has poison in a mask")? & 1 != 0)
        };
        (0..mask.lanes.len()).map(|at| if at < length { is_active(at) } else { Ok(false) }).collect()
    }

    pub fn lanes_within(&mut self, length: &Value, vector: &Value) -> Run<usize> {
        let length = self.memory.decide(length.lane(0), "has poison for a vector length")?;
        let length = usize::try_from(length).ok().filter(|&length| length <= vector.lanes.len());
        length.ok_or(Stop::Undefined("has a vector length past the last lane"))
    }

    /// `llvm.masked.*`; `None` for any other operation.
    pub fn masked(&mut self, step: &Step, inputs: &[Value]) -> Run<Option<Vec<Value>>> {
        let access = |pointer, active| Access { pointer, stride: None, align: step.align, active };
        Ok(Some(match (step.intrinsic, inputs) {
            ("llvm.masked.load" | "llvm.masked.gather", [pointer, mask, passthru]) => {
                vec![access(pointer, self.active_lanes(mask, None)?).load(&mut self.memory, passthru.clone())?]
            }
            ("llvm.masked.store" | "llvm.masked.scatter", [value, pointer, mask]) => {
                access(pointer, self.active_lanes(mask, None)?).store(&mut self.memory, value)?;
                Vec::new()
            }
            _ => return Ok(None),
        }))
    }
}

pub(super) struct Access<'a> {
    /// One for each lane, or that of the first.
    pub pointer: &'a Value,
    /// The bytes from one lane to the next, unless that is a lane's size.
    pub stride: Option<&'a Value>,
    /// That of each lane's address, or of the first if the lanes lie side by side.
    pub align: u64,
    pub active: Vec<bool>,
}

impl Access<'_> {
    /// The active lanes with their places; `None` if lanes share bytes and all are active.
    fn places(&self, memory: &mut Memory, ty: Type) -> Run<Option<Vec<(usize, Place)>>> {
        let (lane_bits, size) = (memory.layout.lane_bits(ty) as i64, memory.size_of(ty.element()));
        let is_contiguous = self.stride.is_none() && !self.pointer.ty.is_vector();
        let stride = match self.stride {
            _ if !self.active.contains(&true) => return Ok(Some(Vec::new())),
            Some(stride) => signed(memory.decide(stride.lane(0), "has a poison stride")?, stride.ty.size) as i64,
            None if !is_contiguous => 0,
            None if lane_bits % 8 == 0 => lane_bits / 8,
            None if !self.active.contains(&false) => return Ok(None),
            None => return Err(Stop::Unsupported("masks on lanes that share a byte".into())),
        };
        let place = |at: usize| {
            let skip = stride.wrapping_mul(at as i64);
            let align = if is_contiguous && at > 0 { self.align.min(1 << skip.trailing_zeros()) } else { self.align };
            Ok((at, memory.place(self.pointer.ty, self.pointer.lane(at), skip, size, align)?))
        };
        (0..self.active.len()).filter(|&at| self.active[at]).map(place).collect::<Run<_>>().map(Some)
    }

    fn whole(&self, memory: &mut Memory, ty: Type) -> Run<Place> {
        memory.place(self.pointer.ty, self.pointer.lane(0), 0, memory.size_of(ty), self.align)
    }

    /// The inactive lanes are those of `result`.
    pub fn load(&self, memory: &mut Memory, mut result: Value) -> Run<Value> {
        let Some(places) = self.places(memory, result.ty)? else {
            return self.whole(memory, result.ty).map(|place| memory.load(result.ty, place));
        };
        for (at, place) in places {
            result.lanes[at] = memory.load(result.ty.element(), place).lane(0);
        }
        Ok(result)
    }

    pub fn store(&self, memory: &mut Memory, value: &Value) -> Run {
        let Some(places) = self.places(memory, value.ty)? else {
            return self.whole(memory, value.ty).and_then(|place| memory.store(value, place));
        };
        places
            .into_iter()
            .try_for_each(|(at, place)| memory.store(&Value::of(value.ty.element(), [value.lanes[at]]), place))
    }
}
