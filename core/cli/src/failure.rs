//! How the command ends when it fails.

use crate::{reduce, reproducer};
use mirplug_host::{CRASH_STATUS, Error, ErrorKind, Source};
use std::process::{ExitCode, ExitStatus};
use std::{fmt, io};

const BAD_INPUT: u8 = 1;
const USAGE: u8 = 2;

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
        Self::of(error, error.render(source))
    }

    fn of(error: &Error, message: String) -> Self {
        reduce::record(error);
        let status = match error.kind() {
            ErrorKind::Usage => USAGE,
            ErrorKind::Crash => CRASH_STATUS,
            _ => BAD_INPUT,
        };
        Self { status, message: Some(format!("{message}\n{}", reproducer::note(error))) }
    }

    /// For a run that goes on.
    pub fn text(&self) -> &str {
        self.message.as_deref().unwrap_or_default()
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
        Self::of(&error, format!("error: {error}"))
    }
}

/// Text from the input on one line, with nothing that a terminal would obey.
pub fn printable(text: &str) -> String {
    escaping(text, char::is_control)
}

fn escaping(text: &str, is_unsafe: impl Fn(char) -> bool) -> String {
    text.chars().fold(String::new(), |mut out, letter| {
        if is_unsafe(letter) {
            out.extend(letter.escape_default())
        } else {
            out.push(letter)
        }
        out
    })
}

/// Writes to standard output.
pub fn print(text: &str) -> Result<(), Failure> {
    io::Write::write_all(&mut io::stdout(), text.as_bytes()).map_err(|error| Failure::io("write the output", &error))
}

/// Writes lines to standard error. Unlike `eprintln!`, this does not panic if that is closed.
pub fn say(text: &str) {
    if !text.is_empty() {
        let text = escaping(text.trim_end(), |letter| letter.is_control() && letter != '\n' && letter != '\t');
        _ = io::Write::write_all(&mut io::stderr(), (text + "\n").as_bytes());
    }
}
