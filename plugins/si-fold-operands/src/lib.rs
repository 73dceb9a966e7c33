//! `si-fold-operands`: puts constants and the sources of copies straight into the AMDGPU instructions that use them.
//!
//! One walk, with definitions before uses, notes where each move's value comes from (`values`) and lets each
//! instruction pick the best operands that it may have (`fold`, `legality`). A walk back then erases the moves
//! that nothing reads any more (`sweep`). Last, a literal that many instructions hold goes to one register (`sharing`),
//! where that takes fewer bytes (`cost`) and there is a register to spare (`room`).

#![forbid(unsafe_code)]

mod bits;
mod constants;
mod copies;
mod cost;
mod divergence;
mod fold;
mod folder;
mod forms;
mod frame;
mod gpu;
mod immediates;
mod lanes;
mod legality;
mod m0;
mod mode;
mod modifiers;
mod nearby;
mod operations;
mod phis;
mod room;
mod shape;
mod sharing;
mod simplify;
mod sweep;
mod tally;
mod values;

use folder::Folder;
use gpu::Gpu;
use mirplug_sdk::prelude::*;
use operations::Rule;
use shape::{Kind, Shape};

/// The plugin, for a program that links it in.
pub const PLUGIN: mirplug_sdk::PluginDescriptor = mirplug_sdk::plugin!(SiFoldOperands);

struct SiFoldOperands {
    gpu: Gpu,
    shares_literals: bool,
}

impl Pass for SiFoldOperands {
    const INFO: PassInfo =
        PassInfo::new("si-fold-operands", "Fold constants and copies into the instructions that use them")
            .archs("amdgcn")
            .stage(Stage::SSA)
            .options(&[PassOption::flag(
                "share-literals",
                true,
                "Keep a literal that is used often in a scalar register",
            )]);

    fn new(target: &Target, options: &Options) -> Result<Self> {
        Ok(Self { gpu: Gpu::new(target)?, shares_literals: options.flag("share-literals") })
    }

    fn run(&self, f: &mut Function) -> Result {
        let order = f.flow().reverse_post_order().to_vec();
        let mut block_ends = vec![0; f.block_bound()];
        let mut folder = Folder::new(&self.gpu, f);
        for block in order {
            let mut next = folder.f.block(block).first.get();
            while let Some(inst) = next {
                next = folder.visit(inst)?;
            }
            block_ends[block.index()] = folder.walked;
        }
        folder.sweep()?;
        if self.shares_literals {
            folder.share_literals(&block_ends)?;
        }
        folder.tally.report();
        Ok(())
    }
}

impl<'g> Folder<'g> {
    /// Returns the next instruction of the block.
    #[inline]
    fn visit(&mut self, id: Inst) -> Result<Option<Inst>> {
        let inst = self.f.inst(id);
        let next = inst.next().map(InstRef::id);
        if inst.opcode().is_debug() {
            return Ok(next);
        }
        self.walked += 1;
        self.positions.get_mut(id.index()).into_iter().for_each(|position| *position = self.walked);
        if inst.is_in_bundle() {
            return Ok(next);
        }
        let is_move = match inst.opcode() {
            Opcode::COPY => self.fold_into_copy(id).map(|()| true)?,
            Opcode::PHI if self.gpu.features.accumulators => {
                self.fold_into_phi(id)?;
                // A copy may have come between it and the next.
                return Ok(self.f.inst(id).next().map(InstRef::id));
            }
            Opcode::REG_SEQUENCE => self.fold_into_sequence(id).map(|()| true)?,
            opcode => self.visit_operation(id, self.gpu.shape(opcode))?,
        };
        if is_move && !self.erase_repeated_m0(id)? {
            self.note_move(id);
        }
        Ok(next)
    }

    /// Returns whether it is a move, or has become one.
    #[inline]
    fn visit_operation(&mut self, id: Inst, shape: &'g Shape) -> Result<bool> {
        self.calls += u32::from(shape.is_call);
        if shape.kind == Kind::Other {
            return Ok(shape.moved.is_some());
        }
        let has_become_move = self.simplify(id, shape)? || self.fold_into_modifiers(id, shape)?;
        if !has_become_move {
            self.fold_operands(id, shape)?;
            if shape.rule == Some(Rule::Select) {
                self.fold_signs(id, shape)?;
            } else if shape.opcode == self.gpu.moves.v_b32 && self.gpu.features.scalar_sdwa {
                self.move_through_scalar(id)?;
            }
        }
        let opcode = self.f.inst(id).opcode();
        self.note_literal(id, if opcode == shape.opcode { shape } else { self.gpu.shape(opcode) });
        Ok(has_become_move || shape.moved.is_some())
    }
}
