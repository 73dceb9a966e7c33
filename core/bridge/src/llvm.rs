//! One installed LLVM, known by its llvm-config.

use crate::error::Package;
use crate::{Error, cache};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fmt, io};

/// The oldest LLVM whose targets can be described.
pub const OLDEST_DESCRIBED: u32 = 19;

/// The oldest LLVM that lets a plugin into its code generator.
pub const OLDEST_BRIDGED: u32 = 21;

/// An installed LLVM.
#[derive(Clone, Debug)]
pub struct Llvm {
    config: PathBuf,
    pub(crate) version: Version,
    /// Changes when llvm-config is moved or replaced.
    install: String,
}

/// The numbers of a version. Tools of one build spell what follows them differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub [u32; 3]);

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.trim().split(|letter: char| !letter.is_ascii_digit()).map(|word| word.parse().ok());
        Some(Self([numbers.next()??, numbers.next()??, numbers.next()??]))
    }

    pub fn major(self) -> u32 {
        self.0[0]
    }

    pub fn require_supported(self) -> Result<(), Error> {
        if self.major() >= OLDEST_DESCRIBED {
            return Ok(());
        }
        let problem = format!("LLVM {self} is too old: mirplug needs {OLDEST_DESCRIBED} or later");
        Err(Error::missing(problem, Package::Llvm(Some(mirplug_target::BUNDLED_LLVM))))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}

/// Where an llvm-config's version comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ask {
    /// The cache, which spares a process.
    IfUnknown,
    /// The program. A wrapper script stays the same while the LLVM behind it changes.
    Always,
}

impl Llvm {
    pub(crate) fn at(path: &Path, ask: Ask) -> Result<Self, Error> {
        let missing =
            |error: io::Error| Error::missing(format!("cannot find {}: {error}", path.display()), Package::Llvm(None));
        let config = path.canonicalize().map_err(missing)?;
        let install = cache::identity(&config, ()).map_err(missing)?;

        let known = cache::recall("versions", &install).and_then(|text| Version::parse(text.to_str()?));
        if let Some(version) = known.filter(|_| ask == Ask::IfUnknown) {
            return Ok(Self { config, version, install });
        }
        let version = Version::parse(&query(&config, &["--version"])?)
            .ok_or_else(|| Error(format!("{} is no llvm-config: `--version` gives no version", path.display())))?;
        // Without the record, the next run only asks again.
        _ = cache::record("versions", &install, version.to_string().as_ref());
        Ok(Self { config, version, install })
    }

    /// Its llvm-config.
    pub fn config(&self) -> &Path {
        &self.config
    }

    /// Such as `22.1.8`.
    pub fn version(&self) -> String {
        self.version.to_string()
    }

    /// Such as 22.
    pub fn major(&self) -> u32 {
        self.version.major()
    }

    /// Makes this the LLVM that [`Llvm::of_tool`] falls back on for its version, and the one that
    /// [`descriptions_of`](crate::descriptions_of) gives for its major version.
    ///
    /// # Errors
    /// If the cache cannot be written.
    pub fn remember(&self) -> Result<(), Error> {
        cache::record("chosen", &self.version(), &self.config)?;
        cache::record("chosen", &format!("{}-config", self.major()), &self.config)?;
        cache::record("chosen", &self.major().to_string(), self.folder_name().as_ref())
    }

    pub(crate) fn folder_name(&self) -> String {
        format!("llvm-{}-{}", self.version, self.install)
    }

    pub(crate) fn query(&self, arguments: &[&str]) -> Result<String, Error> {
        query(&self.config, arguments)
    }
}

fn query(config: &Path, arguments: &[&str]) -> Result<String, Error> {
    let output = Command::new(config).args(arguments).output().map_err(Error::io("run", config))?;
    if !output.status.success() {
        return Err(Error::failed(format!("run `{} {}`", config.display(), arguments.join(" ")), &output));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
