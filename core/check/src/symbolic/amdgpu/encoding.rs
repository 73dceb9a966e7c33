//! What an instruction reads from each operand, once it is encoded.

use super::families::{family, related};
use super::form::Form;
use super::literals::{self, is_inline_64};
use crate::symbolic::evaluator::Evaluator;
use crate::symbolic::gpu::has_trait;
use crate::symbolic::lanes::read_across_lanes;
use crate::symbolic::terms::{Value, constant};
use mirplug_abi::{Inst, Namespace, Opcode, Operand, OperandInfo};
use mirplug_ir::Function;

/// The bits of a source's modifiers that choose halves.
const OP_SEL: i64 = 4;
const OP_SEL_HI: i64 = 8;

const MODIFIERS: [(&str, &str); 3] =
    [("src0", "src0_modifiers"), ("src1", "src1_modifiers"), ("src2", "src2_modifiers")];

pub(super) fn decode(e: &mut Evaluator, inst: Inst) -> Form {
    let (f, target) = (e.f, e.f.target());
    let (operands, infos) = (f.operands(inst), target.operand_infos(f.opcode_info(inst)));
    let field = |index: usize| {
        infos.get(index).and_then(|info| target.name(Namespace::OPERAND, info.name.0.into())).unwrap_or_default()
    };
    let (name, place) = (family(f, f.inst(inst).opcode), |name| (0..infos.len()).find(|&index| field(index) == name));
    let is_packed =
        has_trait(f, inst, "IsPacked") && !has_trait(f, inst, "IsDOT") && !is_matrix(f, inst) && name != "V_PK_MOV_B32";
    let (has_op_sel, multiplies_by_literal) =
        (place("op_sel").is_some(), place("imm").is_some_and(|at| Some(at) < place("src1")));
    let mut form = Form { name, sources: Default::default(), others: Vec::new(), flaw: literals::flaw(f, inst) };
    for (index, &operand) in operands.iter().enumerate().filter(|(_, operand)| !operand.is_def()) {
        let info = infos.get(index);
        let ty =
            info.and_then(|info| target.name(Namespace::OPERAND_TYPE, info.target_type.0.into())).unwrap_or_default();
        let ty = if field(index) == "src1" { long_form_src1_type(f, f.inst(inst).opcode).unwrap_or(ty) } else { ty };
        let size = info.map_or(0, |info| target.class_info(target.operand_class(info)).bits as usize / 8);
        let source = match (field(index), multiplies_by_literal) {
            ("src0", _) => 0,
            ("src1", false) | ("imm", true) => 1,
            ("src2" | "src1" | "imm", _) => 2,
            (other, _) => {
                let is_default = operand.as_imm() == Some(0) && ["clamp", "omod", "op_sel"].contains(&other);
                if !is_default && !MODIFIERS.iter().any(|(_, own)| *own == other) {
                    let value = operand_value(e, inst, narrow_vcc(f, operand, info), ty, size);
                    form.others.push((other, value));
                }
                continue;
            }
        };
        let own_modifiers = MODIFIERS.iter().find(|(source, _)| *source == field(index));
        let mut modifiers = own_modifiers.and_then(|(_, own)| operands[place(own)?].as_imm()).unwrap_or(0);
        let mut value = operand_value(e, inst, operand, ty, size);
        if is_packed && !value.is_empty() {
            let half = |selector| {
                value.chunks(value.len().div_ceil(2)).nth(usize::from(modifiers & selector != 0)).unwrap_or_default()
            };
            value = [half(OP_SEL), half(OP_SEL_HI)].concat().into();
            modifiers &= !(OP_SEL | OP_SEL_HI);
        } else if ty == "src.bf16" && modifiers & OP_SEL != 0 && value.len() == 4 && has_op_sel {
            value = value[2..].into();
            modifiers &= !OP_SEL;
        } else if matches!(ty, "src.i16" | "src.f16" | "src.bf16") && modifiers & OP_SEL == 0 {
            value.truncate(2);
        }
        if modifiers != 0 {
            value.extend(constant(modifiers as u64, 1));
        }
        form.sources[source] = value;
    }
    form
}

fn is_matrix(f: &Function, inst: Inst) -> bool {
    ["IsMAI", "IsWMMA", "IsSWMMAC"].iter().any(|name| has_trait(f, inst, name))
}

/// With 32 lanes, an implicit read of `$vcc` is one of `$vcc_lo`, and llc writes either.
fn narrow_vcc(f: &Function, operand: Operand, info: Option<&OperandInfo>) -> Operand {
    let is_implicit_vcc = info.is_none()
        && operand.reg().is_some_and(|reg| reg.is_physical() && f.name_of(Namespace::REGISTER, reg.0) == "vcc");
    let low = || f.target().find(Namespace::REGISTER, "vcc_lo");
    match (is_implicit_vcc && f.target().has_feature("wavefrontsize32")).then(low).flatten() {
        Some(id) => Operand { id, ..operand },
        None => operand,
    }
}

/// In a short encoding `src1` is a bare register; the long one says how much of it is read.
fn long_form_src1_type(f: &Function, short: Opcode) -> Option<&'static str> {
    let target = f.target();
    // LLVM relates them only the other way, which confirms the guess.
    let guess = target.find(Namespace::OPCODE, &target.name(Namespace::OPCODE, short.0)?.replace("_e32", "_e64"));
    let long = guess.filter(|&long| related(f, "e32", Opcode(long)) == Some(short))?;
    let is_src1 = |info: &&OperandInfo| target.name(Namespace::OPERAND, info.name.0.into()) == Some("src1");
    let info = target.operand_infos(target.opcode_info(Opcode(long))).iter().find(is_src1)?;
    target.name(Namespace::OPERAND_TYPE, info.target_type.0.into())
}

fn operand_value(e: &mut Evaluator, inst: Inst, operand: Operand, ty: &str, size: usize) -> Value {
    let Some(immediate) = operand.as_imm().filter(|_| operand.flags == 0) else {
        return read_across_lanes(e, inst, operand);
    };
    let low_word = u64::from(immediate as u32);
    if let Some(single) = literals::widened_bf16(e.f, ty, immediate) {
        return constant(single.into(), 4);
    }
    let mut doubtful = |size| e.terms.apply(format!("the immediate {immediate}"), Vec::new(), size);
    match ty.split_once('.').unwrap_or_default() {
        (_, "i64" | "f64") if is_inline_64(immediate) => constant(immediate as u64, size.max(8)),
        // The literal field has 32 bits: a double's high word, or an integer's low word, extended one way or the other.
        (_, "f64") => constant(immediate as u64 & !0xFFFF_FFFF, 8),
        (_, "i64") if low_word >> 31 == 0 => constant(low_word, 8),
        (_, "i64") => doubtful(8),
        ("inline", _) if immediate == 0 => constant(0, size.max(4)),
        ("splat", _) => constant(low_word << 32 | low_word, size),
        (_, "v2f32" | "v2i32") if immediate == 0 => constant(0, 8),
        (_, "v2f32" | "v2i32") => constant(low_word, 4).into_iter().chain(doubtful(4)).collect(),
        ("", _) => constant(immediate as u64, 8),
        _ => constant(low_word, 4),
    }
}
