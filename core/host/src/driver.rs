//! Takes a whole file through a pipeline.

use crate::module::{File, Names, place_of};
use crate::run::NoteBook;
use crate::{Error, ErrorKind, Format, Module, ModuleRun, Phase, Pipeline, Report, Settings, pool};
use mirplug_ir::{Checkpoint, Function, Globals, waived_fault};
use mirplug_text::{Diagnostic, Source, ll, mir};
use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

struct Run<'a> {
    module: &'a Module<'a>,
    /// The input, if the output is LLVM IR.
    ir: Option<&'a ll::File<'a>>,
    pipeline: &'a Pipeline<'a>,
    passes: ModuleRun<'a>,
    place: usize,
    settings: &'a Settings,
    /// Buffers whose text has been written out.
    spare_buffers: Mutex<Vec<Vec<u8>>>,
}

/// One function's output, and what it adds to the module.
#[derive(Default)]
struct Written {
    name: String,
    name_at: Option<usize>,
    text: Vec<u8>,
    declarations: ll::Declarations,
    added: Globals,
    is_changed: bool,
}

/// Reads, verifies, transforms and writes each function of `source`, keeping only a few in memory at once.
/// The result goes to `out`, and all else to `report`.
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
    transform(source, pipeline, settings, None, out, report).map(drop)
}

/// [`optimize`], which also tells whether the passes changed anything. A compiler's module of LLVM IR comes with the
/// place of its passes, and the notes for later ones.
pub(crate) fn transform(
    source: &Source,
    pipeline: &Pipeline,
    settings: &Settings,
    in_compiler: Option<(usize, &NoteBook)>,
    out: &mut (dyn Write + Send),
    report: &mut Report,
) -> Result<bool, Error> {
    let format = if in_compiler.is_some() { Format::Ll } else { Format::of(source) };
    let module = report.timed(Phase::Read, |_| Module::split_as(format, source, &settings.target))?;
    let (mir, ir) = match (&module.file, settings.emit) {
        (File::Mir(_), Some(Format::Ll)) => {
            return Err(Error::new(ErrorKind::Usage, "MIR cannot be written as LLVM IR"));
        }
        (File::Mir(file), _) => (Some(file), None),
        (File::Ll(file), emit) => (None, Some(file).filter(|_| emit != Some(Format::Mir))),
    };
    let (mut added, mut declarations, mut names) = (Globals::default(), ll::Declarations::new(), Names::default());
    // The writer of LLVM IR relies on what the verifier checks.
    let settings = &Settings { verify: settings.verify || ir.is_some(), ..settings.clone() };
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
    let (place, passes) = match in_compiler {
        Some((place, notes)) => (place, passes.in_compiler(notes)),
        None => (0, passes),
    };
    let run = Run { module: &module, ir, pipeline, passes, place, settings, spare_buffers: Mutex::default() };
    let work = |reader: &mut mir::Reader, index| {
        let mut report = Report::default();
        (run.function(index, reader, &mut report), report)
    };
    let (jobs, mut is_changed) = (pipeline.jobs(settings), false);
    pool::in_order(module.function_count(), jobs, work, |(result, own_report)| {
        report.absorb(own_report);
        let written = result?;
        is_changed |= written.is_changed;
        declarations.extend(written.declarations);
        names.add(&module, written.name, written.name_at)?;
        added.add_all(&written.added)?;
        functions_out.write_all(&written.text)?;
        run.spare_buffers().push(written.text);
        Ok::<(), Error>(())
    })?;
    if in_compiler.is_none() {
        names.check_only(&settings.only, source)?;
    }
    run.passes.end(&mut added, report)?;

    let mut end = Vec::new();
    if let Some(functions) = held_back {
        write_module(out, &added, &names.list)?;
        end = functions;
    } else if let Some(file) = ir {
        file.write_end(&declarations, &added, &mut end)?;
    }
    out.write_all(&end)?;
    Ok(is_changed || !added.list().is_empty())
}

impl Run<'_> {
    fn spare_buffers(&self) -> MutexGuard<'_, Vec<Vec<u8>>> {
        self.spare_buffers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A header can excuse a function from the verifier, but passes rely on what that checks.
    fn is_fit_for_passes(&self, function: &Function, report: &mut Report) -> bool {
        let is_asked =
            self.settings.verify && !self.pipeline.steps.is_empty() && self.settings.includes(function.name());
        let Some(fault) = is_asked.then(|| waived_fault(function, self.pipeline.operations())).flatten() else {
            return true;
        };
        let message =
            format!("no pass runs on function `{}` without `--no-verify`: {}", function.name(), fault.message);
        report.warnings.push(Diagnostic::warning(fault.origin(function), message));

        false
    }

    fn function(&self, index: usize, reader: &mut mir::Reader, report: &mut Report) -> Result<Written, Error> {
        let mut function = match self.module.read(index, reader, self.pipeline, self.settings.verify, report) {
            Err(error) if self.pipeline.steps.is_empty() => {
                Some(self.module.read_foreign(index, reader, error, report)?)
            }
            outcome => outcome?,
        };
        let mut written = Written::default();
        if let Some(function) = &mut function {
            report.instructions_in = function.inst_count();

            if self.is_fit_for_passes(function, report) {
                self.passes.function_at(self.place, 0, None, function, &mut written.added, report)?;
                written.is_changed = !function.edits_since(Checkpoint::START).is_empty();
                self.module.check_dialect(function)?;
            }
            report.instructions_out = function.inst_count();
            (written.name, written.name_at) = (function.name().to_owned(), place_of(function));
        } else {
            written.name = self.module.unread_name(index);
        }
        let Written { text, declarations, .. } = &mut written;
        *text = self.spare_buffers().pop().unwrap_or_default();
        text.clear();
        report.timed(Phase::Write, |report| {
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
