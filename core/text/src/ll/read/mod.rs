//! Reads one function of a `.ll` file into generic MIR.

mod attachments;
mod calls;
mod constructs;
mod control;
mod inst;
mod intrinsics;
mod invokes;
mod labels;
mod memory;
mod types;
mod values;

pub use intrinsics::base_name as intrinsic_base_name;

use super::lexer::Lexer;
use super::{File, unsupported};
use crate::diagnostic::fail;
use crate::scanner::{Scanner, WORD, unquote};
use crate::{Diagnostic, Result, Severity};
use hashbrown::HashMap;
use labels::LabelMap;
use mirplug_abi::{
    AttributePlace, Block, BlockFlags, Inst, InstFlags, MemoryAccess, Name, Opcode, Operand, Properties, VReg,
};
use mirplug_ir::llvm_ir::{Construct, DataLayout, Label};
use mirplug_ir::{Function, Loader, NewInst, Operations};
use mirplug_target::{Subtarget, did_you_mean};

const BYTES_PER_INST: usize = 40;
/// Few functions number more values than one for every so many bytes.
const BYTES_PER_NUMBER: usize = 24;
/// It leaves numbers for the constants, and for what passes make.
const MAX_NUMBER: u32 = u32::MAX / 2 - 1;
const USUAL_CONSTANTS: usize = 100;

struct FunctionReader<'a> {
    data_layout: &'a DataLayout,
    operations: &'a Operations,
    lex: Lexer<'a>,
    f: Loader,
    locals: LabelMap<values::Local>,
    blocks: LabelMap<Block>,
    /// How many values have been read and not yet defined.
    awaited: usize,
    /// For each block, the offset of the last phi that had an entry for it.
    last_phis: Vec<usize>,
    constants: HashMap<values::Spelling<'a>, VReg>,
    last_constant: Inst,
    deferred: Vec<invokes::Deferred>,
    /// The number of the next value or block that has no label.
    next_number: u32,
    block: Block,
    // The instruction being read:
    origin: usize,
    result_label: Option<Label>,
    flags: InstFlags,
    results: Vec<Operand>,
    inputs: Vec<Operand>,
}

