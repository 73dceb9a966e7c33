//! Looks for a counterexample: first by running the two from the entry, and then on each single path from there, with
//! inputs that meet only those of its conditions that concern the values, which reaches code that few inputs do.

use super::effects::ClaimKind;
use super::execution::Execution;
use super::hazards::Aliasing;
use super::product::{Claim, Point, Product};
use super::samples::{INPUTS, Samples};
use super::side::Stop;
use super::terms::*;
use super::trials::{Cones, Depth, Tester};
use hashbrown::{HashMap, HashSet};
use std::collections::VecDeque;

const MOST_POINTS: usize = 6000;
const MOST_TRIALS: usize = 40;
const TRIALS_AT_ONE_POINT: usize = 6;
/// How often an edge is taken with the same registers in dispute.
const VISITS: usize = 2;
/// How many terms and events are run, once the two have branched apart.
const WORK_APART: usize = 600;
/// The same from the entry. The first round has time for long loops, and the others try more inputs on short paths.
const WORK_FROM_ENTRY: [usize; 6] = [16_000, 1500, 1500, 600, 600, 600];

/// A condition, and its outcome.
type Decision = (Byte, bool);
type Path = Vec<Decision>;

struct Search<'s, 'a> {
    product: &'s mut Product<'a>,
    tester: &'s Tester<'a>,
    trials: HashMap<[Stop; 2], usize>,
}

/// A report of a difference, if one is found.
pub(super) fn search<'a>(product: &mut Product<'a>, tester: &Tester<'a>) -> Option<String> {
    let from_entry = |(round, work)| {
        let (samples, start) = (tester.samples_of_functions(product, round), product.start());
        Execution::new(product, tester, samples, work).refute(start, (0..INPUTS).collect())
    };
    (0..).zip(WORK_FROM_ENTRY).find_map(from_entry).or_else(|| search_paths(product, tester))
}

fn search_paths<'a>(product: &mut Product<'a>, tester: &Tester<'a>) -> Option<String> {
    let (mut pending, mut visits) = (VecDeque::from([(product.start(), Path::new())]), HashMap::<_, usize>::new());
    let mut search = Search { product, tester, trials: HashMap::new() };
    for _ in 0..MOST_POINTS {
        let (mut point, path) = pending.pop_front()?;
        let ways = match search.step(&mut point, &path) {
            Ok(ways) => ways,
            Err(report) => return Some(report),
        };
        for (mut next, decision) in ways {
            search.product.prune(&mut next);
            let disputed = next.states[1]
                .iter()
                .filter(|(location, value)| next.states[0].get(location).is_some_and(|it| it != *value));
            let disputed = Vec::from_iter(disputed.map(|(&location, _)| location));
            let is_urgent = !disputed.is_empty();
            let count = visits.entry((point.stops, next.stops, disputed)).or_default();
            *count += 1;
            if *count <= VISITS {
                let entry = (next, path.iter().copied().chain(decision).collect());
                if is_urgent && *count == 1 { pending.push_front(entry) } else { pending.push_back(entry) }
            }
        }
    }
    None
}

fn as_value(byte: Byte) -> Value {
    [byte][..].into()
}

impl Search<'_, '_> {
    fn may_try(&mut self, point: &Point) -> bool {
        let (all, own) = (self.trials.values().sum::<usize>(), self.trials.entry(point.stops).or_default());
        let may = all < MOST_TRIALS && *own < TRIALS_AT_ONE_POINT;
        *own += usize::from(may);
        may
    }

    /// The error is a counterexample.
    fn step(&mut self, point: &mut Point, path: &Path) -> Result<Vec<(Point, Option<Decision>)>, String> {
        let conditions = [0, 1].map(|side| self.product.condition(side, point));
        if let [Some(old), Some(new)] = conditions {
            let is_opposite = if old == new { Some(false) } else { self.tester.relation(self.product, [old, new]) };
            if let Some(is_opposite) = is_opposite {
                let open = [true, false].into_iter().filter(|&holds| !path.contains(&(old, !holds)));
                let ways = open.map(|holds| {
                    (self.product.decide(point, [Some(holds), Some(holds != is_opposite)]), Some((old, holds)))
                });
                return Ok(ways.collect());
            }
        }
        let Some(claims) = self.product.claims(point) else {
            return if self.may_try(point) {
                self.part(point, conditions, path).map_or(Ok(Vec::new()), Err)
            } else {
                Ok(Vec::new())
            };
        };
        if let Some(report) =
            (!claims.is_empty() && self.may_try(point)).then(|| self.refute(point, &claims, path)).flatten()
        {
            return Err(report);
        }
        Ok(self.product.outcomes(point).unwrap_or_default().into_iter().map(|(next, _)| (next, None)).collect())
    }

