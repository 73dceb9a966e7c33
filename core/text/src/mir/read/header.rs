//! Turns the keys around a body into facts.

use super::FunctionReader;
use super::fields::{items, required, set_number};
use crate::Result;
use crate::diagnostic::fail;
use crate::mir::CALL_LISTS;
use mirplug_abi::*;
use mirplug_ir::{Entry, Header, Node, Objects, Value};
use mirplug_target::Subtarget;

/// What AMDGPU's `machineFunctionInfo` says; nothing for another target's.
pub fn read_gpu_info(info: &Node, target: &Subtarget) -> GpuInfo {
    let mut gpu = GpuInfo::default();
    for entry in info.get("mode").map(Node::entries).unwrap_or_default() {
        match (FloatMode::named(&entry.key), entry.node.as_bool()) {
            (Some(bit), Some(true)) => gpu.mode_on |= bit,
            (Some(bit), Some(false)) => gpu.mode_off |= bit,
            _ => {}
        }
    }
    let scratch = info.get("scratchRSrcReg").and_then(|node| node.text()?.strip_prefix('$'));
    gpu.scratch_resource = scratch.and_then(|name| target.find(Namespace::REGISTER, name)).map_or(Reg::NONE, Reg);
    gpu.no_signed_zeros = (info.get("noSignedZerosFPMath").and_then(Node::as_bool) == Some(true)).into();
    gpu
}

fn frame_info(map: &Node) -> Result<FrameInfo> {
    let mut frame = FrameInfo::default();
    for Entry { key, node, .. } in map.entries() {
        match key.as_str() {
            "stackSize" => set_number(&mut frame.stack_size, node)?,
            "offsetAdjustment" => set_number(&mut frame.offset_adjustment, node)?,
            "maxAlignment" => set_number(&mut frame.max_align, node)?,
            "maxCallFrameSize" => set_number(&mut frame.max_call_frame_size, node)?,
            "localFrameSize" => set_number(&mut frame.local_frame_size, node)?,
            _ if node.as_bool() == Some(true) => frame.flags |= FrameFlags::named(key).unwrap_or_default(),
            _ => {}
        }
    }
    Ok(frame)
}

impl FunctionReader<'_> {
    /// Runs after the body is read, since keys name its blocks, registers and calls.
    pub(super) fn resolve_header(&mut self, mut spelling: Node) -> Result<(Header, Objects)> {
        let (mut header, mut objects) = (Header::default(), Objects::default());
        for Entry { key, node, .. } in spelling.entries() {
            match key.as_str() {
                "name" => header.name_origin = node.at,
                "alignment" => set_number(&mut header.info.align, node)?,
                "registers" => header.lists_registers = true,
                "liveins" => {
                    header.live_ins = node.items().iter().map(|it| self.function_live_in(it)).collect::<Result<_>>()?
                }
                "calleeSavedRegisters" => {
                    let registers = node.items().iter().map(|item| self.register_in(Some(item)));
                    header.callee_saved = registers.collect::<Result<_>>()?;
                }
                "frameInfo" => header.frame = frame_info(node)?,
                "fixedStack" => objects.fixed_stack = self.stack_objects(key, node, StackObjectFlags::FIXED)?,
                "stack" => objects.stack = self.stack_objects(key, node, StackObjectFlags::NONE)?,
                "constants" => objects.constants = super::objects::constants(node)?,
                "jumpTable" => (objects.jump_tables, objects.jump_table_kind) = self.jump_tables(node)?,
                "machineFunctionInfo" => header.gpu = read_gpu_info(node, self.f.target()),
                _ => match (FunctionFlags::named(key), node.as_bool()) {
                    (Some(flag), Some(holds)) => {
                        header.unstated = header.unstated.without(flag);
                        header.info.flags |= if holds { flag } else { FunctionFlags::NONE };
                    }
                    _ => self.attach_call_entries(key, node.items())?,
                },
            }
        }
        // llc takes a frame to be as aligned as its objects, whatever the file says.
        let in_frame = [StackId::DEFAULT, StackId::SCALABLE_VECTOR, StackId::SCALABLE_PREDICATE_VECTOR];
        let aligns = objects.stack.iter().filter(|object| in_frame.contains(&object.stack)).map(|it| it.slot.align);
        header.frame.max_align = aligns.fold(header.frame.max_align.max(1), u64::max);
        header.info.align = header.info.align.max(1);

        // If a pass erases the copy of a live-in, only `registers` can still give that register its class.
        let needs_registers = !header.lists_registers
            && items(&spelling, "liveins").iter().any(|entry| entry.get("virtual-reg").is_some());
        if let Value::Map { entries, .. } = &mut spelling.value {
            let is_modelled = |entry: &&mut Entry| entry.key == "body" || CALL_LISTS.contains(&&*entry.key);
            entries.iter_mut().filter(is_modelled).for_each(|entry| entry.node.value = Value::Modelled);
            if needs_registers {
                entries.insert(1, Entry::new("registers", Value::Modelled));
                header.lists_registers = true;
            }
        }
        for (vreg, hint) in std::mem::take(&mut self.reader.hints) {
            let hint = self.register_in(Some(&hint))?;
            header.hints.extend((hint != Reg::NONE).then_some((vreg, hint)));
        }
        Ok((Header { spelling, ..header }, objects))
    }

    fn function_live_in(&mut self, entry: &Node) -> Result<FunctionLiveIn> {
        let vreg = self.register_in(entry.get("virtual-reg"))?.as_virtual().unwrap_or_default();
        Ok(FunctionLiveIn { reg: self.register_in(entry.get("reg"))?, vreg })
    }

    /// Gives each entry to its call, if `key` is a list that names calls by position.
    fn attach_call_entries(&mut self, key: &str, entries: &[Node]) -> Result {
        let Some(list) = CALL_LISTS.into_iter().find(|&list| !entries.is_empty() && list == key) else { return Ok(()) };
        let layout: Vec<Block> = self.f.blocks().collect();
        let mut insts: Vec<Vec<Inst>> = vec![Vec::new(); layout.len()];
        layout.iter().for_each(|&block| insts[block.index()].extend(self.f.insts(block)));
        for entry in entries {
            let (bb, offset) = (required(entry, "bb")?, required(entry, "offset")?);
            // llc reads `bb` as a position but prints a block's number, which can differ.
            let blocks = [layout.get(bb as usize), self.reader.blocks.get(&bb)].map(Option::<&Block>::copied);
            let mut candidates =
                blocks.into_iter().flatten().filter_map(|block| insts[block.index()].get(offset as usize).copied());
            let Some(call) = candidates.find(|&inst| crate::mir::may_call(&self.f, inst)) else {
                return fail(entry.at as usize, format!("block {bb} has no call at offset {offset}"));
            };
            for argument in items(entry, "fwdArgRegs") {
                let (index, reg) = (required(argument, "arg")?, self.register_in(argument.get("reg"))?);
                self.f.annotations_mut(call).call_arguments.push(CallArgument { index, reg });
            }
            self.f.annotations_mut(call).call_entries.push((list, entry.clone()));
        }
        Ok(())
    }
}
