//! The AMDGPU model: what immediates mean once encoded, equal forms of an instruction, and a few operations.

mod bits;
mod encoding;
mod families;
mod form;
mod literals;
mod modifiers;
mod operations;

use super::evaluator::Evaluator;
use super::gpu::has_trait;
use super::terms::{Kind, Term, constant};
use mirplug_abi::{Inst, Properties};

/// Returns whether the model covers the instruction.
pub(super) fn evaluate(e: &mut Evaluator, inst: Inst) -> bool {
    let f = e.f;
    if f.inst(inst).opcode.target_index().is_none() {
        return false;
    }
    if operations::evaluate_move(e, inst) {
        return true;
    }
    let mut form = encoding::decode(e, inst);
    let reversed = families::related(f, "reversed", f.inst(inst).opcode).map(|other| families::family(f, other));
    let commutes = f.opcode_info(inst).properties.has(Properties::COMMUTABLE) || families::is_multiply_add(form.name);
    let is_symmetric = reversed.is_none() && commutes && !form.sources[1].is_empty();
    let known = form.flaw.is_none().then(|| operations::known_result(e, inst, &form)).flatten();
    let zeroes = bits::zero_bytes(f, inst, &form);
    bits::lift_signs(e, &mut form);
    let modifiers = modifiers::split_off(e, inst, &mut form);
    // The selectors of these belong to a place, and would not follow its operand.
    let has_selectors = ["SDWA", "DPP"].iter().any(|form| has_trait(f, inst, form));
    let is_reversed = reversed.is_some_and(|other| other < form.name);
    if !has_selectors && (is_reversed || (is_symmetric && form.sources[0] > form.sources[1])) {
        form.sources.swap(0, 1);
        form.name = reversed.unwrap_or(form.name);
    }
    operations::merge_frame_forms(e, inst, &mut form);

    let fields = form.others.iter().map(|(field, _)| *field).filter(|field| !field.is_empty());
    let name = fields.fold(form.name.to_owned(), |name, field| name + " " + field);
    let arguments = form.sources.into_iter().chain(form.others.into_iter().map(|(_, value)| value)).collect();
    let term = Term { name, arguments, kind: form.flaw.map_or(Kind::Ordinary, Kind::Flawed) };
    e.uninterpreted(inst, term, |e, value| {
        modifiers::apply(e, modifiers, value);
        if value.len() == zeroes.len() {
            value
                .iter_mut()
                .zip(zeroes)
                .filter(|(_, is_zero)| *is_zero)
                .for_each(|(byte, _)| *byte = constant(0, 1)[0]);
        }
    });
    if let Some((value, is_from_scalar)) = known {
        e.copy(f.operands(inst)[0], value, is_from_scalar);
    }
    true
}
