//! What surrounds a live function's body.

use super::channel::garbled;
use crate::Error;
use mirplug_abi::*;
use mirplug_ir::{Entry, Header, JumpTable, Loader, Node, Objects, PoolConstant, PoolValue, Quoting, Value};
use mirplug_text::mir;
use mirplug_wire as wire;

pub(super) fn load(header: &wire::Header, objects: &wire::Objects, f: &mut Loader) -> Result<(Header, Objects), Error> {
    let objects = Objects {
        fixed_stack: objects.fixed_stack.clone(),
        stack: objects.stack.clone(),
        constants: objects.constants.iter().map(constant).collect::<Result<_, _>>()?,
        jump_table_kind: objects.jump_table_kind,
        jump_tables: (0..)
            .zip(&objects.jump_tables)
            .map(|(id, blocks)| JumpTable { id, blocks: blocks.clone() })
            .collect(),
    };
    for site in &header.call_sites {
        f.annotations_mut(site.call).call_arguments.clone_from(&site.arguments);
    }
    let target_info = Entry::new("machineFunctionInfo", mapping(&header.target_info));
    let gpu = mir::read_gpu_info(&target_info.node, f.target());

    let mut entries = vec![Entry::new("name", Value::Scalar(f.name().into(), Quoting::Double)), target_info];
    entries.extend(["registers", "callSites", "body"].map(|key| Entry::new(key, Value::Modelled)));
    let header = Header {
        info: FunctionInfo { align: header.align, flags: header.flags },
        unstated: FunctionFlags::NONE,
        stage: Some(header.stage),
        has_live_intervals: header.has_live_intervals,
        is_final: header.is_final,
        frame: header.frame,
        gpu,
        live_ins: header.live_ins.clone(),
        hints: header.hints.iter().map(|hint| (hint.vreg, hint.reg)).collect(),
        lists_registers: true,
        spelling: Node { at: 0, value: Value::Map { flow: false, entries } },
        is_spelled: false,
        ..Header::default()
    };
    Ok((header, objects))
}

fn constant(wire::PoolConstant { id, align, ty, lanes, text }: &wire::PoolConstant) -> Result<PoolConstant, Error> {
    let lanes = lanes.iter().map(|&wire::Lane { state, low, high }| PoolLane { state, low, high });
    let value = if ty.is_none() {
        PoolValue::Opaque(text.as_str().into())
    } else {
        PoolValue::new(*ty, lanes.collect()).map_err(|_| garbled())?
    };
    Ok(PoolConstant { id: *id, align: *align, value })
}

/// The target's own fields, which `property` hands on.
fn mapping(fields: &[wire::TargetField]) -> Value {
    let entry = |field: &wire::TargetField| match &field.scalar {
        Some(text) => Entry::new(&field.key, Value::Scalar(text.into(), Quoting::Single)),
        None => Entry::new(&field.key, mapping(&field.entries)),
    };
    Value::Map { flow: false, entries: fields.iter().map(entry).collect() }
}
