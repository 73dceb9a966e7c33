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
        let wanted = Version::parse(version).ok_or_else(|| Error(format!("`{version}` is no version of LLVM")))?;
        wanted.require_supported()?;
        let major = wanted.major();
        let numbered = PathBuf::from(format!("llvm-config-{major}"));
        let candidates = || {
            let beside = [bin_folder.join("llvm-config"), bin_folder.join(&numbered)];
            let chosen = cache::recall("chosen", &wanted.to_string()).map(PathBuf::from);
            let searched = path_folders().map(|folder| folder.join(&numbered));
            let system = Path::new(SYSTEM_FOLDER).join(format!("llvm-{major}/bin/llvm-config"));
            beside.into_iter().chain(chosen).chain(searched).chain([system])
        };
        let matching = |ask| candidates().find_map(|path| Self::at(&path, ask).ok().filter(|l| l.version == wanted));
        matching(Ask::IfUnknown).or_else(|| matching(Ask::Always)).ok_or_else(|| {
            let problem = format!(
                "cannot find the llvm-config of LLVM {wanted}, which the tools in {} are from; \
                 if it is installed, name it with `mirplug setup --llvm-config PATH`",
                bin_folder.display()
            );
            Error::missing(problem, Package::Llvm(Some(major)))
        })
    }
}

fn path_folders() -> impl Iterator<Item = PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect::<Vec<_>>().into_iter()
}

/// Where a shell would find a bare name.
pub(crate) fn on_path(name: &Path) -> Option<PathBuf> {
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
