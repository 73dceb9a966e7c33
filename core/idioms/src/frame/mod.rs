//! What a laid-out frame holds at each point, found by following the stack pointer and the saved registers through the
//! code. Nothing here relies on the unwind directives, which are followed alongside so that the two can be compared.

mod effects;
mod state;
mod unwind;

pub use unwind::check_unwind_info;

use crate::cpu::Roles;
use crate::points::past_directives;
use crate::{Result, first_point, last_point};
use mirplug_abi::*;
use mirplug_ir::{Checkpoint, Edit, Function, refuse};
use state::{Anchor, State, Tracked, Value};
use std::rc::Rc;

/// The state at the start of each block, kept for as long as edits leave it true.
#[derive(Default)]
pub struct Frame(Option<(Checkpoint, Analysis)>);

struct Analysis {
    tracked: Rc<Tracked>,
    /// None for a block that cannot be reached.
    entering: Vec<Option<State>>,
    /// Whether the stack pointer is back at each return. If not, some instruction has moved it unseen.
    is_balanced: bool,
}

fn insts_before(f: &Function, at: Position) -> impl Iterator<Item = Inst> {
    f.insts(at.block).take_while(move |&inst| inst != at.before)
}

fn is_exit(f: &Function, inst: Inst) -> bool {
    f.opcode_info(inst).properties.has(Properties::RETURN)
}

impl Analysis {
    fn of(f: &Function) -> Result<Self> {
        let tracked = Rc::new(Tracked::of(f, Roles::of(f)?));
        let (mut entering, order) = (vec![None; f.block_count()], &f.flow().order);
        order.first().inspect(|entry| entering[entry.index()] = Some(State::on_entry(&tracked)));
        loop {
            let (mut is_settled, mut is_balanced) = (true, true);
            for &block in order {
                let Some(mut state) = entering[block.index()].clone() else { continue };
                for inst in f.insts(block) {
                    let is_return = is_exit(f, inst) && !f.opcode_info(inst).properties.has(Properties::CALL);
                    is_balanced &= !is_return || state.may_be_at_entry_depth();
                    state.step(f, inst);
                }
                for &next in &f.block_detail(block).successors {
                    match &mut entering[next.index()] {
                        Some(known) => is_settled &= !known.meet(&state, next),
                        unknown => *unknown = Some(state.clone()),
                    }
                }
            }
            if is_settled {
                return Ok(Self { tracked, entering, is_balanced });
            }
        }
    }
}

/// Whether edits may have changed where the frame or a saved register is, or what the directives say of that.
pub fn disturbs_frame(f: &Function, since: Checkpoint) -> bool {
    let tracked = std::cell::LazyCell::new(|| Roles::of(f).map(|roles| Tracked::of(f, roles)));
    let is_notable = |operand: &Operand| {
        let is_tracked = |tracked: &Tracked| tracked.overlaps(f, Reg(operand.id));
        operand.kind == OperandKind::CFI || (operand.is_def() && tracked.as_ref().is_ok_and(is_tracked))
    };
    let matters = |inst| {
        f.inst(inst).flags.has(InstFlags::FRAME_SETUP | InstFlags::FRAME_DESTROY)
            || f.operands(inst).iter().any(is_notable)
    };
    f.edits_since(since).iter().any(|edit| match *edit {
        Edit::Insert(inst) | Edit::Erase { inst, .. } | Edit::Relocate { inst, .. } => matters(inst),
        Edit::SetOperand { inst, old, .. } => matters(inst) || is_notable(&old),
        Edit::Replace { inst, old } => matters(inst) || f.operands_of(&old).iter().any(is_notable),
        Edit::NewBlock(_) | Edit::PlaceBlock { .. } | Edit::Edges(_) => true,
        _ => false,
    })
}

impl Frame {
    fn analysis(&mut self, f: &Function) -> Result<&Analysis> {
        let kept = self.0.take().filter(|(since, _)| !disturbs_frame(f, *since)).map(|(_, analysis)| analysis);
        let fresh = || {
            let mut analysis = Analysis::of(f)?;
            analysis.entering.iter_mut().flatten().for_each(State::forget_scratch);
            Ok(analysis)
        };
        Ok(&self.0.insert((f.checkpoint(), kept.map_or_else(fresh, Ok)?)).1)
    }

    /// Takes the edits since the last question as leaving each block's end as it was.
    pub(crate) fn accept_edits(&mut self, f: &Function) {
        self.0.iter_mut().for_each(|(since, _)| *since = f.checkpoint());
    }

