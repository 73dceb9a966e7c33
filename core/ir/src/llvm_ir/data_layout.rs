//! A module's data layout: byte order, and the sizes and alignments of pointers, numbers and vectors.

use mirplug_abi::{PointerSize, Type};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Pointer {
    size: PointerSize,
    align: u64,
}

/// Alignments are in bytes, and are those that the ABI demands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    /// As it was given. It is only ever written.
    spelling: String,
    /// Whether the high byte of a number comes first.
    pub is_big_endian: bool,
    /// Where functions are.
    pub program_address_space: u32,
    /// Where stack objects are.
    pub alloca_address_space: u32,
    /// Where globals are, unless they say.
    pub global_address_space: u32,
    /// The least alignment of a struct that is not packed.
    pub struct_align: u64,
    vectors_align_as_lanes: bool,
    pointers: BTreeMap<u32, Pointer>,
    address_space_names: BTreeMap<String, u32>,
    /// Alignments by size in bits.
    integers: BTreeMap<u64, u64>,
    floats: BTreeMap<u64, u64>,
    vectors: BTreeMap<u64, u64>,
}

/// What LLVM assumes for all that a layout leaves out.
impl Default for DataLayout {
    fn default() -> Self {
        Self {
            spelling: String::new(),
            is_big_endian: false,
            program_address_space: 0,
            alloca_address_space: 0,
            global_address_space: 0,
            struct_align: 1,
            vectors_align_as_lanes: false,
            pointers: [(0, Pointer { size: PointerSize { bits: 64, index_bits: 64 }, align: 8 })].into(),
            address_space_names: BTreeMap::new(),
            integers: [(8, 1), (16, 2), (32, 4), (64, 4)].into(),
            floats: BTreeMap::new(),
            vectors: BTreeMap::new(),
        }
    }
}

impl DataLayout {
    /// Reads a string such as `e-p:32:32-i64:64`. Items that say nothing of sizes, such as mangling, are passed over.
    ///
    /// # Errors
    /// The item that is malformed.
    pub fn parse(text: &str) -> Result<Self, &str> {
        let mut layout = Self { spelling: text.to_owned(), ..Self::default() };
        text.split('-').filter(|_| !text.is_empty()).try_for_each(|item| layout.take(item).ok_or(item))?;
        Ok(layout)
    }

    fn take(&mut self, item: &str) -> Option<()> {
        let (letter, rest) = item.split_at_checked(1)?;
        let fields: Vec<&str> = rest.split(':').collect();
        let number = |index: usize| fields.get(index)?.parse::<u32>().ok().filter(|&number| number < 1 << 24);
        let size = |index| number(index).filter(|&bits| bits != 0);
        let align = |index| number(index).filter(|bits| bits.is_power_of_two() && *bits >= 8).map(|bits| bits / 8);
        match letter {
            "e" | "E" => self.is_big_endian = letter == "E",
            "P" => self.program_address_space = number(0)?,
            "A" => self.alloca_address_space = number(0)?,
            "G" => self.global_address_space = number(0)?,
            "a" => self.struct_align = if number(1)? == 0 { 1 } else { align(1)?.into() },
            "v" if rest == "e" => self.vectors_align_as_lanes = true,
            "i" => _ = self.integers.insert(size(0)?.into(), align(1)?.into()),
            "f" => _ = self.floats.insert(size(0)?.into(), align(1)?.into()),
            "v" => _ = self.vectors.insert(size(0)?.into(), align(1)?.into()),
            "p" => {
                // Letters before the number are properties of the pointers, and a name for it may follow.
                let head = fields[0].trim_start_matches(char::is_alphabetic);
                let (space, name) = head.strip_suffix(')').and_then(|head| head.split_once('(')).unwrap_or((head, ""));
                let space = if space.is_empty() { 0 } else { space.parse().ok()? };
                let size = PointerSize { bits: size(1)?, index_bits: size(if fields.len() > 4 { 4 } else { 1 })? };
                self.pointers.insert(space, Pointer { size, align: align(2)?.into() });
                self.address_space_names.extend((!name.is_empty()).then(|| (name.to_owned(), space)));
            }
            _ => {}
        }
        Some(())
    }

    /// The string that it was read from.
    pub fn spelling(&self) -> &str {
        &self.spelling
    }

    /// The address space that `addrspace("name")` stands for.
    pub fn address_space_named(&self, name: &str) -> Option<u32> {
        match name {
            "A" => Some(self.alloca_address_space),
            "G" => Some(self.global_address_space),
            "P" => Some(self.program_address_space),
            _ => self.address_space_names.get(name).copied(),
        }
    }

    fn pointer(&self, address_space: u32) -> &Pointer {
        self.pointers.get(&address_space).unwrap_or_else(|| &self.pointers[&0])
    }

    /// The size of the pointers in an address space. One that the layout leaves out is like space 0.
    pub fn pointer_size(&self, address_space: u32) -> PointerSize {
        self.pointer(address_space).size
    }

    /// The bits in one lane.
    pub fn lane_bits(&self, ty: Type) -> u64 {
        if ty.holds_pointers() { self.pointer_size(ty.size).bits } else { ty.size }.into()
    }

    /// The alignment of a number or a pointer.
    pub fn lane_align(&self, ty: Type) -> u64 {
        let bits = self.lane_bits(ty);
        if ty.holds_pointers() {
            self.pointer(ty.size).align
        } else if ty.holds_floats() {
            self.floats.get(&bits).copied().unwrap_or(natural_align(bits))
        } else {
            let nearest = self.integers.range(bits..).next().or(self.integers.last_key_value());
            nearest.map_or(1, |(_, &align)| align)
        }
    }

    /// The alignment of a vector of so many such lanes.
    pub fn vector_align(&self, lane: Type, count: u32) -> u64 {
        let bits = self.lane_bits(lane) * u64::from(count);
        let stated = self.vectors.get(&bits).copied();
        if self.vectors_align_as_lanes { self.lane_align(lane) } else { stated.unwrap_or(natural_align(bits)) }
    }
}

fn natural_align(bits: u64) -> u64 {
    bits.div_ceil(8).next_power_of_two()
}
