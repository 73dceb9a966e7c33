//! What each value and block is called.

use super::inlined::{invoke_before, is_constant, is_returned_whole};
use super::snippet::{Numerals, Snippet};
use hashbrown::HashMap;
use mirplug_abi::{Inst, Name, Opcode, Operand, Slot, VReg};
use mirplug_ir::Function;
use mirplug_ir::llvm_ir::{self, Construct, IrType};
use std::cell::OnceCell;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Label {
    /// Its instruction has been erased, and only debug records name it.
    Missing,
    Number(u32),
    Name(Name),
    Constant(Inst),
    CopyOf(VReg),
}

pub(super) struct Labels {
    values: Vec<Label>,
    pub blocks: Vec<Label>,
    /// How each value is written, once that is known.
    pub spellings: Vec<Snippet>,
    helper_prefix: OnceCell<String>,
    /// The vector that an invoke gives, by that invoke. A later instruction defines it.
    deferred_vectors: HashMap<Inst, Operand>,
}

fn parameters(f: &Function, inst: Inst) -> impl Iterator<Item = (IrType, llvm_ir::Label)> {
    f.operands(inst).iter().filter_map(|&operand| match f.construct(operand)?.0 {
        Construct::Parameter { ty, label } => Some((ty, label)),
        _ => None,
    })
}

impl Labels {
    /// Numbers what has no name in order, as LLVM does.
    pub fn new(f: &Function) -> Self {
        let mut labels = Self {
            values: vec![Label::Missing; f.vregs().len()],
            blocks: vec![Label::Missing; f.block_count()],
            spellings: vec![Snippet::default(); f.vregs().len()],
            helper_prefix: OnceCell::new(),
            deferred_vectors: HashMap::new(),
        };
        let mut next = arguments(f).map_or(0, |inst| labels.name_parameters(f, inst));
        let ends_in_invoke =
            |block| f.block(block).last.get().is_some_and(|last| f.inst(last).opcode == Opcode::G_INVOKE);
        if f.blocks().any(ends_in_invoke) {
            labels.deferred_vectors = f.all_insts().filter_map(|inst| deferred_vector(f, inst)).collect();
        }
        let mut label_for = |name: Name| {
            next += u32::from(name == Name::NONE);
            name.get().map_or_else(|| Label::Number(next - 1), Label::Name)
        };
        let mut numerals = Numerals::default();
        for block in f.blocks() {
            labels.blocks[block.index()] = label_for(f.block_detail(block).name);
            for inst in f.insts(block) {
                let (opcode, operands, is_constant) = (f.inst(inst).opcode, f.operands(inst), is_constant(f, inst));
                let has_parts = operands.get(1).is_some_and(|second| second.is_def());
                let results = match opcode {
                    Opcode::G_INVOKE => labels.deferred_vectors.get(&inst).map_or(operands, std::slice::from_ref),
                    Opcode::G_OPAQUE if deferred_vector(f, inst).is_some() => continue,
                    Opcode::G_CALL if is_returned_whole(f, inst) => continue,
                    _ => operands,
                };
                for result in results.iter().take_while(|operand| operand.is_def()) {
                    let Some(vreg) = result.vreg() else { continue };
                    let label = match (opcode, labels.values[vreg.index()]) {
                        (Opcode::G_ARGUMENTS, parameter @ (Label::Number(_) | Label::Name(_))) => parameter,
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
            let parameters = arguments(f).into_iter().flat_map(|inst| parameters(f, inst));
            let parameters = parameters
                .filter_map(|(_, label)| if let llvm_ir::Label::Name(name) = label { Some(name) } else { None });
            f.vregs().iter().map(|vreg| vreg.name).chain(blocks).chain(parameters).filter_map(Name::get).for_each(
                |name| {
                    while f.text(name).starts_with(&prefix) {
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
        for (ty, label) in parameters(f, inst) {
            let label = match label {
                llvm_ir::Label::Name(name) => Label::Name(name),
                llvm_ir::Label::Number(number) => {
                    next = number + 1;
                    Label::Number(number)
                }
            };
            match ty {
                IrType::Leaf(_) => results.next().into_iter().for_each(|vreg| self.values[vreg.index()] = label),
                _ => results.by_ref().take(f.types().leaf_count(ty)).for_each(drop),
            }
        }
        next
    }

    /// The vector that an invoke gives.
    pub fn deferred_vector(&self, invoke: Inst) -> Option<Operand> {
        self.deferred_vectors.get(&invoke).copied()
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

/// If `taker` defines the vector that an invoke gives: that invoke, and the vector.
fn deferred_vector(f: &Function, taker: Inst) -> Option<(Inst, Operand)> {
    let (Construct::InvokeResult(IrType::Leaf(_)), _) = f.construct_of(taker)? else { return None };
    Some((invoke_before(f, taker)?, f.operands(taker)[0]))
}

fn is_unread(f: &Function, vreg: VReg) -> bool {
    f.vreg(vreg).first_use == Slot::NONE && f.vreg(vreg).first_debug_use == Slot::NONE
}
