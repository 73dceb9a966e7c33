//! Reads what surrounds a live function's body, in the order of the bridge's `header.cpp`.

use super::wire::{Reader, garbled};
use crate::Error;
use mirplug_abi::*;
use mirplug_ir::{Entry, Header, JumpTable, Loader, Node, Objects, PoolConstant, PoolValue, Quoting, Value};
use mirplug_text::mir;

pub(super) fn read(wire: &mut Reader, f: &mut Loader) -> Result<(Header, Objects), Error> {
    let stage = Some(Stage(wire.u32()?));
    let info = FunctionInfo { align: wire.u64()?, flags: FunctionFlags(wire.u32()?) };
    let frame = FrameInfo {
        stack_size: wire.u64()?,
        offset_adjustment: wire.u64()? as i64,
        max_align: wire.u64()?,
        local_frame_size: wire.u64()?,
        max_call_frame_size: wire.u32()?,
        flags: FrameFlags(wire.u32()?),
    };
    let objects = Objects {
        fixed_stack: numbered(wire, stack_object)?,
        stack: numbered(wire, stack_object)?,
        constants: numbered(wire, constant)?,
        jump_table_kind: JumpTableKind(wire.u32()?),
        jump_tables: numbered(wire, |wire, id| Ok(JumpTable { id, blocks: wire.list(|it| it.u32().map(Block))? }))?,
    };
    let live_ins = wire.list(|wire| {
        Ok(FunctionLiveIn { reg: Reg(wire.u32()?), vreg: Reg(wire.u32()?).as_virtual().unwrap_or_default() })
    })?;
    let hints = wire.list(|wire| Ok((VReg(wire.u32()?), Reg(wire.u32()?))))?.into_iter().collect();
    for _ in 0..wire.u32()? {
        let call = Inst(wire.u32()?);
        f.annotations_mut(call).call_arguments =
            wire.list(|wire| Ok(CallArgument { index: wire.u32()?, reg: Reg(wire.u32()?) }))?;
    }
    let target_info = Entry::new("machineFunctionInfo", target_info(wire)?);
    let gpu = mir::read_gpu_info(&target_info.node, f.target());

    let mut entries = vec![Entry::new("name", Value::Scalar(f.name().into(), Quoting::Double)), target_info];
    entries.extend(["registers", "callSites", "body"].map(|key| Entry::new(key, Value::Modelled)));
    let header = Header {
        info,
        unstated: FunctionFlags::NONE,
        stage,
        frame,
        gpu,
        live_ins,
        hints,
        lists_registers: true,
        spelling: Node { at: 0, value: Value::Map { flow: false, entries } },
        is_spelled: false,
        ..Header::default()
    };
    Ok((header, objects))
}

/// A list whose items are numbered from 0.
fn numbered<T>(wire: &mut Reader, item: fn(&mut Reader, u32) -> Result<T, Error>) -> Result<Vec<T>, Error> {
    (0..wire.u32()?).map(|id| item(wire, id)).collect()
}

fn stack_object(wire: &mut Reader, id: u32) -> Result<StackObject, Error> {
    Ok(StackObject {
        id,
        slot: StackSlot { size: wire.u64()?, align: wire.u64()?, offset: wire.u64()? as i64 },
        flags: StackObjectFlags(wire.u32()?),
        stack: StackId(wire.u32()?),
        saved_register: Reg(wire.u32()?),
    })
}

fn constant(wire: &mut Reader, id: u32) -> Result<PoolConstant, Error> {
    let (align, ty) = (wire.u64()?, wire.ty()?);
    let lane = |wire: &mut Reader| Ok(PoolLane { state: LaneState(wire.u32()?), low: wire.u64()?, high: wire.u64()? });
    let value = if ty.is_none() {
        PoolValue::Opaque(wire.text()?.into())
    } else {
        PoolValue::new(ty, wire.list(lane)?).map_err(|_| garbled())?
    };
    Ok(PoolConstant { id, align, value })
}

/// The target's own fields. LLVM gives those only as keys and texts, and `property` hands them on.
fn target_info(wire: &mut Reader) -> Result<Value, Error> {
    let (mut entries, mut scalar) = (Vec::new(), None);
    loop {
        match wire.u32()? {
            0 => return Ok(scalar.unwrap_or(Value::Map { flow: false, entries })),
            1 => entries.push(Entry::new(&wire.text()?, target_info(wire)?)),
            2 => scalar = Some(Value::Scalar(wire.text()?.into(), Quoting::Single)),
            _ => return Err(garbled()),
        }
    }
}
