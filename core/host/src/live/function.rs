//! Reads the copy of a live function. Its handles are the bridge's: each counts up in layout order.

use super::wire::{Reader, garbled};
use crate::{Error, ErrorKind};
use mirplug_abi::*;
use mirplug_ir::llvm_ir::{DataLayout, Module};
use mirplug_ir::{Function, Loader, NewInst};
use mirplug_target::{Convention, Subtarget, TargetSpec};
use std::sync::Arc;

#[derive(Clone)]
pub(super) struct ModuleFacts {
    pub target: TargetSpec,
    module: Arc<Module>,
}

impl ModuleFacts {
    pub fn read(wire: &mut Reader, flags: &TargetSpec) -> Result<Self, Error> {
        let mut target = flags.clone();
        target.triple = wire.text()?.into();
        let data_layout = DataLayout::parse(&wire.text()?).map_err(|_| garbled())?;
        Ok(Self { target, module: Module { data_layout, ..Module::default() }.into() })
    }
}

struct Body<'a, 'w> {
    wire: &'a mut Reader<'w>,
    f: Loader,
    /// By the bridge's number.
    names: Vec<Name>,
    operands: Vec<Operand>,
    accesses: Vec<MemoryAccess>,
}

pub(super) fn read(wire: &mut Reader, module: &ModuleFacts) -> Result<(Function, TargetSpec), Error> {
    let name = wire.text()?;
    let mut spec = module.target.clone();
    (spec.cpu, spec.features) = (wire.text()?.into(), wire.text()?.into());
    let mut f = Loader::new(&name, subtarget(wire, &spec)?, wire.u32()? as usize);
    f.set_module(module.module.clone());
    f.set_declaration("", mirplug_text::ll::read_function_attributes(&wire.text()?));
    f.set_convention(Convention {
        reserved: wire.list(Reader::u32)?,
        callee_saved: wire.list(|wire| wire.u32().map(Reg))?,
    });
    for number in 0..wire.u32()? {
        let (class_and_bank, vreg) = (wire.u32()?, f.add_vreg(number, Name::NONE));
        let record = f.vreg_mut(vreg);
        (record.class, record.bank, record.ty) =
            (RegClass(class_and_bank as u16), Bank((class_and_bank >> 16) as u16), wire.ty()?);
    }
    let blocks = wire.list(|wire| Ok(f.add_block(wire.u32()?)))?;
    let mut body = Body { wire, f, names: vec![Name::NONE], operands: Vec::new(), accesses: Vec::new() };
    blocks.into_iter().try_for_each(|block| body.block(block))?;
    let (header, objects) = super::header::read(body.wire, &mut body.f)?;
    Ok((body.f.finish(header, objects), spec))
}

fn subtarget(wire: &mut Reader, spec: &TargetSpec) -> Result<&'static Subtarget, Error> {
    let target = Subtarget::get(spec).map_err(|error| Error::new(ErrorKind::Input, error.to_string()))?;
    // The bridge sends LLVM's own numbers, so they must be the description's.
    if (wire.u32()? as usize, wire.u32()? as usize) != (target.opcodes.len(), target.registers.len()) {
        let message =
            format!("mirplug has no description of {} that matches this compiler; run `mirplug setup`", spec.triple);
        return Err(Error::new(ErrorKind::Load, message));
    }
    Ok(target)
}

impl Body<'_, '_> {
    fn block(&mut self, block: Block) -> Result<(), Error> {
        self.f.place_block(block, BlockFlags(self.wire.u32()?));
        let attributes = match self.wire.u32()? {
            0 => Name::NONE,
            bytes => self.f.intern(&format!("call-frame-size {bytes}")),
        };
        let edges =
            self.wire.list(|wire| Ok((Block(wire.u32()?), Some(wire.u32()?).filter(|&share| share != u32::MAX))))?;
        let detail = self.f.block_detail_mut(block);
        (detail.successors, detail.weights) = edges.into_iter().unzip();
        (detail.attributes, detail.successors_known) = (attributes, true);
        detail.live_ins = self.wire.list(|wire| Ok(LiveIn { reg: Reg(wire.u32()?), lanes: wire.u64()? }))?;
        (0..self.wire.u32()?).try_for_each(|_| self.instruction(block))
    }

    fn instruction(&mut self, block: Block) -> Result<(), Error> {
        let opcode = self.f.target().opcode_from_llvm(self.wire.u32()?);
        let (flags, debug_location) = (InstFlags(self.wire.u32()?), self.name()?);
        self.operands.clear();
        for _ in 0..self.wire.u32()? {
            let operand = self.operand()?;
            self.operands.push(operand);
        }
        self.accesses.clear();
        for _ in 0..self.wire.u32()? {
            let access = self.access()?;
            self.accesses.push(access);
        }
        self.f.append(
            block,
            &NewInst { opcode, flags, operands: &self.operands, accesses: &self.accesses, debug_location },
            0,
        );
        Ok(())
    }

    #[inline]
    fn operand(&mut self) -> Result<Operand, Error> {
        let (head, id) = (self.wire.u32()?, self.wire.u32()?);
        let kind = OperandKind(head as u8);
        if kind == OperandKind::REGISTER {
            return Ok(Operand {
                kind,
                tie: (head >> 8) as u8,
                flags: (head >> 16) as u16,
                id,
                value: self.wire.u32()?.into(),
            });
        }
        let (value, name, target_flags) = (self.wire.u64()? as i64, self.name()?, self.name()?);
        let flags = match target_flags.get().map(|names| self.f.text(names).to_owned()) {
            Some(names) => self.f.target_flags(&names).ok_or_else(garbled)?,
            None => 0,
        };
        let operand = Operand { flags, ..Operand::new(kind, name.get().map_or(id, |name| name.0), value) };
        self.f.with_value(operand).map_err(|_| garbled())
    }

    fn access(&mut self) -> Result<MemoryAccess, Error> {
        let head = self.wire.u32()?;
        Ok(MemoryAccess {
            flags: MemoryFlags(head as u16),
            ordering: Ordering((head >> 16) as u8),
            failure_ordering: Ordering((head >> 24) as u8),
            address_space: self.wire.u32()?,
            ty: self.wire.ty()?,
            offset: self.wire.u64()? as i64,
            align: self.wire.u64()?,
            base_align: self.wire.u64()?,
            base: self.name()?,
            scope: self.name()?,
            target_flags: self.name()?,
            metadata: self.name()?,
        })
    }

    /// A text comes whole the first time, and by number after that.
    #[inline]
    fn name(&mut self) -> Result<Name, Error> {
        let number = self.wire.u32()? as usize;
        if number == self.names.len() {
            self.names.push(self.f.intern(&self.wire.text()?));
        }
        self.names.get(number).copied().ok_or_else(garbled)
    }
}
