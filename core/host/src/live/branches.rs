//! Reads and rewrites the ends of blocks, with LLVM's `analyzeBranch`, `reverseBranchCondition` and `insertBranch`.

use super::visit::{Result, Visit, about, build, reply};
use mirplug_abi::*;
use mirplug_idioms::{Emitter, last_point};
use mirplug_ir::{Function, refuse};
use mirplug_wire::{self as wire, Question, Request, Topic};

/// As [`BranchView`].
#[derive(Default)]
pub(crate) struct Branch {
    pub condition: Vec<Operand>,
    pub taken: Block,
    pub otherwise: Block,
}

fn terminators(f: &Function, block: Block) -> Vec<Inst> {
    let tail = std::iter::successors(last_point(f, block).before.get(), |&inst| f.inst(inst).next.get());
    tail.filter(|&inst| !f.inst(inst).opcode.is_debug()).collect()
}

/// Those that a branch or a fall-through leads to.
fn plain_successors(f: &Function, block: Block) -> Vec<Block> {
    let is_named_midway = |to: Block| {
        let statements = f.insts(block).filter(|&inst| f.inst(inst).opcode == Opcode::INLINEASM_BR);
        statements.flat_map(|inst| f.operands(inst)).any(|operand| operand.as_block() == Some(to))
    };
    let is_plain = |&to: &Block| !f.block(to).flags.has(BlockFlags::LANDING_PAD) && !is_named_midway(to);
    f.block_detail(block).successors.iter().copied().filter(is_plain).collect()
}

/// LLVM has no analysis of generic branches. Their condition is the register that `G_BRCOND` reads.
fn generic_branch(f: &Function, insts: &[Inst]) -> Option<Branch> {
    let opcodes: Vec<Opcode> = insts.iter().map(|&inst| f.inst(inst).opcode).collect();
    let mut targets = insts.iter().filter_map(|&inst| f.operands(inst).last()?.as_block());
    let condition = match opcodes[..] {
        [] | [Opcode::G_BR] => Vec::new(),
        [Opcode::G_BRCOND] | [Opcode::G_BRCOND, Opcode::G_BR] => {
            vec![Operand::read(f.operands(insts[0]).first()?.reg()?)]
        }
        _ => return None,
    };
    Some(Branch { condition, taken: targets.next().unwrap_or_default(), otherwise: targets.next().unwrap_or_default() })
}

fn is_generic_condition(f: &Function, condition: &[Operand]) -> bool {
    matches!(condition, [only] if !f.type_of(*only).is_none())
}

fn check_condition(f: &Function, condition: &[Operand]) -> Result {
    let is_known = |operand: &Operand| match operand.reg() {
        Some(reg) => {
            reg.as_virtual().map_or((reg.0 as usize) < f.target().registers.len(), |it| it.index() < f.vregs().len())
        }
        None => operand.as_imm().is_some(),
    };
    if condition.iter().all(is_known) {
        Ok(())
    } else {
        refuse("a condition must be one that `analyze_branch` has given")
    }
}

