//! The abi_stable root module through which a Rust plugin shows its layout of each table.
//!
//! Each layout is checked alone. One growing prefix type would refuse old plugins in a new host.

// abi_stable generates undocumented items, with its own naming, beside the prefix type.
#![allow(missing_docs, non_camel_case_types)]

use crate::*;
use abi_stable::library::{CheckTypeLayout, LibHeader, RootModule, RootModuleResult};
use abi_stable::prefix_type::PrefixTypeTrait;
use abi_stable::sabi_types::VersionStrings;
use abi_stable::std_types::{RSlice, RStr};
use abi_stable::type_layout::TypeLayout;
use abi_stable::{StableAbi, declare_root_module_statics};

/// How one side of the boundary lays out one table.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct TableLayout {
    /// The table's id.
    pub id: RStr<'static>,
    /// Its layout.
    pub layout: &'static TypeLayout,
}

impl TableLayout {
    /// The layout of `T`.
    pub const fn of<T: Table>() -> Self {
        Self { id: RStr::from_str(T::ID), layout: T::LAYOUT }
    }
}

/// The id of a record that holds all the others. Tables share most of their records, so checking that one takes a
/// fraction of the time. It differs whenever a release adds a table, and each is then checked alone.
pub const ALL_TABLES: &str = "mirplug.all";

macro_rules! layouts {
    ($($table:ident),* $(,)?) => {
        #[repr(C)]
        #[derive(StableAbi)]
        struct AllTables(PluginDescriptor, $($table),*);

        /// The layouts that this build of the crate has.
        pub static LAYOUTS: &[TableLayout] = &[
            TableLayout { id: RStr::from_str(ALL_TABLES), layout: AllTables::LAYOUT },
            TableLayout { id: RStr::from_str("mirplug.plugin.1"), layout: PluginDescriptor::LAYOUT },
            $(TableLayout::of::<$table>()),*
        ];
    };
}

layouts! {
    ReportTable, TargetTable, QueryTable, EditTable, BlockTable, EdgeTable, MachineTable, ModuleTable, ConstantTable,
    FrameTable, OperationTable, LayoutTable, LlvmIrTable, NoteTable, IdiomTable, UnwindTable, LabelTable, QuestionTable,
    PressureTable, RuleTable,
}

/// The root module.
#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = LayoutsRef)))]
pub struct Layouts {
    /// One entry for each table that the plugin was built to know.
    #[sabi(last_prefix_field)]
    pub tables: RSlice<'static, TableLayout>,
}

impl RootModule for LayoutsRef {
    declare_root_module_statics! {LayoutsRef}
    const BASE_NAME: &'static str = "mirplug_plugin";
    const NAME: &'static str = "mirplug_plugin";
    // Not the crate's version: a plugin from a later 1.x must load while it needs no later table.
    const VERSION_STRINGS: VersionStrings = VersionStrings::new("1.0.0");
}

/// The root module for `tables`.
pub fn root_module(tables: &'static [TableLayout]) -> LayoutsRef {
    Layouts { tables: RSlice::from_slice(tables) }.leak_into_prefix()
}

/// The header that a plugin exports under abi_stable's symbol.
pub const fn library_header() -> LibHeader {
    extern "C" fn load() -> RootModuleResult {
        abi_stable::library::__call_root_module_loader(|| root_module(LAYOUTS))
    }
    // SAFETY: `load` returns a `LayoutsRef`, which is the type named here.
    unsafe { LibHeader::from_constructor::<LayoutsRef>(load, CheckTypeLayout::Yes) }
}
