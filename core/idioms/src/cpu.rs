//! The CPUs that have idioms, and their registers with a fixed job.

use mirplug_abi::{Namespace, Reg, RegClass};
use mirplug_ir::{Function, refuse};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cpu {
    X86,
    AArch64,
    Riscv,
}

/// Those of one [`Cpu`].
#[derive(Clone, Copy)]
pub(crate) struct Roles {
    pub cpu: Cpu,
    pub stack_pointer: Reg,
    pub frame_pointer: Reg,
    /// On x86 the return address is always in memory, and `$rip` only stands for it.
    pub link: Reg,
    /// The registers of 64 bits that any integer instruction takes.
    pub general: RegClass,
}

impl Roles {
    pub fn of(f: &Function) -> crate::Result<Self> {
        let (cpu, names, class) = match f.target().arch.as_str() {
            _ if f.layout().pointer_size(0).bits != 64 || f.is_from_ir() => return unknown(f),
            "x86_64" => (Cpu::X86, ["rsp", "rbp", "rip"], "gr64_nosp"),
            "aarch64" => (Cpu::AArch64, ["sp", "fp", "lr"], "gpr64common"),
            "riscv64" => (Cpu::Riscv, ["x2", "x8", "x1"], "gprnox0"),
            _ => return unknown(f),
        };
        let [stack_pointer, frame_pointer, link] = names.map(|name| register(f, name));
        Ok(Self { cpu, stack_pointer, frame_pointer, link, general: self::class(f, class) })
    }

    /// The bytes that a call pushes.
    pub fn call_bytes(self) -> i64 {
        if self.cpu == Cpu::X86 { 8 } else { 0 }
    }
}

fn unknown<T>(f: &Function) -> crate::Result<T> {
    let triple = f.target().triple.as_str();
    refuse(format_args!("that is for Machine IR of x86-64, AArch64 and RISC-V 64, and not for this code of `{triple}`"))
}

/// `NONE` if the target lacks it.
pub(crate) fn register(f: &Function, name: &str) -> Reg {
    Reg(f.target().find(Namespace::REGISTER, name).unwrap_or_default())
}

/// `NONE` if the target lacks it.
pub(crate) fn class(f: &Function, name: &str) -> RegClass {
    RegClass(f.target().find(Namespace::CLASS, name).unwrap_or_default() as u16)
}

pub(crate) fn members(f: &Function, class: RegClass) -> impl Iterator<Item = Reg> + use<> {
    let target = f.target();
    (1..target.registers.len() as u32).map(Reg).filter(move |&reg| target.class_contains(class, reg))
}

/// Whether a register is in the class with this name. A virtual one counts if it could be.
pub(crate) fn is_in(f: &Function, reg: Reg, name: &str) -> bool {
    let (target, wanted) = (f.target(), class(f, name));
    match reg.as_virtual() {
        None => target.class_contains(wanted, reg),
        Some(vreg) => {
            let own = f.vregs().get(vreg.index()).map_or(RegClass::NONE, |record| record.class);
            own == wanted || members(f, own).any(|member| target.class_contains(wanted, member))
        }
    }
}
