//! The stock plugins, and those that the user names.

use crate::args::{Passes, Plugins};
use mirplug_abi::PluginDescriptor;
use mirplug_host::{Error, Origin, Pipeline, Registry};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;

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
pub fn load_for(passes: &Passes) -> Result<Registry, Error> {
    let text = passes.text();
    load(&passes.plugins, |name| Pipeline::names_in(&text).contains(&name))
}

/// Loads the named plugins, and the stock library of each remaining pass that is `wanted`.
pub fn load(named: &Plugins, wanted: impl Fn(&str) -> bool) -> Result<Registry, Error> {
    let mut registry = Registry::default();
    BUILT_IN.iter().try_for_each(|plugin| registry.add_built_in(plugin))?;
    named.libraries.iter().try_for_each(|path| registry.load(path))?;
    let built_in = registry.passes().iter().filter(|pass| *pass.origin() == Origin::BuiltIn && wanted(pass.name()));
    let libraries: Vec<_> = built_in.filter_map(|pass| stock_library(pass.plugin())).collect();
    libraries.iter().try_for_each(|path| registry.load_stock(path))?;
    Ok(registry)
}

/// The shared copy of a built-in plugin, if it lies beside the binary.
fn stock_library(plugin: &PluginDescriptor) -> Option<PathBuf> {
    let name = plugin.name.as_str().strip_prefix("mirplug-")?.replace('-', "_");
    Some(std::env::current_exe().ok()?.with_file_name(format!("{DLL_PREFIX}{name}{DLL_SUFFIX}")))
        .filter(|path| path.is_file())
}
