//! Runs a build's steps on every core, and shows how far it is.

use crate::Error;
use indicatif::{ProgressBar, ProgressStyle};
use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use std::{panic, thread};

/// Each compiler needs about half a gigabyte, and `make -j` may be running others.
const MOST_JOBS: usize = 8;

/// Writes a line to standard error. Unlike `eprintln!`, this does not panic if that is closed.
pub(crate) fn say(text: &str) {
    _ = io::stderr().write_all(format!("mirplug: {text}\n").as_bytes());
}

/// Does `work` on each name, and gives the results in order. After an error no more are started.
pub(crate) fn for_each<T: Send>(
    verb: &str,
    names: &[&str],
    work: impl Fn(&str) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let style = ProgressStyle::with_template("  {spinner} [{bar:24}] {pos}/{len} {elapsed} {msg}");
    let bar =
        ProgressBar::new(names.len() as u64).with_style(style.expect("the template is valid").progress_chars("=> "));
    bar.enable_steady_tick(Duration::from_millis(120));
    let next = AtomicUsize::new(0);
    let step = || {
        let index = next.fetch_add(1, Relaxed);
        let name = names.get(index)?;
        if bar.is_hidden() {
            say(&format!("  [{}/{}] {verb} {name}", index + 1, names.len()));
        }
        bar.set_message(format!("{verb} {name}"));
        let result = work(name).inspect_err(|_| next.store(names.len(), Relaxed));
        bar.inc(1);
        Some((index, result))
    };
    let jobs = thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_JOBS));
    let mut results: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(|| std::iter::from_fn(step).collect::<Vec<_>>())).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap_or_else(|why| panic::resume_unwind(why))).collect()
    });
    bar.finish_and_clear();
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
