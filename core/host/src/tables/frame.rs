//! What a function holds besides its instructions.

use super::loan::{NoAnswer, table_functions};
use super::session::{View, edit, read, status};
use mirplug_abi::*;
use mirplug_ir::PoolValue;
use std::ptr::NonNull;

pub(super) static TABLE: FrameTable = FrameTable {
    function_info,
    gpu_info,
    live_ins,
    register_hint,
    call_arguments,
    frame_info,
    stack_objects,
    fixed_stack_objects,
    pool_entry,
    new_pool_entry,
    jump_table_kind,
    jump_table,
    new_jump_table,
};

macro_rules! empty_by_default {
    ($($type:ty),*) => {$(
        impl NoAnswer for $type {
            fn none() -> Self {
                Self::default()
            }
        }
    )*};
}

empty_by_default!(FunctionInfo, GpuInfo, FrameInfo, PoolEntry<'static>, JumpTableKind);
empty_by_default!(Array<'static, FunctionLiveIn>, Array<'static, CallArgument>, Array<'static, StackObject>);

table_functions! {
    fn function_info(view: *mut View) -> FunctionInfo {
        read(view).1.info()
    }

    fn gpu_info(view: *mut View) -> GpuInfo {
        read(view).1.gpu_info()
    }

    fn live_ins(view: *mut View) -> Array<'static, FunctionLiveIn> {
        Array::new(read(view).1.live_ins())
    }

    fn register_hint(view: *mut View, vreg: VReg) -> Reg {
        read(view).1.register_hint(vreg).unwrap_or(Reg::NONE)
    }

    fn call_arguments(view: *mut View, call: Inst) -> Array<'static, CallArgument> {
        Array::new(read(view).1.annotations(call).map_or(&[], |annotations| &annotations.call_arguments))
    }

    fn frame_info(view: *mut View) -> FrameInfo {
        read(view).1.frame_info()
    }

    fn stack_objects(view: *mut View) -> Array<'static, StackObject> {
        Array::new(&read(view).1.objects().stack)
    }

    fn fixed_stack_objects(view: *mut View) -> Array<'static, StackObject> {
        Array::new(&read(view).1.objects().fixed_stack)
    }

    fn pool_entry(view: *mut View, operand: Operand) -> PoolEntry<'static> {
        let Some(constant) = read(view).1.pool_constant(operand) else { return PoolEntry::default() };
        let entry = PoolEntry { align: constant.align, ..PoolEntry::default() };
        match &constant.value {
            PoolValue::Lanes(ty, lanes) => PoolEntry { ty: *ty, lanes: Array::new(lanes), ..entry },
            PoolValue::Opaque(text) => PoolEntry { text: Str::new(text), ..entry },
        }
    }

    fn jump_table_kind(view: *mut View) -> JumpTableKind {
        read(view).1.objects().jump_table_kind
    }

    fn jump_table(view: *mut View, operand: Operand) -> Array<'static, Block> {
        Array::new(read(view).1.jump_table(operand).map_or(&[], |table| &table.blocks))
    }

    // These two copy their array, since it may be one of the function's own.
    fn new_pool_entry(view: *mut View, ty: Type, lanes: Array<PoolLane>, align: u64, made: *mut Operand) -> Status {
        let Some(made) = NonNull::new(made) else { return Status::FAILED };
        let lanes = lanes.iter().copied().collect();
        status(edit(view, |function| function.new_pool_constant(ty, lanes, align)).map(|operand| made.write(operand)))
    }

    fn new_jump_table(view: *mut View, kind: JumpTableKind, blocks: Array<Block>, made: *mut Operand) -> Status {
        let Some(made) = NonNull::new(made) else { return Status::FAILED };
        let blocks = blocks.iter().copied().collect();
        status(edit(view, |function| function.new_jump_table(kind, blocks)).map(|operand| made.write(operand)))
    }
}
