//! Clears the top 16 bits of each store's address, in a reserved register. Run it at `last`. x86's pushes and calls
//! have no address, and write next to the stack pointer.

use mirplug_sdk::{Address, AddressFlags, MemoryFlags, log, prelude::*};

mirplug_sdk::export!(MaskStores);

struct MaskStores {
    reserved: Reg,
    /// These mask that register, and leave the flags alone.
    mask: Vec<Draft>,
}

impl Pass for MaskStores {
    const INFO: PassInfo = PassInfo::new("mask-stores", "Mask the address of every store")
        .archs("x86_64,aarch64,riscv64")
        .stage(Stage::POST_RA)
        .asks_llvm()
        .prepares();

    fn new(target: &Target, _: &Options) -> Result<Self> {
        let reserved = target
            .register("r11")
            .or_else(|_| target.register(if target.arch() == "riscv64" { "x31" } else { "x14" }))?;
        let op = |name| target.draft(name).map(|draft| draft.def(reserved).read(reserved));
        let mask = match target.arch() {
            "x86_64" => {
                vec![op("BSWAP64r")?, target.draft("MOV16ri")?.def(target.register("r11w")?).imm(0), op("BSWAP64r")?]
            }
            "aarch64" => vec![op("ANDXri")?.imm(1 << 12 | 47)],
            _ => vec![op("SLLI")?.imm(16), op("SRLI")?.imm(16)],
        };
        Ok(Self { reserved, mask })
    }

    fn prepare(&self, f: &mut Function) -> Result {
        f.reserve_register(self.reserved)
    }

    fn run(&self, f: &mut Function) -> Result {
        let stores = f.all_insts().filter(|inst| inst.has(Properties::MAY_STORE) && !inst.has(Properties::CALL));
        for store in stores.map(InstRef::id).collect::<Vec<_>>() {
            let (target, inst, at) = (f.target(), f.inst(store), At::Before(store));
            let Some(address) = inst.address() else {
                let is_push = inst.operands().iter().any(|it| it.is_def() && it.reg() == target.register("rsp").ok());
                if inst.is_inline_asm() {
                    log::warn!("inline assembly stores to an address that is not masked: {inst}");
                } else if !is_push && inst.accesses().iter().any(|access| access.flags.has(MemoryFlags::STORE)) {
                    return Err(Error::new(format_args!("this store has no one address: {inst}")));
                }
                continue;
            };
            let in_place = address.base.reg().filter(|_| address.flags.has(AddressFlags::UPDATES_BASE));
            f.insert_address(at, self.reserved, in_place.map_or(address, |base| Address::new(base, 0)))?;
            self.mask.iter().try_for_each(|step| f.insert(at, step.clone()).map(drop))?;
            match in_place {
                Some(base) => f.insert_copy(at, base, self.reserved)?,
                // An instruction that names `$ah` cannot name `$r11`, so `$rsi` changes places with that for a moment.
                None if target.opcode("MOV8mr_NOREX").ok() == Some(f.inst(store).opcode()) => {
                    let both = [target.register("rsi")?, self.reserved];
                    let inputs = both.map(|reg| Operand::read(reg).with_flags(RegFlags::UNDEF));
                    let swap = target.draft("XCHG64rr")?.def(both[0]).def(both[1]).operands(inputs);
                    [at, At::After(store)].into_iter().try_for_each(|at| f.insert(at, swap.clone()).map(drop))?;
                    f.set_address(store, Address::new(both[0], 0))?;
                }
                None => f.set_address(store, Address::new(self.reserved, 0))?,
            }
            count("stores masked", 1);
        }
        Ok(())
    }
}
