//! Appends to a byte buffer without going through `fmt`, which would dominate the time to write.

use crate::scanner::WORD;

pub(crate) trait Output {
    fn put(&mut self, text: &str);
    fn put_number(&mut self, number: impl itoa::Integer);
    fn put_index(&mut self, number: u32);
    fn put_display(&mut self, value: impl std::fmt::Display);
    fn put_spaces(&mut self, count: usize);
    /// A name in quotes, with LLVM's escapes.
    fn put_quoted(&mut self, name: impl AsRef<[u8]>);
    /// The text between two others.
    fn put_between(&mut self, before: &str, text: &str, after: &str);
}

impl Output for Vec<u8> {
    #[inline]
    fn put(&mut self, text: &str) {
        self.extend_from_slice(text.as_bytes());
    }

    #[inline]
    fn put_number(&mut self, number: impl itoa::Integer) {
        self.put(itoa::Buffer::new().format(number));
    }

    /// Copies a fixed eight bytes and takes the surplus back, since a call to `memcpy` costs more than the digits.
    #[inline(always)]
    fn put_index(&mut self, number: u32) {
        if number >= 100_000_000 {
            return self.put_number(number);
        }
        let (mut digits, mut count, mut left) = (0_u64, 0, number);
        while count == 0 || left != 0 {
            digits = digits << 8 | u64::from(b'0' + (left % 10) as u8);
            (left, count) = (left / 10, count + 1);
        }
        let end = self.len() + count;
        self.extend_from_slice(&digits.to_le_bytes());
        self.truncate(end);
    }

    fn put_display(&mut self, value: impl std::fmt::Display) {
        std::io::Write::write_fmt(self, format_args!("{value}")).expect("writing to memory cannot fail");
    }

    fn put_spaces(&mut self, count: usize) {
        self.resize(self.len() + count, b' ');
    }

    fn put_quoted(&mut self, name: impl AsRef<[u8]>) {
        self.push(b'"');
        for &byte in name.as_ref() {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => self.push(byte),
                _ => self.put_display(format_args!("\\{byte:02X}")),
            }
        }
        self.push(b'"');
    }

    #[inline]
    fn put_between(&mut self, before: &str, text: &str, after: &str) {
        self.put(before);
        self.put(text);
        self.put(after);
    }
}

/// Whether LLVM reads `name` as it stands.
pub(crate) fn needs_no_quotes(name: &str) -> bool {
    !name.is_empty() && WORD.spells(name)
}

/// A symbol's name as LLVM spells it after `@` or `&`.
pub fn quote(name: &str) -> std::borrow::Cow<'_, str> {
    if needs_no_quotes(name) && !name.starts_with(|first: char| first.is_ascii_digit()) {
        return name.into();
    }
    let mut quoted = Vec::new();
    quoted.put_quoted(name);
    String::from_utf8_lossy(&quoted).into_owned().into()
}
