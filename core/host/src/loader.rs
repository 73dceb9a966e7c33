//! Opens a shared library and checks that it speaks our ABI.

#![allow(unsafe_code)]

use crate::tables;
use abi_stable::abi_stability::abi_checking::check_layout_compatibility;
use abi_stable::library::{AbiHeaderRef, ROOT_MODULE_LOADER_NAME};
use libloading::Library;
use mirplug_abi::layout::{LAYOUTS, LayoutsRef};
use mirplug_abi::{ABI_VERSION, ENTRY_SYMBOL, Entry, PluginDescriptor};
use std::error::Error as _;
use std::os::unix::fs::FileExt;
use std::path::Path;

const REBUILD: &str = "rebuild it against an unmodified mirplug-sdk 1.x";

/// The descriptor of the plugin at `path`, or the reason that it cannot be used.
pub(crate) fn open(path: &Path) -> Result<&'static PluginDescriptor, String> {
    // With no directory in it, `dlopen` would search the system's libraries.
    let path = path.canonicalize().map_err(|error| error.to_string())?;
    if let Some((length, needed)) = shortfall(&path) {
        return Err(format!("it is cut short, at {length} of at least {needed} bytes; build or copy it again"));
    }
    // SAFETY: a plugin is native code that the user chose to run, initialisers included.
    let library = unsafe { Library::new(&path) }.map_err(|error| {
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
    let mut header = [0; 64];
    file.read_exact_at(&mut header, 0).ok().filter(|()| header.starts_with(b"\x7fELF\x02\x01"))?;
    let number = |bytes: &[u8]| bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte));
    let (table, entry_size, count) = (number(&header[32..40]), number(&header[54..56]), number(&header[56..58]));
    let segment_end = |index: u64| {
        let (mut entry, at) = ([0; 40], table.saturating_add(index * entry_size));
        let is_there = file.read_exact_at(&mut entry, at).is_ok();
        if is_there {
            number(&entry[8..16]).saturating_add(number(&entry[32..40]))
        } else {
            at.saturating_add(entry_size)
        }
    };
    Some((file.metadata().ok()?.len(), (0..count).map(segment_end).max()?)).filter(|(length, needed)| length < needed)
}

/// A Rust plugin shows how it lays out each table. A C plugin has only the header's word.
fn check_layouts(library: &'static Library) -> Result<(), String> {
    // SAFETY: abi_stable's symbol is its header, whose first bytes `upgrade` checks.
    let Ok(header) = (unsafe { library.get::<AbiHeaderRef>(ROOT_MODULE_LOADER_NAME) }) else { return Ok(()) };
    // abi_stable's own reports run to hundreds of lines, and the cure is always the same.
    let theirs = header.upgrade().and_then(|header| header.init_root_module::<LayoutsRef>());
    let theirs = theirs.map_err(|_| format!("its abi_stable header is not one that mirplug can read; {REBUILD}"))?;
    for table in theirs.tables().as_slice() {
        let ours = LAYOUTS.iter().find(|ours| ours.id == table.id);
        if ours.is_some_and(|ours| check_layout_compatibility(ours.layout, table.layout).is_err()) {
            return Err(format!("its layout of `{}` differs from mirplug's; {REBUILD}", table.id));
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
