//! The shared library of `si-fold-operands`.

mirplug_sdk::export!(plugin: mirplug_si_fold_operands::PLUGIN);
