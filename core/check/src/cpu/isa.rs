//! The little that is known of each instruction set: its registers' shapes, and the opcodes that only copy, add a constant or a symbol, or test
//! the opposite of another. All else is uninterpreted.

use mirplug_abi::*;
use mirplug_ir::Function;
use mirplug_target::Subtarget;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cpu {
    X86,
    AArch64,
    Riscv,
}

impl Cpu {
    pub fn pick<T>(self, choices: [T; 3]) -> T {
        choices.into_iter().nth(self as usize).expect("there is one for each")
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Isa {
    Cpu(Cpu),
    /// Nothing runs it, so only a proof can be had.
    Amdgcn,
}

/// What an instruction does, by the places of its operands.
pub(super) enum Meaning {
    /// Its result is its one input, or zero if it has none.
    Move,
    /// Its first result is its first input plus this.
    Add(i64),
    /// Its result is the sum of its two inputs.
    Sum,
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
            "x86_64" => Some(Self::Cpu(Cpu::X86)),
            "aarch64" => Some(Self::Cpu(Cpu::AArch64)),
            "riscv64" => Some(Self::Cpu(Cpu::Riscv)),
            "amdgcn" => Some(Self::Amdgcn),
            _ => None,
        }
    }

    /// The last is amdgcn's.
    fn pick<T>(self, [x86, aarch64, riscv, amdgcn]: [T; 4]) -> T {
        if let Self::Cpu(cpu) = self { cpu.pick([x86, aarch64, riscv]) } else { amdgcn }
    }

    /// The bytes of a general register.
    pub fn word_bytes(self) -> usize {
        self.pick([8, 8, 8, super::lanes::WORD])
    }

    /// The classes of whole registers, the general ones first.
    pub fn whole_classes(self) -> &'static [&'static str] {
        self.pick([
            &["gr64", "vr512"],
            &["gpr64all", "fpr128"],
            &["gpr", "fpr64", "vr"],
            &["sreg_32", "vgpr_32", "agpr_32"],
        ])
    }

    /// The stack pointer, the frame pointer, the link register and the one that always reads as zero.
    pub fn special_registers(self) -> [&'static str; 4] {
        self.pick([
            ["rsp", "rbp", "", ""],
            ["sp", "fp", "lr", "xzr"],
            ["x2", "x8", "x1", "x0"],
            ["sgpr32", "", "", "sgpr_null"],
        ])
    }

    /// The bytes that a call pushes.
    pub fn call_bytes(self) -> i64 {
        self.pick([8, 0, 0, 0])
    }

    /// Whether writing so many bytes of a register clears the rest.
    pub fn clears_rest(self, is_general: bool, bytes: usize) -> bool {
        self.pick([is_general && bytes == 4, true, false, false])
    }

    pub fn meaning(self, f: &Function, inst: Inst, is_zero: impl Fn(Operand) -> bool) -> Option<Meaning> {
        let (operands, info) = (f.operands(inst), f.opcode_info(inst));
        let number = |index: usize| operands.get(index)?.as_imm();
        let is_symbol = |index: usize| operands.get(index).is_some_and(|it| !it.is_reg() && it.as_imm().is_none());
        let is_part =
            |index: usize| is_symbol(index) && f.target_flags(operands[index]).is_some_and(|it| !it.is_empty());
        Some(match (self, f.name_of(Namespace::OPCODE, f.inst(inst).opcode.0)) {
            (Self::Cpu(Cpu::X86), "MOV32ri" | "MOV32ri64" | "MOV64ri" | "MOV64ri32") if is_symbol(1) && !is_part(1) => {
                Meaning::Move
            }
            (Self::Cpu(Cpu::AArch64), "ADRP") | (Self::Cpu(Cpu::Riscv), "LUI") if is_part(1) => Meaning::Move,
            (Self::Cpu(Cpu::AArch64), "MOVaddr" | "MOVaddrCP" | "MOVaddrJT")
            | (Self::Cpu(Cpu::Riscv), "PseudoMovAddr")
                if is_part(1) && is_part(2) =>
            {
                Meaning::Sum
            }
            (Self::Cpu(Cpu::AArch64), "ADDXri") if is_part(2) && number(3) == Some(0) => Meaning::Sum,
            (Self::Cpu(Cpu::Riscv), "ADDI") if is_part(2) && !is_zero(operands[1]) => Meaning::Sum,
            (Self::Cpu(Cpu::X86), "ADD64ri8" | "ADD64ri32") | (Self::Cpu(Cpu::Riscv), "ADDI") => {
                Meaning::Add(number(2)?)
            }
            (Self::Cpu(Cpu::X86), "SUB64ri8" | "SUB64ri32") => Meaning::Add(number(2)?.wrapping_neg()),
            (Self::Cpu(Cpu::X86), "LEA64r") => Meaning::Address,
            (Self::Cpu(Cpu::X86), "MOV64mr" | "MOV64rm") | (Self::Cpu(Cpu::Riscv), "SD" | "LD") => Meaning::Transfer,
            (Self::Cpu(Cpu::X86), "PUSH64r" | "PUSH64i8" | "PUSH64i32" | "PUSH64rmm" | "PUSHF64") => Meaning::Stack(-8),
            (Self::Cpu(Cpu::X86), "POP64r" | "POPF64") => Meaning::Stack(8),
            (Self::Cpu(Cpu::X86), _) if info.properties.has(Properties::MOVE_REGISTER) && info.operand_count == 2 => {
                Meaning::Move
            }
            // Frame lowering takes no notice of the shift.
            (Self::Cpu(Cpu::AArch64), "ADDXri") if operands[1].is_frame_index() && number(3) != Some(0) => return None,
            (Self::Cpu(Cpu::AArch64), "ADDXri") => Meaning::Add(number(2)?.wrapping_shl(number(3)? as u32)),
            (Self::Cpu(Cpu::AArch64), "SUBXri") => {
                Meaning::Add(number(2)?.wrapping_shl(number(3)? as u32).wrapping_neg())
            }
            (Self::Cpu(Cpu::AArch64), "ORRXrs" | "ORRWrs") if is_zero(operands[1]) && number(3) == Some(0) => {
                Meaning::Move
            }
            (Self::Cpu(Cpu::AArch64), "STRXui" | "LDRXui" | "STRXpre" | "LDRXpost") => Meaning::Transfer,
            (Self::Cpu(Cpu::AArch64), "STPXi" | "LDPXi" | "STPXpre" | "LDPXpost") => Meaning::Transfer,
            (Self::Amdgcn, "S_MOV_B32" | "S_MOV_B64" | "V_MOV_B32_e32")
                if operands[1].is_reg() && !is_zero(operands[1]) =>
            {
                Meaning::Move
            }
            _ => return None,
        })
    }

    /// Rewrites a branch as its opposite, if that is the one of the two that stands for both, and says whether it has.
    pub fn normalize_branch(self, target: &Subtarget, opcode: &mut Opcode, code: Option<&mut i64>) -> bool {
        const OPPOSITES: [(&str, &str); 10] = [
            ("S_CBRANCH_SCC0", "S_CBRANCH_SCC1"),
            ("S_CBRANCH_VCCNZ", "S_CBRANCH_VCCZ"),
            ("S_CBRANCH_EXECNZ", "S_CBRANCH_EXECZ"),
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
