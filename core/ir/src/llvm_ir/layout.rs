//! Where the parts of a type lie in memory.

use super::data_layout::DataLayout;
use super::types::{Compound, IrType, TypeId, TypeTable};
use crate::edit::check_type;
use hashbrown::HashMap;
use mirplug_abi::{MemoryLayout, Type};

/// Lays types out. Sizes of scalable vectors are for a `vscale` of 1.
pub struct Layouts<'a> {
    types: &'a TypeTable,
    data_layout: &'a DataLayout,
    /// A type may hold another many times over, at each level.
    known: HashMap<TypeId, MemoryLayout>,
    depth: usize,
}

impl<'a> Layouts<'a> {
    /// Lays out the types of a table.
    pub fn new(types: &'a TypeTable, data_layout: &'a DataLayout) -> Self {
        Self { types, data_layout, known: HashMap::new(), depth: 0 }
    }

    /// `None` for a type that has no size, or whose size is the target's secret.
    pub fn of(&mut self, ty: IrType) -> Option<MemoryLayout> {
        match self.types.resolve(ty)? {
            IrType::Void => None,
            IrType::Leaf(ty) => self.of_lanes(ty.element(), ty.lanes.into()),
            IrType::Compound(id) if self.known.contains_key(&id) => Some(self.known[&id]),
            IrType::Compound(id) => {
                self.depth += 1;
                let layout = (self.depth < TypeTable::MAX_DEPTH).then(|| self.of_compound(id)).flatten();
                self.depth -= 1;
                layout.inspect(|&layout| _ = self.known.insert(id, layout))
            }
        }
    }

    /// A count of 0 is one lane that is no vector.
    fn of_lanes(&self, lane: Type, count: u32) -> Option<MemoryLayout> {
        let is_sized =
            check_type(lane).is_ok() && !lane.is_none() && !lane.is_opaque() && self.data_layout.lane_bits(lane) != 0;
        let layout = Some(self.data_layout).filter(|_| is_sized)?;
        let align = if count == 0 { layout.lane_align(lane) } else { layout.vector_align(lane, count) };
        padded((layout.lane_bits(lane) * u64::from(count.max(1))).div_ceil(8), align)
    }

    fn of_compound(&mut self, id: TypeId) -> Option<MemoryLayout> {
        match *self.types.get(id) {
            Compound::LongVector { count, lane, .. } => self.of_lanes(lane, count),
            Compound::Array { count, element } => {
                let element = self.of(element)?;
                padded(element.alloc_size.checked_mul(count)?, element.align)
            }
            Compound::Struct { ref fields, is_packed } => {
                let (end, align) = self.end_of(fields, is_packed)?;
                let least = if is_packed { 1 } else { self.data_layout.struct_align };
                padded(end.checked_next_multiple_of(align)?, align.max(least))
            }
            _ => None,
        }
    }

    /// Where the last of some fields ends, and the largest of their alignments.
    fn end_of(&mut self, fields: &[IrType], is_packed: bool) -> Option<(u64, u64)> {
        fields.iter().try_fold((0_u64, 1), |(end, align), &field| {
            let field = self.of(field)?;
            let own = if is_packed { 1 } else { field.align };
            Some((end.checked_next_multiple_of(own)?.checked_add(field.alloc_size)?, own.max(align)))
        })
    }

    /// The bytes that `getelementptr` on `element` adds for these indices, wrapped to 64 bits.
    pub fn offset(&mut self, element: IrType, indices: &[i64]) -> Option<i64> {
        let Some((&first, rest)) = indices.split_first() else { return Some(0) };
        let (mut offset, mut ty) = (first.wrapping_mul(self.of(element)?.alloc_size as i64), element);
        for &index in rest {
            let distance;
            (distance, ty) = self.step(ty, index)?;
            offset = offset.wrapping_add(distance);
        }
        Some(offset)
    }

    /// The offset and the type of one part.
    fn step(&mut self, whole: IrType, index: i64) -> Option<(i64, IrType)> {
        let lane = match self.types.resolve(whole)? {
            IrType::Leaf(vector) if vector.is_vector() => vector.element(),
            IrType::Compound(id) => match *self.types.get(id) {
                Compound::LongVector { lane, .. } => lane,
                Compound::Array { element, .. } => {
                    return Some((index.wrapping_mul(self.of(element)?.alloc_size as i64), element));
                }
                Compound::Struct { ref fields, is_packed } => {
                    let leading = fields.get(..=usize::try_from(index).ok()?)?;
                    let (field, (end, _)) = (*leading.last()?, self.end_of(leading, is_packed)?);
                    return Some(((end - self.of(field)?.alloc_size) as i64, field));
                }
                _ => return None,
            },
            _ => return None,
        };
        // Lanes have no padding between them.
        let bits = Some(self.data_layout.lane_bits(lane)).filter(|bits| bits.is_multiple_of(8))?;
        Some((index.wrapping_mul(bits as i64 / 8), IrType::Leaf(lane)))
    }
}

fn padded(store_size: u64, align: u64) -> Option<MemoryLayout> {
    Some(MemoryLayout { store_size, alloc_size: store_size.checked_next_multiple_of(align)?, align })
}
