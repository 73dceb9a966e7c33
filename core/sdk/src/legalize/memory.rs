//! Splits loads and stores.

use super::pieces::{Pieces, piece_types};
use super::{Legalizer, Query};
use crate::{Builder, Draft, Result};
use mirplug_abi::{Inst, MemoryAccess, Opcode, Type};

impl Legalizer<'_> {
    pub(super) fn split_access(&mut self, id: Inst, ty: Type, width: u16) -> Result<bool> {
        let inst = self.f.inst(id);
        let Some(query) = Query::of(inst).filter(Query::is_divisible_access) else { return Ok(false) };
        let (Some(value), Some(pointer), whole) = (inst.vreg(0), inst.vreg(1), inst.accesses()[0]) else {
            return Ok(false);
        };
        let (is_load, lane_bytes) = (inst.opcode() == Opcode::G_LOAD, u64::from(query.lane_bits(ty) / 8));
        let align = self.f.align_of(&whole);
        let base_align = if whole.base_align == 0 { align } else { whole.base_align };
        let offset_type = Type::scalar(self.f.pointer_size(self.f.ty(pointer).size).index_bits);
        let stored = if is_load { Pieces::new() } else { self.pieces(value, width)? };

        let mut builder = Builder::before(self.f, id);
        let mut loaded = Pieces::new();
        for (index, piece) in piece_types(ty, width).enumerate() {
            let offset = index as u64 * u64::from(width) * lane_bytes;
            let mut address = pointer;
            if offset != 0 {
                let distance = builder.constant(offset_type, offset as i64)?;
                address = builder.binary(Opcode::G_PTR_ADD, pointer, distance)?;
            }
            let access = MemoryAccess {
                ty: piece,
                offset: whole.offset.wrapping_add(offset as i64),
                align: lowest_bit(align | offset),
                base_align,
                ..whole
            };
            if is_load {
                loaded.push(builder.value(piece, Draft::new(Opcode::G_LOAD).read(address).access(access))?);
            } else {
                builder.add(Draft::new(Opcode::G_STORE).read(stored[index]).read(address).access(access))?;
            }
        }
        if is_load {
            self.redefine(id, width, value, &loaded)?
        } else {
            self.f.erase(id)?
        }
        Ok(true)
    }
}

fn lowest_bit(number: u64) -> u64 {
    number & number.wrapping_neg()
}
