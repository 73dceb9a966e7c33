//! The module that functions belong to, and the globals that a pass adds to it.

use crate::*;
use abi_stable::StableAbi;

/// One file or translation unit. It belongs to the thread that was given it, until the call returns.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct ModuleView<'a> {
    /// The name of its file.
    pub name: Str<'a>,
    /// The pass's own, which `begin_module` may set. Runs on several threads may share what it points to.
    pub state: *mut Opaque,
}

open_enum! {
    /// Who can name a global.
    Linkage: u32 {
        /// This module, and it has no symbol.
        PRIVATE = 0, "private";
        /// This module.
        INTERNAL = 1, "internal";
        /// Every module.
        EXTERNAL = 2, "external";
        /// Every module; the linker keeps one of their definitions.
        WEAK = 3, "weak";
        /// Another module defines it.
        DECLARATION = 4, "declaration";
    }
}

flag_set! {
    /// The nature of a global.
    GlobalFlags: u32 {
        CONSTANT = 0, "constant";
        /// Only the program or library that it is linked into can name it.
        HIDDEN = 1, "hidden";
    }
}

open_enum! {
    /// What a [`Field`] holds.
    FieldKind: u32 {
        /// Its `bytes`.
        BYTES = 0, "bytes";
        /// `size` bytes of zero.
        ZEROS = 1, "zeros";
        /// The low `size` bytes of `value`, in the target's order.
        INTEGER = 2, "integer";
        /// The address of the global or function that its `bytes` name.
        POINTER = 3, "pointer";
    }
}

/// One piece of a global's first value. Pieces follow each other with no padding.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct Field<'a> {
    /// See [`FieldKind`].
    pub bytes: Array<'a, u8>,
    /// See [`FieldKind`].
    pub size: u64,
    /// See [`FieldKind`].
    pub value: u64,
    /// What it holds.
    pub kind: FieldKind,
}

/// A global variable.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct GlobalSpec<'a> {
    /// Its name.
    pub name: Str<'a>,
    /// Its section, unless that is left to LLVM.
    pub section: Str<'a>,
    /// Its first value.
    pub fields: Array<'a, Field<'a>>,
    /// Its alignment, a power of two.
    pub align: u32,
    /// Its address space.
    pub address_space: u32,
    /// Who can name it.
    pub linkage: Linkage,
    /// Its nature.
    pub flags: GlobalFlags,
}

/// The module. Call these on the thread that was given the function or the module.
#[repr(C)]
#[derive(StableAbi)]
pub struct ModuleTable {
    /// A function's module. It lives until the pass returns.
    pub module_of: unsafe extern "C" fn(function: *mut FunctionView<'static>) -> *mut ModuleView<'static>,
    /// Adds a global, which the host copies. The pass must have [`PassFlags::ADDS_GLOBALS`]. Adding the same
    /// one again does nothing.
    pub add_global: unsafe extern "C" fn(module: *mut ModuleView<'static>, spec: *const GlobalSpec<'_>) -> Status,
    /// Why the last global was refused. It lives until the next is added.
    pub refusal: unsafe extern "C" fn(module: *mut ModuleView<'static>) -> Str<'static>,
}

impl Table for ModuleTable {
    const ID: &'static str = "mirplug.module.1";
}
