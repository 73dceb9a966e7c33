//! Removes what a compiler has written without the passes.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The files that a compiler may write, and how they were before it ran.
pub struct Outputs(Vec<(PathBuf, Option<(PathBuf, SystemTime)>)>);

impl Outputs {
    pub fn before_run(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Self(paths.into_iter().map(|path| (path.clone(), stamp(&path))).collect())
    }

    /// For those that a compiler is known to have written.
    pub fn after_run(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Self(paths.into_iter().map(|path| (path, None)).collect())
    }

    pub fn discard(self) {
        let changed =
            self.0.into_iter().filter_map(|(path, before)| stamp(&path).filter(|now| Some(now) != before.as_ref()));
        changed.for_each(|(file, _)| _ = fs::remove_file(file));
    }
}

/// What a link leads to is what gets written. Nothing in /dev is ever ours to remove, whatever it leads to.
fn stamp(path: &Path) -> Option<(PathBuf, SystemTime)> {
    let is_file_name = path != Path::new("-") && !path.starts_with("/dev") && !path.starts_with("/proc");
    let file = path.canonicalize().ok().filter(|_| is_file_name)?;
    let modified = fs::metadata(&file).ok().filter(fs::Metadata::is_file)?.modified().ok()?;
    Some((file, modified))
}
