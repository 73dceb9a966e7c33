//! Operations that work lane by lane. All that is known of each comes from its row.

use crate::call::Call;
use mirplug_sdk::prelude::*;
use mirplug_sdk::{FloatPredicate, IntPredicate, Lanes, OperationFlags};

/// `None` if the call stands for no lane-wise operation.
pub(crate) fn on_all_lanes(b: &mut Builder, call: &Call) -> Result<Option<VReg>> {
    let (mut opcode, mut arguments, mut flags) = (call.facts.unpredicated, call.arguments.clone(), InstFlags::NONE);
    if call.facts.flags.has(OperationFlags::DIVIDES) {
        keep_from_trapping(b, call, &mut arguments)?;
    }
    // Where the flag is not known, doing without the poison is always right.
    let value_of = |flag: Operand| flag.vreg().map_or(Some(flag.value), |flag| b.f.signed_constant(flag));
    if call.facts.poisoning != Opcode::NONE && arguments.pop().and_then(value_of).is_some_and(|flag| flag != 0) {
        opcode = call.facts.poisoning;
        flags = if opcode == Opcode::G_ABS { InstFlags::NO_SIGNED_WRAP } else { flags };
    }
    match opcode {
        Opcode::NONE => return Ok(None),
        Opcode::G_INTRINSIC => {
            let callee = b.intrinsic(call.facts.unpredicated_intrinsic.as_str(), false).operands[0];
            arguments.insert(0, callee);
        }
        Opcode::G_SELECT => arguments.insert(0, Operand::read(call.mask)),
        Opcode::G_ICMP | Opcode::G_FCMP => match arguments.pop().and_then(|name| predicate(b.f, opcode, name)) {
            Some(predicate) => arguments.insert(0, predicate),
            None => return Ok(None),
        },
        // An opcode's immediates have no type.
        _ => arguments
            .iter_mut()
            .filter(|it| it.kind == OperandKind::INTEGER)
            .for_each(|it| *it = Operand::imm(it.value)),
    }
    let mut draft = call.draft(opcode, &arguments);
    draft.flags |= flags;
    let value = b.value(call.result, draft)?;
    let row = b.f.def(value).and_then(InstRef::operation);
    Ok(row.is_some_and(|row| row.lanes == Lanes::LANE_WISE).then_some(value))
}

/// An inactive lane divides by one. In one bit that is also -1, by which only zero can be divided.
fn keep_from_trapping(b: &mut Builder, call: &Call, arguments: &mut [Operand]) -> Result {
    let Some(active) = call.active_lanes(b)? else { return Ok(()) };
    for (index, filler) in [(1, 1)].into_iter().chain((call.result.size == 1).then_some((0, 0))) {
        let filler = b.constant(call.result, filler)?;
        arguments[index] = Operand::read(b.select(active, call.register(index), filler)?);
    }
    Ok(())
}

/// The predicate that a metadata string such as `!"slt"` names.
fn predicate(f: &Function, opcode: Opcode, metadata: Operand) -> Option<Operand> {
    let name = f.text(metadata.name()?).split('"').nth(1)?;
    Some(match opcode {
        Opcode::G_ICMP => Operand::new(OperandKind::INT_PREDICATE, 0, IntPredicate::named(name)?.0.into()),
        _ => Operand::new(OperandKind::FLOAT_PREDICATE, 0, FloatPredicate::named(name)?.0.into()),
    })
}
