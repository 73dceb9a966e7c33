//! What `mirplug cc` is to do in a compiler, from its flags and its `--config`.

use super::config;
use crate::args::{Cc, Plugins, Run, Stage};
use crate::failure::Failure;
use crate::{faults, plugins};
use mirplug_host::{Pipeline, Registry};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::path::{Path, PathBuf};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Job {
    pub plugins: Plugins,
    pub stages: Vec<Stage>,
    pub run: Run,
    pub config: Option<PathBuf>,
    pub log: String,
}

impl Job {
    pub fn of(args: &Cc, log: &str) -> Result<Self, Failure> {
        let mut job = Self { run: args.run.clone(), log: log.to_owned(), ..Self::default() };
        args.config.iter().try_for_each(|path| config::add(path, &mut job))?;
        job.plugins.libraries.extend_from_slice(&args.plugins.libraries);
        job.stages.extend_from_slice(&args.stages.0);
        Ok(job)
    }

    /// Loads the plugins, and checks that they have each pass and option.
    pub fn load(&self) -> Result<Registry, Failure> {
        if self.stages.is_empty() {
            return Err(Failure::usage(
                "name the passes to run, with `-p` and `--at` or in a `[[stage]]` of the config",
            ));
        }
        faults::watch(self.run.timeout)?;
        let registry = plugins::load(&self.plugins, |name| self.has_pass(name))?;
        self.stages.iter().try_for_each(|stage| Pipeline::parse(&registry, &stage.passes).map(drop))?;
        Ok(registry)
    }

    fn has_pass(&self, name: &str) -> bool {
        self.stages.iter().any(|stage| Pipeline::names_in(&stage.passes).contains(&name))
    }

    /// The same for a process in any folder.
    pub fn anchored(&self) -> Result<Self, Failure> {
        let libraries = self.plugins.libraries.iter().map(|name| absolute(&plugins::find(name)?));
        let plugins = Plugins { libraries: libraries.collect::<Result<_, _>>()? };
        Ok(Self { plugins, config: self.config.as_deref().map(absolute).transpose()?, ..self.clone() })
    }

    fn plugin_files(&self) -> Result<Vec<PathBuf>, Failure> {
        plugins::files(&self.plugins, |name| self.has_pass(name))
    }

    /// The files whose change must rebuild an object.
    pub fn dependencies(&self) -> Result<Vec<PathBuf>, Failure> {
        self.plugin_files()?.iter().chain(&self.config).map(|path| absolute(path)).collect()
    }

    /// Changes with whatever may change the code that comes out, or refuse it, and not with where a file lies.
    pub fn digest(&self) -> Result<String, Failure> {
        let Run { seed, only, bisect_limit, keep_going, no_verify, check, .. } = &self.run;
        let seed = seed.unwrap_or_default();
        let mut hasher = blake3::Hasher::new();
        serde_json::to_writer(&mut hasher, &(&self.stages, seed, only, bisect_limit, keep_going, no_verify, check))
            .map_err(Failure::message)?;
        let own = plugins::own_file()?;
        for path in self.plugin_files()?.iter().filter(|path| **path != own).chain([&own]) {
            let hashed = File::open(path).and_then(|file| hasher.update_reader(file).map(drop));
            hashed.map_err(|error| Failure::io(&format!("read {}", path.display()), &error))?;
        }
        Ok(hasher.finalize().to_hex()[..32].to_owned())
    }
}

fn absolute(path: &Path) -> Result<PathBuf, Failure> {
    std::path::absolute(path).map_err(|error| Failure::io(&format!("find {}", path.display()), &error))
}
