//! Accesses whose order has changed. Random addresses never meet, so each such pair is made to.

use super::product::Product;
use super::samples::{INPUTS, OVERLAY_REACH, Samples};
use super::terms::TermId;
use hashbrown::HashSet;
use mirplug_abi::{MemoryAccess, MemoryFlags};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Aliasing {
    /// Their memory operands say that they never meet.
    Never,
    /// LLVM may know that from the values that their memory operands name.
    Unknown,
    Possible,
}

/// A store, and an access that comes after it on one side only.
pub(super) struct Hazard {
    accesses: [TermId; 2],
    pub aliasing: Aliasing,
}

fn aliasing(one: &[MemoryAccess], other: &[MemoryAccess]) -> Aliasing {
    let is_unchanging = |access: &MemoryAccess| access.flags.has(MemoryFlags::INVARIANT);
    let never_meet = |a: &MemoryAccess, b: &MemoryAccess| is_unchanging(a) || is_unchanging(b);
    let is_described =
        |all: &[MemoryAccess]| !all.is_empty() && all.iter().all(|it| it.base.get().or(it.metadata.get()).is_some());
    if !one.is_empty() && !other.is_empty() && one.iter().all(|a| other.iter().all(|b| never_meet(a, b))) {
        Aliasing::Never
    } else if is_described(one) && is_described(other) {
        Aliasing::Unknown
    } else {
        Aliasing::Possible
    }
}

impl Hazard {
    /// The bytes of each access in a run.
    fn extents(&self, product: &Product, samples: &Samples, run: usize) -> [(u64, u64); 2] {
        self.accesses.map(|id| extent(product, samples, id, run))
    }

    pub fn arises(&self, product: &Product, samples: &Samples, run: usize) -> bool {
        let [one, other] = self.extents(product, samples, run);
        meet(one, other)
    }

    /// What makes the two meet, on an input on which they lie far apart.
    pub fn overlay(&self, product: &Product, samples: &Samples, input: usize) -> Option<(u64, u64)> {
        let [(store, _), (other, _)] = self.extents(product, samples, input % INPUTS);
        (store.abs_diff(other) > 2 * OVERLAY_REACH).then_some((other, store.wrapping_sub(other)))
    }
}

fn extent(product: &Product, samples: &Samples, access: TermId, run: usize) -> (u64, u64) {
    let width = product.terms.as_access(access).map_or(0, |(access, ..)| access.width);
    (samples.address(&product.terms, access, run).unwrap_or(0), if width == 0 { 64 } else { width as u64 })
}

fn meet((start, size): (u64, u64), (other, other_size): (u64, u64)) -> bool {
    other.wrapping_sub(start) < size || start.wrapping_sub(other) < other_size
}

/// Those among the terms that each side's values are made of. Accesses are paired by where they go on the first input.
pub(super) fn hazards(product: &Product, samples: &Samples, cones: &[HashSet<TermId>; 2]) -> Vec<Hazard> {
    let terms = &product.terms;
    let is_access = |id: &TermId| terms.as_access(*id).is_some() && samples.is_evaluated(*id);
    let earlier =
        |id| std::iter::successors(Some(id), |&id| Some(terms.as_access(id)?.2.term).filter(is_access)).skip(1);
    let accesses = cones.each_ref().map(|cone| {
        let mut all: Vec<_> = cone.iter().copied().filter(is_access).collect();
        all.sort_unstable();
        let place = |id| extent(product, samples, id, 0);
        Vec::from_iter(all.into_iter().map(|id| (id, place(id), Vec::from_iter(earlier(id).map(|it| (it, place(it)))))))
    });
    let mut found = Vec::new();
    for side in 0..2 {
        let f = product.sides[side].f;
        let operands = |id| product.makers[side].get(&id).map_or(&[][..], |&inst| f.accesses(inst));
        let span = |id| terms.as_access(id).map(|(access, address, _)| (address, access.width));
        let is_store = |id| terms.as_access(id).is_some_and(|(access, ..)| access.is_store);
        for (access, place, stores) in accesses[side].iter().filter(|(id, ..)| !cones[1 - side].contains(id)) {
            let twins = accesses[1 - side]
                .iter()
                .filter(|(id, own, _)| is_store(*id) == is_store(*access) && meet(*own, *place));
            let twins: Vec<_> = twins.collect();
            for &(store, stored) in stores {
                let is_kept =
                    !twins.is_empty() && twins.iter().any(|(.., seen)| seen.iter().any(|(_, own)| meet(*own, stored)));
                if !is_kept
                    && !span(*access).zip(span(store)).is_some_and(|(a, b)| terms.lie_apart(a, b))
                    && !meet(*place, stored)
                {
                    found.push(Hazard {
                        accesses: [store, *access],
                        aliasing: aliasing(operands(store), operands(*access)),
                    });
                }
            }
        }
    }
    found
}
