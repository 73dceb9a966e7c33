//! What a function holds besides its instructions: its properties, its frame, its constant pool and its jump tables.

use crate::*;
use abi_stable::StableAbi;

type View = FunctionView<'static>;

flag_set! {
    /// What LLVM notes of a function, each under its key in a `.mir` file.
    #[doc(alias = "MachineFunctionProperties")]
    FunctionFlags: u32 {
        EXPOSES_RETURNS_TWICE = 0, "exposesReturnsTwice";
        LEGALIZED = 1, "legalized";
        REG_BANK_SELECTED = 2, "regBankSelected";
        SELECTED = 3, "selected";
        FAILED_ISEL = 4, "failedISel";
        TRACKS_LIVENESS = 5, "tracksRegLiveness";
        HAS_WIN_CFI = 6, "hasWinCFI";
        NO_PHIS = 7, "noPhis";
        IS_SSA = 8, "isSSA";
        NO_VREGS = 9, "noVRegs";
        HAS_FAKE_USES = 10, "hasFakeUses";
        CALLS_EH_RETURN = 11, "callsEHReturn";
        CALLS_UNWIND_INIT = 12, "callsUnwindInit";
        HAS_EH_CONT_TARGET = 13, "hasEHContTarget";
        HAS_EH_SCOPES = 14, "hasEHScopes";
        HAS_EH_FUNCLETS = 15, "hasEHFunclets";
        IS_OUTLINED = 16, "isOutlined";
        DEBUG_INSTR_REF = 17, "debugInstrRef";
        FAILS_VERIFICATION = 18, "failsVerification";
        TRACKS_DEBUG_USER_VALUES = 19, "tracksDebugUserValues";
    }
}

/// A function's properties. It is passed by value, so it never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
pub struct FunctionInfo {
    /// The alignment of its code.
    pub align: u64,
    /// What holds of it.
    pub flags: FunctionFlags,
}

/// A physical register that holds an argument.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
#[cfg_attr(feature = "pod", derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct FunctionLiveIn {
    /// The register.
    pub reg: Reg,
    /// The virtual register that it is copied to, or [`VReg::NONE`].
    pub vreg: VReg,
}

/// An argument that a call passes in a register, as LLVM notes it for debug information.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
#[doc(alias = "CallSiteInfo")]
#[cfg_attr(feature = "pod", derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct CallArgument {
    /// Its place among the arguments.
    pub index: u32,
    /// The register.
    pub reg: Reg,
}

flag_set! {
    /// What LLVM notes of a frame, each under its key in `frameInfo`.
    FrameFlags: u32 {
        FRAME_ADDRESS_TAKEN = 0, "isFrameAddressTaken";
        RETURN_ADDRESS_TAKEN = 1, "isReturnAddressTaken";
        HAS_STACK_MAP = 2, "hasStackMap";
        HAS_PATCH_POINT = 3, "hasPatchPoint";
        ADJUSTS_STACK = 4, "adjustsStack";
        HAS_CALLS = 5, "hasCalls";
        HAS_OPAQUE_SP_ADJUSTMENT = 6, "hasOpaqueSPAdjustment";
        HAS_VA_START = 7, "hasVAStart";
        HAS_MUST_TAIL_IN_VARARG_FUNCTION = 8, "hasMustTailInVarArgFunc";
        HAS_TAIL_CALL = 9, "hasTailCall";
        CALLEE_SAVED_INFO_VALID = 10, "isCalleeSavedInfoValid";
    }
}

/// A function's frame as a whole. It is passed by value, so it never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
#[doc(alias = "MachineFrameInfo")]
#[cfg_attr(feature = "pod", derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct FrameInfo {
    /// Its bytes, once it is laid out.
    pub stack_size: u64,
    /// What the target adds to the offsets of its objects.
    pub offset_adjustment: i64,
    /// The largest alignment of any object.
    pub max_align: u64,
    /// The bytes of the objects that were laid out early, as one block.
    pub local_frame_size: u64,
    /// The most bytes that a call passes on the stack, or [`FrameInfo::NOT_COMPUTED`].
    pub max_call_frame_size: u32,
    /// What holds of it.
    pub flags: FrameFlags,
}

impl FrameInfo {
    /// Stands for a size that LLVM has yet to work out.
    pub const NOT_COMPUTED: u32 = u32::MAX;
}

impl Default for FrameInfo {
    fn default() -> Self {
        Self {
            stack_size: 0,
            offset_adjustment: 0,
            max_align: 1,
            local_frame_size: 0,
            max_call_frame_size: Self::NOT_COMPUTED,
            flags: FrameFlags::NONE,
        }
    }
}

