//! Why a run failed.

use mirplug_text::{Diagnostic, Source};
use std::fmt;

/// Whose fault an error is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is wrong, or is not what a pass needs.
    Input,
    /// The pipeline names something that does not exist.
    Usage,
    /// A library cannot be used as a plugin.
    Load,
    /// A pass gave up, or left a function that fails the verifier.
    Pass,
    /// A pass panicked, crashed, exited or hung.
    Crash,
    /// The compiler that the passes run in has stopped.
    Compiler,
    /// The output could not be written. The message is the system's.
    Output(std::io::ErrorKind),
}

/// An error, with its place in the input if it has one.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    diagnostic: Box<Diagnostic>,
    function: Option<Box<str>>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, diagnostic: Diagnostic::error(None, message).into(), function: None }
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn in_function(self, name: &str) -> Self {
        Self { function: Some(name.into()), ..self }
    }

    pub(crate) fn with_note(mut self, note: &str) -> Self {
        self.diagnostic.message += &format!("\n{note}");
        self
    }

    /// The function that a pass went wrong on, for a [`Reproducer`](crate::Reproducer).
    pub fn function(&self) -> Option<&str> {
        self.function.as_deref()
    }

    /// The byte of [`Source::text`] that it is about, if it is about one.
    pub fn offset(&self) -> Option<usize> {
        self.diagnostic.at
    }

    /// The whole message. One about the input gets the file's name, line and column.
    pub fn render(&self, source: &Source) -> String {
        if self.kind == ErrorKind::Input { self.diagnostic.render(source) } else { format!("error: {self}") }
    }
}

#[doc(hidden)]
impl From<Box<Diagnostic>> for Error {
    fn from(diagnostic: Box<Diagnostic>) -> Self {
        Self { kind: ErrorKind::Input, diagnostic, function: None }
    }
}

#[doc(hidden)]
impl From<mirplug_ir::EditError> for Error {
    fn from(error: mirplug_ir::EditError) -> Self {
        Self::new(ErrorKind::Pass, error.to_string())
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(ErrorKind::Output(error.kind()), error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.diagnostic.message)
    }
}

impl std::error::Error for Error {}
