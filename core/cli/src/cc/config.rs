//! The file that `--config` names.

use super::job::Job;
use crate::args::{Place, Stage, seconds};
use crate::failure::Failure;
use mirplug_host::Pipeline;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use toml::Value;

const FORMAT: u32 = 1;

/// Read first, since a later format may have any other keys.
#[derive(Deserialize)]
struct Versioned {
    format: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    #[serde(rename = "format")]
    _format: u32,
    load: Vec<PathBuf>,
    stage: Vec<StageTable>,
    seed: u64,
    only: Vec<String>,
    keep_going: bool,
    no_verify: bool,
    check: bool,
    stats: bool,
    timeout: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StageTable {
    at: Place,
    passes: Passes,
    /// By pass and name.
    #[serde(default)]
    options: BTreeMap<String, BTreeMap<String, Value>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a pipeline, or a list of passes")]
enum Passes {
    Pipeline(String),
    List(Vec<String>),
}

/// Adds what the file says to `job`, whose own settings win.
pub fn add(path: &Path, job: &mut Job) -> Result<(), Failure> {
    let text =
        std::fs::read_to_string(path).map_err(|error| Failure::io(&format!("read {}", path.display()), &error))?;
    job.config = Some(path.to_owned());
    add_text(&text, path, job).map_err(|problem| Failure::usage(format_args!("{}: {problem}", path.display())))
}

fn add_text(text: &str, path: &Path, job: &mut Job) -> Result<(), Box<dyn std::error::Error>> {
    if let Some(format) = toml::from_str::<Versioned>(text)?.format.filter(|&format| format != FORMAT) {
        return Err(format!("it has format {format}, and this mirplug reads format {FORMAT}").into());
    }
    let config: Config = toml::from_str(text)?;
    // A bare name that is not beside the file is looked up as for `-l`, but never in the current folder.
    let beside = |name: &PathBuf| {
        let joined = path.with_file_name(".").join(name);
        let is_bare = name.parent() == Some("".as_ref()) && name.extension().is_none();
        if is_bare { name.clone() } else { joined }
    };
    job.plugins.libraries.extend(config.load.iter().map(beside));
    for table in config.stage {
        job.stages.push(Stage { passes: table.pipeline()?, at: table.at });
    }
    let run = &mut job.run;
    run.seed = run.seed.or(Some(config.seed));
    run.timeout = run.timeout.or(config.timeout.map(|limit| seconds(&limit.to_string())).transpose()?);
    run.only.extend(config.only);
    run.keep_going |= config.keep_going;
    run.no_verify |= config.no_verify;
    run.check |= config.check;
    run.stats |= config.stats;
    Ok(())
}

impl StageTable {
    /// Its passes, with their options in LLVM's syntax.
    fn pipeline(&self) -> Result<String, String> {
        let text = match &self.passes {
            Passes::Pipeline(text) => text.clone(),
            Passes::List(passes) => passes.join(","),
        };
        let passes = Pipeline::split(&text).map_err(|error| error.to_string())?;
        if let Some(stray) = self.options.keys().find(|wanted| passes.iter().all(|(name, _)| name != wanted)) {
            return Err(format!("the stage `{}` has options for `{stray}`, which is not among its passes", self.at));
        }
        let spell = |(name, inline): (&str, &str)| {
            let tabled = self.options.get(name).into_iter().flatten().map(|(key, value)| option(key, value));
            let options = tabled.chain([Ok(inline.to_owned())]).collect::<Result<Vec<_>, _>>()?.join(";");
            Ok(if options.is_empty() { name.to_owned() } else { format!("{name}<{}>", options.trim_end_matches(';')) })
        };
        Ok(passes.into_iter().map(spell).collect::<Result<Vec<_>, String>>()?.join(","))
    }
}

fn option(key: &str, value: &Value) -> Result<String, String> {
    let text = match value {
        Value::Boolean(flag) => flag.to_string(),
        Value::Integer(number) => number.to_string(),
        Value::String(text) => text.clone(),
        _ => return Err(format!("the option `{key}` must be a boolean, an integer or a string")),
    };
    if key.contains([';', '>', '=']) || text.contains([';', '>']) || text.trim() != text {
        return Err(format!("the option `{key}` cannot hold `;` or `>`, or start or end with a space"));
    }
    Ok(format!("{key}={text}"))
}
