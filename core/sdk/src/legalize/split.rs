//! Splits and widens lane-wise operations and phis.

use super::Legalizer;
use super::pieces::{Pieces, piece_types};
use crate::{At, Builder, Draft, Error, Result};
use mirplug_abi::{
    Array, Inheritance, Inst, InstFlags, InstSpec, Opcode, Operand, OperationFlags, Position, Reg, RegFlags, Type, VReg,
};
use smallvec::SmallVec;
use std::ops::Range;

/// A phi that has been split, while its pieces have no inputs yet.
pub(super) struct OpenPhi {
    pub pieces: Vec<Inst>,
    pub generation: u8,
    incoming: Vec<Operand>,
    width: u16,
    flags: InstFlags,
}

impl Legalizer<'_> {
    pub(super) fn split_lane_wise(&mut self, id: Inst, ty: Type, width: u16) -> Result {
        // Each vector operand's index, and where its pieces start. The others are shared by all lanes.
        let mut columns = SmallVec::<[(usize, usize); 4]>::new();
        let mut results = SmallVec::<[(VReg, Range<usize>); 2]>::new();
        for index in 0..self.f.inst(id).operands().len() {
            let operand = self.f.inst(id).operands()[index];
            let Some(vreg) = operand.vreg().filter(|&vreg| self.f.ty(vreg).is_vector()) else { continue };
            let pieces = if operand.is_def() { self.new_pieces(vreg, width)? } else { self.piece_range(vreg, width)? };
            if pieces.len() < ty.lanes.div_ceil(width).into() {
                return Err(Error::new(format_args!("the vectors of `{}` differ in length", self.f.inst(id))));
            }
            columns.push((index, pieces.start));
            if operand.is_def() {
                results.push((vreg, pieces));
            }
        }
        let whole = self.f.inst(id);
        self.operands.clear();
        self.operands.extend(whole.operands().iter().map(|operand| operand.without_flags(RegFlags::KILLED)));
        let (at, accesses) = (Position { block: whole.block(), before: id }, whole.accesses().to_vec());
        let (opcode, flags, debug_location) =
            (whole.opcode(), whole.flags().without(InstFlags::BUNDLED), whole.debug_location());
        let columns = columns.as_slice();
        self.parts.clear();
        for piece in 0..ty.lanes.div_ceil(width).into() {
            for &(index, start) in columns {
                self.operands[index].id = Reg::from(self.known.pieces[start + piece]).0;
            }
            let (operands, accesses) = (Array::new(&self.operands), Array::new(&accesses));
            self.parts.push(self.f.insert_spec(at, &InstSpec { operands, accesses, opcode, flags, debug_location })?);
        }
        self.f.inherit(id, &self.parts, Inheritance::METADATA | Inheritance::CALL_ATTRIBUTES)?;
        if results.is_empty() { self.f.erase(id) } else { self.redefine_all(id, width, &results) }
    }

    /// A new register for each piece of `vector`.
    fn new_pieces(&mut self, vector: VReg, width: u16) -> Result<Range<usize>> {
        let (start, bank) = (self.known.pieces.len(), self.f.bank(vector));
        for piece in piece_types(self.f.ty(vector), width) {
            self.known.pieces.push(self.f.new_generic(piece, bank)?);
        }
        Ok(start..self.known.pieces.len())
    }

    pub(super) fn widen(&mut self, id: Inst, from: u16, to: u16) -> Result<bool> {
        if to < from {
            return Ok(false);
        }
        let mut draft = Draft::copy_of(self.f.inst(id));
        let whole = self.f.inst(id);
        let may_trap = whole.operation_facts().flags.has(OperationFlags::DIVIDES) || whole.has_effects();
        let mut results = SmallVec::<[(VReg, VReg); 2]>::new();
        for operand in &mut draft.operands {
            let Some(vreg) = operand.vreg().filter(|&vreg| self.f.ty(vreg).is_vector()) else { continue };
            let wide_type = self.f.ty(vreg).with_lanes(to);
            *operand = if operand.is_def() {
                results.push((vreg, Builder::before(self.f, id).vreg(wide_type)?));
                Operand::def(results[results.len() - 1].1)
            } else {
                let mut lanes = self.pieces(vreg, 1)?;
                let filler =
                    if may_trap { lanes[0] } else { Builder::before(self.f, id).poison(wide_type.element())? };
                lanes.resize(to.into(), filler);
                let wide = Builder::before(self.f, id).op(Opcode::G_BUILD_VECTOR, wide_type, &lanes)?;
                Operand::read(wide)
            };
        }
        let wide = self.f.insert(At::Before(id), draft)?;
        self.f.inherit(id, &[wide], Inheritance::METADATA)?;
        let first_lanes = |lanes: Range<usize>| lanes.start..lanes.start + usize::from(from);
        let narrowed = results.into_iter().map(|(result, wide)| Ok((result, first_lanes(self.piece_range(wide, 1)?))));
        let narrowed = narrowed.collect::<Result<Vec<_>>>()?;
        self.redefine_all(id, 1, &narrowed).map(|()| true)
    }

    pub(super) fn open_phi(&mut self, id: Inst, ty: Type, width: u16, generation: u8) -> Result {
        let phi = self.f.inst(id);
        let (block, flags, incoming, result) =
            (phi.block(), phi.flags(), phi.inputs().to_vec(), phi.operands()[0].vreg());
        let mut builder = Builder::before(self.f, id);
        let values: Pieces =
            piece_types(ty, width).map(|piece| builder.op(Opcode::G_PHI, piece, &[])).collect::<Result<_>>()?;
        let pieces = values.iter().filter_map(|&value| Some(self.f.def(value)?.id())).collect();
        self.open_phis.push(OpenPhi { pieces, generation, incoming, width, flags });
        // The whole is put together after the phis, so it stops being one and leaves their midst.
        self.f.replace(id, Draft::new(Opcode::G_IMPLICIT_DEF).operands(result.map(Operand::def)))?;
        self.f.relocate(id, At::End(block))?;
        self.f.relocate(id, At::Start(block))?;
        result.map_or(Ok(()), |result| self.redefine(id, width, result, &values))
    }

    /// Gives a phi's pieces their inputs, and returns its generation.
    pub(super) fn close_phi(&mut self, phi: OpenPhi) -> Result<u8> {
        let start =
            |&piece: &Inst| Draft::new(Opcode::G_PHI).operand(self.f.inst(piece).operands()[0]).flags(phi.flags);
        let mut drafts: Vec<Draft> = phi.pieces.iter().map(start).collect();
        for entry in phi.incoming.chunks_exact(2) {
            let Some(value) = entry[0].vreg() else { continue };
            for (draft, piece) in drafts.iter_mut().zip(self.pieces(value, phi.width)?) {
                draft.operands.extend([Operand::read(piece), entry[1]]);
            }
        }
        self.leftovers.extend(&phi.pieces);
        phi.pieces.iter().zip(drafts).try_for_each(|(&piece, draft)| self.f.replace(piece, draft))?;
        Ok(phi.generation)
    }
}
