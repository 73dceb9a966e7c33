//! Takes vectors apart and puts them together, without doing either twice.

use super::Legalizer;
use crate::{At, Builder, Draft, Error, Result};
use mirplug_abi::{Inst, Opcode, Operand, Type, VReg};
use smallvec::SmallVec;
use std::ops::Range;

/// Few vectors are cut into more pieces than this.
pub(super) const USUAL_COUNT: usize = 16;

pub(super) type Pieces = SmallVec<[VReg; USUAL_COUNT]>;

/// The ways in which each vector has been cut so far.
pub(super) struct Known {
    /// For each register, one more than the index of its latest cut.
    latest: Vec<u32>,
    cuts: Vec<Cut>,
    /// The pieces of all cuts. A range of them is cheaper to pass around than a copy.
    pub pieces: Vec<VReg>,
}

struct Cut {
    width: u16,
    pieces: Range<usize>,
    earlier: u32,
}

impl Known {
    pub fn with_room(vregs: usize, cuts: usize) -> Self {
        Self { latest: vec![0; vregs], cuts: Vec::with_capacity(cuts), pieces: Vec::with_capacity(cuts * USUAL_COUNT) }
    }

    #[inline]
    fn get(&self, vector: VReg, width: u16) -> Option<Range<usize>> {
        let cut_at = |link: u32| self.cuts.get((link as usize).checked_sub(1)?);
        let mut cut = cut_at(*self.latest.get(vector.index())?)?;
        while cut.width != width {
            cut = cut_at(cut.earlier)?;
        }
        Some(cut.pieces.clone())
    }

    pub fn keep(&mut self, pieces: &[VReg]) -> Range<usize> {
        self.pieces.extend_from_slice(pieces);
        self.pieces.len() - pieces.len()..self.pieces.len()
    }

    fn set(&mut self, vector: VReg, width: u16, pieces: Range<usize>) {
        if vector.index() >= self.latest.len() {
            self.latest.resize(vector.index() + 1, 0);
        }
        let earlier = std::mem::replace(&mut self.latest[vector.index()], self.cuts.len() as u32 + 1);
        self.cuts.push(Cut { width, pieces, earlier });
    }
}

/// The type of each piece of `ty`. A piece of one lane is a scalar.
pub(super) fn piece_types(ty: Type, width: u16) -> impl Iterator<Item = Type> + Clone {
    (0..ty.lanes.div_ceil(width)).map(move |piece| match width.min(ty.lanes - piece * width) {
        1 => ty.element(),
        lanes => ty.with_lanes(lanes),
    })
}

