//! Keeps `return address ^ cookie` in the frame, and traps at an exit if that no longer holds. Run it at `pre-emit`.
//! The return address itself stays as it is, so backtraces do too.

use mirplug_sdk::{Address, prelude::*};

mirplug_sdk::export!(ReturnGuard);

const SLOT: &str = "return-guard.slot";
/// It is weak, so that a program can define its own, and fill that at random before any guarded function starts.
const COOKIE: &str = "__return_guard_cookie";

struct ReturnGuard;

impl Pass for ReturnGuard {
    const INFO: PassInfo = PassInfo::new("return-guard", "Check the return address against a cookie at every exit")
        .archs("x86_64,aarch64,riscv64")
        .stage(Stage::POST_RA)
        .adds_globals()
        .prepares();

    fn new(_: &Target, _: &Options) -> Result<Self> {
        Ok(Self)
    }

    fn prepare(&self, f: &mut Function) -> Result {
        let Some(entry) = f.entry().filter(|_| !f.exits().is_empty() && f.attribute("naked").is_none()) else {
            return Ok(());
        };
        f.module()
            .add_global(&Global::new(COOKIE, Linkage::WEAK).hidden().align(8).integer(8, 0x9E6C_63D0_676A_9A99))?;
        // A read in the first block keeps shrink-wrapping from letting some path go without the frame.
        let (slot, (at, [unused])) = (f.new_stack_slot(8, 8)?, f.borrow_registers(At::End(entry), &[])?);
        f.insert_load(at, unused, Address::of(slot))?;
        f.set_slot_note(SLOT, slot)
    }

    fn run(&self, f: &mut Function) -> Result {
        let Some(slot) = f.slot_note(SLOT) else { return Ok(()) };
        let (target, exits) = (f.target(), f.epilogue_starts());
        let (at, [guard, _]) = sign(f, f.prologue_end())?;
        f.insert_store(at, guard, f.stack_address(at, slot)?)?;
        for exit in exits {
            let (at, [guard, kept]) = sign(f, exit)?;
            f.insert_load(at, kept, f.stack_address(at, slot)?)?;
            let difference = f.insert(at, xor(target, guard, kept)?)?;
            let (check, intact) = (f.inst(difference).block(), f.split_block(At::After(difference))?);
            let (broken, to) = (f.new_block(check)?, Operand::block(intact));
            let (skip, trap) = match target.arch() {
                "x86_64" => (target.draft("JCC_1")?.operand(to).imm(4), target.draft("TRAP")?),
                "aarch64" => (target.draft("CBZX")?.read(guard).operand(to), target.draft("BRK")?.imm(1)),
                _ => {
                    (target.draft("BEQ")?.read(guard).read(target.register("x0")?).operand(to), target.draft("UNIMP")?)
                }
            };
            f.insert(At::End(check), skip)?;
            f.insert(At::End(broken), trap)?;
            f.add_edge(check, broken, 0.0)?;
            count("exits guarded", 1);
        }
        Ok(())
    }
}

/// Gives a point at which the first of two scratch registers holds `return address ^ cookie`.
fn sign(f: &mut Function, at: At) -> Result<(At, [Reg; 2])> {
    let (at, [guard, cookie]) = f.borrow_registers(at, &[])?;
    let (at, global) = (f.borrow_flags(at, &[guard, cookie])?, f.global(COOKIE, ""));
    f.insert_fetch(at, guard, f.return_address(at)?)?;
    f.insert_load(at, cookie, Address::of(global))?;
    f.insert(at, xor(f.target(), guard, cookie)?).map(|_| (at, [guard, cookie]))
}

fn xor(target: Target, to: Reg, with: Reg) -> Result<Draft> {
    match target.arch() {
        "aarch64" => Ok(target.draft("EORXrs")?.def(to).read(to).read(with).imm(0)),
        arch => Ok(target.draft(if arch == "x86_64" { "XOR64rr" } else { "XOR" })?.def(to).read(to).read(with)),
    }
}
