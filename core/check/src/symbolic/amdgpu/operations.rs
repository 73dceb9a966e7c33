//! The operations whose results the model knows.

use super::form::Form;
use super::literals::is_inline_64;
use crate::symbolic::evaluator::Evaluator;
use crate::symbolic::terms::{Byte, Kind, Value, as_constant, constant, is_known};
use mirplug_abi::{Inst, Namespace, Operand};

/// Returns whether the instruction is a move and nothing more.
pub(super) fn evaluate_move(e: &mut Evaluator, inst: Inst, name: &str) -> bool {
    let (f, operands) = (e.f, e.f.operands(inst));
    let is_move = ["S_MOV_B", "V_MOV_B", "AV_MOV_B", "V_ACCVGPR_"].iter().any(|start| name.starts_with(start));
    let is_special = ["_term", "dpp", "DPP", "sdwa", "indirect"].iter().any(|mark| name.contains(mark));
    if !is_move || is_special {
        return false;
    }
    let at = if name.contains("_t16_e64") { 2 } else { 1 };
    let is_inert = |(index, operand): (usize, &Operand)| {
        index == at || operand.as_imm() == Some(0) || (operand.is_use() && operand.vreg().is_none())
    };
    if !operands.iter().enumerate().skip(1).all(is_inert) {
        return false;
    }
    let size = [("B16", 2), ("B64", 8)].iter().find(|(mark, _)| name.contains(mark)).map_or(4, |(_, size)| *size);
    match operands[at].as_imm() {
        _ if operands[at].is_reg() => return e.plain_copy(operands[0], operands[at]),
        Some(wide)
            if size == 8 && !name.ends_with("PSEUDO") && !is_inline_64(wide) && !(0..1 << 31).contains(&wide) =>
        {
            return false;
        }
        _ => {}
    }
    let value = e.raw(operands[at], Some(size));
    e.copy(f.operands(inst)[0], value, false);
    true
}

/// The first result, where it follows from the sources, and whether it is a scalar's value.
pub(super) fn known_result(e: &mut Evaluator, inst: Inst, form: &Form) -> Option<(Value, bool)> {
    let operation = form.name.strip_prefix("S_").or(form.name.strip_prefix("V_"))?;
    let [a, b, _] = &form.sources;
    (a.len() == 4 && (b.len() == 4 || b.is_empty())).then_some(())?;
    // A result that is one of the sources is a copy of it, and so is latched where that is.
    let f = e.f;
    let infos = f.target().operand_infos(f.opcode_info(inst));
    let copy_of = |e: &mut Evaluator, number: usize| {
        let is_source = |info: &&mirplug_abi::OperandInfo| {
            f.target().name(Namespace::OPERAND, info.name.0.into()) == Some(["src0", "src1"][number])
        };
        let source = f.operands(inst)[infos.iter().position(|info| is_source(&info))?];
        Some((
            if source.vreg().is_some() { e.raw(source, None) } else { form.sources[number].clone() },
            e.is_scalar(source),
        ))
    };
    let word = |value: &Value| as_constant(value).map(|known| known as u32);
    if let Some(known) = word(a).zip(word(b)).and_then(|(a, b)| compute(operation, a, b)) {
        return Some((constant(known.into(), 4), false));
    }
    let by_byte = |neutral: u16, absorbing: Option<u16>| {
        let is = |byte: &Byte, value| is_known(byte) && Some(byte.at) == value;
        let pick = |(x, y): (&Byte, &Byte)| {
            if is(y, Some(neutral)) || is(x, absorbing) {
                Some(*x)
            } else {
                (is(x, Some(neutral)) || is(y, absorbing)).then_some(*y)
            }
        };
        a.iter().zip(b).map(pick).collect::<Option<Value>>()
    };
    let result = match operation {
        "AND_B32" => by_byte(0xFF, Some(0))?,
        "OR_B32" => by_byte(0, Some(0xFF))?,
        "XOR_B32" => by_byte(0, None)?,
        "LSHL_B32" | "LSHR_B32" | "ASHR_I32" if word(b) == Some(0) => a.clone(),
        "LSHLREV_B32" | "LSHRREV_B32" | "ASHRREV_I32" if word(a) == Some(0) => b.clone(),
        "CNDMASK_B32" if a == b => a.clone(),
        "READFIRSTLANE_B32" | "READLANE_B32"
            if a.iter().all(|byte| {
                is_known(byte) || (byte.latched.get().is_none() && e.scalar_terms.contains(&byte.term))
            }) =>
        {
            return Some((a.clone(), true));
        }
        _ => return None,
    };
    match [a, b].iter().position(|source| **source == result) {
        Some(number) => copy_of(e, number),
        None => result.iter().all(is_known).then_some((result, false)),
    }
}

fn compute(operation: &str, a: u32, b: u32) -> Option<u32> {
    Some(match operation {
        "NOT_B32" => !a,
        "AND_B32" => a & b,
        "OR_B32" => a | b,
        "XOR_B32" => a ^ b,
        "XNOR_B32" => !(a ^ b),
        "NAND_B32" => !(a & b),
        "NOR_B32" => !(a | b),
        "ANDN2_B32" => a & !b,
        "ORN2_B32" => a | !b,
        "LSHL_B32" => a << (b % 32),
        "LSHR_B32" => a >> (b % 32),
        "ASHR_I32" => (a as i32 >> (b % 32)) as u32,
        "LSHLREV_B32" | "LSHRREV_B32" | "ASHRREV_I32" => compute(&operation.replace("REV", ""), b, a)?,
        _ => return None,
    })
}

/// With a frame index, the scalar and the vector form of an operation are one, and so are both kinds of scratch address.
pub(super) fn merge_frame_forms(e: &Evaluator, form: &mut Form) {
    let is_frame = |value: &Value| value.first().is_some_and(|byte| e.terms.get(byte.term).kind == Kind::FrameIndex);
    if form.name.starts_with("SCRATCH_")
        && let Some((field, _)) =
            form.others.iter_mut().find(|(field, value)| field.ends_with("addr") && is_frame(value))
    {
        *field = "address";
        form.name = form.name.replace("_SADDR", "");
    } else if form.sources.iter().any(is_frame) && form.others.iter().all(|(field, _)| field.is_empty()) {
        let twins = [
            ("V_ADD_U32", "S_ADD_I32"),
            ("V_OR_B32", "S_OR_B32"),
            ("V_AND_B32", "S_AND_B32"),
            ("V_MUL_LO_U32", "S_MUL_I32"),
        ];
        if let Some((_, scalar)) = twins.iter().find(|(vector, _)| *vector == form.name) {
            (form.name, form.others) = ((*scalar).to_owned(), Vec::new());
        }
    }
}
