//! Evaluates one function into terms. Only copies, sub-registers and sequences have a meaning here;
//! `amdgpu` adds to that.

use super::amdgpu;
use super::evaluator::{Evaluation, Evaluator, Observation};
use super::gpu::Amdgpu;
use super::lanes::read_across_lanes;
use super::terms::{Term, Terms};
use hashbrown::HashMap;
use mirplug_abi::{Inst, Namespace, Opcode, Reg};
use mirplug_ir::Function;
use std::collections::BTreeSet;

pub(super) fn evaluate(
    f: &Function,
    terms: &mut Terms,
    phis: &HashMap<Inst, usize>,
    live_out: &[BTreeSet<Reg>],
    original: Option<&Evaluation>,
) -> Evaluation {
    let gpu = Amdgpu::new(f);
    let mut e = Evaluator::new(f, terms, gpu.as_ref());
    e.partial.allowed = original.map(|original| &original.partial_reads);
    for &block in &f.flow().order {
        e.enter(block);
        for inst in f.insts(block).filter(|&inst| !f.inst(inst).opcode.is_debug()) {
            match phis.get(&inst) {
                Some(number) => e.define(f.operands(inst)[0], |e, size| e.local(format!("phi {number}"), size)),
                None => instruction(&mut e, inst),
            }
            if gpu.as_ref().is_some_and(|gpu| gpu.may_add_lanes(f, inst)) {
                e.partial.add_lanes();
            }
        }
        let place = e.places[block.index()];
        for &reg in &live_out[place] {
            let value = e.physical(reg, None);
            e.observations.push(Observation { value, inst: None });
        }
        e.result.blocks.push((place, std::mem::take(&mut e.observations)));
    }
    let is_reachable = |block: usize| f.flow().blocks[block].is_reachable();
    for (&phi, &number) in phis.iter().filter(|(phi, _)| is_reachable(f.inst(**phi).block.index())) {
        e.block = f.inst(phi).block;
        for entry in f.operands(phi)[1..].chunks_exact(2).filter(|entry| is_reachable(entry[1].id as usize)) {
            let observation = Observation { value: e.read(entry[0]), inst: Some(phi) };
            e.result.phi_inputs.insert((number, e.places[entry[1].id as usize]), observation);
        }
    }
    e.result
}

fn instruction(e: &mut Evaluator, inst: Inst) {
    let (f, operands) = (e.f, e.f.operands(inst));
    let is_understood = match f.inst(inst).opcode {
        Opcode::IMPLICIT_DEF if operands[0].vreg().is_some() => true,
        Opcode::COPY if operands.iter().skip(2).all(|extra| extra.is_use()) => e.plain_copy(operands[0], operands[1]),
        Opcode::REG_SEQUENCE => e.sequence(operands),
        _ if e.gpu.is_some() => amdgpu::evaluate(e, inst),
        _ => false,
    };
    if !is_understood {
        let inputs = operands.iter().filter(|operand| !operand.is_def());
        let arguments = inputs.map(|&input| read_across_lanes(e, inst, input)).collect();
        e.uninterpreted(inst, Term::new(f.name_of(Namespace::OPCODE, f.inst(inst).opcode.0), arguments), |_, _| {});
    }
}
