//! The values that take no instruction in LLVM IR, and are written where they are used.

use mirplug_abi::{Inst, Opcode, Operand};
use mirplug_ir::Function;
use mirplug_ir::llvm_ir::{Construct, IrType};

#[inline]
fn is_scalar_constant(opcode: Opcode) -> bool {
    use Opcode as Op;
    matches!(
        opcode,
        Op::G_CONSTANT | Op::G_FCONSTANT | Op::G_IMPLICIT_DEF | Op::G_POISON | Op::G_GLOBAL_VALUE | Op::G_CONSTANT_EXPR
    )
}

#[inline]
pub(super) fn holds_constant(f: &Function, operand: Operand) -> bool {
    operand.vreg().and_then(|vreg| f.def(vreg)).is_some_and(|def| is_scalar_constant(f.inst(def).opcode))
}

#[inline(always)]
pub(super) fn is_constant(f: &Function, inst: Inst) -> bool {
    match f.inst(inst).opcode {
        Opcode::G_BUILD_VECTOR | Opcode::G_SPLAT_VECTOR => has_constant_lanes(f, inst),
        opcode => is_scalar_constant(opcode),
    }
}

fn has_constant_lanes(f: &Function, inst: Inst) -> bool {
    f.operands(inst)[1..].iter().all(|&lane| holds_constant(f, lane))
}

/// An instruction's results, and its other operands.
pub(super) fn split_results(operands: &[Operand]) -> (&[Operand], &[Operand]) {
    operands.split_at(operands.iter().take_while(|operand| operand.is_def()).count())
}

/// Whether `call` gives an aggregate that the next instruction returns as it is. Its leaves are then never taken out,
/// since nothing may come between a `musttail` call and its `ret`.
pub(super) fn is_returned_whole(f: &Function, call: Inst) -> bool {
    let ret = f.inst(call).next.get().filter(|&next| f.inst(next).opcode == Opcode::G_RETURN);
    let Some(ret) = ret.filter(|_| f.inst(call).opcode == Opcode::G_CALL) else { return false };
    let (Some((Construct::Call(called), _)), Some(&(Construct::Return(ty @ IrType::Compound(_)), _))) =
        (f.construct_of(call), f.construct_of(ret))
    else {
        return false;
    };
    let registers = |operands: &[Operand]| operands.iter().map(|operand| operand.reg()).collect::<Vec<_>>();
    called.result == ty && registers(split_results(f.operands(call)).0) == registers(&f.operands(ret)[1..])
}

/// The invoke whose result `taker` defines, if it is one that does.
pub(super) fn invoke_before(f: &Function, taker: Inst) -> Option<Inst> {
    let Some((Construct::InvokeResult(_), _)) = f.construct_of(taker) else { return None };
    let only_predecessor = |block: &_| match f.block_detail(*block).predecessors[..] {
        [only] => Some(only),
        _ => None,
    };
    // A pass may have split the edge. Unreachable blocks can go round in a circle.
    let earlier = std::iter::successors(Some(f.inst(taker).block), only_predecessor).skip(1).take(f.block_count());
    let mut invokes = earlier.filter_map(|block| f.block(block).last.get());
    invokes.find(|&last| {
        f.inst(last).opcode == Opcode::G_INVOKE && split_results(f.operands(last)).0.is_empty() && gives_value(f, last)
    })
}

fn gives_value(f: &Function, invoke: Inst) -> bool {
    !matches!(f.construct_of(invoke), Some((Construct::Call(call), _)) if call.result == IrType::Void)
}
