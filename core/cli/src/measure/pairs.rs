//! Taking samples in pairs, and showing how many are left.

use crate::failure::Failure;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Each goes first in every other pair, so that neither always meets what the other has left in the caches.
pub fn in_turn<A, B>(
    pair: usize,
    first: impl Fn() -> Result<A, Failure>,
    second: impl Fn() -> Result<B, Failure>,
) -> Result<(A, B), Failure> {
    if pair.is_multiple_of(2) { Ok((first()?, second()?)) } else { second().and_then(|early| Ok((first()?, early))) }
}

/// It shows only on a terminal, and has no thread that could disturb a sample.
pub fn progress(label: &str, steps: usize) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{bar:30} {pos}/{len} {eta:>4} {wide_msg}").expect("the template is well formed");
    let bar = ProgressBar::new(steps as u64)
        .with_style(style)
        .with_message(label.to_owned())
        .with_finish(ProgressFinish::AndClear);
    bar.tick();
    bar
}
