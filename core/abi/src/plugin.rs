//! What a plugin exports.

use crate::{Array, FunctionView, ModuleView, OperationRow, Stage, Str, TargetView};
use abi_stable::StableAbi;

/// The version of this contract.
pub const ABI_VERSION: u32 = 1;

/// The one symbol that a plugin must export, an [`Entry`].
pub const ENTRY_SYMBOL: &str = "mirplug_plugin";

/// Returns the plugin's descriptor, which must live as long as the process.
pub type Entry = unsafe extern "C" fn() -> *const PluginDescriptor;

open_enum! {
    /// How a call ended.
    Status: u32 {
        OK = 0, "ok";
        /// The reason was given to the host, or can be had from it.
        FAILED = 1, "failed";
    }
}

/// Memory whose layout is its owner's business.
#[repr(C)]
#[derive(StableAbi)]
pub struct Opaque {
    private: [u8; 0],
}

/// The host. It lives as long as the process.
#[repr(C)]
#[derive(StableAbi)]
pub struct Host {
    /// The table with this id, or null. Any thread may call it, and the table lives as long as the process.
    pub query: unsafe extern "C" fn(id: Str<'_>) -> *const Opaque,
}

/// A plugin.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct PluginDescriptor {
    /// [`ABI_VERSION`].
    pub abi_version: u32,
    /// Its name in messages.
    pub name: Str<'static>,
    /// Its own version.
    pub version: Str<'static>,
    /// Its passes.
    pub passes: Array<'static, PassDescriptor>,
    /// The ids of the tables that it cannot work without.
    pub required_tables: Array<'static, Str<'static>>,
    /// Called before anything else, each time that the plugin is loaded.
    pub init: Option<unsafe extern "C" fn(host: *const Host)>,
}

open_enum! {
    /// The values that an option takes.
    OptionKind: u32 {
        /// Written `name` or `no-name`.
        FLAG = 0, "flag";
        /// Written `name=12`.
        INTEGER = 1, "integer";
        /// Written `name=text`.
        TEXT = 2, "text";
    }
}

/// The value of an option.
#[repr(C)]
#[derive(Clone, Copy, Default, StableAbi)]
pub struct OptionValue<'a> {
    /// An integer, or 1 for a flag that is on.
    pub number: i64,
    /// Text.
    pub text: Str<'a>,
}

/// An option of a pass.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct PassOption {
    /// Its name in a pipeline.
    pub name: Str<'static>,
    /// One line on what it does.
    pub help: Str<'static>,
    /// Its value when the pipeline gives none.
    pub default: OptionValue<'static>,
    /// The values that it takes.
    pub kind: OptionKind,
}

impl PassOption {
    const fn new(name: &'static str, help: &'static str, kind: OptionKind, number: i64, text: &'static str) -> Self {
        Self { name: Str::new(name), help: Str::new(help), default: OptionValue { number, text: Str::new(text) }, kind }
    }

    /// An option that is on or off.
    pub const fn flag(name: &'static str, default: bool, help: &'static str) -> Self {
        Self::new(name, help, OptionKind::FLAG, default as i64, "")
    }

    /// An option that takes a whole number.
    pub const fn integer(name: &'static str, default: i64, help: &'static str) -> Self {
        Self::new(name, help, OptionKind::INTEGER, default, "")
    }

    /// An option that takes text.
    pub const fn text(name: &'static str, default: &'static str, help: &'static str) -> Self {
        Self::new(name, help, OptionKind::TEXT, 0, default)
    }
}

flag_set! {
    /// What a pass says of itself.
    PassFlags: u32 {
        /// One instance may run on several functions at once.
        PARALLEL = 0, "parallel";
        /// It may add globals. They go before the functions of a `.mir` file, so the host holds its output back.
        ADDS_GLOBALS = 1, "adds-globals";
        /// It may use [`QuestionTable`](crate::QuestionTable). `mirplug opt` then runs it inside llc.
        ASKS_LLVM = 2, "asks-llvm";
        /// It is for a compiler's stages after SSA form, and `run` first gets each function at `ssa` too, to prepare it.
        PREPARES = 3, "prepares";
    }
}

/// A pass.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct PassDescriptor {
    /// Its name in a pipeline.
    pub name: Str<'static>,
    /// One line on what it does.
    pub summary: Str<'static>,
    /// The architectures that it needs, with commas between; empty for any.
    pub archs: Str<'static>,
    /// Its options.
    pub options: Array<'static, PassOption>,
    /// Rows that it adds to the table of operations.
    pub operations: Array<'static, OperationRow<'static>>,
    /// The stages that it accepts.
    pub stages: Stage,
    /// What it says of itself.
    pub flags: PassFlags,
    /// Makes the instance for one subtarget, on any thread. `options` follows the order of the
    /// descriptor's and lives for the call.
    pub create: Option<
        unsafe extern "C" fn(
            target: *const TargetView<'static>,
            options: Array<'_, OptionValue<'_>>,
            instance: *mut *mut Opaque,
        ) -> Status,
    >,
    /// Runs on one function, on any thread.
    pub run: Option<unsafe extern "C" fn(instance: *const Opaque, function: *mut FunctionView<'static>) -> Status>,
    /// Frees an instance after its last run.
    pub destroy: Option<unsafe extern "C" fn(instance: *mut Opaque)>,
    /// Runs once before a module's first function, on any thread. `options` is as for `create`.
    pub begin_module:
        Option<unsafe extern "C" fn(module: *mut ModuleView<'static>, options: Array<'_, OptionValue<'_>>) -> Status>,
    /// Runs once after a module's last function, on any thread, unless the run has failed.
    pub end_module:
        Option<unsafe extern "C" fn(module: *mut ModuleView<'static>, options: Array<'_, OptionValue<'_>>) -> Status>,
    /// Frees the state that `begin_module` set, however the run has ended.
    pub free_state: Option<unsafe extern "C" fn(state: *mut Opaque)>,
}