open_enum! {
    /// The stack that an object lies on.
    #[doc(alias = "TargetStackID")]
    StackId: u32 {
        DEFAULT = 0, "default";
        SGPR_SPILL = 1, "sgpr-spill";
        SCALABLE_VECTOR = 2, "scalable-vector";
        WASM_LOCAL = 3, "wasm-local";
        SCALABLE_PREDICATE_VECTOR = 4, "scalable-predicate-vector";
        /// One of a later LLVM's.
        OTHER = 254, "other";
        NO_ALLOC = 255, "noalloc";
    }
}

flag_set! {
    /// What sort of object a stack object is.
    StackObjectFlags: u32 {
        /// Its place is not LLVM's to choose, as an argument's is not.
        FIXED = 0, "fixed";
        SPILL_SLOT = 1, "spill-slot";
        VARIABLE_SIZED = 2, "variable-sized";
        /// A fixed object that the function never writes.
        IMMUTABLE = 3, "isImmutable";
        /// A fixed object that LLVM IR may point to.
        ALIASED = 4, "isAliased";
        /// The epilogue puts its saved register back.
        RESTORED = 5, "callee-saved-restored";
    }
}

/// All that is known of a stack object.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
#[cfg_attr(feature = "pod", derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct StackObject {
    /// Its size and place.
    pub slot: StackSlot,
    /// The `id` of the `STACK_OBJECT` or `FIXED_STACK_OBJECT` operands that name it.
    pub id: u32,
    /// What sort it is.
    pub flags: StackObjectFlags,
    /// The stack that it lies on.
    pub stack: StackId,
    /// The callee-saved register that it holds, or [`Reg::NONE`].
    pub saved_register: Reg,
}

impl StackObject {
    /// An operand that names it.
    pub fn operand(&self) -> Operand {
        let is_fixed = self.flags.has(StackObjectFlags::FIXED);
        Operand::new(if is_fixed { OperandKind::FIXED_STACK_OBJECT } else { OperandKind::STACK_OBJECT }, self.id, 0)
    }
}

flag_set! {
    /// The bits of an AMD GPU's floating-point mode.
    FloatMode: u32 {
        IEEE = 0, "ieee";
        DX10_CLAMP = 1, "dx10-clamp";
        FP32_INPUT_DENORMALS = 2, "fp32-input-denormals";
        FP32_OUTPUT_DENORMALS = 3, "fp32-output-denormals";
        FP64_FP16_INPUT_DENORMALS = 4, "fp64-fp16-input-denormals";
        FP64_FP16_OUTPUT_DENORMALS = 5, "fp64-fp16-output-denormals";
    }
}

/// What AMDGPU notes of a function; empty on other targets. It is passed by value, so it never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
#[doc(alias = "SIMachineFunctionInfo")]
pub struct GpuInfo {
    /// The bits of the mode that are set on entry. One that a file leaves out is neither here nor in `mode_off`.
    pub mode_on: FloatMode,
    /// The bits that are clear.
    pub mode_off: FloatMode,
    /// The register that describes scratch memory, or [`Reg::NONE`].
    pub scratch_resource: Reg,
    /// 1 if the sign of a zero never matters, which LLVM 22 and earlier say of a whole function.
    pub no_signed_zeros: u32,
}

open_enum! {
    /// Whether a lane of a constant has a value.
    LaneState: u32 {
        DEFINED = 0, "defined";
        UNDEF = 1, "undef";
        POISON = 2, "poison";
    }
}

/// One lane of a constant-pool entry; a scalar has one.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, StableAbi)]
pub struct PoolLane {
    /// The low 64 bits of an integer, which is not sign-extended, or of a float's encoding, as in [`FloatConstant`].
    pub low: u64,
    /// The rest.
    pub high: u64,
    /// Whether those mean anything.
    pub state: LaneState,
}

impl PoolLane {
    /// A lane that may hold anything.
    pub const UNDEF: Self = Self { low: 0, high: 0, state: LaneState::UNDEF };
    /// A lane of poison.
    pub const POISON: Self = Self { low: 0, high: 0, state: LaneState::POISON };

    /// Its bits, if it has a value.
    pub fn bits(self) -> Option<u128> {
        (self.state == LaneState::DEFINED).then_some(u128::from(self.high) << 64 | u128::from(self.low))
    }
}

impl From<u128> for PoolLane {
    fn from(bits: u128) -> Self {
        Self { low: bits as u64, high: (bits >> 64) as u64, state: LaneState::DEFINED }
    }
}

impl From<FloatConstant> for PoolLane {
    fn from(value: FloatConstant) -> Self {
        value.to_bits().into()
    }
}

/// An entry of the constant pool. It is passed by value, so it never grows.
#[repr(C)]
#[derive(Clone, Copy, Default, StableAbi)]
#[doc(alias = "MachineConstantPoolEntry")]
pub struct PoolEntry<'a> {
    /// Its lanes, first to last; none if it is opaque.
    pub lanes: Array<'a, PoolLane>,
    /// How LLVM spells it, if it is opaque.
    pub text: Str<'a>,
    /// Its alignment; 0 if a file leaves that to the data layout.
    pub align: u64,
    /// An integer, a float or a fixed vector of either. Anything else, such as an address or an array, is opaque and
    /// has no type. So is what exceeds [`PoolEntry::MAX_LANES`] or [`PoolEntry::MAX_LANE_BITS`].
    pub ty: Type,
}

