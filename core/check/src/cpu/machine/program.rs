//! One instruction as the child runs it, and the registers and memory that it runs on. The runners in `*.s` have the
//! same layout.

use crate::cpu::isa::Cpu;

/// How many register files one request has.
pub(in crate::cpu) const RUNS: usize = 128;
/// The most bytes that an instruction may access.
pub(in crate::cpu) const WINDOW: usize = 64;
pub(super) const CODE_BYTES: usize = 256;
/// Where the child is loaded, and where it keeps the code and then the register files.
pub(super) const IMAGE: u64 = 0x1000_0000;
pub(super) const FILES: u64 = IMAGE + 0x2_0000;

pub(super) const GENERAL_COUNT: usize = 8;
pub(super) const VECTOR_COUNT: usize = 6;
const FLAGS: usize = 8 * GENERAL_COUNT;
const SIGNAL: usize = FLAGS + 8;
const VECTORS: usize = SIGNAL + 8;
/// It is aligned as a window is, and has room for one at any misalignment.
const MEMORY: usize = 192;
pub(super) const FILE_BYTES: usize = MEMORY + 2 * WINDOW;

/// Some bytes of a [`RegisterFile`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::cpu) struct Spot {
    start: usize,
    size: usize,
}

impl Spot {
    pub const FLAGS: Self = Self { start: FLAGS, size: 2 };
    /// A branch that is taken sets the last general register, which no operand gets.
    pub const TAKEN: Self = Self::general(GENERAL_COUNT - 1, 0, 1);

    pub const fn general(number: usize, start: usize, size: usize) -> Self {
        Self { start: 8 * number + start, size }
    }

    pub const fn vector(number: usize, size: usize) -> Self {
        Self { start: VECTORS + 16 * number, size }
    }
}

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub(in crate::cpu) struct RegisterFile([[u8; WINDOW]; FILE_BYTES / WINDOW]);

impl RegisterFile {
    fn bytes(&self) -> &[u8] {
        self.0.as_flattened()
    }

    pub fn get(&self, spot: Spot) -> &[u8] {
        &self.bytes()[spot.start..][..spot.size]
    }

    pub fn set(&mut self, spot: Spot, bytes: &[u8]) {
        self.0.as_flattened_mut()[spot.start..][..spot.size].iter_mut().zip(bytes).for_each(|(own, new)| *own = *new);
    }

    /// The bytes that stand for those at an address.
    pub fn window(&self, address: u64, size: usize) -> &[u8] {
        self.get(window(address, size))
    }

    pub fn has_trapped(&self) -> bool {
        self.bytes()[SIGNAL] != 0
    }

    pub fn is_illegal(&self) -> bool {
        const SIGILL: u8 = 4;
        self.bytes()[SIGNAL] == SIGILL
    }
}

fn window(address: u64, size: usize) -> Spot {
    Spot { start: MEMORY + address as usize % WINDOW, size }
}

pub(in crate::cpu) struct Program {
    pub(super) cpu: Cpu,
    pub(super) code: Vec<u8>,
    /// None for a mode, which the child leaves as it is.
    pub inputs: Vec<Option<Spot>>,
    pub outputs: Vec<Spot>,
    pub(super) base: Option<Spot>,
    /// The index of an address, where that cannot be left out.
    pub(super) zeros: Vec<Spot>,
}

impl Program {
    /// Files of garbage, but for what the instruction needs besides its inputs.
    pub fn register_files(&self, seed: impl Fn(usize) -> u64) -> Vec<RegisterFile> {
        let file = |run| {
            let mut file = <RegisterFile as bytemuck::Zeroable>::zeroed();
            fastrand::Rng::with_seed(seed(run)).fill(&mut file.0.as_flattened_mut()[..MEMORY]);
            // RISC-V takes a narrow float for a NaN unless the rest of its register is ones.
            let floats = (0..VECTOR_COUNT).filter(|_| self.cpu == Cpu::Riscv).map(|number| Spot::vector(number, 8));
            floats.for_each(|spot| file.set(spot, &[0xFF; 8]));
            self.zeros
                .iter()
                .chain(&[Spot::TAKEN, Spot { start: SIGNAL, size: 8 }])
                .for_each(|&it| file.set(it, &[0; 8]));
            file
        };
        (0..RUNS).map(file).collect()
    }

    /// Makes the instruction's address that of some bytes, which are aligned as `address` is.
    pub fn point_at(&self, file: &mut RegisterFile, run: usize, address: u64, bytes: &[u8]) {
        let spot = window(address, bytes.len());
        file.set(spot, bytes);
        self.base
            .iter()
            .for_each(|&base| file.set(base, &(FILES + (run * FILE_BYTES + spot.start) as u64).to_le_bytes()));
    }
}
