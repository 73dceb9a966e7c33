//! Physical registers, the frame, symbols, bundles and attributes.

use super::loan::table_functions;
use super::session::{View, edit, read, status, store, workspace};
use mirplug_abi::*;
use mirplug_text::{quote, unquote};

pub(super) static TABLE: MachineTable = MachineTable {
    register_state,
    free_register,
    new_stack_slot,
    stack_slot,
    symbol,
    symbol_name,
    target_flags,
    set_bundled,
    attribute,
    random,
};

/// Target flags that no function has, so that an instruction with them is refused.
const NO_SUCH_FLAGS: u16 = u16::MAX;

table_functions! {
    fn register_state(view: *mut View, at: Position, reg: Reg) -> RegState {
        let function = read(view).1;
        workspace(view).has_asked_in_vain |= function.convention().is_none() && reg != function.target().flags_register;
        function.register_state(at, reg)
    }

    fn free_register(view: *mut View, at: Position, class: RegClass, taken: Array<Reg>) -> Reg {
        let taken: Vec<Reg> = taken.iter().copied().collect();
        workspace(view).has_asked_in_vain |= read(view).1.convention().is_none();
        read(view).1.free_register(at, class, &taken).unwrap_or_default()
    }

    fn new_stack_slot(view: *mut View, size: u64, align: u64, slot: *mut Operand) -> Status {
        let Some(slot) = std::ptr::NonNull::new(slot) else { return Status::FAILED };
        status(edit(view, |function| function.new_stack_slot(size, align)).map(|made| slot.write(made)))
    }

    fn stack_slot(view: *mut View, operand: Operand) -> StackSlot {
        read(view).1.stack_slot(operand).unwrap_or_default()
    }

    fn symbol(view: *mut View, kind: OperandKind, name: Str, flags: Str) -> Operand {
        // Either text may be a part of one of the function's own names.
        let (name, flags) = (quote(name.as_str()).into_owned(), flags.as_str().to_owned());
        let made = edit(view, |function| {
            let flags = if flags.is_empty() { 0 } else { function.number_target_flags(&flags).unwrap_or(NO_SUCH_FLAGS) };
            Ok(Operand { flags, ..Operand::new(kind, function.intern(&name).0, 0) })
        });
        made.unwrap_or(Operand::imm(0))
    }

    fn symbol_name(view: *mut View, operand: Operand) -> Str<'static> {
        let (session, function) = read(view);
        let is_symbol = matches!(operand.kind, OperandKind::GLOBAL | OperandKind::EXTERNAL_SYMBOL | OperandKind::MC_SYMBOL);
        let spelling = function.text(operand.name().filter(|_| is_symbol).unwrap_or_default());
        session.lend_text(unquote(spelling).into_owned())
    }

    fn target_flags(view: *mut View, operand: Operand) -> Str<'static> {
        Str::new(read(view).1.target_flags(operand).unwrap_or_default())
    }

    fn set_bundled(view: *mut View, inst: Inst, bundled: u32) -> Status {
        status(edit(view, |function| function.set_bundled(inst, bundled != 0)))
    }

    fn attribute(view: *mut View, name: Str, value: *mut Str<'static>) -> u32 {
        let found = read(view).1.attribute(name.as_str());
        store(value, Str::new(found.unwrap_or_default()));
        found.is_some().into()
    }

    fn random(view: *mut View) -> u64 {
        read(view).0.random.next()
    }
}
