//! Lifts loads into VGPRs towards the start of their blocks, to hide their latency, as far as that costs no wave.
//! Run it at `post-sched`.

use mirplug_sdk::{ClassTrait, prelude::*};
use std::collections::HashSet;

mirplug_sdk::export!(HoistLoads);

struct HoistLoads {
    vgpr: RegClass,
    has_vgprs: ClassTrait,
    slack: u32,
}

impl Pass for HoistLoads {
    const INFO: PassInfo = PassInfo::new("hoist-loads", "Lift loads as far as occupancy allows")
        .archs("amdgcn")
        .stage(Stage::PRE_RA)
        .asks_llvm()
        .options(&[PassOption::integer("slack", 8, "VGPRs to leave for the gaps that allocation makes")]);

    fn new(target: &Target, options: &Options) -> Result<Self> {
        let slack = options.integer("slack").clamp(0, 256) as u32;
        Ok(Self { vgpr: target.class("vgpr_32")?, has_vgprs: target.class_trait("VGPR")?, slack })
    }

    fn run(&self, f: &mut Function) -> Result {
        let mut pressure = f.pressure(self.vgpr);
        let peak = pressure.iter().copied().max().unwrap_or(0);
        let most = (peak..=256).take_while(|&vgprs| f.occupancy(vgprs) == f.occupancy(peak)).last().unwrap_or(0);
        // So near the edge, any change may cost the wave.
        let Some(limit) = most.checked_sub(self.slack).filter(|&limit| peak <= limit) else { return Ok(()) };

        let (target, has_vgprs) = (f.target(), self.has_vgprs);
        let vgprs = |inst: InstRef| -> u32 {
            let classes = inst.results().iter().filter_map(|result| Some(inst.function().class(result.vreg()?)));
            classes.filter(|&it| target.class_has(it, has_vgprs)).map(|it| target.class_bits(it).div_ceil(32)).sum()
        };

        for block in f.blocks().collect::<Vec<_>>() {
            let is_load = |inst: &InstRef| inst.has(Properties::MAY_LOAD) && !inst.has_effects();
            let loads = f.insts(block).filter(|inst| is_load(inst) && vgprs(*inst) != 0);
            let loads: Vec<Inst> = loads.map(InstRef::id).collect();
            let edges = if loads.is_empty() { Vec::new() } else { f.dependences(block)? };
            let needs = |inst| edges.iter().filter(move |edge| edge.to == inst).map(|edge| edge.from);
            for &load in &loads {
                // The arithmetic that makes its address goes along.
                let (mut moving, mut needed) = (vec![load], HashSet::<Inst>::from_iter(needs(load)));
                let (mut width, mut passed, mut goal) = (vgprs(f.inst(load)), Vec::new(), None);
                let earlier = std::iter::successors(f.inst(load).prev(), |inst| inst.prev());
                // Loads keep their order, in which the hardware counts them off.
                for inst in earlier.filter(|inst| !inst.opcode().is_debug()).take_while(|inst| !is_load(inst)) {
                    let is_needed = needed.contains(&inst.id());
                    if pressure[inst.id().index()] + width > limit || (is_needed && inst.has_effects()) {
                        break;
                    } else if is_needed {
                        width += vgprs(inst);
                        moving.push(inst.id());
                        needed.extend(needs(inst.id()));
                    } else {
                        passed.push((inst.id(), width));
                        goal = Some((inst.id(), moving.len()));
                    }
                }
                let Some((first, length)) = goal else { continue };
                passed.iter().for_each(|&(inst, width)| pressure[inst.index()] += width);
                for &inst in moving[..length].iter().rev() {
                    pressure[inst.index()] = pressure[first.index()];
                    f.relocate(inst, At::Before(first))?;
                }
                count("loads lifted", 1);
            }
        }
        Ok(())
    }
}
