//! `--serve`, which a criterion benchmark drives.

use super::sample::Subject;
use crate::failure::{Failure, print};

/// Says how many instructions there are, and then answers each number of iterations with their nanoseconds.
pub fn run(subject: Subject, phase: &str) -> Result<(), Failure> {
    print(&format!("{}\n", subject.once()?.instructions_in))?;
    for line in std::io::stdin().lines() {
        let line = line.map_err(|error| Failure::io("read a request", &error))?;
        let iterations: u32 =
            line.trim().parse().map_err(|_| Failure::message(format_args!("`{line}` is no number of iterations")))?;
        let mean = subject.sample(iterations)?.seconds.phase(phase);
        print(&format!("{:.0}\n", mean * f64::from(iterations) * 1e9))?;
    }
    Ok(())
}
