//! The values of terms on seeded inputs. The machine runs each instruction, and memory is kept here.

use super::machine::{Machine, RUNS, WINDOW};
use super::registers::Location;
use super::terms::*;
use hashbrown::{HashMap, HashSet};
use mirplug_abi::Extension;
use mirplug_target::Subtarget;
use smallvec::SmallVec;
use std::rc::Rc;

pub(super) type Bytes = SmallVec<[u8; 32]>;

/// Each is run twice, with other garbage in all that is undefined. What then differs is no result.
pub(super) const INPUTS: usize = RUNS / 2;
/// The stack pointer on entry. The frame's objects lie below.
const STACK: u64 = 0x7FFF_0000_0000;
const FRAME: std::ops::Range<u64> = STACK - (1 << 40)..STACK;
/// How far around its middle an overlay reaches.
pub(super) const OVERLAY_REACH: u64 = 1 << 16;
/// The bytes that are kept of a register.
const RESULT: usize = 16;

pub(super) fn mix(a: u64, b: u64) -> u64 {
    fastrand::Rng::with_seed(a.rotate_left(29) ^ b.wrapping_mul(0x9E37_79B9_7F4A_7C15)).u64(..)
}

/// Seeded bytes, under the writes so far.
#[derive(Clone)]
pub(super) struct Memory {
    pub base: Byte,
    last: Option<Rc<Write>>,
}

struct Write {
    start: u64,
    bytes: Bytes,
    earlier: Option<Rc<Write>>,
}

impl Memory {
    fn writes(&self) -> impl Iterator<Item = &Write> {
        std::iter::successors(self.last.as_deref(), |write| write.earlier.as_deref())
    }

    /// The start and size of each write, less those to the frame if that `is_gone`.
    pub fn written(&self, is_gone: bool) -> impl Iterator<Item = (u64, usize)> {
        let all = self.writes().map(|write| (write.start, write.bytes.len()));
        all.filter(move |(start, _)| !is_gone || !FRAME.contains(start))
    }
}

#[derive(Default)]
struct Outcome {
    /// For each run, each result in turn, and then any bytes of the private stack.
    bytes: Vec<Bytes>,
    memories: Vec<Memory>,
    /// The runs in which it, or something that it needs, has trapped.
    traps: u128,
}

pub(super) struct Samples<'a> {
    pub machine: &'a Machine,
    pub target: &'static Subtarget,
    pub stack_pointer: (Location, u64),
    pub seed: u64,
    /// The immediates of the code, which are worth trying as inputs.
    pub numbers: Vec<u64>,
    /// For each input, an address and how far the bytes around it are moved, so that two accesses meet.
    pub overlays: [Option<(u64, u64)>; INPUTS],
    /// Whether the address of a jump table's entry is just its offset. That hides faults, and makes up none.
    pub has_tables_at_zero: bool,
    outcomes: HashMap<TermId, Outcome>,
    pool: Vec<(u64, Vec<u8>)>,
}

impl<'a> Samples<'a> {
    pub fn new(machine: &'a Machine, registers: &super::registers::Registers, seed: u64, numbers: Vec<u64>) -> Self {
        let stack_pointer = (Location::Whole(registers.stack_pointer), STACK + registers.isa.call_bytes() as u64);
        let (target, overlays) = (registers.target, [None; INPUTS]);
        Self {
            machine,
            target,
            stack_pointer,
            seed,
            numbers,
            overlays,
            has_tables_at_zero: false,
            outcomes: HashMap::new(),
            pool: Vec::new(),
        }
    }

    /// The first input has no two words alike. The others have edge cases, and words that are equal.
    fn word(&self, key: u64, input: usize) -> u64 {
        let own = mix(mix(self.seed, input as u64), key);
        let is_shared = own.is_multiple_of(4);
        let mut rng = fastrand::Rng::with_seed(if is_shared { mix(self.seed ^ own >> 63, input as u64) } else { own });
        let near = |rng: &mut fastrand::Rng, value: u64| value.wrapping_add_signed([0, 0, 1, -1][rng.usize(..4)]);
        match rng.u8(..10) {
            _ if input == 0 => own << 12 >> 20 << 6,
            0 => 0,
            1 => {
                let power = 1u64 << [0, 7, 8, 15, 16, 31, 32, 63][rng.usize(..8)];
                let value = near(&mut rng, power);
                if rng.bool() { value } else { value.wrapping_neg() }
            }
            2 | 3 if !self.numbers.is_empty() => {
                let number = self.numbers[rng.usize(..self.numbers.len())];
                let value = near(&mut rng, number);
                if rng.u8(..4) == 0 { value.wrapping_neg() } else { value }
            }
            2..=4 => rng.i64(-8..40) as u64,
            5 if rng.bool() => ((rng.f64() - 0.4) * 300.0).to_bits(),
            5 => u64::from(((rng.f32() - 0.4) * 300.0).to_bits()) * (1 << 32 | 1),
            6 | 7 => rng.u64(..) << 6,
            _ => rng.u64(..),
        }
    }

