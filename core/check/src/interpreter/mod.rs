//! Runs two versions of a generic function on the same seeded inputs, and compares what can be seen of them.

mod bits;
mod choices;
mod float;
mod formats;
mod integer;
mod lanes;
mod machine;
mod masked;
mod memory;
mod predicated;
mod step;
mod stop;
mod value;
mod vector;

use crate::{Context, Verdict};
use machine::{Machine, Outcome};
use mirplug_ir::Function;
use stop::Stop;
use value::Value;

pub(crate) fn compare(before: &Function, after: &Function, context: &Context) -> Verdict {
    let (mut conclusive, mut doubt) = (0, "no run was asked for".to_owned());
    let mut is_in_doubt = false;
    for run in 0..context.runs {
        let seed = value::mix(context.seed, run.into());
        let old = match Machine::run(before, context, seed, 1) {
            Ok(old) => old,
            Err(Stop::Unsupported(what)) => return Verdict::Unknown(format!("the interpreter has no {what}")),
            // Where the original is undefined or too slow, nothing is asked of the result.
            Err(stop) => {
                doubt = format!("on every input, the original {stop}");
                continue;
            }
        };
        // Splitting vectors multiplies the steps.
        let difference = match Machine::run(after, context, seed, 64) {
            Ok(new) => difference(&old, &new)
                .map(|(found, is_chosen)| (found, is_chosen || old.was_steered || new.was_steered)),
            Err(Stop::Unsupported(what)) => return Verdict::Unknown(format!("the interpreter has no {what}")),
            Err(stop) => Some((
                format!("before: it ends normally\n  after:  it {stop}"),
                old.has_chosen || !matches!(stop, Stop::Undefined(_)),
            )),
        };
        match difference {
            None => conclusive += 1,
            Some((found, false)) => {
                return Verdict::Different(format!("on run {run}\n  inputs: {}\n  {found}", list(&old.inputs)));
            }
            // The two may only have chosen differently among allowed results.
            Some((found, true)) => {
                (is_in_doubt, doubt) = (true, format!("run {run} differs, but perhaps only as LLVM allows\n  {found}"))
            }
        }
    }
    if conclusive > 0 && !is_in_doubt { Verdict::Tested(conclusive) } else { Verdict::Unknown(doubt) }
}

fn list(values: &[Value]) -> String {
    if values.is_empty() { "none".into() } else { values.iter().map(Value::to_string).collect::<Vec<_>>().join(", ") }
}

/// A difference, and whether it depends on a choice among allowed results.
fn difference<'a>(old: &Outcome<'a>, new: &Outcome<'a>) -> Option<(String, bool)> {
    let all_refined = |old: &[Value], new: &[Value]| {
        old.len() == new.len() && old.iter().zip(new).all(|(old, new)| old.is_refined_by(new))
    };
    let show = |event: Option<&(String, Vec<Value>)>| {
        event.map_or("nothing more".into(), |(what, values)| format!("{what} {}", list(values)))
    };
    for index in 0..old.events.len().max(new.events.len()) {
        let (a, b) = (old.events.get(index), new.events.get(index));
        if !a.zip(b).is_some_and(|(a, b)| a.0 == b.0 && all_refined(&a.1, &b.1)) {
            let is_chosen = a.into_iter().chain(b).flat_map(|event| &event.1).any(Value::is_chosen);
            return Some((format!("before: {}\n  after:  {}", show(a), show(b)), is_chosen));
        }
    }
    let (address, [a, b], is_chosen) = old.memory.differences(&new.memory).min_by_key(|&(.., is_chosen)| is_chosen)?;
    let show = |byte: Option<u8>| byte.map_or("poison".into(), |byte| format!("{byte:#04x}"));
    Some((format!("before: the byte at {address:#x} is {}\n  after:  it is {}", show(a), show(b)), is_chosen))
}
