//! Borrowed arrays and strings as they cross the boundary.

use abi_stable::StableAbi;
use std::marker::PhantomData;

/// A borrowed run of records, `stride` bytes apart.
#[repr(C)]
#[derive(StableAbi)]
pub struct Array<'a, T> {
    data: *const T,
    len: usize,
    stride: usize,
    borrow: PhantomData<&'a T>,
}

// SAFETY: an `Array` is a shared borrow of its records.
unsafe impl<T: Sync> Send for Array<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Array<'_, T> {}

impl<T> Copy for Array<'_, T> {}

impl<T> Clone for Array<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Default for Array<'_, T> {
    fn default() -> Self {
        Self::new(&[])
    }
}

impl<'a, T> Array<'a, T> {
    /// Publishes a slice.
    #[inline]
    pub const fn new(records: &'a [T]) -> Self {
        Self { data: records.as_ptr(), len: records.len(), stride: size_of::<T>(), borrow: PhantomData }
    }

    /// The number of records.
    #[inline]
    pub const fn len(self) -> usize {
        self.len
    }

    /// Whether there are no records.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The record at `index`, if there is one.
    #[inline]
    pub fn get(self, index: usize) -> Option<&'a T> {
        // SAFETY: the publisher lends `len` records for `'a`, each starting with a whole `T`.
        (index < self.len).then(|| unsafe { &*self.data.byte_add(index * self.stride) })
    }

    /// The `len` records from `start`, or none if they are not all there.
    #[inline]
    pub fn part(self, start: usize, len: usize) -> Self {
        if start > self.len || len > self.len - start {
            return Self::default();
        }
        Self { data: self.data.wrapping_byte_add(start * self.stride), len, ..self }
    }

    /// The records in order.
    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = &'a T> + ExactSizeIterator + Clone {
        // SAFETY: as in `get`; the range keeps the index in bounds.
        (0..self.len).map(move |index| unsafe { &*self.data.byte_add(index * self.stride) })
    }

    /// The records as a slice. Only for types that cannot grow, such as numbers and operands.
    ///
    /// # Panics
    /// If the publisher's records are not the size of `T`.
    #[inline]
    pub fn as_slice(self) -> &'a [T] {
        if self.len == 0 {
            return &[];
        }
        assert_eq!(self.stride, size_of::<T>(), "an array of fixed-size records has another stride");
        // SAFETY: `len` records are lent for `'a`, and they were just seen to be adjacent.
        unsafe { std::slice::from_raw_parts(self.data, self.len) }
    }
}

/// Borrowed UTF-8 text, with no terminator.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct Str<'a> {
    data: *const u8,
    len: usize,
    borrow: PhantomData<&'a u8>,
}

// SAFETY: a `Str` is a shared borrow of bytes.
unsafe impl Send for Str<'_> {}
// SAFETY: as above.
unsafe impl Sync for Str<'_> {}

impl<'a> Str<'a> {
    /// Publishes a string.
    #[inline]
    pub const fn new(text: &'a str) -> Self {
        Self { data: text.as_ptr(), len: text.len(), borrow: PhantomData }
    }

    /// The text, up to the first byte that is not UTF-8.
    pub fn as_str(self) -> &'a str {
        if self.len == 0 {
            return "";
        }
        // SAFETY: the publisher lends `len` bytes for `'a`.
        let bytes = unsafe { std::slice::from_raw_parts(self.data, self.len) };
        bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid())
    }
}

impl Default for Str<'_> {
    fn default() -> Self {
        Self::new("")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_reader_steps_over_fields_added_later() {
        let grown = [[1_u32, 10], [2, 20], [3, 30]];
        let old: Array<u32> = Array { data: grown.as_ptr().cast(), len: 3, stride: 8, borrow: PhantomData };
        assert_eq!(old.iter().copied().collect::<Vec<_>>(), [1, 2, 3]);
        assert_eq!(old.part(1, 2).get(1), Some(&3));
        assert_eq!(old.get(3), None);
        assert!(old.part(2, 2).is_empty());
    }
}
