//! `mirplug setup`, and the `--llvm` flag that uses what it made.

use crate::args::Setup;
use crate::failure::{Failure, print};
use mirplug_bridge::{Llvm, OLDEST_BRIDGED, OLDEST_DESCRIBED};
use mirplug_target::BUNDLED_LLVM;

use std::path::PathBuf;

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

/// The descriptions that `--llvm` names.
#[derive(Clone)]
pub struct Descriptions {
    /// None for the bundled ones.
    pub folder: Option<PathBuf>,
    pub major: u32,
}

impl Descriptions {
    pub fn of_version(version: &str) -> Result<Self, String> {
        // As `MIRPLUG_LLVM=` gives it.
        if version.is_empty() {
            return Ok(Self { folder: None, major: BUNDLED_LLVM });
        }
        let major = version.split('.').next().and_then(|major| major.parse().ok());
        match major.ok_or("expected a major version, such as 19")? {
            ..OLDEST_DESCRIBED => Err(format!("mirplug needs LLVM {OLDEST_DESCRIBED} or later")),
            major => match mirplug_bridge::descriptions_of(major) {
                None if major != BUNDLED_LLVM => Err(format!(
                    "LLVM {major} is not set up; run `mirplug setup --llvm-config PATH` with its llvm-config"
                )),
                folder => Ok(Self { folder, major }),
            },
        }
    }
}
