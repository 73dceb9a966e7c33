//! The C++ compiler, with the flags and libraries for one LLVM.

use crate::error::Package;
use crate::find::on_path;
use crate::{Error, Llvm};
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Set for the compiler. If it leads back to mirplug, that one must not wait for the lock that we hold.
pub(crate) const IS_NESTED: &str = "MIRPLUG_IN_SETUP";

pub(crate) struct Toolchain<'a> {
    llvm: &'a Llvm,
    program: PathBuf,
    /// What `CXX` has after the program.
    arguments: Vec<String>,
    llvm_flags: Vec<String>,
}

impl<'a> Toolchain<'a> {
    pub fn new(llvm: &'a Llvm) -> Result<Self, Error> {
        let headers = llvm.query(&["--includedir"])?;
        if !Path::new(&headers).join("llvm/CodeGen/MachineFunction.h").exists() {
            let problem = format!("the headers of LLVM {} are not in {headers}", llvm.version);
            return Err(Error::missing(problem, Package::Llvm(Some(llvm.major()))));
        }
        let (program, arguments) = find_compiler()?;
        Ok(Self { llvm, program, arguments, llvm_flags: words(&llvm.query(&["--cxxflags"])?) })
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).env(IS_NESTED, "1");
        command
    }

    fn run(&self, action: &str, command: &mut Command) -> Result<(), Error> {
        let output = command.output().map_err(Error::io("run", &self.program))?;
        if output.status.success() {
            return Ok(());
        }
        Err(Error::failed(format!("{action} for LLVM {} with {}", self.llvm.version, self.program.display()), &output))
    }

    /// Returns the object file, which is beside the source.
    pub fn compile(&self, source: &Path, flags: &[&str]) -> Result<PathBuf, Error> {
        let object = source.with_extension("o");
        let mut command = self.command();
        command.args(&self.llvm_flags).args(flags).arg("-c").arg(source).arg("-o").arg(&object);
        self.run(&format!("compile {}", source.file_name().unwrap_or_default().display()), &mut command)?;
        Ok(object)
    }

    pub fn link(&self, objects: &[PathBuf], flags: &[String], output: &Path) -> Result<(), Error> {
        let action = format!("link {}", output.file_name().unwrap_or_default().display());
        self.run(&action, self.command().args(objects).args(flags).arg("-o").arg(output))
    }

    /// The flags that link every target's archives: `libLLVM.so` hides the targets' own symbols.
    pub fn static_libraries(&self) -> Result<Vec<String>, Error> {
        let archives = self.llvm.query(&["--link-static", "--ldflags", "--libs", "all-targets"]).map_err(|error| {
            // llvm-config names every archive that it misses.
            let start = error.0.lines().take(2).collect::<Vec<_>>().join("\n");
            let problem = format!("the static libraries of LLVM {} are missing: {start}", self.llvm.version);
            Error::missing(problem, Package::LlvmArchives(self.llvm.major()))
        })?;
        let folder = self.llvm.query(&["--libdir"])?;
        let mut flags = words(&archives);
        // Of the libraries that LLVM was built with, the code generators need only these.
        let system = words(&self.llvm.query(&["--link-static", "--system-libs"])?);
        for (name, package) in [("z", Package::Zlib), ("zstd", Package::Zstd)] {
            if system.iter().any(|flag| *flag == format!("-l{name}") || flag.contains(&format!("/lib{name}."))) {
                let missing = || Error::missing(format!("cannot find lib{name}, which LLVM needs"), package);
                flags.push(self.find_library(name, Path::new(&folder)).ok_or_else(missing)?.display().to_string());
            }
        }
        // conda-forge keeps a newer C++ library beside LLVM's.
        flags.extend(["-pthread", "-ldl", "-Xlinker", "-rpath", "-Xlinker", &folder].map(String::from));
        // GNU ld 2.40 "relaxes" a `push` through the GOT, which conda-forge's archives have, into a `call`.
        flags.extend(cfg!(target_arch = "x86_64").then(|| "-Wl,--no-relax".to_owned()));
        Ok(flags)
    }

    /// The run-time library will do, which spares the user its development package.
    fn find_library(&self, name: &str, llvm_folder: &Path) -> Option<PathBuf> {
        let files = ["so", "so.1", "a"].map(|ending| format!("lib{name}.{ending}"));
        let system = files.iter().filter_map(|file| {
            let output = self.command().arg(format!("-print-file-name={file}")).output().ok()?;
            Some(PathBuf::from(String::from_utf8_lossy(&output.stdout).trim()))
        });
        files.iter().map(|file| llvm_folder.join(file)).chain(system).find(|path| path.is_absolute() && path.exists())
    }
}

fn words(text: &str) -> Vec<String> {
    shlex::split(text).unwrap_or_else(|| text.split_whitespace().map(str::to_owned).collect())
}

fn find_compiler() -> Result<(PathBuf, Vec<String>), Error> {
    let named = words(&env::var("CXX").unwrap_or_default());
    // A build that uses `mirplug cc` as its compiler hands that down to us.
    let is_ours = named.iter().any(|word| Path::new(word).ends_with("mirplug"));
    if let Some((program, arguments)) = named.split_first().filter(|_| !is_ours) {
        let found = on_path(program.as_ref()).or_else(|| Some(PathBuf::from(program)).filter(|path| path.is_file()));
        let missing = || Error::missing(format!("cannot find `{program}`, which CXX names"), Package::Compiler);
        return Ok((found.ok_or_else(missing)?, arguments.to_vec()));
    }
    let found = ["c++", "g++", "clang++"].into_iter().find_map(|name| on_path(name.as_ref()));
    Ok((found.ok_or_else(|| Error::missing("cannot find a C++ compiler", Package::Compiler))?, Vec::new()))
}
