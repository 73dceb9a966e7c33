//! The shared library of `expand-vp`.

mirplug_sdk::export!(plugin: mirplug_expand_vp::PLUGIN);
