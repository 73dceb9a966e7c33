//! Value numbering of two functions over one control-flow graph.
//!
//! Both are evaluated into shared terms. They are equivalent if each block has the same effects in the same order,
//! leaves the same values in the physical registers that are live, and feeds the same values to its phis.

mod amdgpu;
mod copies;
mod evaluator;
mod gpu;
mod lanes;
mod layout;
mod physical;
mod terms;
mod walk;

use crate::Verdict;
use evaluator::Evaluation;
use hashbrown::HashMap;
use layout::outline;
use mirplug_abi::Inst;
use mirplug_ir::Function;
use mirplug_text::mir::print_inst;
use terms::{Byte, CONSTANT, Kind, Terms, Value, as_constant};

pub(crate) fn compare(before: &Function, after: &Function) -> Verdict {
    if outline(before) != outline(after) {
        return Verdict::Unknown("the control-flow graph changed".into());
    }
    let mut terms = Terms::new();
    let phis = pair_phis(before, after);
    let live = physical::live_out([before, after]);
    let old = walk::evaluate(before, &mut terms, &phis[0], &live, None);
    let new = walk::evaluate(after, &mut terms, &phis[1], &live, Some(&old));
    let comparison = Comparison { terms: &terms, functions: [before, after], sides: [&old, &new] };

    for ((place, ours), (_, theirs)) in old.blocks.iter().zip(&new.blocks) {
        if let Some((a, b)) = ours.iter().zip(theirs).find(|(a, b)| a.value != b.value) {
            return comparison.explain([&a.value, &b.value], [a.inst, b.inst]);
        } else if ours.len() != theirs.len() {
            return Verdict::Unknown(format!("bb.{place} has {} effects, and had {}", theirs.len(), ours.len()));
        }
    }
    let mut inputs: Vec<_> =
        old.phi_inputs.iter().filter_map(|(key, a)| Some((key, a, new.phi_inputs.get(key)?))).collect();
    inputs.sort_by_key(|(key, ..)| **key);
    inputs
        .into_iter()
        .find(|(_, a, b)| a.value != b.value)
        .map_or(Verdict::Equivalent, |(_, a, b)| comparison.explain([&a.value, &b.value], [a.inst, b.inst]))
}

/// Numbers the phis, so that a pair has one number: by position if a block has as many as it had, else by name.
/// A wrong guess can only lose a proof, since each pair's inputs are compared.
fn pair_phis(before: &Function, after: &Function) -> [HashMap<Inst, usize>; 2] {
    let mut numbers = HashMap::new();
    let mut paired = [HashMap::new(), HashMap::new()];
    for (place, blocks) in before.blocks().zip(after.blocks()).enumerate() {
        let phis_of =
            |f: &Function, block| f.insts(block).take_while(|&inst| f.inst(inst).opcode.is_phi()).collect::<Vec<_>>();
        let phis = [phis_of(before, blocks.0), phis_of(after, blocks.1)];
        for (side, f) in [before, after].into_iter().enumerate() {
            for (position, &phi) in phis[side].iter().enumerate() {
                let key = if phis[0].len() == phis[1].len() {
                    position.to_string()
                } else {
                    f.reg_name(f.operands(phi)[0].reg().unwrap_or_default())
                };
                let next = numbers.len();
                paired[side].insert(phi, *numbers.entry((place, key)).or_insert(next));
            }
        }
    }
    paired
}

struct Comparison<'a> {
    terms: &'a Terms,
    functions: [&'a Function; 2],
    sides: [&'a Evaluation; 2],
}

impl<'a> Comparison<'a> {
    /// Follows two unequal values down to where they first part.
    fn explain(&self, mut values: [&'a Value; 2], mut insts: [Option<Inst>; 2]) -> Verdict {
        let makers = |a: &Byte, b: &Byte, readers: [Option<Inst>; 2]| {
            [0, 1].map(|side| self.sides[side].makers.get(&[a.term, b.term][side]).copied().or(readers[side]))
        };
        let (is_modelled, reason) = loop {
            let Some((a, b)) = values[0].iter().zip(values[1]).find(|(a, b)| a != b) else {
                break (false, "a value has another size".to_owned());
            };
            let (old, new) = (self.terms.get(a.term), self.terms.get(b.term));
            if a.term == CONSTANT && b.term == CONSTANT {
                let whole = as_constant(values[0]).zip(as_constant(values[1]));
                let (what, (old, new)) = whole.map_or(("a byte of ", (a.at.into(), b.at.into())), |both| ("", both));
                break (true, format!("it reads {what}{new:#x} in place of {old:#x}"));
            } else if a.term == b.term && a.at == b.at {
                break (
                    true,
                    "past a divergent loop exit, a vector copy is not the scalar that it was made from".to_owned(),
                );
            } else if a.term == b.term {
                break (true, format!("it reads another part of the result of {}", old.name));
            }
            if let Kind::Flawed(flaw) = new.kind
                && old.kind != new.kind
            {
                insts = makers(a, b, insts);
                break (true, flaw.to_owned());
            }
            let is_alike = old.name == new.name && old.arguments.len() == new.arguments.len() && a.at == b.at;
            let Some((x, y)) = old.arguments.iter().zip(&new.arguments).find(|(x, y)| x != y).filter(|_| is_alike)
            else {
                break (
                    false,
                    format!("it reads {} in place of {}, and they may or may not be equal", new.name, old.name),
                );
            };
            values = [x, y];
            insts = makers(a, b, insts);
        };
        let show = |side: usize| {
            insts[side].map_or("the end of a block".to_owned(), |inst| print_inst(self.functions[side], inst))
        };
        let report = format!("{reason}\n  before: {}\n  after:  {}", show(0), show(1));
        if is_modelled { Verdict::Different(report) } else { Verdict::Unknown(report) }
    }
}
