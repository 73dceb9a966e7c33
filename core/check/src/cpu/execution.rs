//! Runs both functions on seeded inputs. Each input takes the branches that its values decide, on each side by itself.

use super::effects::ClaimKind;
use super::hazards::{Aliasing, hazards};
use super::product::{Claim, Point, Product, TableEntry};
use super::samples::{INPUTS, Samples};
use super::side::Stop;
use super::terms::*;
use super::trials::{Cones, Depth, Tester};
use hashbrown::HashSet;
use mirplug_abi::Properties;
use std::collections::{BTreeMap, VecDeque};

/// Some inputs that have come the same way.
#[derive(Clone)]
struct Course {
    point: Point,
    inputs: Vec<usize>,
    /// For each side, the conditions on which it did not go as the other.
    steering: [Vec<Value>; 2],
    /// Whether the last event was a call, which may be known never to return.
    follows_call: bool,
}

pub(super) struct Execution<'e, 'a> {
    product: &'e mut Product<'a>,
    tester: &'e Tester<'a>,
    samples: Samples<'a>,
    /// The terms that have been run, or found not to be runnable.
    tried: HashSet<TermId>,
    /// How many more terms and events there is time for.
    budget: usize,
}

impl<'e, 'a> Execution<'e, 'a> {
    pub fn new(product: &'e mut Product<'a>, tester: &'e Tester<'a>, samples: Samples<'a>, budget: usize) -> Self {
        Self { product, tester, samples, tried: HashSet::new(), budget }
    }

    /// A counterexample among some inputs that reach a point.
    pub fn refute(mut self, point: Point, inputs: Vec<usize>) -> Option<String> {
        let mut pending = VecDeque::from([Course { point, inputs, steering: Default::default(), follows_call: false }]);
        while let Some(mut course) = pending.pop_front() {
            self.spend(1)?;
            let conditions = [0, 1].map(|side| self.product.condition(side, &mut course.point));
            if conditions != [None; 2] {
                pending.extend(self.branch(course, conditions)?);
            } else if let Some((side, entry)) =
                (0..2).find_map(|side| Some((side, self.product.table_entry(side, &mut course.point)?)))
            {
                pending.extend(self.switch(course, side, entry)?);
            } else if let Some(claims) = self.product.claims(&mut course.point) {
                let mut binding = claims.iter().filter(|claim| claim.kind != ClaimKind::Leading(0));
                if let Some(report) = binding.find_map(|claim| self.try_claim(&course, claim)) {
                    return Some(report);
                }
                let (inst, _) = self.product.action(0, &course.point).expect("claims are of effects");
                course.follows_call |= self.product.sides[0].f.opcode_info(inst).properties.has(Properties::CALL);
                let ways = self.product.outcomes(&course.point).unwrap_or_default();
                pending.extend(ways.into_iter().map(|(point, _)| Course { point, ..course.clone() }));
            } else if let Some(point) = self.product.past_markers(&course.point) {
                pending.push_back(Course { point, ..course });
            } else if let Some(deed) = self.product.other_deed(&course.point)
                && !(course.follows_call && course.point.stops[1] == Stop::DeadEnd)
                && let Some(report) =
                    self.confirm(&course, None, course.inputs.iter().map(|&it| (it, deed.clone())).collect())
            {
                return Some(report);
            }
        }
        None
    }

    fn spend(&mut self, work: usize) -> Option<()> {
        self.budget = self.budget.saturating_sub(work);
        (self.budget != 0 && self.tester.can_afford(work)).then_some(())
    }

    fn evaluate<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>) -> Option<()> {
        let mut new = self.product.terms.reach(values, |id| !self.tried.contains(&id));
        new.retain(|&id| self.tried.insert(id));
        self.spend(new.len())?;
        self.tester.assemble(self.product, self.product.terms.forms(&new));
        self.samples.evaluate(&self.product.terms, &new);
        Some(())
    }

    fn branch(&mut self, course: Course, conditions: [Option<Byte>; 2]) -> Option<Vec<Course>> {
        let values = conditions.map(Value::from_iter);
        self.evaluate(&values)?;
        let mut ways = BTreeMap::<_, Vec<_>>::new();
        for &input in &course.inputs {
            let outcomes = |run| conditions.map(|it| Some(self.samples.byte(&self.product.terms, it?, run) != 0));
            // The second may go either way on garbage, but the first would be undefined.
            if !values.iter().any(|value| self.samples.has_trapped(value, input))
                && outcomes(input)[0] == outcomes(input + INPUTS)[0]
            {
                ways.entry(outcomes(input)).or_default().push(input);
            }
        }
        let follow = |(outcomes, inputs): ([Option<bool>; 2], _)| {
            let mut steering = course.steering.clone();
            if conditions[0] != conditions[1] {
                steering.iter_mut().zip(&values).for_each(|(all, value)| all.push(value.clone()));
            }
            Course { point: self.product.decide(&course.point, outcomes), inputs, steering, follows_call: false }
        };
        Some(ways.into_iter().map(follow).collect())
    }

    fn switch(&mut self, mut course: Course, side: usize, entry: TableEntry) -> Option<Vec<Course>> {
        let TableEntry { address, size, blocks } = entry;
        self.evaluate([&address])?;
        let mut ways = BTreeMap::<_, Vec<_>>::new();
        for &input in course.inputs.iter().filter(|&&input| !self.samples.has_trapped(&address, input)) {
            let [offset, again] =
                [input, input + INPUTS].map(|run| self.samples.number(&self.product.terms, &address, run));
            let entry = (offset as usize).checked_div(size).filter(|_| offset == again);
            entry.and_then(|it| blocks.get(it)).into_iter().for_each(|&to| ways.entry(to).or_default().push(input));
        }
        course.steering[side].push(address);
        let follow =
            |(to, inputs)| Course { point: self.product.jump(side, &course.point, to), inputs, ..course.clone() };
        Some(ways.into_iter().map(follow).collect())
    }

    fn try_claim(&mut self, course: &Course, claim: &Claim) -> Option<String> {
        self.evaluate(&claim.values)?;
        let runs = course.inputs.iter().filter(|&&input| !self.samples.has_trapped(&claim.values[0], input));
        let failures = runs.filter_map(|&input| Some((input, self.product.failure(claim, &self.samples, input)?)));
        self.confirm(course, Some(claim), failures.collect())
    }

    /// The report of the first failure that rests on nothing which stands in for an instruction, or which LLVM may rule out.
    fn confirm(&mut self, course: &Course, claim: Option<&Claim>, failures: Vec<(usize, String)>) -> Option<String> {
        failures.first()?;
        let (product, samples) = (&*self.product, &self.samples);
        let of_claim = |side: usize| claim.map(|claim| &claim.values[side]);
        let cones = |values| Cones::new(&product.terms, values, Depth::Deep);
        let all = cones([0, 1].map(|side| course.steering[side].iter().chain(of_claim(side)).collect()));
        let parts = [course.steering.each_ref().map(Vec::from_iter), [0, 1].map(|side| Vec::from_iter(of_claim(side)))];
        let report = parts.into_iter().all(|part| product.is_exact(samples, &cones(part))).then(|| {
            let mut doubts = hazards(product, samples, &all.sides);
            doubts.retain(|hazard| hazard.aliasing != Aliasing::Possible);
            let (input, headline) =
                failures.iter().find(|(input, _)| !doubts.iter().any(|it| it.arises(product, samples, *input)))?;
            Some(product.report(headline, &course.point, &all, samples, *input))
        });
        report.flatten().or_else(|| self.spend(all.inner.len() / 8).and(None))
    }
}
