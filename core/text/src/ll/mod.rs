//! LLVM IR as text. Function bodies become generic MIR; everything around them passes through.

mod braces;
mod file;
mod outline;
mod read;
pub(crate) mod template;
mod write;

pub use file::File;
pub use read::read_function;
pub use write::{Declarations, write_body};

/// Separates the parts of an intrinsic call's note: what precedes `call`, the result's attributes, the callee,
/// each argument's attributes, and what follows the arguments.
const NOTE_SEPARATOR: char = '\x05';

/// `cmpxchg weak`, as a memory operand's target flag.
const WEAK: &str = "\"weak\"";
