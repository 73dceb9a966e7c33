//! What each value and block is called.

use super::snippet::{Numerals, Snippet};
use super::values::is_constant;
use crate::ll::template::{FIELD, RESULT, split_once};
use mirplug_abi::{Inst, Name, Opcode, Slot, VReg};
use mirplug_ir::Function;
use std::cell::OnceCell;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Label {
    /// Its instruction has been erased, and only debug records name it.
    Missing,
    Number(u32),
    Name(Name),
    /// The parameter whose text this is.
    Parameter(Name),
    Constant(Inst),
    CopyOf(VReg),
}

pub(super) struct Labels {
    values: Vec<Label>,
    pub blocks: Vec<Label>,
    /// How each value is written, once that is known.
    pub spellings: Vec<Snippet>,
    helper_prefix: OnceCell<String>,
}

/// How many results each parameter has, with its text.
pub(super) fn parameters(f: &Function, inst: Inst) -> impl Iterator<Item = (Name, Option<&str>, usize)> {
    f.operands(inst).iter().filter_map(|operand| operand.name()).map(move |text| {
        let layout = split_once(f.text(text), RESULT).map(|(layout, _)| layout);
        (text, layout, layout.map_or(1, |layout| layout.matches(FIELD).count()))
    })
}

impl Labels {
    /// Numbers what has no name in order, as LLVM does.
    #[inline(never)]
    pub fn new(f: &Function) -> Self {
        let mut labels = Self {
            values: vec![Label::Missing; f.vregs().len()],
            blocks: vec![Label::Missing; f.block_count()],
            spellings: vec![Snippet::default(); f.vregs().len()],
            helper_prefix: OnceCell::new(),
        };
        let mut next = arguments(f).map_or(0, |inst| labels.name_parameters(f, inst));
        let mut label_for = |name: Name| {
            next += u32::from(name == Name::NONE);
            name.get().map_or_else(|| Label::Number(next - 1), Label::Name)
        };
        let mut numerals = Numerals::default();
        for block in f.blocks() {
            labels.blocks[block.index()] = label_for(f.block_detail(block).name);
            for inst in f.insts(block) {
                let (operands, is_constant) = (f.operands(inst), is_constant(f, inst));
                let has_parts = operands.get(1).is_some_and(|second| second.is_def());
                for result in operands.iter().take_while(|operand| operand.is_def()) {
                    let Some(vreg) = result.vreg() else { continue };
                    let label = match (f.inst(inst).opcode, labels.values[vreg.index()]) {
                        (_, parameter @ Label::Parameter(_)) => parameter,
                        (Opcode::COPY, _) => operands[1].vreg().map_or(Label::Missing, |from| labels.copy_of(from)),
                        _ if is_constant => Label::Constant(inst),
                        // The only leaf of an aggregate has the name that the parameter itself keeps.
                        (Opcode::G_ARGUMENTS, _) if !is_unread(f, vreg) => label_for(Name::NONE),
                        (Opcode::G_ARGUMENTS, _) => Label::Missing,
                        // Each of several results takes an instruction to extract.
                        _ if has_parts && is_unread(f, vreg) => Label::Missing,
                        _ => label_for(f.vreg(vreg).name),
                    };
                    if let Label::Number(number) = label {
                        labels.spellings[vreg.index()] = numerals.spell(number);
                    }
                    labels.values[vreg.index()] = label;
                }
            }
        }
        labels
    }

    /// The source's own label if it has one yet, which keeps chains of copies short.
    fn copy_of(&self, source: VReg) -> Label {
        match self.values[source.index()] {
            Label::Missing => Label::CopyOf(source),
            label => label,
        }
    }

    /// What the names that the writer makes up start with. No other name does.
    #[inline]
    pub fn helper_prefix(&self, f: &Function) -> &str {
        self.helper_prefix.get_or_init(|| {
            let mut prefix = String::from("t");
            let blocks = f.blocks().map(|block| f.block_detail(block).name);
            let parameters = arguments(f).into_iter().flat_map(|inst| parameters(f, inst)).map(|(text, ..)| text);
            f.vregs().iter().map(|vreg| vreg.name).chain(blocks).chain(parameters).filter_map(Name::get).for_each(
                |name| {
                    while crate::unquote(after_percent(f.text(name))).starts_with(&prefix) {
                        prefix.push('.');
                    }
                },
            );
            prefix
        })
    }

    /// Returns the first number that is still free.
    fn name_parameters(&mut self, f: &Function, inst: Inst) -> u32 {
        let (mut results, mut next) = (f.operands(inst).iter().filter_map(|operand| operand.vreg()), 0);
        for (text, layout, count) in parameters(f, inst) {
            next = after_percent(f.text(text)).parse::<u32>().map_or(next, |number| number + 1);
            for vreg in results.by_ref().take(count).filter(|_| layout.is_none()) {
                self.values[vreg.index()] = Label::Parameter(text);
            }
        }
        next
    }

    #[inline]
    pub fn of(&self, vreg: VReg) -> Label {
        let mut label = self.values[vreg.index()];
        // Only unreachable code can copy in a circle.
        for _ in 0..=self.values.len() {
            let Label::CopyOf(source) = label else { return label };
            label = self.values[source.index()];
        }
        Label::Missing
    }
}

fn arguments(f: &Function) -> Option<Inst> {
    f.all_insts().next().filter(|&first| f.inst(first).opcode == Opcode::G_ARGUMENTS)
}

fn after_percent(text: &str) -> &str {
    text.bytes().rposition(|byte| byte == b'%').map_or(text, |at| &text[at + 1..])
}

fn is_unread(f: &Function, vreg: VReg) -> bool {
    f.vreg(vreg).first_use == Slot::NONE && f.vreg(vreg).first_debug_use == Slot::NONE
}
