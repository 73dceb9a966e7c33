//! An input file as text.

use crate::Diagnostic;
use std::borrow::Cow;

/// An input's name and text. Lines end in `\n`, whatever they ended in on disk.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: String,
}

impl Source {
    /// The largest input, since places in it are kept as 32-bit offsets.
    pub const MAX_BYTES: usize = u32::MAX as usize - 1;

    /// Decodes UTF-8, or UTF-16 with a byte-order mark.
    ///
    /// # Errors
    /// If the bytes are no such text. The error comes with the text as far as it can be shown.
    pub fn decode(name: &str, bytes: Vec<u8>) -> Result<Self, Box<(Self, Diagnostic)>> {
        let refuse = |text: Cow<str>, message: &str| {
            let at = text.find(char::REPLACEMENT_CHARACTER);
            Box::new((Self { name: name.to_owned(), text: text.into_owned() }, Diagnostic::error(at, message)))
        };
        if bytes.len() > Self::MAX_BYTES {
            return Err(refuse("".into(), "the file is larger than the limit of 4 GiB"));
        }
        let mut text = match encoding_rs::Encoding::for_bom(&bytes) {
            Some((encoding, _)) => match encoding.decode_with_bom_removal(&bytes) {
                (text, false) => text.into_owned(),
                (text, true) => return Err(refuse(text, &format!("this is not valid {}", encoding.name()))),
            },
            None => String::from_utf8(bytes)
                .map_err(|error| refuse(String::from_utf8_lossy(error.as_bytes()), "this is not valid UTF-8"))?,
        };
        // 0xEF starts a byte-order mark, which joining two files leaves at the start of a line.
        if memchr::memchr2(b'\r', 0xEF, text.as_bytes()).is_some() {
            text = text.replace("\r\n", "\n").replace('\r', "\n").replace("\n\u{feff}", "\n");
        }
        Ok(Self { name: name.to_owned(), text })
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
