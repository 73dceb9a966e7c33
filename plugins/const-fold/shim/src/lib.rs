//! The shared library of `const-fold`.

mirplug_sdk::export!(plugin: mirplug_const_fold::PLUGIN);
