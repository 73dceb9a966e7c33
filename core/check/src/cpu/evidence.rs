//! Whether a difference on some input is a counterexample, and its report.

use super::decode::{Action, Source};
use super::effects::ClaimKind;
use super::product::{Claim, Point, Product};
use super::registers::{Location, Part};
use super::samples::{Samples, frame_symbol_at};
use super::side::Stop;
use super::terms::*;
use super::trials::{Cones, Failure, differences};
use mirplug_abi::{Inst, MemoryFlags, Operand, Position, Properties, Reg, RegFlags, RegState, StackObjectFlags, Stage};

impl Product<'_> {
    /// Whether all that only one side has was really run. Anything else stands in as an input, and may differ for that alone.
    pub fn is_exact(&self, samples: &Samples, cones: &Cones) -> bool {
        let [old, new] = [0, 1].map(|side| &self.sides[side].f.objects().stack);
        // One slot may have taken another's place.
        let has_same_slots = old == new && !old.iter().any(|it| it.flags.has(StackObjectFlags::SPILL_SLOT));
        cones.sides[0].symmetric_difference(&cones.sides[1]).all(|&id| match &self.terms.get(id).op {
            _ if self.terms.traits(id).is_table => true,
            Op::Instruction(_) => samples.is_evaluated(id),
            Op::Symbol(Symbol::Frame(_)) => has_same_slots,
            Op::Symbol(Symbol::Other(_) | Symbol::Own(_) | Symbol::Exposed) => false,
            _ => true,
        })
    }

    /// Whether a callee may get at a byte. One of the frame needs the first function to have taken an address there.
    fn may_be_seen(&self, at: u64) -> bool {
        let (side, Some(slot)) = (&self.sides[0], frame_symbol_at(at)) else { return true };
        let is_frame_register =
            |part: &Part| part.is(side.registers.stack_pointer) || part.is(side.registers.frame_pointer);
        let leads_there = |source: &Source| match (source, self.terms.find(slot).map(|term| &term.op)) {
            (Source::Symbol(own, _), Some(Op::Symbol(symbol @ Symbol::Frame(_)))) => own == symbol,
            (Source::Register(part), _) => {
                part.is(side.registers.stack_pointer) || (side.f.vregs().is_empty() && is_frame_register(part))
            }
            _ => false,
        };
        side.actions.iter().any(|action| match action {
            Action::Assemble(to, parts) => !is_frame_register(to) && parts.iter().any(|(_, from)| leads_there(from)),
            Action::Compute(operation) if !operation.outputs.iter().any(is_frame_register) => {
                let taken = operation.place.iter().filter(|_| operation.form.access.is_none()).flat_map(|it| &it.terms);
                taken.map(|(source, ..)| source).chain(&operation.inputs).any(leads_there)
            }
            _ => false,
        })
    }

    /// Both results, if a claim fails on an input.
    pub fn failure(&self, claim: &Claim, samples: &Samples, input: usize) -> Option<String> {
        let counts = |(at, _): &(usize, Failure)| !matches!(claim.kind, ClaimKind::Leading(size) if *at >= size);
        let results = match differences(self, samples, claim, input).into_iter().find(counts)?.1 {
            Failure::Values([old, new]) => format!("{old:#x} before, and {new:#x} after"),
            Failure::Bytes(at, _) if !self.may_be_seen(at) => return None,
            Failure::Bytes(at, [old, new]) => format!("{old:#04x} at {at:#x} before, and {new:#04x} after"),
            Failure::Trap => "made by code that traps only after".into(),
            Failure::OtherMemory => return None,
        };
        Some(format!("{} is {results}", claim.what))
    }

    fn deed(&self, side: usize, point: &Point) -> Option<(Deed<'_>, Inst)> {
        let (f, (inst, _)) = (self.sides[side].f, self.action(side, point)?);
        let (properties, first) = (f.opcode_info(inst).properties, f.operands(inst).first());
        let deed = if properties.has(Properties::CALL) {
            Deed::Call(f.text(first?.name()?))
        } else if properties.has(Properties::RETURN) {
            Deed::Return
        } else {
            f.accesses(inst).iter().any(|it| it.flags.has(MemoryFlags::VOLATILE)).then_some(Deed::Volatile)?
        };
        Some((deed, inst))
    }

    /// Why two effects of different forms surely differ. Only calls, returns and volatile accesses are understood.
    pub fn other_deed(&self, point: &Point) -> Option<String> {
        let (old, first) = self.deed(0, point)?;
        if point.stops[1] == Stop::DeadEnd {
            return Some("only the second runs off the end of its code".into());
        }
        let ((new, second), [f, g]) = (self.deed(1, point)?, [0, 1].map(|side| self.sides[side].f));
        if old != new {
            return Some("the two do different things".into());
        }
        (old != Deed::Volatile && f.inst(first).opcode == g.inst(second).opcode).then_some(())?;
        let (before, after) = (f.operands(first), g.operands(second));
        let numbers = |operands: &[Operand]| Vec::from_iter(operands.iter().filter_map(|it| it.as_imm()));
        if f.opcode_info(first).properties.has(Properties::RETURN) && numbers(before) != numbers(after) {
            return Some("the two leave the stack in different ways".into());
        }
        // Before allocation, what nothing is said to read is deleted.
        let is_kept = |reg| {
            after
                .iter()
                .any(|it| it.is_use() && it.reg().is_some_and(|own| own.is_physical() && f.target().overlap(own, reg)))
        };
        let read =
            before.iter().filter(|it| it.is_use() && !it.reg_flags().has(RegFlags::UNDEF)).filter_map(|it| it.reg());
        let at = Position { block: f.inst(first).block, before: first };
        let is_passed = |&reg: &Reg| reg.is_physical() && !f.register_state(at, reg).has(RegState::RESERVED);
        let lost = read.filter(is_passed).find(|&reg| !is_kept(reg)).filter(|_| !g.stage().has(Stage::POST_RA))?;
        Some(format!("only the first passes {}", f.reg_name(lost)))
    }

    /// The text of a counterexample. `cones` has all that it rests on.
    pub fn report(&self, headline: &str, point: &Point, cones: &Cones, samples: &Samples, input: usize) -> String {
        let mut leaves = Vec::from_iter(cones.inner.iter().copied());
        leaves.sort_unstable();
        let show = |id: TermId| {
            let Op::Entry(Location::Whole(reg)) = self.terms.get(id).op else { return None };
            Some(format!(
                "{} = {:#x}",
                self.sides[0].f.reg_name(reg),
                samples.number(&self.terms, &result(id, 0, 8), input)
            ))
        };
        let mut inputs = Vec::from_iter(leaves.into_iter().filter_map(show));
        let overlay = samples.overlays[input];
        inputs.extend(overlay.map(|(from, by)| format!("{from:#x} is the same place as {:#x}", from.wrapping_add(by))));
        inputs.push("seeded memory and results of calls".into());
        format!("{headline}\n  inputs: {}\n{}{}", inputs.join(", "), self.describe(point), self.origins(&cones.sides))
    }

    /// The instructions that made the terms which only one side has.
    pub fn origins(&self, cones: &[hashbrown::HashSet<TermId>; 2]) -> String {
        const MOST: usize = 8;
        let lines = [(0, "before"), (1, "after")].into_iter().flat_map(|(side, name)| {
            let mut own: Vec<_> = cones[side].difference(&cones[1 - side]).collect();
            own.sort_unstable();
            let mut seen = hashbrown::HashSet::new();
            let insts =
                own.into_iter().filter_map(move |term| self.makers[side].get(term)).filter(move |it| seen.insert(**it));
            let print = move |&inst| mirplug_text::mir::print_inst(self.sides[side].f, inst);
            insts.take(MOST).map(move |inst| format!("\n  only {name}: {}", print(inst)))
        });
        lines.collect()
    }
}

#[derive(PartialEq)]
enum Deed<'f> {
    Call(&'f str),
    Return,
    Volatile,
}
