//! The user's cache. Whatever is in it is whole, so readers take no lock.
//!
//! ```text
//! versions/INSTALL                 what that llvm-config said its version was
//! chosen/22.1.8                    the llvm-config that setup last used for the version
//! chosen/22                        the folder that setup last filled for the major version
//! llvm-22.1.8-INSTALL/             descriptions-SOURCES/, bridge-SOURCES/ and a lock
//! ```

use crate::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{self, Path, PathBuf};
use std::{env, fs};
use tempfile::NamedTempFile;

pub(crate) fn root() -> Result<PathBuf, Error> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let shared = || variable("XDG_CACHE_HOME").filter(|path| path.is_absolute());
    let root = variable("MIRPLUG_CACHE")
        .or_else(|| Some(shared().or_else(|| Some(variable("HOME")?.join(".cache")))?.join("mirplug")))
        .ok_or_else(|| Error("there is no home folder to keep a cache in; set MIRPLUG_CACHE".to_owned()))?;
    path::absolute(&root).map_err(Error::io("use", &root))
}

/// Reads one of the small files.
pub(crate) fn recall(kind: &str, name: &str) -> Option<OsString> {
    fs::read(root().ok()?.join(kind).join(name)).ok().map(OsString::from_vec)
}

/// Writes one of the small files, all at once.
pub(crate) fn record(kind: &str, name: &str, value: &Path) -> Result<(), Error> {
    let folder = root()?.join(kind);
    let write = || -> io::Result<()> {
        fs::create_dir_all(&folder)?;
        let mut file = NamedTempFile::new_in(&folder)?;
        file.write_all(value.as_os_str().as_bytes())?;
        // A temporary file is private, but a cache may be filled once for many users.
        file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
        file.persist(folder.join(name))?;
        Ok(())
    };
    write().map_err(Error::io("write to", &folder))
}
