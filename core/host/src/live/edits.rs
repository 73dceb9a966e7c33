//! Sums a function's journal up for the bridge: the final state of whatever an edit has touched, and nothing else.

use crate::{Error, ErrorKind, Pass};
use mirplug_abi::*;
use mirplug_ir::{Checkpoint, Edit, FIRST_IN_SERIES, Function, Global, Piece, PoolConstant, PoolValue, Trailer};
use mirplug_wire as wire;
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
    labels: BTreeSet<(Inst, Trailer)>,
    aligned: BTreeSet<Block>,
    retargeted: BTreeSet<u32>,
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
                Edit::JumpTarget { table, .. } => _ = touched.retargeted.insert(table),
                Edit::Label { inst, side } => _ = touched.labels.insert((inst, side)),
                Edit::Align { block, .. } => _ = touched.aligned.insert(block),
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
        touched.labels.retain(|&(inst, _)| f.contains(inst));
        touched.aligned.retain(|&block| f.contains_block(block));
        touched
    }
}

pub(super) fn register(f: &Function, vreg: VReg) -> wire::ChangedRegister {
    let VRegRecord { class: reg_class, bank, ty, .. } = *f.vreg(vreg);
    wire::ChangedRegister { vreg, now: wire::VirtualRegister { reg_class, bank, ty } }
}

/// `steps` has each pass with the moment at which it began.
fn authors(f: &Function, steps: &[(Pass, Checkpoint)]) -> Vec<wire::Author> {
    let ends = steps.iter().skip(1).map(|(_, start)| *start).chain([f.checkpoint()]);
    let author = |((pass, start), end): (&(Pass, Checkpoint), Checkpoint)| {
        let own = &f.edits_since(*start)[..f.edits_since(*start).len() - f.edits_since(end).len()];
        let made = own.iter().filter_map(|edit| match *edit {
            Edit::Insert(inst) | Edit::Replace { inst, .. } | Edit::SetOperand { inst, .. } => {
                llvm_opcode(f, inst).ok()
            }
            _ => None,
        });
        let opcodes = made.collect::<BTreeSet<_>>().into_iter().collect();
        (!own.is_empty()).then(|| wire::Author { pass: pass.to_string(), opcodes })
    };
    steps.iter().zip(ends).filter_map(author).collect()
}

pub(super) fn of(f: &Function, steps: &[(Pass, Checkpoint)]) -> Result<wire::Edits, Error> {
    let touched = Touched::in_function(f);
    let label = |&(inst, side): &(Inst, Trailer)| wire::Label {
        inst,
        is_after: side == Trailer::AFTER,
        name: f.label(inst, side).unwrap_or_default().into(),
    };
    let alignment = |&block: &Block| wire::Alignment { block, bytes: f.block_detail(block).align };
    let targets =
        |&table: &u32| wire::JumpTargets { table, blocks: f.objects().jump_tables[table as usize].blocks.clone() };
    let order = |&block: &Block| {
        let placed = |inst| wire::Placed { inst, is_bundled: f.inst(inst).flags.has(InstFlags::BUNDLED) };
        wire::Order { block, insts: f.insts(block).map(placed).collect() }
    };
    let successors = |&block: &Block| {
        let edges = f.edge_probabilities(block).map(|(to, share)| wire::Edge { to, probability: share });
        wire::Successors { block, edges: edges.collect() }
    };
    let live_ins = |&block: &Block| {
        let regs = f.block_detail(block).live_ins.iter().map(|&LiveIn { reg, lanes }| wire::LiveLanes { reg, lanes });
        wire::LiveIns { block, regs: regs.collect() }
    };
    Ok(wire::Edits {
        has_new_calls: f.has_new_calls(),
        flags: f.info().flags,
        frame_flags: f.frame_info().flags,
        vregs: touched.vregs.iter().map(|&vreg| register(f, vreg)).collect(),
        block_count: f.block_count() as u32,
        layout: f.blocks().take_while(|_| touched.has_new_layout).collect(),
        objects: new_objects(f, &touched),
        built: touched.built.iter().copied().collect(),
        code: code(f, touched.built.iter().copied())?,
        erased: touched.erased.iter().copied().collect(),
        orders: touched.reordered.iter().map(order).collect(),
        successors: touched.edges.iter().map(successors).collect(),
        live_ins: touched.live_ins.iter().map(live_ins).collect(),
        labels: touched.labels.iter().map(label).collect(),
        alignments: touched.aligned.iter().map(alignment).collect(),
        jump_targets: touched.retargeted.iter().map(targets).collect(),
        authors: authors(f, steps),
    })
}

