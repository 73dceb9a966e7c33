//! Stack objects.

use crate::edit::{Result, refuse};
use crate::{Edit, Function};
use mirplug_abi::{Operand, OperandKind, Reg, StackId, StackObject, StackObjectFlags, StackSlot};

impl Function {
    /// Makes a stack object.
    pub fn new_stack_slot(&mut self, size: u64, align: u64) -> Result<Operand> {
        let is_laid_out = self.is_frame_laid_out() || self.header.frame.stack_size != 0;
        let id = self.objects.stack.last().map_or(Some(0), |last| last.id.checked_add(1));
        let Some(id) = id.filter(|_| !is_laid_out && !self.is_from_ir()) else {
            return refuse("stack slots can be added only to Machine IR, and before its frame is laid out");
        };
        if !(1..=u32::MAX.into()).contains(&size) || !align.is_power_of_two() || align > 1 << 31 {
            return refuse(format_args!("no stack slot has size {size} and alignment {align}"));
        }
        let (slot, flags) = (StackSlot { size, align, offset: 0 }, StackObjectFlags::NONE);
        let object = StackObject { slot, id, flags, stack: StackId::DEFAULT, saved_register: Reg::NONE };
        self.objects.stack.push(object);
        self.note_object(Edit::NewStackSlot { align });
        Ok(object.operand())
    }

    /// The stack object that an operand names.
    pub fn stack_object(&self, operand: Operand) -> Option<&StackObject> {
        let objects = match operand.kind {
            OperandKind::STACK_OBJECT => &self.objects.stack,
            OperandKind::FIXED_STACK_OBJECT => &self.objects.fixed_stack,
            _ => return None,
        };
        Some(&objects[objects.binary_search_by_key(&operand.id, |object| object.id).ok()?])
    }

    /// Its size and place.
    pub fn stack_slot(&self, operand: Operand) -> Option<StackSlot> {
        self.stack_object(operand).map(|object| object.slot)
    }
}
