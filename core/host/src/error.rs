//! Why a run failed.

use crate::Pass;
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
    /// A pass gave up, or left a function that fails the verifier or the check.
    Pass,
    /// A pass panicked, crashed, exited or hung.
    Crash,
    /// The compiler that the passes run in has stopped.
    Compiler,
    /// The output could not be written. The message is the system's.
    Output(std::io::ErrorKind),
}

/// Which pass went wrong, and how. Two runs that have equal ones have met the same kind of fault.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Blame {
    /// The pass's name.
    pub pass: &'static str,
    /// What it did.
    pub symptom: Symptom,
}

/// A way for a pass to go wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Symptom {
    /// It gave up, or an edit was refused.
    Failure,
    /// It left a function that the verifier refuses: at an instruction with this opcode, or else at a block.
    Broken(Option<String>),
    /// It changed a function's meaning.
    Different,
    /// It panicked.
    Panic,
    /// It overflowed its stack.
    StackOverflow,
    /// It got this signal.
    Signal(i32),
    /// It called `exit`.
    Exit,
    /// It ran out of time.
    Hang,
}

impl Symptom {
    pub(crate) fn kind(&self) -> ErrorKind {
        match self {
            Self::Failure | Self::Broken(_) | Self::Different => ErrorKind::Pass,
            Self::Panic | Self::StackOverflow | Self::Signal(_) | Self::Exit | Self::Hang => ErrorKind::Crash,
        }
    }

    /// What a message says that the pass did.
    pub(crate) fn verb(&self) -> &'static str {
        match self {
            Self::Failure => "failed",
            Self::Broken(_) => "broke",
            Self::Different => "changed the meaning of",
            Self::Panic => "panicked",
            Self::StackOverflow | Self::Signal(_) => "crashed",
            Self::Exit => "ended the process",
            Self::Hang => "hung",
        }
    }
}

/// An error, with its place in the input if it has one.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    diagnostic: Box<Diagnostic>,
    function: Option<Box<str>>,
    blame: Option<Box<Blame>>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, diagnostic: Diagnostic::error(None, message).into(), function: None, blame: None }
    }

    pub(crate) fn of_pass(pass: &Pass, symptom: Symptom, message: String) -> Self {
        let error = Self::new(symptom.kind(), message);
        Self { blame: Some(Blame { pass: pass.name(), symptom }.into()), ..error }
    }

    /// The pass that is at fault, if one is.
    pub fn blame(&self) -> Option<&Blame> {
        self.blame.as_deref()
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
        Self { kind: ErrorKind::Input, diagnostic, function: None, blame: None }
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
