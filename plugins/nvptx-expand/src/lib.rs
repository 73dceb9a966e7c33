//! `nvptx-expand`: cuts vector operations down to what an NVIDIA GPU has, which is scalars and a few packed pairs.

#![forbid(unsafe_code)]

mod doubts;
mod gpu;
mod packed;

use doubts::Doubts;
use gpu::Gpu;
use mirplug_sdk::legalize::{Action, Query, Rules};
use mirplug_sdk::prelude::*;

/// The plugin, for a program that links it in.
pub const PLUGIN: mirplug_sdk::PluginDescriptor = mirplug_sdk::plugin!(NvptxExpand);

struct NvptxExpand {
    gpu: Gpu,
    rules: Rules,
    only_checks: bool,
}

impl Pass for NvptxExpand {
    const INFO: PassInfo =
        PassInfo::new("nvptx-expand", "Split the vector operations that the GPU has no packed instruction for")
            .archs("nvptx64,nvptx")
            .stage(Stage::GENERIC)
            .options(&[PassOption::flag("check", false, "Change nothing, and fail if an operation is not legal")]);

    fn new(target: &Target, options: &Options) -> Result<Self> {
        let gpu = Gpu::new(target);
        let packs = move |lanes| move |query: &Query| gpu.packed_lanes(query) == Some(lanes);
        let rules = Rules::default()
            .rule("scalable", |query| query.types().any(Type::is_scalable), Action::Legal)
            .rule("packed", move |query| packs(query.ty().lanes)(query), Action::Legal)
            .rule("most of a register of bytes", move |query| packs(4)(query) && query.ty().lanes < 4, Action::Legal)
            .rule(
                "three lanes",
                move |query| packs(2)(query) && query.ty().lanes == 3 && query.opcode() != Opcode::G_PHI,
                Action::Widen(4),
            )
            .rule("registers of bytes", packs(4), Action::Split(4))
            .rule("pairs", packs(2), Action::Split(2))
            .rule("lane-wise", |query| query.is_lane_wise(), Action::Scalarize)
            .rule("within registers", move |query| gpu.register_lanes(query.ty()).is_some(), Action::Legal)
            .rule("lane moves", |query| query.moves_lanes(), Action::Scalarize);
        Ok(Self { gpu, rules, only_checks: options.flag("check") })
    }

    fn run(&self, f: &mut Function) -> Result {
        f.module().shared::<Doubts>().note(f, self.gpu);
        if self.only_checks {
            return self
                .rules
                .illegal(f)
                .next()
                .map_or(Ok(()), |inst| Err(Error::new(format_args!("`{inst}` is not legal"))));
        }
        count("vector operations expanded", self.rules.legalize(f)?);
        Ok(())
    }

    fn end_module(module: Module, _: &Options) -> Result {
        module.shared::<Doubts>().report();
        Ok(())
    }
}
