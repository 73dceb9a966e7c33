//! Covers all paths: each pair of events gets one state, which is made more general until every path into it fits.

use super::effects::ClaimKind;
use super::generalize::generalize;
use super::product::{Accesses, Claim, Point, Product};
use super::registers::Location;
use super::side::Stop;
use super::terms::{Byte, Op, Symbol, TermId, Value};
use super::trials::Tester;
use hashbrown::{HashMap, HashSet};
use mirplug_abi::Inst;
use mirplug_text::mir::print_inst;
use std::collections::BTreeSet;

/// How many steps a walk may take, for each instruction.
const PATIENCE: usize = 40;

struct Walk<'w, 'a> {
    product: &'w mut Product<'a>,
    /// With none, values are the same only if their terms are.
    tester: Option<&'w Tester<'a>>,
    known: HashMap<[Stop; 2], Point>,
    /// Each with its place in the order of the first function's blocks.
    pending: BTreeSet<(usize, [Stop; 2])>,
    ranks: Vec<usize>,
    /// Why a branch was last taken by one side alone, which is the likely cause of a later failure.
    suspicion: Option<String>,
}

/// The error says where the two could not be shown to agree.
pub(super) fn walk<'a>(product: &mut Product<'a>, tester: Option<&Tester<'a>>) -> Result<(), String> {
    let (f, size) = (product.sides[0].f, product.sides[0].actions.len());
    let mut ranks = vec![0; size];
    f.flow().order.iter().flat_map(|&block| f.insts(block)).enumerate().for_each(|(rank, it)| ranks[it.index()] = rank);
    let mut walk = Walk { product, tester, known: HashMap::new(), pending: BTreeSet::new(), ranks, suspicion: None };
    let start = walk.product.start();
    let accesses = std::mem::take(&mut walk.product.accesses);
    walk.arrive(None, start, accesses)?;
    for _ in 0..PATIENCE * (size + 1) {
        let Some((_, stops)) = walk.pending.pop_first() else { return Ok(()) };
        walk.leave(walk.known[&stops].clone()).map_err(|reason| walk.suspicion.take().unwrap_or(reason))?;
    }
    Err("the two have too many pairs of paths".into())
}

impl Walk<'_, '_> {
    fn rank(&self, point: &Point) -> usize {
        if let Stop::At(inst) = point.stops[0] { self.ranks[inst.index()] } else { usize::MAX }
    }

    fn leave(&mut self, mut point: Point) -> Result<(), String> {
        let conditions = [0, 1].map(|side| self.product.condition(side, &mut point));
        let failure = |product: &Product, why: &str| format!("{why}\n{}", product.describe(&point));
        if let [Some(old), Some(new)] = conditions
            && let Some(is_opposite) = self.relate(old, new)
        {
            return self.branch(&point, |holds| [Some(holds), Some(holds != is_opposite)]);
        } else if conditions[0].is_some() {
            // The second may have dropped a branch whose two ways do the same.
            let suspicion = failure(self.product, "the two may not branch alike");
            self.suspicion.get_or_insert(suspicion);
            return self.branch(&point, |holds| [Some(holds), None]);
        } else if !matches!(point.stops[0], Stop::At(_)) && point.stops[0] == point.stops[1] {
            return Ok(());
        }
        let mut observed = point.clone();
        let claims = self
            .product
            .claims(&mut observed)
            .ok_or_else(|| failure(self.product, "the two may not do the same here"))?;
        let verdicts = self.tester.filter(|_| !claims.is_empty()).map(|it| it.agreement(self.product, &claims));
        let holds = |index: usize| verdicts.as_ref().is_some_and(|all| all[index].iter().all(|&is_same| is_same));
        if let Some((_, claim)) = claims.iter().enumerate().find(|(index, _)| !holds(*index)) {
            let cones = claim.values.each_ref().map(|value| self.product.terms.reach([value], |_| true));
            return Err(failure(self.product, &format!("{} may not be the same here", claim.what))
                + &self.product.origins(&cones));
        }
        let outcomes = self.product.outcomes(&point).map_err(|why| failure(self.product, why))?;
        outcomes.into_iter().try_for_each(|(next, accesses)| self.arrive(Some(&point), next, accesses))
    }

