//! LLVM IR as text. Function bodies become generic MIR; everything around them passes through.

mod addresses;
mod attributes;
mod braces;
mod constructs;
mod declarations;
mod entities;
mod file;
mod flags;
mod initializers;
mod lexer;
mod outline;
mod read;
mod references;
mod symbols;
mod template;
mod types;
mod write;

pub use addresses::{constant_address, element_offset};
pub use attributes::{read_function_attributes, spell_function_attributes};
pub(crate) use constructs::display_operand;
pub use constructs::operand_text;
pub(crate) use declarations::ModuleHeader;
pub use entities::{Entity, EntityKind, Mention, attachments, entities, symbols};
pub use file::File;
pub use initializers::{Field, FieldValue};
pub use read::{intrinsic_base_name, read_function};
pub use references::{Resolver, global_key, node_integers, split_attachments};
pub use symbols::{Symbol, SymbolKind, Variable, symbol};
pub use types::spell_type;
pub use write::write_body;

/// The `declare` line of each intrinsic that has been called, by name.
pub type Declarations = std::collections::BTreeMap<String, String>;

/// `cmpxchg weak`, as a memory operand's target flag.
const WEAK: &str = "\"weak\"";

/// Gives up on a function that is sound but has no generic MIR.
fn unsupported<T>(at: usize, construct: &str) -> crate::Result<T> {
    Err(crate::Diagnostic::warning(at, construct).into())
}
