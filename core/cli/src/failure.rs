//! How the command ends when it fails.

use mirplug_host::{Error, ErrorKind, Source};
use std::process::{ExitCode, ExitStatus};
use std::{fmt, io};

const BAD_INPUT: u8 = 1;
const USAGE: u8 = 2;
const PLUGIN_CRASHED: u8 = 70;

pub struct Failure {
    status: u8,
    /// None if whoever read the output has stopped, and so wants no more words.
    message: Option<String>,
}

impl Failure {
    pub fn rendered(message: String) -> Self {
        Self { status: BAD_INPUT, message: Some(message) }
    }

    pub fn message(what: impl fmt::Display) -> Self {
        Self::rendered(format!("error: {what}"))
    }

    pub fn usage(what: impl fmt::Display) -> Self {
        Self { status: USAGE, ..Self::message(what) }
    }

    /// A program that we ran has failed, and has said why itself unless a signal ended it.
    pub fn of_child(status: ExitStatus) -> Self {
        match status.code() {
            Some(code) => Self { status: code as u8, message: None },
            None => Self::message(format_args!("the compiler ended with {status}")),
        }
    }

    pub fn io(action: &str, error: &io::Error) -> Self {
        let message = (error.kind() != io::ErrorKind::BrokenPipe).then(|| format!("error: cannot {action}: {error}"));
        Self { status: BAD_INPUT, message }
    }

    pub fn in_source(error: &Error, source: &Source) -> Self {
        Self { message: Some(error.render(source)), ..error.clone().into() }
    }

    pub fn report(self) -> ExitCode {
        if let Some(message) = self.message {
            say(&message);
        }
        self.status.into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Usage => USAGE,
            ErrorKind::Crash => PLUGIN_CRASHED,
            _ => BAD_INPUT,
        };
        Self { status, message: Some(format!("error: {error}")) }
    }
}

/// Writes lines to standard error. Unlike `eprintln!`, this does not panic if that is closed.
pub fn say(text: &str) {
    if !text.is_empty() {
        _ = io::Write::write_all(&mut io::stderr(), format!("{}\n", text.trim_end()).as_bytes());
    }
}
