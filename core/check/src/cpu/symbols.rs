//! What the operands that are neither registers nor numbers stand for.

use super::decode::Source;
use super::terms::Symbol;
use mirplug_abi::*;
use mirplug_ir::{Function, Globals, PoolValue};

/// Which globals are whose.
#[derive(Clone, Copy)]
pub(super) struct Owners<'a> {
    /// Those that passes have added.
    pub added: &'a Globals,
    /// Those that the first function names. Any other may have been added in a way that is not known here.
    pub named: &'a hashbrown::HashSet<&'a str>,
}

pub(super) fn symbol(f: &Function, operand: Operand, owners: Owners) -> Source {
    let (text, flags) = (f.text(operand.name().unwrap_or_default()), f.target_flags(operand).unwrap_or_default());
    let symbol = match (f.stack_object(operand), f.pool_constant(operand)) {
        _ if operand.kind == OperandKind::GLOBAL && owners.added.get(&mirplug_text::unquote(text)).is_some() => {
            return Source::Symbol(Symbol::Own(format!("{text} {flags}")), operand.value);
        }
        _ if operand.kind == OperandKind::GLOBAL && owners.named.contains(text) => Symbol::Global(text.into()),
        // llc renumbers fixed objects each time it writes a file, so those go by their place. They may overlap.
        (Some(object), _) if object.flags.has(StackObjectFlags::FIXED) => {
            let area = Symbol::Frame(format!("the caller's {}", object.stack.name()));
            return Source::Symbol(area, object.slot.offset);
        }
        (Some(object), _) => {
            return Source::Symbol(
                Symbol::Frame(format!("{} {} {}", object.id, object.slot.size, object.slot.align)),
                0,
            );
        }
        // LLVM merges equal constants, so their numbers mean nothing.
        (_, Some(constant)) => match bytes_of(&constant.value) {
            Some(bytes) => Symbol::Pool(bytes, constant.align),
            None => Symbol::Other(format!("{} aligned to {}", constant.value, constant.align)),
        },
        _ if operand.kind == OperandKind::JUMP_TABLE => {
            return Source::Symbol(Symbol::Table(operand.id, flags.into()), operand.value);
        }
        _ if operand.name().is_some() => Symbol::Other(format!("{} {text}", operand.kind.name())),
        _ => Symbol::Other(format!("{} {}", operand.kind.name(), operand.id)),
    };
    match flags {
        "" => Source::Symbol(symbol, operand.value),
        "aarch64-page" | "riscv-hi" => Source::Page(true, symbol, operand.value),
        "aarch64-pageoff, aarch64-nc" | "riscv-lo" => Source::Page(false, symbol, operand.value),
        _ => Source::Symbol(Symbol::Other(format!("{flags} of {symbol:?} {}", operand.value)), 0),
    }
}

fn bytes_of(value: &PoolValue) -> Option<Vec<u8>> {
    let PoolValue::Lanes(ty, lanes) = value else { return None };
    let size = ty.size.is_multiple_of(8).then_some(ty.size as usize / 8)?;
    let lanes = lanes.iter().map(|lane| Some(lane.bits()?.to_le_bytes()[..size].to_vec()));
    Some(lanes.collect::<Option<Vec<_>>>()?.concat())
}
