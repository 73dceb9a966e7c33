//! Tries whether values with different terms are the same.

use super::decode::Action;
use super::effects::ClaimKind;
use super::hazards::{Aliasing, Hazard, hazards};
use super::machine::{Machine, RUNS};
use super::product::{Claim, Product};
use super::samples::{INPUTS, Samples, mix};
use super::terms::*;
use hashbrown::{HashMap, HashSet};
use std::cell::Cell;

/// A trial in which fewer inputs than this run without a trap shows nothing.
const FEWEST_INPUTS: u32 = 8;
/// How many loads and stores that both sides have are run with those that differ.
const SHARED_ACCESSES: usize = 24;
/// How many terms one tester runs in all, so that a huge function ends as unknown in some seconds.
const BUDGET: usize = 70_000;

pub(super) struct Tester<'a> {
    pub machine: &'a Machine,
    pub seed: u64,
    /// Each has [`INPUTS`] inputs.
    pub rounds: u64,
    /// Whether nothing is concluded from finding no difference.
    only_refutes: bool,
    /// How many more terms may be run.
    budget: Cell<usize>,
}

/// One round of inputs for some claims.
pub(super) struct Trial<'a> {
    pub samples: Samples<'a>,
    hazards: Vec<Hazard>,
}

/// How much of what both sides share is run too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    /// As little as may be, so that the code that differs gets every kind of input.
    Shallow,
    /// All of it, so that the inputs can arise.
    Deep,
}

/// What two values are made of.
pub(super) struct Cones {
    pub sides: [HashSet<TermId>; 2],
    /// The terms to run. The rest are inputs.
    pub inner: HashSet<TermId>,
}

impl Cones {
    pub fn new(terms: &Terms, values: [Vec<&Value>; 2], depth: Depth) -> Self {
        let whole = values.each_ref().map(|values| terms.reach(values.iter().copied(), |_| true));
        if depth == Depth::Deep {
            return Self { inner: &whole[0] | &whole[1], sides: whole };
        }
        let mut accesses: Vec<_> =
            whole[0].intersection(&whole[1]).copied().filter(|&id| terms.as_access(id).is_some()).collect();
        accesses.sort_unstable();
        let mut opened: HashSet<TermId> = accesses.into_iter().rev().take(SHARED_ACCESSES).collect();
        let all = || values.iter().flatten().copied();
        let is_open = |opened: &HashSet<TermId>, id| {
            let is_address = matches!(terms.get(id).op, Op::Offset(_) | Op::Page(_) | Op::Indexed(..) | Op::Symbol(_));
            !(whole[0].contains(&id) && whole[1].contains(&id))
                || is_address
                || terms.traits(id).is_constant
                || opened.contains(&id)
        };
        // A shared term is no free input if the code that differs also reads its arguments, or two of its results.
        let own = |id| !(whole[0].contains(&id) && whole[1].contains(&id));
        let near = terms.reach(all(), own);
        let mut results = HashMap::<TermId, HashSet<u16>>::new();
        for byte in near.iter().filter(|&&id| own(id)).flat_map(|&id| &terms.get(id).arguments).chain(all()).flatten() {
            results.entry(byte.term).or_default().insert(byte.at / RESULT_SPACING as u16);
        }
        let is_read = |byte: &Byte| !terms.traits(byte.term).is_constant && near.contains(&byte.term);
        let is_tied = |id: &&TermId| results[*id].len() > 1 || terms.get(**id).arguments.iter().flatten().any(is_read);
        opened.extend(near.iter().filter(|id| results.contains_key(*id)).filter(is_tied));
        let sides = values.each_ref().map(|values| terms.reach(values.iter().copied(), |id| is_open(&opened, id)));
        Self { inner: sides.iter().flatten().copied().filter(|&id| is_open(&opened, id)).collect(), sides }
    }

    pub fn of(terms: &Terms, claims: &[Claim], depth: Depth) -> Self {
        Self::new(terms, [0, 1].map(|side| claims.iter().map(|claim| &claim.values[side]).collect()), depth)
    }
}

impl<'a> Tester<'a> {
    pub fn new(machine: &'a Machine, seed: u64, rounds: u64) -> Self {
        Self { machine, seed, rounds, only_refutes: false, budget: BUDGET.into() }
    }

    /// One to look for counterexamples with, which has a budget of its own.
    pub fn for_refuting(&self) -> Self {
        Self { only_refutes: true, budget: BUDGET.into(), ..*self }
    }

    /// Whether there is room to run so many terms.
    pub fn can_afford(&self, terms: usize) -> bool {
        self.budget.get().checked_sub(terms).map(|left| self.budget.set(left)).is_some()
    }