/// Reads function number `index` of `file`. If generic MIR cannot hold it, there is a warning and no function.
///
/// # Errors
/// The first mistake in the function's text.
pub fn read_function(
    file: &File,
    index: usize,
    operations: &Operations,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Option<Function>> {
    let definition = file.definitions[index];
    let mut s = Scanner::new(file.text, definition.name + 1..definition.end);
    let name = unquote(s.ir_symbol()?);
    let (signature, attributes) = file.header.declaration(&name).unwrap_or_default();
    let target = Subtarget::get(&file.header.spec_with(&attributes, &file.flags))
        .or_else(|error| fail(definition.name, error.to_string()))?;
    let module = file.header.module(target);
    let insts = (definition.end - definition.body) / BYTES_PER_INST;
    let numbers = (definition.end - definition.name) / BYTES_PER_NUMBER;
    let mut reader = FunctionReader {
        data_layout: &module.data_layout,
        operations,
        lex: Lexer::new(s),
        f: Loader::new(&name, target, insts),
        locals: LabelMap::new(numbers),
        blocks: LabelMap::new(numbers),
        awaited: 0,
        last_phis: Vec::new(),
        constants: HashMap::with_capacity(insts.min(USUAL_CONSTANTS)),
        last_constant: Inst::NONE,
        next_number: 0,
        block: Block::NONE,
        origin: definition.name,
        result_label: None,
        flags: InstFlags::NONE,
        results: Vec::with_capacity(16),
        inputs: Vec::with_capacity(16),
        deferred: Vec::new(),
    };
    reader.f.set_module(module.clone());
    reader.f.set_declaration(signature, attributes);
    reader.f.start_llvm_ir();
    let plain = file.block_addresses.get(&name).map_or(Ok(()), |&at| unsupported(at, "a block whose address is taken"));
    match plain.and_then(|()| reader.parameters()).and_then(|()| reader.body(definition.body)) {
        Err(problem) if problem.severity == Severity::Warning => {
            let message = format!("function `{name}` is passed through untouched, because it has {}", problem.message);
            warnings.push(Diagnostic { message, ..*problem });
            Ok(None)
        }
        result => result.map(|()| Some(reader.finish(&name, definition.name))),
    }
}

impl FunctionReader<'_> {
    /// Leaves the parameters in `results`, and in `inputs` a construct for each.
    fn parameters(&mut self) -> Result {
        // They stay in the text before the body, which passes through.
        let mut attributes = Vec::new();
        self.lex.expect(b'(')?;
        while !self.lex.eat(b')') {
            if !self.lex.eat_word("...") {
                let ty = self.value_type()?;
                self.leading_attributes(AttributePlace::RESULT, &mut attributes)?;
                attributes.clear();
                let label = if self.lex.s.eat(b'%') { self.label()? } else { Label::Number(self.next_number) };
                self.inputs.push(self.f.new_construct(Construct::Parameter { ty, label }, Default::default()));
                self.result_label = Some(label);
                self.define_value(ty)?;
            }
            if self.lex.peek() != b')' {
                self.lex.expect(b',')?;
            }
        }
        Ok(())
    }

    fn body(&mut self, start: usize) -> Result {
        self.lex = Lexer::new(Scanner { at: start, ..self.lex.s });
        if self.lex.s.is_done() {
            return fail(start, "a function needs at least one block");
        }
        while !self.lex.s.is_done() {
            self.start_block()?;
            loop {
                self.instruction()?;
                let last = self.f.block(self.block).last.get();
                if last.is_some_and(|last| self.f.opcode_info(last).properties.has(Properties::TERMINATOR)) {
                    break;
                }
            }
        }
        if self.awaited == 0 && self.f.blocks().count() == self.f.block_count() {
            return Ok(());
        }
        let undefined = self.locals.iter().filter_map(|(label, local)| Some((local.awaited_at? as usize, label)));
        let unplaced = self.blocks.iter().filter(|&(_, block)| !self.f.contains_block(block));
        let unplaced = unplaced.map(|(label, block)| (self.f.block_detail(block).origin as usize, label));
        match undefined.chain(unplaced).min_by_key(|(at, _)| *at) {
            Some((at, label)) => {
                fail(at, format!("{} is used but never defined{}", self.spell(label), self.similar_label(label)))
            }
            None => Ok(()),
        }
    }

    /// A hint at the defined value or block whose name is nearest.
    fn similar_label(&self, label: Label) -> String {
        let values = self.locals.iter().filter(|(_, local)| local.awaited_at.is_none()).map(|(label, _)| label);
        let blocks = self.blocks.iter().filter(|&(_, block)| self.f.contains_block(block)).map(|(label, _)| label);
        let is_name = |label: &Label| matches!(label, Label::Name(_));
        let mut names: Vec<String> = values.chain(blocks).filter(is_name).map(|label| self.spell(label)).collect();
        names.sort_unstable();
        did_you_mean(&self.spell(label), names.iter().map(String::as_str).filter(|_| is_name(&label)))
    }

    fn start_block(&mut self) -> Result {
        let at = self.lex.at();
        let mut ahead = self.lex.s;
        let has_label =
            (ahead.peek() == b'"' || WORD.has(ahead.peek())) && ahead.ir_symbol().is_ok() && ahead.peek() == b':';
        let label = match has_label {
            true if ahead.since(at).bytes().all(|byte| byte.is_ascii_digit()) => self.label()?,
            true => self.name()?,
            false => Label::Number(self.next_number),
        };
        self.lex.eat(b':');
        self.note_number(label, at)?;
        self.block = self.block_for(label, at);
        if self.f.contains_block(self.block) {
            return fail(at, format!("{} is defined twice", self.spell(label)));
        }
        self.f.place_block(self.block, BlockFlags::NONE);
        if self.last_constant == Inst::NONE {
            self.last_constant = self.emit(Opcode::G_ARGUMENTS, &[], Name::NONE);
        }
        Ok(())
    }

    fn block_for(&mut self, label: Label, at: usize) -> Block {
        if let Some(&mut block) = self.blocks.get_mut(label) {
            return block;
        }
        let block = self.f.add_block(self.f.block_count() as u32);
        let detail = self.f.block_detail_mut(block);
        detail.origin = at as u32;
        detail.name = if let Label::Name(name) = label { name } else { Name::NONE };
        self.blocks.insert(label, block);
        self.last_phis.push(0);
        block
    }

    #[inline(always)]
    fn note_number(&mut self, label: Label, at: usize) -> Result {
        match label {
            Label::Number(number) if number > MAX_NUMBER => {
                return fail(at, format!("a value's number is at most {MAX_NUMBER}"));
            }
            Label::Number(number) if number < self.next_number => {
                return fail(
                    at,
                    format!("expected a number from {} on; numbers must rise through a function", self.next_number),
                );
            }
            Label::Number(number) => self.next_number = number + 1,
            Label::Name(_) => {}
        }
        Ok(())
    }

    fn spell(&self, label: Label) -> String {
        match label {
            Label::Number(number) => format!("%{number}"),
            Label::Name(name) => format!("%{}", self.f.text(name)),
        }
    }

    /// Appends an instruction with the results, inputs and flags gathered so far, and clears the first two.
    fn emit(&mut self, opcode: Opcode, accesses: &[MemoryAccess], debug_location: Name) -> Inst {
        self.inputs.iter().for_each(|&input| self.results.push(input));
        self.inputs.clear();
        let new = NewInst { opcode, flags: self.flags, operands: &self.results, accesses, debug_location };
        let inst = self.f.append(self.block, &new, self.origin as u32);
        self.results.clear();
        inst
    }

    fn finish(mut self, name: &str, at: usize) -> Function {
        self.f.number_temporaries();
        self.define_deferred_results();
        for block in (0..self.f.block_count() as u32).map(Block) {
            // A block ends in one terminator, or in a pair of branches.
            let last = self.f.block(block).last;
            let terminators = [self.f.inst(last).prev, last].into_iter().filter_map(Inst::get);
            let successors = self.f.successors_named_by(block, terminators);
            let detail = self.f.block_detail_mut(block);
            (detail.successors, detail.successors_known) = (successors, true);
        }
        self.f.finish_llvm_ir(at as u32, WORD.spells(name))
    }
}
