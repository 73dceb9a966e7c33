//! Finds what is not modelled and is in only one version, wherever it stands. No run need reach it.

use super::events::Standing;
use super::float::LICENCES;
use super::program::Program;
use mirplug_abi::{Opcode as Op, Properties};
use mirplug_ir::llvm_ir::Construct;
use mirplug_text::ll::{self, Resolver};
use std::collections::BTreeSet;

#[derive(Default)]
struct Inventory {
    /// What may be dropped.
    optional: BTreeSet<String>,
    /// What must stay.
    binding: BTreeSet<String>,
}

pub(super) fn difference(before: &Program, after: &Program) -> Option<String> {
    let (old, new) = (inventory(before), inventory(after));
    let added = new.optional.difference(&old.optional).chain(new.binding.difference(&old.binding)).next();
    let (side, thing) =
        added.map(|it| ("result", it)).or(old.binding.difference(&new.binding).next().map(|it| ("original", it)))?;
    Some(format!("only the {side} has {thing}, which is not modelled"))
}

fn inventory(program: &Program) -> Inventory {
    let (f, mut found) = (program.f, Inventory::default());
    for inst in f.all_insts().filter(|&inst| !f.inst(inst).opcode.is_debug()) {
        let (record, notes) = (f.inst(inst), program.notes(inst));
        found.optional.extend(notes.reliances.iter().map(|promise| promise.to_string()));
        found.optional.extend((record.flags & LICENCES).names().map(|flag| format!("the flag `{flag}`")));
        let written = f.operands(inst).iter().filter(|it| it.is_def() && it.vreg().is_none() && it.id != 0);
        found.binding.extend(written.filter_map(|it| it.reg()).map(|reg| format!("a write of {}", f.reg_name(reg))));
        let target_flags =
            f.accesses(inst).iter().map(|access| f.text(access.target_flags)).filter(|it| !it.is_empty());
        found.binding.extend(target_flags.map(|flags| format!("an access that is {flags}")));

        // One thread cannot show which others take part, so such an operation must stay where it is.
        if f.opcode_info(inst).properties.has(Properties::CONVERGENT) && f.construct_of(inst).is_none()
            || notes.attributes.iter().any(|(attribute, _)| attribute.key == "convergent")
        {
            let place = f.blocks().position(|block| block == record.block).unwrap_or_default();
            found.binding.insert(format!("the convergent `{}` in block {place}", program.callee(inst).action.what));
        }

        let is_shared = record.opcode.target_index().is_none();
        let is_not_run = match f.construct_of(inst) {
            Some((Construct::Call(_), _)) => notes.builtin.is_none(),
            Some((Construct::LandingPad { .. }, _)) => {
                let text = f.operands(inst).iter().find(|it| !it.is_def()).map(|&it| ll::operand_text(f, it));
                found.optional.extend(text.map(|text| format!("`{}`", Resolver::new(f).resolve(text))));
                false
            }
            Some(_) => false,
            None if !is_shared || record.opcode == Op::INLINEASM => true,
            None => {
                let properties = f.opcode_info(inst).properties;
                properties.has(Properties::GENERIC) && program.operations.of(f, inst).is_none()
            }
        };
        let callee = is_not_run.then(|| program.callee(inst));
        if let Some(callee) = callee.filter(|callee| callee.action.standing == Standing::Opaque) {
            let list = if callee.is_droppable { &mut found.optional } else { &mut found.binding };
            list.insert(format!("`{}`", callee.action.what));
        }
    }
    found
}
