//! The AMDGPU model: what immediates mean once encoded, equal forms of an instruction, and a few operations.

mod encoding;
mod form;
mod literals;
mod modifiers;
mod operations;

use super::evaluator::Evaluator;
use super::gpu::has_trait;
use super::terms::{Kind, Term, constant};
use mirplug_abi::{Inst, Namespace, Properties};

/// Returns whether the model covers the instruction.
pub(super) fn evaluate(e: &mut Evaluator, inst: Inst) -> bool {
    let f = e.f;
    let (Some(gpu), Some(_)) = (e.gpu, f.inst(inst).opcode.target_index()) else { return false };
    let name = f.name_of(Namespace::OPCODE, f.inst(inst).opcode.0);
    if operations::evaluate_move(e, inst, name) {
        return true;
    }
    let mut form = encoding::decode(e, inst, name);
    let reversed = f
        .target()
        .related(gpu.reversed, f.inst(inst).opcode)
        .map(|other| encoding::family(f.name_of(Namespace::OPCODE, other.0)));
    let is_symmetric =
        reversed.is_none() && f.opcode_info(inst).properties.has(Properties::COMMUTABLE) && !form.sources[1].is_empty();
    let known = form.flaw.is_none().then(|| operations::known_result(e, inst, &form)).flatten();
    let modifiers = modifiers::split_off(e, inst, &mut form);
    // The selectors of these belong to a place, and would not follow its operand.
    let has_selectors = ["SDWA", "DPP"].iter().any(|form| has_trait(f, inst, form));
    let is_reversed = reversed.as_ref().is_some_and(|other| *other < form.name);
    if !has_selectors && (is_reversed || (is_symmetric && form.sources[0] > form.sources[1])) {
        form.sources.swap(0, 1);
        form.name = reversed.unwrap_or(form.name);
    }
    operations::merge_frame_forms(e, &mut form);

    let zeroes_high_half = has_trait(f, inst, "ZeroesHigh16");
    form.others
        .iter()
        .for_each(|(field, _)| form.name.extend([" ", field].iter().copied().filter(|_| !field.is_empty())));
    let arguments = form.sources.into_iter().chain(form.others.into_iter().map(|(_, value)| value)).collect();
    let term = Term { name: form.name, arguments, kind: form.flaw.map_or(Kind::Ordinary, Kind::Flawed) };
    e.uninterpreted(inst, term, |e, value| {
        modifiers::apply(e, modifiers, value);
        if zeroes_high_half && value.len() == 4 {
            value[2..].copy_from_slice(&constant(0, 2));
        }
    });
    if let Some((value, is_from_scalar)) = known {
        e.copy(f.operands(inst)[0], value, is_from_scalar);
    }
    true
}
