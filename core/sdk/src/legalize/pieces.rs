//! Takes vectors apart and puts them together, without doing either twice.

use super::Legalizer;
use crate::{Builder, Draft, Error, Result};
use mirplug_abi::{Inst, Opcode, Operand, Type, VReg};
use smallvec::SmallVec;

pub(super) type Pieces = SmallVec<[VReg; 16]>;

/// The ways in which each vector has been cut so far.
#[derive(Default)]
pub(super) struct Known {
    /// For each register, one more than the index of its latest cut.
    latest: Vec<u32>,
    cuts: Vec<Cut>,
    pieces: Vec<VReg>,
}

struct Cut {
    width: u16,
    pieces: std::ops::Range<usize>,
    earlier: u32,
}

impl Known {
    fn get(&self, vector: VReg, width: u16) -> Option<&[VReg]> {
        let cut_at = |link: u32| self.cuts.get((link as usize).checked_sub(1)?);
        let mut cuts = std::iter::successors(cut_at(*self.latest.get(vector.index())?), |cut| cut_at(cut.earlier));
        cuts.find(|cut| cut.width == width).map(|cut| &self.pieces[cut.pieces.clone()])
    }

    fn set(&mut self, vector: VReg, width: u16, pieces: &[VReg]) {
        self.latest.resize(self.latest.len().max(vector.index() + 1), 0);
        let earlier = std::mem::replace(&mut self.latest[vector.index()], self.cuts.len() as u32 + 1);
        self.cuts.push(Cut { width, pieces: self.pieces.len()..self.pieces.len() + pieces.len(), earlier });
        self.pieces.extend_from_slice(pieces);
    }
}

/// The type of each piece of `ty`. A piece of one lane is a scalar.
pub(super) fn piece_types(ty: Type, width: u16) -> impl Iterator<Item = Type> + Clone {
    (0..ty.lanes).step_by(width.into()).map(move |start| match width.min(ty.lanes - start) {
        1 => ty.element(),
        lanes => ty.with_lanes(lanes),
    })
}

impl Legalizer<'_> {
    /// `vector` in pieces of `width` lanes, which are defined wherever it is. A scalar is its own one piece.
    pub(super) fn pieces(&mut self, vector: VReg, width: u16) -> Result<Pieces> {
        let vector =
            self.f.source(vector).filter(|def| def.results().len() == 1).and_then(|def| def.vreg(0)).unwrap_or(vector);
        let ty = self.f.ty(vector);
        if !ty.is_vector() || (width >= ty.lanes && ty.lanes > 1) {
            return Ok(SmallVec::from_slice(&[vector]));
        } else if let Some(known) = self.known.get(vector, width) {
            return Ok(SmallVec::from_slice(known));
        }
        let first_new = self.f.inst_count();
        let pieces = self.cut(vector, ty, width)?;
        self.leftovers.extend((first_new..self.f.inst_count()).map(|index| Inst(index as u32)));
        self.leftovers.extend(self.f.def(vector).map(|def| def.id()));
        self.known.set(vector, width, &pieces);
        Ok(pieces)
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
                self.after_def(vector)?.unmerge(vector, if width == 1 { ty.element() } else { ty.with_lanes(width) })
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

    /// The instruction that makes `vector` from its pieces. `builder` must come after them all.
    pub(super) fn join(builder: &mut Builder, vector: VReg, pieces: &[VReg]) -> Result<Draft> {
        let types: SmallVec<[Type; 16]> = pieces.iter().map(|&piece| builder.f.ty(piece)).collect();
        let draft = |opcode, parts: &[VReg]| {
            Draft::new(opcode).def(vector).operands(parts.iter().map(|&part| Operand::read(part)))
        };
        if types[..] == [builder.f.ty(vector)] {
            return Ok(draft(Opcode::COPY, pieces));
        } else if types.iter().all(|&ty| ty == types[0]) {
            return Ok(draft(
                if types[0].is_vector() { Opcode::G_CONCAT_VECTORS } else { Opcode::G_BUILD_VECTOR },
                pieces,
            ));
        }
        let mut lanes = Pieces::new();
        for (&piece, ty) in pieces.iter().zip(types) {
            if ty.is_vector() { lanes.extend(builder.lanes(piece)?) } else { lanes.push(piece) }
        }
        Ok(draft(Opcode::G_BUILD_VECTOR, &lanes))
    }

    /// Makes each result of `inst` from its pieces, in place of `inst`.
    pub(super) fn redefine(&mut self, inst: Inst, width: u16, results: &[(VReg, Pieces)]) -> Result {
        let first_new = self.f.inst_count();
        let mut builder = Builder::before(self.f, inst);
        for (index, (vector, pieces)) in results.iter().enumerate() {
            let draft = Self::join(&mut builder, *vector, pieces)?;
            if index + 1 < results.len() {
                _ = builder.add(draft)?
            } else {
                builder.f.replace(inst, draft)?
            }
            self.known.set(*vector, width, pieces);
        }
        self.leftovers.extend((first_new..self.f.inst_count()).map(|index| Inst(index as u32)).chain([inst]));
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
