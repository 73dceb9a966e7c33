//! `dce`: erases the instructions that no effect depends on, dead loops of phis included.

#![forbid(unsafe_code)]

use mirplug_sdk::prelude::*;

/// The plugin, for a program that links it in.
pub const PLUGIN: mirplug_sdk::PluginDescriptor = mirplug_sdk::plugin!(Dce);

struct Dce;

impl Pass for Dce {
    const INFO: PassInfo = PassInfo::new("dce", "Erase instructions whose results are never needed")
        .stage(Stage::GENERIC.with(Stage::SSA));

    fn new(_: &Target, _: &Options) -> Result<Self> {
        Ok(Self)
    }

    fn run(&self, f: &mut Function) -> Result {
        let mut is_live = vec![false; f.inst_bound()];
        let mut pending: Vec<InstRef> =
            f.all_insts().filter(|inst| !inst.opcode().is_debug() && inst.has_effects()).collect();
        while let Some(inst) = pending.pop() {
            if !std::mem::replace(&mut is_live[inst.id().index()], true) {
                let reads = inst.operands().iter().filter(|operand| operand.is_use());
                pending.extend(reads.filter_map(|read| f.def(read.vreg()?)));
            }
        }
        let dead: Vec<Inst> = f
            .all_insts()
            .filter(|inst| !is_live[inst.id().index()] && !inst.opcode().is_debug())
            .map(InstRef::id)
            .collect();
        count("instructions erased", dead.len() as u64);
        dead.into_iter().try_for_each(|inst| f.erase_unused(inst))
    }
}
