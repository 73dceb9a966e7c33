//! Keeps the figures of plain compiles, which stay the same while a pass is worked on.

use super::code::Code;
use mirplug_bridge::Memo;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Serialize, Deserialize)]
struct Entry<C> {
    /// Each with the digest that it had.
    headers: Vec<(PathBuf, String)>,
    code: C,
}

/// A file in which clang lists the headers that it reads.
pub struct HeaderList(pub PathBuf);

impl HeaderList {
    pub fn ask<'c>(&self, clang: &'c mut Command) -> &'c mut Command {
        clang.args(["-Xclang", "-sys-header-deps", "-Xclang", "-header-include-file", "-Xclang"]).arg(&self.0)
    }

    pub fn read(&self) -> Vec<PathBuf> {
        std::fs::read_to_string(&self.0).unwrap_or_default().lines().map(PathBuf::from).collect()
    }
}

pub struct Slot(Memo);

impl Slot {
    /// For what `command` makes of `input`. `more` is whatever else the figures depend on.
    pub fn of(command: &Command, input: &Path, more: impl std::fmt::Debug) -> Option<Self> {
        let arguments: Vec<_> = command.get_args().collect();
        let all = format!("{arguments:?} {:?} {more:?} {}", std::env::current_dir().ok(), digest(input)?);
        Memo::of_compile(command.get_program().as_ref(), &blake3::hash(all.as_bytes()).to_hex()[..32]).map(Self)
    }

    /// `find_headers` gives those that the input includes now.
    pub fn recall(&self, find_headers: impl FnOnce() -> Option<Vec<PathBuf>>) -> Option<Code> {
        let entry: Entry<Code> = serde_json::from_str(&self.0.recall()?).ok()?;
        (digests(find_headers()?)? == entry.headers).then_some(entry.code)
    }

    /// If this fails, the next run only compiles again.
    pub fn record(&self, code: &Code, headers: Vec<PathBuf>) -> Option<()> {
        serde_json::to_string(&Entry { headers: digests(headers)?, code }).ok().map(|text| self.0.record(&text))
    }
}

fn digests(mut files: Vec<PathBuf>) -> Option<Vec<(PathBuf, String)>> {
    files.sort();
    files.dedup();
    files.into_iter().map(|path| digest(&path).map(|now| (path, now))).collect()
}

fn digest(file: &Path) -> Option<String> {
    Some(blake3::Hasher::new().update_reader(std::fs::File::open(file).ok()?).ok()?.finalize().to_hex().to_string())
}
