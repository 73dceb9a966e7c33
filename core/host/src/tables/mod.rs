//! The host's side of each table in the ABI.

#![allow(unsafe_code)]

mod blocks;
mod constants;
mod frame;
mod function;
mod generic;
mod idioms;
mod labels;
mod llvm_ir;
mod loan;
mod machine;
mod module;
mod notes;
mod questions;
mod report;
mod rules;
mod session;
mod target;
mod unwind;
mod workspace;

pub(crate) use module::ModuleSession;
pub(crate) use notes::Notes;
pub(crate) use session::{Session, Surroundings};
pub(crate) use workspace::Workspace;

use mirplug_abi::*;

pub(crate) static HOST: Host = Host { query };

pub(crate) fn find(id: &str) -> Option<*const Opaque> {
    Some(match id {
        ReportTable::ID => (&raw const report::TABLE).cast(),
        TargetTable::ID => (&raw const target::TABLE).cast(),
        QueryTable::ID => (&raw const function::QUERIES).cast(),
        EditTable::ID => (&raw const function::EDITS).cast(),
        BlockTable::ID => (&raw const blocks::TABLE).cast(),
        EdgeTable::ID => (&raw const blocks::EDGES).cast(),
        MachineTable::ID => (&raw const machine::TABLE).cast(),
        ModuleTable::ID => (&raw const module::TABLE).cast(),
        ConstantTable::ID => (&raw const constants::TABLE).cast(),
        FrameTable::ID => (&raw const frame::TABLE).cast(),
        OperationTable::ID => (&raw const generic::OPERATIONS).cast(),
        LayoutTable::ID => (&raw const generic::LAYOUT).cast(),
        LlvmIrTable::ID => (&raw const llvm_ir::TABLE).cast(),
        NoteTable::ID => (&raw const notes::TABLE).cast(),
        IdiomTable::ID => (&raw const idioms::TABLE).cast(),
        PressureTable::ID => (&raw const idioms::PRESSURE).cast(),
        UnwindTable::ID => (&raw const unwind::TABLE).cast(),
        LabelTable::ID => (&raw const labels::TABLE).cast(),
        QuestionTable::ID => (&raw const questions::TABLE).cast(),
        RuleTable::ID => (&raw const rules::TABLE).cast(),
        _ => return None,
    })
}

extern "C" fn query(id: Str) -> *const Opaque {
    find(id.as_str()).unwrap_or(std::ptr::null())
}
