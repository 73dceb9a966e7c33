//! Little-endian memory. What has not been written holds seeded bytes.

use super::value::{Lane, Value, hash_text, mix, width};
use mirplug_abi::Type;
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

/// Addresses below this are taken for null.
pub(super) const NULL_PAGE: u64 = 0x1000;
/// Stack slots lie here, and nobody sees them after the return.
const STACK: std::ops::Range<u64> = 0x7000_0000_0000..0x7F00_0000_0000;
const OBJECT_SPACING: u64 = 1 << 24;

pub(super) fn address_of(global: &str) -> u64 {
    0x1000_0000_0000 + hash_text(global) % (1 << 20) * OBJECT_SPACING
}

pub(super) fn stack_slot(number: u64) -> u64 {
    STACK.start + number * OBJECT_SPACING
}

pub(super) struct Memory {
    seed: u64,
    written: BTreeMap<u64, Option<u8>>,
    /// The bytes that depend on a choice among allowed results.
    chosen: BTreeSet<u64>,
    /// Whether the running instruction does. Reading such a byte sets it, and writes record it.
    pub access_is_chosen: Cell<bool>,
}

/// A value's bits, lowest first; `None` for poison.
pub(super) fn to_bits(value: &Value) -> Vec<Option<bool>> {
    value
        .lanes
        .iter()
        .flat_map(|lane| (0..width(value.ty)).map(move |bit| lane.map(|bits| bits >> bit & 1 != 0)))
        .collect()
}

pub(super) fn from_bits(ty: Type, bits: &[Option<bool>]) -> Value {
    let lane = |bits: &[Option<bool>]| -> Lane {
        bits.iter().rev().try_fold(0, |lane, bit| Some(lane << 1 | u128::from((*bit)?)))
    };
    Value::of(ty, bits.chunks(width(ty).max(1) as usize).take(ty.lane_count()).map(lane))
}

impl Memory {
    pub fn new(seed: u64) -> Self {
        Self { seed, written: BTreeMap::new(), chosen: BTreeSet::new(), access_is_chosen: Cell::new(false) }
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

    pub fn load(&self, ty: Type, address: u64) -> Value {
        let size = (u64::from(width(ty)) * ty.lane_count() as u64).div_ceil(8);
        let bytes = Value::of(
            Type::scalar(8).with_lanes(1),
            (0..size).map(|at| self.byte(address.wrapping_add(at)).map(u128::from)),
        );
        from_bits(ty, &to_bits(&bytes))
    }

    pub fn store(&mut self, value: &Value, address: u64) {
        for (at, bits) in (0..).zip(to_bits(value).chunks(8)) {
            self.set_byte(address.wrapping_add(at), from_bits(Type::scalar(8), bits).lanes[0].map(|byte| byte as u8));
        }
    }

    /// The addresses outside the stack at which `new` does not refine this, and whether each depends on a choice.
    pub fn differences<'a>(&'a self, new: &'a Self) -> impl Iterator<Item = (u64, [Option<u8>; 2], bool)> + 'a {
        let addresses = self.written.keys().chain(new.written.keys()).filter(|address| !STACK.contains(address));
        addresses
            .map(|&address| (address, [self.byte(address), new.byte(address)]))
            .filter(|(_, [old, new])| old.is_some() && old != new)
            .map(|(address, bytes)| (address, bytes, self.chosen.contains(&address) || new.chosen.contains(&address)))
    }
}
