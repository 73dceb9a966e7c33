//! Makes a function from the bridge's copy of a live one. Its handles are the bridge's.

use super::channel::garbled;
use crate::{Error, ErrorKind};
use mirplug_abi::*;
use mirplug_ir::llvm_ir::{Attribute, DataLayout, Module};
use mirplug_ir::{Function, Loader, NewInst};
use mirplug_target::{Convention, Subtarget, TargetSpec};
use mirplug_wire as wire;
use std::sync::Arc;

/// What a function has in common with the one before, unless its message says otherwise.
#[derive(Clone)]
pub(super) struct Context {
    pub spec: TargetSpec,
    module: Arc<Module>,
    subtarget: Option<&'static Subtarget>,
    attributes: Arc<[Attribute]>,
    convention: Arc<Convention>,
}

impl Context {
    pub fn of_module(spec: TargetSpec, data_layout: &str) -> Result<Self, Error> {
        let data_layout = DataLayout::parse(data_layout).map_err(|_| garbled())?;
        let module = Module { data_layout, ..Module::default() }.into();
        Ok(Self { spec, module, subtarget: None, attributes: Arc::default(), convention: Arc::default() })
    }

    pub fn update(&mut self, message: &mut wire::Function) -> Result<(), Error> {
        if let Some(wire::Subtarget { cpu, features, opcode_count, register_count }) = message.subtarget.take() {
            (self.spec.cpu, self.spec.features) = (cpu, features);
            let target = Subtarget::get(&self.spec).map_err(|error| Error::new(ErrorKind::Input, error.to_string()))?;
            // The bridge sends LLVM's own numbers, so they must be the description's.
            if (opcode_count as usize, register_count as usize) != (target.opcodes.len(), target.registers.len()) {
                let triple = &self.spec.triple;
                let message =
                    format!("mirplug has no description of {triple} that matches this compiler; run `mirplug setup`");
                return Err(Error::new(ErrorKind::Load, message));
            }
            self.subtarget = Some(target);
        }
        if let Some(text) = message.attributes.take() {
            self.attributes = mirplug_text::ll::read_function_attributes(&text).into();
        }
        if let Some(wire::Convention { reserved, callee_saved }) = message.convention.take() {
            self.convention = Convention { reserved, callee_saved }.into();
        }
        Ok(())
    }
}

/// A function as it came.
pub(super) struct Live {
    pub message: Box<wire::Function>,
    pub context: Context,
}

impl Live {
    pub fn load(&self) -> Result<Function, Error> {
        let Self { message, context } = self;
        let mut f = Loader::new(&message.name, context.subtarget.ok_or_else(garbled)?, message.code.insts.len());
        f.set_module(context.module.clone());
        f.set_declaration("", context.attributes.to_vec());
        f.set_convention(Convention::clone(&context.convention));
        for (number, vreg) in (0..).zip(&message.vregs) {
            let added = f.add_vreg(number, Name::NONE);
            let record = f.vreg_mut(added);
            (record.class, record.bank, record.ty) = (vreg.reg_class, vreg.bank, vreg.ty);
        }
        add_names(&mut f, message).and_then(|()| add_blocks(&mut f, message)).ok_or_else(garbled)?;
        let (header, objects) = super::header::load(&message.header, &message.objects, &mut f)?;
        Ok(f.finish(header, objects))
    }
}

/// In a new function, each text gets the number that it has in the message.
fn add_names(f: &mut Loader, message: &wire::Function) -> Option<()> {
    let wire::Code { operands, names, target_flags, .. } = &message.code;
    let names_agree = (1..).zip(names.iter()).all(|(number, text)| f.intern(&text) == Name(number));
    let flags_agree = (1..).zip(target_flags.iter()).all(|(number, text)| f.target_flags(&text) == Some(number));
    wire::Series::PREFIXES
        .into_iter()
        .zip(&message.series_lengths)
        .for_each(|(prefix, &length)| f.add_series(prefix, length));
    let mut named = operands.iter().filter(|operand| operand.id != 0 && !operand.is_reg());
    (names_agree && flags_agree && named.all(|&operand| f.with_value(operand).is_ok())).then_some(())
}

fn add_blocks(f: &mut Loader, message: &wire::Function) -> Option<()> {
    let (code, mut edges, mut live_ins) = (&message.code, &message.edges[..], &message.live_ins[..]);
    let (mut insts, mut operands, mut accesses) = (&code.insts[..], &code.operands[..], &code.accesses[..]);
    for head in &message.blocks {
        let block = f.add_block(head.number);
        f.place_block(block, head.flags);
        let attributes = match head.call_frame_size {
            0 => Name::NONE,
            bytes => f.intern(&format!("call-frame-size {bytes}")),
        };
        let detail = f.block_detail_mut(block);
        (detail.attributes, detail.align, detail.successors_known) = (attributes, head.align, true);
        for edge in edges.split_off(..head.edge_count as usize)? {
            detail.successors.push(edge.to);
            detail.weights.push(Some(edge.probability).filter(|&share| share != u32::MAX));
        }
        let own_live_ins = live_ins.split_off(..head.live_in_count as usize)?.iter();
        detail.live_ins.extend(own_live_ins.map(|&wire::LiveLanes { reg, lanes }| LiveIn { reg, lanes }));
        for inst in insts.split_off(..head.inst_count as usize)? {
            let new = NewInst {
                opcode: f.target().opcode_from_llvm(inst.opcode),
                flags: inst.flags,
                operands: operands.split_off(..inst.operand_count as usize)?,
                accesses: accesses.split_off(..inst.access_count as usize)?,
                debug_location: inst.debug_location,
            };
            f.append(block, &new, 0);
        }
    }
    Some(())
}
