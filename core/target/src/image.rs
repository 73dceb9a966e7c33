//! The description file, which `core/bridge/describe` writes: a header, then named sections of records.

use bytemuck::Pod;
use mirplug_abi::Span;

const MAGIC: &[u8] = b"MIRPLUGD";
const FORMAT_VERSION: u32 = 3;
const SECTION_NAME_SIZE: usize = 24;

/// A file's sections, borrowed in place.
pub(crate) struct Image {
    pub llvm_version: u32,
    checksum: u64,
    body: &'static [u8],
    sections: Vec<(&'static [u8], &'static [u8])>,
}

impl Image {
    /// `None` unless `bytes` is a whole description of this format, aligned to eight bytes.
    pub fn parse(bytes: &'static [u8]) -> Option<Self> {
        let (format, rest) = bytes.strip_prefix(MAGIC)?.split_first_chunk()?;
        let (llvm_version, rest) = rest.split_first_chunk()?;
        let (checksum, body) = rest.split_first_chunk()?;
        if u32::from_le_bytes(*format) != FORMAT_VERSION || !bytes.as_ptr().cast::<u64>().is_aligned() {
            return None;
        }
        let (mut sections, mut rest) = (Vec::new(), body);
        while !rest.is_empty() {
            let (name, tail) = rest.split_first_chunk::<SECTION_NAME_SIZE>()?;
            let (len, tail) = tail.split_first_chunk()?;
            let len = usize::try_from(u64::from_le_bytes(*len)).ok()?;
            sections.push((name.split(|&byte| byte == 0).next()?, tail.get(..len)?));
            rest = tail.get(len.checked_next_multiple_of(8)?..)?;
        }
        Some(Self {
            llvm_version: u32::from_le_bytes(*llvm_version),
            checksum: u64::from_le_bytes(*checksum),
            body,
            sections,
        })
    }

    /// Whether the sections are as they were written. This reads every page, so bundled files are spared it.
    pub fn is_intact(&self) -> bool {
        u64::from(crc32fast::hash(self.body)) == self.checksum
    }

    /// A section's records; none if the target has no such section.
    pub fn records<T: Pod>(&self, name: &str) -> &'static [T] {
        let section = self.sections.iter().find(|(candidate, _)| *candidate == name.as_bytes());
        section.and_then(|(_, bytes)| bytemuck::try_cast_slice(bytes).ok()).unwrap_or_default()
    }

    pub fn names(&self, table: &str) -> NameTable {
        NameTable {
            text: self.records("text"),
            spans: self.records(&format!("{table}.names")),
            order: self.records(&format!("{table}.order")),
        }
    }
}

/// Names by number, with the order that sorts them.
#[derive(Clone, Copy)]
pub(crate) struct NameTable {
    text: &'static [u8],
    spans: &'static [Span],
    order: &'static [u32],
}

impl NameTable {
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    #[inline]
    pub fn bytes(&self, number: usize) -> Option<&'static [u8]> {
        let span = self.spans.get(number)?;
        self.text.get(span.start as usize..)?.get(..span.len as usize)
    }

    pub fn name(&self, number: usize) -> Option<&'static str> {
        std::str::from_utf8(self.bytes(number)?).ok()
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        let position = self.order.binary_search_by_key(&Some(name.as_bytes()), |&number| self.bytes(number as usize));
        Some(self.order[position.ok()?] as usize)
    }

    pub fn iter(self) -> impl Iterator<Item = &'static str> {
        (0..self.len()).filter_map(move |number| self.name(number)).filter(|name| !name.is_empty())
    }
}
