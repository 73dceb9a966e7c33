//! One run of a compiler that has the bridge in it.

use super::capture::Keeper;
use super::command::CommandLine;
use super::compiler::Compiler;
use super::job::Job;
use crate::args::Stage;
use crate::failure::{Failure, say};
use crate::{faults, reproducer, summary};
use mirplug_bridge::{Llvm, OLDEST_BRIDGED, Prepared};
use mirplug_host::{ErrorKind, Fit, Placement, Registry, Report, Served, Server, Settings};
use mirplug_target::{Subtarget, TargetSpec};
use mirplug_wire::Guard;
use std::path::PathBuf;
use std::process::Command;

pub struct Session<'a> {
    job: &'a Job,
    llvm: Llvm,
    fit: Fit,
    guard: Guard,
    descriptions: PathBuf,
    keeper: Option<Keeper>,
    pub bridge: PathBuf,
}

impl<'a> Session<'a> {
    pub fn new(job: &'a Job, llvm: Llvm, fit: Fit, guard: Guard) -> Result<Self, Failure> {
        // A slip in the passes must not wait for the first setup.
        let prepare = || job.load().and_then(|_| llvm.prepare().map_err(Failure::message));
        let Prepared { descriptions, bridge } = llvm.prepared().map_or_else(prepare, Ok)?;
        let Some(bridge) = bridge else {
            let (oldest, version) = (OLDEST_BRIDGED, llvm.version());
            let message = format!("running inside a compiler needs LLVM {oldest} or later, and this is {version}");
            return Err(Failure::message(message));
        };
        Ok(Self { job, llvm, fit, guard, descriptions, keeper: None, bridge })
    }

    /// Keeps the modules, if the job asks for that. Among `words` are the options that `command` gives to LLVM.
    pub fn capturing(self, command: &CommandLine, words: impl Iterator<Item = impl Into<String>>) -> Self {
        let keeper = |folder| Keeper::new(folder, self.llvm.major(), command, words.map(Into::into).collect());
        Self { keeper: self.job.capture.clone().map(keeper), ..self }
    }

    /// The watcher of plugins needs it until the process ends.
    fn start_server(&self) -> Result<&'static Server<'static>, Failure> {
        let (job, llvm) = (self.job, self.llvm.clone());
        let registry: &Registry = Box::leak(Box::new(job.load()?));
        let place = |Stage { passes, at }: &Stage| Placement {
            passes: passes.clone(),
            anchor: at.anchor(),
            stage: at.to_string(),
        };
        let (placements, mut settings) =
            (Vec::from_iter(job.stages.iter().map(place)), job.run.apply_to(Settings::default()));
        settings.find_llc = super::find_llc;
        settings.target.descriptions = Some(self.descriptions.clone());
        // Most compiles are for this machine, and its description is ready before the compiler is. A fault shows later.
        _ = Subtarget::get(
            &TargetSpec::new(std::env::consts::ARCH, "", "").described_in(Some(self.descriptions.clone())),
        );
        let mut server = Server::new(registry, &placements, self.fit, self.guard, settings)?;
        if let Some(keeper) = self.keeper.clone() {
            server.capture_with(move |module| keeper.keep(module));
        }
        let server: &Server = Box::leak(Box::new(server));
        faults::offer_reproducers(&job.plugins, &job.run, move |function| {
            let (file, passes) = server.reproducer(function)?;
            Some(reproducer::Case { file, passes: passes.into(), llvm: llvm.remember().ok().map(|()| llvm.major()) })
        });
        Ok(server)
    }

    /// Runs the compiler, and has `judge` say whether all that had to go through the passes has done so.
    /// If the compiler has succeeded and the run still fails, `discard` must remove what it wrote.
    pub fn run(
        &self,
        command: &mut Command,
        judge: impl FnOnce(&Served) -> Result<(), Failure>,
        discard: impl FnOnce(),
    ) -> Result<(), Failure> {
        self.report_of(command, judge, discard).map(|report| summary::show(&self.job.run, &report))
    }

    /// The same, and leaves the summary to the caller.
    pub fn report_of(
        &self,
        command: &mut Command,
        judge: impl FnOnce(&Served) -> Result<(), Failure>,
        discard: impl FnOnce(),
    ) -> Result<Report, Failure> {
        // Plugins load while the compiler does.
        let compiler = Compiler::start(command)?;
        let server = match self.start_server() {
            Ok(server) => server,
            Err(failure) => {
                compiler.stop();
                return Err(failure);
            }
        };
        let (status, error) = compiler.serve(server)?;
        let mut served = server.take_served();
        let report: Report = served.report();
        report.warnings.iter().for_each(|warning| say(&format!("warning: {}", warning.message)));
        say(&report.trace);
        let outcome = match error {
            Some(error) if error.kind() != ErrorKind::Compiler || status.success() => Err(error.into()),
            _ if !status.success() => Err(Failure::of_child(status)),
            _ => judge(&served),
        };
        if outcome.is_err() && status.success() {
            discard();
        }
        outcome.map(|()| report)
    }

    pub fn passes_did_not_run(&self) -> Failure {
        Failure::message(format_args!(
            "the compiler finished without running the passes: it did not load {}, or did not run its code generator",
            self.bridge.display()
        ))
    }
}
