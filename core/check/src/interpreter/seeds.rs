//! Where a run's inputs come from.

use super::formats;
use super::promises::Promises;
use super::value::{Lane, Value, width};
use super::world::World;
use fastrand::Rng;
use mirplug_abi::Type;

/// The pointers that are inputs lie this far apart, unless they are meant to alias.
pub(super) const POINTER_SPACING: u64 = 1 << 16;
/// Narrow pointers lose these bits.
pub(super) const HIGH_ADDRESS_BITS: u64 = 0x1000_0000_0000;
/// How often to draw a value again that breaks a promise.
const ATTEMPTS: usize = 16;

pub(super) fn mix(a: u64, b: u64) -> u64 {
    const ODD: u128 = 0x9E37_79B9_7F4A_7C15;
    let first = (b ^ 0x5851_F42D_4C95_7F2D) as u128 * ODD;
    let second = (a.rotate_left(23) ^ first as u64 ^ (first >> 64) as u64) as u128 * ODD;
    second as u64 ^ (second >> 64) as u64
}

pub(super) fn hash_text(text: &str) -> u64 {
    text.bytes().fold(0, |hash, byte| mix(hash, byte.into()))
}

pub(super) fn hash_lane(hash: u64, lane: &Lane) -> u64 {
    mix(mix(hash, lane.bits as u64), (lane.bits >> 64) as u64)
}

fn lone_address(rng: &mut Rng) -> u64 {
    rng.u64(1..0x2000) * POINTER_SPACING
}

/// Edge cases, small numbers and random bits, in about equal parts. `kind` is below 8.
fn plain_lane(ty: Type, kind: u8, rng: &mut Rng) -> u128 {
    const EDGES: [f64; 8] = [0.0, -0.0, 1.0, -1.0, 0.5, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let sign = 1 << width(ty).saturating_sub(1);
    match kind {
        _ if ty.holds_pointers() => (HIGH_ADDRESS_BITS | lone_address(rng)).into(),
        0 if ty.holds_floats() => formats::encode(ty, EDGES[rng.usize(..8)]).unwrap_or(0),
        1..=5 if ty.holds_floats() => {
            formats::encode(ty, (rng.f64() - 0.4) * [2.0, 20.0, 300.0, 1e6][rng.usize(..4)]).unwrap_or(0)
        }
        0 | 1 => [0, 1, u128::MAX, sign, sign - 1][rng.usize(..5)],
        2 | 3 => rng.u128(..9),
        4 => rng.i128(-70..70) as u128,
        _ => rng.u128(..),
    }
}

/// Some lane that depends only on `hash`.
pub(super) fn arbitrary_lane(ty: Type, hash: u64) -> Lane {
    let mut rng = Rng::with_seed(hash);
    Lane::of(plain_lane(ty, rng.u8(..8), &mut rng)).cut_to(width(ty))
}

/// A byte of memory that the function has not written. Words are often of use as counts, or as pointers of any size.
pub(super) fn byte_at(seed: u64, offset: u64) -> Lane {
    let mut rng = Rng::with_seed(mix(seed, offset / 8));
    let word = match rng.u8(..8) {
        0 | 1 => rng.u64(..8),
        2 => rng.u64(..8) << 32 | rng.u64(..8),
        3..=5 => lone_address(&mut rng) << 32 | lone_address(&mut rng),
        _ => rng.u64(..),
    };
    Lane::of((word >> (offset % 8 * 8) & 0xFF).into())
}

/// What all the numbers of a run have in common. Few long runs stay defined by chance.
#[derive(Clone, Copy)]
enum Numbers {
    Any,
    /// From this up to 8, so that loops end even if several counts decide them.
    Small(i8),
    /// Floats are finite and fit an integer. Machine IR does not say what is one, so its scalars look like floats of
    /// this many bits.
    Moderate(u32),
}

/// The inputs of one run.
pub(super) struct Seeds<'a> {
    pub world: &'a World,
    pub seed: u64,
    /// Whether they include poison, and pointers that are null, misaligned or aliased. Those make many functions
    /// undefined, so every other run goes without.
    pub is_wild: bool,
    numbers: Numbers,
}

