//! What `mirplug cc` is to do in a compiler, from its flags and its `--config`.

use super::config;
use crate::args::{Placed, Plugins, Run, Stage};
use crate::corpus::capture::Folder;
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
    pub capture: Option<Folder>,
    /// Another build of a plugin, whose passes take the place of their namesakes.
    pub rival: Option<PathBuf>,
}

impl Job {
    pub fn of(args: &Placed, run: &Run, log: &str) -> Result<Self, Failure> {
        let mut job = Self { run: run.clone(), log: log.to_owned(), ..Self::default() };
        args.config.iter().try_for_each(|path| config::add(path, &mut job))?;
        job.plugins.libraries.extend_from_slice(&args.plugins.libraries);
        job.stages.extend_from_slice(&args.stages.0);
        Ok(job)
    }

    /// Loads the plugins, and checks that they have each pass and option.
    pub fn load(&self) -> Result<Registry, Failure> {
        if self.stages.is_empty() && self.capture.is_none() {
            return Err(Failure::usage(
                "name the passes to run, with `-p` and `--at` or in a `[[stage]]` of the config",
            ));
        }
        faults::watch(self.run.timeout)?;
        let mut registry = plugins::load(&self.plugins, |name| self.has_pass(name))?;
        if let Some(rival) = &self.rival {
            let passes: Vec<_> = self.stages.iter().map(|stage| stage.passes.as_str()).collect();
            registry = plugins::load_rival(&registry, rival, &passes.join(","))?;
        }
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

    /// The same with another build of a plugin, or with `built-in`.
    pub fn against(&self, rival: &Path) -> Result<Self, Failure> {
        let rival = if rival == plugins::BUILT_IN_WORD { rival.to_owned() } else { absolute(&plugins::find(rival)?)? };
        Ok(Self { rival: Some(rival), ..self.clone() })
    }

    fn plugin_files(&self) -> Result<Vec<PathBuf>, Failure> {
        let mut files = plugins::files(&self.plugins, |name| self.has_pass(name))?;
        files.extend(self.rival.clone().filter(|rival| rival.is_absolute()));
        Ok(files)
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
        self.capture.iter().for_each(|folder| _ = hasher.update(folder.id.as_bytes()));
        hasher.update(&[self.rival.is_some().into()]);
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
