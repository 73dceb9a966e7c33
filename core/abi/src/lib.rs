//! The binary contract between mirplug and its plugins. Write passes against `mirplug-sdk`.
//!
//! Everything here is `#[repr(C)]` and frozen. A table never changes: a new ability is a new
//! table, found through [`Host::query`]. Records that are reached through an [`Array`] may grow
//! at their end, because the array carries its stride.

// This crate is the boundary: it turns published pointers back into references.
#![allow(unsafe_code)]

#[macro_use]
mod macros;

mod array;
mod constants;
mod edges;
mod frame;
mod function;
mod generic;
mod handle;
mod idioms;
mod labels;
#[doc(hidden)]
pub mod layout;
mod llvm_ir;
mod machine;
mod memory;
mod module;
mod notes;
mod opcode;
mod operand;
mod operation;
mod plugin;
mod questions;
mod rules;
mod tables;
mod target;
mod types;
mod unwind;

pub use array::{Array, Str};
pub use constants::*;
pub use edges::*;
pub use frame::*;
pub use function::*;
pub use generic::*;
pub use handle::*;
pub use idioms::*;
pub use labels::*;
pub use llvm_ir::*;
pub use machine::*;
pub use memory::*;
pub use module::*;
pub use notes::*;
pub use opcode::Opcode;
pub use operand::*;
pub use operation::*;
pub use plugin::*;
pub use questions::*;
pub use rules::*;
pub use tables::*;
pub use target::*;
pub use types::*;
pub use unwind::*;

/// This contract as a header for C and C++, with inline helpers.
pub const C_HEADER: &str = include_str!("../include/mirplug.h");
