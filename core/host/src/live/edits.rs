//! Sums a function's journal up for the bridge: the final state of whatever an edit has touched, and nothing else.

use super::wire::Writer;
use crate::{Error, ErrorKind};
use mirplug_abi::*;
use mirplug_ir::{Checkpoint, Edit, Function, Global, Piece, PoolValue};
use std::collections::{BTreeSet, HashMap};

#[derive(Default)]
struct Touched {
    vregs: BTreeSet<VReg>,
    /// Made or rewritten.
    built: BTreeSet<Inst>,
    erased: BTreeSet<Inst>,
    reordered: BTreeSet<Block>,
    edges: BTreeSet<Block>,
    live_ins: BTreeSet<Block>,
    has_new_layout: bool,
    new_slots: usize,
    new_constants: usize,
    new_jump_tables: usize,
}

impl Touched {
    fn in_function(f: &Function) -> Self {
        let mut touched = Self::default();
        for edit in f.edits_since(Checkpoint::START) {
            match *edit {
                Edit::NewVReg(vreg) | Edit::Constrain { vreg, .. } => _ = touched.vregs.insert(vreg),
                Edit::Replace { inst, .. } | Edit::SetOperand { inst, .. } => _ = touched.built.insert(inst),
                Edit::Insert(inst) => {
                    touched.built.insert(inst);
                    touched.reordered.insert(f.inst(inst).block);
                }
                Edit::SetFlags { inst, .. } => _ = touched.reordered.insert(f.inst(inst).block),
                Edit::Relocate { inst, from } | Edit::Erase { inst, from } => {
                    touched.reordered.extend([from.block, f.inst(inst).block]);
                    touched.erased.extend(Some(inst).filter(|&inst| !f.contains(inst) && f.origin(inst).is_some()));
                }
                Edit::NewBlock(_) | Edit::PlaceBlock { .. } => touched.has_new_layout = true,
                Edit::Edges(block) => _ = touched.edges.insert(block),
                Edit::LiveIns(block) => _ = touched.live_ins.insert(block),
                Edit::NewStackSlot { .. } => touched.new_slots += 1,
                Edit::NewConstant => touched.new_constants += 1,
                Edit::NewJumpTable { .. } => touched.new_jump_tables += 1,
            }
        }
        // The bridge never hears of what was made and then erased.
        let made: BTreeSet<Block> = (f.edits_since(Checkpoint::START).iter())
            .filter_map(|edit| if let Edit::NewBlock(block) = *edit { Some(block) } else { None })
            .collect();
        for blocks in [&mut touched.reordered, &mut touched.edges, &mut touched.live_ins] {
            blocks.retain(|&block| f.contains_block(block) || (block != Block::NONE && !made.contains(&block)));
        }
        touched.built.retain(|&inst| f.contains(inst));
        touched
    }
}

pub(super) fn put_edits(wire: &mut Writer, f: &Function) -> Result<(), Error> {
    let touched = Touched::in_function(f);
    wire.u32(f.has_new_calls());
    wire.u32(f.info().flags.0);
    wire.u32(f.frame_info().flags.0);
    wire.list(&touched.vregs, |wire, &vreg| {
        let VRegRecord { class, bank, ty, .. } = *f.vreg(vreg);
        wire.u32(vreg.0);
        wire.u32(u32::from(class.0) | u32::from(bank.0) << 16);
        wire.ty(ty);
    });
    wire.u32(f.block_count() as u32);
    wire.list(f.blocks().take_while(|_| touched.has_new_layout), |wire, block| wire.u32(block.0));
    put_new_objects(wire, f, &touched);

    let built =
        touched.built.iter().map(|&inst| Ok((inst, llvm_opcode(f, inst)?))).collect::<Result<Vec<_>, Error>>()?;
    let mut speller = Speller { f, numbers: HashMap::new() };
    wire.list(built, |wire, (inst, opcode)| speller.instruction(wire, inst, opcode));

    wire.list(&touched.reordered, |wire, block| wire.u32(block.0));
    wire.list(&touched.erased, |wire, inst| wire.u32(inst.0));
    for &block in &touched.reordered {
        wire.list(f.insts(block), |wire, inst| {
            wire.u32(inst.0);
            wire.u32(f.inst(inst).flags.has(InstFlags::BUNDLED));
        });
    }
    wire.list(&touched.edges, |wire, &block| {
        wire.u32(block.0);
        wire.list(f.edge_probabilities(block), |wire, (to, probability)| {
            wire.u32(to.0);
            wire.u32(probability);
        });
    });
    wire.list(&touched.live_ins, |wire, &block| {
        wire.u32(block.0);
        wire.list(&f.block_detail(block).live_ins, |wire, live| {
            wire.u32(live.reg.0);
            wire.u64(live.lanes);
        });
    });
    Ok(())
}

