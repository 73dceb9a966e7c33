//! Operand counts, kinds and classes, against the target description.

use super::{Check, opcode_name, require};
use crate::Function;
use mirplug_abi::*;

pub(super) fn check(f: &Function, inst: Inst, info: &OpcodeInfo) -> Check {
    let operands = f.operands(inst);
    let described = f.target().operand_infos(info);
    let variadic = info.properties.has(Properties::VARIADIC);
    let miscounted = || {
        let found = operands.iter().filter(|operand| !operand.is_implicit()).count();
        let (name, at_least) = (opcode_name(f, inst), if variadic { "at least " } else { "" });
        format!("{name} takes {at_least}{} explicit operands, counting results, but has {found}", described.len())
    };
    require!(operands.len() >= described.len(), "{}", miscounted());

    for (index, (&operand, wanted)) in operands.iter().zip(described.iter()).enumerate() {
        // LLVM lets the last listed operand of a variadic opcode stand for whatever follows.
        if !(variadic && index + 1 == described.len() && index >= info.def_count.into()) {
            require!(!operand.is_implicit(), "{}", miscounted());
            check_role(f, inst, info, index, wanted)?;
        }
        check_operand(f, inst, index, operand, f.target().operand_class(wanted))?;
    }
    for (index, &operand) in operands.iter().enumerate().skip(described.len()) {
        use OperandKind as Kind;
        let may_follow = matches!(operand.kind, Kind::REGISTER_MASK | Kind::METADATA | Kind::MC_SYMBOL);
        require!(variadic || operand.is_implicit() || may_follow, "{}", miscounted());
        check_operand(f, inst, index, operand, RegClass::NONE)?;
    }
    // A call's implicit registers depend on its convention.
    if !info.properties.has(Properties::CALL) {
        check_implicit(f, inst, &operands[described.len()..], f.target().implicit_defs(info), true)?;
        check_implicit(f, inst, &operands[described.len()..], f.target().implicit_uses(info), false)?;
    }
    Ok(())
}

#[inline]
fn check_role(f: &Function, inst: Inst, info: &OpcodeInfo, index: usize, wanted: &OperandInfo) -> Check {
    let operands = f.operands(inst);
    let operand = operands[index];
    let which = || format!("operand {index} of {}", opcode_name(f, inst));
    let is_optional_def = wanted.flags.has(OperandFlags::OPTIONAL_DEF);
    // PATCHPOINT declares a result that it may leave out, and that shifts all its other operands.
    if f.inst(inst).opcode == Opcode::PATCHPOINT {
        return Ok(());
    } else if index < info.def_count.into() {
        let defines = operand.is_def() || (is_optional_def && operand.is_reg());
        require!(defines, "{} is a result, so it must define a register", which());
        return Ok(());
    }
    let may_define = is_optional_def || info.properties.has(Properties::VARIADIC_DEFS);
    require!(!operand.is_def() || may_define, "{} is read, but it is written as a result", which());
    match wanted.role {
        Role::REGISTER => {
            let is_register = operand.is_reg() || operand.is_frame_index();
            require!(is_register, "{} must be a register, not this {}", which(), operand.kind.name());
        }
        Role::IMMEDIATE => require!(!operand.is_reg(), "{} must be an immediate, not a register", which()),
        _ => {}
    }
    if let Some(tied) = usize::from(wanted.tie).checked_sub(1) {
        require!(operand.is_reg(), "{} is tied to operand {tied}, so it must be a register", which());
        if let (Some(own), Some(other)) = (operand.reg(), operands.get(tied).and_then(|other| other.reg())) {
            let differ = own != other && own.is_physical() && other.is_physical();
            require!(!differ, "{} is tied to {}, but is {}", which(), f.reg_name(other), f.reg_name(own));
        }
    }
    Ok(())
}

