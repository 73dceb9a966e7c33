//! Builds what the cache lacks for an LLVM.

use crate::progress::{for_each, say};
use crate::sources::{DESCRIBE, PLUGIN};
use crate::toolchain::{IS_NESTED, Toolchain};
use crate::{Error, Llvm, OLDEST_BRIDGED, cache};
use mirplug_target::INDEX_FILE;
use std::fs::{self, File, TryLockError};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const BRIDGE_FILE: &str = "libmirplug_bridge.so";
const BRIDGE_UNIT: &str = "bridge.cpp";
const BRIDGE_FLAGS: &[&str] =
    &["-O2", "-fPIC", "-fno-rtti", "-DNDEBUG", "-fvisibility=hidden", "-fvisibility-inlines-hidden"];
/// Each compile loads the bridge, and then need not look its own symbols up among all of LLVM's.
const BRIDGE_LINK_FLAGS: [&str; 2] = ["-shared", "-Wl,-Bsymbolic-functions"];
/// The describer runs once, and spends that time inside LLVM.
const DESCRIBE_FLAGS: &[&str] = &["-O1"];
/// The start of the name of a folder in which a build is under way, or was when it was killed.
const WORK_PREFIX: &str = "work-";
/// SIGHUP, SIGINT, SIGKILL and SIGTERM.
const STOPPED_FROM_OUTSIDE: [i32; 4] = [1, 2, 9, 15];

/// What the cache holds for one LLVM.
#[derive(Clone, Debug)]
pub struct Prepared {
    /// The folder for [`mirplug_target::TargetSpec::descriptions`].
    pub descriptions: PathBuf,
    /// The library to load into that LLVM's clang or llc; none below [`OLDEST_BRIDGED`].
    pub bridge: Option<PathBuf>,
}

/// The descriptions of the LLVM last [remembered](Llvm::remember) for a major version, if this mirplug made them.
pub fn descriptions_of(major: u32) -> Option<PathBuf> {
    let install = cache::root().ok()?.join(cache::recall("chosen", &major.to_string())?);
    Some(descriptions_in(&install)).filter(|folder| is_intact(&folder.join(INDEX_FILE)))
}

fn descriptions_in(install: &Path) -> PathBuf {
    install.join(format!("descriptions-{:016x}", DESCRIBE.hash()))
}

impl Prepared {
    fn has_descriptions(&self) -> bool {
        is_intact(&self.descriptions.join(INDEX_FILE))
    }

    fn lacking_bridge(&self) -> Option<&Path> {
        self.bridge.as_deref().filter(|library| !is_intact(library))
    }
}

impl Llvm {
    /// What the cache holds, if that is all there and whole. This starts no process and writes nothing.
    pub fn prepared(&self) -> Option<Prepared> {
        self.places().ok().filter(|parts| parts.has_descriptions() && parts.lacking_bridge().is_none())
    }

    fn places(&self) -> Result<Prepared, Error> {
        let (install, has_bridge) = (self.folder()?, self.major() >= OLDEST_BRIDGED);
        let bridge = has_bridge.then(|| install.join(format!("bridge-{:016x}", PLUGIN.hash())).join(BRIDGE_FILE));
        Ok(Prepared { descriptions: descriptions_in(&install), bridge })
    }

    /// Builds what is missing or damaged, with progress on standard error. Any number of processes may call this at once.
    ///
    /// # Errors
    /// If something that the build needs is not installed, or a step fails.
    pub fn prepare(&self) -> Result<Prepared, Error> {
        if let Some(prepared) = self.prepared() {
            return Ok(prepared);
        }
        let (parts, _lock) = (self.places()?, self.lock(&self.folder()?)?);
        // Whoever held the lock before may have done the work.
        if !parts.has_descriptions() {
            let toolchain = Toolchain::new(self)?;
            let libraries = toolchain.static_libraries()?;
            say(&format!("describing the targets of LLVM {}; this is done once", self.version));
            publish(&parts.descriptions, |work, out| describe(&toolchain, &libraries, work, out))?;
        }
        if let Some(folder) = parts.lacking_bridge().and_then(Path::parent) {
            let toolchain = Toolchain::new(self)?;
            say(&format!("building the bridge for LLVM {}; this is done once", self.version));
            publish(folder, |work, out| build_bridge(&toolchain, work, &out.join(BRIDGE_FILE)))?;
        }
        Ok(parts)
    }

    /// Drops the descriptions if any is damaged, so that [`Llvm::prepare`] makes them again.
    ///
    /// # Errors
    /// If the cache cannot be written.
    pub fn drop_damaged(&self) -> Result<(), Error> {
        let install = self.folder()?;
        let descriptions = descriptions_in(&install);
        let is_damaged = || descriptions.exists() && mirplug_target::back_ends_in(&descriptions).is_err();
        if is_damaged() {
            let _lock = self.lock(&install)?;
            if is_damaged() {
                fs::remove_dir_all(&descriptions).map_err(Error::io("remove", &descriptions))?;
            }
        }
        Ok(())
    }

