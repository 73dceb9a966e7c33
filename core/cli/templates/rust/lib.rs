//! A peephole for x86-64. `mirplug target INC32r` shows an opcode's operands.

use mirplug_sdk::prelude::*;

mirplug_sdk::export!(Peephole);

struct Peephole {
    inc: Opcode,
    add: Opcode,
}

impl Pass for Peephole {
    const INFO: PassInfo = PassInfo::new("@NAME@", "Write INC as ADD, which does not wait for the old flags")
        .archs("x86_64")
        .stage(Stage::POST_RA);

    fn new(target: &Target, _: &Options) -> Result<Self> {
        Ok(Self { inc: target.opcode("INC32r")?, add: target.opcode("ADD32ri")? })
    }

    fn run(&self, f: &mut Function) -> Result {
        let mut cursor = f.cursor();
        while let Some(inst) = cursor.next() {
            if inst.opcode() == self.inc && inst.function().flags_are_dead(At::After(inst.id())) {
                // It keeps the INC's implicit operands too. They go last, whatever the order here.
                let add = Draft { opcode: self.add, ..Draft::copy_of(inst) }.imm(1);
                cursor.replace(add)?;
                count("increments rewritten", 1);
            }
        }
        Ok(())
    }
}
