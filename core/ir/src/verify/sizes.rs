//! What a signature cannot say of the shared opcodes: how sizes and repeated operands relate.

use super::generic::has;
use super::{Check, opcode_name, require};
use crate::Function;
use mirplug_abi::{Inst, MemoryFlags, Opcode, Operand, OperandKind, Type, TypeKind};

/// Runs after the operand count has been checked against the description.
#[inline]
pub(super) fn check(f: &Function, inst: Inst) -> Check {
    let operands = f.operands(inst);
    match f.inst(inst).opcode {
        Opcode::COPY => {
            let (to, from) = (f.type_of(operands[0]), f.type_of(operands[1]));
            let agree = to == from || to.is_none() || from.is_none();
            require!(agree, "COPY keeps the type, but {} and {}", has(f, operands[0]), has(f, operands[1]));
            Ok(())
        }
        Opcode::REG_SEQUENCE => {
            let explicit = operands.iter().take_while(|operand| !operand.is_implicit()).count();
            let is_index = |operand: Operand| operand.kind == OperandKind::SUBREG_INDEX || operand.as_imm().is_some();
            let paired = operands[1..explicit]
                .chunks(2)
                .all(|pair| matches!(*pair, [reg, index] if reg.is_use() && is_index(index)));
            require!(paired, "REG_SEQUENCE takes pairs of a register and a sub-register index");
            Ok(())
        }
        opcode => check_generic(f, inst, opcode, operands),
    }
}

/// "G_ZEXT must widen its operand, but %0 has type s8 and %1 has type s8".
#[cold]
fn mismatch(f: &Function, inst: Inst, rule: &str, a: usize, b: usize) -> String {
    let operands = f.operands(inst);
    format!("{} {rule}, but {} and {}", opcode_name(f, inst), has(f, operands[a]), has(f, operands[b]))
}

#[inline]
fn check_generic(f: &Function, inst: Inst, opcode: Opcode, operands: &[Operand]) -> Check {
    let ty = |index: usize| f.type_of(operands[index]);
    let relate = |holds: bool, rule: &str, a, b| if holds { Ok(()) } else { Err(mismatch(f, inst, rule, a, b)) };
    let same_bits = |a: Option<u64>, b: Option<u64>| a.zip(b).is_none_or(|(a, b)| a == b);
    match opcode {
        Opcode::G_ANYEXT | Opcode::G_SEXT | Opcode::G_ZEXT | Opcode::G_FPEXT => {
            relate(is_narrower(ty(1), ty(0)), "must widen its operand", 0, 1)
        }
        Opcode::G_TRUNC | Opcode::G_FPTRUNC => relate(is_narrower(ty(0), ty(1)), "must narrow its operand", 0, 1),
        Opcode::G_BITCAST => relate(same_bits(ty(0).bits(), ty(1).bits()), "keeps the size", 0, 1),
        Opcode::G_EXTRACT_VECTOR_ELT => relate(!is_narrower(ty(0), ty(1)), "gives a whole lane", 0, 1),
        Opcode::G_CONSTANT | Opcode::G_FCONSTANT => check_constant(f, operands[0], operands[1]),
        Opcode::G_PHI => {
            (1..operands.len()).step_by(2).try_for_each(|at| relate(ty(0) == ty(at), "needs one type", 0, at))
        }
        Opcode::G_SHUFFLE_VECTOR => {
            relate(ty(0).element() == ty(1).element(), "keeps the lane type", 0, 1)?;
            check_shuffle_mask(f.shuffle_mask(operands[3]).unwrap_or_default(), ty(0), ty(1))
        }
        Opcode::G_MERGE_VALUES
        | Opcode::G_UNMERGE_VALUES
        | Opcode::G_BUILD_VECTOR
        | Opcode::G_BUILD_VECTOR_TRUNC
        | Opcode::G_CONCAT_VECTORS => {
            let count = operands.iter().take_while(|operand| !operand.is_implicit()).count() - 1;
            require!(count > 0, "{} needs at least one piece", opcode_name(f, inst));
            let (whole, first) = if opcode == Opcode::G_UNMERGE_VALUES { (count, 0) } else { (0, 1) };
            (first..first + count)
                .try_for_each(|at| relate(ty(first) == ty(at), "needs pieces of one type", first, at))?;
            let adds_up = match opcode {
                Opcode::G_BUILD_VECTOR => ty(whole) == ty(first).with_lanes(count as u16) && !ty(first).is_vector(),
                Opcode::G_BUILD_VECTOR_TRUNC => ty(whole).lane_count() == count && is_narrower(ty(whole), ty(first)),
                _ => same_bits(ty(whole).bits(), ty(first).bits().map(|bits| bits * count as u64)),
            };
            if adds_up {
                Ok(())
            } else {
                relate(false, &format!("needs its {count} pieces to make the whole"), whole, first)
            }
        }
        Opcode::G_LOAD | Opcode::G_SEXTLOAD | Opcode::G_ZEXTLOAD | Opcode::G_STORE => {
            let direction = if opcode == Opcode::G_STORE { MemoryFlags::STORE } else { MemoryFlags::LOAD };
            let is_described = matches!(f.accesses(inst), [access] if access.flags.has(direction));
            let word = direction.names().next().unwrap_or_default();
            require!(
                is_described,
                "{} needs one memory operand, such as `:: ({word} ({}))`",
                opcode_name(f, inst),
                ty(0)
            );
            Ok(())
        }
        _ => Ok(()),
    }
}

fn is_narrower(a: Type, b: Type) -> bool {
    !a.holds_pointers() && !b.holds_pointers() && a.size < b.size
}

fn check_constant(f: &Function, result: Operand, constant: Operand) -> Check {
    let width = match constant.kind {
        OperandKind::INTEGER => constant.id.into(),
        OperandKind::WIDE_INTEGER => constant.value as u64,
        _ => Type::float(TypeKind(constant.value as u8)).map_or(0, |float| float.size.into()),
    };
    require!(
        f.type_of(result).bits().is_none_or(|bits| bits == width),
        "the constant has {width} bits, but {}",
        has(f, result)
    );
    Ok(())
}

fn check_shuffle_mask(mask: &[i32], result: Type, source: Type) -> Check {
    let (count, available) = (mask.len(), 2 * source.lane_count());
    require!(count == result.lane_count(), "the mask has {count} lanes, but the result has type {result}");
    for &lane in mask {
        require!(lane < available as i32, "the mask picks lane {lane}, but the two sources have {available} in all");
    }
    Ok(())
}
