//! What a function that was read from LLVM IR has beyond generic MIR.

use super::loan::table_functions;
use super::session::{View, edit, read, status};
use mirplug_abi::*;
use mirplug_ir::Function;
use mirplug_ir::llvm_ir::Construct;

pub(super) static TABLE: LlvmIrTable =
    LlvmIrTable { is_llvm_ir, memory_facts, element_offset, tail_kind, call_attribute, metadata, inherit };

fn facts_of(function: &Function, inst: Inst) -> Option<MemoryFacts> {
    let access = |direction: MemoryFlags, is_volatile| {
        if is_volatile { direction | MemoryFlags::VOLATILE } else { direction }
    };
    let (ty, align, flags) = match function.construct_of(inst)?.0 {
        Construct::Fence { ordering, .. } => return Some(MemoryFacts { ordering, ..MemoryFacts::default() }),
        Construct::Element(ty) => (ty, 0, MemoryFlags::NONE),
        Construct::Alloca { ty, align, .. } => (ty, align, MemoryFlags::NONE),
        Construct::Load { ty, align, is_volatile, .. } => (ty, align, access(MemoryFlags::LOAD, is_volatile)),
        Construct::Store { ty, align, is_volatile, .. } => (ty, align, access(MemoryFlags::STORE, is_volatile)),
        _ => return None,
    };
    let layout = function.layouts().of(ty).unwrap_or_default();
    Some(MemoryFacts { layout, align: if align == 0 { layout.align } else { align }, flags, ..MemoryFacts::default() })
}

/// # Safety
/// As for [`read`].
unsafe fn holder(view: *mut View, inst: Inst) -> Option<&'static Function> {
    // SAFETY: the caller's promise.
    Some(unsafe { read(view) }.1).filter(|function| function.contains(inst))
}

table_functions! {
    fn is_llvm_ir(view: *mut View) -> u32 {
        read(view).1.is_from_ir().into()
    }

    fn memory_facts(view: *mut View, inst: Inst) -> MemoryFacts {
        holder(view, inst).and_then(|function| facts_of(function, inst)).unwrap_or_default()
    }

    fn element_offset(view: *mut View, inst: Inst, indices: Array<i64>, offset: *mut i64) -> u32 {
        let function = holder(view, inst).filter(|function| function.inst(inst).opcode == Opcode::G_ELEMENT_PTR);
        let indices: Vec<i64> = indices.iter().copied().collect();
        let found = function.and_then(|it| mirplug_text::ll::element_offset(it, *it.operands(inst).get(1)?, &indices));
        found.zip(offset.as_mut()).map(|(found, place)| *place = found).is_some().into()
    }

    fn tail_kind(view: *mut View, inst: Inst) -> TailKind {
        let of = |function: &Function| match function.construct_of(inst) {
            Some((Construct::Call(call), _)) => Some(call.tail),
            _ => Some(function.details(inst)?.tail),
        };
        holder(view, inst).and_then(of).unwrap_or_default()
    }

    fn call_attribute(view: *mut View, inst: Inst, place: AttributePlace, name: Str, value: *mut Str<'static>) -> u32 {
        let found = holder(view, inst).and_then(|function| function.call_attribute(inst, place, name.as_str()));
        if !value.is_null() {
            value.write(Str::new(found.unwrap_or_default()));
        }
        found.is_some().into()
    }

    fn metadata(view: *mut View, inst: Inst, kind: Str) -> Str<'static> {
        Str::new(holder(view, inst).and_then(|function| function.attachment(inst, kind.as_str())).unwrap_or_default())
    }

    fn inherit(view: *mut View, whole: Inst, parts: Array<Inst>, what: Inheritance) -> Status {
        status(edit(view, |function| function.inherit(whole, parts.iter().copied(), what)))
    }
}
