//! What went wrong, and what to install.

use std::path::Path;
use std::process::Output;
use std::{fmt, io};

/// Why an LLVM could not be found or prepared. Its text is for the user.
#[derive(Clone, Debug)]
pub struct Error(pub(crate) String);

/// A part that must be installed.
#[derive(Clone, Copy)]
pub(crate) enum Package {
    /// llvm-config and the headers, of one major version or of any.
    Llvm(Option<u32>),
    LlvmArchives(u32),
    Compiler,
    Zlib,
    Zstd,
}

impl Package {
    /// On Debian, Fedora and conda-forge.
    fn names(self) -> [String; 3] {
        let llvm = |major, part| [format!("llvm-{major}-dev"), format!("llvm-{part}"), format!("llvmdev={major}")];
        match self {
            Self::Llvm(Some(major)) => llvm(major, "devel"),
            Self::LlvmArchives(major) => llvm(major, "static"),
            Self::Llvm(None) => ["llvm-dev", "llvm-devel", "llvmdev"].map(String::from),
            Self::Compiler => ["g++", "gcc-c++", "cxx-compiler"].map(String::from),
            Self::Zlib => ["zlib1g-dev", "zlib-devel", "zlib"].map(String::from),
            Self::Zstd => ["libzstd-dev", "libzstd-devel", "zstd"].map(String::from),
        }
    }
}

impl Error {
    pub(crate) fn missing(problem: impl fmt::Display, package: Package) -> Self {
        let [debian, fedora, conda] = package.names();
        Self(format!("{problem}\n  install {debian} (Debian, Ubuntu), {fedora} (Fedora) or {conda} (conda-forge)"))
    }

    pub(crate) fn io(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self(format!("cannot {action} {}: {error}", path.display()))
    }

    /// A program that ran and failed, in its own words.
    pub(crate) fn failed(action: impl fmt::Display, output: &Output) -> Self {
        let said = String::from_utf8_lossy(&output.stderr);
        Self(format!("cannot {action} ({})\n{said}", output.status).trim_end().to_owned())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
