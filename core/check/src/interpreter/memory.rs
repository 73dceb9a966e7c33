//! A run's memory: checked loads and stores in the data layout's byte order, and what others can reach of it.

use super::bits::{Bits, Packing};
use super::footprint::Footprint;
use super::objects::{Background, Kind, Object};
use super::seeds::{POINTER_SPACING, mix};
use super::stop::{Run, Stop};
use super::value::{Lane, ObjectId, Trust, Value, signed, wrap};
use mirplug_abi::Type;
use mirplug_ir::Function;
use mirplug_ir::llvm_ir::DataLayout;

/// Addresses this close to null, on either side, are taken for it.
const NULL_PAGE: u64 = 0x1000;

/// Some bytes that may be accessed.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub object: ObjectId,
    pub offset: u64,
    pub size: u64,
}

pub(super) struct Memory<'a> {
    pub layout: &'a DataLayout,
    pub objects: Vec<Object>,
    pub footprint: Footprint,
    /// The least trust in anything that decided a branch, an address or an effect, and so may have changed anything.
    pub steering: Trust,
    /// Where the running instruction has been.
    pub visited: Vec<Place>,
    null_is_valid: bool,
    /// What a store leaves in the rest of its last byte.
    padding: Lane,
}

pub(super) fn bytes_of(value: &Value, layout: &DataLayout, padding: Lane) -> Vec<Lane> {
    let packing = Packing::in_memory(layout);
    let (bits, count) = (packing.pack(std::slice::from_ref(value)), packing.size_of(value.ty).div_ceil(8));
    (0..count).map(|at| bits.slice(8 * if layout.is_big_endian { count - 1 - at } else { at }, 8, padding)).collect()
}

impl<'a> Memory<'a> {
    pub fn new(f: &'a Function, objects: &[Object], seed: u64) -> Self {
        let (mut objects, mut footprint) = (objects.to_vec(), Footprint::default());
        for object in &mut objects {
            footprint.note_promise(object, 0, object.least_size);
            if let Background::Seeded(own, _) = &mut object.contents.background {
                *own = mix(seed, *own);
            }
        }
        let (steering, visited) = Default::default();
        let null_is_valid = f.attribute("null_pointer_is_valid").is_some();
        let padding = if f.is_from_ir() { Lane::UNDEF } else { Lane::of(0) };
        Self { layout: f.layout(), objects, footprint, steering, visited, null_is_valid, padding }
    }

    /// Returns its address.
    pub fn add(&mut self, object: Object) -> Lane {
        let address = Lane { object: ObjectId(self.objects.len() as u32), ..Lane::of(object.base.into()) };
        self.objects.push(object);
        address
    }

    pub fn object(&self, id: ObjectId) -> &Object {
        &self.objects[id.0 as usize]
    }

