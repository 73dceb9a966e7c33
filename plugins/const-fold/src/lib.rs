//! `const-fold`: works out generic operations whose operands are constants.
//!
//! The table of operations says which are lane-wise, and only those are folded lane by lane. Each cross-lane
//! operation has a rule of its own. Whatever would be undefined behaviour at run time is left for run time.

#![forbid(unsafe_code)]

mod across;
mod constant;
mod float;
mod integer;
mod lane;

use constant::{Lane, Value};
use mirplug_sdk::Lanes;
use mirplug_sdk::prelude::*;

/// The plugin, for a program that links it in.
pub const PLUGIN: mirplug_sdk::PluginDescriptor = mirplug_sdk::plugin!(ConstFold);

struct ConstFold;

impl Pass for ConstFold {
    const INFO: PassInfo = PassInfo::new("const-fold", "Work out operations on constants").stage(Stage::GENERIC);

    fn new(_: &Target, _: &Options) -> Result<Self> {
        Ok(Self)
    }

    fn run(&self, f: &mut Function) -> Result {
        let order = f.flow().reverse_post_order().iter();
        let insts: Vec<Inst> = order.flat_map(|&block| f.insts(block)).map(InstRef::id).collect();
        let mut maybe_dead = Vec::new();
        let mut folded = 0;
        for id in insts {
            let inst = f.inst(id);
            let Some(values) = evaluate(inst) else { continue };
            let results: Vec<VReg> = inst.results().iter().filter_map(|result| result.vreg()).collect();
            maybe_dead.extend(inst.inputs().iter().filter_map(|input| Some(f.def(input.vreg()?)?.id())));
            let mut builder = if inst.opcode().is_phi() {
                Builder::new(f, At::Start(f.inst(id).block()))
            } else {
                Builder::before(f, id)
            };
            for (result, value) in results.into_iter().zip(values) {
                maybe_dead.push(constant::define(&mut builder, result, &value)?);
            }
            f.erase(id)?;
            folded += 1;
        }
        count("operations folded", folded);
        f.erase_dead(maybe_dead).map(drop)
    }
}

/// The value of each result.
fn evaluate(inst: InstRef) -> Option<Vec<Value>> {
    let f = inst.function();
    let lanes = inst.operation().map(|operation| operation.lanes).filter(|&lanes| lanes != Lanes::NONE)?;
    if constant::is_constant(inst.opcode()) || inst.has_effects() {
        return None;
    }
    let inputs = inst
        .inputs()
        .iter()
        .filter_map(|input| input.vreg())
        .map(|input| constant::value_of(f, input))
        .collect::<Option<Vec<_>>>()?;
    let types = inst
        .results()
        .iter()
        .map(|result| Some(f.ty(result.vreg()?)).filter(|ty| !ty.is_scalable() && constant::is_affordable(*ty)))
        .collect::<Option<Vec<_>>>()?;
    let results = if lanes == Lanes::LANE_WISE {
        lane_by_lane(inst, &inputs, &types)?
    } else {
        across::evaluate(inst, &inputs, &types)?
    };
    let values: Vec<Value> = results.into_iter().zip(&types).map(|(lanes, &ty)| Value { ty, lanes }).collect();
    Some(values).filter(|values| values.len() == types.len() && values.iter().all(Value::has_a_literal))
}

fn lane_by_lane(inst: InstRef, inputs: &[Value], types: &[Type]) -> Option<Vec<Vec<Lane>>> {
    let mut results = vec![Vec::new(); types.len()];
    let operation = lane::Operation::of(inst, types);
    for position in 0..types.first()?.lane_count() {
        // A scalar operand of a vector operation is shared by all lanes.
        let operands: Vec<&Lane> =
            inputs.iter().map(|input| &input.lanes[if input.ty.is_vector() { position } else { 0 }]).collect();
        let input_types: Vec<Type> = inputs.iter().map(|input| input.ty.element()).collect();
        results.iter_mut().zip(operation.apply(&operands, &input_types)?).for_each(|(result, lane)| result.push(lane));
    }
    Some(results)
}
