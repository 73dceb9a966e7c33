//! One connection to the bridge.

use crate::{Error, ErrorKind};
use mirplug_wire::{Request, Wire};
use std::io::{self, Read, Write};

pub(super) struct Channel<S> {
    stream: S,
    buffer: Vec<u8>,
}

pub(super) fn garbled() -> Error {
    Error::new(ErrorKind::Load, "the bridge sent a message that this mirplug cannot read; run `mirplug setup` again")
}

fn broken(error: io::Error) -> Error {
    if error.kind() == io::ErrorKind::InvalidData {
        return garbled();
    }
    Error::new(ErrorKind::Compiler, "the compiler stopped before the end of the module")
}

impl<S: Read + Write> Channel<S> {
    pub fn new(stream: S) -> Self {
        Self { stream, buffer: Vec::new() }
    }

    /// The next request. One that reports a failure of the bridge is an error.
    pub fn receive(&mut self) -> Result<Request, Error> {
        match mirplug_wire::receive(&mut self.stream, &mut self.buffer).map_err(broken)? {
            Request::Failure(failure) => Err(Error::new(ErrorKind::Input, failure.reason)),
            request => Ok(request),
        }
    }

    pub fn answer(&mut self, answer: &impl Wire) -> Result<(), Error> {
        mirplug_wire::send(&mut self.stream, answer, &mut self.buffer).map_err(broken)
    }
}
