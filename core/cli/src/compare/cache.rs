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

pub struct Slot(Memo);

impl Slot {
    /// For what `command` makes of `input`. `more` is whatever else the figures depend on.
    pub fn of(command: &Command, input: &Path, more: impl std::fmt::Debug) -> Option<Self> {
        let arguments: Vec<_> = command.get_args().collect();
        let all = format!("{arguments:?} {:?} {more:?} {}", std::env::current_dir().ok(), digest(input)?);
        Memo::of_compile(command.get_program().as_ref(), &blake3::hash(all.as_bytes()).to_hex()[..32]).map(Self)
    }

    pub fn recall(&self) -> Option<Code> {
        let entry: Entry<Code> = serde_json::from_str(&self.0.recall()?).ok()?;
        entry.headers.iter().all(|(path, then)| digest(path).as_ref() == Some(then)).then_some(entry.code)
    }

    /// If this fails, the next run only compiles again.
    pub fn record(&self, code: &Code, mut headers: Vec<PathBuf>) -> Option<()> {
        headers.sort();
        headers.dedup();
        let headers = headers.into_iter().map(|path| digest(&path).map(|now| (path, now))).collect::<Option<_>>()?;
        serde_json::to_string(&Entry { headers, code }).ok().map(|text| self.0.record(&text))
    }
}

fn digest(file: &Path) -> Option<String> {
    Some(blake3::Hasher::new().update_reader(std::fs::File::open(file).ok()?).ok()?.finalize().to_hex().to_string())
}
