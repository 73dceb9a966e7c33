//! The record of edits, which tells whether a pass changed anything and can take its changes back.

use crate::{Function, Trailer};
use mirplug_abi::{
    Bank, Block, Inst, InstFlags, InstRecord, JumpTableKind, Name, Operand, Position, RegClass, Type, VReg,
};

/// One edit, with what it overwrote.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each field is the subject of its edit, or what it held before")]
pub enum Edit {
    NewVReg(VReg),
    Constrain { vreg: VReg, class: RegClass, bank: Bank, ty: Type },
    Insert(Inst),
    Replace { inst: Inst, old: InstRecord },
    SetOperand { inst: Inst, index: u32, old: Operand },
    SetFlags { inst: Inst, old: InstFlags },
    Relocate { inst: Inst, from: Position },
    Erase { inst: Inst, from: Position },
    NewBlock(Block),
    PlaceBlock { block: Block, was_after: Block },
    Edges(Block),
    LiveIns(Block),
    NewStackSlot { align: u64 },
    NewConstant,
    NewJumpTable { old_kind: JumpTableKind },
    JumpTarget { table: u32, entry: u32, old: Block },
    Label { inst: Inst, side: Trailer },
    Align { block: Block, old_attributes: Name, old: u32 },
}

/// A moment in a function's history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checkpoint(usize);

impl Checkpoint {
    /// The moment at which a function was read.
    pub const START: Self = Self(0);
}

impl Function {
    /// The present moment.
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint(self.journal.len())
    }

    /// The edits made since `checkpoint`, oldest first.
    pub fn edits_since(&self, checkpoint: Checkpoint) -> &[Edit] {
        self.journal.get(checkpoint.0..).unwrap_or_default()
    }

    /// Takes back every edit made since `checkpoint`.
    pub fn roll_back(&mut self, checkpoint: Checkpoint) {
        for edit in self.journal.split_off(checkpoint.0.min(self.journal.len())).into_iter().rev() {
            self.undo(edit);
        }
        self.gains = Default::default();
        self.restated_values.take();
    }

    /// Records the edit that made a stack object, a constant or a jump table.
    pub(crate) fn note_object(&mut self, edit: Edit) {
        self.journal.push(edit);
        self.restated_values.take();
    }

    fn undo(&mut self, edit: Edit) {
        match edit {
            Edit::NewVReg(_) => {
                self.vregs.pop();
                self.next_vreg_number -= 1;
            }
            Edit::Constrain { vreg, class, bank, ty } => {
                let record = &mut self.vregs[vreg.index()];
                (record.class, record.bank, record.ty) = (class, bank, ty);
            }
            Edit::Insert(inst) => {
                self.unlink_operands(inst);
                self.detach(inst);
            }
            Edit::Replace { inst, old } => self.swap_record(inst, old),
            Edit::SetOperand { inst, index, old } => _ = self.swap_operand(inst, index, old),
            Edit::SetFlags { inst, old } => self.insts[inst.index()].flags = old,
            Edit::Relocate { inst, from } => {
                self.detach(inst);
                self.attach(inst, from);
            }
            Edit::NewBlock(_) => {
                self.blocks.pop();
                self.block_details.pop();
                self.next_block_number -= 1;
            }
            Edit::PlaceBlock { block, was_after } => _ = self.swap_place(block, was_after),
            Edit::Edges(block) => self.restore_edges(block),
            Edit::LiveIns(block) => {
                self.block_details[block.index()].live_ins = self.overwritten_live_ins.pop().unwrap_or_default();
            }
            Edit::NewStackSlot { .. } => _ = self.objects.stack.pop(),
            Edit::NewConstant => _ = self.objects.constants.pop(),
            Edit::NewJumpTable { old_kind } => {
                self.objects.jump_tables.pop();
                self.objects.jump_table_kind = old_kind;
            }
            Edit::JumpTarget { table, entry, old } => {
                self.objects.jump_tables[table as usize].blocks[entry as usize] = old;
            }
            Edit::Label { inst, side } => {
                self.annotations.entry(inst).or_default().trailers.retain(|(trailer, _)| *trailer != side);
            }
            Edit::Align { block, old_attributes, old } => {
                let detail = &mut self.block_details[block.index()];
                (detail.attributes, detail.align) = (old_attributes, old);
            }
            Edit::Erase { inst, from } => {
                self.attach(inst, from);
                self.link_operands(inst);
            }
        }
    }
}
