//! A function's stack objects, attributes and calling convention.

use crate::edit::{Result, refuse};
use crate::{Edit, Function, Node};
use mirplug_abi::{InstRecord, Opcode, Operand, OperandKind, Properties, StackSlot};
use mirplug_target::Convention;

/// What passes have done to a function that its header must admit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gains {
    /// A call that returns, so it is no leaf.
    pub calls: bool,
    /// A phi.
    pub phis: bool,
}

impl Function {
    /// Makes a stack object.
    pub fn new_stack_slot(&mut self, size: u64, align: u64) -> Result<Operand> {
        let frame = self.header.get("frameInfo");
        let is_laid_out = frame.is_some_and(|frame| {
            frame.flag("isCalleeSavedInfoValid") == Some(true) || number::<u64>(frame, "stackSize") != 0
        });
        let id = self.objects.stack.last().map_or(Some(0), |last| last.checked_add(1));
        let Some(id) = id.filter(|_| !is_laid_out && !self.is_from_ir()) else {
            return refuse("stack slots can be added only to Machine IR, and before its frame is laid out");
        };
        if !(1..=u32::MAX.into()).contains(&size) || !align.is_power_of_two() || align > 1 << 31 {
            return refuse(format_args!("no stack slot has size {size} and alignment {align}"));
        }
        self.objects.stack.push(id);
        self.new_slots.push((id, StackSlot { size, align, offset: 0 }));
        self.journal.push(Edit::NewStackSlot);
        Ok(Operand::new(OperandKind::STACK_OBJECT, id, 0))
    }

    /// The stack objects that passes have made, with their numbers.
    pub fn new_stack_slots(&self) -> &[(u32, StackSlot)] {
        &self.new_slots
    }

    /// The stack object that an operand names.
    pub fn stack_slot(&self, operand: Operand) -> Option<StackSlot> {
        let is_fixed = operand.kind == OperandKind::FIXED_STACK_OBJECT;
        let made = self.new_slots.iter().find(|(id, _)| !is_fixed && *id == operand.id).map(|(_, slot)| *slot);
        let read = || {
            let objects = self.header.get(if is_fixed { "fixedStack" } else { "stack" })?.items();
            let object = objects.iter().find(|object| number::<u32>(object, "id") == operand.id)?;
            let (size, align) = (number(object, "size"), number::<u64>(object, "alignment").max(1));
            Some(StackSlot { size, align, offset: number(object, "offset") })
        };
        made.or_else(read).filter(|_| operand.is_frame_index())
    }

    /// What its edits have added.
    pub fn gains(&self) -> Gains {
        let calls = |record: &InstRecord| {
            let properties = self.target.opcode_info(record.opcode).properties;
            properties.has(Properties::CALL) && !properties.has(Properties::RETURN)
        };
        let mut gains = Gains::default();
        for edit in &self.journal {
            let (inst, called_before) = match edit {
                Edit::Insert(inst) => (*inst, false),
                Edit::Replace { inst, old } => (*inst, calls(old)),
                _ => continue,
            };
            gains.calls |= self.contains(inst) && calls(self.inst(inst)) && !called_before;
            gains.phis |= self.inst(inst).opcode == Opcode::PHI || self.inst(inst).opcode == Opcode::G_PHI;
        }
        gains
    }

    /// Its reserved and callee-saved registers, if they are known.
    pub fn convention(&self) -> Option<&Convention> {
        self.convention.get_or_init(|| self.usual_convention().filter(|_| !self.hides_reads())).as_ref()
    }

    /// Whether its code may read registers that no operand names, so that none can be called free.
    pub(crate) fn hides_reads(&self) -> bool {
        ["naked", "split-stack"].iter().any(|name| self.attribute(name).is_some())
            || ["hasEHFunclets", "callsEHReturn"].iter().any(|key| self.header.flag(key) == Some(true))
    }

    /// A file does not say which registers are reserved, so this holds only where the function is a plain C one.
    fn usual_convention(&self) -> Option<Convention> {
        let mut convention = self.target.convention().filter(|_| self.has_plain_signature())?;
        if let Some(listed) = self.header.get("calleeSavedRegisters") {
            convention.callee_saved.extend(listed.items().iter().filter_map(|item| self.register_named(item.text()?)));
        }
        Some(convention)
    }
}

fn number<T: std::str::FromStr + Default>(map: &Node, key: &str) -> T {
    map.get(key).and_then(|node| node.text()?.parse().ok()).unwrap_or_default()
}
