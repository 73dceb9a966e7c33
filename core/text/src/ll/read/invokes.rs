//! Invokes. One that gives a vector or an aggregate leaves its result to an instruction in the block that it goes on to.

use super::FunctionReader;
use super::types::has_parts;
use crate::Result;
use hashbrown::HashMap;
use mirplug_abi::{Block, BlockFlags, Inst, Opcode, Operand, Position};
use mirplug_ir::NewInst;
use mirplug_ir::llvm_ir::{Call, Construct};

/// An invoke whose result has no definition yet.
pub(super) struct Deferred {
    invoke: Inst,
    /// Those of the instruction that will define it.
    operands: Vec<Operand>,
}

impl FunctionReader<'_> {
    /// The rest of an invoke, whose results and arguments have been read.
    pub(super) fn invoke(&mut self, call: Call) -> Result {
        for keyword in ["to", "unwind"] {
            let destination = self.lex.expect_word(keyword).and_then(|()| self.destination())?;
            self.inputs.push(destination);
        }
        let ty = call.result;
        let results = has_parts(ty).then(|| std::mem::take(&mut self.results));
        let invoke = self.complete_construct(Opcode::G_INVOKE, Construct::Call(call.into()))?;
        if let Some(mut operands) = results {
            operands.push(self.f.new_construct(Construct::InvokeResult(ty), Default::default()));
            self.deferred.push(Deferred { invoke, operands });
        }
        Ok(())
    }

    /// Defines each deferred result. If its block has other ways in, or phis, the edge gets a block of its own.
    pub(super) fn define_deferred_results(&mut self) {
        if self.deferred.is_empty() {
            return;
        }
        let f = &mut self.f;
        let mut ways_in = vec![0_u32; f.block_count()];
        let branches = f.all_insts().filter(|&inst| !f.inst(inst).opcode.is_phi());
        branches
            .flat_map(|inst| f.operands(inst))
            .filter_map(|it| it.as_block())
            .for_each(|to| ways_in[to.index()] += 1);

        let mut detours = HashMap::new();
        for Deferred { invoke, operands } in self.deferred.drain(..) {
            let (record, origin) = (*f.inst(invoke), f.origin(invoke).unwrap_or_default());
            let normal_at = f.operands(invoke).len() - 2;
            let mut block = Block(f.operands(invoke)[normal_at].id);
            let new =
                |opcode, operands| NewInst { debug_location: record.debug_location, ..NewInst::new(opcode, operands) };
            if ways_in[block.index()] > 1 || f.inst(f.block(block).first).opcode.is_phi() {
                let (detour, onward) = (f.add_block(f.block_count() as u32), [Operand::block(block)]);
                f.place_block(detour, BlockFlags::NONE);
                f.block_detail_mut(detour).origin = origin;
                f.append(detour, &NewInst { operands: &onward, ..new(Opcode::G_BR, &[]) }, origin);
                f.set_operand(invoke, normal_at, Operand::block(detour));
                detours.insert((record.block, block), detour);
                block = detour;
            }
            f.insert(Position { block, before: f.block(block).first }, &new(Opcode::G_OPAQUE, &operands), origin);
        }

        for phi in f.all_insts().filter(|&inst| f.inst(inst).opcode.is_phi()).collect::<Vec<_>>() {
            for index in (2..f.operands(phi).len()).step_by(2) {
                if let Some(&detour) = detours.get(&(Block(f.operands(phi)[index].id), f.inst(phi).block)) {
                    f.set_operand(phi, index, Operand::block(detour));
                }
            }
        }
    }
}
