//! Addresses, copies, constants, calls and borrowed registers; and register pressure.

use super::loan::table_functions;
use super::session::{View, edit, read, status, store as put, workspace};
use super::target::subtarget;
use mirplug_abi::*;
use mirplug_idioms::{self as idioms, Emitter};
use mirplug_ir::EditError;

pub(super) static TABLE: IdiomTable = IdiomTable {
    address,
    set_address,
    compute_address,
    load,
    store,
    copy,
    constant,
    borrow_registers,
    borrow_flags,
    can_call_at,
    call,
    first_point,
    last_point,
    immediate_range,
};
pub(super) static PRESSURE: PressureTable = PressureTable { pressure, occupancy };

/// An edit of several steps, which is taken back whole if one is refused.
///
/// # Safety
/// As for [`edit`].
pub(super) unsafe fn emit<T>(
    view: *mut View,
    at: Position,
    make: impl FnOnce(&mut Emitter) -> Result<T, EditError>,
) -> Option<T> {
    // SAFETY: the caller's promise.
    unsafe {
        let stage = (*view).stage;
        let outcome = edit(view, |function| {
            let start = function.checkpoint();
            make(&mut Emitter::new(function, at, stage)?).inspect_err(|_| function.roll_back(start))
        });
        if outcome.is_none() {
            workspace(view).frame = idioms::Frame::default();
        }
        outcome
    }
}

unsafe extern "C" fn immediate_range(
    target: *const TargetView<'static>,
    opcode: Opcode,
    index: u32,
    out: *mut ImmediateRange,
) -> u32 {
    // SAFETY: the ABI asks for the host's own target, and for a place to write.
    unsafe { subtarget(target).and_then(|it| it.immediate_range(opcode, index as usize)).map(|range| put(out, range)) }
        .is_some()
        .into()
}

table_functions! {
    fn address(view: *mut View, inst: Inst, out: *mut Address) -> u32 {
        let function = read(view).1;
        function.contains(inst).then(|| idioms::address(function, inst)).flatten().map(|found| put(out, found)).is_some().into()
    }

    fn set_address(view: *mut View, inst: Inst, address: Address) -> Status {
        let at = Position { block: (*view).entry, before: Inst::NONE };
        status(emit(view, at, |out| idioms::set_address(out.f, inst, &address)))
    }

    fn compute_address(view: *mut View, at: Position, to: Reg, address: Address) -> Status {
        status(emit(view, at, |out| out.compute_address(to, &address, &mut workspace(view).labels)))
    }

    fn load(view: *mut View, at: Position, to: Reg, address: Address) -> Status {
        status(emit(view, at, |out| out.load(to, &address, &mut workspace(view).labels)))
    }

    fn store(view: *mut View, at: Position, from: Reg, address: Address) -> Status {
        status(emit(view, at, |out| {
            let own = workspace(view);
            out.store(from, &address, &mut own.frame, &mut own.labels)
        }))
    }

    fn copy(view: *mut View, at: Position, to: Reg, from: Reg) -> Status {
        status(emit(view, at, |out| if out.copy(to, from)? { Ok(()) } else { workspace(view).llvm()?.copy(out, to, from) }))
    }

    fn constant(view: *mut View, at: Position, to: Reg, value: i64) -> Status {
        status(emit(view, at, |out| out.constant(to, value)))
    }

    fn borrow_registers(view: *mut View, at: *mut Position, taken: Array<Reg>, registers: *mut Reg, count: u32) -> Status {
        const MOST: u32 = 64;
        let Some(&start) = at.as_ref().filter(|_| !registers.is_null() && count <= MOST) else { return Status::FAILED };
        let (taken, mut found) = (Vec::from_iter(taken.iter().copied()), vec![Reg::NONE; count as usize]);
        let inside = emit(view, start, |out| out.borrow_registers(&taken, &mut found, &mut workspace(view).frame).map(|_| out.position()));
        status(inside.map(|inside| {
            registers.copy_from(found.as_ptr(), found.len());
            at.write(inside);
        }))
    }

    fn borrow_flags(view: *mut View, at: *mut Position, taken: Array<Reg>) -> Status {
        let (Some(&start), taken) = (at.as_ref(), Vec::from_iter(taken.iter().copied())) else { return Status::FAILED };
        let inside = emit(view, start, |out| out.borrow_flags(&taken, &mut workspace(view).frame).map(|()| out.position()));
        status(inside.map(|inside| at.write(inside)))
    }

    fn can_call_at(view: *mut View, at: Position) -> u32 {
        idioms::can_call_at(read(view).1, at).into()
    }

    fn call(view: *mut View, at: Position, callee: Str, arguments: Array<VReg>, result: *mut VReg) -> Status {
        let (callee, arguments) = (mirplug_text::quote(callee.as_str()).into_owned(), Vec::from_iter(arguments.iter().copied()));
        status(emit(view, at, |out| out.call(&callee, &arguments)).map(|found| put(result, found)))
    }

    fn first_point(view: *mut View, block: Block) -> Position {
        let function = read(view).1;
        if function.contains_block(block) { idioms::first_point(function, block) } else { super::loan::NoAnswer::none() }
    }

    fn last_point(view: *mut View, block: Block) -> Position {
        let function = read(view).1;
        if function.contains_block(block) { idioms::last_point(function, block) } else { super::loan::NoAnswer::none() }
    }

    fn pressure(view: *mut View, class: RegClass) -> Array<'static, u32> {
        let kept = &mut workspace(view).pressure;
        *kept = idioms::pressure(read(view).1, class);
        Array::new(kept)
    }

    fn occupancy(view: *mut View, vgprs: u32) -> u32 {
        idioms::occupancy(read(view).1, vgprs)
    }
}
