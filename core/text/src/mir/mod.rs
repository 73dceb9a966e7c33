//! LLVM's `.mir` format.

mod file;
mod module;
mod read;
mod schema;
mod write;

use mirplug_abi::{Inst, Properties};
use mirplug_ir::Function;

pub use file::File;
pub use module::{ir_document, stand_in_module};
pub use read::{Reader, read_gpu_info};
pub use write::{print_body, print_inst, write_function};

/// The header lists that name a call by its position in its block.
const CALL_LISTS: [&str; 2] = ["callSites", "calledGlobals"];

/// Whether those lists may name an instruction.
fn may_call(f: &Function, inst: Inst) -> bool {
    f.opcode_info(inst).properties.has(Properties::CALL | Properties::UNDESCRIBED)
}

/// The lanes of a live-in register that is live as a whole.
const ALL_LANES: u64 = u64::MAX;
