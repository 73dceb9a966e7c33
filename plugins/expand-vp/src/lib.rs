//! `expand-vp`: lowers the `llvm.vp.*` intrinsics to plain vector operations and masked memory accesses.
//!
//! A lane that is masked off, or past the length, has a poison result. Most operations can therefore simply run on
//! every lane, as the operation that their row names. Those that could trap, touch memory, or move or combine lanes are
//! kept from the others.

#![forbid(unsafe_code)]

mod address;
mod call;
mod lane_wise;
mod memory;
mod packed_bits;
mod permute;
mod reduce;

use call::Call;
use mirplug_sdk::prelude::*;
use mirplug_sdk::{OperationFlags, log};

/// The plugin, for a program that links it in.
pub const PLUGIN: mirplug_sdk::PluginDescriptor = mirplug_sdk::plugin!(ExpandVp);

struct ExpandVp {
    splits_fmuladd: bool,
}

impl Pass for ExpandVp {
    const INFO: PassInfo = PassInfo::new("expand-vp", "Lower the llvm.vp intrinsics to plain vector operations")
        .stage(Stage::GENERIC)
        .options(&[PassOption::flag(
            "split-fmuladd",
            false,
            "Make vp.fmuladd a multiply and an add; vp.fma is never split",
        )]);

    fn new(_: &Target, options: &Options) -> Result<Self> {
        Ok(Self { splits_fmuladd: options.flag("split-fmuladd") })
    }

    fn run(&self, f: &mut Function) -> Result {
        let is_predicated =
            |inst: &InstRef| inst.intrinsic().is_some() && inst.operation_facts().flags.has(OperationFlags::PREDICATED);
        let calls: Vec<Inst> = f.all_insts().filter(is_predicated).map(InstRef::id).collect();
        for id in calls {
            let first_new = f.inst_bound();
            let mut maybe_dead: Vec<Inst> =
                f.inst(id).inputs().iter().filter_map(|input| Some(f.def(input.vreg()?)?.id())).collect();
            let call = Call::new(f.inst(id));
            match call.map(|call| self.lower(&mut Builder::before(f, id), &call)).transpose()?.flatten() {
                Some(values) => replace(f, id, &values).map(|()| count("calls expanded", 1))?,
                None => {
                    log::warn!("`{}` is left as it is", f.inst(id));
                    maybe_dead.extend((first_new..f.inst_bound()).map(|index| Inst(index as u32)));
                }
            }
            f.erase_dead(maybe_dead)?;
        }
        Ok(())
    }
}

impl ExpandVp {
    /// The value of each result; `None` if there is no way to lower the call.
    fn lower(&self, b: &mut Builder, call: &Call) -> Result<Option<Vec<VReg>>> {
        let value = match call.name.as_str() {
            "llvm.vp.load" | "llvm.vp.gather" | "llvm.experimental.vp.strided.load" => Some(memory::load(b, call)?),
            "llvm.vp.store" | "llvm.vp.scatter" | "llvm.experimental.vp.strided.store" => {
                return memory::store(b, call).map(|()| Some(Vec::new()));
            }
            "llvm.vp.load.ff" => return memory::load_first(b, call).map(|results| Some(results.into())),
            "llvm.experimental.vp.reverse" => Some(permute::reverse(b, call)?),
            "llvm.experimental.vp.splice" => Some(permute::splice(b, call)?),
            "llvm.vp.cttz.elts" => Some(reduce::first_set_lane(b, call)?),
            // Unlike a select, it takes its second operand past the length.
            "llvm.vp.merge" => Some(call.where_active(b, call.register(0), |_| Ok(call.register(1)))?),
            // llc selects no `llvm.fmuladd` in MIR, where GlobalISel would already have chosen.
            "llvm.vp.fmuladd" if self.splits_fmuladd || !call.result.holds_floats() => {
                let product = b.value(call.result, call.draft(Opcode::G_FMUL, &call.arguments[..2]))?;
                Some(b.value(call.result, call.draft(Opcode::G_FADD, &[Operand::read(product), call.arguments[2]]))?)
            }
            _ if call.facts.combiner != Opcode::NONE => reduce::reduce(b, call)?,
            _ => lane_wise::on_all_lanes(b, call)?,
        };
        Ok(value.map(|value| vec![value]))
    }
}

fn replace(f: &mut Function, call: Inst, values: &[VReg]) -> Result {
    let Some((&first, others)) = values.split_first() else { return f.erase(call) };
    for (index, &value) in (1..).zip(others) {
        let result = f.inst(call).operands()[index];
        f.insert(At::Before(call), Draft::new(Opcode::COPY).operand(result).read(value))?;
    }
    f.replace_with_value(call, first)
}
