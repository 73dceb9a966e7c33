//! The `--llvm` flag, which uses what `mirplug setup` made.

use mirplug_bridge::OLDEST_DESCRIBED;
use mirplug_target::BUNDLED_LLVM;
use std::path::PathBuf;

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
