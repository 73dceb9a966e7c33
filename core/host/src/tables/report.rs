//! Messages and counters, credited to the call that their thread is in.

use crate::blame::{CallPurpose, in_call};
use mirplug_abi::{ReportTable, Str};

pub(super) static TABLE: ReportTable = ReportTable { log_level, log, count, fail, panic };

extern "C" fn log_level() -> u32 {
    log::max_level() as u32
}

extern "C" fn log(level: u32, module: Str, message: Str) {
    let level = log::Level::iter().find(|&known| known as u32 == level).unwrap_or(log::Level::Trace);
    let place = in_call(|call| match call.purpose {
        CallPurpose::Function(pass, subject) | CallPurpose::Module(pass, subject) => {
            format!("{} on {subject}: ", pass.name())
        }
        CallPurpose::Load(_) | CallPurpose::Free(_) => String::new(),
    });
    log::log!(target: module.as_str(), level, "{}{}", place.unwrap_or_default(), message.as_str());
}

pub(super) extern "C" fn count(counter: Str, amount: u64) {
    let counter = counter.as_str();
    in_call(|call| {
        let counters = &mut call.notes().counters;
        match counters.iter_mut().find(|(known, _)| known == counter) {
            Some((_, total)) => *total = total.saturating_add(amount),
            None => counters.push((counter.to_owned(), amount)),
        }
    });
}

extern "C" fn fail(message: Str) {
    let message = message.as_str().to_owned();
    in_call(|call| call.notes().failure = Some(message));
}

extern "C" fn panic(message: Str) {
    let message = message.as_str();
    if in_call(|call| call.notes().panic = Some(message.to_owned())).is_none() {
        log::error!("a plugin panicked outside any pass: {message}");
    }
}
