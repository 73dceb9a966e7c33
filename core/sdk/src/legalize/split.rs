//! Splits and widens lane-wise operations and phis.

use super::Legalizer;
use super::pieces::{Pieces, piece_types};
use crate::{At, Builder, Draft, Result};
use mirplug_abi::{Inst, InstFlags, Opcode, Operand, Reg, RegFlags, Type, VReg};
use smallvec::SmallVec;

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
        let mut draft = Draft::copy_of(self.f.inst(id));
        // Each vector operand's index and pieces. The others are shared by all lanes.
        let mut columns = SmallVec::<[(usize, Pieces); 4]>::new();
        let mut results = SmallVec::<[(VReg, Pieces); 2]>::new();
        for (index, operand) in draft.operands.iter().enumerate() {
            let Some(vreg) = operand.vreg().filter(|&vreg| self.f.ty(vreg).is_vector()) else { continue };
            if operand.is_def() {
                let (own, bank) = (self.f.ty(vreg), self.f.bank(vreg));
                let pieces: Pieces =
                    piece_types(own, width).map(|piece| self.f.new_generic(piece, bank)).collect::<Result<_>>()?;
                results.push((vreg, pieces.clone()));
                columns.push((index, pieces));
            } else {
                columns.push((index, self.pieces(vreg, width)?));
            }
        }
        draft.operands.iter_mut().for_each(|operand| *operand = operand.without_flags(RegFlags::KILLED));
        for piece in 0..ty.lanes.div_ceil(width).into() {
            for (index, pieces) in &columns {
                draft.operands[*index].id = Reg::from(pieces[piece]).0;
            }
            let inst = self.f.insert_complete(At::Before(id), &draft)?;
            self.leftovers.push(inst);
        }
        if results.is_empty() { self.f.erase(id) } else { self.redefine(id, width, &results) }
    }

    pub(super) fn widen(&mut self, id: Inst, from: u16, to: u16) -> Result<bool> {
        if to < from {
            return Ok(false);
        }
        let mut draft = Draft::copy_of(self.f.inst(id));
        let divides = matches!(
            draft.opcode,
            Opcode::G_SDIV | Opcode::G_UDIV | Opcode::G_SREM | Opcode::G_UREM | Opcode::G_SDIVREM | Opcode::G_UDIVREM
        );
        // The fixed-point divisions are among those with an immediate.
        let may_trap = divides
            || self.f.inst(id).has_effects()
            || self.f.inst(id).inputs().iter().any(|input| input.as_imm().is_some());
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
        self.f.insert(At::Before(id), draft)?;
        let narrowed = results
            .into_iter()
            .map(|(result, wide)| Ok((result, Pieces::from_slice(&self.pieces(wide, 1)?[..from.into()]))));
        let narrowed = narrowed.collect::<Result<Vec<_>>>()?;
        self.redefine(id, 1, &narrowed).map(|()| true)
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
        self.redefine(id, width, result.map(|result| (result, values)).as_slice())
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
