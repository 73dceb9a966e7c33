//! Zeroes the dead scratch registers before each return, so that they leak nothing to the caller.
//! Run it at `pre-emit`, where no later pass would find the moves dead.

use mirplug_sdk::prelude::*;

mirplug_sdk::export!(ZeroScratch);

struct ZeroScratch {
    /// The 32-bit registers: on both targets, writing one clears its upper half too.
    registers: Vec<Reg>,
    /// A move of an immediate, which leaves the flags alone.
    mov: Opcode,
}

impl Pass for ZeroScratch {
    const INFO: PassInfo = PassInfo::new("zero-scratch", "Zero the dead scratch registers before each return")
        .archs("x86_64,aarch64")
        .stage(Stage::POST_RA);

    fn new(target: &Target, _: &Options) -> Result<Self> {
        let (class, mov) = if target.arch() == "x86_64" { ("gr32", "MOV32ri") } else { ("gpr32common", "MOVZWi") };
        Ok(Self { registers: target.members(target.class(class)?).collect(), mov: target.opcode(mov)? })
    }

    fn run(&self, f: &mut Function) -> Result {
        // A tail call is a return too, but it is the callee that will go back to the caller.
        let returns = f.all_insts().filter(|inst| inst.has(Properties::RETURN) && !inst.has(Properties::CALL));
        for block in returns.map(InstRef::block).collect::<Vec<_>>() {
            let free: Vec<Reg> = self.registers.iter().copied().filter(|&reg| f.is_free(At::End(block), reg)).collect();
            count("registers zeroed", free.len() as u64);
            for reg in free {
                let zeros = f.target().operand_infos(self.mov).skip(1).map(|_| Operand::imm(0));
                f.insert(At::End(block), Draft::new(self.mov).def(reg).operands(zeros))?;
            }
        }
        Ok(())
    }
}
