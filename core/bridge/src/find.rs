//! Chooses among the installed LLVMs.

use crate::error::Package;
use crate::llvm::{Ask, Version};
use crate::{Error, Llvm, cache};
use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Where Debian keeps each `llvm-N`.
const SYSTEM_FOLDER: &str = "/usr/lib";

impl Llvm {
    /// The LLVM of `llvm_config`, or else the newest on `PATH` or in `/usr/lib/llvm-N`.
    ///
    /// # Errors
    /// If there is none, or it is too old.
    pub fn find(llvm_config: Option<&Path>) -> Result<Self, Error> {
        let llvm = match llvm_config {
            Some(named) => Self::at(&on_path(named).unwrap_or_else(|| named.to_owned()), Ask::Always)?,
            None => every_config()
                .filter_map(|config| Self::at(&config, Ask::Always).ok())
                .min_by_key(|llvm| Reverse(llvm.version))
                .ok_or_else(|| Error::missing("cannot find llvm-config on PATH", Package::Llvm(None)))?,
        };
        llvm.version.require_supported()?;
        Ok(llvm)
    }

    /// The LLVM that a clang or llc in `bin_folder` belongs to, given the tool's version, such as `22.1.8`.
    /// Once that LLVM has been seen, this starts no process.
    ///
    /// # Errors
    /// If no llvm-config has exactly that version, or it is too old.
    pub fn of_tool(bin_folder: &Path, version: &str) -> Result<Self, Error> {
        let wanted = supported(version)?;
        let whose = format!("LLVM {wanted}, which the tools in {} are from", bin_folder.display());
        Self::matching(wanted, Some(bin_folder), |found| found == wanted).ok_or_else(|| not_found(&whose, wanted))
    }

    /// An LLVM whose headers fit a library that comes with none, as rustc's does. The patch releases of one version
    /// share their interface.
    ///
    /// # Errors
    /// As for [`Llvm::of_tool`].
    pub fn of_release(version: &str) -> Result<Self, Error> {
        let wanted @ Version([major, minor, _]) = supported(version)?;
        let found = Self::matching(wanted, None, |found| found.0[..2] == [major, minor]);
        found.ok_or_else(|| not_found(&format!("LLVM {major}.{minor}, which the compiler has in it"), wanted))
    }

    fn matching(wanted: Version, bin_folder: Option<&Path>, fits: impl Fn(Version) -> bool) -> Option<Self> {
        let major = wanted.major();
        let numbered = PathBuf::from(format!("llvm-config-{major}"));
        let candidates = || {
            let beside = bin_folder.into_iter().flat_map(|folder| [folder.join("llvm-config"), folder.join(&numbered)]);
            let chosen = [wanted.to_string(), format!("{major}-config")].into_iter();
            let chosen = chosen.filter_map(|name| cache::recall("chosen", &name)).map(PathBuf::from);
            let searched = path_folders().flat_map(|folder| [folder.join(&numbered), folder.join("llvm-config")]);
            let system = Path::new(SYSTEM_FOLDER).join(format!("llvm-{major}/bin/llvm-config"));
            beside.chain(chosen).chain(searched).chain([system])
        };
        let matching = |ask| candidates().find_map(|path| Self::at(&path, ask).ok().filter(|llvm| fits(llvm.version)));
        matching(Ask::IfUnknown).or_else(|| matching(Ask::Always))
    }
}

fn supported(version: &str) -> Result<Version, Error> {
    let parsed = Version::parse(version).ok_or_else(|| Error(format!("`{version}` is no version of LLVM")))?;
    parsed.require_supported().map(|()| parsed)
}

fn not_found(whose: &str, version: Version) -> Error {
    let cure = "if it is installed, name it with `mirplug setup --llvm-config PATH`";
    Error::missing(format!("cannot find the llvm-config of {whose}; {cure}"), Package::Llvm(Some(version.major())))
}

/// The folder of the llvm-config last [remembered](Llvm::remember) for a major version.
pub fn bin_folder_of(major: u32) -> Option<PathBuf> {
    Some(Path::new(&cache::recall("chosen", &format!("{major}-config"))?).parent()?.to_owned())
}

fn path_folders() -> impl Iterator<Item = PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect::<Vec<_>>().into_iter()
}

/// Where a shell would find a bare name.
pub fn on_path(name: &Path) -> Option<PathBuf> {
    let is_bare = name.parent() == Some(Path::new(""));
    path_folders().filter(|_| is_bare).map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// The entries of `folder` whose names are `prefix` and a number.
fn numbered(folder: &Path, prefix: &'static str) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(move |entry| {
        entry.file_name().to_str()?.strip_prefix(prefix)?.parse::<u32>().ok().map(|_| entry.path())
    })
}

fn every_config() -> impl Iterator<Item = PathBuf> {
    let searched = path_folders().flat_map(|dir| numbered(&dir, "llvm-config-").chain([dir.join("llvm-config")]));
    searched.chain(numbered(Path::new(SYSTEM_FOLDER), "llvm-").map(|folder| folder.join("bin/llvm-config")))
}
