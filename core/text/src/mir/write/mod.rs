//! Writes a function as llc would, from the IR.

mod body;
mod header;
mod nodes;
mod objects;
mod operand;
mod patterns;
mod repairs;

use crate::Diagnostic;
use mirplug_abi::Inst;
use mirplug_ir::Function;

struct Writer<'a> {
    f: &'a Function,
    out: &'a mut Vec<u8>,
    /// Told of what had to be left out for llc to read the result.
    warnings: &'a mut Vec<Diagnostic>,
}

/// Appends a function's document, from `---` to `...`.
pub fn write_function(function: &Function, out: &mut Vec<u8>, warnings: &mut Vec<Diagnostic>) {
    Writer { f: function, out, warnings }.document();
}

/// A function's blocks and instructions.
pub fn print_body(function: &Function) -> String {
    print(function, |writer| writer.body())
}

/// One instruction, with no line end.
pub fn print_inst(function: &Function, inst: Inst) -> String {
    print(function, |writer| {
        writer.operation(inst);
        writer.ending(inst);
    })
}

fn print(function: &Function, write: impl FnOnce(&mut Writer)) -> String {
    let mut out = Vec::new();
    write(&mut Writer { f: function, out: &mut out, warnings: &mut Vec::new() });
    String::from_utf8_lossy(&out).into_owned()
}
