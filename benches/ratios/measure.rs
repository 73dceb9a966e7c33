//! Runs two commands side by side.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Instant;

/// One run of a command.
pub struct Sample {
    pub seconds: f64,
    /// Its standard error.
    pub said: String,
}

/// A command, from words with spaces between.
pub fn command(words: &str) -> Command {
    let mut words = words.split_whitespace();
    let mut command = Command::new(words.next().expect("a command has a program"));
    command.args(words).stdout(Stdio::null()).stderr(Stdio::piped());
    command
}

pub fn run(words: &str) -> Sample {
    let (start, mut said) = (Instant::now(), String::new());
    let mut child = command(words).spawn().unwrap_or_else(|error| panic!("{words}: {error}"));
    child.stderr.take().expect("it is piped").read_to_string(&mut said).expect("it says text");
    assert!(child.wait().expect("it ends").success(), "{words}: {said}");
    Sample { seconds: start.elapsed().as_secs_f64(), said }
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
