//! Jumps, calls and unwind directives, as each target writes them.

use crate::{At, Draft, Error, Function, InstRef, Result};
use mirplug_abi::*;

/// How an ELF target calls a C function with integer arguments in registers.
struct CallIdiom {
    arch: &'static str,
    /// The opcodes before and after the call.
    brackets: [&'static str; 2],
    call: &'static str,
    symbol_flags: &'static str,
    mask: &'static str,
    arguments: &'static [&'static str],
    result: &'static str,
    class: &'static str,
}

const CALLS: [CallIdiom; 3] = [
    CallIdiom {
        arch: "x86_64",
        brackets: ["ADJCALLSTACKDOWN64", "ADJCALLSTACKUP64"],
        call: "CALL64pcrel32",
        symbol_flags: "x86-plt",
        mask: "csr_64",
        arguments: &["rdi", "rsi", "rdx", "rcx", "r8", "r9"],
        result: "rax",
        class: "gr64",
    },
    CallIdiom {
        arch: "aarch64",
        brackets: ["ADJCALLSTACKDOWN", "ADJCALLSTACKUP"],
        call: "BL",
        symbol_flags: "",
        mask: "csr_aarch64_aapcs",
        arguments: &["x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7"],
        result: "x0",
        class: "gpr64",
    },
    CallIdiom {
        arch: "riscv64",
        brackets: ["ADJCALLSTACKDOWN", "ADJCALLSTACKUP"],
        call: "PseudoCALL",
        symbol_flags: "riscv-call",
        // It promises no floating-point register, so it holds under every float ABI.
        mask: "csr_ilp32_lp64",
        arguments: &["x10", "x11", "x12", "x13", "x14", "x15", "x16", "x17"],
        result: "x10",
        class: "gpr",
    },
];

/// What a triple has in it when its C convention is not the one in [`CALLS`].
const OTHER_CONVENTIONS: [&str; 8] = ["windows", "win32", "mingw", "cygwin", "uefi", "apple", "darwin", "x32"];

impl Function {
    /// An unconditional branch. The edge is yours to add.
    pub fn jump(&self, to: Block) -> Result<Draft> {
        let name = match self.target().arch() {
            _ if self.is_generic() => "G_BR",
            "x86_64" | "i386" => "JMP_1",
            "aarch64" => "B",
            "riscv64" | "riscv32" => "PseudoBR",
            "amdgcn" => "S_BRANCH",
            "nvptx64" | "nvptx" => "GOTO",
            arch => {
                return Err(Error::new(format_args!("the SDK knows no jump for `{arch}`; build one from its opcode")));
            }
        };
        Ok(Draft::new(self.target().opcode(name)?).operand(Operand::block(to)))
    }

    /// An unwind directive in MIR's words, such as `adjust_cfa_offset 8` or `offset $rbx, -16`.
    pub fn cfi(&mut self, directive: &str) -> Draft {
        Draft::new(Opcode::CFI_INSTRUCTION).operand(Operand::new(OperandKind::CFI, self.intern(directive.trim()).0, 0))
    }

