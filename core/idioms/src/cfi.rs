//! Unwind directives as values. The released ABI gives their operands a text, so that is what a function keeps.

use crate::Result;
use mirplug_abi::*;
use mirplug_ir::{Function, refuse};

/// How many registers a kind takes, and whether it takes an offset.
fn shape(kind: CfiKind) -> Option<(usize, bool)> {
    use CfiKind as Kind;
    Some(match kind {
        Kind::DEF_CFA | Kind::OFFSET | Kind::REL_OFFSET => (1, true),
        Kind::DEF_CFA_REGISTER | Kind::RESTORE | Kind::SAME_VALUE | Kind::UNDEFINED => (1, false),
        Kind::DEF_CFA_OFFSET | Kind::ADJUST_CFA_OFFSET => (0, true),
        Kind::REGISTER => (2, false),
        Kind::REMEMBER_STATE | Kind::RESTORE_STATE => (0, false),
        _ => return None,
    })
}

/// What an operand says.
pub fn read(f: &Function, operand: Operand) -> Cfi {
    let text = operand.name().filter(|_| operand.kind == OperandKind::CFI).map_or("", |name| f.text(name));
    let mut words = text.split([' ', ',']);
    let kind = words.next().and_then(CfiKind::named).unwrap_or_default();
    if shape(kind).is_none() {
        return Cfi { kind, ..Cfi::default() };
    }
    let mut regs = words.clone().filter_map(|word| f.target().find(Namespace::REGISTER, word.strip_prefix('$')?));
    // On AArch64, llc may print a label with no name just before the number.
    let offset = words.find_map(|word| word.trim_start_matches('>').parse().ok()).unwrap_or(0);
    Cfi { kind, offset, reg: Reg(regs.next().unwrap_or(0)), other: Reg(regs.next().unwrap_or(0)) }
}

/// The operand that says so.
pub fn operand(f: &mut Function, Cfi { offset, kind, reg, other }: Cfi) -> Result<Operand> {
    let Some((count, has_offset)) = shape(kind) else {
        return refuse("that kind of directive can only be given as text");
    };
    let regs = &[reg, other][..count];
    if regs.iter().any(|&reg| f.target().units_of(reg).is_empty()) || i32::try_from(offset).is_err() {
        return refuse(format_args!("`{kind:?}` takes {count} physical registers, and an offset of 32 bits"));
    }
    let arguments: Vec<_> =
        regs.iter().map(|&reg| f.reg_name(reg)).chain(has_offset.then(|| offset.to_string())).collect();
    Ok(Operand::new(OperandKind::CFI, f.intern(format!("{kind:?} {}", arguments.join(", ")).trim_end()).0, 0))
}
