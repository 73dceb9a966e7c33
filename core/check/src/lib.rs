//! Tells whether two versions of a function mean the same. It shares no folding or legality code with any pass.
//!
//! Generic code is run by an interpreter. A CPU's code is compared by terms, and run on the machine where those part.
//! Other selected code is compared by terms alone. Whatever a model leaves out makes a difference in it unknown. Each
//! module states its model, and `docs/checking.md` their limits.
//!
//! This crate is internal to mirplug, and may change in any release. `mirplug-sdk` and `mirplug-host` are the API.

#![forbid(unsafe_code)]

mod cpu;
mod interpreter;
mod sameness;
mod symbolic;

pub use cpu::Machine;

use mirplug_abi::Stage;
use mirplug_ir::{Function, Globals, Operations};

/// What is known of a change to a function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Proved to mean the same.
    Equivalent,
    /// No difference showed in this many runs.
    Tested(u32),
    /// There is a counterexample, or a mismatch in something that is modelled.
    Different(String),
    /// Neither could be shown, for this reason.
    Unknown(String),
}

/// What a comparison needs besides the functions.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The table of operations.
    pub operations: &'a Operations,
    /// How many inputs to try.
    pub runs: u32,
    /// Chooses those inputs.
    pub seed: u64,
    /// What runs instructions of a CPU.
    pub machine: &'a Machine,
    /// The globals that passes have added. What the second function does with them is no difference.
    pub own_globals: &'a Globals,
}

/// Whether `after` may stand for `before`. It may be more defined, but never less.
pub fn compare(before: &Function, after: &Function, context: &Context) -> Verdict {
    let both = before.stage() & after.stage();
    // Generic code with no registers passes for allocated code too.
    let is_generic = before.is_ssa() && after.is_ssa() && !both.has(Stage::SSA);
    if let Some(reason) = sameness::surroundings_differ(before, after) {
        let found = is_generic.then(|| interpreter::difference_in_surroundings(before, after, context));
        found.flatten().map_or(Verdict::Unknown(reason), Verdict::Different)
    } else if sameness::is_unchanged(before, after) {
        Verdict::Equivalent
    } else if is_generic {
        interpreter::compare(before, after, context)
    } else if let Some(verdict) = cpu::compare(before, after, context) {
        verdict
    } else if !before.is_ssa() || !after.is_ssa() || both.has(Stage::POST_RA) {
        Verdict::Unknown("on this target and at this stage, code that is out of SSA form is not modelled".into())
    } else if before.target().is_described() {
        symbolic::compare(before, after)
    } else {
        Verdict::Unknown("the target has no description".into())
    }
}
