//! What edits add to a function's properties and frame.
//!
//! It is read off the journal when it is asked for, so an edit costs nothing, and one that is undone leaves no trace.
//! As in LLVM, erasing the calls that a function came with does not make it a leaf.

use crate::{Edit, Function};
use mirplug_abi::*;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A kind of instruction that the header must admit to.
#[derive(Clone, Copy)]
enum Notable {
    Call,
    TailCall,
    StackMap,
    PatchPoint,
    Phi,
    FakeUse,
}

impl Notable {
    const ALL: [Self; 6] = [Self::Call, Self::TailCall, Self::StackMap, Self::PatchPoint, Self::Phi, Self::FakeUse];

    fn covers(self, f: &Function, opcode: Opcode) -> bool {
        let has = |property| f.target.opcode_info(opcode).properties.has(property);
        match self {
            Self::Call => has(Properties::CALL) && !has(Properties::RETURN),
            Self::TailCall => has(Properties::CALL) && has(Properties::RETURN),
            Self::StackMap => opcode == Opcode::STACKMAP,
            Self::PatchPoint => opcode == Opcode::PATCHPOINT,
            Self::Phi => opcode.is_phi(),
            Self::FakeUse => opcode == Opcode::FAKE_USE,
        }
    }
}

/// How far the journal has been read, so that a pass that asks and edits in turn takes linear time.
#[derive(Default)]
pub(crate) struct Gains(Mutex<Tally>);

/// A copy reads the journal again.
impl Clone for Gains {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// What the first `seen` edits add.
#[derive(Default)]
struct Tally {
    seen: usize,
    max_align: u64,
    /// The instructions that an edit made to be of each kind. A later one may have erased or replaced them.
    made: [Vec<Inst>; Notable::ALL.len()],
}

impl Tally {
    fn catch_up(&mut self, f: &Function) {
        for edit in &f.journal[self.seen..] {
            let (inst, old) = match *edit {
                Edit::Insert(inst) => (inst, None),
                Edit::Replace { inst, old } => (inst, Some(old.opcode)),
                Edit::NewStackSlot { align } => {
                    self.max_align = self.max_align.max(align);
                    continue;
                }
                _ => continue,
            };
            for kind in Notable::ALL {
                if kind.covers(f, f.inst(inst).opcode) && !old.is_some_and(|old| kind.covers(f, old)) {
                    self.made[kind as usize].push(inst);
                }
            }
        }
        self.seen = f.journal.len();
    }

    fn has(&mut self, f: &Function, kind: Notable) -> bool {
        let made = &mut self.made[kind as usize];
        while made.pop_if(|&mut inst| !f.contains(inst) || !kind.covers(f, f.inst(inst).opcode)).is_some() {}
        !made.is_empty()
    }
}

impl Function {
    fn tally(&self) -> MutexGuard<'_, Tally> {
        let mut tally = self.gains.0.lock().unwrap_or_else(PoisonError::into_inner);
        tally.catch_up(self);
        tally
    }

    /// Whether a pass has added a call that returns.
    pub fn has_new_calls(&self) -> bool {
        self.tally().has(self, Notable::Call)
    }

    /// Its properties.
    pub fn info(&self) -> FunctionInfo {
        let (FunctionInfo { align, mut flags }, mut tally) = (self.header.info, self.tally());
        if tally.has(self, Notable::Phi) {
            flags = flags.without(FunctionFlags::NO_PHIS);
        }
        if tally.has(self, Notable::FakeUse) {
            flags |= FunctionFlags::HAS_FAKE_USES;
        }
        if !self.is_allocated && !self.vregs.is_empty() {
            flags = flags.without(FunctionFlags::NO_VREGS);
        }
        FunctionInfo { align, flags }
    }

    /// Its frame as a whole.
    pub fn frame_info(&self) -> FrameInfo {
        let (mut frame, mut tally) = (self.header.frame, self.tally());
        for (kind, flags) in [
            (Notable::Call, FrameFlags::HAS_CALLS | FrameFlags::ADJUSTS_STACK),
            (Notable::TailCall, FrameFlags::HAS_TAIL_CALL),
            (Notable::StackMap, FrameFlags::HAS_STACK_MAP),
            (Notable::PatchPoint, FrameFlags::HAS_PATCH_POINT),
        ] {
            // LLVM IR has no frame yet.
            if !self.is_from_ir() && tally.has(self, kind) {
                frame.flags |= flags;
            }
        }
        frame.max_align = frame.max_align.max(tally.max_align);
        frame
    }
}
