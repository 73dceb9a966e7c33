//! Where a vector copy equals its source: not past a divergent loop exit, and not in the lanes that it skipped.

use crate::symbolic::evaluate::{Evaluator, is_known};
use crate::symbolic::terms::Value;
use mirplug_abi::{Cycle, Inst, Namespace, Operand, Properties, SetId};

fn is_in(e: &Evaluator, operand: Operand, classes: SetId) -> bool {
    operand.vreg().is_some_and(|vreg| e.f.target().set_contains(classes, e.f.vreg(vreg).class.index()))
}

fn is_vector(e: &Evaluator, operand: Operand) -> bool {
    e.gpu.is_some_and(|gpu| gpu.vector_classes.iter().any(|&classes| is_in(e, operand, classes)))
}

pub(in crate::symbolic) fn is_scalar(e: &Evaluator, operand: Operand) -> bool {
    e.gpu.is_some_and(|gpu| is_in(e, operand, gpu.scalar_classes) && !is_vector(e, operand))
}

/// Whether a copy keeps the value. It cuts or pads `value` where 16-bit code takes or makes a low half.
pub(in crate::symbolic) fn is_plain_copy(
    e: &mut Evaluator,
    result: Operand,
    source: Operand,
    value: &mut Value,
    size: usize,
) -> bool {
    if e.gpu.is_some() && value.len().min(size) == 2 {
        let padding = e.terms.apply("an undefined value", Vec::new(), size);
        value.extend(padding.into_iter().skip(value.len()));
        value.truncate(size);
    }
    // A copy to a scalar picks one lane.
    !(is_scalar(e, result) && is_vector(e, source) && !value.iter().all(is_known))
}

pub(in crate::symbolic) fn note_copy(e: &mut Evaluator, result: Operand, value: &mut Value, is_from_scalar: bool) {
    let (Some(gpu), Some(vreg)) = (e.gpu, result.vreg().filter(|_| is_vector(e, result))) else { return };
    let exec = e.physical(gpu.exec, None);
    e.copied_under.insert(vreg, exec);
    for byte in value.iter_mut().filter(|_| is_from_scalar) {
        let Some(changing) = e.terms.varies_in(byte.term).get() else { continue };
        let header = e.f.flow().cycles[changing.index()].header;
        let mut shared = e.cycles_around(e.block).filter(|&cycle| e.cycles_around(header).any(|other| other == cycle));
        byte.latched = shared.find(|cycle| gpu.divergent[cycle.index()]).unwrap_or(Cycle::NONE);
    }
}

/// An operand's value, for an instruction that may read other lanes than its own.
pub(in crate::symbolic) fn read_across_lanes(e: &mut Evaluator, inst: Inst, operand: Operand) -> Value {
    let value = e.read(operand);
    let (Some(gpu), Some(mask)) = (e.gpu, operand.vreg().and_then(|vreg| e.copied_under.get(&vreg)).cloned()) else {
        return value;
    };
    let name = e.f.name_of(Namespace::OPCODE, e.f.inst(inst).opcode.0);
    let is_convergent = e.f.opcode_info(inst).properties.has(Properties::CONVERGENT) && !name.starts_with("V_CMP");
    // What a copy leaves in the lanes that it skips is undefined, so a constant may stand for it.
    if !(is_convergent || name.contains("WWM")) || value.iter().all(is_known) || mask == e.physical(gpu.exec, None) {
        return value;
    }
    let size = value.len();
    e.terms.apply("a copy in some lanes", vec![value, mask], size)
}
