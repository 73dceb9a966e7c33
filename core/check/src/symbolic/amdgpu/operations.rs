//! The operations whose results the model knows.

use super::families::{as_move, family, related};
use super::form::Form;
use super::literals::is_inline_64;
use crate::symbolic::evaluator::Evaluator;
use crate::symbolic::gpu::has_trait;
use crate::symbolic::terms::{Byte, Kind, Value, as_constant, constant, is_known};
use mirplug_abi::{Inst, Namespace, Operand, Reg, RegFlags, Slot};
use mirplug_ir::Function;

fn place_of(f: &Function, inst: Inst, field: &str) -> Option<usize> {
    let mut infos = f.target().operand_infos(f.opcode_info(inst)).iter();
    infos.position(|info| f.target().name(Namespace::OPERAND, info.name.0.into()) == Some(field))
}

/// Returns whether the instruction is a move and nothing more.
pub(super) fn evaluate_move(e: &mut Evaluator, inst: Inst) -> bool {
    let (f, operands) = (e.f, e.f.operands(inst));
    let Some((size, takes_any)) = as_move(family(f, f.inst(inst).opcode)) else { return false };
    let at = place_of(f, inst, "src0").unwrap_or(1);
    let is_inert = |(index, operand): (usize, &Operand)| {
        index == at || operand.as_imm() == Some(0) || (operand.is_use() && operand.vreg().is_none())
    };
    if !operands.iter().enumerate().skip(1).all(is_inert) {
        return false;
    }
    match operands[at].as_imm() {
        _ if operands[at].is_reg() => return e.plain_copy(operands[0], operands[at]),
        Some(wide) if !takes_any && !is_inline_64(wide) && !(0..1 << 31).contains(&wide) => return false,
        _ => {}
    }
    let value = e.raw(operands[at], Some(size));
    e.copy(f.operands(inst)[0], value, false);
    true
}

/// The first result, where it follows from the sources, and whether it is a scalar's value.
pub(super) fn known_result(e: &mut Evaluator, inst: Inst, form: &Form) -> Option<(Value, bool)> {
    let [a, b, _] = &form.sources;
    (a.len() == 4 && (b.len() == 4 || b.is_empty())).then_some(())?;
    // A result that is one of the sources is a copy of it, and so is latched where that is.
    let copy_of = |e: &mut Evaluator, number: usize| {
        let source = e.f.operands(inst)[place_of(e.f, inst, ["src0", "src1"][number])?];
        Some((
            if source.vreg().is_some() { e.raw(source, None) } else { form.sources[number].clone() },
            e.is_scalar(source),
        ))
    };
    let word = |value: &Value| as_constant(value).map(|known| known as u32);
    if let Some(known) = word(a).zip(word(b)).and_then(|(a, b)| compute(form.name, a, b)) {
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
    let result = match form.name {
        "S_AND_B32" | "V_AND_B32_e32" => by_byte(0xFF, Some(0))?,
        "S_OR_B32" | "V_OR_B32_e32" => by_byte(0, Some(0xFF))?,
        "S_XOR_B32" | "V_XOR_B32_e32" => by_byte(0, None)?,
        "S_LSHL_B32" | "V_LSHL_B32_e32" | "S_LSHR_B32" | "V_LSHR_B32_e32" | "S_ASHR_I32" | "V_ASHR_I32_e32"
            if word(b) == Some(0) =>
        {
            a.clone()
        }
        "V_LSHLREV_B32_e32" | "V_LSHRREV_B32_e32" | "V_ASHRREV_I32_e32" if word(a) == Some(0) => b.clone(),
        "V_CNDMASK_B32_e32" if a == b => a.clone(),
        "V_READFIRSTLANE_B32" | "V_READLANE_B32"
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
        "S_NOT_B32" | "V_NOT_B32_e32" => !a,
        "S_AND_B32" | "V_AND_B32_e32" => a & b,
        "S_OR_B32" | "V_OR_B32_e32" => a | b,
        "S_XOR_B32" | "V_XOR_B32_e32" => a ^ b,
        "S_XNOR_B32" | "V_XNOR_B32_e32" => !(a ^ b),
        "S_NAND_B32" => !(a & b),
        "S_NOR_B32" => !(a | b),
        "S_ANDN2_B32" => a & !b,
        "S_ORN2_B32" => a | !b,
        "S_BFM_B32" | "V_BFM_B32_e32" | "V_BFM_B32_e64" => ((1 << (a % 32)) - 1) << (b % 32),
        "S_LSHL_B32" | "V_LSHL_B32_e32" => a << (b % 32),
        "S_LSHR_B32" | "V_LSHR_B32_e32" => a >> (b % 32),
        "S_ASHR_I32" | "V_ASHR_I32_e32" => (a as i32 >> (b % 32)) as u32,
        "V_LSHLREV_B32_e32" => b << (a % 32),
        "V_LSHRREV_B32_e32" => b >> (a % 32),
        "V_ASHRREV_I32_e32" => (b as i32 >> (a % 32)) as u32,
        _ => return None,
    })
}

/// A physical register is unread if its block does not read it again, and it is marked as dead.
fn is_unread(f: &Function, inst: Inst, result: Operand) -> bool {
    if let Some(vreg) = result.vreg() {
        return f.vreg(vreg).first_use == Slot::NONE;
    }
    let overlaps = |operand: &&Operand| {
        operand.reg().is_some_and(|reg| reg.is_physical() && f.target().overlap(reg, Reg(result.id)))
    };
    let later = std::iter::successors(f.inst(inst).next.get(), |&inst| f.inst(inst).next.get());
    let next_use = later.filter(|&inst| !f.inst(inst).opcode.is_debug()).find_map(|inst| {
        let mut touching = f.operands(inst).iter().filter(overlaps).peekable();
        touching.peek().is_some().then(|| touching.any(|operand| operand.is_use()))
    });
    result.reg_flags().has(RegFlags::DEAD) && next_use != Some(true)
}

/// With a frame index, the scalar and the vector form of an operation are one, and so are both kinds of scratch address.
pub(super) fn merge_frame_forms(e: &Evaluator, inst: Inst, form: &mut Form) {
    let is_frame = |value: &Value| value.first().is_some_and(|byte| e.terms.get(byte.term).kind == Kind::FrameIndex);
    if has_trait(e.f, inst, "FlatScratch")
        && let Some((field, _)) =
            form.others.iter_mut().find(|(field, value)| matches!(*field, "vaddr" | "saddr") && is_frame(value))
    {
        *field = "address";
        form.name = related(e.f, "scalar-scratch", e.f.inst(inst).opcode).map_or(form.name, |it| family(e.f, it));
    } else if form.sources.iter().any(is_frame) && form.others.iter().all(|(field, _)| field.is_empty()) {
        let twins = [
            ("V_ADD_U32_e32", "S_ADD_I32"),
            ("V_OR_B32_e32", "S_OR_B32"),
            ("V_AND_B32_e32", "S_AND_B32"),
            ("V_MUL_LO_U32_e64", "S_MUL_I32"),
        ];
        // A vector sum's carry is not what the scalar one leaves in `$scc`.
        let mut carries = e.f.operands(inst).iter().skip(1).filter(|operand| operand.is_def());
        let is_bare_sum = form.name == "V_ADD_CO_U32_e32" && carries.all(|carry| is_unread(e.f, inst, *carry));
        let name = if is_bare_sum { "V_ADD_U32_e32" } else { form.name };
        if let Some((_, scalar)) = twins.iter().find(|(vector, _)| *vector == name) {
            (form.name, form.others) = (*scalar, Vec::new());
        }
    }
}
