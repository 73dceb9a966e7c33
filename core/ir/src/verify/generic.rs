//! Generic instructions, against their row in the table of operations.

use super::{Check, opcode_name, require};
use crate::operations::intrinsic_name;
use crate::{Function, Row, Signature};
use mirplug_abi::{Form, Inst, Lanes, Operand, OperandKind, Place, Type};

/// The register that first gave each type variable its type.
struct Bindings<'f> {
    f: &'f Function,
    inst: Inst,
    first: [Option<Operand>; Signature::VARIABLES],
}

impl<'f> Bindings<'f> {
    fn new(f: &'f Function, inst: Inst) -> Self {
        Self { f, inst, first: [None; Signature::VARIABLES] }
    }

    fn bind(&mut self, variable: u8, operand: Operand) -> Check {
        let f = self.f;
        let first = *self.first[usize::from(variable) % Signature::VARIABLES].get_or_insert(operand);
        let name = || opcode_name(f, self.inst);
        require!(!f.type_of(operand).is_none(), "{} needs typed registers, but {}", name(), has(f, operand));
        require!(
            f.type_of(first) == f.type_of(operand),
            "{} needs one type here, but {} and {}",
            name(),
            has(f, first),
            has(f, operand)
        );
        Ok(())
    }
}

/// "%x has type s32".
pub(super) fn has(f: &Function, operand: Operand) -> String {
    let (name, ty) = (f.reg_name(operand.reg().unwrap_or_default()), f.type_of(operand));
    if ty.is_none() { format!("{name} has no type") } else { format!("{name} has type {ty:?}") }
}

pub(super) fn check(f: &Function, inst: Inst, row: &Row) -> Check {
    let Signature { ref places, variadic, .. } = *row.signature;
    let listed = |operand: &&Operand| !operand.is_implicit() && operand.kind != OperandKind::INTRINSIC;
    let operands = || f.operands(inst).iter().filter(listed).copied();
    let intrinsic = intrinsic_name(f, inst);
    let name = || intrinsic.unwrap_or_else(|| opcode_name(f, inst));
    // Such a row, as calls and unmerges have, asks nothing.
    if variadic && places.is_empty() {
        return Ok(());
    }
    let count = operands().count();
    let count_is_right = count == places.len() || (variadic && count > places.len());
    require!(count_is_right, "{} takes {} operands, counting results, but has {count}", name(), places.len());

    let lead = operands()
        .find(|&operand| f.type_of(operand).is_vector() || (operand.is_reg() && row.lanes == Lanes::LANE_WISE));
    let lead_type = lead.map_or(Type::NONE, |lead| f.type_of(lead));
    let mut types = Bindings::new(f, inst);
    for (index, (operand, &Place { form, variable })) in operands().zip(places).enumerate() {
        if let Some((kinds, example)) = constant_kinds(form) {
            let fits = kinds.is_empty() || kinds.contains(&operand.kind);
            require!(fits, "operand {index} of {} must be {example}, not this {}", name(), operand.kind.name());
            continue;
        }
        require!(operand.vreg().is_some(), "operand {index} of {} must be a virtual register", name());
        let ty = f.type_of(operand);
        if form == Form::ELEMENT {
            let vector = places.iter().position(|place| place.variable == variable && place.form == Form::VECTOR);
            let element = vector.and_then(|at| operands().nth(at)).map(|vector| f.type_of(vector).element());
            require!(
                element.is_none_or(|element| element == ty),
                "{} needs one lane here, but {}",
                name(),
                has(f, operand)
            );
            continue;
        }
        types.bind(variable, operand)?;
        let (holds, need) = match form {
            Form::VECTOR => (ty.is_vector(), "a vector"),
            Form::POINTER => (ty.holds_pointers() && !ty.is_opaque(), "a pointer"),
            Form::SHARED => (!ty.is_vector(), "a scalar"),
            // Only a generic opcode's mask is ever widened.
            Form::MASK if intrinsic.is_some() => {
                (ty.is_vector() && ty.element() == Type::BOOL, "a mask of one-bit lanes")
            }
            Form::MASK => (ty.is_vector(), "a vector mask"),
            _ => (true, ""),
        };
        require!(holds, "{} needs {need} as operand {index}, but {}", name(), has(f, operand));
        let per_lane = match form {
            Form::SHARED => false,
            Form::EITHER => ty.is_vector(),
            _ => form == Form::MASK || row.lanes == Lanes::LANE_WISE,
        };
        let lead = lead.unwrap_or(operand);
        require!(
            !per_lane || ty.same_lanes(lead_type),
            "{} needs equal lane counts, but {} and {}",
            name(),
            has(f, lead),
            has(f, operand)
        );
    }
    Ok(())
}

/// For a place that holds no register: the kinds that it takes (none listed is any), and an example.
fn constant_kinds(form: Form) -> Option<(&'static [OperandKind], &'static str)> {
    use OperandKind as Kind;
    Some(match form {
        Form::IMMEDIATE => (&[Kind::IMMEDIATE, Kind::INTEGER], "an immediate"),
        Form::INTEGER => (&[Kind::INTEGER, Kind::WIDE_INTEGER], "a typed integer such as `i32 1`"),
        Form::FLOAT => (&[Kind::FLOAT], "a typed constant such as `float 1.0`"),
        Form::INT_PREDICATE => (&[Kind::INT_PREDICATE], "a predicate such as `intpred(eq)`"),
        Form::FLOAT_PREDICATE => (&[Kind::FLOAT_PREDICATE], "a predicate such as `floatpred(oeq)`"),
        Form::BLOCK => (&[Kind::BLOCK], "a block"),
        Form::SHUFFLE_MASK => (&[Kind::SHUFFLE_MASK], "a `shufflemask(...)`"),
        Form::ANY => (&[], ""),
        _ => return None,
    })
}
