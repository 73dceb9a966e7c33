//! The host's tables, and the messages that go through them.

#![allow(unsafe_code)]

use mirplug_abi::*;
use std::ops::Deref;
use std::sync::OnceLock;

/// A table that the host may lack. A pass stops, and names it, only if it comes to use it.
pub(crate) struct Optional<T: 'static>(Option<&'static T>);

/// What a pass is unwound with once its failure has been reported.
pub(crate) struct Reported;

impl<T: Table> Optional<T> {
    fn find(host: &Host) -> Self {
        // SAFETY: the host answers with null or with the table of that id, which lives as long as the process.
        Self(unsafe { (host.query)(Str::new(T::ID)).cast::<T>().as_ref() })
    }
}

impl<T: Table> Deref for Optional<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.unwrap_or_else(|| stop_for_lack_of(T::ID))
    }
}

#[cold]
fn stop_for_lack_of(id: &str) -> ! {
    report_failure(&format!("it needs the table `{id}`, which this mirplug lacks; upgrade mirplug"));
    std::panic::resume_unwind(Box::new(Reported))
}

macro_rules! optional_tables {
    ($($name:ident: $table:ty),* $(,)?) => {
        pub(crate) struct Tables {
            pub report: &'static ReportTable,
            $(pub $name: Optional<$table>,)*
        }

        pub(crate) fn connect(host: &Host) -> Option<()> {
            let tables = Tables { report: Optional::find(host).0?, $($name: Optional::find(host),)* };
            TABLES.get_or_init(|| tables);
            Some(())
        }
    };
}

optional_tables! {
    edges: EdgeTable,
    target: TargetTable, query: QueryTable, edit: EditTable, blocks: BlockTable, machine: MachineTable,
    module: ModuleTable, constants: ConstantTable, frame: FrameTable, operations: OperationTable, layout: LayoutTable,
    llvm_ir: LlvmIrTable, notes: NoteTable, idioms: IdiomTable, unwind: UnwindTable, labels: LabelTable,
    questions: QuestionTable, pressure: PressureTable, rules: RuleTable,
}

/// Without this one, a plugin could not say what else it lacks.
pub(crate) const REQUIRED: [Str<'static>; 1] = [Str::new(ReportTable::ID)];

static TABLES: OnceLock<Tables> = OnceLock::new();

#[inline]
pub(crate) fn tables() -> &'static Tables {
    TABLES.get().expect("the host calls `init` before it runs a pass")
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
