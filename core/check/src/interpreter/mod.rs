//! Runs two versions of a generic function on the same seeded inputs, and compares what can be seen of them.
//!
//! # The model
//!
//! - A lane of a value is bits, some of which may be undef, or else it is poison.
//! - Memory is a set of objects: each global, pool constant, stack slot and `noalias` argument, and one for all the
//!   rest. A pointer knows its object. Bounds, alignments, lifetimes and constness hold where they are known.
//! - A callee is any function that fits its declaration. It may read and write all that it can reach, less what its
//!   attributes rule out, and it may unwind or never return. It answers both versions alike.
//! - A run is a list of events: calls, volatile and atomic accesses, fences and the return. Each has its values and the
//!   memory that others can see then. The second version must have the events of the first, up to where that one
//!   is undefined. It may be more defined and promise less, and must touch no memory that may not be there.
//! - Where LLVM allows several results, or an operation is not modelled, a lane says so in its [`Trust`](value::Trust).
//!   A difference that rests on such a lane is a doubt, and so is anything unmodelled that only one version has.
//!
//! A counterexample makes the verdict `different`. Failing that, any doubt makes it `unknown`.

mod access;
mod addresses;
mod bits;
mod boundary;
mod builtins;
mod callee;
mod calls;
mod control;
mod differences;
mod effects;
mod events;
mod float;
mod footprint;
mod formats;
mod instruction;
mod integer;
mod lanes;
mod machine;
mod masked;
mod memory;
mod objects;
mod ordered;
mod predicated;
mod program;
mod promises;
mod seeds;
mod slots;
mod step;
mod stop;
mod undef;
mod unmodelled;
mod value;
mod vector;
mod world;

use crate::sameness::surroundings;
use crate::{Context, Verdict};
use differences::{Difference, difference};
use events::Outcome;
use machine::{Machine, Trial};
use mirplug_ir::Function;
use program::Program;
use seeds::Seeds;
use stop::Stop;
use world::World;

pub(crate) fn compare(before: &Function, after: &Function, context: &Context) -> Verdict {
    let programs =
        Program::new(before, context.operations).and_then(|old| Ok([old, Program::new(after, context.operations)?]));
    match programs.and_then(|[old, new]| run_both(&old, &new, context)) {
        Ok(verdict) => verdict,
        Err(stop) => Verdict::Unknown(format!("the function {stop}")),
    }
}

/// A counterexample for two functions whose surroundings differ, if all that differs there is modelled.
pub(crate) fn difference_in_surroundings(before: &Function, after: &Function, context: &Context) -> Option<String> {
    let is_modelled = surroundings::mismatches(before, after).iter().all(|mismatch| mismatch.is_modelled);
    match is_modelled.then(|| compare(before, after, context))? {
        Verdict::Different(how) => Some(how),
        _ => None,
    }
}

fn run_both(before: &Program, after: &Program, context: &Context) -> stop::Run<Verdict> {
    let world = World::new(before, after)?;
    let mut doubt = unmodelled::difference(before, after);
    let (mut conclusive, mut idle_reason) = (0, "no run was asked for".to_owned());
    for run in 0..context.runs {
        let seeds = Seeds::new(&world, context.seed, run);
        let (mut old, mut found) = run_once(before, after, &seeds, seeds.filling())?;
        // A fold of undef mostly takes it for zero, and the original need only be able to give the same.
        if found.as_ref().is_some_and(|found| !found.is_real) && old.has_filled {
            (old, found) = run_once(before, after, &seeds, 0)?;
        }
        match (found, &old.stop) {
            (Some(Difference { is_real: true, text }), _) => {
                let inputs = value::list(&old.inputs);
                return Ok(Verdict::Different(format!("on run {run}\n  inputs: {inputs}\n  {text}")));
            }
            (Some(Difference { text, .. }), _) => {
                doubt.get_or_insert_with(|| format!("run {run} differs, but perhaps only as LLVM allows\n  {text}"));
            }
            (None, Some(stop)) if !old.ends_in_call() => idle_reason = format!("on every input, the original {stop}"),
            (None, _) => conclusive += 1,
        }
    }
    Ok(match doubt {
        None if conclusive > 0 => Verdict::Tested(conclusive),
        doubt => Verdict::Unknown(doubt.unwrap_or(idle_reason)),
    })
}

/// `filling` is what the original takes for undef.
fn run_once(
    before: &Program,
    after: &Program,
    seeds: &Seeds,
    filling: u128,
) -> stop::Run<(Outcome, Option<Difference>)> {
    let run = |program, filling, original| {
        let mut outcome = Machine::run(Trial { program, seeds, filling, original });
        outcome.stop.take_if(|stop| matches!(stop, Stop::Unsupported(_))).map_or(Ok(outcome), Err)
    };
    let old = run(before, filling, None)?;
    if old.binding_events().is_empty() {
        return Ok((old, None));
    }
    let new = run(after, seeds.filling(), Some(&old))?;
    let found = difference(&old, &new, seeds.is_wild);
    Ok((old, found))
}