    /// The aligned eight bytes of a term that a byte lies in.
    fn word_around(&self, terms: &Terms, byte: Byte, run: usize) -> u64 {
        let (number, at) = (usize::from(byte.at) / RESULT_SPACING, usize::from(byte.at) % RESULT_SPACING);
        match (&terms.get(byte.term).op, self.outcomes.get(&byte.term)) {
            (Op::Undefined | Op::Repeated, _) => mix(self.seed, run as u64),
            _ if self.has_tables_at_zero && terms.traits(byte.term).is_table => 0,
            (_, Some(outcome)) => {
                let bytes = outcome.bytes[run].iter().skip(number * RESULT + at / 8 * 8).take(8);
                bytes.rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
            }
            (Op::Entry(location), _) if *location == self.stack_pointer.0 => self.stack_pointer.1,
            (Op::Symbol(Symbol::Frame(_)), _) => STACK - (u64::from(byte.term) << 20),
            (Op::Symbol(Symbol::Global(_) | Symbol::Pool(..)), _) => address_of(terms, byte.term),
            _ => self.word(u64::from(byte.term) << 16 | u64::from(byte.at / 8), run % INPUTS),
        }
    }

    pub fn bytes(&self, terms: &Terms, value: &[Byte], run: usize) -> Bytes {
        let mut bytes = Bytes::new();
        for part in value.chunk_by(|one, next| one.term == next.term && one.at / 8 == next.at / 8) {
            let word = (part[0].term != CONSTANT).then(|| self.word_around(terms, part[0], run).to_le_bytes());
            bytes.extend(part.iter().map(|byte| word.map_or(byte.at as u8, |word| word[usize::from(byte.at % 8)])));
        }
        bytes
    }

    pub fn byte(&self, terms: &Terms, byte: Byte, run: usize) -> u8 {
        self.bytes(terms, &[byte], run)[0]
    }

    pub fn number(&self, terms: &Terms, value: &[Byte], run: usize) -> u128 {
        self.bytes(terms, value, run).iter().take(16).rev().fold(0, |number, &byte| number << 8 | u128::from(byte))
    }

    /// Whether either run of an input has trapped on the way to a value.
    pub fn has_trapped(&self, value: &[Byte], input: usize) -> bool {
        self.traps(value) & (1 << INPUTS | 1) << input != 0
    }

    fn traps(&self, value: &[Byte]) -> u128 {
        value.iter().filter_map(|byte| self.outcomes.get(&byte.term)).fold(0, |all, outcome| all | outcome.traps)
    }

    pub fn memory(&self, byte: Byte, run: usize) -> Memory {
        self.outcomes
            .get(&byte.term)
            .and_then(|it| it.memories.get(run))
            .cloned()
            .unwrap_or(Memory { base: byte, last: None })
    }

    pub fn load(&self, memory: &Memory, start: u64, size: usize, run: usize) -> Bytes {
        // Each input cuts memory into words of its own size, so that narrow loads see edge cases too.
        let (unit, base) =
            ([8, 4, 8, 1, 4, 2, 8, 4][run % 8], u64::from(memory.base.term) << 16 | u64::from(memory.base.at));
        let word = |number| {
            self.word(mix(base, (start / unit).wrapping_add(number) & (u64::MAX / unit)), run % INPUTS)
                .to_le_bytes()
                .into_iter()
                .take(unit as usize)
        };
        let mut bytes: Bytes = (0..).flat_map(word).skip((start % unit) as usize).take(size).collect();
        let is_near = |(own, known): &(u64, &[u8])| {
            start.wrapping_sub(*own) < known.len() as u64 || own.wrapping_sub(start) < size as u64
        };
        let pool = self.pool.iter().map(|(start, bytes)| (*start, &bytes[..]));
        let layers: SmallVec<[_; 4]> =
            pool.chain(memory.writes().map(|it| (it.start, &it.bytes[..]))).filter(is_near).collect();
        for (own, known) in layers.into_iter().rev() {
            for (at, byte) in (0..).zip(&mut bytes) {
                *byte = known.get(start.wrapping_add(at).wrapping_sub(own) as usize).copied().unwrap_or(*byte);
            }
        }
        bytes
    }

    /// Where an access goes, if it is not on the private stack.
    pub fn address(&self, terms: &Terms, access: TermId, run: usize) -> Option<u64> {
        let address = self.number(terms, terms.as_access(access)?.1, run) as u64;
        let overlay = self.overlays[run % INPUTS].filter(|(middle, _)| address.abs_diff(*middle) < OVERLAY_REACH);
        Some(overlay.map_or(address, |(_, distance)| address.wrapping_add(distance)))
    }

