//! Results that were saved by an earlier run.

use super::results::{FORMAT, File, Results};
use crate::args::Counter;
use crate::corpus::Input;
use crate::failure::Failure;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub struct Baseline {
    pub name: String,
    files: Vec<File>,
    /// Each file's place in the list, under where it was and where its name leads from the present folder.
    by_path: HashMap<PathBuf, usize>,
    by_captured_name: HashMap<OsString, usize>,
}

impl Baseline {
    pub fn open(path: &Path, pipeline: &str, counter: Option<Counter>) -> Result<Self, Failure> {
        let name = path.display().to_string();
        let bytes = std::fs::read(path).map_err(|error| Failure::io(&format!("read {name}"), &error))?;
        let unreadable = |error| Failure::message(format_args!("{name} is no baseline of mirplug's: {error}"));
        let value: serde_json::Value = serde_json::from_slice(&bytes).map_err(unreadable)?;
        let refusal = |why: String| Err(Failure::message(format_args!("{name} {why}")));
        if let Some(format) = value["format"].as_u64().filter(|&format| format != u64::from(FORMAT)) {
            return refusal(format!("has format {format}, and this mirplug reads {FORMAT}; upgrade mirplug"));
        }
        let results: Results = serde_json::from_value(value).map_err(unreadable)?;
        if results.pipeline != pipeline {
            return refusal(format!("was measured with `{}`, not `{pipeline}`", results.pipeline));
        }
        match (counter, results.counter) {
            (Some(_), None) => return refusal("has no counts of instructions; save it again with `--count`".into()),
            (Some(ours), Some(theirs)) if ours != theirs => {
                return refusal(format!(
                    "was counted by {theirs}, not {ours}; save it again, or give `--counter {theirs}`"
                ));
            }
            _ => {}
        }
        let files = || results.files.iter().zip(0..);
        let saved = files().filter_map(|(file, index)| Some((PathBuf::from(file.path.as_ref()?), index)));
        let by_path = saved.chain(files().map(|(file, index)| (full_path(&file.name), index))).collect();
        let captured = files().filter(|(file, _)| file.source.is_some());
        let by_captured_name =
            captured.filter_map(|(file, index)| Some((Path::new(&file.name).file_name()?.into(), index))).collect();
        Ok(Self { name, files: results.files, by_path, by_captured_name })
    }

    /// The earlier results for an input, however its path was spelled, and wherever its captured folder has gone.
    pub fn file(&self, input: &Input) -> Result<&File, Failure> {
        let name = crate::input::name_of(&input.path);
        let moved = || self.by_captured_name.get(input.path.file_name().filter(|_| input.captured.is_some())?);
        let found = self.by_path.get(&full_path(&name)).or_else(moved).map(|&index| &self.files[index]);
        found.ok_or_else(|| Failure::message(format_args!("{} has no results for {name}", self.name)))
    }
}

/// A name that is no file's, such as that of standard input, stays as it is.
pub fn full_path(name: &str) -> PathBuf {
    Path::new(name).canonicalize().unwrap_or_else(|_| name.into())
}