impl Visit<'_> {
    /// With no fall-through filled in.
    fn stated_branch(&mut self, f: &Function, block: Block) -> Result<Option<Branch>> {
        f.check_block(block)?;
        let insts = terminators(f, block);
        if insts.iter().all(|&inst| f.opcode_info(inst).properties.has(Properties::GENERIC)) {
            return Ok(generic_branch(f, &insts));
        }
        let question = Question { blocks: plain_successors(f, block), ..about(f, Topic::AnalyzeBranch, &insts)? };
        let wire::Analysis { is_known, condition, taken, otherwise } = reply!(self, f, question => Analysis)?;
        Ok(is_known.then_some(Branch { condition, taken, otherwise }))
    }

    pub fn analyze_branch(&mut self, f: &Function, block: Block) -> Result<Option<Branch>> {
        let Some(mut branch) = self.stated_branch(f, block)? else { return Ok(None) };
        let open = match (branch.taken.get(), branch.otherwise.get()) {
            (None, _) => &mut branch.taken,
            (_, None) if !branch.condition.is_empty() => &mut branch.otherwise,
            _ => return Ok(Some(branch)),
        };
        *open = f.block(block).next;
        // Otherwise it runs on into code that is never reached.
        Ok(f.block_detail(block).successors.contains(open).then_some(branch))
    }

    pub fn reverse_condition(&mut self, f: &Function, condition: &[Operand]) -> Result<Vec<Operand>> {
        check_condition(f, condition)?;
        if condition.is_empty() || is_generic_condition(f, condition) {
            return Ok(Vec::new());
        }
        let question = Question { topic: Topic::ReverseCondition, operands: condition.into(), ..Question::default() };
        reply!(self, f, question => Analysis).map(|analysis| analysis.condition)
    }

    pub fn set_branch(&mut self, f: &mut Function, stage: Stage, block: Block, mut branch: Branch) -> Result {
        check_condition(f, &branch.condition)?;
        if branch.condition.is_empty() || branch.taken == branch.otherwise {
            (branch.condition, branch.otherwise) = (Vec::new(), Block::NONE);
        }
        let targets = &[branch.taken, branch.otherwise][..if branch.condition.is_empty() { 1 } else { 2 }];
        targets.iter().try_for_each(|&to| f.check_block(to))?;
        if self.stated_branch(f, block)?.is_none() {
            return refuse("the block does not end in branches that can be analysed");
        }
        let next = f.block(block).next.get().filter(|_| !self.has_sections);
        let mut operands = branch.condition;
        let explicit = match *targets {
            [taken, otherwise] if next == Some(otherwise) => vec![taken],
            [taken, otherwise] if next == Some(taken) => match self.reverse_condition(f, &operands)? {
                opposite if opposite.is_empty() => targets.into(),
                opposite => {
                    operands = opposite;
                    vec![otherwise]
                }
            },
            [only] if next == Some(only) => Vec::new(),
            _ => targets.into(),
        };
        let built = if stage == Stage::GENERIC || explicit.is_empty() {
            generic_branches(f, &operands, &explicit)
        } else {
            let question = Question {
                topic: Topic::InsertBranch,
                operands,
                blocks: targets.into(),
                targets: explicit,
                ..Question::default()
            };
            reply!(self, f, question => Built)?
        };
        replace_branches(f, stage, block, &built)?;
        set_successors(f, block, targets)
    }
}

fn generic_branches(f: &Function, mut condition: &[Operand], targets: &[Block]) -> wire::Built {
    let branch = |&to: &Block| {
        let operands = [std::mem::take(&mut condition), &[Operand::block(to)]].concat();
        let opcode = if operands.len() == 1 { Opcode::G_BR } else { Opcode::G_BRCOND };
        wire::BuiltInst { opcode: f.target().opcode_to_llvm(opcode).unwrap_or_default(), operands }
    };
    wire::Built { insts: targets.iter().map(branch).collect() }
}

fn replace_branches(f: &mut Function, stage: Stage, block: Block, built: &wire::Built) -> Result {
    let mut old = terminators(f, block);
    old.retain(|&inst| f.opcode_info(inst).properties.has(Properties::BRANCH));
    let is_same = |(&inst, new): (&Inst, &wire::BuiltInst)| {
        let mut pairs = f.operands(inst).iter().zip(&new.operands);
        f.inst(inst).opcode == f.target().opcode_from_llvm(new.opcode) && pairs.all(|(old, new)| old.same_value(*new))
    };
    if old.len() == built.insts.len() && old.iter().zip(&built.insts).all(is_same) {
        return Ok(());
    }
    build(&mut Emitter::new(f, Position { block, before: old.first().copied().unwrap_or_default() }, stage)?, built)?;
    old.into_iter().try_for_each(|inst| f.erase(inst))
}

/// A new edge takes the probability of one that goes.
fn set_successors(f: &mut Function, block: Block, targets: &[Block]) -> Result {
    let mut gone = plain_successors(f, block);
    gone.retain(|to| !targets.contains(to));
    for &to in targets {
        if f.block_detail(block).successors.contains(&to) {
            continue;
        }
        let share = gone.last().map_or(CERTAIN / targets.len() as u32, |&old| f.edge_probability(block, old));
        gone.pop().map(|old| f.remove_edge(block, old)).transpose()?;
        f.add_edge(block, to, share)?;
    }
    gone.into_iter().try_for_each(|old| f.remove_edge(block, old))
}
