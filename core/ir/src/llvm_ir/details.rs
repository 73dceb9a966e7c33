//! The metadata and call attributes of instructions that generic MIR has an operation for.

use super::attributes::Attribute;
use super::constructs::{Attachment, Attachments};
use crate::edit::{Result, refuse};
use crate::operations::{intrinsic_name, is_intrinsic_call};
use crate::{Function, Loader};
use mirplug_abi::{Inheritance, Inst, Name, TailKind};

/// What an instruction had in LLVM IR beyond its operands and flags.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Details {
    /// Its metadata.
    pub attachments: Attachments,
    /// The `tail` marker of an intrinsic's call.
    pub tail: TailKind,
    /// The attributes of that call, in order, less the alignment that its memory operand has.
    pub attributes: Vec<Attribute>,
}

/// It holds while the instruction's operands are where they were, that is, until it is replaced.
#[derive(Clone, Copy, Default)]
struct Tie {
    /// One more than an index.
    details: u32,
    callee: Name,
    first_operand: u32,
}

/// What decides which of an instruction's details hold of a part of it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Kinship {
    is_same_operation: bool,
    gives_floats: bool,
}

#[derive(Clone, Default)]
pub(super) struct DetailTable {
    list: Vec<Details>,
    by_inst: Vec<Tie>,
}

impl DetailTable {
    fn add(&mut self, details: Details) -> u32 {
        if details.tail == TailKind::NONE && details.attachments.is_empty() && details.attributes.is_empty() {
            return 0;
        } else if self.list.last() != Some(&details) {
            self.list.push(details);
        }
        self.list.len() as u32
    }
}

impl Function {
    fn tie(&self, inst: Inst) -> Option<&Tie> {
        self.ir.details.by_inst.get(inst.index()).filter(|tie| tie.first_operand == self.inst(inst).first_operand)
    }

    fn set_tie(&mut self, inst: Inst, details: u32, callee: Name) {
        let (first_operand, ties) = (self.inst(inst).first_operand, &mut self.ir.details.by_inst);
        if ties.len() <= inst.index() {
            ties.resize(self.insts.len() + self.insts.len() / 2, Tie::default());
        }
        ties[inst.index()] = Tie { details, callee, first_operand };
    }

    /// An instruction's metadata and call attributes, unless it has none or has been replaced.
    #[inline]
    pub fn details(&self, inst: Inst) -> Option<&Details> {
        self.ir.details.list.get(self.tie(inst)?.details.checked_sub(1)? as usize)
    }

    /// The intrinsic that an instruction was read as a call of, with its type suffixes.
    pub fn callee_as_read(&self, inst: Inst) -> Option<&str> {
        Some(self.text(self.tie(inst)?.callee.get()?))
    }

    /// Gives `parts`, which a pass has made to do some of `whole`'s work, those of its details that hold of them.
    pub fn inherit(&mut self, whole: Inst, parts: impl Iterator<Item = Inst> + Clone, what: Inheritance) -> Result {
        self.check_inst(whole)?;
        let Some(own) = self.tie(whole).map(|tie| tie.details).filter(|&details| details != 0) else { return Ok(()) };
        for part in parts.clone() {
            self.check_inst(part)?;
            if self.origin(part).is_some() {
                return refuse("only an instruction that a pass has made can inherit from another");
            }
        }
        let mut previous = None;
        for part in parts {
            let kinship = self.kinship(part, whole);
            let known = previous.filter(|&(known, _)| known == kinship).map(|(_, share)| share);
            let share = known.unwrap_or_else(|| self.share_of(own, what, kinship));
            previous = Some((kinship, share));
            self.set_tie(part, share, Name::NONE);
        }
        Ok(())
    }

    fn kinship(&self, part: Inst, whole: Inst) -> Kinship {
        let opcode = self.inst(part).opcode;
        let is_same_operation = opcode == self.inst(whole).opcode
            && (!is_intrinsic_call(opcode) || intrinsic_name(self, part) == intrinsic_name(self, whole));
        let gives_floats =
            self.operands(part).first().is_some_and(|&it| it.is_def() && self.type_of(it).holds_floats());
        Kinship { is_same_operation, gives_floats }
    }

    /// The number of those of some details that hold of a part.
    fn share_of(&mut self, number: u32, what: Inheritance, kinship: Kinship) -> u32 {
        let holds = |attachment: &Attachment| match self.text(attachment.kind) {
            _ if !what.has(Inheritance::METADATA) => false,
            "fpmath" => kinship.gives_floats,
            "range" => kinship.is_same_operation,
            kind => matches!(kind, "annotation" | "nosanitize" | "pcsections"),
        };
        let whole = &self.ir.details.list[number as usize - 1];
        let has_attributes = what.has(Inheritance::CALL_ATTRIBUTES) && kinship.is_same_operation;
        if has_attributes && whole.attachments.iter().all(holds) {
            return number;
        }
        let attachments = whole.attachments.iter().copied().filter(holds).collect();
        let share = Details { attachments, ..if has_attributes { whole.clone() } else { Details::default() } };
        self.ir.details.add(share)
    }
}

impl Loader {
    /// Keeps an instruction's details, and the name of the intrinsic that it calls.
    pub fn set_details(&mut self, inst: Inst, details: Details, callee: Name) {
        let number = self.function.ir.details.add(details);
        self.function.set_tie(inst, number, callee);
    }
}
