//! Results that were saved by an earlier run.

use super::results::{Comparison, FORMAT, File, Results, Rival};
use crate::failure::{Failure, say};
use std::path::Path;

pub struct Baseline {
    name: String,
    results: Results,
}

impl Baseline {
    pub fn open(path: &Path, pipeline: &str) -> Result<Self, Failure> {
        let name = path.display().to_string();
        let bytes = std::fs::read(path).map_err(|error| Failure::io(&format!("read {name}"), &error))?;
        let unreadable = |error| Failure::message(format_args!("{name} is no baseline of mirplug's: {error}"));
        let value: serde_json::Value = serde_json::from_slice(&bytes).map_err(unreadable)?;
        if let Some(format) = value["format"].as_u64().filter(|&format| format != u64::from(FORMAT)) {
            return Err(Failure::message(format_args!(
                "{name} has format {format}, and this mirplug reads {FORMAT}; upgrade mirplug"
            )));
        }
        let results: Results = serde_json::from_value(value).map_err(unreadable)?;
        if results.pipeline != pipeline {
            return Err(Failure::message(format_args!(
                "{name} was measured with `{}`, not `{pipeline}`",
                results.pipeline
            )));
        }
        Ok(Self { name, results })
    }

    /// The earlier results for the input with this name.
    pub fn file(&self, input: &str) -> Result<&File, Failure> {
        let found = self.results.files.iter().find(|file| Path::new(&file.name) == Path::new(input));
        found.ok_or_else(|| Failure::message(format_args!("{} has no results for {input}", self.name)))
    }

    pub fn compare(&self, now: &File) -> Result<Vec<Comparison>, Failure> {
        let then = self.file(&now.name)?;
        if then.instructions != now.instructions {
            say(&format!(
                "warning: {} had {} instructions in {}, and now has {}",
                now.name, then.instructions, self.name, now.instructions
            ));
        }
        let pairs = now
            .phases
            .iter()
            .filter_map(|ours| Some((ours, then.phases.iter().find(|theirs| theirs.name == ours.name)?)));
        let compared = pairs.filter(|(_, theirs)| theirs.seconds.low > 0.0).map(|(ours, theirs)| Comparison {
            rival: Rival::Baseline,
            against: self.name.clone(),
            phase: ours.name.clone(),
            ours: ours.seconds,
            theirs: theirs.seconds,
            ratio: ours.seconds.over(theirs.seconds),
        });
        Ok(compared.collect())
    }
}
