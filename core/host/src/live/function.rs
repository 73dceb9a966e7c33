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
    pub message: wire::Function,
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
        let blocks: Vec<Block> = message.blocks.iter().map(|head| add_block(&mut f, head)).collect();
        let mut code = Code::new(&mut f, &message.code).ok_or_else(garbled)?;
        for (block, head) in blocks.into_iter().zip(&message.blocks) {
            (0..head.inst_count).try_for_each(|_| code.append_next(&mut f, block)).ok_or_else(garbled)?;
        }
        let (header, objects) = super::header::load(&message.header, &message.objects, &mut f)?;
        Ok(f.finish(header, objects))
    }
}

fn add_block(f: &mut Loader, head: &wire::BlockHead) -> Block {
    let block = f.add_block(head.number);
    f.place_block(block, head.flags);
    let attributes = match head.call_frame_size {
        0 => Name::NONE,
        bytes => f.intern(&format!("call-frame-size {bytes}")),
    };
    let detail = f.block_detail_mut(block);
    (detail.successors, detail.weights) = head.edges.iter().map(|edge| (edge.to, edge.probability)).unzip();
    (detail.attributes, detail.successors_known) = (attributes, true);
    detail.live_ins = head.live_ins.iter().map(|&wire::LiveLanes { reg, lanes }| LiveIn { reg, lanes }).collect();
    block
}

/// The instructions that are still to be added.
struct Code<'a> {
    insts: &'a [wire::InstHead],
    operands: &'a [Operand],
    accesses: &'a [MemoryAccess],
    /// Both by the bridge's number.
    names: Vec<Name>,
    target_flags: Vec<u16>,
    /// Room for the parts of one instruction.
    own_operands: Vec<Operand>,
    own_accesses: Vec<MemoryAccess>,
}

impl<'a> Code<'a> {
    fn new(
        f: &mut Loader,
        wire::Code { insts, operands, accesses, names, target_flags }: &'a wire::Code,
    ) -> Option<Self> {
        let names = [Name::NONE].into_iter().chain(names.iter().map(|text| f.intern(&text))).collect();
        let target_flags = [Some(0)].into_iter().chain(target_flags.iter().map(|text| f.target_flags(&text)));
        let (target_flags, (own_operands, own_accesses)) = (target_flags.collect::<Option<_>>()?, Default::default());
        Some(Self { insts, operands, accesses, names, target_flags, own_operands, own_accesses })
    }

    fn append_next(&mut self, f: &mut Loader, block: Block) -> Option<()> {
        let (head, name) = (self.insts.split_off_first()?, |number: Name| self.names.get(number.index()).copied());
        self.own_operands.clear();
        self.own_operands.extend_from_slice(self.operands.split_off(..head.operand_count as usize)?);
        for operand in self.own_operands.iter_mut().filter(|operand| !operand.is_reg()) {
            operand.flags = *self.target_flags.get(usize::from(operand.flags))?;
            if let Some(number) = operand.name() {
                *operand = f.with_value(Operand { id: name(number)?.0, ..*operand }).ok()?;
            }
        }
        self.own_accesses.clear();
        self.own_accesses.extend_from_slice(self.accesses.split_off(..head.access_count as usize)?);
        for access in &mut self.own_accesses {
            for number in [&mut access.base, &mut access.scope, &mut access.target_flags, &mut access.metadata] {
                *number = name(*number)?;
            }
        }
        let (opcode, debug_location) = (f.target().opcode_from_llvm(head.opcode), name(head.debug_location)?);
        let (operands, accesses) = (&self.own_operands, &self.own_accesses);
        f.append(block, &NewInst { opcode, flags: head.flags, operands, accesses, debug_location }, 0);
        Some(())
    }
}
