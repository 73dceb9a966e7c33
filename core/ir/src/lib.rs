//! Owns a machine function: its storage, edits, edit journal, analyses and verifier.
//!
//! Readers fill a [`Function`] through [`Loader`]. After that every change is an edit, which is
//! checked and journaled, so that it can be rolled back.
//!
//! This crate is internal to mirplug, and may change in any release. `mirplug-sdk` and `mirplug-host` are the API.

#![forbid(unsafe_code)]

mod blocks;
mod constants;
mod dialect;
mod dominators;
mod edit;
mod flow;
mod frame;
mod function;
mod globals;
mod header;
mod inline_asm;
mod journal;
mod links;
mod liveness;
pub mod llvm_ir;
mod loader;
mod names;
mod operations;
mod placement;
mod shed;
mod spare;
mod verify;

pub use constants::{MAX_DIGITS, float};
pub use dialect::Dialect;
pub use edit::{EditError, NewInst, refuse};
pub use flow::Flow;
pub use frame::*;
pub use function::*;
pub use globals::{Global, Globals, Piece};
pub use header::*;
pub use inline_asm::AsmFlag;
pub use journal::{Checkpoint, Edit};
pub use loader::Loader;
pub use names::{FIRST_IN_SERIES, SERIES_SPAN};
pub use operations::{FAST_MATH, Facts, Family, Operations, Row, Signature, Syntax};
pub use verify::{Fault, verify, verify_edits, verify_edits_of_unverified, verify_input, waived_fault};