impl Legalizer<'_> {
    /// `vector` in pieces of `width` lanes, which are defined wherever it is. A scalar is its own one piece.
    pub(super) fn pieces(&mut self, vector: VReg, width: u16) -> Result<Pieces> {
        self.piece_range(vector, width).map(|range| Pieces::from_slice(&self.known.pieces[range]))
    }

    /// The same, as a place in [`Known::pieces`].
    pub(super) fn piece_range(&mut self, vector: VReg, width: u16) -> Result<Range<usize>> {
        let is_copy = self.f.def(vector).is_some_and(|def| def.opcode() == Opcode::COPY);
        let source =
            if is_copy { self.f.def_through_copies(vector).filter(|def| def.results().len() == 1) } else { None };
        let vector = source.and_then(|def| def.vreg(0)).unwrap_or(vector);
        let ty = self.f.ty(vector);
        if !ty.is_vector() || (width >= ty.lanes && ty.lanes > 1) {
            return Ok(self.known.keep(&[vector]));
        } else if let Some(known) = self.known.get(vector, width) {
            return Ok(known);
        }
        let first_new = self.f.inst_bound();
        let pieces = self.cut(vector, ty, width)?;
        self.leftovers.extend((first_new..self.f.inst_bound()).map(|index| Inst(index as u32)));
        self.leftovers.extend(self.f.def(vector).map(|def| def.id()));
        let range = self.known.keep(&pieces);
        self.known.set(vector, width, range.clone());
        Ok(range)
    }

    fn cut(&mut self, vector: VReg, ty: Type, width: u16) -> Result<Pieces> {
        let def = self.f.def(vector).ok_or_else(|| Error::new("a vector that is to be split has no definition"))?;
        let (opcode, parts): (_, Pieces) = (def.opcode(), def.inputs().iter().filter_map(|part| part.vreg()).collect());
        let part_lanes = parts.first().map_or(0, |&part| self.f.ty(part).lanes);
        match opcode {
            Opcode::G_BUILD_VECTOR if width == 1 => Ok(parts),
            Opcode::G_CONCAT_VECTORS if part_lanes.is_multiple_of(width) && !parts.contains(&vector) => {
                parts.into_iter().try_fold(Pieces::new(), |mut all, part| {
                    all.extend(self.pieces(part, width)?);
                    Ok(all)
                })
            }
            Opcode::G_IMPLICIT_DEF | Opcode::G_POISON => {
                let mut builder = self.after_def(vector)?;
                piece_types(ty, width).map(|piece| builder.op(opcode, piece, &[])).collect()
            }
            _ if width == 1
                || (ty.lanes.is_multiple_of(width)
                    && !matches!(opcode, Opcode::G_BUILD_VECTOR | Opcode::G_CONCAT_VECTORS)) =>
            {
                self.after_def(vector)?
                    .unmerge_inline(vector, if width == 1 { ty.element() } else { ty.with_lanes(width) })
            }
            _ => {
                let lanes = self.pieces(vector, 1)?;
                lanes.chunks(width.into()).map(|lanes| self.gather(lanes, vector)).collect()
            }
        }
    }

    fn after_def(&mut self, vreg: VReg) -> Result<Builder<'_>> {
        Builder::after_def(self.f, vreg).ok_or_else(|| Error::new("a vector that is to be split has no definition"))
    }

    /// A piece with these lanes of `whole`: the vector that they were all taken from, or else a new one.
    fn gather(&mut self, lanes: &[VReg], whole: VReg) -> Result<VReg> {
        let [first, _, ..] = *lanes else { return Ok(lanes[0]) };
        let unmerge = self.f.def(first).filter(|def| def.opcode() == Opcode::G_UNMERGE_VALUES);
        let is_all =
            |results: &[Operand]| results.iter().map(|result| result.vreg()).eq(lanes.iter().copied().map(Some));
        let ty = self.f.ty(first).with_lanes(lanes.len() as u16);
        let source = unmerge.and_then(|unmerge| unmerge.inputs()[0].vreg());
        if let Some(source) =
            source.filter(|&source| self.f.ty(source) == ty && unmerge.is_some_and(|unmerge| is_all(unmerge.results())))
        {
            return Ok(source);
        }
        // If the lanes come from taking `whole` apart, the piece must follow that.
        let latest = lanes.iter().copied().filter(|&lane| {
            self.f.def(lane).is_some_and(|def| def.inputs().iter().any(|input| input.vreg() == Some(whole)))
        });
        let after = latest.into_iter().next().unwrap_or(whole);
        self.after_def(after)?.op(Opcode::G_BUILD_VECTOR, ty, lanes)
    }

    /// Leaves the operands of the instruction that makes `vector` from its pieces, and returns its opcode.
    fn join(&mut self, before: Inst, vector: VReg, pieces: Range<usize>) -> Result<Opcode> {
        let pieces = &self.known.pieces[pieces];
        let first = self.f.ty(pieces[0]);
        self.operands.clear();
        self.operands.push(Operand::def(vector));
        // Only the last piece can be shorter than the others.
        if self.f.ty(pieces[pieces.len() - 1]) == first {
            self.operands.extend(pieces.iter().map(|&piece| Operand::read(piece)));
            return Ok(match first.is_vector() {
                true if pieces.len() == 1 && first == self.f.ty(vector) => Opcode::COPY,
                true => Opcode::G_CONCAT_VECTORS,
                false => Opcode::G_BUILD_VECTOR,
            });
        }
        let mut builder = Builder::before(self.f, before);
        for &piece in pieces {
            if builder.f.ty(piece).is_vector() {
                self.operands.extend(builder.lanes(piece)?.into_iter().map(Operand::read));
            } else {
                self.operands.push(Operand::read(piece));
            }
        }
        Ok(Opcode::G_BUILD_VECTOR)
    }

    /// Makes the one result of `inst` from its pieces, in place of `inst`.
    pub(super) fn redefine(&mut self, inst: Inst, width: u16, result: VReg, pieces: &[VReg]) -> Result {
        let pieces = self.known.keep(pieces);
        self.redefine_all(inst, width, &[(result, pieces)])
    }

    /// The same for any number of results, whose pieces have been kept.
    pub(super) fn redefine_all(&mut self, inst: Inst, width: u16, results: &[(VReg, Range<usize>)]) -> Result {
        let first_new = self.f.inst_bound();
        for (index, (vector, pieces)) in results.iter().enumerate() {
            let opcode = self.join(inst, *vector, pieces.clone())?;
            if index + 1 < results.len() {
                self.f.insert(At::Before(inst), Draft::new(opcode).operands(self.operands.iter().copied()))?;
            } else {
                self.f.replace_generic(inst, opcode, &self.operands)?;
            }
            self.known.set(*vector, width, pieces.clone());
        }
        self.leftovers.extend((first_new..self.f.inst_bound()).map(|index| Inst(index as u32)).chain([inst]));
        Ok(())
    }

    /// A vector may have been taken apart before its own instruction was split.
    pub(super) fn cancel_unmerge(&mut self, id: Inst) -> Result {
        let unmerge = self.f.inst(id);
        let Some(source) =
            unmerge.inputs()[0].vreg().and_then(|source| self.f.def(source)).filter(|_| !unmerge.is_erased())
        else {
            return Ok(());
        };
        let is_join = matches!(source.opcode(), Opcode::G_BUILD_VECTOR | Opcode::G_CONCAT_VECTORS);
        if !is_join || source.inputs().len() != unmerge.results().len() {
            return Ok(());
        }
        let pairs: Vec<_> = unmerge
            .results()
            .iter()
            .zip(source.inputs())
            .filter_map(|(result, part)| result.vreg().zip(part.vreg()))
            .collect();
        let alike = |&(a, b): &(VReg, VReg)| {
            (self.f.ty(a), self.f.bank(a), self.f.class(a)) == (self.f.ty(b), self.f.bank(b), self.f.class(b))
        };
        if pairs.iter().all(alike) {
            pairs.into_iter().try_for_each(|(result, part)| self.f.replace_uses(result, part))
        } else {
            Ok(())
        }
    }
}
