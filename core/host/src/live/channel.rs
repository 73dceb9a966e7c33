//! One connection to the bridge.

use crate::{Error, ErrorKind};
use mirplug_wire::{Function, Request, Wire};
use std::io::{self, Read, Write};

pub(super) struct Channel<S> {
    stream: S,
    received: Vec<u8>,
    sent: Vec<u8>,
    /// A message that has served, whose room the next can use.
    pub spare: Option<Box<Function>>,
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
        Self { stream, received: Vec::new(), sent: Vec::new(), spare: None }
    }

    /// The next request. One that reports a failure of the bridge is an error.
    pub fn receive(&mut self) -> Result<Request, Error> {
        let mut request = self.spare.take().map_or_else(Request::blank, Request::Function);
        mirplug_wire::receive(&mut self.stream, &mut request, &mut self.received).map_err(broken)?;
        match request {
            Request::Failure(failure) => Err(Error::new(ErrorKind::Input, failure.reason)),
            request => Ok(request),
        }
    }

    pub fn answer(&mut self, answer: &impl Wire) -> Result<(), Error> {
        mirplug_wire::send(&mut self.stream, answer, &mut self.sent).map_err(broken)
    }
}
