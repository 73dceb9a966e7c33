//! Writes a function as llc would, from the IR.

mod body;
mod header;
mod operand;
mod repairs;

use crate::Diagnostic;
use crate::output::Echoes;
use mirplug_abi::{Inst, Operand};
use mirplug_ir::Function;

struct Writer<'a> {
    f: &'a Function,
    out: &'a mut Vec<u8>,
    /// Told of what had to be left out for llc to read the result.
    warnings: &'a mut Vec<Diagnostic>,
    /// The implicit registers that instructions have ended in, where those are just what their opcodes declare.
    tails: Echoes<&'a [Operand]>,
}

/// Appends a function's document, from `---` to `...`.
pub fn write_function(function: &Function, out: &mut Vec<u8>, warnings: &mut Vec<Diagnostic>) {
    Writer { f: function, out, warnings, tails: Echoes::default() }.document();
}

/// A function's blocks and instructions.
pub fn print_body(function: &Function) -> String {
    print(function, |writer| writer.body())
}

/// One instruction, with no line end.
pub fn print_inst(function: &Function, inst: Inst) -> String {
    print(function, |writer| writer.instruction(inst))
}

fn print(function: &Function, write: impl FnOnce(&mut Writer)) -> String {
    let mut out = Vec::new();
    write(&mut Writer { f: function, out: &mut out, warnings: &mut Vec::new(), tails: Echoes::default() });
    String::from_utf8_lossy(&out).into_owned()
}
