//! The descriptions that `mirplug setup` wrote: a `.desc` file for each back end, and an index.

use crate::TargetError;
use crate::description::Description;
use crate::image::Image;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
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

/// Each file is read once. `None` if the LLVM has no such back end.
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
    let bytes = read_aligned(path).map_err(|error| unusable(path, &error.to_string()))?;
    let image = Image::parse(bytes).filter(Image::is_intact);
    image.ok_or_else(|| unusable(path, "it is damaged, or from another version of mirplug"))
}

/// The checksum touches every page anyway, so mapping would save little. Plugins keep pointers into the result.
fn read_aligned(path: &Path) -> io::Result<&'static [u8]> {
    let mut file = File::open(path)?;
    let len = usize::try_from(file.metadata()?.len()).map_err(io::Error::other)?;
    let bytes = &mut bytemuck::cast_slice_mut(vec![0u64; len.div_ceil(8)].leak())[..len];
    file.read_exact(bytes)?;
    Ok(bytes)
}

fn unusable(path: &Path, why: &str) -> TargetError {
    TargetError(format!("cannot use the target description {}: {why}; run `mirplug setup` again", path.display()))
}
