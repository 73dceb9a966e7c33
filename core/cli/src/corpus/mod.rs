//! The inputs of a command that takes many: files, folders of them, and what `cc --capture` has kept.

pub mod capture;
pub mod mir;
pub mod tally;

use crate::failure::Failure;
use capture::Captured;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub struct Input {
    /// For a captured module, its bitcode.
    pub path: PathBuf,
    pub captured: Option<Captured>,
}

impl Input {
    pub fn name(&self) -> String {
        self.captured.as_ref().map_or_else(|| self.path.display().to_string(), |module| module.source.clone())
    }

    /// What llc needs, besides the file, to generate its code. A captured module ignores `target`.
    pub fn llc_flags(&self, target: &[String]) -> Vec<String> {
        let usual = || ["-O2".to_owned()].into_iter().chain(target.iter().cloned()).collect();
        self.captured.as_ref().map_or_else(usual, |module| module.llc_flags.clone())
    }
}

/// Each of `paths`, with the files that have one of these `extensions` in place of a folder, sorted by name.
pub fn gather(paths: &[PathBuf], extensions: &[&str]) -> Result<Vec<Input>, Failure> {
    let mut inputs = Vec::new();
    for path in paths {
        let before = inputs.len();
        if path.is_dir() {
            search(path, extensions, &mut inputs)?
        } else {
            inputs.push(capture::input_at(path)?)
        }
        if inputs.len() == before {
            let (folder, kinds) = (path.display(), extensions.join(", ."));
            return Err(Failure::message(format_args!("{folder} has no captured module, and no file in .{kinds}")));
        }
    }
    tell_apart(&mut inputs);
    Ok(inputs)
}

/// A build may compile one source several times, as for each GPU.
fn tell_apart(inputs: &mut [Input]) {
    let mut counts = HashMap::<String, usize>::new();
    inputs.iter().for_each(|input| *counts.entry(input.name()).or_default() += 1);
    let here = std::env::current_dir().unwrap_or_default();
    for Input { path, captured } in inputs {
        let Some(Captured { source, .. }) = captured else { continue };
        let short = Path::new(source).strip_prefix(&here).unwrap_or(source.as_ref()).display();
        let file = path.file_name().unwrap_or_default().display();
        *source = if counts[source] > 1 { format!("{short} ({file})") } else { short.to_string() };
    }
}

fn search(folder: &Path, extensions: &[&str], inputs: &mut Vec<Input>) -> Result<(), Failure> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries = entries.map_err(|error| Failure::io(&format!("read {}", folder.display()), &error))?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let path = entry.path();
        // A link to a folder may lead in a circle.
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            search(&path, extensions, inputs)?;
        } else if path.extension().is_some_and(|own| extensions.iter().any(|wanted| own == *wanted)) {
            inputs.push(capture::input_at(&path)?);
        }
    }
    Ok(())
}
