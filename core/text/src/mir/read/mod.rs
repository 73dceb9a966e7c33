//! Reads one function of a `.mir` file.

mod blocks;
mod fields;
mod header;
mod inst;
mod memory;
mod names;
mod objects;
mod operand;
mod patterns;
mod pool;
mod registers;
mod repeats;
mod types;

pub use header::read_gpu_info;

use super::{File, schema};
use crate::diagnostic::fail;
use crate::scanner::Scanner;
use crate::yaml::Parser;
use crate::{Diagnostic, Result};
use hashbrown::HashMap;
use mirplug_abi::{Block, MemoryAccess, Name, Operand, VReg};
use mirplug_ir::{Function, Loader, Node, Value};
use mirplug_target::Subtarget;

/// Reads functions. Keep one for each thread: it remembers the names that it has looked up.
#[derive(Default)]
pub struct Reader {
    known: names::Known,
    mappings: repeats::Mappings,
    /// The operands and memory operands of the instruction being read.
    operands: Vec<Operand>,
    accesses: Vec<MemoryAccess>,
    /// Indexed by register number, for the numbers that are small beside the function's text.
    dense_vregs: Vec<VReg>,
    /// By name, or by number where the name is `NONE`.
    sparse_vregs: HashMap<(Name, u32), VReg>,
    blocks: HashMap<u32, Block>,
    /// Each `preferred-register`, which may name a register that only the body has.
    hints: Vec<(VReg, Node)>,
    takes_any_name: bool,
}

/// The state of reading one function.
struct FunctionReader<'a> {
    s: Scanner<'a>,
    f: Loader,
    reader: &'a mut Reader,
    dense_limit: usize,
}

/// A generous guess, so that arrays seldom grow.
const BYTES_PER_INST: usize = 48;
const BYTES_PER_REGISTER: usize = 128;

impl Reader {
    /// Reads function number `index` of `file`.
    ///
    /// # Errors
    /// The first mistake in the function's text. What only the verifier can tell is left to it.
    pub fn read(&mut self, file: &File, index: usize, warnings: &mut Vec<Diagnostic>) -> Result<Function> {
        self.read_with(false, file, index, warnings)
    }

    /// The same, but a name or a CPU that the description lacks is no mistake. The result is fit only to be written.
    pub fn read_leniently(&mut self, file: &File, index: usize, warnings: &mut Vec<Diagnostic>) -> Result<Function> {
        self.read_with(true, file, index, warnings)
    }

    fn read_with(
        &mut self,
        is_lenient: bool,
        file: &File,
        index: usize,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Function> {
        let document = file.function_text(index);
        let mut body = 0..0;
        let mut declared = registers::Declared::with_capacity(document.rest().len() / BYTES_PER_REGISTER);
        let header = Parser::new(document).document(|parser, key, column| {
            let start = parser.s.at;
            if key == "registers" {
                return registers::read_as_printed(parser, &mut declared, warnings);
            } else if key == "body" {
                parser.skip_to_content();
                parser.skip_tag();
                if parser.s.peek() == b'|' {
                    body = parser.block_lines(column);
                    return Ok(Some(Value::Modelled));
                }
                parser.s.at = start;
            }
            if column == 0 { self.mappings.read(parser, key) } else { Ok(None) }
        })?;
        schema::check(&header, schema::FUNCTION, warnings)?;
        let Some((name, name_at)) = header.get("name").and_then(|node| Some((node.text()?, node.at as usize))) else {
            return fail(document.at, "this function has no `name`");
        };
        let target = file.subtarget(name, name_at, is_lenient)?;
        self.takes_any_name = is_lenient || !target.is_described();
        warn_about(target, warnings);
        self.start_function(target, file.is_newer(target));

        let mut function = FunctionReader {
            f: Loader::new(name, target, body.len() / BYTES_PER_INST),
            s: Scanner::new(document.text, body),
            reader: self,
            dense_limit: document.rest().len(),
        };
        file.targets.describe(&mut function.f);
        function.declare_registers(&header, declared, warnings)?;
        match header.get("body").and_then(|node| Some((node.text()?, node.at as usize))) {
            Some((quoted, at)) => {
                let mut within = FunctionReader { s: Scanner::new(quoted, 0..quoted.len()), ..function };
                within.body().map_err(|error| Diagnostic { at: Some(at), ..*error })?;
                within.f.set_all_origins(at as u32);
                function = FunctionReader { s: document, f: within.f, reader: self, dense_limit: 0 };
            }
            None => function.body()?,
        }
        let (header, objects) = function.resolve_header(header)?;
        Ok(function.f.finish(header, objects))
    }

    fn start_function(&mut self, target: &'static Subtarget, is_newer: bool) {
        self.known.switch_to(target, is_newer);
        self.dense_vregs.clear();
        self.sparse_vregs.clear();
        self.blocks.clear();
        self.hints.clear();
    }
}

fn warn_about(target: &Subtarget, warnings: &mut Vec<Diagnostic>) {
    let arch = target.arch.as_str();
    if !target.is_described() && !arch.is_empty() {
        let message = format!("there is no description of {arch}, so its instructions count as having unknown effects");
        warnings.push(Diagnostic::warning(None, message));
    }
    for feature in target.unknown_features() {
        warnings.push(Diagnostic::warning(None, format!("{arch} has no feature `{feature}`, so it is ignored")));
    }
}
