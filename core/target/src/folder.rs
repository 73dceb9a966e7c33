//! The descriptions that `mirplug setup` wrote: a `.desc` file for each back end, and an index.

use crate::TargetError;
use crate::description::Description;
use crate::image::Image;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// The file that lists a folder's descriptions, one name to a line. It tells a lost file from a target that
/// this LLVM does not have.
pub const INDEX_FILE: &str = "index";

/// The description of the opcodes that all targets share.
pub(crate) const GENERIC: &str = "generic";

/// The back ends that a folder describes. Each file is checked.
///
/// # Errors
/// If a file is missing or damaged.
pub fn back_ends_in(folder: &Path) -> Result<Vec<String>, TargetError> {
    let mut names = index(folder)?;
    names.retain(|name| name != GENERIC);
    for name in names.iter().map(String::as_str).chain([GENERIC]) {
        load(&file(folder, name))?;
    }
    Ok(names)
}

/// Each file is mapped once. `None` if the LLVM has no such back end.
pub(crate) fn description(folder: &Path, back_end: &str) -> Result<Option<&'static Description>, TargetError> {
    static KNOWN: Mutex<BTreeMap<PathBuf, &Description>> = Mutex::new(BTreeMap::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let path = file(folder, back_end);
    if let Some(description) = known.get(&path) {
        return Ok(Some(description));
    }
    if back_end != GENERIC && !path.exists() && !index(folder)?.iter().any(|name| name == back_end) {
        return Ok(None);
    }
    let description = Box::leak(Box::new(Description::new(&load(&path)?)));
    known.insert(path, description);
    Ok(Some(description))
}

fn file(folder: &Path, back_end: &str) -> PathBuf {
    folder.join(format!("{back_end}.desc"))
}

fn index(folder: &Path) -> Result<Vec<String>, TargetError> {
    let path = folder.join(INDEX_FILE);
    let text = fs::read_to_string(&path).map_err(|error| unusable(&path, &error.to_string()))?;
    Ok(text.lines().map(str::to_owned).collect())
}

fn load(path: &Path) -> Result<Image, TargetError> {
    let bytes = map(path).map_err(|error| unusable(path, &error.to_string()))?;
    let image = Image::parse(bytes).filter(Image::is_intact);
    image.ok_or_else(|| unusable(path, "it is damaged, or from another version of mirplug"))
}

/// Reading amdgcn's 9 MB into fresh pages would slow every compile. The map stays, since plugins point into it.
#[expect(unsafe_code, reason = "mapping a file")]
fn map(path: &Path) -> io::Result<&'static [u8]> {
    // SAFETY: setup never changes a description that it has published; it replaces the whole folder.
    let map = unsafe { memmap2::Mmap::map(&File::open(path)?) }?;
    Ok(Box::leak(Box::new(map)))
}

fn unusable(path: &Path, why: &str) -> TargetError {
    TargetError(format!("cannot use the target description {}: {why}; run `mirplug setup` again", path.display()))
}
