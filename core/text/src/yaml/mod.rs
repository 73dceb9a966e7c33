//! The YAML around MIR bodies.
//!
//! This is LLVM's dialect, which a YAML library refuses: llc writes block lists inside braces.

mod read;
mod scalar;
mod write;

pub(crate) use read::Parser;
pub(crate) use write::Emitter;
