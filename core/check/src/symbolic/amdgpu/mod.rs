//! The AMDGPU model: lanes, what immediates mean once encoded, equal forms of an instruction, and a few operations.

mod encoding;
mod lanes;
mod operations;

pub(super) use lanes::{is_plain_copy, is_scalar, note_copy, read_across_lanes};

use super::evaluate::Evaluator;
use super::terms::{Value, as_constant, constant};
use mirplug_abi::*;
use mirplug_ir::Function;

pub(super) struct Amdgpu {
    exec: Reg,
    /// For each cycle, whether it changes the active lanes.
    divergent: Vec<bool>,
    scalar_classes: SetId,
    vector_classes: [SetId; 2],
    reversed: u32,
}

impl Amdgpu {
    pub fn new(f: &Function) -> Option<Self> {
        let target = f.target();
        let classes = |name| target.find(Namespace::CLASS_TRAIT, name).map(|set| SetId(set as u16));
        let (exec, flow) = (Reg(target.find(Namespace::REGISTER, "exec")?), f.flow());
        let mut divergent = vec![false; flow.cycles.len()];
        for inst in f.all_insts() {
            if f.operands(inst)
                .iter()
                .any(|operand| operand.is_def() && operand.vreg().is_none() && target.overlap(Reg(operand.id), exec))
            {
                let innermost = flow.blocks[f.inst(inst).block.index()].cycle.get();
                std::iter::successors(innermost, |cycle| flow.cycles[cycle.index()].parent.get())
                    .for_each(|cycle| divergent[cycle.index()] = true);
            }
        }
        let reversed = target.find(Namespace::RELATION, "reversed")?;
        Some(Self {
            exec,
            divergent,
            scalar_classes: classes("SGPR")?,
            vector_classes: [classes("VGPR")?, classes("AGPR")?],
            reversed,
        })
    }
}

fn has_trait(f: &Function, inst: Inst, name: &str) -> bool {
    let (target, index) = (f.target(), f.inst(inst).opcode.target_index());
    target
        .find(Namespace::OPCODE_TRAIT, name)
        .zip(index)
        .is_some_and(|(set, index)| target.set_contains(SetId(set as u16), index))
}

/// An instruction, apart from its encoding.
struct Form {
    name: String,
    /// `src0`, `src1` and `src2` as the instruction reads them, each followed by its modifiers if it has any.
    sources: [Value; 3],
    /// The named fields that are not zero, and all other inputs.
    others: Vec<(&'static str, Value)>,
}

impl Form {
    fn take_field(&mut self, name: &str) -> u64 {
        let found = self.others.iter().position(|(own, _)| *own == name);
        found.and_then(|at| as_constant(&self.others.remove(at).1)).unwrap_or(0)
    }
}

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
    let known = operations::known_result(e, inst, &form);
    let modifiers = operations::split_off_output_modifiers(e, inst, &mut form);
    if reversed.as_ref().is_some_and(|other| *other < form.name) || (is_symmetric && form.sources[0] > form.sources[1])
    {
        form.sources.swap(0, 1);
        form.name = reversed.unwrap_or(form.name);
    }
    operations::merge_frame_forms(e, &mut form);

    let zeroes_high_half = has_trait(f, inst, "ZeroesHigh16");
    form.others
        .iter()
        .for_each(|(field, _)| form.name.extend([" ", field].iter().copied().filter(|_| !field.is_empty())));
    let arguments = form.sources.into_iter().chain(form.others.into_iter().map(|(_, value)| value)).collect();
    e.uninterpreted(inst, form.name, arguments, |e, value| {
        operations::apply_output_modifiers(e, modifiers, value);
        if zeroes_high_half && value.len() == 4 {
            value[2..].copy_from_slice(&constant(0, 2));
        }
    });
    if let Some((value, is_from_scalar)) = known {
        e.copy(f.operands(inst)[0], value, is_from_scalar);
    }
    true
}
