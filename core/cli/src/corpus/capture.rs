//! The folder that `cc --capture` fills.
//!
//! ```text
//! mirplug-capture.json    the format, and a number that tells this folder from an earlier one at its path
//! NAME.bc                 a module, as its code generator got it
//! NAME.json               how to generate its code
//! ```

use super::Input;
use crate::failure::Failure;
use crate::output::{self, Output};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::{fs, io};

pub const FORMAT: u32 = 1;
const MARKER: &str = "mirplug-capture.json";

#[derive(Serialize, Deserialize)]
struct Marker {
    format: u32,
    id: String,
}

#[derive(Serialize, Deserialize)]
pub struct Captured {
    pub format: u32,
    /// The module's source file, as its compiler was given it.
    pub source: String,
    /// The major version of the compiler's LLVM.
    pub llvm: u32,
    pub triple: String,
    pub llc_flags: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Folder {
    path: PathBuf,
    /// A cache must not serve an object whose module went to another folder.
    pub id: String,
}

impl Folder {
    /// Any number of processes may do this at once.
    pub fn create(path: &Path) -> Result<Self, Failure> {
        let cannot = |error| Failure::io(&format!("capture into {}", path.display()), &error);
        let path = fs::create_dir_all(path).and_then(|()| path.canonicalize()).map_err(cannot)?;
        let marker = path.join(MARKER);
        if !marker.exists() {
            let text = json(&Marker { format: FORMAT, id: format!("{:016x}", fastrand::u64(..)) });
            let draft = tempfile::tempdir_in(&path).map_err(cannot)?;
            fs::write(draft.path().join(MARKER), text).map_err(cannot)?;
            // Unlike a rename, this leaves the marker of whoever came first.
            match fs::hard_link(draft.path().join(MARKER), &marker) {
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(cannot(error)),
                _ => {}
            }
        }
        Ok(Self { id: read::<Marker>(&marker)?.id, path })
    }

    /// Replaces the module that has the same source and `key`.
    pub fn add(&self, module: &Captured, key: &str, bitcode: &[u8]) -> io::Result<()> {
        let stem = Path::new(&module.source).file_name().unwrap_or_default().to_string_lossy();
        let plain = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '_' };
        let path = self.path.join(format!("{}-{key}", stem.chars().take(48).map(plain).collect::<String>()));
        output::save(&path.with_extension("json"), &json(module))?;
        let mut file = Output::open(&path.with_extension("bc"), bitcode.len())?;
        file.writer().write_all(bitcode).and_then(|()| file.commit())
    }
}

/// A file, with its flags if it is a module in a captured folder.
pub(super) fn input_at(path: &Path) -> Result<Input, Failure> {
    let is_captured = path.extension() == Some("bc".as_ref()) && path.with_file_name(MARKER).exists();
    Ok(Input { path: path.to_owned(), captured: is_captured.then(|| read(&path.with_extension("json"))).transpose()? })
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("it is plain data") + "\n"
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Failure> {
    let name = path.display();
    let bytes = fs::read(path).map_err(|error| Failure::io(&format!("read {name}"), &error))?;
    let unreadable = |error| Failure::message(format_args!("{name} is not from `mirplug cc --capture`: {error}"));
    let value: serde_json::Value = serde_json::from_slice(&bytes).map_err(unreadable)?;
    if let Some(format) = value["format"].as_u64().filter(|&format| format != u64::from(FORMAT)) {
        return Err(Failure::message(format_args!(
            "{name} has format {format}, and this mirplug reads {FORMAT}; upgrade mirplug"
        )));
    }
    serde_json::from_value(value).map_err(unreadable)
}
