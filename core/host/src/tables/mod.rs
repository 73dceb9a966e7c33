//! The host's side of each table in the ABI.

#![allow(unsafe_code)]

mod function;
mod report;
mod target;

pub(crate) use function::Session;
pub(crate) use report::{Call, with_call};

use mirplug_abi::{EditTable, Host, Opaque, QueryTable, ReportTable, Str, Table, TargetTable};

pub(crate) static HOST: Host = Host { query };

pub(crate) fn find(id: &str) -> Option<*const Opaque> {
    Some(match id {
        ReportTable::ID => (&raw const report::TABLE).cast(),
        TargetTable::ID => (&raw const target::TABLE).cast(),
        QueryTable::ID => (&raw const function::QUERIES).cast(),
        EditTable::ID => (&raw const function::EDITS).cast(),
        _ => return None,
    })
}

extern "C" fn query(id: Str) -> *const Opaque {
    find(id.as_str()).unwrap_or(std::ptr::null())
}
