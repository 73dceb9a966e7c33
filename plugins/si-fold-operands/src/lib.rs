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
mod forms;
mod frame;
mod gpu;
mod legality;
mod modifiers;
mod shape;
mod simplify;
mod sweep;
mod tally;
mod values;

use divergence::Divergence;
use gpu::Gpu;
use mirplug_sdk::prelude::*;
use shape::Kind;
use std::cell::OnceCell;
use tally::Tally;
use values::Origin;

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
        let mut folder = Folder {
            gpu: &self.gpu,
            origins: vec![Origin::Opaque; f.vreg_count()],
            lives_longer: Vec::new(),
            divergence: Divergence::default(),
            carry_is_read: OnceCell::new(),
            tally: Tally::default(),
            f,
        };
        for &block in &order {
            let mut next = folder.f.block(block).first;
            while let Some(inst) = next.get() {
                next = folder.f.inst(inst).next().map_or(Inst::NONE, InstRef::id);
                folder.visit(inst)?;
            }
        }
        folder.sweep(&order)?;
        folder.tally.report();
        Ok(())
    }
}

/// The work on one function.
struct Folder<'a> {
    gpu: &'a Gpu,
    f: &'a mut Function,
    /// Where each virtual register that the walk has passed gets its value.
    origins: Vec<Origin>,
    /// Registers with new uses, whose `killed` flags may now be wrong.
    lives_longer: Vec<VReg>,
    divergence: Divergence,
    carry_is_read: OnceCell<bool>,
    tally: Tally,
}

impl Folder<'_> {
    fn visit(&mut self, inst: Inst) -> Result {
        let current = self.f.inst(inst);
        if current.is_in_bundle() {
            return Ok(());
        }
        match current.opcode() {
            Opcode::COPY => self.fold_into_copy(inst)?,
            Opcode::REG_SEQUENCE => self.fold_into_sequence(inst)?,
            opcode => {
                let shape = self.gpu.shape(opcode);
                if shape.kind == Kind::Other {
                    return Ok(());
                }
                if !self.simplify(inst, shape)? && !self.fold_into_modifiers(inst, shape)? {
                    self.fold_operands(inst, shape)?;
                }
            }
        }
        self.note_origin(inst);
        Ok(())
    }
}
