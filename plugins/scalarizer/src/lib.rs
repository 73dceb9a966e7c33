//! `scalarizer`: splits vector operations into scalar ones.

#![forbid(unsafe_code)]

use mirplug_sdk::legalize::{Action, Query, Rules};
use mirplug_sdk::prelude::*;
use mirplug_sdk::{Lanes, OperationRow};

/// The plugin, for a program that links it in.
pub const PLUGIN: mirplug_sdk::PluginDescriptor = mirplug_sdk::plugin!(Scalarizer);

struct Scalarizer {
    rules: Rules,
}

impl Pass for Scalarizer {
    const INFO: PassInfo = PassInfo::new("scalarizer", "Split vector operations into scalar ones")
        .stage(Stage::GENERIC)
        .options(&[
            PassOption::integer("min-bits", 0, "Keep lanes together in pieces of up to this many bits"),
            PassOption::flag("load-store", false, "Split loads and stores too, unless they are volatile or atomic"),
        ])
        .operations(&[OperationRow::new("llvm.dx.splitdouble", Lanes::LANE_WISE, "A, A = B; A")]);

    fn new(_: &Target, options: &Options) -> Result<Self> {
        let bits = u32::try_from(options.integer("min-bits"))
            .map_err(|_| Error::new("`min-bits` must be from 0 to 4294967295"))?;
        let splits_memory = options.flag("load-store");
        let fits_one_piece = move |query: &Query| query.lanes_within(bits) >= query.ty().lanes.max(2);
        let rules = Rules::default()
            .rule("scalable", |query| query.types().any(Type::is_scalable), Action::Legal)
            .rule("one piece", move |query| bits > 0 && fits_one_piece(query), Action::Legal)
            .rule("lane-wise", |query| query.is_lane_wise(), Action::SplitToBits(bits))
            .rule("lane moves", |query| query.moves_lanes(), Action::Scalarize)
            .rule("memory", move |query| splits_memory && query.is_divisible_access(), Action::SplitToBits(bits));
        Ok(Self { rules })
    }

    fn run(&self, f: &mut Function) -> Result {
        count("vector operations split", self.rules.legalize(f)?);
        Ok(())
    }
}
