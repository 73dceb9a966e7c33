//! `si-fold-operands`: puts constants and the sources of copies straight into the AMDGPU instructions that use them.
//!
//! One walk, with definitions before uses, notes where each move's value comes from (`values`) and lets each
//! instruction pick the best operands that it may have (`fold`, `legality`). A walk back then erases the moves
//! that nothing reads any more (`sweep`).

#![forbid(unsafe_code)]

mod constants;
mod copies;
mod divergence;
mod fold;
mod folder;
mod forms;
mod frame;
mod gpu;
mod immediates;
mod lanes;
mod legality;
mod mode;
mod modifiers;
mod operations;
mod shape;
mod simplify;
mod sweep;
mod tally;
mod values;

use folder::Folder;
use gpu::Gpu;
use mirplug_sdk::prelude::*;
use shape::Kind;

/// The plugin, for a program that links it in.
pub const PLUGIN: mirplug_sdk::PluginDescriptor = mirplug_sdk::plugin!(SiFoldOperands);

struct SiFoldOperands {
    gpu: Gpu,
}

impl Pass for SiFoldOperands {
    const INFO: PassInfo =
        PassInfo::new("si-fold-operands", "Fold constants and copies into the instructions that use them")
            .archs("amdgcn")
            .stage(Stage::SSA);

    fn new(target: &Target, _: &Options) -> Result<Self> {
        Ok(Self { gpu: Gpu::new(target)? })
    }

    fn run(&self, f: &mut Function) -> Result {
        let order = f.flow().reverse_post_order().to_vec();
        let mut folder = Folder::new(&self.gpu, f);
        for block in order {
            let mut next = folder.f.block(block).first.get();
            while let Some(inst) = next {
                next = folder.visit(inst)?;
            }
        }
        folder.sweep()?;
        folder.tally.report();
        Ok(())
    }
}

impl Folder<'_> {
    /// Returns the next instruction of the block.
    #[inline]
    fn visit(&mut self, id: Inst) -> Result<Option<Inst>> {
        let inst = self.f.inst(id);
        let next = inst.next().map(InstRef::id);
        if inst.is_in_bundle() {
            return Ok(next);
        }
        let is_move = match inst.opcode() {
            Opcode::COPY => self.fold_into_copy(id).map(|()| true)?,
            Opcode::REG_SEQUENCE => self.fold_into_sequence(id).map(|()| true)?,
            opcode => {
                let shape = self.gpu.shape(opcode);
                let is_foldable = shape.kind != Kind::Other;
                let has_become_move =
                    is_foldable && (self.simplify(id, shape)? || self.fold_into_modifiers(id, shape)?);
                if is_foldable && !has_become_move {
                    self.fold_operands(id, shape)?;
                }
                has_become_move || shape.moved.is_some()
            }
        };
        if is_move {
            self.note_move(id);
        }
        Ok(next)
    }
}
