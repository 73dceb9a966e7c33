//! Memory, in the data layout's byte order. What has not been written holds seeded bytes.

use super::bits::{Bit, Packing, number};
use super::stop::{Run, Stop};
use super::value::{Lane, Value, hash_text, mix, wrap};
use hashbrown::HashMap;
use mirplug_abi::Type;
use mirplug_ir::llvm_ir::DataLayout;
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

/// Addresses this close to null, on either side, are taken for it.
const NULL_PAGE: u64 = 0x1000;
/// Stack slots lie here, and nobody sees them after the return.
const STACK: std::ops::Range<u64> = 0x7000_0000_0000..0x7F00_0000_0000;
const OBJECT_SPACING: u64 = 1 << 24;
/// The same for pointers of fewer than 64 bits, which have at least 32.
const NARROW_GLOBALS: std::ops::Range<u64> = 0x4000_0000..0x7000_0000;
const NARROW_STACK: std::ops::Range<u64> = 0x7000_0000..0x8000_0000;
const NARROW_SPACING: u64 = 1 << 16;

pub(super) fn address_of(global: &str) -> u64 {
    0x1000_0000_0000 + hash_text(global) % (1 << 20) * OBJECT_SPACING
}

pub(super) fn stack_slot(number: u64) -> u64 {
    STACK.start + number * OBJECT_SPACING
}

pub(super) struct Memory<'a> {
    pub layout: &'a DataLayout,
    /// The number of the object that starts at each narrow address.
    narrowed: HashMap<u64, u64>,
    seed: u64,
    written: BTreeMap<u64, Option<u8>>,
    /// The bytes that depend on a choice among allowed results.
    chosen: BTreeSet<u64>,
    /// Whether the running instruction does. Reading such a byte sets it, and writes record it.
    pub access_is_chosen: Cell<bool>,
}

impl<'a> Memory<'a> {
    pub fn new(layout: &'a DataLayout, seed: u64) -> Self {
        let (narrowed, written, chosen, access_is_chosen) = Default::default();
        Self { layout, narrowed, seed, written, chosen, access_is_chosen }
    }

    /// A pointer of type `ty` to a place in or near an object of [`address_of`] or [`stack_slot`].
    pub fn pointer_to(&mut self, ty: Type, address: u64) -> Run<Value> {
        if self.layout.lane_bits(ty) >= 64 {
            return Ok(Value::splat(ty, Some(address.into())));
        }
        let object = address.wrapping_add(OBJECT_SPACING / 2) / OBJECT_SPACING;
        let offset = address.wrapping_sub(object * OBJECT_SPACING) as i64;
        let region = if STACK.contains(&(object * OBJECT_SPACING)) { NARROW_STACK } else { NARROW_GLOBALS };
        let start = region.start + object * NARROW_SPACING % (region.end - region.start);
        if *self.narrowed.entry(start).or_insert(object) != object || offset.unsigned_abs() >= NARROW_SPACING {
            return Err(Stop::Unsupported("room for these objects among narrow pointers".into()));
        }
        Ok(Value::splat(ty, Some(start.wrapping_add_signed(offset).into())))
    }

    /// Where a pointer of type `ty` leads, once `offset` bytes are added.
    pub fn address(&self, ty: Type, pointer: Lane, offset: i64) -> Run<u64> {
        let wrapped = |address: u64| wrap(address.into(), self.layout.lane_bits(ty) as u32) as u64;
        let address = pointer.map(|address| wrapped((address as u64).wrapping_add_signed(offset)));
        let is_far_from_null = |&address: &u64| address.min(wrapped(address.wrapping_neg())) >= NULL_PAGE;
        address.filter(is_far_from_null).ok_or(Stop::Undefined("uses a null or poison pointer"))
    }

    pub fn byte(&self, address: u64) -> Option<u8> {
        self.access_is_chosen.set(self.access_is_chosen.get() || self.chosen.contains(&address));
        // Half of the words are small, so that loaded counts and indices are often of use.
        let word = mix(self.seed, address / 8);
        let seeded = if word.is_multiple_of(2) { word >> 8 } else { word >> 61 };
        self.written.get(&address).copied().unwrap_or(Some((seeded >> (address % 8 * 8)) as u8))
    }

    pub fn set_byte(&mut self, address: u64, byte: Option<u8>) {
        self.written.insert(address, byte);
        if self.access_is_chosen.get() {
            self.chosen.insert(address)
        } else {
            self.chosen.remove(&address)
        };
    }

    pub fn clear_choice(&mut self, address: u64, size: u64) {
        (0..size).for_each(|at| _ = self.chosen.remove(&address.wrapping_add(at)));
    }

    /// The addresses of the bytes of a number of so many bits, lowest first.
    fn places(&self, address: u64, bits: usize) -> impl Iterator<Item = u64> + use<> {
        let (size, is_big_endian) = (bits.div_ceil(8) as u64, self.layout.is_big_endian);
        (0..size).map(move |at| address.wrapping_add(if is_big_endian { size - 1 - at } else { at }))
    }

    pub fn load(&self, ty: Type, address: u64) -> Value {
        let packing = Packing::in_memory(self.layout);
        let bytes = self.places(address, packing.size_of(ty)).map(|place| self.byte(place));
        let bits: Vec<Bit> = bytes.flat_map(|byte| (0..8).map(move |bit| Some(byte? >> bit & 1 != 0))).collect();
        packing.unpack(ty, &bits)
    }

    pub fn store(&mut self, value: &Value, address: u64) {
        let bits = Packing::in_memory(self.layout).pack(value);
        for (place, byte) in self.places(address, bits.len()).zip(bits.chunks(8)) {
            self.set_byte(place, number(byte).map(|byte| byte as u8));
        }
    }

    fn is_on_stack(&self, address: u64) -> bool {
        let start = address - address % NARROW_SPACING;
        STACK.contains(&address) || (NARROW_STACK.contains(&start) && self.narrowed.contains_key(&start))
    }

    /// The addresses outside the stack at which `new` does not refine this, and whether each depends on a choice.
    pub fn differences<'m>(
        &'m self,
        new: &'m Self,
    ) -> impl Iterator<Item = (u64, [Option<u8>; 2], bool)> + use<'m, 'a> {
        let addresses = self.written.keys().chain(new.written.keys());
        let addresses = addresses.filter(|&&address| !self.is_on_stack(address) && !new.is_on_stack(address));
        addresses
            .map(|&address| (address, [self.byte(address), new.byte(address)]))
            .filter(|(_, [old, new])| old.is_some() && old != new)
            .map(|(address, bytes)| (address, bytes, self.chosen.contains(&address) || new.chosen.contains(&address)))
    }
}
