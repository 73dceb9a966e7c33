//! The little that is known of each CPU: its registers' shapes, and the opcodes that only copy, add a constant or test
//! the opposite of another. All else is uninterpreted.

use mirplug_abi::*;
use mirplug_ir::Function;
use mirplug_target::Subtarget;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Isa {
    X86,
    AArch64,
    Riscv,
}

/// What an instruction does, by the places of its operands.
pub(super) enum Meaning {
    /// Its result is its one input, or zero if it has none.
    Move,
    /// Its first result is its first input plus this.
    Add(i64),
    /// Its first result is its address.
    Address,
    /// It moves whole registers to or from memory, as they are.
    Transfer,
    /// The same through the stack pointer, which moves by this much.
    Stack(i64),
}

pub(super) fn register(target: &Subtarget, name: &str) -> Reg {
    Reg(target.find(Namespace::REGISTER, name).unwrap_or_default())
}

impl Isa {
    pub fn of(f: &Function) -> Option<Self> {
        match f.target().arch.as_str() {
            _ if f.layout().pointer_size(0).bits != 64 || f.layout().is_big_endian => None,
            "x86_64" => Some(Self::X86),
            "aarch64" => Some(Self::AArch64),
            "riscv64" => Some(Self::Riscv),
            _ => None,
        }
    }

    pub fn pick<T>(self, choices: [T; 3]) -> T {
        choices.into_iter().nth(self as usize).expect("there is one for each")
    }

    /// The classes of whole registers, the general ones first.
    pub fn whole_classes(self) -> &'static [&'static str] {
        self.pick([&["gr64", "vr512"], &["gpr64all", "fpr128"], &["gpr", "fpr64", "vr"]])
    }

    /// The stack pointer, the frame pointer, the link register and the one that always reads as zero.
    pub fn special_registers(self) -> [&'static str; 4] {
        self.pick([["rsp", "rbp", "", ""], ["sp", "fp", "lr", "xzr"], ["x2", "x8", "x1", "x0"]])
    }

    /// The bytes that a call pushes.
    pub fn call_bytes(self) -> i64 {
        self.pick([8, 0, 0])
    }

    /// Whether writing so many bytes of a register clears the rest.
    pub fn clears_rest(self, is_general: bool, bytes: usize) -> bool {
        self.pick([is_general && bytes == 4, true, false])
    }

    pub fn meaning(self, f: &Function, inst: Inst, is_zero: impl Fn(Operand) -> bool) -> Option<Meaning> {
        let (operands, info) = (f.operands(inst), f.opcode_info(inst));
        let number = |index: usize| operands.get(index)?.as_imm();
        Some(match (self, f.name_of(Namespace::OPCODE, f.inst(inst).opcode.0)) {
            (Self::X86, "ADD64ri8" | "ADD64ri32") | (Self::Riscv, "ADDI") => Meaning::Add(number(2)?),
            (Self::X86, "SUB64ri8" | "SUB64ri32") => Meaning::Add(number(2)?.wrapping_neg()),
            (Self::X86, "LEA64r") => Meaning::Address,
            (Self::X86, "MOV64mr" | "MOV64rm") | (Self::Riscv, "SD" | "LD") => Meaning::Transfer,
            (Self::X86, "PUSH64r" | "PUSH64i8" | "PUSH64i32" | "PUSH64rmm" | "PUSHF64") => Meaning::Stack(-8),
            (Self::X86, "POP64r" | "POPF64") => Meaning::Stack(8),
            (Self::X86, _) if info.properties.has(Properties::MOVE_REGISTER) && info.operand_count == 2 => {
                Meaning::Move
            }
            (Self::AArch64, "ADDXri") => Meaning::Add(number(2)?.wrapping_shl(number(3)? as u32)),
            (Self::AArch64, "SUBXri") => Meaning::Add(number(2)?.wrapping_shl(number(3)? as u32).wrapping_neg()),
            (Self::AArch64, "ORRXrs" | "ORRWrs") if is_zero(operands[1]) && number(3) == Some(0) => Meaning::Move,
            (Self::AArch64, "STRXui" | "LDRXui" | "STRXpre" | "LDRXpost") => Meaning::Transfer,
            (Self::AArch64, "STPXi" | "LDPXi" | "STPXpre" | "LDPXpost") => Meaning::Transfer,
            _ => return None,
        })
    }

    /// Rewrites a branch as its opposite, if that is the one of the two that stands for both, and says whether it has.
    pub fn normalize_branch(self, target: &Subtarget, opcode: &mut Opcode, code: Option<&mut i64>) -> bool {
        const OPPOSITES: [(&str, &str); 7] = [
            ("CBNZW", "CBZW"),
            ("CBNZX", "CBZX"),
            ("TBNZW", "TBZW"),
            ("TBNZX", "TBZX"),
            ("BNE", "BEQ"),
            ("BGE", "BLT"),
            ("BGEU", "BLTU"),
        ];
        let name = target.name(Namespace::OPCODE, opcode.0).unwrap_or_default();
        let opposite =
            OPPOSITES.iter().find(|(own, _)| *own == name).and_then(|(_, it)| target.find(Namespace::OPCODE, it));
        match (name, code) {
            // Neighbouring codes are opposites, but for AArch64's last two, which both mean always.
            ("JCC_1", Some(code @ 0..16)) | ("Bcc", Some(code @ 0..14)) => std::mem::replace(code, *code & !1) & 1 == 1,
            _ => opposite.map(|other| *opcode = Opcode(other)).is_some(),
        }
    }
}
