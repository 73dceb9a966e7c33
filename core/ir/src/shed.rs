//! Sheds what a reduced test case can do without. None of this is journaled, so it is not for passes.

use crate::edit::Result;
use crate::{Function, Value};
use mirplug_abi::{Block, BlockFlags, Name, OperandKind};

const IR_BLOCK: &str = "%ir-block.";
const STACK_OBJECT: &str = "%stack.";
/// The keys of a stack object that name an `alloca` or a variable.
const LINKS_OF_OBJECTS: [&str; 4] = ["name", "debug-info-variable", "debug-info-expression", "debug-info-location"];

impl Function {
    /// Forgets the values, blocks and debug information of LLVM IR that Machine IR names.
    pub fn forget_llvm_ir(&mut self) -> Result {
        for inst in Vec::from_iter(self.all_insts()) {
            self.insts[inst.index()].debug_location = Name::NONE;
            if self.inst(inst).opcode.is_debug() {
                self.erase(inst)?;
            }
        }
        let objects = self.operands.iter_mut().filter(|operand| operand.kind == OperandKind::STACK_OBJECT);
        objects.for_each(|operand| operand.value = Name::NONE.0.into());
        self.forget_ir_of_accesses();
        self.forget_ir_of_blocks();
        self.forget_ir_of_objects();
        Ok(())
    }

    fn forget_ir_of_accesses(&mut self) {
        for index in 0..self.accesses.len() {
            let mut access = self.accesses[index];
            let base = self.text(access.base).to_owned();
            if base.starts_with("%ir.") || base.starts_with(['@', '`']) {
                (access.base, access.offset, access.base_align) = (Name::NONE, 0, 0);
            } else if let Some((number, _name)) = base.strip_prefix(STACK_OBJECT).and_then(|rest| rest.split_once('.'))
            {
                access.base = self.intern(&[STACK_OBJECT, number].concat());
            }
            access.metadata = Name::NONE;
            self.accesses[index] = access;
        }
    }

    fn forget_ir_of_blocks(&mut self) {
        for block in Vec::from_iter(self.blocks()) {
            let attributes = self.text(self.block_detail(block).attributes).split(',').map(str::trim);
            let kept = Vec::from_iter(attributes.filter(|attribute| !attribute.contains(IR_BLOCK))).join(", ");
            let attributes = self.intern(&kept);
            let detail = &mut self.block_details[block.index()];
            (detail.name, detail.attributes) = (Name::NONE, attributes);
        }
    }

    fn forget_ir_of_objects(&mut self) {
        let Value::Map { entries, .. } = &mut self.header.spelling.value else { return };
        for list in entries.iter_mut().filter(|entry| entry.key == "stack" || entry.key == "fixedStack") {
            let mut items = list.node.items().to_vec();
            for object in &mut items {
                if let Value::Map { entries, .. } = &mut object.value {
                    entries.retain(|entry| !LINKS_OF_OBJECTS.contains(&entry.key.as_str()));
                }
            }
            list.node.value = Value::List { flow: items.is_empty(), items };
        }
    }

    /// Erases the blocks that no edge leads to from the entry, even those that a table or a flag would keep.
    pub fn discard_unreachable_blocks(&mut self) -> Result {
        let is_lost = |block: &Block| !self.flow().blocks[block.index()].is_reachable();
        let lost = Vec::from_iter(self.blocks().filter(is_lost));
        for &block in &lost {
            self.block_detail(block).successors.clone().into_iter().try_for_each(|to| self.remove_edge(block, to))?;
            self.blocks[block.index()].flags = BlockFlags::NONE;
            self.objects.jump_tables.iter_mut().for_each(|table| table.blocks.retain(|&entry| entry != block));
        }
        lost.into_iter().try_for_each(|block| self.erase_block(block))
    }
}
