//! An input file as text.

use crate::Diagnostic;
use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

/// An input's name and text. Lines end in `\n`, whatever they ended in on disk.
#[derive(Clone, Debug)]
pub struct Source<'a> {
    name: String,
    text: Cow<'a, str>,
    /// Found for the first message, so that many messages do not each count lines from the start.
    line_ends: OnceLock<Vec<u32>>,
}

/// Bytes that are no text, or too many. It displays as the whole message, with its place.
#[derive(Clone, Debug)]
pub struct DecodeError(String);

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for DecodeError {}

impl<'a> Source<'a> {
    /// The largest input, since places in it are kept as 32-bit offsets.
    pub const MAX_BYTES: usize = u32::MAX as usize - 1;

    /// Decodes UTF-8, or UTF-16 with a byte-order mark. Clean UTF-8 is not copied. `name` is for messages, and its
    /// extension tells the format.
    ///
    /// # Errors
    /// If the bytes are no such text, or there are more than [`Self::MAX_BYTES`].
    pub fn decode(name: &str, bytes: &'a [u8]) -> Result<Self, DecodeError> {
        let too_large = || DecodeError(format!("error: {name} is larger than the limit of 4 GiB"));
        if bytes.starts_with(b"BC\xC0\xDE") || bytes.starts_with(b"\xDE\xC0\x17\x0B") {
            return Err(DecodeError(format!("error: {name} is LLVM bitcode; turn it into text with `llvm-dis`")));
        } else if bytes.len() > Self::MAX_BYTES {
            return Err(too_large());
        }
        let (mut text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        // 0xEF starts a byte-order mark, which joining two files leaves at the start of a line.
        let is_unusual = memchr::memchr3(b'\r', 0xEF, 0, text.as_bytes()).is_some();
        if is_unusual {
            text = text.replace("\r\n", "\n").replace('\r', "\n").replace("\n\u{feff}", "\n").into();
        }
        if text.len() > Self::MAX_BYTES {
            return Err(too_large());
        }
        let source = Self { name: name.to_owned(), text, line_ends: OnceLock::new() };
        let refusal = if let Some(at) = is_unusual.then(|| source.text.find('\0')).flatten() {
            Diagnostic::error(at, "this is no text, since it has a NUL byte; UTF-16 needs a byte-order mark")
        } else if is_malformed {
            let message = format!("this is not valid {}; save the file as UTF-8", encoding.name());
            Diagnostic::error(source.text.find(char::REPLACEMENT_CHARACTER), message)
        } else {
            return Ok(source);
        };
        Err(DecodeError(refusal.render(&source)))
    }

    /// The name that messages give it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The number of the line that holds byte `at`, from 1, and its bytes.
    pub(crate) fn line_at(&self, at: usize) -> (usize, std::ops::Range<usize>) {
        let find_ends = || memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|end| end as u32).collect();
        let ends = self.line_ends.get_or_init(find_ends);
        let index = ends.partition_point(|&end| (end as usize) < at);
        let start = index.checked_sub(1).map_or(0, |before| ends[before] as usize + 1);
        (index + 1, start..ends.get(index).map_or(self.text.len(), |&end| end as usize))
    }
}