    /// Whether two conditions are opposite, if they are that or the same.
    fn relate(&mut self, old: Byte, new: Byte) -> Option<bool> {
        if old == new { Some(false) } else { self.tester?.relation(self.product, [old, new]) }
    }

    fn branch(&mut self, point: &Point, outcomes: impl Fn(bool) -> [Option<bool>; 2]) -> Result<(), String> {
        for outcomes in [true, false].map(outcomes) {
            let next = self.product.decide(point, outcomes);
            if outcomes[1].is_none() && self.rank(&next) <= self.rank(point) {
                return Err("only the first has a loop".into());
            }
            let accesses = std::mem::take(&mut self.product.accesses);
            self.arrive(Some(point), next, accesses)?;
        }
        Ok(())
    }

    fn arrive(&mut self, from: Option<&Point>, mut point: Point, accesses: Accesses) -> Result<(), String> {
        self.check_new_accesses(from, &accesses)?;
        self.product.prune(&mut point);
        self.share_equal_values(&mut point);
        let key = (self.rank(&point), point.stops);
        let is_new = match self.known.get_mut(&point.stops) {
            Some(known) => generalize(&self.product.sides, &mut self.product.terms, &mut known.states, &point.states),
            None => self.known.insert(point.stops, point).is_none(),
        };
        self.pending.extend(is_new.then_some(key));
        Ok(())
    }

    /// Where a register holds other terms on the two sides that test equal, they become one, so that a merge keeps them so.
    fn share_equal_values(&mut self, point: &mut Point) {
        let (Some(tester), [old, new]) = (self.tester, &mut point.states) else { return };
        let held: HashSet<&Value> = old.values().collect();
        let unmatched = new.iter().filter(|(_, value)| !held.contains(value));
        let claim = |(&location, value): (&Location, &Value)| {
            let kind = if location == Location::Memory { ClaimKind::Memory } else { ClaimKind::Bytes };
            Some((location, Claim { what: String::new(), values: [old.get(&location)?.clone(), value.clone()], kind }))
        };
        let (locations, claims): (Vec<_>, Vec<_>) = unmatched.filter_map(claim).unzip();
        let verdicts = if claims.is_empty() { Vec::new() } else { tester.agreement(self.product, &claims) };
        for ((location, Claim { values: [old, mut value], .. }), same) in
            locations.into_iter().zip(claims).zip(verdicts)
        {
            value.iter_mut().zip(old).zip(same).filter(|(_, is_same)| *is_same).for_each(|((new, old), _)| *new = old);
            new.insert(location, value);
        }
    }

    /// A load can fault though nothing reads its result, so the second may touch only what the first has.
    fn check_new_accesses(&mut self, from: Option<&Point>, accesses: &Accesses) -> Result<(), String> {
        let terms = &self.product.terms;
        let extent = |&(term, _): &(TermId, Inst)| {
            let (access, address, _) = terms.as_access(term)?;
            let (base, start) = terms.split(address);
            Some((base, start, start.wrapping_add(access.width.max(1) as i64 - 1)))
        };
        let old: Vec<_> = accesses[0].iter().filter_map(extent).collect();
        let earlier =
            std::cell::LazyCell::new(|| terms.reach(from.iter().flat_map(|it| it.states[0].values()), |_| true));
        let stack = Op::Entry(Location::Whole(self.product.sides[0].registers.stack_pointer));
        for access in &accesses[1] {
            let Some((base, first, last)) = extent(access) else { continue };
            let is_touched = |at| old.iter().any(|(own, first, last)| *own == base && (*first..=*last).contains(&at));
            let op = terms.as_word(&base).map(|term| &term.op);
            let is_mapped =
                op == Some(&stack) || terms.is_in_pool(&base) || matches!(op, Some(Op::Symbol(Symbol::Frame(_))));
            if is_mapped || (is_touched(first) && is_touched(last)) || earlier.contains(&access.0) {
                continue;
            }
            let pairs =
                |tester: &Tester| tester.stays_within(self.product, access.0, accesses[0].iter().map(|it| it.0));
            if !self.tester.is_some_and(pairs) {
                let inst = print_inst(self.product.sides[1].f, access.1);
                return Err(format!("it may touch memory that it did not\n  after:  {inst}"));
            }
        }
        Ok(())
    }
}