    pub fn assemble<'f>(&self, product: &Product, forms: impl Iterator<Item = &'f Form>) {
        self.machine.assemble(product.sides[0].registers.target, forms);
    }

    /// Inputs for some terms.
    pub fn samples(&self, product: &Product, inner: &HashSet<TermId>, round: u64) -> Samples<'a> {
        let arguments = inner.iter().flat_map(|&id| &product.terms.get(id).arguments);
        self.seeded(product, product.terms.forms(inner), arguments.filter_map(|value| as_constant(value)), round)
    }

    /// Inputs for all the code of both sides.
    pub fn samples_of_functions(&self, product: &Product, round: u64) -> Samples<'a> {
        let forms = product.sides.iter().flat_map(|side| &side.actions).filter_map(|action| match action {
            Action::Compute(operation) | Action::Branch(operation, ..) => Some(&*operation.form),
            _ => None,
        });
        self.seeded(product, forms, std::iter::empty(), round)
    }

    fn seeded<'f>(
        &self,
        product: &Product,
        forms: impl Iterator<Item = &'f Form> + Clone,
        constants: impl Iterator<Item = u64>,
        round: u64,
    ) -> Samples<'a> {
        self.assemble(product, forms.clone());
        let immediates = forms
            .flat_map(|form| &form.slots)
            .filter_map(|slot| if let Slot::Immediate(it) = slot { Some(*it as u64) } else { None });
        let mut numbers: Vec<u64> = immediates.chain(constants).collect();
        numbers.sort_unstable();
        numbers.dedup();
        let mut samples = Samples::new(self.machine, product.sides[0].registers, mix(self.seed, round), numbers);
        samples.has_tables_at_zero = self.only_refutes;
        samples
    }

    /// The rounds for some cones: plain ones, and those in which accesses that have changed places meet.
    pub fn trials(&self, product: &Product, cones: &Cones) -> Vec<Trial<'a>> {
        let mut trials = Vec::new();
        for round in 0..self.rounds {
            if !self.can_afford(cones.inner.len()) {
                return Vec::new();
            }
            let mut samples = self.samples(product, &cones.inner, round);
            samples.evaluate(&product.terms, &cones.inner);
            let found = hazards(product, &samples, &cones.sides);
            let open: Vec<_> = found.iter().filter(|it| round == 0 && it.aliasing != Aliasing::Never).collect();
            for some in open.chunks(INPUTS / 8) {
                if !self.can_afford(cones.inner.len()) {
                    return Vec::new();
                }
                let mut met = self.samples(product, &cones.inner, round);
                (1..INPUTS)
                    .for_each(|input| met.overlays[input] = some[input % some.len()].overlay(product, &samples, input));
                met.evaluate(&product.terms, &cones.inner);
                trials.push(Trial { hazards: hazards(product, &met, &cones.sides), samples: met });
            }
            trials.push(Trial { samples, hazards: found });
        }
        trials
    }

    /// For each byte of each claim, whether it was the same on all inputs.
    pub fn agreement(&self, product: &Product, claims: &[Claim]) -> Vec<Vec<bool>> {
        let trials = self.trials(product, &Cones::of(&product.terms, claims, Depth::Shallow));
        let agreement = |claim: &Claim| {
            let (mut same, mut count) = (vec![true; claim.values[0].len().min(claim.values[1].len())], 0);
            for trial in &trials {
                for input in (0..INPUTS).filter(|&input| trial.counts(product, claim, input, &[Aliasing::Never])) {
                    count += 1;
                    trial.differences(product, claim, input).into_iter().for_each(|(at, _)| same[at] = false);
                }
            }
            if count < FEWEST_INPUTS { vec![false; same.len()] } else { same }
        };
        claims.iter().map(agreement).collect()
    }

    /// Whether two conditions are opposite, if they are always that or always the same, and each can go both ways.
    pub fn relation(&self, product: &Product, conditions: [Byte; 2]) -> Option<bool> {
        let claim = Claim { what: String::new(), values: conditions.map(|it| [it][..].into()), kind: ClaimKind::Bytes };
        let mut seen = HashSet::new();
        for trial in self.trials(product, &Cones::of(&product.terms, std::slice::from_ref(&claim), Depth::Shallow)) {
            conditions.iter().all(|condition| trial.samples.is_evaluated(condition.term)).then_some(())?;
            for input in (0..INPUTS).filter(|&input| trial.counts(product, &claim, input, &[Aliasing::Never])) {
                let outcome = |side: usize, run| trial.samples.byte(&product.terms, conditions[side], run);
                if outcome(0, input) == outcome(0, input + INPUTS) {
                    (!trial.samples.has_trapped(&claim.values[1], input)).then_some(())?;
                    seen.extend([input, input + INPUTS].map(|run| (outcome(0, run) != 0, outcome(1, run) != 0)));
                }
            }
        }
        let is_opposite = seen.contains(&(false, true));
        (seen == HashSet::from([(false, is_opposite), (true, !is_opposite)])).then_some(is_opposite)
    }

    /// Whether an access always stays within the bytes that some others touch.
    pub fn stays_within(&self, product: &Product, access: TermId, others: impl Iterator<Item = TermId>) -> bool {
        let terms = &product.terms;
        let (own, others) =
            (Vec::from_iter(terms.as_access(access)), Vec::from_iter(others.filter_map(|id| terms.as_access(id))));
        let cones = Cones::new(
            terms,
            [&others, &own].map(|all| all.iter().map(|(_, address, _)| *address).collect()),
            Depth::Shallow,
        );
        let mut samples = self.samples(product, &cones.inner, 0);
        samples.evaluate(terms, &cones.inner);
        let extent = |(access, address, _): &(Access, &Value, Byte), run| {
            (samples.number(terms, address, run) as u64, access.width.max(1) as u64)
        };
        let is_touched =
            |at: u64, run| others.iter().map(|it| extent(it, run)).any(|(start, size)| at.wrapping_sub(start) < size);
        (0..RUNS).all(|run| {
            own.iter()
                .map(|it| extent(it, run))
                .all(|(start, size)| is_touched(start, run) && is_touched(start.wrapping_add(size - 1), run))
        })
    }
}