fn put_new_objects(wire: &mut Writer, f: &Function, touched: &Touched) {
    fn last<T>(all: &[T], count: usize) -> &[T] {
        &all[all.len() - count..]
    }
    let objects = f.objects();
    wire.list(last(&objects.stack, touched.new_slots), |wire, object| {
        wire.u32(object.id);
        wire.u64(object.slot.size);
        wire.u64(object.slot.align);
    });
    wire.list(last(&objects.constants, touched.new_constants), |wire, constant| {
        let PoolValue::Lanes(ty, lanes) = &constant.value else { unreachable!("a pass can make no opaque constant") };
        wire.u32(constant.id);
        wire.u64(constant.align);
        wire.ty(*ty);
        wire.list(lanes, |wire, lane| {
            wire.u32(lane.state.0);
            wire.u64(lane.low);
            wire.u64(lane.high);
        });
    });
    wire.list(last(&objects.jump_tables, touched.new_jump_tables), |wire, table| {
        wire.list(&table.blocks, |wire, block| wire.u32(block.0));
    });
}

fn llvm_opcode(f: &Function, inst: Inst) -> Result<u32, Error> {
    // LLVM's MIR has no poison, and undef is a sound stand-in.
    let opcode =
        Some(f.inst(inst).opcode).filter(|&opcode| opcode != Opcode::G_POISON).unwrap_or(Opcode::G_IMPLICIT_DEF);
    f.target().opcode_to_llvm(opcode).ok_or_else(|| {
        let name = f.name_of(Namespace::OPCODE, opcode.0);
        Error::new(
            ErrorKind::Pass,
            format!("in function `{}`, a pass made {name}, which this LLVM does not have", f.name()),
        )
    })
}

struct Speller<'f> {
    f: &'f Function,
    numbers: HashMap<&'f str, u32>,
}

impl<'f> Speller<'f> {
    fn instruction(&mut self, wire: &mut Writer, inst: Inst, opcode: u32) {
        let f = self.f;
        [inst.0, opcode, f.inst(inst).flags.without(InstFlags::BUNDLED).0]
            .into_iter()
            .for_each(|number| wire.u32(number));
        self.text(wire, f.text(f.inst(inst).debug_location));
        wire.list(f.operands(inst), |wire, &operand| {
            wire.u32(u32::from(operand.kind.0) | u32::from(operand.tie) << 8 | u32::from(operand.reg_flags().0) << 16);
            wire.u32(operand.id);
            if operand.is_reg() {
                return wire.u32(operand.sub_reg().0);
            }
            wire.u64(operand.value as u64);
            self.text(wire, f.text(operand.name().unwrap_or_default()));
            self.text(wire, f.target_flags(operand).unwrap_or_default());
        });
        wire.list(f.accesses(inst), |wire, access| {
            wire.u32(
                u32::from(access.flags.0)
                    | u32::from(access.ordering.0) << 16
                    | u32::from(access.failure_ordering.0) << 24,
            );
            wire.u32(access.address_space);
            wire.ty(access.ty);
            [access.offset as u64, access.align, access.base_align].into_iter().for_each(|number| wire.u64(number));
            [access.base, access.scope, access.target_flags, access.metadata]
                .into_iter()
                .for_each(|name| self.text(wire, f.text(name)));
        });
    }

    /// A text goes whole the first time, and by number after that.
    fn text(&mut self, wire: &mut Writer, text: &'f str) {
        let next = self.numbers.len() as u32 + 1;
        let number = if text.is_empty() { 0 } else { *self.numbers.entry(text).or_insert(next) };
        wire.u32(number);
        if number == next {
            wire.text(text);
        }
    }
}

pub(super) fn put_globals(wire: &mut Writer, globals: &[Global]) {
    wire.list(globals, |wire, global| {
        wire.text(&global.name);
        wire.text(&global.section);
        [global.align, global.address_space, global.linkage.0, global.flags.0]
            .into_iter()
            .for_each(|number| wire.u32(number));
        wire.list(&global.pieces, |wire, piece| {
            let (kind, size, value, bytes): (_, _, _, &[u8]) = match piece {
                Piece::Bytes(bytes) => (FieldKind::BYTES, 0, 0, bytes),
                Piece::Zeros(size) => (FieldKind::ZEROS, *size, 0, &[]),
                Piece::Integer(size, value) => (FieldKind::INTEGER, (*size).into(), *value, &[]),
                Piece::Pointer(name) => (FieldKind::POINTER, 0, 0, name.as_bytes()),
            };
            wire.u32(kind.0);
            wire.u64(size);
            wire.u64(value);
            wire.text(bytes);
        });
    });
}