    pub(crate) fn state_at(&mut self, f: &Function, at: Position) -> Result<State> {
        f.check_position(at)?;
        let analysis = self.analysis(f)?;
        let mut state =
            analysis.entering[at.block.index()].clone().unwrap_or_else(|| State::unknown(&analysis.tracked));
        insts_before(f, at).for_each(|inst| state.step(f, inst));
        Ok(state)
    }

    fn trusted_state(&mut self, f: &Function, at: Position) -> Result<State> {
        if f.vregs().iter().any(|vreg| vreg.first_def != Slot::NONE) || !self.analysis(f)?.is_balanced {
            return refuse("the frame is not laid out, or the stack pointer moves in a way that cannot be followed");
        }
        self.state_at(f, at)
    }

    /// Where the caller's value of a register is. With none, the return address.
    pub fn saved_register(&mut self, f: &Function, at: Position, reg: Option<Reg>) -> Result<Location> {
        let state = self.trusted_state(f, at)?;
        Ok(state.find(reg.unwrap_or(state.tracked.roles.link)).unwrap_or_default())
    }

    /// Where a stack object is.
    pub fn stack_object(&mut self, f: &Function, at: Position, object: Operand) -> Result<Location> {
        let (state, info) = (self.trusted_state(f, at)?, f.frame_info());
        let Some(object) = f.stack_object(object) else { return refuse("that is no stack object") };
        let has_scalable = f.objects().stack.iter().any(|other| other.stack != StackId::DEFAULT);
        let (roles, is_fixed) = (state.tracked.roles, object.flags.has(StackObjectFlags::FIXED));
        if has_scalable || object.flags.has(StackObjectFlags::VARIABLE_SIZED) {
            return refuse("an object has no fixed place if its size varies, or if the frame holds scalable vectors");
        }
        let body = self.state_at(f, Self::prologue_end(f))?.value(roles.stack_pointer);
        let (anchor, offset) = match body {
            // The prologue has aligned the stack, so its objects lie above where it has left the pointer.
            Some(Value::Offset(anchor, depth))
                if anchor != Anchor::Cfa && !is_fixed && object.saved_register == Reg::NONE =>
            {
                (anchor, depth + info.stack_size as i64 + roles.call_bytes())
            }
            _ => (Anchor::Cfa, 0),
        };
        Ok(state.reach(anchor, offset + object.slot.offset).unwrap_or_default())
    }

    /// The first point at which the frame is whole.
    pub fn prologue_end(f: &Function) -> Position {
        let own = f.flow().order.iter().filter(|&&block| !f.block(block).flags.has(BlockFlags::FUNCLET_ENTRY));
        let is_setup = |&inst: &Inst| {
            f.inst(inst).flags.has(InstFlags::FRAME_SETUP) && f.inst(inst).opcode != Opcode::CFI_INSTRUCTION
        };
        match (own.flat_map(|&block| f.insts(block)).filter(is_setup).last(), f.blocks().next()) {
            (Some(last), _) => past_directives(f, last),
            (None, Some(entry)) => first_point(f, entry),
            (None, None) => Position { block: Block::NONE, before: Inst::NONE },
        }
    }

    /// x86 does not mark the instruction that takes the stack pointer back from the frame pointer.
    fn start_of_teardown(f: &Function, marked: Inst) -> Inst {
        let Ok(Roles { stack_pointer, frame_pointer, .. }) = Roles::of(f) else { return marked };
        let earlier = std::iter::successors(f.inst(marked).prev.get(), |&inst| f.inst(inst).prev.get());
        let resets = |&inst: &Inst| matches!(f.operands(inst), [to, from, ..] if to.is_def() && to.reg() == Some(stack_pointer) && from.reg() == Some(frame_pointer));
        earlier.take_while(|&inst| !f.opcode_info(inst).properties.has(Properties::CALL)).find(resets).unwrap_or(marked)
    }

    /// The last points at which the frame is whole.
    pub fn epilogue_starts(f: &Function) -> Vec<Position> {
        let (mut found, mut is_seen) = (Vec::new(), vec![false; f.block_count()]);
        let mut pending = Vec::from_iter(Self::prologue_end(f).block.get());
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut is_seen[block.index()], true) {
                continue;
            }
            let end = last_point(f, block);
            let first = insts_before(f, end).find(|&inst| f.inst(inst).flags.has(InstFlags::FRAME_DESTROY));
            let first = first.map(|first| Self::start_of_teardown(f, first));
            let leaves = f.insts(block).any(|inst| is_exit(f, inst));
            found.extend(first.map(|before| Position { block, before }).or(leaves.then_some(end)));
            if first.is_none() {
                pending.extend(&f.block_detail(block).successors);
            }
        }
        found.sort_by_key(|at| at.block);
        found
    }
}