    pub fn object_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id.0 as usize]
    }

    /// The bits of a lane on which the course of the run depends.
    pub fn decide(&mut self, lane: Lane, if_undefined: &'static str) -> Run<u128> {
        self.steering = self.steering.max(lane.trust);
        lane.defined().ok_or(Stop::Undefined(if_undefined))
    }

    pub fn pointer_bits(&self, ty: Type) -> u32 {
        self.layout.lane_bits(ty) as u32
    }

    /// How far a pointer of type `ty` is from the start of its object.
    pub fn offset_of(&self, ty: Type, pointer: Lane) -> u64 {
        let distance = pointer.bits.wrapping_sub(self.object(pointer.object).base.into());
        let bits = self.pointer_bits(ty);
        if pointer.object == ObjectId::default() { wrap(distance, bits) as u64 } else { signed(distance, bits) as u64 }
    }

    pub fn is_near_null(&self, ty: Type, address: u128) -> bool {
        let distance = signed(address, self.pointer_bits(ty)).unsigned_abs();
        ty.size == 0 && !self.null_is_valid && distance < NULL_PAGE.into()
    }

    /// The pointer that a number stands for: one into the object at that address.
    pub fn adopt(&self, ty: Type, number: Lane) -> Lane {
        let holds = |&object: &ObjectId| {
            let room = self.object(object).size.unwrap_or(POINTER_SPACING / 2);
            self.offset_of(ty, Lane { object, ..number }) <= room
        };
        let own = Some(number.object).filter(|&object| object != ObjectId::default());
        let found = own.into_iter().chain((1..self.objects.len() as u32).map(ObjectId)).find(holds);
        Lane { object: found.unwrap_or(number.object), ..number }
    }

    /// The place `skip` bytes on from a pointer of type `ty`, which is promised to have this alignment.
    pub fn place(&mut self, ty: Type, pointer: Lane, skip: i64, size: u64, align: u64) -> Run<Place> {
        let bits = self.decide(pointer, "uses a pointer that is poison or undef")?.wrapping_add_signed(skip.into());
        let (offset, object) = (self.offset_of(ty, Lane { bits, ..pointer }), self.object(pointer.object));
        if self.is_near_null(ty, bits) {
            Err(Stop::Undefined("uses a null pointer"))
        } else if object.size.is_some_and(|whole| offset.checked_add(size).is_none_or(|end| end > whole)) {
            Err(Stop::Undefined("goes outside an object"))
        } else if !bits.is_multiple_of(align.max(1).into()) || object.align.is_some_and(|most| align > most) {
            Err(Stop::Undefined("promises more alignment than an address has"))
        } else {
            Ok(Place { object: pointer.object, offset, size })
        }
    }

    pub fn size_of(&self, ty: Type) -> u64 {
        Packing::in_memory(self.layout).size_of(ty).div_ceil(8) as u64
    }

    pub fn read(&mut self, place: Place) -> Vec<Lane> {
        self.visited.push(place);
        let object = &self.objects[place.object.0 as usize];
        self.footprint.note_access(object, place, false);
        (0..place.size).map(|at| object.contents.byte(place.offset.wrapping_add(at))).collect()
    }

    pub fn write(&mut self, place: Place, bytes: impl IntoIterator<Item = Lane>) -> Run {
        self.visited.push(place);
        let object = &mut self.objects[place.object.0 as usize];
        if object.kind == Kind::Constant || object.contents.background == Background::Dead {
            return Err(Stop::Undefined("writes a constant, or a slot outside its lifetime"));
        }
        self.footprint.note_access(object, place, true);
        (0..place.size).zip(bytes).for_each(|(at, byte)| object.contents.set_byte(place.offset.wrapping_add(at), byte));
        Ok(())
    }

    pub fn load(&mut self, ty: Type, place: Place) -> Value {
        let mut lanes = self.read(place);
        if self.layout.is_big_endian {
            lanes.reverse();
        }
        let value = Packing::in_memory(self.layout).unpack(ty, &Bits { lanes, width: 8 }, 0);
        value.map(|lane| if ty.holds_pointers() { self.adopt(ty, lane) } else { self.as_number(lane) })
    }

    pub fn store(&mut self, value: &Value, place: Place) -> Run {
        self.write(place, bytes_of(value, self.layout, self.padding))
    }

    /// A pointer's bits. A slot could have been at any address.
    pub fn as_number(&self, lane: Lane) -> Lane {
        if self.object(lane.object).kind == Kind::Slot { lane.trusted_up_to(Trust::Chosen) } else { lane }
    }

    /// Adds to `reached` the objects whose addresses are in those that it has, in an order that is the same for any
    /// two runs with the same memory.
    pub fn follow_pointers(&self, reached: &mut Vec<ObjectId>) {
        let mut next = 0;
        while let Some(&holder) = reached.get(next) {
            for byte in self.object(holder).contents.written.values() {
                if !self.object(byte.object).is_captured && !reached.contains(&byte.object) {
                    reached.push(byte.object);
                }
            }
            next += 1;
        }
    }

    /// The objects that others can reach, with those that have become so since they last looked.
    pub fn captured(&mut self) -> Vec<ObjectId> {
        let all = (0..self.objects.len() as u32).map(ObjectId);
        let mut reached = all.filter(|&id| self.object(id).is_captured).collect();
        self.follow_pointers(&mut reached);
        reached.iter().for_each(|&id| self.object_mut(id).is_captured = true);
        reached
    }

    /// Lets someone else write all of an object.
    pub fn overwrite(&mut self, id: ObjectId, seed: u64, trust: Trust) {
        let object = self.object_mut(id);
        if object.kind != Kind::Constant && object.contents.background != Background::Dead {
            object.contents.reset(Background::Seeded(seed, trust));
        }
    }
}
