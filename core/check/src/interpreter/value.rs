//! Concrete values.

use super::formats;
use mirplug_abi::Type;
use smallvec::SmallVec;
use std::fmt;

/// The result of arithmetic on one lane. `None` is poison.
pub(super) type Number = Option<u128>;

/// How far a lane is the one that LLVM must give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trust {
    #[default]
    Exact,
    /// It is one of several that LLVM allows.
    Chosen,
    /// It stands in for a result that is not modelled.
    Guessed,
}

/// An index among a run's objects. The default is the memory of which nothing is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct ObjectId(pub u32);

/// A number, a pointer, or a byte of memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Lane {
    /// Zero where it is undef or poison.
    pub bits: u128,
    /// The bits that may be anything at each use.
    pub undef: u128,
    pub is_poison: bool,
    pub trust: Trust,
    /// The object whose address it is made from.
    pub object: ObjectId,
}

impl Lane {
    pub const POISON: Self = Self { bits: 0, undef: 0, is_poison: true, trust: Trust::Exact, object: ObjectId(0) };
    pub const UNDEF: Self = Self { undef: u128::MAX, is_poison: false, ..Self::POISON };

    pub fn of(bits: u128) -> Self {
        Self { bits, ..Self::default() }
    }

    /// Its bits, if all are defined.
    pub fn defined(self) -> Number {
        (!self.is_poison && self.undef == 0).then_some(self.bits)
    }

    pub fn trusted_up_to(self, trust: Trust) -> Self {
        Self { trust: self.trust.max(trust), ..self }
    }

    /// The same, as a result that depends on `source`.
    pub fn made_from(self, source: Self) -> Self {
        let object = if self.object == ObjectId::default() { source.object } else { self.object };
        Self { object, ..self.trusted_up_to(source.trust) }
    }

    pub fn poisoned_if(self, is_poison: bool) -> Self {
        if is_poison { Self::POISON.trusted_up_to(self.trust) } else { self }
    }

    /// The same with the bits of `filling` in place of undef.
    pub fn filled(self, filling: u128) -> Self {
        let filled = Self { bits: self.bits | (filling & self.undef), undef: 0, ..self };
        if self.undef == 0 { self } else { filled.trusted_up_to(Trust::Chosen) }
    }

    pub fn cut_to(self, bits: u32) -> Self {
        Self { bits: wrap(self.bits, bits), undef: wrap(self.undef, bits), ..self }
    }

    pub fn is_nan(self, ty: Type) -> bool {
        ty.holds_floats() && self.defined().and_then(|bits| formats::decode(ty, bits)).is_some_and(f64::is_nan)
    }

    /// Poison may become anything, and an undef bit any bit.
    pub fn is_refined_by(self, new: Self) -> bool {
        self.is_poison || (!new.is_poison && ((self.bits ^ new.bits) | new.undef) & !self.undef == 0)
    }
}

impl From<Number> for Lane {
    fn from(number: Number) -> Self {
        number.map_or(Self::POISON, Self::of)
    }
}

#[derive(Clone, Default)]
pub(super) struct Value {
    pub ty: Type,
    pub lanes: SmallVec<[Lane; 1]>,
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

impl Value {
    pub fn of(ty: Type, lanes: impl IntoIterator<Item = Lane>) -> Self {
        Self { ty, lanes: lanes.into_iter().map(|lane| lane.cut_to(width(ty))).collect() }
    }

    pub fn splat(ty: Type, lane: Lane) -> Self {
        Self::of(ty, std::iter::repeat_n(lane, ty.lane_count()))
    }

    /// A scalar is the same in every lane.
    pub fn lane(&self, index: usize) -> Lane {
        self.lanes.get(if self.ty.is_vector() { index } else { 0 }).copied().unwrap_or(Lane::POISON)
    }

    /// That of its least trusted lane.
    pub fn trust(&self) -> Trust {
        self.lanes.iter().map(|lane| lane.trust).max().unwrap_or_default()
    }

    pub fn map(mut self, mut change: impl FnMut(Lane) -> Lane) -> Self {
        self.lanes.iter_mut().for_each(|lane| *lane = change(*lane));
        self
    }

    pub fn trusted_up_to(self, trust: Trust) -> Self {
        self.map(|lane| lane.trusted_up_to(trust))
    }

    /// A NaN's sign and payload are a choice, which shows only where its bits are read.
    pub fn with_open_nans(&self) -> Self {
        self.clone().map(|lane| if lane.is_nan(self.ty) { lane.trusted_up_to(Trust::Chosen) } else { lane })
    }
}

pub(super) fn least_trust(values: &[Value]) -> Trust {
    values.iter().map(Value::trust).max().unwrap_or_default()
}

pub(super) fn list(values: &[Value]) -> String {
    if values.is_empty() { "none".into() } else { values.iter().map(Value::to_string).collect::<Vec<_>>().join(", ") }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |&Lane { bits, undef, is_poison, .. }: &Lane| match formats::decode(self.ty, bits) {
            _ if is_poison => "poison".to_owned(),
            _ if undef.count_ones() == width(self.ty) => "undef".to_owned(),
            _ if undef != 0 => format!("{bits:#x} with undef in {undef:#x}"),
            Some(float) if self.ty.holds_floats() => format!("{float:?}"),
            _ if self.ty.holds_pointers() || self.ty.size == 1 => format!("{bits:#x}"),
            _ => signed(bits, self.ty.size).to_string(),
        };
        let lanes = self.lanes.iter().map(show).collect::<Vec<_>>().join(", ");
        if self.ty.is_vector() { write!(f, "<{lanes}>") } else { f.write_str(&lanes) }
    }
}
