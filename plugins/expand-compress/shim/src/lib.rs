//! The shared library of `expand-compress`.

mirplug_sdk::export!(plugin: mirplug_expand_compress::PLUGIN);
