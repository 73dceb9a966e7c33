//! The shared library of `nvptx-expand`.

mirplug_sdk::export!(plugin: mirplug_nvptx_expand::PLUGIN);
