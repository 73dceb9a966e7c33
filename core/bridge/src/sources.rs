//! The C++ sources inside the binary.

use crate::Error;
use std::borrow::Cow;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

/// A file's name and text.
type File = (&'static str, &'static str);

/// What the bridge includes that is not in `plugin/`. These are written beside its sources, and count in its hash.
fn plugin_headers() -> Vec<(&'static str, Cow<'static, str>)> {
    vec![("mirplug.h", mirplug_abi::C_HEADER.into()), ("messages.h", mirplug_wire::cpp_header().into())]
}

pub(crate) const DESCRIBE: Sources = include!(concat!(env!("OUT_DIR"), "/describe.rs"));
pub(crate) const PLUGIN: Sources =
    Sources { extra: plugin_headers, ..include!(concat!(env!("OUT_DIR"), "/plugin.rs")) };

/// The files of one program or library.
pub(crate) struct Sources {
    files: &'static [File],
    extra: fn() -> Vec<(&'static str, Cow<'static, str>)>,
    /// Of `files`, from the build script.
    digest: u64,
}

impl Sources {
    /// Changes with the sources, and with the release, whose compiler flags may differ.
    pub fn hash(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        // Each compile pays for this, and a checksum is far quicker than the hasher.
        let extra: Vec<_> = (self.extra)().iter().map(|(_, text)| crc32fast::hash(text.as_bytes())).collect();
        (self.digest, extra, env!("CARGO_PKG_VERSION")).hash(&mut hasher);
        hasher.finish()
    }

    /// One file that includes all the others. Most of the time goes to LLVM's headers, which are then read once.
    pub fn as_one_unit(&self) -> String {
        self.units().iter().map(|name| format!("#include \"{name}\"\n")).collect()
    }

    /// The names of the files to compile.
    pub fn units(&self) -> Vec<&'static str> {
        self.files.iter().map(|&(name, _)| name).filter(|name| name.ends_with(".cpp")).collect()
    }

    pub fn write_to(&self, folder: &Path) -> Result<(), Error> {
        self.files.iter().map(|&(name, text)| (name, text.into())).chain((self.extra)()).try_for_each(|(name, text)| {
            let path = folder.join(name);
            fs::write(&path, &*text).map_err(Error::io("write", &path))
        })
    }
}
