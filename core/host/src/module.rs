//! A file of either format.

use crate::{Error, Pipeline, Report};
use mirplug_ir::Function;
use mirplug_target::TargetSpec;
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
pub(crate) enum Module<'a> {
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

    pub fn named_type(&self, name: &str) -> Option<&'a str> {
        if let Self::Ll(file) = self { file.named_type(name) } else { None }
    }

    /// The name of a function that [`Self::read`] did not give, which only happens in LLVM IR.
    pub fn unread_name(&self, index: usize) -> String {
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

/// The names of the functions so far, in order.
#[derive(Default)]
pub(crate) struct Names {
    pub list: Vec<String>,
    seen: HashSet<String>,
}

impl Names {
    /// Adds the name that stands at byte `at`. Functions are read alone, so only here can a repeat show.
    pub fn add(&mut self, name: String, at: Option<usize>) -> Result<(), Error> {
        if !self.seen.insert(name.clone()) {
            return Err(Box::new(Diagnostic::error(at, format!("the function `{name}` is defined twice"))).into());
        }
        self.list.push(name);
        Ok(())
    }
}

/// Where a function's name stands in the input.
pub(crate) fn place_of(function: &Function) -> Option<usize> {
    function.header().get("name").map(|name| name.at as usize)
}