    fn folder(&self) -> Result<PathBuf, Error> {
        Ok(cache::root()?.join(self.folder_name()))
    }

    fn lock(&self, install: &Path) -> Result<File, Error> {
        if std::env::var_os(IS_NESTED).is_some() {
            return Err(Error("the C++ compiler runs mirplug in turn; set CXX to a plain one".to_owned()));
        }
        fs::create_dir_all(install).map_err(Error::io("create", install))?;
        let path = install.join("lock");
        let file = File::create(&path).map_err(Error::io("create", &path))?;
        match file.try_lock() {
            Ok(()) => Ok(()),
            Err(TryLockError::WouldBlock) => {
                say(&format!("waiting for another mirplug to set up LLVM {}", self.version));
                file.lock()
            }
            Err(TryLockError::Error(error)) => Err(error),
        }
        .map_err(Error::io("lock", &path))?;
        for entry in fs::read_dir(install).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(WORK_PREFIX) {
                _ = fs::remove_dir_all(entry.path());
            }
        }
        Ok(file)
    }
}

/// Lets `fill` work in one folder and put its results in another, which then appears whole at `destination`.
fn publish(destination: &Path, fill: impl FnOnce(&Path, &Path) -> Result<(), Error>) -> Result<(), Error> {
    let install = destination.parent().expect("it is inside the cache");
    let work = tempfile::TempDir::with_prefix_in(WORK_PREFIX, install).map_err(Error::io("write to", install))?;
    let out = work.path().join("out");
    fs::create_dir(&out).map_err(Error::io("create", &out))?;
    fill(work.path(), &out)?;
    // What is there is damaged.
    _ = fs::remove_dir_all(destination);
    fs::rename(&out, destination).map_err(Error::io("create", destination))
}

fn build(
    toolchain: &Toolchain,
    units: &[&str],
    flags: &[&str],
    link_flags: &[String],
    work: &Path,
    output: &Path,
) -> Result<(), Error> {
    let objects = for_each("compile", units, |name| toolchain.compile(&work.join(name), flags))?;
    let name = output.file_name().unwrap_or_default().to_string_lossy();
    for_each("link", &[&name], |_| toolchain.link(&objects, link_flags, output)).map(drop)
}

fn build_bridge(toolchain: &Toolchain, work: &Path, library: &Path) -> Result<(), Error> {
    PLUGIN.write_to(work)?;
    write(&work.join(BRIDGE_UNIT), PLUGIN.as_one_unit().as_bytes())?;
    build(toolchain, &[BRIDGE_UNIT], BRIDGE_FLAGS, &BRIDGE_LINK_FLAGS.map(String::from), work, library)?;
    seal(library)
}

fn describe(toolchain: &Toolchain, libraries: &[String], work: &Path, out: &Path) -> Result<(), Error> {
    let program = work.join("describe");
    DESCRIBE.write_to(work)?;
    build(toolchain, &DESCRIBE.units(), DESCRIBE_FLAGS, libraries, work, &program)?;
    let run = |argument: &str| Command::new(&program).arg(argument).current_dir(work).output();
    let list = run("list").map_err(Error::io("run", &program))?;
    if !list.status.success() {
        return Err(Error::failed("list the targets", &list));
    }
    let list = String::from_utf8_lossy(&list.stdout);
    let names: Vec<_> = list.lines().collect();
    let failures = for_each("describe", &names, |name| {
        let output = run(name).map_err(Error::io("run", &program))?;
        if output.status.success() {
            return write(&out.join(format!("{name}.desc")), &output.stdout).map(|()| None);
        }
        let error = Error::failed(format!("describe {name}"), &output);
        // A skipped target stays skipped, so the fault must be its own.
        let was_stopped = output.status.signal().is_some_and(|signal| STOPPED_FROM_OUTSIDE.contains(&signal));
        if name == "generic" || was_stopped { Err(error) } else { Ok(Some(error)) }
    })?;
    let mut index = String::new();
    for (name, failure) in names.into_iter().zip(failures) {
        match failure {
            Some(error) => say(&format!("warning: skipping a target: {error}")),
            None => index.extend([name, "\n"]),
        }
    }
    write(&out.join(INDEX_FILE), index.as_bytes()).and_then(|()| seal(&out.join(INDEX_FILE)))
}

/// Each description has a checksum inside it. The bridge and the index have theirs beside them.
fn seal(file: &Path) -> Result<(), Error> {
    write(&file.with_added_extension("crc"), checksum(file).map_err(Error::io("read", file))?.as_bytes())
}

fn is_intact(file: &Path) -> bool {
    checksum(file).is_ok_and(|sum| fs::read_to_string(file.with_added_extension("crc")).is_ok_and(|kept| kept == sum))
}

fn checksum(file: &Path) -> std::io::Result<String> {
    fs::read(file).map(|bytes| format!("{:08x} {}\n", crc32fast::hash(&bytes), bytes.len()))
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    fs::write(path, bytes).map_err(Error::io("write", path))
}
