//! Runs two commands side by side.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Instant;
use wait4::Wait4;

/// One run of a command.
pub struct Sample {
    pub seconds: f64,
    pub peak_bytes: f64,
    pub printed: String,
}

/// Runs a command, given as words with spaces between.
pub fn run(command: &str) -> Sample {
    // Replacing a large file makes the file system flush it, which would be timed too.
    command.split_whitespace().filter(|word| word.starts_with("out.")).for_each(|old| _ = std::fs::remove_file(old));
    let (mut words, mut printed, start) = (command.split_whitespace(), String::new(), Instant::now());
    let child = Command::new(words.next().expect("a command has a program")).args(words).stdout(Stdio::piped()).spawn();
    let mut child = child.unwrap_or_else(|error| panic!("{command}: {error}"));
    child.stdout.take().expect("it is piped").read_to_string(&mut printed).expect("it prints text");
    let usage = child.wait4().expect("it ends");
    assert!(usage.status.success(), "{command} failed");
    Sample { seconds: start.elapsed().as_secs_f64(), peak_bytes: usage.rusage.maxrss as f64, printed }
}

/// The median of each side, and of their ratios.
pub struct Comparison {
    pub first: f64,
    pub second: f64,
    pub ratio: f64,
}

/// Takes pairs back to back, after one to warm up. Each side goes first in every other pair.
pub fn compare(pairs: usize, first: impl Fn() -> f64, second: impl Fn() -> f64) -> Comparison {
    let pair = |index: usize| {
        if index.is_multiple_of(2) {
            (first(), second())
        } else {
            let early = second();
            (first(), early)
        }
    };
    pair(0);
    let pairs: Vec<(f64, f64)> = (0..pairs).map(pair).collect();
    let median = |of: fn(&(f64, f64)) -> f64| {
        let mut values: Vec<f64> = pairs.iter().map(of).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    Comparison { first: median(|pair| pair.0), second: median(|pair| pair.1), ratio: median(|pair| pair.0 / pair.1) }
}
