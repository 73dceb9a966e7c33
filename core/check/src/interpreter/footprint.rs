//! What a run shows to exist of the objects whose sizes are not known, and what it writes.

use super::differences::Difference;
use super::memory::Place;
use super::objects::{Kind, Object};
use super::seeds::POINTER_SPACING;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// Sets of addresses.
#[derive(Default)]
pub(super) struct Footprint {
    accessed: BTreeSet<u64>,
    /// The first and the last of each stretch that it promises to exist.
    promised: BTreeSet<[u64; 2]>,
    written: BTreeSet<u64>,
}

impl Footprint {
    pub fn note_access(&mut self, object: &Object, place: Place, is_write: bool) {
        let start = object.base.wrapping_add(place.offset);
        if object.kind == Kind::Slot || place.size == 0 {
            return;
        } else if object.size.is_none() {
            self.accessed.extend([start, start.wrapping_add(place.size - 1)]);
        }
        if is_write {
            self.written.extend((0..place.size).map(|at| start.wrapping_add(at)));
        }
    }

    pub fn note_promise(&mut self, object: &Object, offset: u64, size: u64) {
        let start = object.base.wrapping_add(offset);
        if object.kind != Kind::Slot && object.size.is_none() && size != 0 {
            self.promised.insert([start, start.wrapping_add(size - 1)]);
        }
    }

    /// What lies between two near bytes of an object is a part of it too.
    fn shows_to_exist(&self, address: u64) -> bool {
        let reach = POINTER_SPACING / 2;
        let is_known = |side: RangeInclusive<u64>| {
            self.accessed.range(side.clone()).next().is_some()
                || self.promised.iter().any(|[first, last]| first <= side.end() && last >= side.start())
        };
        is_known(address.saturating_sub(reach)..=address) && is_known(address..=address.saturating_add(reach))
    }

    /// Where `new` goes beyond this. Machine IR may know more of its target's memory than LLVM IR does.
    pub fn exceeded_by(&self, new: &Self, is_llvm_ir: bool) -> Option<Difference> {
        let found = |is_real, before: &str, address: &u64, after: &str| {
            Difference::new(is_real, format!("it {before} the byte at {address:#x}"), format!("it {after}"))
        };
        let unknown = |address: &&u64| !self.shows_to_exist(**address);
        if let Some(address) = new.accessed.iter().find(unknown) {
            Some(found(is_llvm_ir, "needs no memory to hold", address, "accesses that byte"))
        } else if let Some(address) = new.promised.difference(&self.promised).flatten().find(unknown) {
            Some(found(false, "needs no memory to hold", address, "promises that there is some"))
        } else {
            let address = new.written.difference(&self.written).next()?;
            Some(found(false, "does not write", address, "does, which may race with another thread"))
        }
    }
}