    /// Works out those of some terms that it can. Any other term is taken as an input.
    pub fn evaluate(&mut self, terms: &Terms, wanted: &HashSet<TermId>) {
        let mut wanted: Vec<TermId> = wanted.iter().copied().filter(|id| !self.outcomes.contains_key(id)).collect();
        wanted.sort_unstable();
        for id in wanted {
            let Term { op, arguments } = &**terms.get(id);
            let number = |index: usize, run| self.number(terms, &arguments[index], run) as u64;
            let sum = |value: &dyn Fn(usize) -> u64| Outcome {
                bytes: (0..RUNS).map(|run| value(run).to_le_bytes()[..].into()).collect(),
                ..Outcome::default()
            };
            let outcome = match op {
                Op::Offset(bytes) => Some(sum(&|run| number(0, run).wrapping_add_signed(*bytes))),
                Op::Page(is_page) => Some(sum(&|run| number(0, run) & if *is_page { !0xFFF } else { 0xFFF })),
                Op::Indexed(extension, scale) => Some(sum(&|run| {
                    let index =
                        if *extension == Extension::SIGN_32 { number(1, run) as i32 as u64 } else { number(1, run) };
                    number(0, run).wrapping_add(index.wrapping_mul((*scale).into()))
                })),
                Op::Instruction(form) => self.run(terms, id, form),
                Op::Symbol(Symbol::Pool(bytes, _)) => {
                    self.pool.push((address_of(terms, id), bytes.clone()));
                    None
                }
                _ => None,
            };
            let inherited = arguments.iter().fold(0, |all, argument| all | self.traps(argument));
            self.outcomes.extend(outcome.map(|own| (id, Outcome { traps: own.traps | inherited, ..own })));
        }
    }

    pub fn is_evaluated(&self, id: TermId) -> bool {
        self.outcomes.contains_key(&id)
    }

    fn run(&self, terms: &Terms, id: TermId, form: &Form) -> Option<Outcome> {
        let (arguments, program) = (&terms.get(id).arguments, self.machine.program(self.target, form)?);
        let (registers, rest) = arguments.split_at_checked(program.inputs.len())?;
        // The machine runs in its usual modes.
        let is_usual = |value: &Value| value.iter().all(|byte| matches!(terms.get(byte.term).op, Op::Entry(_)));
        program.inputs.iter().zip(registers).all(|(spot, value)| spot.is_some() || is_usual(value)).then_some(())?;
        let width = form.access.map_or(0, |access| if access.width == 0 { WINDOW } else { access.width });
        let (mut files, mut befores) =
            (program.register_files(|run| mix(mix(self.seed, id.into()), run as u64)), Vec::new());
        for (run, file) in files.iter_mut().enumerate() {
            let bytes = |value: &Value| self.bytes(terms, value, run);
            for (spot, value) in program.inputs.iter().zip(registers).filter_map(|(spot, it)| Some(((*spot)?, it))) {
                // Each register keeps garbage of its own.
                let own = value.iter().zip(bytes(value)).zip(file.get(spot));
                file.set(
                    spot,
                    &Bytes::from_iter(own.map(|((byte, new), &old)| if *byte == UNDEFINED { old } else { new })),
                );
            }
            let address = self.address(terms, id, run);
            let window = match (rest, address) {
                ([_, memory], Some(start)) => self.load(&self.memory(memory[0], run), start, width, run),
                ([private], _) => bytes(private),
                _ => Bytes::new(),
            };
            program.point_at(file, run, address.unwrap_or(0), &window);
            befores.push((address, window));
        }
        self.machine.run(self.target, &program, &mut files)?;
        let mut outcome = Outcome::default();
        for (run, (file, (address, before))) in files.iter().zip(befores).enumerate() {
            let window = file.window(address.unwrap_or(0), before.len());
            let results =
                program.outputs.iter().flat_map(|&spot| file.get(spot).iter().copied().chain([0; RESULT]).take(RESULT));
            outcome.bytes.push(results.chain(window.iter().copied()).collect());
            outcome.traps |= u128::from(file.has_trapped()) << run;
            if let (Some(start), [_, memory], true) = (address, rest, form.access.is_some_and(|it| it.is_store)) {
                let Memory { base, last } = self.memory(memory[0], run);
                outcome
                    .memories
                    .push(Memory { base, last: Some(Rc::new(Write { start, bytes: window.into(), earlier: last })) });
            }
        }
        Some(outcome)
    }
}

/// It fits 31 bits, as in a program that is linked at a fixed place, and starts no page.
fn address_of(terms: &Terms, symbol: TermId) -> u64 {
    (1 << 28) + (u64::from(terms.traits(symbol).rank) << 20) + 0x100
}

/// For an address in the frame, the term that it would be near if that were a stack object.
pub(super) fn frame_symbol_at(address: u64) -> Option<TermId> {
    FRAME.contains(&address).then(|| ((STACK - address + (1 << 19)) >> 20) as TermId)
}
