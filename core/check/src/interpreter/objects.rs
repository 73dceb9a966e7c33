//! The objects that memory is made of.

use super::seeds::{byte_at, hash_lane, mix};
use super::value::{Lane, Trust};
use std::collections::BTreeMap;
use std::rc::Rc;

/// Who can get at an object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Any callee and any thread.
    Shared,
    /// Nobody writes it.
    Constant,
    /// The caller, and those who are given its address.
    Restricted,
    /// Only those who are given its address, and only until the return.
    Slot,
}

#[derive(Clone)]
pub(super) struct Object {
    pub kind: Kind,
    pub base: u64,
    pub size: Option<u64>,
    /// How many bytes it has at least.
    pub least_size: u64,
    /// The most that can be assumed of `base`, if that is known.
    pub align: Option<u64>,
    /// Whether others have kept its address.
    pub is_captured: bool,
    pub contents: Contents,
}

impl Object {
    pub fn new(kind: Kind, base: u64, background: Background) -> Self {
        let contents = Contents { background, written: Rc::default() };
        Self { kind, base, size: None, least_size: 0, align: None, is_captured: kind == Kind::Shared, contents }
    }
}

/// What the bytes that have not been written hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Background {
    Seeded(u64, Trust),
    Zero,
    Undef,
    /// The object is outside its lifetime.
    Dead,
}

/// It is cheap to copy, since each event keeps what it could see.
#[derive(Clone)]
pub(super) struct Contents {
    pub background: Background,
    pub written: Rc<BTreeMap<u64, Lane>>,
}

impl Contents {
    pub fn byte(&self, offset: u64) -> Lane {
        self.written.get(&offset).copied().unwrap_or_else(|| self.unwritten_byte(offset))
    }

    fn unwritten_byte(&self, offset: u64) -> Lane {
        match self.background {
            Background::Seeded(seed, trust) => byte_at(seed, offset).trusted_up_to(trust),
            Background::Zero => Lane::of(0),
            Background::Undef => Lane::UNDEF.cut_to(8),
            Background::Dead => Lane::POISON,
        }
    }

    pub fn set_byte(&mut self, offset: u64, byte: Lane) {
        Rc::make_mut(&mut self.written).insert(offset, byte);
    }

    pub fn reset(&mut self, background: Background) {
        *self = Self { background, written: Rc::default() };
    }

    pub fn digest(&self) -> u64 {
        let start = if let Background::Seeded(seed, _) = self.background { seed } else { 0 };
        let changed = self.written.iter().filter(|&(&offset, byte)| byte.bits != self.unwritten_byte(offset).bits);
        changed.fold(start, |hash, (&offset, byte)| hash_lane(mix(hash, offset), byte))
    }
}
