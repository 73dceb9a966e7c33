//! `mirplug setup`.

use crate::args::Setup;
use crate::failure::{Failure, print};
use mirplug_bridge::{Llvm, OLDEST_BRIDGED};

pub fn run(args: &Setup) -> Result<(), Failure> {
    print(&set_up(args).map_err(Failure::message)?)
}

fn set_up(args: &Setup) -> Result<String, Box<dyn std::error::Error>> {
    let llvm = Llvm::find(args.llvm_config.as_deref())?;
    llvm.drop_damaged()?;
    let prepared = llvm.prepare()?;
    llvm.remember()?;
    let mut targets = mirplug_target::back_ends_in(&prepared.descriptions)?;
    targets.sort();
    let bridge = match prepared.bridge {
        Some(library) => library.display().to_string(),
        None => format!("none; it needs LLVM {OLDEST_BRIDGED} or later"),
    };
    Ok(format!(
        "LLVM {}: {}\ndescriptions: {}\ntargets: {}\nbridge: {bridge}\n",
        llvm.version(),
        llvm.config().display(),
        prepared.descriptions.display(),
        targets.join(" "),
    ))
}
