//! The verifier. It stops at the first fault, in layout order.

mod blocks;
mod generic;
mod operands;
mod sizes;
mod ssa;

use crate::{Function, Operations};
use mirplug_abi::{Block, Inst, Namespace, Opcode, Properties};

/// Something that is wrong with a function.
#[derive(Clone, Debug)]
pub struct Fault {
    /// The block that it is in.
    pub block: Block,
    /// The instruction that it is in, unless it is about the whole block.
    pub inst: Option<Inst>,
    /// What is wrong, in the user's own register names.
    pub message: String,
}

type Check = Result<(), String>;

/// Fails the surrounding check, with a formatted message, unless the condition holds.
macro_rules! require {
    ($holds:expr, $($message:tt)*) => {
        if !$holds {
            return $crate::verify::fail(format_args!($($message)*));
        }
    };
}
use require;

#[cold]
#[inline(never)]
fn fail<T>(message: std::fmt::Arguments) -> Result<T, String> {
    Err(message.to_string())
}

/// Checks operands against the description, SSA form, generic types and block references.
///
/// A function whose header says that it failed selection or fails verification is taken at its word.
///
/// # Errors
/// The first fault.
pub fn verify(function: &Function, operations: &Operations) -> Result<(), Fault> {
    if ["failsVerification", "failedISel"].iter().any(|key| function.header().flag(key) == Some(true)) {
        return Ok(());
    }
    let mut values = ssa::Values::new(function);
    let mut shape = blocks::Shape::new(function);
    for block in function.blocks() {
        shape.enter(block).map_err(|message| Fault { block, inst: None, message })?;
        for inst in function.insts(block) {
            let info = function.opcode_info(inst);
            let mut check = || {
                operands::check(function, inst, info)?;
                shape.check(inst, info)?;
                values.check(inst)?;
                if info.properties.has(Properties::GENERIC) {
                    generic::check(function, operations, inst, info)?;
                }
                if function.inst(inst).opcode.0 < Opcode::FIRST_TARGET { sizes::check(function, inst) } else { Ok(()) }
            };
            check().map_err(|message| Fault { block, inst: Some(inst), message })?;
        }
    }
    Ok(())
}

fn opcode_name(function: &Function, inst: Inst) -> &str {
    function.name_of(Namespace::OPCODE, function.inst(inst).opcode.0)
}

fn block_name(function: &Function, block: Block) -> String {
    format!("bb.{}", function.block(block).number)
}
