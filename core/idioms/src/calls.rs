//! Calls of C functions, in the form that LLVM gives them on each platform.

use crate::{Emitter, Result};
use mirplug_abi::*;
use mirplug_ir::{Function, refuse};

/// Whether a point is outside other calls and bundles, and no physical register that a call overwrites is live there.
pub fn can_call_at(f: &Function, at: Position) -> bool {
    if f.check_position(at).is_err() {
        return false;
    }
    let later = std::iter::successors(at.before.get(), |&inst| f.inst(inst).next.get());
    let read = later.flat_map(|inst| f.operands(inst)).filter_map(|operand| operand.reg().filter(|_| operand.is_use()));
    let successors = f.block_detail(at.block).successors.iter();
    let passed_on = successors.flat_map(|&next| &f.block_detail(next).live_ins).map(|live| live.reg);
    let is_lost =
        |reg| f.register_state(at, reg).has(RegState::LIVE) && !f.convention().is_some_and(|known| known.reserves(reg));
    let is_inside = |next| f.inst(next).opcode.is_phi() || f.inst(next).flags.has(InstFlags::BUNDLED);
    !f.is_within_call(at)
        && f.attribute("naked").is_none()
        && !at.before.get().is_some_and(is_inside)
        && !read.chain(passed_on).filter(|reg| reg.is_physical()).any(is_lost)
}

impl Emitter<'_> {
    /// Calls `callee`, which is spelled as in MIR, and gives the register with its result.
    pub fn call(&mut self, callee: &str, arguments: &[VReg]) -> Result<VReg> {
        let target = self.f.target();
        let Some(form) = target.call_form().filter(|_| self.f.layout().pointer_size(0).bits == 64) else {
            return refuse(format_args!(
                "no call is known for `{}`; build one from its opcodes",
                target.triple.as_str()
            ));
        };
        let most = form.arguments.len();
        if !self.stage.has(Stage::SSA) || arguments.len() > most || !can_call_at(self.f, self.at) {
            return refuse(format_args!("a call needs the ssa stage, at most {most} arguments, and `can_call_at`"));
        }
        let [open, call, close] = form.opcodes.map(|number| target.opcode_from_llvm(number));
        let bracket = |opcode| {
            let amounts = [form.stack_bytes.into()].into_iter().chain(std::iter::repeat(0));
            amounts.take(target.opcode_info(opcode).operand_count.into()).map(Operand::imm).collect::<Vec<_>>()
        };
        // AArch64's own class has the stack pointer too, which few instructions take.
        let class = crate::cpu::class(self.f, "gpr64").get().unwrap_or(form.class);
        let result = self.f.new_vreg(class, Bank::NONE, Type::NONE)?;
        let flags = Some(form.symbol_flags).filter(|it| !it.is_empty()).and_then(|it| self.f.number_target_flags(it));
        let mut operands = vec![
            Operand {
                flags: flags.unwrap_or(0),
                ..Operand::new(OperandKind::EXTERNAL_SYMBOL, self.f.intern(callee).0, 0)
            },
            Operand::new(OperandKind::REGISTER_MASK, self.f.intern(form.mask).0, 0),
            Operand::def(form.result).with_flags(RegFlags::IMPLICIT),
        ];
        self.insert(open, &bracket(open), &[])?;
        for (&argument, &reg) in arguments.iter().zip(form.arguments) {
            self.insert(Opcode::COPY, &[Operand::def(reg), Operand::read(argument)], &[])?;
            self.f.clear_kills(argument)?;
            operands.push(Operand::read(reg).with_flags(RegFlags::IMPLICIT));
        }
        self.insert(call, &operands, &[])?;
        self.insert(close, &bracket(close), &[])?;
        self.insert(Opcode::COPY, &[Operand::def(result), Operand::read(form.result)], &[]).map(|_| result)
    }
}
