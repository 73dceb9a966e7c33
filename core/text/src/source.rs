//! An input file as text.

use crate::Diagnostic;
use std::borrow::Cow;

/// An input's name and text. Lines end in `\n`, whatever they ended in on disk.
#[derive(Clone, Debug)]
pub struct Source<'a> {
    name: String,
    text: Cow<'a, str>,
}

impl<'a> Source<'a> {
    /// The largest input, since places in it are kept as 32-bit offsets.
    pub const MAX_BYTES: usize = u32::MAX as usize - 1;

    /// Decodes UTF-8, or UTF-16 with a byte-order mark. Clean UTF-8 is not copied.
    ///
    /// # Errors
    /// The whole message, if the bytes are no such text.
    pub fn decode(name: &str, bytes: &'a [u8]) -> Result<Self, String> {
        if bytes.starts_with(b"BC\xC0\xDE") || bytes.starts_with(b"\xDE\xC0\x17\x0B") {
            return Err(format!("error: {name} is LLVM bitcode; turn it into text with `llvm-dis`"));
        }
        let (mut text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        // 0xEF starts a byte-order mark, which joining two files leaves at the start of a line.
        if memchr::memchr2(b'\r', 0xEF, text.as_bytes()).is_some() {
            text = text.replace("\r\n", "\n").replace('\r', "\n").replace("\n\u{feff}", "\n").into();
        }
        let source = Self { name: name.to_owned(), text };
        let refusal = if source.text.len() > Self::MAX_BYTES {
            Diagnostic::error(None, "the file is larger than the limit of 4 GiB")
        } else if is_malformed {
            Diagnostic::error(
                source.text.find(char::REPLACEMENT_CHARACTER),
                format!("this is not valid {}", encoding.name()),
            )
        } else {
            return Ok(source);
        };
        Err(refusal.render(&source))
    }

    /// The name that messages give it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its text.
    pub fn text(&self) -> &str {
        &self.text
    }
}
