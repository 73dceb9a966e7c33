//! The host's tables, and the messages that go through them.

#![allow(unsafe_code)]

use mirplug_abi::*;
use std::sync::OnceLock;

pub(crate) struct Tables {
    pub report: &'static ReportTable,
    pub target: &'static TargetTable,
    pub query: &'static QueryTable,
    pub edit: &'static EditTable,
    pub blocks: &'static BlockTable,
    pub machine: &'static MachineTable,
    pub module: &'static ModuleTable,
}

pub(crate) const REQUIRED: [Str<'static>; 7] = [
    Str::new(ReportTable::ID),
    Str::new(TargetTable::ID),
    Str::new(QueryTable::ID),
    Str::new(EditTable::ID),
    Str::new(BlockTable::ID),
    Str::new(MachineTable::ID),
    Str::new(ModuleTable::ID),
];

static TABLES: OnceLock<Tables> = OnceLock::new();

#[inline]
pub(crate) fn tables() -> &'static Tables {
    TABLES.get().expect("the host calls `init` before it runs a pass")
}

pub(crate) fn connect(host: &Host) -> Option<()> {
    fn find<T: Table>(host: &Host) -> Option<&'static T> {
        // SAFETY: the host answers with null or with the table of that id, which lives as long as the process.
        unsafe { (host.query)(Str::new(T::ID)).cast::<T>().as_ref() }
    }
    let tables = Tables {
        report: find(host)?,
        target: find(host)?,
        query: find(host)?,
        edit: find(host)?,
        blocks: find(host)?,
        machine: find(host)?,
        module: find(host)?,
    };
    TABLES.get_or_init(|| tables);
    Some(())
}

/// Adds to one of the running pass's counters, which `--stats` shows.
pub fn count(counter: &str, amount: u64) {
    if amount != 0 {
        // SAFETY: the text lives for the call.
        unsafe { (tables().report.count)(Str::new(counter), amount) }
    }
}

pub(crate) fn report_failure(message: &str) {
    // SAFETY: the text lives for the call.
    unsafe { (tables().report.fail)(Str::new(message)) }
}

pub(crate) fn report_panic(message: &str) {
    // SAFETY: the text lives for the call.
    unsafe { (tables().report.panic)(Str::new(message)) }
}

/// A shared library has its own copies of `log` and of the panic hook. This points them at the host.
pub(crate) fn forward_logs_and_panics() {
    if log::set_logger(&Forward).is_ok() {
        // SAFETY: the call takes nothing.
        let level = unsafe { (tables().report.log_level)() };
        log::set_max_level(log::LevelFilter::iter().nth(level as usize).unwrap_or(log::LevelFilter::Trace));
    }
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|place| format!(" ({place})")).unwrap_or_default();
        report_panic(&format!("{}{place}", panic_text(panic.payload())));
    }));
}

pub(crate) fn panic_text(payload: &(dyn std::any::Any + Send)) -> &str {
    let formatted = || payload.downcast_ref::<String>().map(String::as_str);
    payload.downcast_ref::<&str>().copied().or_else(formatted).unwrap_or("no message")
}

struct Forward;

impl log::Log for Forward {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.level() <= log::max_level()
    }

    fn log(&self, record: &log::Record) {
        let message = record.args().to_string();
        // SAFETY: both texts live for the call.
        unsafe { (tables().report.log)(record.level() as u32, Str::new(record.target()), Str::new(&message)) }
    }

    fn flush(&self) {}
}
