//! Messages: a length, and then numbers and texts with no padding. Both ends are on one machine and of one build.

use crate::{Error, ErrorKind};
use mirplug_abi::{Type, TypeKind};
use std::borrow::Cow;
use std::io::{Read, Write};

pub(super) enum Request {
    BeginModule,
    Function,
    EndModule,
}

pub(super) fn garbled() -> Error {
    Error::new(ErrorKind::Load, "the bridge sent a message that this mirplug cannot read; run `mirplug setup` again")
}

fn hung_up(_: std::io::Error) -> Error {
    Error::new(ErrorKind::Compiler, "the compiler stopped before the end of the module")
}

pub(super) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    pub fn rest(&self) -> &'a [u8] {
        self.0
    }

    /// The next request. One that reports a failure of the bridge is an error.
    pub fn receive(stream: &mut impl Read, buffer: &'a mut Vec<u8>) -> Result<(Request, Self), Error> {
        let mut length = [0; 4];
        stream.read_exact(&mut length).map_err(hung_up)?;
        buffer.resize(u32::from_ne_bytes(length) as usize, 0);
        stream.read_exact(buffer).map_err(hung_up)?;
        let mut reader = Self(buffer);
        let request = match reader.u32()? {
            0 => Request::BeginModule,
            1 => Request::Function,
            2 => Request::EndModule,
            _ => return Err(Error::new(ErrorKind::Input, reader.text()?)),
        };
        Ok((request, reader))
    }

    #[inline]
    fn bytes<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or_else(garbled)?;
        self.0 = rest;
        Ok(*bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32, Error> {
        self.bytes().map(u32::from_ne_bytes)
    }

    #[inline]
    pub fn u64(&mut self) -> Result<u64, Error> {
        self.bytes().map(u64::from_ne_bytes)
    }

    pub fn text(&mut self) -> Result<Cow<'a, str>, Error> {
        let length = self.u32()? as usize;
        self.0.split_off(..length).map(String::from_utf8_lossy).ok_or_else(garbled)
    }

    pub fn ty(&mut self) -> Result<Type, Error> {
        let (shape, size) = (self.u32()?, self.u32()?);
        Ok(Type { kind: TypeKind(shape as u8), scalable: (shape >> 8) as u8, lanes: (shape >> 16) as u16, size })
    }

    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        (0..self.u32()?).map(|_| item(self)).collect()
    }
}

pub(super) struct Writer(Vec<u8>);

impl Default for Writer {
    fn default() -> Self {
        Self(vec![0; 4])
    }
}

impl Writer {
    #[inline]
    pub fn u32(&mut self, number: impl Into<u32>) {
        self.0.extend_from_slice(&number.into().to_ne_bytes());
    }

    #[inline]
    pub fn u64(&mut self, number: u64) {
        self.0.extend_from_slice(&number.to_ne_bytes());
    }

    pub fn text(&mut self, text: impl AsRef<[u8]>) {
        self.u32(text.as_ref().len() as u32);
        self.0.extend_from_slice(text.as_ref());
    }

    pub fn ty(&mut self, Type { kind, scalable, lanes, size }: Type) {
        self.u32(u32::from(kind.0) | u32::from(scalable) << 8 | u32::from(lanes) << 16);
        self.u32(size);
    }

    pub fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut put: impl FnMut(&mut Self, T)) {
        let place = self.0.len();
        self.u32(0_u32);
        let count = items.into_iter().map(|item| put(self, item)).count();
        self.0[place..][..4].copy_from_slice(&(count as u32).to_ne_bytes());
    }

    pub fn send(mut self, stream: &mut impl Write) -> Result<(), Error> {
        let length = self.0.len() as u32 - 4;
        self.0[..4].copy_from_slice(&length.to_ne_bytes());
        stream.write_all(&self.0).map_err(hung_up)
    }
}
