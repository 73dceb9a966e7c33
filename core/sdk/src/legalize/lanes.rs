//! Shuffles, inserts and extracts, which on scalars are mostly a matter of naming the right lane.

use super::Legalizer;
use super::pieces::Pieces;
use crate::{Builder, Result};
use mirplug_abi::{Inst, IntPredicate, Opcode, Operand, VReg};

impl Legalizer<'_> {
    fn registers<const N: usize>(&self, id: Inst) -> [VReg; N] {
        std::array::from_fn(|index| self.f.inst(id).vreg(index).unwrap_or_default())
    }

    /// The instruction stays as a copy, so that no handle that has been noted goes stale.
    fn copy_into(&mut self, id: Inst, result: VReg, value: VReg) -> Result {
        self.f.replace_generic(id, Opcode::COPY, &[Operand::def(result), Operand::read(value)])?;
        self.copies.push(id);
        Ok(())
    }

    pub(super) fn split_shuffle(&mut self, id: Inst) -> Result {
        let [result, first, second] = self.registers(id);
        let (mask, lane_type) = (self.f.inst(id).shuffle_mask().unwrap_or_default(), self.f.ty(result).element());
        let count = self.f.ty(first).lane_count();
        let mut sources = [None, None];
        let mut lanes = Pieces::new();
        for pick in mask {
            let Some(pick) = pick else {
                lanes.push(Builder::before(self.f, id).poison(lane_type)?);
                continue;
            };
            let source = match &mut sources[pick / count] {
                Some(known) => known,
                unknown => unknown.insert(self.pieces([first, second][pick / count], 1)?),
            };
            lanes.push(source[pick % count]);
        }
        if self.f.ty(result).is_vector() {
            self.redefine(id, 1, result, &lanes)
        } else {
            self.copy_into(id, result, lanes[0])
        }
    }

    pub(super) fn split_insert(&mut self, id: Inst) -> Result<bool> {
        let [result, vector, value, index] = self.registers(id);
        let ty = self.f.ty(vector);
        if self.f.ty(value) != ty.element() {
            return Ok(false);
        }
        let mut lanes = self.pieces(vector, 1)?;
        match self.f.unsigned_constant(index).map(|index| lanes.get_mut(index as usize)) {
            Some(Some(lane)) => *lane = value,
            Some(None) => lanes.fill(Builder::before(self.f, id).poison(ty.element())?),
            None => {
                let mut builder = Builder::before(self.f, id);
                for (position, lane) in lanes.iter_mut().enumerate().take(reach_of(&builder, index)) {
                    let is_here = is_at(&mut builder, index, position)?;
                    *lane = builder.select(is_here, value, *lane)?;
                }
            }
        }
        self.redefine(id, 1, result, &lanes).map(|()| true)
    }

    pub(super) fn split_extract(&mut self, id: Inst) -> Result<bool> {
        let [result, vector, index] = self.registers(id);
        let ty = self.f.ty(result);
        if ty != self.f.ty(vector).element() {
            return Ok(false);
        }
        let lanes = self.piece_range(vector, 1).map(|range| &self.known.pieces[range])?;
        let known = self.f.unsigned_constant(index).map(|index| lanes.get(index as usize));
        let mut builder = Builder::before(self.f, id);
        let value = match known {
            Some(Some(&lane)) => lane,
            Some(None) => builder.poison(ty)?,
            // An index past the end gives poison, for which the first lane will do.
            None => lanes.iter().enumerate().take(reach_of(&builder, index)).skip(1).try_fold(
                lanes[0],
                |so_far, (position, &lane)| {
                    let is_here = is_at(&mut builder, index, position)?;
                    builder.select(is_here, lane, so_far)
                },
            )?,
        };
        self.copy_into(id, result, value).map(|()| true)
    }
}

/// How many lanes an index of this width can name.
fn reach_of(builder: &Builder, index: VReg) -> usize {
    1 << builder.f.ty(index).size.min(16)
}

fn is_at(builder: &mut Builder, index: VReg, position: usize) -> Result<VReg> {
    let position = builder.constant(builder.f.ty(index), position as i64)?;
    builder.compare(IntPredicate::EQ, index, position)
}