#[inline]
fn check_operand(f: &Function, inst: Inst, index: usize, operand: Operand, wanted: RegClass) -> Check {
    let Some(reg) = operand.reg() else { return check_reference(f, operand) };
    if let Some(tied) = usize::from(operand.tie).checked_sub(1) {
        let is_def = f.operands(inst).get(tied).is_some_and(|other| other.is_def());
        require!(is_def, "{} is tied to operand {tied}, which is no definition", f.reg_name(reg));
    }
    let target = f.target();
    let sub_reg = operand.sub_reg();
    let class_name = |class: RegClass| f.name_of(Namespace::CLASS, class.0);
    let needs = || format!("operand {index} of {} must be in class {}", opcode_name(f, inst), class_name(wanted));
    let Some(vreg) = reg.as_virtual().map(|vreg| f.vreg(vreg)) else {
        require!(
            sub_reg == SubReg::NONE || reg == Reg::NONE,
            "{} is physical, so it takes no sub-register index",
            f.reg_name(reg)
        );
        let fits = wanted == RegClass::NONE || reg == Reg::NONE || target.class_contains(wanted, reg);
        require!(fits, "{}, which {} is not", needs(), f.reg_name(reg));
        return Ok(());
    };
    if vreg.class == RegClass::NONE {
        let is_stale_debug_use = f.inst(inst).opcode.is_debug() && vreg.first_def == Slot::NONE;
        require!(!vreg.ty.is_none() || is_stale_debug_use, "{} has neither a class nor a type", f.reg_name(reg));
        require!(sub_reg == SubReg::NONE, "{} is generic, so it takes no sub-register index", f.reg_name(reg));
        let is_generic_op = f.opcode_info(inst).properties.has(Properties::GENERIC);
        require!(wanted == RegClass::NONE || is_generic_op, "{}, but {} has none", needs(), f.reg_name(reg));
    } else if (wanted != RegClass::NONE || sub_reg != SubReg::NONE) && !target.fits(vreg.class, sub_reg, wanted) {
        if !target.is_described() || f.inst(inst).opcode.is_debug() {
            return Ok(());
        }
        let (name, class, part) = (f.reg_name(reg), class_name(vreg.class), f.name_of(Namespace::SUBREG, sub_reg.0));
        require!(target.fits(vreg.class, sub_reg, RegClass::NONE), "{name} is in class {class}, which has no {part}");
        require!(sub_reg != SubReg::NONE, "{}, but {name} is in {class}", needs());
        return Err(format!("{}, which {name}.{part} of {class} is not", needs()));
    }
    Ok(())
}

#[inline]
fn check_reference(f: &Function, operand: Operand) -> Check {
    let objects = f.objects();
    let (prefix, key, exists) = match operand.kind {
        OperandKind::STACK_OBJECT => ("stack", "stack", objects.stack.binary_search(&operand.id)),
        OperandKind::FIXED_STACK_OBJECT => {
            ("fixed-stack", "fixedStack", objects.fixed_stack.binary_search(&operand.id))
        }
        OperandKind::CONSTANT_POOL => ("const", "constants", objects.constants.binary_search(&operand.id)),
        OperandKind::JUMP_TABLE => {
            ("jump-table", "jumpTable", objects.jump_tables.binary_search_by_key(&operand.id, |table| table.id))
        }
        _ => return Ok(()),
    };
    require!(exists.is_ok(), "%{prefix}.{} is not declared under `{key}`", operand.id);
    Ok(())
}

#[inline]
fn check_implicit(f: &Function, inst: Inst, extra: &[Operand], declared: &[Reg], defines: bool) -> Check {
    for &reg in declared {
        let candidates =
            || extra.iter().filter(|operand| operand.is_def() == defines).filter_map(|operand| operand.reg());
        // A part will do: in wave32 code LLVM writes `$vcc_lo` where the opcode declares `$vcc`.
        let is_present = candidates().any(|other| other == reg)
            || candidates().any(|other| other.is_physical() && f.target().overlap(other, reg));
        let flag = if defines { "implicit-def" } else { "implicit" };
        require!(is_present, "{} lacks its operand `{flag} {}`", opcode_name(f, inst), f.reg_name(reg));
    }
    Ok(())
}
