//! The series of numbers that a pass draws from. Builds are reproduced from it, so it never changes.

use std::cell::Cell;

/// SplitMix64.
pub(crate) struct Random(Cell<u64>);

impl Random {
    /// The series of step number `step` of a pipeline, on one function.
    pub fn new(seed: u64, step: usize, function: &str) -> Self {
        let stir = |state: u64, part: u64| Self(Cell::new(state ^ part)).next();
        Self(Cell::new(function.bytes().map(u64::from).fold(stir(stir(0, seed), step as u64), stir)))
    }

    /// The next number, which stays the next.
    pub fn peek(&self) -> u64 {
        Self(self.0.clone()).next()
    }

    pub fn next(&self) -> u64 {
        self.0.set(self.0.get().wrapping_add(0x9E37_79B9_7F4A_7C15));
        let mix = |bits: u64, shift: u32, factor: u64| (bits ^ bits >> shift).wrapping_mul(factor);
        mix(mix(mix(self.0.get(), 30, 0xBF58_476D_1CE4_E5B9), 27, 0x94D0_49BB_1331_11EB), 31, 1)
    }
}

#[test]
fn it_gives_the_published_series() {
    let random = Random(Cell::new(0));
    assert_eq!([random.next(), random.next()], [0xE220_A839_7B1D_CDAF, 0x6E78_9E6A_A1B9_65F4]);
}
