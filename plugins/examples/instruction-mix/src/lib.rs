//! Reports a module's commonest opcodes, for any target and stage. It changes nothing.

use mirplug_sdk::prelude::*;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Mutex;

mirplug_sdk::export!(InstructionMix);

struct InstructionMix;

/// For each opcode, how many there are and how many of those are in loops.
type Mix = Mutex<BTreeMap<&'static str, (u64, u64)>>;

impl Pass for InstructionMix {
    const INFO: PassInfo = PassInfo::new("instruction-mix", "Report the commonest opcodes")
        .options(&[PassOption::integer("top", 10, "How many opcodes to list")]);

    fn new(_: &Target, _: &Options) -> Result<Self> {
        Ok(Self)
    }

    fn run(&self, f: &mut Function) -> Result {
        let mut mix = f.module().shared::<Mix>().lock().map_err(Error::new)?;
        for inst in f.all_insts().filter(|inst| !inst.has(Properties::META)) {
            let (all, in_loops) = mix.entry(f.target().opcode_name(inst.opcode())).or_default();
            *all += 1;
            *in_loops += u64::from(f.flow().loop_depth(inst.block()) > 0);
        }
        Ok(())
    }

    fn end_module(module: Module, options: &Options) -> Result {
        let mut mix = Vec::from_iter(module.shared::<Mix>().lock().map_err(Error::new)?.clone());
        mix.sort_by_key(|&(_, counts)| Reverse(counts));
        let total: u64 = mix.iter().map(|(_, (all, _))| all).sum();
        let mut report = format!("{}: {total} instructions\n   count  share  in loops  opcode\n", module.name());
        for (opcode, (all, in_loops)) in mix.into_iter().take(options.integer("top") as usize) {
            report += &format!("{all:>8} {:>5.1}% {in_loops:>9}  {opcode}\n", 100.0 * all as f64 / total as f64);
        }
        eprint!("{report}");
        Ok(())
    }
}
