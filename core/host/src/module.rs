//! A file of either format.

mod newer;

use crate::{Error, ErrorKind, Phase, Pipeline, Report};
use mirplug_ir::Function;
use mirplug_target::{BUNDLED_LLVM, TargetSpec, did_you_mean};
use mirplug_text::{Diagnostic, Source, ll, mir};
use std::collections::HashSet;

/// A text format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
pub(crate) struct Module<'a> {
    pub file: File<'a>,
    /// The LLVM that printed it, if that is older than the one that its descriptions come from.
    older_llvm: Option<u32>,
}

pub(crate) enum File<'a> {
    Mir(mir::File<'a>),
    Ll(ll::File<'a>),
}

impl<'a> Module<'a> {
    /// Finds the functions of `source`.
    pub fn split(source: &'a Source, target: &TargetSpec) -> Result<Self, Error> {
        Self::split_as(Format::of(source), source, target)
    }

    pub fn split_as(format: Format, source: &'a Source, target: &TargetSpec) -> Result<Self, Error> {
        if format == Format::Ll {
            return Ok(Self { file: File::Ll(ll::File::split(source.text(), target)?), older_llvm: None });
        }
        let file = mir::File::split(source.text(), target)?;
        Ok(Self { older_llvm: file.older_llvm().filter(|_| target.descriptions.is_none()), file: File::Mir(file) })
    }

    pub fn function_count(&self) -> usize {
        match &self.file {
            File::Mir(file) => file.function_count(),
            File::Ll(file) => file.function_count(),
        }
    }

    /// The name of a function that [`Self::read`] did not give, which only happens in LLVM IR.
    pub fn unread_name(&self, index: usize) -> String {
        if let File::Ll(file) = &self.file { file.function_name(index).into_owned() } else { String::new() }
    }

    /// Reads one function, and verifies it if asked. There is none, and a warning, for LLVM IR that generic MIR cannot hold.
    pub fn read(
        &self,
        index: usize,
        reader: &mut mir::Reader,
        pipeline: &Pipeline,
        verify: bool,
        report: &mut Report,
    ) -> Result<Option<Function>, Error> {
        let explained = |error: Error| match self.mismatch() {
            Some((cause, cure)) => error.with_note(&format!("{cause}; if that is the cause, {cure}")),
            None => error,
        };
        let read = report.timed(Phase::Read, |report| match &self.file {
            File::Mir(file) => reader.read(file, index, &mut report.warnings).map(Some),
            File::Ll(file) => ll::read_function(file, index, pipeline.operations(), &mut report.warnings),
        });
        let Some(mut function) = read.map_err(|error| explained(error.into()))? else { return Ok(None) };
        report.warnings.extend(reader.loss());
        if let File::Mir(file) = &self.file
            && file.outruns(function.target())
        {
            function = newer::settle(file, index, function, reader, pipeline, verify, report)?;
        } else if verify {
            report.timed(Phase::Verify, |report| pipeline.verify_input(&mut function, report)).map_err(explained)?;
        }
        if let Some((cause, cure)) =
            self.mismatch().filter(|_| function.target().is_described() && !pipeline.steps.is_empty())
        {
            report
                .warnings
                .push(Diagnostic::warning(None, format!("{cause}, so a pass may write what it cannot read; {cure}")));
        }
        Ok(Some(function))
    }

    /// A function that [`Self::read`] refused with `error`, if it may only be of another LLVM. It is fit only to be written.
    pub fn read_foreign(
        &self,
        index: usize,
        reader: &mut mir::Reader,
        error: Error,
        report: &mut Report,
    ) -> Result<Function, Error> {
        let (File::Mir(file), Some((cause, cure))) = (&self.file, self.mismatch()) else { return Err(error) };
        let function = reader.read_leniently(file, index, &mut report.warnings)?;
        report.warnings.extend(reader.loss());
        let message = format!("{cause}, so functions such as this one are not verified; {cure}");
        report.warnings.push(Diagnostic::warning(error.offset(), message));
        Ok(function)
    }

    /// Why the descriptions may not fit, and what to do about it.
    fn mismatch(&self) -> Option<(String, String)> {
        let version = self.older_llvm?;
        Some((
            format!("LLVM {version} printed this file, and its targets differ from LLVM {BUNDLED_LLVM}'s"),
            format!("run `mirplug setup` on LLVM {version}, and give `--llvm {version}`"),
        ))
    }
}

/// The names of the functions so far, in order.
#[derive(Default)]
pub(crate) struct Names {
    pub list: Vec<String>,
    seen: HashSet<String>,
}

impl Names {
    /// Adds the name that stands at byte `at`. MIR functions are read alone, so only here can a repeat show.
    pub fn add(&mut self, module: &Module, name: String, at: Option<usize>) -> Result<(), Error> {
        if matches!(module.file, File::Mir(_)) && !self.seen.insert(name.clone()) {
            return Err(Box::new(Diagnostic::error(at, format!("the function `{name}` is defined twice"))).into());
        }
        self.list.push(name);
        Ok(())
    }

    /// A slip in the name of a wanted function would otherwise leave the passes with nothing to do.
    pub fn check_only(&self, wanted: &[String], source: &Source) -> Result<(), Error> {
        let Some(missing) = wanted.iter().find(|name| !self.list.contains(name)) else { return Ok(()) };
        let hint = did_you_mean(missing, self.list.iter().map(String::as_str));
        Err(Error::new(ErrorKind::Usage, format!("{} has no function `{missing}`{hint}", source.name())))
    }
}

/// Where a function's name stands in the input.
pub(crate) fn place_of(function: &Function) -> Option<usize> {
    Some(function.name_origin() as usize)
}