impl Trial<'_> {
    /// Whether the first side runs without a trap, and no accesses meet whose aliasing is among `excluded`.
    pub fn counts(&self, product: &Product, claim: &Claim, input: usize, excluded: &[Aliasing]) -> bool {
        let arises =
            |hazard: &Hazard| excluded.contains(&hazard.aliasing) && hazard.arises(product, &self.samples, input);
        !self.samples.has_trapped(&claim.values[0], input) && !self.hazards.iter().any(arises)
    }

    pub fn differences(&self, product: &Product, claim: &Claim, input: usize) -> Vec<(usize, Failure)> {
        differences(product, &self.samples, claim, input)
    }
}

pub(super) enum Failure {
    Values([u128; 2]),
    /// At an address.
    Bytes(u64, [u8; 2]),
    Trap,
    /// The two lie on memories that are not known to be one.
    OtherMemory,
}

/// The bytes of a claim that fail on an input.
pub(super) fn differences(product: &Product, samples: &Samples, claim: &Claim, input: usize) -> Vec<(usize, Failure)> {
    let (terms, [old, new], runs) = (&product.terms, &claim.values, [input, input + INPUTS]);
    let places = 0..old.len().min(new.len());
    if samples.has_trapped(new, input) {
        return places.map(|at| (at, Failure::Trap)).collect();
    }
    // A byte that depends on garbage before may be anything after.
    let parting =
        |[old, new]: [[u8; 2]; 2]| (old[0] == old[1]).then(|| (0..2).find(|&it| new[it] != old[it])).flatten();
    if matches!(claim.kind, ClaimKind::Bytes | ClaimKind::Leading(_)) {
        let bytes = [old, new].map(|value| runs.map(|run| samples.bytes(terms, value, run)));
        let failure = |at: usize| {
            let run = runs[parting(bytes.each_ref().map(|pair| [pair[0][at], pair[1][at]]))?];
            Some((at, Failure::Values([old, new].map(|value| samples.number(terms, value, run)))))
        };
        return places.filter_map(failure).collect();
    }
    let memories = [old[0], new[0]].map(|byte| runs.map(|run| samples.memory(byte, run)));
    if memories[0][0].base != memories[1][0].base {
        return vec![(0, Failure::OtherMemory)];
    }
    let failure = |(start, size): (u64, usize)| {
        let all = memories.each_ref().map(|pair| [0, 1].map(|it| samples.load(&pair[it], start, size, runs[it])));
        (0..size).find_map(|at| {
            let bytes = all.each_ref().map(|pair| [pair[0][at], pair[1][at]]);
            parting(bytes).map(|it| (0, Failure::Bytes(start.wrapping_add(at as u64), [bytes[0][it], bytes[1][it]])))
        })
    };
    memories
        .iter()
        .flatten()
        .flat_map(|it| it.written(claim.kind == ClaimKind::MemoryAtExit))
        .find_map(failure)
        .into_iter()
        .collect()
}
