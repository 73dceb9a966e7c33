//! Counts how often each basic block runs. Link the program with `runtime.c`, which prints the counts at exit.

use mirplug_sdk::prelude::*;

mirplug_sdk::export!(BlockCounters);

struct BlockCounters {
    increment: Opcode,
    load: Opcode,
    add: Opcode,
    store: Opcode,

    rip: Reg,
    scratch: RegClass,
}

impl Pass for BlockCounters {
    const INFO: PassInfo = PassInfo::new("block-counters", "Count how often each block runs")
        .archs("x86_64")
        .stage(Stage::POST_RA)
        .adds_globals();

    fn new(target: &Target, _: &Options) -> Result<Self> {
        Ok(Self {
            increment: target.opcode("INC64m")?,
            load: target.opcode("MOV64rm")?,
            add: target.opcode("LEA64r")?,
            store: target.opcode("MOV64mr")?,

            rip: target.register("rip")?,
            scratch: target.class("gr64_nosp")?,
        })
    }

    fn run(&self, f: &mut Function) -> Result {
        if f.attribute("naked").is_some() {
            return Ok(());
        }
        let blocks: Vec<Block> = f.blocks().collect();
        let (name, record) = (format!("{}.name", f.name()), format!("{}.counts", f.name()));
        f.module().add_global(&Global::new(&name, Linkage::PRIVATE).constant().bytes(f.name()).zeros(1))?;
        // This is `struct record` of runtime.c.
        let fields = Global::new(&record, Linkage::PRIVATE).pointer(&name).integer(8, blocks.len() as u64);
        f.module().add_global(&fields.zeros(8 * blocks.len() as u64).section("block_counts").align(8))?;

        let record = f.global(&record, "");
        for (block, offset) in blocks.into_iter().zip((16..).step_by(8)) {
            let counter = address(self.rip, Operand { value: offset, ..record });
            let at = f.first_point(block);
            if f.flags_are_dead(at) {
                f.insert(at, Draft::new(self.increment).operands(counter))?;
            } else if let Some(reg) = f.scratch_register(at, self.scratch, &[]) {
                let mut build = Builder::new(f, at);
                build.add(Draft::new(self.load).def(reg).operands(counter))?;
                build.add(Draft::new(self.add).def(reg).operands(address(reg, Operand::imm(1))))?;
                build.add(Draft::new(self.store).operands(counter).read(reg))?;
            } else {
                count("blocks left uncounted, for want of a register", 1);
            }
        }
        Ok(())
    }
}

/// x86's five parts of an address: base, scale, index, displacement and segment.
fn address(base: Reg, displacement: Operand) -> [Operand; 5] {
    [Operand::read(base), Operand::imm(1), Operand::read(Reg::NONE), displacement, Operand::read(Reg::NONE)]
}
