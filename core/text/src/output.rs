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
        // Splits the number in halves three times, with each part in a lane of its own: no loop, and no branch.
        let halves = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
        let hundreds = (halves * 10_486) >> 20 & 0x7F_0000_007F;
        let quarters = hundreds | (halves - 100 * hundreds) << 16;
        let tens = (quarters * 103) >> 10 & 0x000F_000F_000F_000F;
        let padded = tens | (quarters - 10 * tens) << 8;
        let zeros = ((padded | 1 << 56).trailing_zeros() / 8) as usize;
        let (digits, count) = ((padded | u64::from_le_bytes([b'0'; 8])) >> (8 * zeros), 8 - zeros);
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

/// Stretches of the output that may be wanted again. Copying one is quicker than spelling it anew.
pub(crate) struct Echoes<K>([Option<(K, std::ops::Range<usize>)>; 32]);

impl<K> Default for Echoes<K> {
    fn default() -> Self {
        Self([const { None }; 32])
    }
}

impl<K: PartialEq> Echoes<K> {
    /// Appends what was kept for `key`, if it is still there. `hint` is any number that follows from the key.
    #[inline]
    pub fn repeat(&self, hint: usize, key: &K, out: &mut Vec<u8>) -> bool {
        let found = self.0[hint % self.0.len()].as_ref().filter(|(kept, _)| kept == key);
        found.map(|(_, range)| out.extend_from_within(range.clone())).is_some()
    }

    pub fn keep(&mut self, hint: usize, key: K, range: std::ops::Range<usize>) {
        self.0[hint % self.0.len()] = Some((key, range));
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

#[test]
fn an_index_is_written_in_decimal() {
    for number in (0..200_000).chain((0..=u32::MAX).step_by(9973)).chain([99_999_999, 100_000_000]) {
        let mut out = Vec::new();
        out.put_index(number);
        assert_eq!(out, number.to_string().as_bytes());
    }
}