impl<'a> Seeds<'a> {
    pub fn new(world: &'a World, seed: u64, run: u32) -> Self {
        let numbers = match run % 20 {
            2 | 7 | 12 | 17 => Numbers::Small(0),
            6 => Numbers::Small(-8),
            4 | 14 => Numbers::Moderate(64),
            8 => Numbers::Moderate(32),
            _ => Numbers::Any,
        };
        Self { world, seed: mix(seed, run.into()), is_wild: run % 2 == 1, numbers }
    }

    pub fn rng(&self, purpose: &str, number: u64) -> Rng {
        Rng::with_seed(mix(mix(self.seed, hash_text(purpose)), number))
    }

    /// The bits to take for undef, and for frozen poison.
    pub fn filling(&self) -> u128 {
        let mut rng = self.rng("filling", 0);
        [0, u128::MAX, rng.u128(..)][rng.usize(..3)]
    }

    /// A value that keeps `promises`, if one turns up.
    pub fn value(&self, ty: Type, promises: &Promises, rng: &mut Rng) -> Value {
        // Lanes often share a kind, or a branch on all of them would never go one way.
        let common = rng.bool().then(|| rng.u8(..8));
        let has_poison = self.is_wild && !promises.is_defined() && rng.u8(..8) == 0;
        let lane = |_| {
            if has_poison && (!ty.is_vector() || rng.bool()) {
                return Lane::POISON;
            }
            let mut draw = |attempt| {
                let kind = common.filter(|_| attempt == 0).unwrap_or_else(|| rng.u8(..8));
                promises.fit(self.lane(ty, kind, promises, rng).cut_to(width(ty)), ty)
            };
            (0..ATTEMPTS).map(&mut draw).find(|&lane| promises.holds_of(lane, ty)).unwrap_or(Lane::POISON)
        };
        Value::of(ty, (0..ty.lane_count()).map(lane))
    }

    fn lane(&self, ty: Type, kind: u8, promises: &Promises, rng: &mut Rng) -> Lane {
        // Floats have more edge cases than integers.
        let kind = if self.is_wild && ty.holds_floats() && kind < 3 { 0 } else { kind };
        let plain = Lane::of(plain_lane(ty, kind, rng));
        if ty.holds_pointers() {
            return if self.is_wild { self.wild_pointer(ty, plain, promises, rng) } else { plain };
        }
        let as_float = |ty, number| formats::encode(ty, number).unwrap_or(0);
        match self.numbers {
            Numbers::Small(least) if ty.holds_floats() => {
                return Lane::of(as_float(ty, f64::from(rng.i8(least..9)) / 2.0));
            }
            Numbers::Small(least) => return Lane::of(rng.i8(least..9) as u128),
            Numbers::Moderate(_) if ty.holds_floats() => return Lane::of(plain_lane(ty, 1, rng)),
            Numbers::Moderate(bits) if !self.world.has_float_types && ty.size >= bits && kind != 2 => {
                return Lane::of(as_float(Type::scalar(bits), (rng.f64() - 0.4) * 300.0));
            }
            _ => {}
        }
        // A comparison with a constant seldom holds by chance.
        match rng.choice(&self.world.constants) {
            Some(&constant) if kind == 7 => Lane::of(constant.wrapping_add_signed([0, 0, 1, -1][rng.usize(..4)])),
            _ => plain,
        }
    }

    fn wild_pointer(&self, ty: Type, lone: Lane, promises: &Promises, rng: &mut Rng) -> Lane {
        let shared = plain_lane(ty, 0, &mut self.rng("shared", 0));
        let global =
            rng.choice(&self.world.aliased).filter(|(space, _)| *space == ty.size && promises.suit_any_object());
        match (rng.u8(..8), global) {
            (0, _) => Lane::of(0),
            (1, _) => Lane::of(lone.bits + (1 << rng.u8(..7))),
            (2 | 3, Some(&(_, global))) => global,
            (2..=5, _) => Lane::of(shared),
            (6, _) => Lane::of(shared + (4 << rng.u8(..3))),
            _ => lone,
        }
    }
}
