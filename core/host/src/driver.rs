//! Takes a whole file through a pipeline.

use crate::{Error, ErrorKind, ModuleRun, Pipeline, Report, Settings, pool};
use mirplug_ir::{Function, Globals};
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
    passes: ModuleRun<'a>,
    settings: &'a Settings,
}

/// One function's output, and what it adds to the module.
#[derive(Default)]
struct Written {
    name: String,
    text: Vec<u8>,
    declarations: ll::Declarations,
    added: Globals,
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
    let (mir, ir) = match (&module, settings.emit) {
        (Module::Mir(_), Some(Format::Ll)) => {
            return Err(Error::new(ErrorKind::Usage, "MIR cannot be written as LLVM IR"));
        }
        (Module::Mir(file), _) => (Some(file), None),
        (Module::Ll(file), emit) => (None, Some(file).filter(|_| emit != Some(Format::Mir))),
    };
    let (mut added, mut declarations, mut names) = (Globals::default(), ll::Declarations::new(), Vec::new());
    let write_module = |out: &mut dyn Write, added: &Globals, names: &[String]| -> Result<(), Error> {
        let parts = mir.map(|file| file.module_text(added, names)).transpose()?;
        Ok(parts.iter().flatten().try_for_each(|part| out.write_all(part.as_bytes()))?)
    };
    // In a `.mir` file, globals go before the functions that add them.
    let mut held_back = (mir.is_some() && pipeline.adds_globals()).then(Vec::new);
    if held_back.is_none() {
        write_module(out, &added, &[])?;
    }
    let functions_out: &mut (dyn Write + Send) = if let Some(held_back) = &mut held_back { held_back } else { out };

    let passes = ModuleRun::begin(pipeline, settings, source.name(), &mut added, report)?;
    let run = Run { module: &module, ir, pipeline, passes, settings };
    let work = |worker: &mut Worker, index| {
        let mut report = Report::default();
        (run.function(index, worker, &mut report), report)
    };
    let jobs = pipeline.jobs(settings);
    pool::in_order(module.function_count(), jobs, work, |worker, (result, own_report)| {
        report.absorb(own_report);
        let written = result?;
        worker.spare_buffer = written.text;
        declarations.extend(written.declarations);
        names.push(written.name);
        added.add_all(&written.added)?;
        functions_out.write_all(&worker.spare_buffer).map_err(Error::from)
    })?;
    run.passes.end(&mut added, report)?;

    let mut end = Vec::new();
    if let Some(functions) = held_back {
        write_module(out, &added, &names)?;
        end = functions;
    } else if let Some(file) = ir {
        file.write_end(&declarations, &added, &mut end)?;
    }
    Ok(out.write_all(&end)?)
}

impl Run<'_> {
    fn function(&self, index: usize, worker: &mut Worker, report: &mut Report) -> Result<Written, Error> {
        let mut function =
            report.timed("read", |report| self.module.read(index, &mut worker.reader, self.pipeline, report))?;
        let mut written = Written { text: std::mem::take(&mut worker.spare_buffer), ..Written::default() };
        if let Some(function) = &mut function {
            report.instructions_in = function.inst_count();
            if self.settings.verify {
                report.timed("verify", |report| self.pipeline.verify_input(function, report))?;
            }
            self.passes.function(function, &mut written.added, report)?;
            report.instructions_out = function.inst_count();
            written.name = function.name().to_owned();
        }
        let Written { text, declarations, .. } = &mut written;
        text.clear();
        report.timed("write", |report| {
            self.ir.inspect(|file| file.write_lead(index, text));
            match (self.ir, &function) {
                (Some(_), Some(function)) => {
                    return ll::write_body(function, self.pipeline.operations(), text, declarations);
                }
                (Some(file), None) => file.write_original_body(index, text),
                (None, Some(function)) => mir::write_function(function, text, &mut report.warnings),
                (None, None) => {}
            }
            Ok(())
        })?;
        if let Some(function) = function {
            function.recycle();
        }
        Ok(written)
    }
}
