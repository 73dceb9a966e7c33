//! How the command ends when it fails.

use mirplug_host::{Error, ErrorKind, Source};
use std::io;
use std::process::ExitCode;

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
