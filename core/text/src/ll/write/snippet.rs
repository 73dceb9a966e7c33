//! Short text that is written many times. A copy of a fixed size costs far less than a call to `memcpy`.

const CAPACITY: usize = 23;

/// It is empty until it is known, and stays so for text that is too long.
#[derive(Clone, Copy, Default)]
pub(super) struct Snippet {
    bytes: [u8; CAPACITY],
    len: u8,
}

impl Snippet {
    pub fn new(text: &[u8]) -> Self {
        let mut snippet = Self::default();
        if let Some(bytes) = snippet.bytes.get_mut(..text.len()) {
            bytes.copy_from_slice(text);
            snippet.len = text.len() as u8;
        }
        snippet
    }

    #[inline(always)]
    pub fn is_known(&self) -> bool {
        self.len != 0
    }

    #[inline(always)]
    pub fn append_to(&self, out: &mut Vec<u8>) {
        let end = out.len() + usize::from(self.len);
        out.extend_from_slice(&self.bytes);
        out.truncate(end);
    }
}

/// Spells rising numbers as `%number`. Nine times in ten, only the last digit changes.
#[derive(Default)]
pub(super) struct Numerals {
    number: u32,
    text: u64,
    len: u8,
}

impl Numerals {
    #[inline(always)]
    pub fn spell(&mut self, number: u32) -> Snippet {
        if self.len != 0 && number == self.number + 1 && !number.is_multiple_of(10) {
            self.text += 1 << (8 * (self.len - 1));
        } else if number < 10_000_000 {
            let mut left = number;
            (self.text, self.len) = (0, 1);
            while self.len == 1 || left != 0 {
                self.text = self.text << 8 | u64::from(b'0' + (left % 10) as u8);
                (left, self.len) = (left / 10, self.len + 1);
            }
            self.text = self.text << 8 | u64::from(b'%');
        } else {
            return Snippet::default();
        }
        self.number = number;
        let mut snippet = Snippet { len: self.len, ..Snippet::default() };
        snippet.bytes[..8].copy_from_slice(&self.text.to_le_bytes());
        snippet
    }
}
