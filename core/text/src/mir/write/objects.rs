//! The entries of a header's lists that no file has spelled: those that passes made, and those of a live function.

use super::nodes::{block_list, block_map, flow_map, node, plain, quoted};
use mirplug_abi::*;
use mirplug_ir::{Function, JumpTable, Node, PoolConstant, Value};

pub(super) fn stack_object(f: &Function, object: &StackObject) -> Node {
    let StackObject { slot, id, flags, stack, saved_register } = *object;
    let sort = (flags & (StackObjectFlags::SPILL_SLOT | StackObjectFlags::VARIABLE_SIZED)).names().next();
    let is_saved = saved_register != Reg::NONE;
    let always = [("id", id.into()), ("size", slot.size), ("alignment", slot.align)].map(|(key, it)| (key, plain(it)));
    let unusual = [
        sort.map(|sort| ("type", plain(sort))),
        (slot.offset != 0).then(|| ("offset", plain(slot.offset))),
        (stack != StackId::DEFAULT).then(|| ("stack-id", plain(stack.name()))),
        is_saved.then(|| ("callee-saved-register", quoted(f.reg_name(saved_register)))),
        is_saved.then(|| ("callee-saved-restored", plain(flags.has(StackObjectFlags::RESTORED)))),
    ];
    let marks = (flags & (StackObjectFlags::IMMUTABLE | StackObjectFlags::ALIASED)).names().map(|it| (it, plain(true)));
    flow_map(always.into_iter().chain(unusual.into_iter().flatten()).chain(marks))
}

pub(super) fn live_in(f: &Function, live: &FunctionLiveIn) -> Node {
    let vreg = live.vreg.get().map(|vreg| f.reg_name(vreg)).unwrap_or_default();
    flow_map([("reg", quoted(f.reg_name(live.reg))), ("virtual-reg", quoted(vreg))])
}

/// Its position is left to be filled in.
pub(super) fn call_site(f: &Function, arguments: &[CallArgument]) -> Node {
    let argument = |it: &CallArgument| flow_map([("arg", plain(it.index)), ("reg", quoted(f.reg_name(it.reg)))]);
    flow_map([("bb", plain(0)), ("offset", plain(0)), ("fwdArgRegs", block_list(arguments.iter().map(argument)))])
}

pub(super) fn jump_table(f: &Function, table: &JumpTable) -> Node {
    let names = table.blocks.iter().map(|&block| node(quoted(format!("%bb.{}", f.block(block).number))));
    block_map([("id", plain(table.id)), ("blocks", Value::List { flow: true, items: names.collect() })])
}

pub(super) fn constant(_: &Function, constant: &PoolConstant) -> Node {
    block_map([
        ("id", plain(constant.id)),
        ("value", quoted(constant.value.to_string())),
        ("alignment", plain(constant.align)),
    ])
}