    /// Adds to some cones the conditions of a path that concern them, and gives those.
    fn constrain(&self, cones: &mut Cones, path: &Path) -> Path {
        let terms = &self.product.terms;
        // Each load is an input, whatever its address.
        let leaves = |values: &[Value]| {
            let reached = terms.reach(values, |id| terms.as_access(id).is_none());
            HashSet::<TermId>::from_iter(reached.into_iter().filter(|&id| !terms.traits(id).is_constant))
        };
        let concerns =
            |(condition, _): &(Byte, bool)| leaves(&[as_value(*condition)]).iter().any(|id| cones.inner.contains(id));
        let relevant: Path = path.iter().copied().filter(concerns).collect();
        cones.inner.extend(terms.reach(&Vec::from_iter(relevant.iter().map(|it| as_value(it.0))), |_| true));
        relevant
    }

    fn follows(&self, samples: &Samples, path: &Path, input: usize) -> bool {
        let holds = |&(condition, outcome): &(Byte, bool), run| {
            (samples.byte(&self.product.terms, condition, run) != 0) == outcome
        };
        path.iter().all(|it| {
            samples.is_evaluated(it.0.term)
                && !samples.has_trapped(&[it.0], input)
                && holds(it, input)
                && holds(it, input + INPUTS)
        })
    }

    fn refute(&self, point: &Point, claims: &[Claim], path: &Path) -> Option<String> {
        claims.iter().filter(|claim| claim.kind != ClaimKind::Leading(0)).find_map(|claim| {
            let mut cones = Cones::of(&self.product.terms, std::slice::from_ref(claim), Depth::Deep);
            let path = self.constrain(&mut cones, path);
            let trials = self.tester.trials(self.product, &cones);
            trials.iter().filter(|trial| self.product.is_exact(&trial.samples, &cones)).find_map(|trial| {
                let counts =
                    |&input: &usize| trial.counts(self.product, claim, input, &[Aliasing::Never, Aliasing::Unknown]);
                let mut inputs = (0..INPUTS).filter(counts).filter(|&input| self.follows(&trial.samples, &path, input));
                inputs.find_map(|input| {
                    let headline = self.product.failure(claim, &trial.samples, input)?;
                    Some(self.product.report(&headline, point, &cones, &trial.samples, input))
                })
            })
        })
    }

    /// The two no longer branch alike, or do something else. The inputs that fit the path are followed on.
    fn part(&mut self, point: &Point, conditions: [Option<Byte>; 2], path: &Path) -> Option<String> {
        let values = conditions.map(Value::from_iter);
        let mut cones = Cones::new(&self.product.terms, [vec![&values[0]], vec![&values[1]]], Depth::Deep);
        // With no condition here, it is the last few that have led the two apart.
        let recent: Vec<_> =
            path.iter().rev().take(2).filter(|_| conditions == [None; 2]).map(|it| as_value(it.0)).collect();
        cones.inner.extend(self.product.terms.reach(&recent, |_| true));
        let path = self.constrain(&mut cones, path);
        for round in (0..self.tester.rounds).take_while(|_| self.tester.can_afford(cones.inner.len())) {
            let mut samples = self.tester.samples(self.product, &cones.inner, round);
            samples.evaluate(&self.product.terms, &cones.inner);
            let inputs = (0..INPUTS).filter(|&input| self.follows(&samples, &path, input)).collect();
            let found = Execution::new(self.product, self.tester, samples, WORK_APART).refute(point.clone(), inputs);
            if found.is_some() {
                return found;
            }
        }
        None
    }
}
