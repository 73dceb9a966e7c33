//! Takes a whole file through a pipeline.

use crate::{Error, ErrorKind, Pipeline, Report, Trace, pool};
use mirplug_ir::Function;
use mirplug_target::TargetSpec;
use mirplug_text::{Source, ll, mir};
use std::io::Write;

/// A text format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Machine IR.
    Mir,
    /// LLVM IR, whose function bodies are read into generic MIR.
    Ll,
}

impl Format {
    /// The format that a source's name says, or else the one that its text looks like.
    pub fn of(source: &Source) -> Self {
        match source.name().rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase()).as_deref() {
            Some("mir") => Self::Mir,
            Some("ll") => Self::Ll,
            _ if ll::File::is_likely(source.text()) => Self::Ll,
            _ => Self::Mir,
        }
    }
}

/// How to run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The target. The file supplies what this leaves out.
    pub target: TargetSpec,
    /// The format to write, unless it is the input's.
    pub emit: Option<Format>,
    /// How many functions to work on at once. The output does not depend on it.
    pub jobs: usize,
    /// Whether to verify the input, and each function that a pass changed.
    pub verify: bool,
    /// What to show of a function after each pass.
    pub trace: Trace,
}

impl Default for Settings {
    fn default() -> Self {
        Self { target: TargetSpec::default(), emit: None, jobs: 1, verify: true, trace: Trace::Off }
    }
}

/// A file of either format, whose functions have been found.
pub enum Module<'a> {
    /// A `.mir` file.
    Mir(mir::File<'a>),
    /// A `.ll` file.
    Ll(ll::File<'a>),
}

impl<'a> Module<'a> {
    /// Finds the functions of `source`.
    pub fn split(source: &'a Source, target: &TargetSpec) -> Result<Self, Error> {
        Ok(match Format::of(source) {
            Format::Mir => Self::Mir(mir::File::split(source.text(), target)?),
            Format::Ll => Self::Ll(ll::File::split(source.text(), target)?),
        })
    }

    /// How many functions it defines.
    pub fn function_count(&self) -> usize {
        match self {
            Self::Mir(file) => file.function_count(),
            Self::Ll(file) => file.function_count(),
        }
    }

    pub(crate) fn named_type(&self, name: &str) -> Option<&'a str> {
        if let Self::Ll(file) = self { file.named_type(name) } else { None }
    }

    /// The name of a function that [`Self::read`] did not give, which only happens in LLVM IR.
    pub(crate) fn unread_name(&self, index: usize) -> String {
        if let Self::Ll(file) = self { file.function_name(index).into_owned() } else { String::new() }
    }

    /// Reads one function. There is none, and a warning, for LLVM IR that generic MIR cannot hold.
    pub fn read(
        &self,
        index: usize,
        reader: &mut mir::Reader,
        pipeline: &Pipeline,
        report: &mut Report,
    ) -> Result<Option<Function>, Error> {
        Ok(match self {
            Self::Mir(file) => Some(reader.read(file, index, &mut report.warnings)?),
            Self::Ll(file) => ll::read_function(file, index, pipeline.operations(), &mut report.warnings)?,
        })
    }
}

/// What a thread keeps from one function to the next.
#[derive(Default)]
struct Worker {
    reader: mir::Reader,
    spare_buffer: Vec<u8>,
}

struct Run<'a> {
    module: &'a Module<'a>,
    /// The input, if the output is LLVM IR.
    ir: Option<&'a ll::File<'a>>,
    pipeline: &'a Pipeline<'a>,
    settings: &'a Settings,
}

/// Reads, verifies, transforms and writes each function of `source`, keeping only a few in memory at once.
///
/// # Errors
/// The first error in the file's order. `out` then holds a part of the result, and should be thrown away.
pub fn optimize(
    source: &Source,
    pipeline: &Pipeline,
    settings: &Settings,
    out: &mut (dyn Write + Send),
    report: &mut Report,
) -> Result<(), Error> {
    let module = report.timed("read", |_| Module::split(source, &settings.target))?;
    let ir = match (&module, settings.emit) {
        (Module::Mir(_), Some(Format::Ll)) => {
            return Err(Error::new(ErrorKind::Usage, "MIR cannot be written as LLVM IR"));
        }
        (Module::Mir(file), _) => file.write_module(out).map(|()| None)?,
        (Module::Ll(file), emit) => Some(file).filter(|_| emit != Some(Format::Mir)),
    };
    let run = Run { module: &module, ir, pipeline, settings };
    let work = |worker: &mut Worker, index| {
        let mut report = Report::default();
        (run.function(index, worker, &mut report), report)
    };
    let mut declarations = ll::Declarations::new();
    let jobs = if pipeline.is_parallel() { settings.jobs } else { 1 };
    pool::in_order(module.function_count(), jobs, work, |worker, (result, own_report)| {
        report.absorb(own_report);
        let (text, needed) = result?;
        worker.spare_buffer = text;
        declarations.extend(needed);
        out.write_all(&worker.spare_buffer).map_err(Error::from)
    })?;
    let mut end = Vec::new();
    ir.inspect(|file| file.write_end(&declarations, &mut end));
    Ok(out.write_all(&end)?)
}

impl Run<'_> {
    fn function(
        &self,
        index: usize,
        worker: &mut Worker,
        report: &mut Report,
    ) -> Result<(Vec<u8>, ll::Declarations), Error> {
        let mut function =
            report.timed("read", |report| self.module.read(index, &mut worker.reader, self.pipeline, report))?;
        if let Some(function) = &mut function {
            report.instructions_in = function.inst_count();
            if self.settings.verify {
                report.timed("verify", |report| self.pipeline.verify_input(function, report))?;
            }
            self.pipeline.run(function, self.settings, report)?;
            report.instructions_out = function.inst_count();
        }
        let (mut text, mut needed) = (std::mem::take(&mut worker.spare_buffer), ll::Declarations::new());
        text.clear();
        report.timed("write", |report| {
            self.ir.inspect(|file| file.write_lead(index, &mut text));
            match (self.ir, &function) {
                (Some(_), Some(function)) => {
                    return ll::write_body(function, self.pipeline.operations(), &mut text, &mut needed);
                }
                (Some(file), None) => file.write_original_body(index, &mut text),
                (None, Some(function)) => mir::write_function(function, &mut text, &mut report.warnings),
                (None, None) => {}
            }
            Ok(())
        })?;
        Ok((text, needed))
    }
}
