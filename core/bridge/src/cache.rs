//! The user's cache. Whatever is in it appears whole, so readers take no lock.
//!
//! ```text
//! versions/INSTALL                 what that llvm-config said its version was
//! programs/PROGRAM                 what a compiler or a linker said it was
//! compiles/COMPILE                 what `compare` found in the code of a plain compile
//! chosen/22.1.8                    the llvm-config that setup last used for the version
//! chosen/22-config                 the same for the major version
//! chosen/22                        the folder that setup last filled for the major version
//! llvm-22.1.8-INSTALL/             descriptions-SOURCES/, bridge-SOURCES/ and a lock
//! ```

use crate::Error;
use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hash, Hasher};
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

/// Changes when a file is moved or replaced, and with `more`.
pub(crate) fn identity(file: &Path, more: impl Hash) -> io::Result<String> {
    let (metadata, mut hasher) = (fs::metadata(file)?, DefaultHasher::new());
    (file, metadata.len(), metadata.modified().ok(), more).hash(&mut hasher);
    Ok(format!("{:016x}", hasher.finish()))
}

/// What a program has said or made, kept until its file changes.
pub struct Memo {
    kind: &'static str,
    key: String,
}

impl Memo {
    /// One file may act as several programs, by the `name` that it is run under.
    pub fn about(file: &Path, name: &OsStr) -> Option<Self> {
        identity(file, (name, env!("CARGO_PKG_VERSION"))).ok().map(|key| Self { kind: "programs", key })
    }

    /// For what a compiler has made, where `digest` covers all that it was given.
    pub fn of_compile(compiler: &Path, digest: &str) -> Option<Self> {
        Some(Self { kind: "compiles", key: format!("{}-{digest}", Self::about(compiler, "".as_ref())?.key) })
    }

    /// What was recorded.
    pub fn recall(&self) -> Option<String> {
        recall(self.kind, &self.key)?.into_string().ok()
    }

    /// If this fails, the next run only asks again.
    pub fn record(&self, text: &str) {
        _ = record(self.kind, &self.key, text.as_ref());
    }
}
