//! Runs single instructions: llc assembles them, and a child process runs them, natively or under qemu.
//!
//! The child runs nothing with side effects, so no call, loop or system call. It reads and writes only its own window.

mod assembler;
mod program;

pub(super) use program::{Program, RUNS, RegisterFile, WINDOW};

use super::isa::Cpu;
use super::terms::Form;
use hashbrown::HashMap;
use mirplug_target::Subtarget;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// What runs the instructions that a check cannot decide by their terms. It starts nothing until one is needed, and
/// keeps what it has assembled, so use one for many functions.
pub struct Machine {
    find_llc: fn(u32) -> Option<PathBuf>,
    benches: Mutex<HashMap<usize, Result<Arc<Bench>, String>>>,
}

/// All that is kept for one subtarget.
struct Bench {
    cpu: Cpu,
    llc: PathBuf,
    runner: tempfile::TempPath,
    /// None for a form that cannot be run.
    programs: Mutex<HashMap<Form, Option<Arc<Program>>>>,
    idle: Mutex<Vec<Runner>>,
}

struct Runner(Child);

impl Drop for Runner {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Bench {
    fn new(cpu: Cpu, target: &Subtarget, llc: Option<PathBuf>) -> Result<Self, String> {
        let llc =
            llc.ok_or_else(|| format!("running the code needs llc, from the package llvm-{}", target.llvm_version()))?;
        let image =
            assembler::runner(cpu, &llc).ok_or_else(|| format!("{} cannot assemble for this target", llc.display()))?;
        let save = || {
            let mut file = tempfile::NamedTempFile::with_prefix("mirplug-runner-")?;
            file.write_all(&image)?;
            file.as_file().set_permissions(std::fs::Permissions::from_mode(0o700))?;
            Ok(file.into_temp_path())
        };
        let runner = save()
            .map_err(|error: std::io::Error| format!("the program that runs the code cannot be saved: {error}"))?;
        let bench = Self { cpu, llc, runner, programs: Mutex::default(), idle: Mutex::default() };
        let first = bench.spawn().map_err(|error| match bench.emulator() {
            Some(name) => format!("running the code needs {name}, from the package qemu-user"),
            None => format!("the program that runs the code does not start: {error}"),
        })?;
        locked(&bench.idle).push(first);
        Ok(bench)
    }

    fn emulator(&self) -> Option<String> {
        let arch = self.cpu.pick(["x86_64", "aarch64", "riscv64"]);
        (arch != std::env::consts::ARCH).then(|| format!("qemu-{arch}"))
    }

    fn spawn(&self) -> std::io::Result<Runner> {
        let mut command = Command::new(self.emulator().map_or(self.runner.to_path_buf(), PathBuf::from));
        command.args(self.emulator().map(|_| &self.runner));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map(Runner)
    }
}

impl Machine {
    /// `find_llc` gives the llc of a major version of LLVM, if one is installed.
    pub fn new(find_llc: fn(u32) -> Option<PathBuf>) -> Self {
        Self { find_llc, benches: Mutex::default() }
    }

    /// The error says what is missing.
    pub(super) fn start(&self, cpu: Cpu, target: &'static Subtarget) -> Result<(), String> {
        let make = || Bench::new(cpu, target, (self.find_llc)(target.llvm_version())).map(Arc::new);
        locked(&self.benches).entry(std::ptr::from_ref(target).addr()).or_insert_with(make).clone().map(drop)
    }

    fn bench(&self, target: &'static Subtarget) -> Option<Arc<Bench>> {
        locked(&self.benches).get(&std::ptr::from_ref(target).addr())?.clone().ok()
    }

    /// Makes programs of those forms that are new, with one run of llc.
    pub(super) fn assemble<'f>(&self, target: &'static Subtarget, forms: impl Iterator<Item = &'f Form>) {
        let Some(bench) = self.bench(target) else { return };
        let known = locked(&bench.programs);
        let new = hashbrown::HashSet::<&Form>::from_iter(forms.filter(|form| !known.contains_key(*form)));
        drop(known);
        let programs = assembler::programs(bench.cpu, target, &bench.llc, &Vec::from_iter(new.iter().copied()));
        locked(&bench.programs).extend(new.into_iter().cloned().zip(programs.into_iter().map(|it| it.map(Arc::new))));
    }

    pub(super) fn program(&self, target: &'static Subtarget, form: &Form) -> Option<Arc<Program>> {
        locked(&self.bench(target)?.programs).get(form)?.clone()
    }

    /// None if the child has died, or the CPU lacks the instruction.
    pub(super) fn run(&self, target: &'static Subtarget, program: &Program, files: &mut [RegisterFile]) -> Option<()> {
        let bench = self.bench(target)?;
        let idle = locked(&bench.idle).pop();
        let mut runner = idle.or_else(|| bench.spawn().ok())?;
        runner.0.stdin.as_mut()?.write_all(&[&program.code, bytemuck::cast_slice(files)].concat()).ok()?;
        runner.0.stdout.as_mut()?.read_exact(bytemuck::cast_slice_mut(files)).ok()?;
        locked(&bench.idle).push(runner);
        (!files.iter().any(RegisterFile::is_illegal)).then_some(())
    }
}
