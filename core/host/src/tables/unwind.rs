//! A laid-out frame, and unwind directives.

use super::loan::table_functions;
use super::session::{View, edit, read, status, store, workspace};
use mirplug_abi::*;
use mirplug_idioms::{self as idioms, Frame};

pub(super) static TABLE: UnwindTable =
    UnwindTable { prologue_end, epilogue_starts, return_address, saved_register, stack_object, cfi, new_cfi };

table_functions! {
    fn prologue_end(view: *mut View) -> Position {
        Frame::prologue_end(read(view).1)
    }

    fn epilogue_starts(view: *mut View) -> Array<'static, Position> {
        let kept = &mut workspace(view).positions;
        *kept = Frame::epilogue_starts(read(view).1);
        Array::new(kept)
    }

    fn return_address(view: *mut View, at: Position) -> Location {
        workspace(view).frame.saved_register(read(view).1, at, None).unwrap_or_default()
    }

    fn saved_register(view: *mut View, at: Position, reg: Reg) -> Location {
        workspace(view).frame.saved_register(read(view).1, at, Some(reg)).unwrap_or_default()
    }

    fn stack_object(view: *mut View, at: Position, object: Operand) -> Location {
        workspace(view).frame.stack_object(read(view).1, at, object).unwrap_or_default()
    }

    fn cfi(view: *mut View, operand: Operand) -> Cfi {
        let function = read(view).1;
        if function.has_name(Name(operand.id)) { idioms::cfi::read(function, operand) } else { Cfi::default() }
    }

    fn new_cfi(view: *mut View, directive: Cfi, operand: *mut Operand) -> Status {
        status(edit(view, |function| idioms::cfi::operand(function, directive)).map(|made| store(operand, made)))
    }
}
