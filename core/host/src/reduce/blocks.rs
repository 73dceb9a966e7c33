//! Cuts of the control-flow graph.

use super::body::{Edited, Edits};
use super::instructions::Eraser;
use super::stand_ins::StandIn;
use mirplug_abi::{Block, BlockFlags, Inst, InstFlags, Opcode, Operand, Position, Properties, RegState};
use mirplug_ir::{Function, NewInst, refuse};

/// Has blocks always take one of their edges, and drops what can then no longer be reached.
pub(super) fn force_edges(f: &Function) -> Edits {
    let forks = f.blocks().filter(|&block| successors(f, block).len() > 1);
    let edges = forks.flat_map(|from| successors(f, from).into_iter().map(move |to| (from, to)));
    let jump = jump_in(f);
    Edits::of(edges.filter(|&(_, to)| !is_pad(f, to)), move |f, edges| {
        let firsts = Vec::from_iter(edges.chunk_by(|one, next| one.0 == next.0).map(|own| own[0]));
        firsts.iter().try_for_each(|&(from, to)| cut_off(f, from, Some(to)))?;
        f.discard_unreachable_blocks()?;
        firsts.iter().try_for_each(|&(from, to)| lead_on(f, from, to, jump))
    })
}

/// Has blocks of Machine IR lead nowhere, as one does that ends in a call which never returns.
pub(super) fn make_dead_ends(f: &Function) -> Edits {
    Edits::of(f.blocks().filter(|&block| !f.is_from_ir() && !successors(f, block).is_empty()), |f, blocks| {
        blocks.iter().try_for_each(|&block| cut_off(f, block, None))?;
        f.discard_unreachable_blocks()
    })
}

/// Joins blocks to the one block that leads to them, where that leads nowhere else.
pub(super) fn merge(f: &Function) -> Edits {
    let jump = jump_in(f);
    Edits::of(f.blocks().filter(|&block| sole_predecessor(f, block).is_some()), move |f, blocks| {
        for &block in blocks {
            let Some(head) = sole_predecessor(f, block) else { continue };
            let next = f.block(block).next;
            let falls_into = (f.can_fall_through(block) && successors(f, block).contains(&next)).then_some(next);
            append(f, head, block)?;
            falls_into.map_or(Ok(()), |next| lead_on(f, head, next, jump))?;
        }
        Ok(())
    })
}

/// Drops the live-ins that nothing reads.
pub(super) fn drop_live_ins(f: &Function) -> Edits {
    let all = f.blocks().flat_map(|block| f.block_detail(block).live_ins.iter().map(move |live| (block, live.reg)));
    let start_of = |block| Position { block, before: f.block(block).first };
    Edits::of(all.filter(|&(block, reg)| !f.register_state(start_of(block), reg).has(RegState::LIVE)), |f, gone| {
        gone.iter().try_for_each(|&(block, reg)| {
            let others = f.block_detail(block).live_ins.iter().copied().filter(|live| live.reg != reg);
            f.set_live_ins(block, others.collect())
        })
    })
}

fn successors(f: &Function, block: Block) -> Vec<Block> {
    f.block_detail(block).successors.to_vec()
}

fn is_pad(f: &Function, block: Block) -> bool {
    f.block(block).flags.has(BlockFlags::LANDING_PAD)
}

fn sole_predecessor(f: &Function, block: Block) -> Option<Block> {
    let &[head] = &f.block_detail(block).predecessors[..] else { return None };
    (head != block && successors(f, head) == [block] && f.block(block).flags == BlockFlags::NONE).then_some(head)
}

/// The opcode of an unconditional branch. No description says which one a target prefers, but its code shows it.
fn jump_in(f: &Function) -> Option<Opcode> {
    let is_jump = |&inst: &Inst| {
        let properties = f.opcode_info(inst).properties;
        properties.has(Properties::BRANCH)
            && properties.has(Properties::BARRIER)
            && matches!(f.operands(inst), [only] if only.as_block().is_some())
    };
    let is_generic = f.is_from_ir() || f.all_insts().any(|inst| f.inst(inst).opcode == Opcode::G_BRCOND);
    if is_generic { Some(Opcode::G_BR) } else { f.all_insts().find(is_jump).map(|inst| f.inst(inst).opcode) }
}

fn end_of(block: Block) -> Position {
    Position { block, before: Inst::NONE }
}

/// Erases a block's terminators, and each of its edges but that to `kept`.
fn cut_off(f: &mut Function, block: Block, kept: Option<Block>) -> Edited {
    let ends_it = |&inst: &Inst| f.opcode_info(inst).properties.has(Properties::TERMINATOR);
    let terminators = Vec::from_iter(f.insts(block).filter(ends_it));
    successors(f, block).into_iter().filter(|&to| Some(to) != kept).try_for_each(|to| f.remove_edge(block, to))?;
    let mut eraser = Eraser::new(StandIn::Undefined);
    terminators.into_iter().rev().try_for_each(|inst| eraser.erase(f, inst))
}

/// Has control that runs off the end of `from` come to `to`.
fn lead_on(f: &mut Function, from: Block, to: Block, jump: Option<Opcode>) -> Edited {
    if !f.contains_block(from) || (f.block(from).next == to && !f.is_from_ir()) {
        return Ok(());
    }
    let Some(jump) = jump else { return refuse("the function shows no way to jump") };
    f.insert(end_of(from), &NewInst::new(jump, &[Operand::block(to)])).map(drop)
}

/// Moves the instructions and the edges of `tail` to `head`, and erases it.
fn append(f: &mut Function, head: Block, tail: Block) -> Edited {
    cut_off(f, head, Some(tail))?;
    let insts = Vec::from_iter(f.insts(tail).map(|inst| (inst, *f.inst(inst))));
    for (inst, record) in insts {
        if record.opcode.is_phi() {
            let Some(&copied) = f.operands(inst).first_chunk::<2>() else { return refuse("a phi has no value") };
            f.replace(inst, &NewInst::new(Opcode::COPY, &copied))?;
        }
        f.relocate(inst, end_of(head))?;
        f.set_bundled(inst, record.flags.has(InstFlags::BUNDLED))?;
    }
    f.remove_edge(head, tail)?;
    for (to, probability) in f.edge_probabilities(tail) {
        f.add_edge(head, to, probability)?;
        f.replace_phi_block(to, tail, head)?;
    }
    f.erase_block(tail)
}
