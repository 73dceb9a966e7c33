//! Lifts loads into VGPRs towards the start of their blocks, to hide their latency, as far as that costs no wave.
//! Run it at `post-sched`.

use mirplug_sdk::prelude::*;

mirplug_sdk::export!(HoistLoads);

struct HoistLoads {
    vgpr: RegClass,
    slack: u32,
}

impl Pass for HoistLoads {
    const INFO: PassInfo = PassInfo::new("hoist-loads", "Lift loads as far as occupancy allows")
        .archs("amdgcn")
        .stage(Stage::PRE_RA)
        .asks_llvm()
        .options(&[PassOption::integer("slack", 8, "VGPRs to leave for the gaps that allocation makes")]);

    fn new(target: &Target, options: &Options) -> Result<Self> {
        Ok(Self { vgpr: target.class("vgpr_32")?, slack: options.integer("slack").clamp(0, 256) as u32 })
    }

    fn run(&self, f: &mut Function) -> Result {
        let (target, mut pressure) = (f.target(), f.pressure(self.vgpr));
        let peak = pressure.iter().copied().max().unwrap_or(0);
        let most = (peak..=256).take_while(|&vgprs| f.occupancy(vgprs) == f.occupancy(peak)).last().unwrap_or(0);
        // So near the edge, any change may cost the wave.
        let Some(limit) = most.checked_sub(self.slack).filter(|&limit| peak <= limit) else { return Ok(()) };

        for block in f.blocks().collect::<Vec<_>>() {
            let loads = f.insts(block).filter(|inst| inst.has(Properties::MAY_LOAD) && !inst.has_effects());
            let loads = loads.filter_map(|load| Some((load.id(), f.class(load.results().first()?.vreg()?))));
            let loads: Vec<_> = loads.filter(|&(_, class)| target.shares_registers(class, self.vgpr)).collect();
            let edges = if loads.is_empty() { Vec::new() } else { f.dependences(block)? };
            let mut previous = None;
            for (load, class) in loads {
                let needed: Vec<_> = edges.iter().filter(|edge| edge.to == load).map(|edge| edge.from).collect();
                let width = target.class_bits(class).div_ceil(32);
                // Loads keep their order, in which the hardware counts them off.
                let can_pass = |inst: &Inst| {
                    !needed.contains(inst) && previous != Some(*inst) && pressure[inst.index()] + width <= limit
                };
                let earlier = std::iter::successors(f.inst(load).prev(), |inst| inst.prev());
                let earlier = earlier.filter(|inst| !inst.opcode().is_debug());
                let passed: Vec<Inst> = earlier.map(InstRef::id).take_while(can_pass).collect();
                if let Some(&first) = passed.last() {
                    passed.iter().for_each(|inst| pressure[inst.index()] += width);
                    pressure[load.index()] = pressure[first.index()];
                    f.relocate(load, At::Before(first))?;
                    count("loads lifted", 1);
                }
                previous = Some(load);
            }
        }
        Ok(())
    }
}
