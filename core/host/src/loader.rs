//! Opens a shared library and checks that it speaks our ABI.

#![allow(unsafe_code)]

use crate::tables;
use abi_stable::abi_stability::abi_checking::check_layout_compatibility;
use abi_stable::library::{AbiHeaderRef, ROOT_MODULE_LOADER_NAME};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use mirplug_abi::layout::{ALL_TABLES, LAYOUTS, LayoutsRef};
use mirplug_abi::{ABI_VERSION, ENTRY_SYMBOL, Entry, PluginDescriptor};
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, ProgramHeader};
use object::{NativeEndian, ReadCache};
use std::error::Error as _;
use std::path::Path;

const REBUILD: &str = "rebuild it against an unmodified mirplug-sdk 1.x";

/// The descriptor of the plugin at `path`, or the reason that it cannot be used.
pub(crate) fn open(path: &Path) -> Result<&'static PluginDescriptor, String> {
    // With no directory in it, `dlopen` would search the system's libraries.
    let path = path.canonicalize().map_err(|error| error.to_string())?;
    if let Some((length, needed)) = shortfall(&path) {
        return Err(format!("it is cut short, at {length} of at least {needed} bytes; build or copy it again"));
    }
    // A function that was bound only on its first call could turn out to be missing, and end the process there.
    // SAFETY: a plugin is native code that the user chose to run, initialisers included.
    let library = unsafe { Library::open(Some(&path), RTLD_NOW | RTLD_LOCAL) }.map_err(|error| {
        let reason = error.source().map_or_else(|| error.to_string(), ToString::to_string);
        reason.trim_start_matches(&format!("{}: ", path.display())).to_owned()
    })?;
    // Descriptors and thread-local destructors point into the library, so it is never closed.
    let library: &'static Library = Box::leak(Box::new(library));

    // SAFETY: the ABI gives the symbol this type.
    let entry = unsafe { library.get::<Entry>(ENTRY_SYMBOL) }.map_err(|_| {
        format!("it is no mirplug plugin, since it does not export `{ENTRY_SYMBOL}`; a Rust plugin needs `mirplug_sdk::export!`, and a C one `MP_PLUGIN`")
    })?;
    // SAFETY: the entry takes nothing. Every version of the descriptor starts with its version.
    let (descriptor, version) = unsafe {
        let descriptor = entry();
        (descriptor, descriptor.cast::<u32>().as_ref().copied())
    };
    let descriptor = match version {
        // SAFETY: a descriptor of our version has our layout, and lives as long as the library.
        Some(ABI_VERSION) => unsafe { &*descriptor },
        Some(version) => {
            let advice = if version > ABI_VERSION { "upgrade mirplug" } else { "use `MP_PLUGIN` to describe it" };
            return Err(format!("it was built for ABI {version}, and this mirplug has ABI {ABI_VERSION}; {advice}"));
        }
        None => return Err(format!("its `{ENTRY_SYMBOL}` returned null")),
    };
    // A later plugin may also have longer records, and an upgrade is then the cure for both.
    check_tables(descriptor).and_then(|()| check_layouts(library)).map(|()| descriptor)
}

/// The length of a 64-bit ELF file and the end of what it says it holds, if that is later. `dlopen` would crash on it.
fn shortfall(path: &Path) -> Option<(u64, u64)> {
    let file = std::fs::File::open(path).ok()?;
    let length = file.metadata().ok()?.len();
    let file = &ReadCache::new(file);
    let header = FileHeader64::<NativeEndian>::parse(file).ok()?;
    let needed = match header.program_headers(NativeEndian, file) {
        Ok(segments) => {
            let ranges = segments.iter().map(|segment| segment.file_range(NativeEndian));
            ranges.map(|(start, size)| start.saturating_add(size)).max()?
        }
        Err(_) => {
            let size = u64::from(header.e_phnum(NativeEndian)) * u64::from(header.e_phentsize(NativeEndian));
            header.e_phoff(NativeEndian).saturating_add(size)
        }
    };
    (length < needed).then_some((length, needed))
}

/// A Rust plugin shows how it lays out each table. A C plugin has only the header's word.
fn check_layouts(library: &'static Library) -> Result<(), String> {
    // SAFETY: abi_stable's symbol is its header, whose first bytes `upgrade` checks.
    let Ok(header) = (unsafe { library.get::<AbiHeaderRef>(ROOT_MODULE_LOADER_NAME) }) else { return Ok(()) };
    // abi_stable's own reports run to hundreds of lines, and the cure is always the same.
    let theirs = header.upgrade().and_then(|header| header.init_root_module::<LayoutsRef>());
    let theirs = theirs.map_err(|_| format!("its abi_stable header is not one that mirplug can read; {REBUILD}"))?;
    for table in theirs.tables().as_slice() {
        let Some(ours) = LAYOUTS.iter().find(|ours| ours.id == table.id) else { continue };
        match (check_layout_compatibility(ours.layout, table.layout), table.id.as_str()) {
            (Ok(()), ALL_TABLES) => break,
            (Ok(()), _) | (Err(_), ALL_TABLES) => {}
            (Err(_), id) => return Err(format!("its layout of `{id}` differs from mirplug's; {REBUILD}")),
        }
    }
    Ok(())
}

fn check_tables(plugin: &PluginDescriptor) -> Result<(), String> {
    match plugin.required_tables.iter().map(|id| id.as_str()).find(|id| tables::find(id).is_none()) {
        Some(id) => Err(format!("it needs the table `{id}`, which this mirplug lacks; upgrade mirplug")),
        None => Ok(()),
    }
}

/// Checks that we have what a plugin needs, and introduces ourselves.
pub(crate) fn initialize(plugin: &PluginDescriptor) -> Result<(), String> {
    check_tables(plugin)?;
    if let Some(pass) = plugin.passes.iter().find(|pass| pass.run.is_none()) {
        return Err(format!("its pass `{}` has no `run` function", pass.name.as_str()));
    }
    if let Some(init) = plugin.init {
        // SAFETY: the host is a static.
        unsafe { init(&tables::HOST) };
    }
    Ok(())
}