impl PoolEntry<'_> {
    /// The most lanes that an entry with a type has.
    pub const MAX_LANES: u32 = 1024;
    /// The most bits in each.
    pub const MAX_LANE_BITS: u32 = 128;

    /// A lane of integers, with its sign extended, if it has a value.
    pub fn integer(&self, lane: usize) -> Option<i128> {
        let bits = self.lanes.get(lane).filter(|_| self.ty.kind == TypeKind::SCALAR)?.bits()?;
        let spare = u128::BITS.checked_sub(self.ty.size)?;
        Some((bits.checked_shl(spare)? as i128) >> spare)
    }

    /// A lane of floats, if it has a value.
    pub fn float(&self, lane: usize) -> Option<FloatConstant> {
        let bits = self.lanes.get(lane).filter(|_| self.ty.holds_floats())?.bits()?;
        Some(FloatConstant::from_bits(self.ty.kind, bits))
    }
}

open_enum! {
    /// What the entries of a function's jump tables hold. The code that reads a table must agree with it.
    #[doc(alias = "JTEntryKind")]
    JumpTableKind: u32 {
        /// A file with no table does not say.
        NONE = 0, "none";
        /// The block's address.
        BLOCK_ADDRESS = 1, "block-address";
        GP_RELATIVE_64 = 2, "gp-rel64-block-address";
        GP_RELATIVE_32 = 3, "gp-rel32-block-address";
        /// The block's distance from the table, or from another base that the target chooses.
        LABEL_DIFFERENCE_32 = 4, "label-difference32";
        LABEL_DIFFERENCE_64 = 5, "label-difference64";
        /// The target puts the table among the instructions.
        INLINE = 6, "inline";
        /// Whatever the target makes of a block.
        CUSTOM_32 = 7, "custom32";
    }
}

/// Properties, the frame, the constant pool and jump tables, as edits have left them. An operand of another kind gets an
/// empty answer. Those that make an operand are edits, and refuse as those of [`EditTable`] do.
#[repr(C)]
#[derive(StableAbi)]
pub struct FrameTable {
    /// The function's properties.
    pub function_info: unsafe extern "C" fn(function: *mut View) -> FunctionInfo,
    /// What AMDGPU notes of it.
    pub gpu_info: unsafe extern "C" fn(function: *mut View) -> GpuInfo,
    /// The registers that hold its arguments.
    pub live_ins: unsafe extern "C" fn(function: *mut View) -> Array<'static, FunctionLiveIn>,
    /// The register that the allocator is asked to give a virtual one, or [`Reg::NONE`].
    pub register_hint: unsafe extern "C" fn(function: *mut View, vreg: VReg) -> Reg,
    /// The arguments that are noted for a call.
    pub call_arguments: unsafe extern "C" fn(function: *mut View, call: Inst) -> Array<'static, CallArgument>,
    /// Its frame as a whole.
    pub frame_info: unsafe extern "C" fn(function: *mut View) -> FrameInfo,
    /// Its stack objects that are not fixed, by ascending `id`.
    pub stack_objects: unsafe extern "C" fn(function: *mut View) -> Array<'static, StackObject>,
    /// Those that are.
    pub fixed_stack_objects: unsafe extern "C" fn(function: *mut View) -> Array<'static, StackObject>,
    /// The entry that a `CONSTANT_POOL` operand names.
    pub pool_entry: unsafe extern "C" fn(function: *mut View, operand: Operand) -> PoolEntry<'static>,
    /// Makes an entry of the constant pool. An integer's bits beyond its type are ignored.
    pub new_pool_entry: unsafe extern "C" fn(
        function: *mut View,
        ty: Type,
        lanes: Array<'_, PoolLane>,
        align: u64,
        made: *mut Operand,
    ) -> Status,
    /// The kind of all its jump tables. Inside a compiler that is known even if it has none.
    pub jump_table_kind: unsafe extern "C" fn(function: *mut View) -> JumpTableKind,
    /// The destinations of a `JUMP_TABLE` operand.
    pub jump_table: unsafe extern "C" fn(function: *mut View, operand: Operand) -> Array<'static, Block>,
    /// Makes a jump table, which must be of the function's kind if that is known. It adds no edge.
    pub new_jump_table: unsafe extern "C" fn(
        function: *mut View,
        kind: JumpTableKind,
        blocks: Array<'_, Block>,
        made: *mut Operand,
    ) -> Status,
}

impl Table for FrameTable {
    const ID: &'static str = "mirplug.frame.1";
}