fn new_objects(f: &Function, touched: &Touched) -> wire::Objects {
    fn last<T>(all: &[T], count: usize) -> std::slice::Iter<'_, T> {
        all[all.len() - count..].iter()
    }
    let constant = |PoolConstant { id, align, value }: &PoolConstant| {
        let PoolValue::Lanes(ty, lanes) = value else { unreachable!("a pass can make no opaque constant") };
        let lanes = lanes.iter().map(|&PoolLane { state, low, high }| wire::Lane { state, low, high }).collect();
        wire::PoolConstant { id: *id, align: *align, ty: *ty, lanes, text: String::new() }
    };
    let objects = f.objects();
    wire::Objects {
        stack: last(&objects.stack, touched.new_slots).copied().collect(),
        constants: last(&objects.constants, touched.new_constants).map(constant).collect(),
        jump_tables: last(&objects.jump_tables, touched.new_jump_tables).map(|table| table.blocks.clone()).collect(),
        ..wire::Objects::default()
    }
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

/// Gives each text one number.
#[derive(Default)]
struct Numbering<'f> {
    texts: wire::Texts,
    numbers: HashMap<&'f str, u32>,
}

impl<'f> Numbering<'f> {
    fn of(&mut self, text: &'f str) -> u32 {
        if text.is_empty() { 0 } else { *self.numbers.entry(text).or_insert_with(|| self.texts.push(text)) }
    }
}

pub(super) fn code(f: &Function, insts: impl Iterator<Item = Inst>) -> Result<wire::Code, Error> {
    let (mut code, mut names, mut target_flags) = (wire::Code::default(), Numbering::default(), Numbering::default());
    let mut number = |name: Name| if name.0 < FIRST_IN_SERIES { Name(names.of(f.text(name))) } else { name };
    for inst in insts {
        let InstRecord { flags, debug_location, operand_count, access_count, .. } = *f.inst(inst);
        let (flags, debug_location) = (flags.without(InstFlags::BUNDLED), number(debug_location));
        let opcode = llvm_opcode(f, inst)?;
        code.insts.push(wire::InstHead { opcode, flags, debug_location, operand_count, access_count });
        code.operands.extend(f.operands(inst).iter().map(|&operand| {
            if operand.is_reg() {
                return operand;
            }
            let flags = target_flags.of(f.target_flags(operand).unwrap_or_default()) as u16;
            Operand { flags, id: operand.name().map_or(operand.id, |name| number(name).0), ..operand }
        }));
        code.accesses.extend(f.accesses(inst).iter().map(|&access| {
            let [base, scope, target_flags, metadata] =
                [access.base, access.scope, access.target_flags, access.metadata].map(&mut number);
            MemoryAccess { base, scope, target_flags, metadata, ..access }
        }));
    }
    Ok(wire::Code { names: names.texts, target_flags: target_flags.texts, ..code })
}

pub(super) fn global(global: &Global) -> wire::Global {
    let piece = |piece: &Piece| {
        let (kind, size, value, bytes): (_, _, _, &[u8]) = match piece {
            Piece::Bytes(bytes) => (FieldKind::BYTES, 0, 0, bytes),
            Piece::Zeros(size) => (FieldKind::ZEROS, *size, 0, &[]),
            Piece::Integer(size, value) => (FieldKind::INTEGER, (*size).into(), *value, &[]),
            Piece::Pointer(name) => (FieldKind::POINTER, 0, 0, name.as_bytes()),
        };
        wire::Piece { kind, size, value, bytes: bytes.into() }
    };
    let Global { name, section, pieces, align, address_space, linkage, flags } = global.clone();
    wire::Global { name, section, align, address_space, linkage, flags, pieces: pieces.iter().map(piece).collect() }
}
