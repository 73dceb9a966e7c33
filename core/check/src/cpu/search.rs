//! Looks for a counterexample on single paths from the entry, where each value is a term of the function's inputs.

use super::effects::ClaimKind;
use super::hazards::Aliasing;
use super::product::{Claim, Point, Product};
use super::registers::Location;
use super::samples::{INPUTS, Samples};
use super::side::Stop;
use super::terms::*;
use super::trials::{Cones, Depth, Failure, Tester, differences};
use hashbrown::{HashMap, HashSet};
use mirplug_abi::Properties;
use std::collections::VecDeque;

const MOST_POINTS: usize = 6000;
const MOST_TRIALS: usize = 40;
const TRIALS_AT_ONE_POINT: usize = 6;
/// How often an edge is taken with the same registers in dispute.
const VISITS: usize = 2;
/// How many events the two are followed for, once they have branched apart.
const STEPS_APART: usize = 60;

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
                && samples.traps(&[it.0]) >> input & 1 == 0
                && holds(it, input)
                && holds(it, input + INPUTS)
        })
    }

    /// Whether all that only one side has was really run. Anything else stands in as an input, and may differ for that alone.
    fn is_exact(&self, samples: &Samples, cones: &Cones) -> bool {
        cones.sides[0].symmetric_difference(&cones.sides[1]).all(|&id| match &self.product.terms.get(id).op {
            Op::Instruction(_) => samples.is_evaluated(id),
            Op::Symbol(Symbol::Other(_) | Symbol::PoolPart(_) | Symbol::Own(_) | Symbol::Frame(_)) => false,
            _ => true,
        })
    }

    fn refute(&self, point: &Point, claims: &[Claim], path: &Path) -> Option<String> {
        claims.iter().filter(|claim| claim.kind != ClaimKind::Leading(0)).find_map(|claim| {
            let mut cones = Cones::of(&self.product.terms, std::slice::from_ref(claim), Depth::Deep);
            let path = self.constrain(&mut cones, path);
            let trials = self.tester.trials(self.product, &cones);
            trials.iter().filter(|trial| self.is_exact(&trial.samples, &cones)).find_map(|trial| {
                let counts =
                    |&input: &usize| trial.counts(self.product, claim, input, &[Aliasing::Never, Aliasing::Unknown]);
                let mut inputs = (0..INPUTS).filter(counts).filter(|&input| self.follows(&trial.samples, &path, input));
                inputs.find_map(|input| self.report(point, claim, &trial.samples, input))
            })
        })
    }

    fn report(&self, point: &Point, claim: &Claim, samples: &Samples, input: usize) -> Option<String> {
        let (product, terms) = (&*self.product, &self.product.terms);
        let counts = |(at, _): &(usize, Failure)| !matches!(claim.kind, ClaimKind::Leading(size) if *at >= size);
        let results = match differences(product, samples, claim, input).into_iter().find(counts)?.1 {
            Failure::Values([old, new]) => format!("{old:#x} before, and {new:#x} after"),
            Failure::Bytes(at, [old, new]) => format!("{old:#04x} at {at:#x} before, and {new:#04x} after"),
            Failure::Trap => "made by code that traps only after".into(),
            Failure::OtherMemory => return None,
        };
        let mut inputs = Vec::from_iter(terms.reach(&claim.values, |_| true));
        inputs.sort_unstable();
        let show = |id: TermId| {
            let name = match terms.get(id).op {
                Op::Entry(Location::Whole(reg)) => product.sides[0].f.reg_name(reg),
                _ => return None,
            };
            Some(format!("{name} = {:#x}", samples.number(terms, &result(id, 0, 8), input)))
        };
        let mut inputs: Vec<_> = inputs.into_iter().filter_map(show).collect();
        inputs.extend(
            samples.overlays[input]
                .map(|(from, by)| format!("{from:#x} is the same place as {:#x}", from.wrapping_add(by))),
        );
        inputs.push("seeded memory".into());
        Some(format!(
            "{} is {results}\n  inputs: {}\n{}{}",
            claim.what,
            inputs.join(", "),
            product.describe(point),
            product.origins(claim)
        ))
    }

    /// The two no longer branch alike, or do something else. For each way that they can go, one input is followed on.
    fn part(&mut self, point: &Point, conditions: [Option<Byte>; 2], path: &Path) -> Option<String> {
        let values = conditions.map(Value::from_iter);
        let mut cones = Cones::new(&self.product.terms, [vec![&values[0]], vec![&values[1]]], Depth::Deep);
        // With no condition here, it is the last few that have led the two apart.
        let recent: Vec<_> =
            path.iter().rev().take(2).filter(|_| conditions == [None; 2]).map(|it| as_value(it.0)).collect();
        cones.inner.extend(self.product.terms.reach(&recent, |_| true));
        let path = self.constrain(&mut cones, path);
        let mut tried = HashSet::new();
        for round in (0..self.tester.rounds).take_while(|_| self.tester.can_afford(cones.inner.len())) {
            let mut samples = self.tester.samples(self.product, &cones.inner, round);
            samples.evaluate(&self.product.terms, &cones.inner);
            for input in 0..INPUTS {
                let way = conditions.map(|it| it.map(|it| samples.byte(&self.product.terms, it, input)));
                if self.follows(&samples, &path, input)
                    && tried.insert((way, round))
                    && let Some(report) = self.follow(point.clone(), &mut samples, input)
                {
                    return Some(format!("{report}\n  they part at\n{}", self.product.describe(point)));
                }
            }
        }
        None
    }

    fn evaluate(&self, samples: &mut Samples, values: [&Value; 2]) -> Option<()> {
        let cones = Cones::new(&self.product.terms, values.map(|it| vec![it]), Depth::Deep);
        self.tester.can_afford(cones.inner.iter().filter(|&&id| !samples.is_evaluated(id)).count()).then_some(())?;
        self.tester.samples(self.product, &cones.inner, 0);
        samples.evaluate(&self.product.terms, &cones.inner);
        // What alias analysis knows may be why the two differ.
        let has_hazard = super::hazards::hazards(self.product, samples, &cones.sides)
            .iter()
            .any(|it| it.aliasing != Aliasing::Possible);
        (self.is_exact(samples, &cones) && (!has_hazard || values.iter().any(|it| it.is_empty()))).then_some(())
    }

    fn follow(&mut self, mut point: Point, samples: &mut Samples, input: usize) -> Option<String> {
        for _ in 0..STEPS_APART {
            let conditions = [0, 1].map(|side| self.product.condition(side, &mut point));
            if conditions != [None; 2] {
                let values = conditions.map(Value::from_iter);
                self.evaluate(samples, values.each_ref())?;
                let outcome = |condition: Byte| {
                    [true, false].into_iter().find(|&it| self.follows(samples, &vec![(condition, it)], input))
                };
                let outcomes = conditions.map(|it| it.and_then(outcome));
                (outcomes.map(|it| it.is_some()) == conditions.map(|it| it.is_some())).then_some(())?;
                point = self.product.decide(&point, outcomes);
                continue;
            }
            let Some(claims) = self.product.claims(&mut point) else { return self.other_deed(&point) };
            for claim in claims.iter().filter(|claim| claim.kind != ClaimKind::Leading(0)) {
                self.evaluate(samples, claim.values.each_ref())?;
                (samples.traps(&claim.values[0]) & (1 << INPUTS | 1) << input == 0).then_some(())?;
                if let Some(report) = self.report(&point, claim, samples, input) {
                    return Some(report);
                }
            }
            let mut ways = self.product.outcomes(&point).ok().filter(|ways| ways.len() == 1)?;
            point = ways.pop()?.0;
        }
        None
    }

    /// A call of one function surely differs from a return, and from a call of another. No other effect is understood.
    fn other_deed(&self, point: &Point) -> Option<String> {
        let callees = |side: usize| {
            let (f, (inst, _)) = (self.product.sides[side].f, self.product.action(side, point)?);
            let (properties, first) = (f.opcode_info(inst).properties, f.operands(inst).first());
            match first.and_then(|it| it.name()).filter(|_| properties.has(Properties::CALL)) {
                Some(name) => Some(Some(f.text(name))),
                None => (properties.has(Properties::RETURN) && !properties.has(Properties::CALL)).then_some(None),
            }
        };
        (callees(0)? != callees(1)?).then(|| format!("the two do different things\n{}", self.product.describe(point)))
    }
}
