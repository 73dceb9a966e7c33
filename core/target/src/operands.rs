//! What `core/bridge/describe` has found out about operands by encoding them: their ranges, and which form an address.

use crate::image::Image;
use bytemuck::{Pod, Zeroable};
use mirplug_abi::{ImmediateRange, Opcode};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Range {
    opcode: u32,
    operand: u16,
    step: u16,
    least: i64,
    most: i64,
}

/// The index of an explicit operand, if there is one.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Part(u8);

impl Part {
    /// Its index.
    pub fn get(self) -> Option<usize> {
        (self.0 != u8::MAX).then_some(self.0.into())
    }
}

/// Where an opcode has the parts of its address.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[allow(missing_docs, reason = "the first are named as in `Address`")]
pub struct AddressForm {
    opcode: u32,
    pub base: Part,
    pub index: Part,
    pub offset: Part,
    pub segment: Part,
    pub scale: Part,
    /// Whether the index is multiplied by `width`.
    pub is_shifted: Part,
    /// Whether a narrow index has its sign extended.
    pub is_signed: Part,
    /// The bytes that the offset counts in.
    pub offset_unit: u8,
    /// The bytes of the access, or 0.
    pub width: u8,
    /// The size of the index, or 0 if it is always that of the address.
    pub index_bits: u8,
    update: u8,
    spare: u8,
}

impl AddressForm {
    /// Whether the offset is added to the base register.
    pub fn updates_base(&self) -> bool {
        self.update != 0
    }

    /// Whether that comes after the access, which is then at the base itself.
    pub fn is_post_indexed(&self) -> bool {
        self.update == 2
    }
}

/// Both are sorted by opcode.
pub(crate) struct OperandFacts {
    ranges: &'static [Range],
    forms: &'static [AddressForm],
}

impl OperandFacts {
    pub fn new(image: &Image) -> Self {
        Self { ranges: image.records("ranges"), forms: image.records("addresses") }
    }

    pub fn address_form(&self, opcode: Opcode) -> Option<&'static AddressForm> {
        let wanted = opcode.target_index()? as u32;
        self.forms.get(self.forms.binary_search_by_key(&wanted, |form| form.opcode).ok()?)
    }

    pub fn immediate_range(&self, opcode: Opcode, operand: usize) -> Option<ImmediateRange> {
        let wanted = (opcode.target_index()? as u32, operand);
        if let Ok(place) = self.ranges.binary_search_by_key(&wanted, |range| (range.opcode, range.operand.into())) {
            let Range { least, most, step, .. } = self.ranges[place];
            return Some(ImmediateRange { least, most, step: step.into() });
        }
        // Only x86 has a segment, and all its thousands of forms are alike.
        let form = self.address_form(opcode).filter(|form| form.segment.get().is_some())?;
        let displacement = (form.offset, i32::MIN.into(), i32::MAX.into());
        let (_, least, most) = [displacement, (form.scale, 1, 8)].into_iter().find(|it| it.0.get() == Some(operand))?;
        Some(ImmediateRange { least, most, step: 1 })
    }
}
