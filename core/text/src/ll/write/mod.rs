//! Writes a function's generic MIR as a body of LLVM IR.

mod constructs;
mod inlined;
mod inst;
mod intrinsics;
mod labels;
mod snippet;
mod types;
mod values;
mod vectors;

use super::Declarations;
use super::template::Template;
use crate::output::Output;
use crate::{Diagnostic, Result};
use hashbrown::HashMap;
use labels::Labels;
use mirplug_abi::{Block, Inst};
use mirplug_ir::{Function, Operations};
use std::ops::Range;
use types::TypeSpellings;

struct Writer<'a> {
    f: &'a Function,
    operations: &'a Operations,
    out: Vec<u8>,
    declarations: &'a mut Declarations,
    labels: Labels,
    /// How many values the writer has had to make up.
    helpers: u32,
    /// The number of the helper that each instruction with an aggregate result has.
    aggregates: HashMap<Inst, u32>,
    /// Room for the next construct.
    template: Template,
    types: TypeSpellings,
    /// A call, and where its intrinsic's name is in `out`. The pieces of a vector operation all call the same one.
    last_declared: Option<(Inst, Range<usize>)>,
    /// How many edges lead from a switch to a block, for each switch that a phi has named.
    switch_edges: HashMap<(Block, Block), usize>,
}

/// Appends what stands between a function's braces, and adds the intrinsics that passes have brought in.
///
/// # Errors
/// If a pass has made an instruction that LLVM IR has no form for.
pub fn write_body(
    function: &Function,
    operations: &Operations,
    out: &mut Vec<u8>,
    declarations: &mut Declarations,
) -> Result {
    let mut writer = Writer {
        f: function,
        operations,
        out: std::mem::take(out),
        declarations,
        labels: Labels::new(function),
        helpers: 0,
        last_declared: None,
        aggregates: HashMap::new(),
        template: Template::default(),
        types: TypeSpellings::borrow(),
        switch_edges: HashMap::new(),
    };
    writer.out.push(b'\n');
    let result = function.blocks().enumerate().try_for_each(|(index, block)| writer.block(block, index == 0));
    *out = writer.out;
    writer.types.give_back();
    result
}

impl Writer<'_> {
    fn block(&mut self, block: Block, is_entry: bool) -> Result {
        if !is_entry || self.f.block_detail(block).name.get().is_some() {
            if !is_entry {
                self.out.push(b'\n');
            }
            self.block_name(block);
            self.out.put(":\n");
        }
        self.f.insts(block).try_for_each(|inst| self.instruction(inst).ok_or_else(|| self.cannot_write(inst)))
    }

    #[cold]
    fn cannot_write(&self, inst: Inst) -> Box<Diagnostic> {
        let text = crate::mir::print_inst(self.f, inst);
        let message = format!("in function `{}`, a pass made `{text}`, which LLVM IR has no form for", self.f.name());
        Diagnostic::error(None, message).into()
    }
}
