//! Concrete values, and where the seeded ones come from.

use super::formats;
use fastrand::Rng;
use mirplug_abi::Type;
use smallvec::SmallVec;
use std::fmt;

/// `None` is poison, or undef.
pub(super) type Lane = Option<u128>;

#[derive(Clone, Default)]
pub(super) struct Value {
    pub ty: Type,
    pub lanes: SmallVec<[Lane; 2]>,
    /// A bit for each lane that depends on which of several allowed results was taken. See [`lane_bit`].
    pub chosen: u64,
}

pub(super) fn mix(a: u64, b: u64) -> u64 {
    Rng::with_seed(a.rotate_left(23) ^ Rng::with_seed(b).u64(..)).u64(..)
}

pub(super) fn hash_text(text: &str) -> u64 {
    text.bytes().fold(0, |hash, byte| mix(hash, byte.into()))
}

/// The most bits in a lane. A register cuts its pointers down to what the data layout says.
pub(super) fn width(ty: Type) -> u32 {
    if ty.holds_pointers() { 64 } else { ty.size }
}

pub(super) fn wrap(value: u128, bits: u32) -> u128 {
    value & u128::MAX.checked_shr(128 - bits).unwrap_or(0)
}

pub(super) fn signed(value: u128, bits: u32) -> i128 {
    (value as i128).unbounded_shl(128 - bits).unbounded_shr(128 - bits)
}

/// Lanes from the 64th on share a bit.
pub(super) fn lane_bit(index: usize) -> u64 {
    1 << index.min(63)
}

impl Value {
    pub fn is_chosen(&self) -> bool {
        self.chosen != 0
    }

    pub fn is_lane_chosen(&self, index: usize) -> bool {
        if self.ty.is_vector() { self.chosen & lane_bit(index) != 0 } else { self.is_chosen() }
    }

    pub fn chosen_if(self, is_chosen: bool) -> Self {
        Self { chosen: if is_chosen { u64::MAX } else { 0 }, ..self }
    }

    /// A NaN's sign and payload are a choice, which shows only where its bits are read.
    pub fn mark_nans(&mut self) {
        let nans = self.lanes.iter().enumerate().filter(|(_, lane)| self.is_nan(**lane));
        self.chosen |= nans.fold(0, |mask, (at, _)| mask | lane_bit(at));
    }

    fn is_nan(&self, lane: Lane) -> bool {
        self.ty.holds_floats() && lane.and_then(|bits| formats::decode(self.ty, bits)).is_some_and(f64::is_nan)
    }

    pub fn of(ty: Type, lanes: impl IntoIterator<Item = Lane>) -> Self {
        Self { ty, lanes: lanes.into_iter().map(|lane| lane.map(|bits| wrap(bits, width(ty)))).collect(), chosen: 0 }
    }

    pub fn splat(ty: Type, lane: Lane) -> Self {
        Self::of(ty, std::iter::repeat_n(lane, ty.lane_count()))
    }

    /// A scalar is the same in every lane.
    pub fn lane(&self, index: usize) -> Lane {
        *self.lanes.get(if self.ty.is_vector() { index } else { 0 })?
    }

    /// Edge cases, small numbers and random bits, in about equal parts.
    pub fn seeded(ty: Type, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let bits = width(ty);
        // Lanes often share a kind, or a branch on all of them would never go one way.
        let common = rng.bool().then(|| rng.u8(..8));
        let lane = |_| match common.unwrap_or_else(|| rng.u8(..8)) {
            _ if ty.holds_pointers() => u128::from(rng.u16(1..0x4000)) << 16,
            0 if ty.holds_floats() => formats::encode(
                ty,
                [0.0, -0.0, 1.0, -1.0, 0.5, f64::INFINITY, f64::NEG_INFINITY, f64::NAN][rng.usize(..8)],
            )
            .unwrap_or(0),
            1..=5 if ty.holds_floats() => {
                formats::encode(ty, (rng.f64() - 0.4) * [2.0, 20.0, 300.0, 1e6][rng.usize(..4)]).unwrap_or(0)
            }
            0 | 1 => [0, 1, u128::MAX, 1 << bits.saturating_sub(1), (1 << bits.saturating_sub(1)) - 1][rng.usize(..5)],
            2 | 3 => rng.u128(..9),
            4 => rng.i128(-70..70) as u128,
            _ => rng.u128(..),
        };
        Self::of(ty, (0..ty.lane_count()).map(lane).map(Some))
    }

    pub fn hash(&self) -> u64 {
        self.lanes
            .iter()
            .fold(0, |hash, lane| lane.map_or(hash, |bits| mix(mix(hash, bits as u64), (bits >> 64) as u64)))
    }

    /// Poison may become anything, and one NaN another.
    pub fn is_refined_by(&self, new: &Self) -> bool {
        self.lanes.len() == new.lanes.len()
            && self
                .lanes
                .iter()
                .zip(&new.lanes)
                .all(|(old, new)| old.is_none() || old == new || (self.is_nan(*old) && self.is_nan(*new)))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |lane: &Lane| match (
            lane,
            lane.and_then(|bits| formats::decode(self.ty, bits)).filter(|_| self.ty.holds_floats()),
        ) {
            (None, _) => "poison".to_owned(),
            (_, Some(float)) => format!("{float:?}"),
            (Some(bits), _) if self.ty.holds_pointers() || self.ty.size == 1 => format!("{bits:#x}"),
            (Some(bits), _) => signed(*bits, self.ty.size).to_string(),
        };
        let lanes = self.lanes.iter().map(show).collect::<Vec<_>>().join(", ");
        if self.ty.is_vector() { write!(f, "<{lanes}>") } else { f.write_str(&lanes) }
    }
}
