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

/// `-` is standard input. The text is kept until the process ends, since a crash may need it for a reproducer.
pub fn open(path: &Path) -> Result<&'static Source<'static>, Failure> {
    let (name, bytes) = if path == Path::new("-") {
        ("<stdin>".to_owned(), read_all(io::stdin()))
    } else {
        (path.display().to_string(), File::open(path).and_then(map_or_read))
    };
    let bytes = Box::leak(bytes.map_err(|error| Failure::io(&format!("read {name}"), &error))?);
    Ok(Box::leak(Box::new(Source::decode(&name, bytes).map_err(|error| Failure::rendered(error.to_string()))?)))
}

/// What some passes have made of `source`, as input for the next.
pub fn between_passes(source: &Source, text: Vec<u8>) -> Result<&'static Source<'static>, Failure> {
    let name = if Format::of(source) == Format::Ll { "<between passes>.ll" } else { "<between passes>.mir" };
    Ok(Box::leak(Box::new(Source::decode(name, text.leak()).map_err(|error| Failure::rendered(error.to_string()))?)))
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
