//! Finds out what a program is. Asking it takes as long as a small compile, so the answer is kept in the cache.

use super::command::CommandLine;
use crate::failure::Failure;
use mirplug_bridge::{Llvm, Memo};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize)]
pub enum Tool {
    /// The driver itself, with no wrapper around it.
    Clang(Install),
    Llc(Install),
    /// The linker for ELF.
    Lld(Install),
    Rustc {
        llvm_version: Option<String>,
    },
    Cargo,
    Ccache,
    Distcc,
    Other,
}

/// The LLVM that a tool is part of.
#[derive(Clone, Serialize, Deserialize)]
pub struct Install {
    /// Such as `22.1.8`.
    pub version: String,
    pub bin_folder: PathBuf,
}

impl Install {
    pub fn llvm(&self) -> Result<Llvm, Failure> {
        Llvm::of_tool(&self.bin_folder, &self.version).map_err(Failure::message)
    }
}

impl Tool {
    pub fn of(command: &CommandLine) -> Result<Self, Failure> {
        let Some(file) = command.file() else { return Ok(Self::Other) };
        // These two may be linked under a compiler's name, and then answer as that does.
        match file.file_name().and_then(|name| name.to_str()) {
            Some("ccache") => return Ok(Self::Ccache),
            Some("distcc") => return Ok(Self::Distcc),
            _ => {}
        }
        let memo = Memo::about(&file, command.program.file_name().unwrap_or_default());
        if let Some(known) = memo.as_ref().and_then(|memo| serde_json::from_str(&memo.recall()?).ok()) {
            return Ok(known);
        }
        let tool = Self::ask(&command.program, &file)?;
        // A script stays the same while the compiler behind it changes.
        if let Some((memo, text)) = memo.filter(|_| is_elf(&file)).zip(serde_json::to_string(&tool).ok()) {
            memo.record(&text);
        }
        Ok(tool)
    }

    fn ask(program: &Path, file: &Path) -> Result<Self, Failure> {
        let banner = CommandLine::of(program, &["--version"]).ask()?.stdout;
        let (banner, bin_folder) = (String::from_utf8_lossy(&banner), file.parent().unwrap_or(file));
        let install = |words| Some(Install { version: version_after(words, &banner)?, bin_folder: bin_folder.into() });
        let home = banner.lines().find_map(|line| Path::new(line.strip_prefix("InstalledDir: ")?).canonicalize().ok());
        Ok(if let Some(install) = install("clang version ") {
            if home.as_deref() == Some(bin_folder) && is_elf(file) { Self::Clang(install) } else { Self::Other }
        } else if let Some(install) = install("LLD ").filter(|_| banner.contains("(compatible with GNU linkers)")) {
            Self::Lld(install)
        } else if let Some(install) = install("LLVM version ") {
            Self::Llc(install)
        } else if banner.starts_with("rustc ") {
            Self::Rustc { llvm_version: version_after("LLVM version: ", &CommandLine::of(program, &["-vV"]).answer()?) }
        } else if banner.starts_with("cargo ") {
            Self::Cargo
        } else {
            Self::Other
        })
    }
}

fn is_elf(file: &Path) -> bool {
    let mut magic = [0; 4];
    File::open(file).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && magic == *b"\x7fELF"
}

/// The version that follows `words` in a tool's banner.
pub fn version_after(words: &str, banner: &str) -> Option<String> {
    let (_, rest) = banner.split_once(words)?;
    let version = rest.split(|letter: char| !letter.is_ascii_digit() && letter != '.').next();
    version.filter(|version| !version.is_empty()).map(str::to_owned)
}
