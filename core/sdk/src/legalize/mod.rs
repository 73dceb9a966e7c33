//! Rewrites vector instructions until a table of rules calls each of them legal.
//!
//! ```
//! use mirplug_sdk::legalize::{Action, Rules};
//! use mirplug_sdk::prelude::*;
//!
//! // Pairs of 16-bit lanes can be added, and all other arithmetic is scalar.
//! let rules = Rules::default()
//!     .rule("pairs", |q| q.opcode() == Opcode::G_ADD && q.ty() == Type::scalar(16).with_lanes(2), Action::Legal)
//!     .rule("wide adds", |q| q.opcode() == Opcode::G_ADD && q.ty().size == 16, Action::Split(2))
//!     .rule("the rest", |q| q.is_lane_wise(), Action::Scalarize);
//! # let _ = |f: &mut Function| rules.legalize(f);
//! ```
//!
//! A vector that is put together only to be taken apart again is never made, or is erased at the end.

mod lanes;
mod memory;
mod pieces;
mod rules;
mod split;

pub use rules::{Action, Query, Rewrite, Rules};

use crate::{Error, Function, Result};
use mirplug_abi::{Inst, Opcode, Operand, Type};

/// How many times over an instruction may be rewritten before its rules count as looping.
const MAX_GENERATIONS: u8 = 24;

/// What became of one instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Legal,
    /// All that it made is scalar or only names lanes, so the rules have nothing more to say.
    Scalars,
    Rewritten,
}

struct Legalizer<'a> {
    f: &'a mut Function,
    known: pieces::Known,
    /// Phis whose pieces are made, and still need their inputs.
    open_phis: Vec<split::OpenPhi>,
    /// Scalars that turned out to be other scalars.
    copies: Vec<Inst>,
    /// What may be dead by the end.
    leftovers: Vec<Inst>,
    /// Those of the instruction that is being made.
    operands: Vec<Operand>,
    /// What the instruction that is being split has become so far.
    parts: Vec<Inst>,
}

impl Rules {
    /// Rewrites `f` until every instruction is legal, and returns how many it rewrote.
    ///
    /// # Errors
    /// If the rules loop, or ask for something that cannot be done to an instruction.
    pub fn legalize(&self, f: &mut Function) -> Result<u64> {
        let flow = f.flow();
        let blocks =
            flow.reverse_post_order().iter().copied().chain(f.blocks().filter(|&block| !flow.is_reachable(block)));
        let mut pending: Vec<(Inst, u8)> = Vec::with_capacity(f.inst_bound());
        for block in blocks {
            pending.extend(f.insts(block).filter(|&inst| Query::of(inst).is_some()).map(|inst| (inst.id(), 0)));
        }
        if pending.is_empty() {
            return Ok(0);
        }
        pending.reverse();

        let mut legalizer = Legalizer {
            known: pieces::Known::with_room(f.vreg_bound(), pending.len()),
            f,
            open_phis: Vec::new(),
            copies: Vec::new(),
            parts: Vec::with_capacity(pieces::USUAL_COUNT),
            leftovers: Vec::with_capacity(pending.len() * 4),
            operands: Vec::with_capacity(2 * pieces::USUAL_COUNT),
        };
        let mut rewritten = 0;
        loop {
            // A phi's inputs are split last, since some of them come after it.
            let (first_new, generation) = if let Some((inst, generation)) = pending.pop() {
                let first_new = legalizer.f.inst_bound();
                let outcome = self.rewrite(&mut legalizer, inst, generation)?;
                rewritten += u64::from(outcome != Outcome::Legal);
                if outcome != Outcome::Rewritten {
                    continue;
                }
                pending.push((inst, generation + 1));
                (first_new, generation)
            } else if let Some(phi) = legalizer.open_phis.pop() {
                pending.extend(phi.pieces.iter().map(|&piece| (piece, phi.generation + 1)));
                (legalizer.f.inst_bound(), legalizer.close_phi(phi)?)
            } else {
                break;
            };
            let made = (first_new..legalizer.f.inst_bound()).rev().map(|index| legalizer.f.inst(Inst(index as u32)));
            // A phi's pieces wait until they have their inputs.
            let unfinished = |opcode: Opcode| opcode == Opcode::G_PHI;
            pending.extend(
                made.filter(|&inst| !unfinished(inst.opcode()) && Query::of(inst).is_some())
                    .map(|inst| (inst.id(), generation + 1)),
            );
        }
        legalizer.finish().map(|()| rewritten)
    }

    fn rewrite(&self, legalizer: &mut Legalizer, id: Inst, generation: u8) -> Result<Outcome> {
        let inst = legalizer.f.inst(id);
        let Some(query) = Query::of(inst) else { return Ok(Outcome::Legal) };
        let Some((name, action)) = self.first_match(&query) else { return Ok(Outcome::Legal) };
        let refusal =
            |why: &str, f: &Function| Err(Error::new(format_args!("the rule `{name}` {why} `{}`", f.inst(id))));
        if generation >= MAX_GENERATIONS {
            return refusal("is part of a loop of rules, which never finishes with", legalizer.f);
        }
        let (ty, opcode) = (query.ty(), query.opcode());
        let width = match *action {
            Action::Scalarize => Some(1),
            Action::Split(lanes) => Some(lanes.max(1)),
            Action::SplitToBits(bits) => Some(query.lanes_within(bits)),
            _ => None,
        };
        let done = match (action, width) {
            (Action::Custom(rewrite), _) => rewrite(legalizer.f, id).map(|()| true)?,
            _ if ty.is_scalable() => false,
            (_, Some(width)) => legalizer.split(id, ty, width, generation)?,
            (&Action::Widen(lanes), _) => {
                query.is_lane_wise() && opcode != Opcode::G_PHI && legalizer.widen(id, ty.lanes, lanes)?
            }
            _ => return Ok(Outcome::Legal),
        };
        match done {
            true if width == Some(1) => Ok(Outcome::Scalars),
            true => Ok(Outcome::Rewritten),
            false => refusal("asks for something that cannot be done to", legalizer.f),
        }
    }
}

impl Legalizer<'_> {
    /// Returns whether there is a way to split this instruction into pieces of `width` lanes.
    fn split(&mut self, id: Inst, ty: Type, width: u16, generation: u8) -> Result<bool> {
        let inst = self.f.inst(id);
        match inst.opcode() {
            Opcode::G_PHI => self.open_phi(id, ty, width, generation).map(|()| true),
            Opcode::G_LOAD | Opcode::G_STORE => self.split_access(id, ty, width),
            Opcode::G_SHUFFLE_VECTOR => self.split_shuffle(id).map(|()| true),
            Opcode::G_INSERT_VECTOR_ELT => self.split_insert(id),
            Opcode::G_EXTRACT_VECTOR_ELT => self.split_extract(id),
            _ if (Query { inst, ty }).is_lane_wise() => self.split_lane_wise(id, ty, width).map(|()| true),
            _ => Ok(false),
        }
    }

    fn finish(mut self) -> Result {
        let unmerges: Vec<Inst> = self
            .leftovers
            .iter()
            .copied()
            .filter(|&inst| self.f.inst(inst).opcode() == Opcode::G_UNMERGE_VALUES)
            .collect();
        unmerges.into_iter().try_for_each(|unmerge| self.cancel_unmerge(unmerge))?;
        for &copy in &self.copies {
            self.f.inst(copy).vreg(1).map_or(Ok(()), |value| self.f.replace_with_value(copy, value))?;
        }
        self.f.erase_dead(self.leftovers).map(drop)
    }
}
