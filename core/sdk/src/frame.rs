//! What a function holds besides its instructions. Each answer is as edits have left it.

#![allow(unsafe_code)]

use crate::host::tables;
use crate::{Function, Result};
use mirplug_abi::*;

impl Function {
    /// Its properties, such as whether it tracks liveness.
    #[doc(alias = "getProperties")]
    pub fn info(&self) -> FunctionInfo {
        // SAFETY: the view is the running pass's.
        unsafe { (tables().frame.function_info)(self.view) }
    }

    /// What AMDGPU notes of it, such as its floating-point mode.
    pub fn gpu_info(&self) -> GpuInfo {
        // SAFETY: the view is the running pass's.
        unsafe { (tables().frame.gpu_info)(self.view) }
    }

    /// The registers that hold its arguments.
    #[doc(alias = "liveins")]
    pub fn function_live_ins(&self) -> impl Iterator<Item = &FunctionLiveIn> {
        // SAFETY: the view is the running pass's, and the answer lives until an edit.
        unsafe { (tables().frame.live_ins)(self.view) }.iter()
    }

    /// The register, physical or virtual, that the allocator is asked to give `vreg`.
    #[doc(alias = "getSimpleHint")]
    pub fn register_hint(&self, vreg: VReg) -> Option<Reg> {
        // SAFETY: the view is the running pass's.
        Some(unsafe { (tables().frame.register_hint)(self.view, vreg) }).filter(|&hint| hint != Reg::NONE)
    }

    /// The arguments that are noted for a call, as they are in optimized code with debug information.
    pub fn call_arguments(&self, call: Inst) -> impl Iterator<Item = &CallArgument> {
        // SAFETY: as in `function_live_ins`.
        unsafe { (tables().frame.call_arguments)(self.view, call) }.iter()
    }

    /// Its frame as a whole.
    #[doc(alias = "getFrameInfo")]
    pub fn frame_info(&self) -> FrameInfo {
        // SAFETY: the view is the running pass's.
        unsafe { (tables().frame.frame_info)(self.view) }
    }

    /// Its stack objects, the fixed ones first.
    pub fn stack_objects(&self) -> impl Iterator<Item = &StackObject> {
        let lists = [tables().frame.fixed_stack_objects, tables().frame.stack_objects];
        // SAFETY: as in `function_live_ins`.
        lists.map(|list| unsafe { list(self.view) }).into_iter().flat_map(Array::iter)
    }

    /// The entry of the constant pool that an operand names. The operand's own offset is not applied.
    #[doc(alias = "getConstantPool")]
    pub fn pool_entry(&self, operand: Operand) -> Option<PoolEntry<'_>> {
        // SAFETY: as in `function_live_ins`.
        let entry = unsafe { (tables().frame.pool_entry)(self.view, operand) };
        (!entry.lanes.is_empty() || !entry.text.as_str().is_empty()).then_some(entry)
    }

    /// Puts an integer, a float or a vector of either in the constant pool, and gives the operand that names it. A lane
    /// is a `u128`, a [`FloatConstant`] or a `PoolLane`. An integer's bits beyond its type are ignored.
    #[doc(alias = "getConstantPoolIndex")]
    pub fn new_pool_entry(
        &mut self,
        ty: Type,
        lanes: impl IntoIterator<Item: Into<PoolLane>>,
        align: u64,
    ) -> Result<Operand> {
        let lanes: Vec<PoolLane> = lanes.into_iter().map(Into::into).collect();
        // SAFETY: see `made`; the lanes live for the call.
        self.made(|view, made| unsafe { (tables().frame.new_pool_entry)(view, ty, Array::new(&lanes), align, made) })
    }

    /// What the entries of its jump tables hold. Inside a compiler that is known even if it has none.
    #[doc(alias = "getJumpTableEncoding")]
    pub fn jump_table_kind(&self) -> Option<JumpTableKind> {
        // SAFETY: the view is the running pass's.
        Some(unsafe { (tables().frame.jump_table_kind)(self.view) }).filter(|&kind| kind != JumpTableKind::NONE)
    }

    /// The destinations of the jump table that an operand names.
    pub fn jump_table(&self, operand: Operand) -> &[Block] {
        // SAFETY: as in `function_live_ins`.
        unsafe { (tables().frame.jump_table)(self.view, operand) }.as_slice()
    }

    /// Makes a jump table, and gives the operand that names it. `kind` must be [`Self::jump_table_kind`] if that is
    /// known. The edges are yours to add.
    #[doc(alias = "createJumpTableIndex")]
    pub fn new_jump_table(&mut self, kind: JumpTableKind, blocks: &[Block]) -> Result<Operand> {
        // SAFETY: see `made`; the blocks live for the call.
        self.made(|view, made| unsafe { (tables().frame.new_jump_table)(view, kind, Array::new(blocks), made) })
    }
}
