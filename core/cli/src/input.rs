//! The bytes of an input file.

use crate::failure::Failure;
use memmap2::MmapOptions;
use mirplug_host::{Format, Source};
use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

/// Below this, reading is as quick as mapping.
const MAP_FROM_BYTES: u64 = 256 << 10;

type Bytes = Box<dyn Deref<Target = [u8]>>;

/// An input that is let go of when it has been used.
pub struct Text {
    name: String,
    bytes: Bytes,
}

impl Text {
    /// `-` is standard input.
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let name = name_of(path);
        let bytes = if path == Path::new("-") { read_all(io::stdin()) } else { File::open(path).and_then(map_or_read) };
        Ok(Self { bytes: bytes.map_err(|error| Failure::io(&format!("read {name}"), &error))?, name })
    }

    /// The name's extension tells the format.
    pub fn made(name: String, bytes: Vec<u8>) -> Self {
        Self { name, bytes: Box::new(bytes) }
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    pub fn source(&self) -> Result<Source<'_>, Failure> {
        Source::decode(&self.name, &self.bytes).map_err(|error| Failure::rendered(error.to_string()))
    }

    /// Keeps it until the process ends, since a crash may need it for a reproducer.
    fn keep(self) -> Result<&'static Source<'static>, Failure> {
        Ok(Box::leak(Box::new(Box::leak(Box::new(self)).source()?)))
    }
}

pub fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// `-` is standard input.
pub fn open(path: &Path) -> Result<&'static Source<'static>, Failure> {
    Text::read(path)?.keep()
}

/// What some passes have made of `source`, as input for the next.
pub fn between_passes(source: &Source, text: Vec<u8>) -> Result<&'static Source<'static>, Failure> {
    let name = if Format::of(source) == Format::Ll { "<between passes>.ll" } else { "<between passes>.mir" };
    Text::made(name.into(), text).keep()
}

fn read_all(reader: impl Read) -> io::Result<Bytes> {
    let mut bytes = Vec::new();
    reader.take(Source::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(Box::new(bytes))
}

/// Copying a large file into fresh pages would take a fifth of the whole run.
#[allow(unsafe_code)]
fn map_or_read(file: File) -> io::Result<Bytes> {
    let length = file.metadata()?.len();
    if length > Source::MAX_BYTES as u64 {
        return Err(io::Error::other("it is larger than the limit of 4 GiB"));
    }
    if length >= MAP_FROM_BYTES
        // SAFETY: like llc, we rely on nobody changing the file while we read it. Our own output replaces a
        // file by renaming, which leaves the mapped one as it was.
        && let Ok(map) = unsafe { MmapOptions::new().populate().map(&file) }
    {
        return Ok(Box::new(map));
    }
    read_all(file)
}
