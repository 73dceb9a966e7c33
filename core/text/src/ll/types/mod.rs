//! Types, as LLVM IR spells them.

mod read;
mod write;

pub(super) use read::{TypeReader, starts_type, take_usual_type, usual_type};
pub use write::spell_type;
pub(super) use write::{put_leaf, put_type};
