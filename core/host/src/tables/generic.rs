//! The facts of operations, and the data layout.

use super::loan::table_functions;
use super::session::{View, read};
use mirplug_abi::*;
use mirplug_ir::Row;
use mirplug_ir::llvm_ir::IrType;

pub(super) static OPERATIONS: OperationTable = OperationTable { facts };
pub(super) static LAYOUT: LayoutTable = LayoutTable { is_big_endian, type_layout, implied_align };

table_functions! {
    fn facts(view: *mut View, inst: Inst) -> OperationFacts {
        let (session, function) = read(view);
        let row = function.contains(inst).then(|| (*session.operations).of(function, inst)).flatten();
        row.map(Row::facts_view).unwrap_or_default()
    }

    fn is_big_endian(view: *mut View) -> u32 {
        read(view).1.layout().is_big_endian.into()
    }

    fn type_layout(view: *mut View, ty: Type) -> MemoryLayout {
        read(view).1.layouts().of(IrType::Leaf(ty)).unwrap_or_default()
    }

    fn implied_align(view: *mut View, ty: Type) -> u64 {
        read(view).1.implied_align(ty)
    }
}
