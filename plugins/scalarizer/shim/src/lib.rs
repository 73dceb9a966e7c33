//! The shared library of `scalarizer`.

mirplug_sdk::export!(plugin: mirplug_scalarizer::PLUGIN);
