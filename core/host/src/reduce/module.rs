//! Cuts of whole functions, and of the LLVM IR around them.

use super::{Case, Cut, Reading};
use mirplug_text::ll::{self, Entity, EntityKind};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

const EMPTY_BODY: &str = "\n  unreachable\n";

pub(super) fn machine_functions<'a>(case: &Case, reading: &'a Reading) -> Option<Cut<'a>> {
    let is_spare = |&index: &usize| reading.suspect.as_deref() != Some(&*case.machine[index].name);
    let (spare, case) = (Vec::from_iter((0..case.machine.len()).filter(is_spare)), case.clone());
    Cut::of(spare, move |gone| {
        let kept = case.machine.iter().enumerate().filter(|(index, _)| gone.binary_search(index).is_err());
        Some(Case { machine: kept.map(|(_, function)| function.clone()).collect(), ..case.clone() })
    })
}

/// Makes functions and variables of LLVM IR into declarations.
pub(super) fn definitions<'a>(case: &Case, reading: &'a Reading) -> Option<Cut<'a>> {
    let needed = case.machine.iter().map(|function| &*function.name).chain(reading.suspect.as_deref());
    let needed = HashSet::<&str>::from_iter(needed);
    let declare = |entity: &Entity| {
        entity.name.as_ref().filter(|(_, name)| !needed.contains(&**name))?;
        Some((entity.place(), entity.declaration()?))
    };
    replacements(case, ll::entities(&case.ir).ok()?.iter().filter_map(declare).collect())
}

pub(super) fn attachments<'a>(case: &Case, _: &'a Reading) -> Option<Cut<'a>> {
    replacements(case, ll::attachments(&case.ir).into_iter().map(|place| (place, String::new())).collect())
}

fn replacements<'a>(case: &Case, all: Vec<(Range<usize>, String)>) -> Option<Cut<'a>> {
    let case = case.clone();
    Cut::of(all, move |chosen| Some(case.with_ir(&replaced(&case.ir, chosen))))
}

/// `text` with new text in each of some places, which are in order.
pub(super) fn replaced(text: &str, changes: &[(Range<usize>, String)]) -> String {
    let (mut out, mut done) = (String::new(), 0);
    for (place, new) in changes {
        out.extend([&text[done..place.start], new]);
        done = place.end;
    }
    out + &text[done..]
}

/// Empties the LLVM IR of machine functions, which must then name nothing in it.
pub(super) fn ir_of_machine_functions<'a>(case: &Case, reading: &'a Reading) -> Option<Cut<'a>> {
    let case = case.clone();
    Cut::of(Vec::from_iter(0..case.machine.len()), move |chosen| {
        let mut result = case.clone();
        for &index in chosen {
            let mut function = reading.function(&case, index)?;
            function.forget_llvm_ir().ok()?;
            result = result.with_function(index, &function, reading)?;
        }
        let is_chosen = |name: &str| chosen.iter().any(|&index| &*case.machine[index].name == name);
        let empty = |entity: Entity| match (entity.kind, entity.name) {
            (EntityKind::Function(body), Some((_, name))) if is_chosen(&name) => Some((body, EMPTY_BODY.to_owned())),
            _ => None,
        };
        let bodies = Vec::from_iter(ll::entities(&case.ir).ok()?.into_iter().filter_map(empty));
        Some(result.with_ir(&replaced(&case.ir, &bodies)))
    })
}

/// Drops what no function needs, unless something that stays names it. Comments go too.
pub(super) fn unused_entities<'a>(case: &Case, _: &'a Reading) -> Option<Cut<'a>> {
    let entities = ll::entities(&case.ir).ok()?;
    let by_name = HashMap::<_, _>::from_iter((0..).zip(&entities).filter_map(|(at, it)| Some((it.name.clone()?, at))));
    let find = |symbol: ll::Mention| by_name.get(&symbol).copied();
    let needs = Vec::from_iter(entities.iter().map(|entity| entity.references().filter_map(find).collect()));
    let essential = (0..entities.len()).filter(|&index| entities[index].kind != EntityKind::Other);
    let named = case.machine.iter().flat_map(|function| ll::symbols(&function.document)).filter_map(find);
    let is_used = reached(&needs, essential.chain(named).collect());

    let (places, case) = (Vec::from_iter(entities.iter().map(Entity::place)), case.clone());
    Cut::of(Vec::from_iter((0..places.len()).filter(|&index| !is_used[index])), move |gone| {
        let stays = reached(&needs, (0..places.len()).filter(|index| gone.binary_search(index).is_err()).collect());
        let kept = places.iter().zip(stays).filter(|(_, stays)| *stays);
        Some(case.with_ir(&String::from_iter(kept.flat_map(|(place, _)| [&case.ir[place.clone()], "\n"]))))
    })
}

/// For each entity, whether it is among `pending` or is needed by one that is.
fn reached(needs: &[Vec<usize>], mut pending: Vec<usize>) -> Vec<bool> {
    let mut is_reached = vec![false; needs.len()];
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut is_reached[index], true) {
            pending.extend(&needs[index]);
        }
    }
    is_reached
}
