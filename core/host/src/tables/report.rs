//! Messages and counters, credited to the call that their thread is in.

use mirplug_abi::{ReportTable, Str};
use std::cell::RefCell;

pub(super) static TABLE: ReportTable = ReportTable { log_level, log, count, fail, panic };

/// What a pass has said during one call.
#[derive(Default)]
pub(crate) struct Call {
    pass: &'static str,
    /// The function or module that it runs on.
    pub subject: String,
    pub counters: Vec<(String, u64)>,
    pub failure: Option<String>,
    pub panic: Option<String>,
}

thread_local! {
    static CURRENT: RefCell<Option<Call>> = const { RefCell::new(None) };
}

pub(crate) fn with_call<T>(pass: &'static str, subject: &str, work: impl FnOnce() -> T) -> (T, Call) {
    let outer = CURRENT.replace(Some(Call { pass, subject: subject.to_owned(), ..Call::default() }));
    let result = work();
    (result, CURRENT.replace(outer).unwrap_or_default())
}

/// `None` on a thread that the plugin started itself.
fn in_call<T>(work: impl FnOnce(&mut Call) -> T) -> Option<T> {
    CURRENT.try_with(|current| current.borrow_mut().as_mut().map(work)).ok()?
}

extern "C" fn log_level() -> u32 {
    log::max_level() as u32
}

extern "C" fn log(level: u32, module: Str, message: Str) {
    let level = log::Level::iter().find(|&known| known as u32 == level).unwrap_or(log::Level::Trace);
    let place = in_call(|call| format!("{} on {}: ", call.pass, call.subject)).unwrap_or_default();
    log::log!(target: module.as_str(), level, "{place}{}", message.as_str());
}

extern "C" fn count(counter: Str, amount: u64) {
    let counter = counter.as_str();
    in_call(|call| match call.counters.iter_mut().find(|(known, _)| known == counter) {
        Some((_, total)) => *total = total.saturating_add(amount),
        None => call.counters.push((counter.to_owned(), amount)),
    });
}

extern "C" fn fail(message: Str) {
    in_call(|call| call.failure = Some(message.as_str().to_owned()));
}

extern "C" fn panic(message: Str) {
    if in_call(|call| call.panic = Some(message.as_str().to_owned())).is_none() {
        log::error!("a plugin panicked outside any pass: {}", message.as_str());
    }
}
