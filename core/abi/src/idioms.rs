//! The things that each CPU writes in its own way: addresses, copies, constants, calls and saving a register.

use crate::*;
use abi_stable::StableAbi;

type View = FunctionView<'static>;
type Target = TargetView<'static>;

open_enum! {
    /// How an [`Address`] widens its index.
    Extension: u32 {
        /// It is as wide as the address.
        NONE = 0, "none";
        ZERO_32 = 1, "zero-32";
        SIGN_32 = 2, "sign-32";
    }
}

flag_set! {
    /// What else an access does with its [`Address`].
    AddressFlags: u32 {
        /// It also adds to its base register, before or after.
        UPDATES_BASE = 0, "updates-base";
    }
}

/// `segment + base + index * scale + offset`. A register that is absent is [`Reg::NONE`].
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
pub struct Address {
    /// A register, or a stack object until the frame is laid out.
    pub base: Operand,
    /// A register.
    pub index: Operand,
    /// A number of bytes, whatever unit the instruction counts in; or a symbol.
    pub offset: Operand,
    /// What the index is multiplied by.
    pub scale: u32,
    /// How the index is widened first.
    pub extension: Extension,
    /// x86's segment register.
    pub segment: Reg,
    /// What else happens.
    pub flags: AddressFlags,
    /// How many bytes are read or written; 0 if that is not known. It is ignored in an address that is given.
    pub width: u64,
}

impl Address {
    /// A register plus a number of bytes.
    pub fn new(base: impl Into<Reg>, offset: i64) -> Self {
        let (base, index, offset) = (Operand::read(base), Operand::read(Reg::NONE), Operand::imm(offset));
        let (extension, segment, flags) = (Extension::NONE, Reg::NONE, AddressFlags::NONE);
        Self { base, index, offset, scale: 1, extension, segment, flags, width: 0 }
    }

    /// That of a stack object, until the frame is laid out; or of a global or symbol of this same program or library.
    pub fn of(place: Operand) -> Self {
        let nowhere = Self::new(Reg::NONE, 0);
        if place.is_frame_index() { Self { base: place, ..nowhere } } else { Self { offset: place, ..nowhere } }
    }
}

/// The values that an immediate's field can hold: the multiples of `step` from `least` to `most`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
pub struct ImmediateRange {
    /// The least.
    pub least: i64,
    /// The greatest.
    pub most: i64,
    /// At least 1.
    pub step: i64,
}

impl ImmediateRange {
    /// Whether `value` is one of them.
    pub fn contains(self, value: i64) -> bool {
        (self.least..=self.most).contains(&value) && value.checked_rem(self.step) == Some(0)
    }
}

impl std::fmt::Display for ImmediateRange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} to {}", self.least, self.most)?;
        if self.step > 1 { write!(f, " in steps of {}", self.step) } else { Ok(()) }
    }
}

/// Code for x86-64, AArch64 and RISC-V 64, at any stage after selection. None of it changes the flags, or a register
/// that it is not given. Each function that returns a status is an edit, and [`EditTable`] has the reason for a refusal.
#[repr(C)]
#[derive(StableAbi)]
pub struct IdiomTable {
    /// 1 if an instruction has one address, which is then stored. amdgcn's and generic accesses have them too.
    pub address: unsafe extern "C" fn(function: *mut View, inst: Inst, address: *mut Address) -> u32,
    /// Gives an instruction another address. It is refused if the opcode has no room for some part.
    pub set_address: unsafe extern "C" fn(function: *mut View, inst: Inst, address: Address) -> Status,
    /// Puts an address in a 64-bit register. Of x86's segments, it knows `$fs` on ELF.
    pub compute_address: unsafe extern "C" fn(function: *mut View, at: Position, to: Reg, address: Address) -> Status,
    /// Loads 64 bits.
    pub load: unsafe extern "C" fn(function: *mut View, at: Position, to: Reg, address: Address) -> Status,
    /// Stores 64 bits. It borrows a register if the address needs one.
    pub store: unsafe extern "C" fn(function: *mut View, at: Position, from: Reg, address: Address) -> Status,
    /// Copies a register, on any target. It asks LLVM for physical registers that are not both general ones.
    pub copy: unsafe extern "C" fn(function: *mut View, at: Position, to: Reg, from: Reg) -> Status,
    /// Puts a number in a general register, also on amdgcn and in generic code.
    pub constant: unsafe extern "C" fn(function: *mut View, at: Position, to: Reg, value: i64) -> Status,
    /// Fills `registers` with `count` general registers of 64 bits that overlap none of `taken`. They may be
    /// overwritten at the point that is stored in `at`. Those that were not free are saved before it and restored after
    /// it, with the red zone and the unwind info kept right. Before allocation they are new virtual registers.
    pub borrow_registers: unsafe extern "C" fn(
        function: *mut View,
        at: *mut Position,
        taken: Array<'_, Reg>,
        registers: *mut Reg,
        count: u32,
    ) -> Status,
    /// The same for the condition flags. What holds them meanwhile overlaps none of `taken`.
    pub borrow_flags: unsafe extern "C" fn(function: *mut View, at: *mut Position, taken: Array<'_, Reg>) -> Status,
    /// 1 if `call` may be used at a point.
    pub can_call_at: unsafe extern "C" fn(function: *mut View, at: Position) -> u32,
    /// Calls a C function with 64-bit integers or pointers, at the `ssa` stage, and stores the register with its result.
    pub call: unsafe extern "C" fn(
        function: *mut View,
        at: Position,
        callee: Str<'_>,
        arguments: Array<'_, VReg>,
        result: *mut VReg,
    ) -> Status,
    /// The first point of a block at which code may go: past phis, labels, landing pads and the room for patches.
    pub first_point: unsafe extern "C" fn(function: *mut View, block: Block) -> Position,
    /// The point before a block's terminators.
    pub last_point: unsafe extern "C" fn(function: *mut View, block: Block) -> Position,
    /// 1 if it is known what an explicit operand's field can hold, which is then stored. Any thread may call it.
    pub immediate_range:
        unsafe extern "C" fn(target: *const Target, opcode: Opcode, index: u32, range: *mut ImmediateRange) -> u32,
}

impl Table for IdiomTable {
    const ID: &'static str = "mirplug.idioms.1";
}
