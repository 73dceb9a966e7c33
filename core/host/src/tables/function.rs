//! Queries and edits of the function that a pass runs on.

use super::loan::table_functions;
use super::session::{View, edit, edit_with, read, status};
use mirplug_abi::*;

pub(super) static QUERIES: QueryTable =
    QueryTable { text, property, successors, predecessors, flow, operation, pointer_size, print };
pub(super) static EDITS: EditTable =
    EditTable { refusal, intern, new_vreg, constrain, insert, replace, set_operand, relocate, erase };

table_functions! {
    fn text(view: *mut View, name: Name) -> Str<'static> {
        let (session, function) = read(view);
        let operand = Operand::new(OperandKind::IR_TEXT, name.0, 0);
        let text = mirplug_text::ll::operand_text(function, operand);
        if function.construct(operand).is_some() {
            session.construct_names.borrow_mut().entry(text.to_owned()).or_insert(name);
        }
        Str::new(text)
    }

    fn property(view: *mut View, path: Str) -> Str<'static> {
        Str::new(read(view).1.property(path.as_str()).unwrap_or_default())
    }

    fn successors(view: *mut View, block: Block) -> Array<'static, Block> {
        let function = read(view).1;
        Array::new(if block.index() < function.block_count() { &function.block_detail(block).successors } else { &[] })
    }

    fn predecessors(view: *mut View, block: Block) -> Array<'static, Block> {
        let function = read(view).1;
        Array::new(if block.index() < function.block_count() { &function.block_detail(block).predecessors } else { &[] })
    }

    fn flow(view: *mut View) -> FlowView<'static> {
        read(view).1.flow().view()
    }

    fn operation(view: *mut View, inst: Inst) -> *const Operation<'static> {
        let (session, function) = read(view);
        let number = function.contains(inst).then(|| (*session.operations).number_of(function, inst)).flatten();
        number.and_then(|number| (&*session.rows).get(number)).map_or(std::ptr::null(), std::ptr::from_ref)
    }

    fn pointer_size(view: *mut View, address_space: u32) -> PointerSize {
        read(view).1.layout().pointer_size(address_space)
    }

    fn print(view: *mut View, inst: Inst) -> Str<'static> {
        let (session, function) = read(view);
        let printed = function.contains(inst).then(|| mirplug_text::mir::print_inst(function, inst));
        session.lend_text(printed.unwrap_or_default())
    }

    fn refusal(view: *mut View) -> Str<'static> {
        Str::new(&read(view).0.refusal)
    }

    fn intern(view: *mut View, text: Str) -> Name {
        // The text may be a part of one of the function's own names.
        let text = text.as_str().to_owned();
        let known = read(view).0.construct_names.borrow().get(&text).copied();
        known.or_else(|| edit(view, |function| Ok(function.intern(&text)))).unwrap_or_default()
    }

    fn new_vreg(view: *mut View, class: RegClass, bank: Bank, ty: Type) -> VReg {
        edit(view, |function| function.new_vreg(class, bank, ty)).unwrap_or_default()
    }

    fn constrain(view: *mut View, vreg: VReg, class: RegClass, bank: Bank, ty: Type) -> Status {
        status(edit(view, |function| function.constrain(vreg, class, bank, ty)))
    }

    fn insert(view: *mut View, at: Position, spec: *const InstSpec) -> Inst {
        let inst = spec.as_ref().and_then(|&spec| edit_with(view, spec, |function, new| function.insert(at, new)));
        inst.unwrap_or_default()
    }

    fn replace(view: *mut View, inst: Inst, spec: *const InstSpec) -> Status {
        status(spec.as_ref().and_then(|&spec| edit_with(view, spec, |function, new| function.replace(inst, new))))
    }

    fn set_operand(view: *mut View, inst: Inst, index: u32, operand: Operand) -> Status {
        status(edit(view, |function| function.set_operand(inst, index, operand)))
    }

    fn relocate(view: *mut View, inst: Inst, to: Position) -> Status {
        status(edit(view, |function| function.relocate(inst, to)))
    }

    fn erase(view: *mut View, inst: Inst) -> Status {
        status(edit(view, |function| function.erase(inst)))
    }
}
