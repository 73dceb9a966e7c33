//! The shared library of `dce`.

mirplug_sdk::export!(plugin: mirplug_dce::PLUGIN);
