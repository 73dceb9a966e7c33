//! Which constants are inline, and which need the one literal field of their instruction.

use crate::symbolic::gpu::has_trait;
use mirplug_abi::{Inst, Namespace, Operand, OperandInfo};
use mirplug_ir::Function;

const INVERSE_TWO_PI: u32 = 0x3E22_F983;

/// The sums whose constant takes in the offset of a frame index.
const FRAME_SUMS: [&str; 6] =
    ["S_ADD_I32", "S_ADD_U32", "V_ADD_U32_e32", "V_ADD_U32_e64", "V_ADD_CO_U32_e32", "V_ADD_CO_U32_e64"];

/// Why the operands of an instruction may not reach it once the frame is laid out and it is encoded.
pub(super) fn flaw(f: &Function, inst: Inst) -> Option<&'static str> {
    let (target, operands) = (f.target(), f.operands(inst));
    let frame_indices = operands.iter().filter(|operand| operand.is_frame_index()).count();
    let is_sum = FRAME_SUMS.contains(&f.name_of(Namespace::OPCODE, f.inst(inst).opcode.0));
    let typed = || {
        let type_of = |info: &OperandInfo| target.name(Namespace::OPERAND_TYPE, info.target_type.0.into());
        let types = target.operand_infos(f.opcode_info(inst)).iter().map(type_of);
        operands.iter().zip(types).filter_map(|(&operand, ty)| Some((operand, ty?.split_once('.')?)))
    };
    let takes_offset = is_sum && typed().any(|(operand, _)| operand.as_imm().is_some());
    // Where there is no literal field, frame lowering uses a register.
    let has_field = || !has_trait(f, inst, "VOP3") || target.has_feature("vop3-literal");
    let needs_field = |&(operand, (takes, format)): &(Operand, (&str, &str))| match operand.as_imm() {
        _ if operand.is_reg() || takes != "src" => takes == "literal",
        Some(value) => !is_inline(format, value),
        None => !operand.is_frame_index() || (!takes_offset && has_field()),
    };
    let mut literals = typed().filter(needs_field).map(|(operand, _)| operand);
    let first = literals.next();
    if literals.any(|other| other.as_imm().is_none() || first.and_then(Operand::as_imm) != other.as_imm()) {
        return Some("two operands need, or may come to need, the one literal field");
    }
    (frame_indices > 1).then_some("frame lowering resolves only one frame index in an instruction")
}

/// What gfx1250 reads for a `bf16` immediate that is an inline float: the same constant in 32 bits.
pub(super) fn widened_bf16(f: &Function, ty: &str, immediate: i64) -> Option<u32> {
    let bits = match ty {
        "src.bf16" => immediate as u16,
        "src.v2bf16" => u16::try_from(immediate as u32).ok()?,
        _ => return None,
    };
    inline_bf16(bits).filter(|_| f.target().has_feature("gfx1250-insts"))
}

fn inline_bf16(bits: u16) -> Option<u32> {
    let single = if u32::from(bits) == INVERSE_TWO_PI >> 16 { INVERSE_TWO_PI } else { u32::from(bits) << 16 };
    is_inline_single(single).then_some(single)
}

fn is_inline(format: &str, value: i64) -> bool {
    let is_small = |value: i64| (-16..=64).contains(&value);
    let is_half = |bits| is_inline_power(half::f16::from_bits(bits).to_f64()) || bits == 0x3118;
    let low_half = u16::try_from(value as u32);
    match format {
        "i64" | "f64" => is_inline_64(value),
        "i16" => is_small((value as i16).into()),
        "f16" => is_small((value as i16).into()) || is_half(value as u16),
        "bf16" => is_small((value as i16).into()) || inline_bf16(value as u16).is_some(),
        "v2f16" => is_small((value as i32).into()) || low_half.is_ok_and(is_half),
        "v2bf16" => is_small((value as i32).into()) || low_half.ok().and_then(inline_bf16).is_some(),
        _ => is_small((value as i32).into()) || is_inline_single(value as u32),
    }
}

fn is_inline_single(bits: u32) -> bool {
    is_inline_power(f32::from_bits(bits).into()) || bits == INVERSE_TWO_PI
}

pub(super) fn is_inline_64(bits: i64) -> bool {
    (-16..=64).contains(&bits) || is_inline_power(f64::from_bits(bits as u64)) || bits == 0x3FC4_5F30_6DC9_C882
}

fn is_inline_power(value: f64) -> bool {
    [0.5, 1.0, 2.0, 4.0].contains(&value.abs())
}