    /// Whether [`Self::insert_call`] may be used at a point: it is outside other calls and bundles, and no physical
    /// register that a call overwrites is live there.
    pub fn can_call_at(&self, at: At) -> bool {
        let Position { block, before } = self.position(at);
        let (target, next) = (self.target(), before.get().map(|next| self.inst(next)));
        let later = || std::iter::successors(next, |inst| inst.next());
        let earlier = self.insts(block).take_while(|inst| inst.id() != before);
        let brackets = earlier.filter(|inst| target.opcode_name(inst.opcode()).starts_with("ADJCALLSTACK")).count();
        let is_in_call = self.block(block).flags.has(BlockFlags::WITHIN_CALL) != (brackets % 2 == 1);
        let read =
            later().flat_map(|inst| inst.operands()).filter_map(|operand| operand.reg().filter(|_| operand.is_use()));
        let passed_on = self.successors(block).iter().flat_map(|&successor| self.live_ins(successor));
        // Where the convention is unknown every register counts as reserved, even the one for results.
        let result =
            CALLS.iter().find(|idiom| idiom.arch == target.arch()).and_then(|idiom| target.register(idiom.result).ok());
        let knows_reserved = result.is_some_and(|result| !self.is_reserved(result));
        let is_lost = |reg| {
            let state = self.register_state(at, reg);
            state.has(RegState::LIVE) && !(knows_reserved && state.has(RegState::RESERVED))
        };
        !is_in_call
            && self.attribute("naked").is_none()
            && !next.is_some_and(|next| next.opcode().is_phi() || next.flags().has(InstFlags::BUNDLED))
            && !read.chain(passed_on).filter(|reg| reg.is_physical()).any(is_lost)
    }

    /// Calls a C function with 64-bit integers or pointers, and gives the register that holds its result.
    /// It is for the `ssa` stage on x86-64, AArch64 and RISC-V 64, with ELF.
    pub fn insert_call(&mut self, at: At, callee: &str, arguments: &[VReg]) -> Result<VReg> {
        let target = self.target();
        let is_elf = !OTHER_CONVENTIONS.iter().any(|other| target.triple().contains(other));
        let Some(idiom) = CALLS.iter().find(|idiom| idiom.arch == target.arch() && is_elf) else {
            return Err(Error::new(format_args!(
                "the SDK knows no call for `{}`; build one from its opcodes",
                target.triple()
            )));
        };
        if !self.stage().has(Stage::SSA) || arguments.len() > idiom.arguments.len() || !self.can_call_at(at) {
            let most = idiom.arguments.len();
            return Err(Error::new(format_args!(
                "a call needs the ssa stage, at most {most} arguments, and `can_call_at`"
            )));
        }
        let [open, close] = idiom.brackets.map(|name| {
            let opcode = target.opcode(name)?;
            Ok::<_, Error>(Draft::new(opcode).operands(target.operand_infos(opcode).map(|_| Operand::imm(0))))
        });
        let (returned, result) = (target.register(idiom.result)?, self.new_vreg(target.class(idiom.class)?)?);
        let mut call = Draft::new(target.opcode(idiom.call)?)
            .operand(self.external_symbol(callee, idiom.symbol_flags))
            .operand(self.register_mask(idiom.mask)?)
            .implicit_def(returned);
        let mut last = self.insert(at, open?)?;
        for (&argument, name) in arguments.iter().zip(idiom.arguments) {
            let reg = target.register(name)?;
            self.clear_kills(argument)?;
            last = self.insert(At::After(last), Draft::new(Opcode::COPY).def(reg).read(argument))?;
            call = call.implicit_read(reg);
        }
        for draft in [call, close?, Draft::new(Opcode::COPY).def(result).read(returned)] {
            last = self.insert(At::After(last), draft)?;
        }
        Ok(result)
    }

    /// The first point in a block at which code may go late in code generation: past labels, x86's landing marker for
    /// indirect branches, and the room for patches and `__fentry__`, all of which must keep their addresses.
    pub fn first_point(&self, block: Block) -> At {
        let is_marker = |inst: &InstRef| {
            matches!(inst.opcode(), Opcode::EH_LABEL | Opcode::PATCHABLE_FUNCTION_ENTER | Opcode::FENTRY_CALL)
                || self.target().opcode_name(inst.opcode()).starts_with("ENDBR")
        };
        let leading = self.insts(block).take_while(|inst| is_marker(inst) || inst.has(Properties::META));
        leading.filter(is_marker).last().map_or(At::Start(block), |marker| At::After(marker.id()))
    }

    /// Whether it still has generic instructions.
    pub(crate) fn is_generic(&self) -> bool {
        self.stage() == Stage::GENERIC
    }
}
