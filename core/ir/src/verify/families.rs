//! LLVM IR, unlike generic MIR, tells integers from floats, and each operation takes its own family of types.

use super::generic::has;
use super::{Check, opcode_name, require};
use crate::operations::intrinsic_name;
use crate::{Family, Function, Row};
use mirplug_abi::{Form, Inst, Opcode, OperandKind, OperationFlags, Type};

/// Whether the lanes of `ty` belong to a family, and its name.
fn admits(family: Family, ty: Type) -> (bool, &'static str) {
    match family {
        Family::Any => (true, ""),
        Family::Bit => (ty.element() == Type::BOOL, "`i1`"),
        Family::Integer => (!ty.holds_floats() && !ty.holds_pointers(), "an integer"),
        Family::Float => (ty.holds_floats(), "a float"),
        Family::NoFloat => (!ty.holds_floats() && !ty.is_opaque(), "an integer or a pointer"),
    }
}

pub(super) fn check(f: &Function, inst: Inst, row: &Row) -> Check {
    let operands = f.operands(inst);
    let name = || intrinsic_name(f, inst).unwrap_or_else(|| opcode_name(f, inst));
    let expect = |operand, (holds, need): (bool, &str)| {
        require!(holds, "{} needs {need} here, but {}", name(), has(f, operand));
        Ok(())
    };
    let listed = operands.iter().filter(|operand| operand.kind != OperandKind::INTRINSIC);
    for (&operand, place) in listed.zip(&row.signature.places).filter(|(_, place)| place.form.0 <= Form::MASK.0) {
        let is_length = row.flags.has(OperationFlags::PREDICATED) && place.form == Form::SHARED;
        let family = row.families.get(usize::from(place.variable)).copied();
        expect(
            operand,
            admits(if is_length { Family::Integer } else { family.unwrap_or(Family::Any) }, f.type_of(operand)),
        )?;
    }

    let ty = |index: usize| f.type_of(operands[index]);
    let integers_from = |first: usize| {
        operands
            .iter()
            .skip(first)
            .try_for_each(|&operand| expect(operand, admits(Family::Integer, f.type_of(operand))))
    };
    let is_address = |ty: Type| ty.holds_pointers() && !ty.is_opaque();
    match f.inst(inst).opcode {
        Opcode::G_INSERT_VECTOR_ELT => expect(operands[2], (ty(2) == ty(0).element(), "the type of a lane")),
        Opcode::G_BITCAST if is_address(ty(0)) || is_address(ty(1)) => {
            let keeps_pointers = ty(0).element() == ty(1).element() && ty(0).lane_count() == ty(1).lane_count();
            let (result, source) = (operands[0], operands[1]);
            require!(
                keeps_pointers,
                "{} cannot convert pointers, but {} and {}",
                name(),
                has(f, result),
                has(f, source)
            );
            Ok(())
        }
        Opcode::G_ALLOCA => integers_from(2),
        Opcode::G_ELEMENT_PTR => integers_from(3),
        _ => Ok(()),
    }
}
