//! Tells whether two versions of a function mean the same. It shares no folding or legality code with any pass.
//!
//! Selected SSA code is compared symbolically, and generic code by running it. `docs/checking.md` states both
//! models and their limits.
//!
//! This crate is internal to mirplug, and may change in any release. `mirplug-sdk` and `mirplug-host` are the API.

#![forbid(unsafe_code)]

mod cpu;
mod interpreter;
mod symbolic;

pub use cpu::Machine;

use mirplug_abi::{Stage, Type};
use mirplug_ir::llvm_ir::IrType;
use mirplug_ir::{Function, Globals, Operations};
use mirplug_text::{ll, mir};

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
    /// How many inputs to try on generic code.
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
    let is_selected = both.has(Stage::SSA | Stage::PRE_RA | Stage::POST_RA);
    if is_unchanged(before, after) {
        Verdict::Equivalent
    } else if let Some(verdict) = is_selected.then(|| cpu::compare(before, after, context)).flatten() {
        verdict
    } else if !before.is_ssa() || !after.is_ssa() || both.has(Stage::POST_RA) {
        Verdict::Unknown("code after register allocation, or out of SSA form, is not modelled".into())
    } else if !both.has(Stage::SSA) && before.objects().constants != after.objects().constants {
        Verdict::Unknown("the constant pools differ, and generic code is run without them".into())
    } else if !both.has(Stage::SSA) {
        interpreter::compare(before, after, context)
    } else if before.target().is_described() {
        symbolic::compare(before, after)
    } else {
        Verdict::Unknown("the target has no description".into())
    }
}

fn is_unchanged(before: &Function, after: &Function) -> bool {
    // MIR prints a float as a scalar of its size, and an opaque type as a number that only its function knows.
    fn types(f: &Function) -> impl Iterator<Item = (Type, Option<String>)> {
        let all = f.all_insts().flat_map(|inst| f.operands(inst)).map(|&operand| f.type_of(operand));
        all.map(|ty| (ty, ty.is_opaque().then(|| ll::spell_type(f.types(), IrType::Leaf(ty)))))
    }
    mir::print_body(before) == mir::print_body(after)
        && before.objects() == after.objects()
        && types(before).eq(types(after))
}
