//! Copies and constants.

use crate::cpu::{is_in, register};
use crate::{Emitter, Result};
use mirplug_abi::*;
use mirplug_ir::refuse;

const DEF: fn(Reg) -> Operand = |reg| Operand::def(reg);
const READ: fn(Reg) -> Operand = |reg| Operand::read(reg);
const IMM: fn(i64) -> Operand = Operand::imm;

impl Emitter<'_> {
    /// Copies a register. False if both are physical and only LLVM knows how.
    pub fn copy(&mut self, to: Reg, from: Reg) -> Result<bool> {
        let (f, pair) = (&*self.f, [DEF(to), READ(from)]);
        let are_in = |class| is_in(f, to, class) && is_in(f, from, class);
        let through = |zero| [DEF(to), READ(register(f, zero)), READ(from), IMM(0)];
        match f.target().arch.as_str() {
            _ if !self.is_allocated() => self.insert(Opcode::COPY, &pair, &[]),
            "x86_64" if are_in("gr64") => self.emit("MOV64rr", &pair),
            "x86_64" if are_in("gr32") => self.emit("MOV32rr", &pair),
            "aarch64" if are_in("gpr64") => self.emit("ORRXrs", &through("xzr")),
            "aarch64" if are_in("gpr32") => self.emit("ORRWrs", &through("wzr")),
            "aarch64" if are_in("gpr64sp") => self.emit("ADDXri", &[DEF(to), READ(from), IMM(0), IMM(0)]),
            "riscv64" | "riscv32" if are_in("gpr") => self.emit("ADDI", &[DEF(to), READ(from), IMM(0)]),
            _ => return Ok(false),
        }
        .map(|_| true)
    }

    /// Puts a number in a general register, which it must fit as a signed or an unsigned one.
    pub fn constant(&mut self, to: Reg, value: i64) -> Result {
        let f = &*self.f;
        let ty = to.as_virtual().and_then(|vreg| f.vregs().get(vreg.index())).map_or(Type::NONE, |record| record.ty);
        let (arch, is_virtual) = (f.target().arch.as_str(), to.as_virtual().is_some());
        // With no opcode, it takes several instructions.
        let choices: &[(&str, u32, &str)] = match arch {
            _ if ty.kind == TypeKind::SCALAR && !ty.is_vector() && (1..=64).contains(&ty.size) => {
                let value = Operand::integer(ty.size, narrowed(value, ty.size)?);
                return self.insert(Opcode::G_CONSTANT, &[DEF(to), value], &[]).map(drop);
            }
            "x86_64" if i32::try_from(value).is_ok() && is_in(f, to, "gr64") => &[("gr64", 64, "MOV64ri32")],
            "x86_64" => {
                &[("gr64", 64, "MOV64ri"), ("gr32", 32, "MOV32ri"), ("gr16", 16, "MOV16ri"), ("gr8", 8, "MOV8ri")]
            }
            "aarch64" => &[("gpr64", 64, ""), ("gpr32", 32, "")],
            "riscv64" => &[("gpr", 64, "")],
            "amdgcn" => &[
                ("sreg_32", 32, "S_MOV_B32"),
                ("vgpr_32", 32, "V_MOV_B32_e32"),
                ("sreg_64", 64, "S_MOV_B64_IMM_PSEUDO"),
                ("vreg_64", 64, "V_MOV_B64_PSEUDO"),
            ][..if is_virtual { 4 } else { 2 }],
            _ => &[],
        };
        let Some(&(_, bits, opcode)) = choices.iter().find(|(class, ..)| is_in(f, to, class)) else {
            return refuse("only a general register can be given a constant; load any other from the constant pool");
        };
        let value = narrowed(value, bits)?;
        match arch {
            "aarch64" => self.in_halfwords(to, value, bits),
            "riscv64" => self.in_twelves(to, value),
            _ => self.emit(opcode, &[DEF(to), IMM(value)]).map(drop),
        }
    }

    /// Starts from all zeros or all ones, whichever leaves fewer parts to set.
    fn in_halfwords(&mut self, to: Reg, value: i64, bits: u32) -> Result {
        let parts = || (0..i64::from(bits)).step_by(16).map(|shift| (shift, value >> shift & 0xFFFF));
        let count = |wanted| parts().filter(|&(_, part)| part == wanted).count();
        let (fill, start) = if count(0xFFFF) > count(0) { (0xFFFF, "MOVN") } else { (0, "MOVZ") };
        let (size, mut left) =
            (if bits == 64 { "Xi" } else { "Wi" }, parts().filter(|&(_, part)| part != fill).peekable());
        let (shift, first) = left.next().unwrap_or((0, fill));
        let mut so_far = if left.peek().is_some() { self.step_towards(to)? } else { to };
        self.emit(&format!("{start}{size}"), &[DEF(so_far), IMM(first ^ fill), IMM(shift)])?;
        while let Some((shift, part)) = left.next() {
            let next = if left.peek().is_some() && self.f.is_ssa() { self.step_towards(to)? } else { to };
            // Out of SSA form, tied operands are one register.
            if next != so_far && !self.f.is_ssa() {
                self.copy(next, std::mem::replace(&mut so_far, next))?;
            }
            self.emit(&format!("MOVK{size}"), &[DEF(next), READ(so_far), IMM(part), IMM(shift)])?;
            so_far = next;
        }
        Ok(())
    }

    /// Adds the low twelve bits to what is left, which is a shorter number shifted up.
    fn in_twelves(&mut self, to: Reg, value: i64) -> Result {
        let low = value << 52 >> 52;
        let high = value.wrapping_sub(low);
        if high == 0 {
            return self.emit("ADDI", &[DEF(to), READ(register(self.f, "x0")), IMM(low)]).map(drop);
        }
        let upper = if low == 0 { to } else { self.step_towards(to)? };
        if i32::try_from(high).is_ok() {
            self.emit("LUI", &[DEF(upper), IMM(high >> 12 & 0xFFFFF)])?;
        } else {
            let (shorter, shift) = (self.step_towards(to)?, high.trailing_zeros());
            self.in_twelves(shorter, high >> shift)?;
            self.emit("SLLI", &[DEF(upper), READ(shorter), IMM(shift.into())])?;
        }
        if low == 0 { Ok(()) } else { self.emit("ADDI", &[DEF(to), READ(upper), IMM(low)]).map(drop) }
    }
}

/// With its sign extended, as LLVM keeps immediates.
fn narrowed(value: i64, bits: u32) -> Result<i64> {
    let signed = value << (64 - bits) >> (64 - bits);
    if signed == value || value >> bits == 0 {
        Ok(signed)
    } else {
        refuse(format_args!("{value} does not fit in {bits} bits"))
    }
}
