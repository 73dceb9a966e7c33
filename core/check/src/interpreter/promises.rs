//! What attributes and metadata promise of a value. One that breaks a promise is poison, or undefined behaviour.

use super::stop::{Run, Stop};
use super::value::{Lane, Value, width, wrap};
use super::{float, formats};
use mirplug_abi::Type;
use mirplug_ir::llvm_ir::Attribute;

/// The words of `nofpclass`, each with its bits in the mask of `llvm.is.fpclass`.
#[rustfmt::skip]
const FLOAT_CLASSES: [(&str, u32); 16] = [
    ("all", 0x3FF), ("nan", 0x3), ("snan", 0x1), ("qnan", 0x2), ("inf", 0x204), ("ninf", 0x4), ("pinf", 0x200),
    ("norm", 0x108), ("nnorm", 0x8), ("pnorm", 0x100), ("sub", 0x90), ("nsub", 0x10), ("psub", 0x80),
    ("zero", 0x60), ("nzero", 0x20), ("pzero", 0x40),
];

#[derive(Clone, Default, PartialEq)]
pub(super) struct Promises {
    is_noundef: bool,
    is_nonnull: bool,
    pub align: u64,
    /// It lies in one range of each list. A range is a start and an end, and may wrap.
    ranges: Vec<Vec<i128>>,
    excluded_classes: u32,
    /// How many bytes it points to, unless it is null.
    pub dereferenceable: u64,
    /// Whether it points to those even so.
    points_to_bytes: bool,
}

impl Promises {
    /// `None`, with no change, if it is not a promise of a value that can be read.
    pub fn add_attribute(&mut self, Attribute { key, value, .. }: &Attribute) -> Option<()> {
        let words = value.split([' ', ',']).filter(|word| !word.is_empty());
        let class = |word: &str| FLOAT_CLASSES.iter().find(|(name, _)| *name == word).map(|&(_, mask)| mask.into());
        let numbers = words.skip((key == "range").into()).map(|word| word.parse().ok().or_else(|| class(word)));
        self.add(key, &numbers.collect::<Option<Vec<i128>>>()?)
    }

    /// The same for metadata of this kind, whose node has these numbers.
    pub fn add(&mut self, kind: &str, numbers: &[i128]) -> Option<()> {
        match (kind, numbers) {
            ("noundef", []) => self.is_noundef = true,
            ("nonnull", []) => self.is_nonnull = true,
            ("align", &[bytes]) => self.align = self.align.max(bytes.try_into().ok()?),
            ("range", [_, _, ..]) => self.ranges.push(numbers.to_vec()),
            ("nofpclass", _) => self.excluded_classes |= numbers.iter().fold(0, |all, &mask| all | mask as u32),
            ("dereferenceable" | "dereferenceable_or_null", &[bytes]) => {
                self.dereferenceable = self.dereferenceable.max(bytes.try_into().ok()?);
                self.points_to_bytes |= kind == "dereferenceable";
            }
            _ => return None,
        }
        Some(())
    }

    /// Whether the address of any object keeps them.
    pub fn suit_any_object(&self) -> bool {
        Self { is_noundef: false, is_nonnull: false, ..self.clone() } == Self::default()
    }

    /// Whether poison and undef are ruled out.
    pub fn is_defined(&self) -> bool {
        self.is_noundef || self.dereferenceable != 0
    }

    pub fn holds_of(&self, lane: Lane, ty: Type) -> bool {
        let bits = lane.bits;
        let distance = |from: i128, to: u128| wrap(to.wrapping_sub(from as u128), width(ty));
        let is_within = |range: &[i128]| distance(range[0], bits) < distance(range[0], range[1] as u128);
        let is_excluded = |value| self.excluded_classes >> float::class(ty, bits, value) & 1 != 0;
        (bits != 0 || !(self.is_nonnull || (self.points_to_bytes && ty.element() == Type::pointer(0))))
            && (!ty.holds_pointers() || bits.is_multiple_of(self.align.max(1).into()))
            && self.ranges.iter().all(|list| list.chunks_exact(2).any(is_within))
            && (self.excluded_classes == 0 || !formats::decode(ty, bits).is_some_and(is_excluded))
    }

    /// A lane like this one that is likelier to keep them.
    pub fn fit(&self, lane: Lane, ty: Type) -> Lane {
        match self.ranges.first().map(Vec::as_slice) {
            _ if self.holds_of(lane, ty) => lane,
            Some(&[start, end, ..]) => {
                let length = wrap(end.wrapping_sub(start) as u128, width(ty)).max(1);
                Lane::of((lane.bits % length).wrapping_add_signed(start)).cut_to(width(ty))
            }
            _ => {
                Lane { bits: lane.bits.wrapping_add(self.align.into()) & !(u128::from(self.align.max(1)) - 1), ..lane }
            }
        }
    }

    /// Poisons the lanes that break a promise. `filling` is what to take for undef.
    pub fn poison_breaches(&self, value: Value, filling: u128) -> Value {
        let ty = value.ty;
        value.map(|lane| match lane.filled(filling) {
            filled if !self.holds_of(filled, ty) => filled.poisoned_if(true),
            _ => lane,
        })
    }

    pub fn check_defined(&self, value: &Value) -> Run {
        let is_broken = self.is_defined() && value.lanes.iter().any(|lane| lane.defined().is_none());
        if is_broken { Err(Stop::Undefined("has poison or undef where it promises neither")) } else { Ok(()) }
    }
}
