//! The stock plugins, and those that the user names.

use crate::args::{Passes, Plugins};
use crate::failure::Failure;
use mirplug_abi::PluginDescriptor;
use mirplug_host::{Origin, Pipeline, Registry};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub const SEARCH_PATH: &str = "MIRPLUG_PLUGIN_PATH";
/// What `--vs` takes for the passes that are linked in.
pub const BUILT_IN_WORD: &str = "built-in";

/// `cargo install` cannot ship libraries, so each stock plugin is linked in as well.
static BUILT_IN: &[PluginDescriptor] = &[
    mirplug_si_fold_operands::PLUGIN,
    mirplug_scalarizer::PLUGIN,
    mirplug_nvptx_expand::PLUGIN,
    mirplug_const_fold::PLUGIN,
    mirplug_expand_compress::PLUGIN,
    mirplug_expand_vp::PLUGIN,
    mirplug_dce::PLUGIN,
];

/// Loads what a pipeline needs.
pub fn load_for(passes: &Passes) -> Result<Registry, Failure> {
    let text = passes.text();
    load(&passes.plugins, |name| Pipeline::names_in(&text).contains(&name))
}

/// Loads the named plugins, and the stock library of each remaining pass that is `wanted`.
pub fn load(named: &Plugins, wanted: impl Fn(&str) -> bool) -> Result<Registry, Failure> {
    let mut registry = built_in()?;
    for name in &named.libraries {
        registry.load(&find(name)?)?;
    }
    let built_in = registry.passes().iter().filter(|pass| *pass.origin() == Origin::BuiltIn && wanted(pass.name()));
    let libraries: Vec<_> = built_in.filter_map(|pass| stock_library(pass.plugin())).collect();
    libraries.iter().try_for_each(|path| registry.load_stock(path))?;
    Ok(registry)
}

/// The files that [`load`] would take its passes from, found without loading any.
pub fn files(named: &Plugins, wanted: impl Fn(&str) -> bool) -> Result<Vec<PathBuf>, Failure> {
    let stock = BUILT_IN.iter().filter(|plugin| plugin.passes.iter().any(|pass| wanted(pass.name.as_str())));
    let stock = stock.map(|plugin| stock_library(plugin).map_or_else(own_file, Ok));
    named.libraries.iter().map(|name| find(name)).chain(stock).collect()
}

pub fn own_file() -> Result<PathBuf, Failure> {
    std::env::current_exe().map_err(|error| Failure::io("find mirplug's own file", &error))
}

/// `registry` with the passes of another library, or of the word `built-in`, in place of their namesakes.
pub fn load_rival(registry: &Registry, rival: &Path, pipeline: &str) -> Result<Registry, Failure> {
    let mut others = Registry::default();
    if rival == BUILT_IN_WORD {
        others = built_in()?
    } else {
        others.load(&find(rival)?)?
    }
    let replaces = |name| others.passes().iter().any(|other| other.name() == name);
    if !Pipeline::names_in(pipeline).into_iter().any(replaces) {
        return Err(Failure::usage(format_args!("{} has none of the passes in `{pipeline}`", rival.display())));
    }
    Ok(registry.overlaid_with(&others)?)
}

fn built_in() -> Result<Registry, Failure> {
    let mut registry = Registry::default();
    BUILT_IN.iter().try_for_each(|plugin| registry.add_built_in(plugin))?;
    Ok(registry)
}

/// The library that `-l` names. The current folder counts only for a path, or a name with the library suffix.
pub fn find(name: &Path) -> Result<PathBuf, Failure> {
    let text = name.to_string_lossy();
    let is_file_name = text.ends_with(DLL_SUFFIX);
    if text.contains('/') || (is_file_name && name.exists()) {
        return Ok(name.to_owned());
    }
    let files =
        if is_file_name { vec![text.to_string()] } else { vec![file_name(&text), file_name(&text.replace('-', "_"))] };
    let folders: Vec<PathBuf> = search_path().chain(own_folder()).collect();
    let mut candidates = folders.iter().flat_map(|folder| files.iter().map(|file| folder.join(file)));
    candidates.find(|path| path.is_file()).ok_or_else(|| {
        let folders: Vec<_> = folders.iter().map(|folder| folder.display().to_string()).collect();
        let (file, folders) = (&files[files.len() - 1], folders.join(", "));
        Failure::message(format_args!(
            "there is no plugin `{text}`: {file} is not in {folders}; give its path, or set {SEARCH_PATH}"
        ))
    })
}

/// [`SEARCH_PATH`] for a process in another folder.
pub fn absolute_search_path() -> OsString {
    std::env::join_paths(search_path().filter_map(|folder| std::path::absolute(folder).ok())).unwrap_or_default()
}

/// An empty entry does not mean the current folder, as it would in `PATH`.
fn search_path() -> impl Iterator<Item = PathBuf> {
    let folders = Vec::from_iter(std::env::split_paths(&std::env::var_os(SEARCH_PATH).unwrap_or_default()));
    folders.into_iter().filter(|folder| !folder.as_os_str().is_empty())
}

fn own_folder() -> Option<PathBuf> {
    Some(own_file().ok()?.parent()?.to_owned())
}

fn file_name(library: &str) -> String {
    format!("{DLL_PREFIX}{library}{DLL_SUFFIX}")
}

/// The shared copy of a built-in plugin, if it lies beside the binary.
fn stock_library(plugin: &PluginDescriptor) -> Option<PathBuf> {
    let name = plugin.name.as_str().strip_prefix("mirplug-")?.replace('-', "_");
    Some(own_folder()?.join(file_name(&name))).filter(|path| path.is_file())
}
