//! Labels on instructions, and the alignment of blocks.

use crate::edit::{Result, refuse};
use crate::{Edit, Function, Trailer};
use mirplug_abi::{Block, Inst, Properties};

impl Function {
    /// The label on one side of an instruction, as MIR spells a symbol.
    pub fn label(&self, inst: Inst, side: Trailer) -> Option<&str> {
        let &(_, text) = self.annotations(inst)?.trailers.iter().find(|(trailer, _)| *trailer == side)?;
        self.text(text).strip_prefix("<mcsymbol ")?.strip_suffix('>')
    }

    /// Gives a label to a side of an instruction that has none.
    pub fn set_label(&mut self, inst: Inst, side: Trailer, symbol: &str) -> Result {
        self.check_inst(inst)?;
        let properties = self.opcode_info(inst).properties;
        if self.is_from_ir() || properties.has(Properties::GENERIC) || self.inst(inst).opcode.is_debug() {
            return refuse("only a selected instruction can have a label");
        }
        let text = self.intern(&format!("<mcsymbol {symbol}>"));
        let trailers = &mut self.annotations.entry(inst).or_default().trailers;
        trailers.insert(trailers.partition_point(|(trailer, _)| *trailer < side), (side, text));
        self.journal.push(Edit::Label { inst, side });
        Ok(())
    }

    /// Aligns a block.
    pub fn set_block_align(&mut self, block: Block, align: u32) -> Result {
        self.check_block(block)?;
        if !align.is_power_of_two() || self.is_from_ir() {
            return refuse(format_args!("{align} is no power of two, or this is LLVM IR, whose blocks have no place"));
        }
        let (old_attributes, old) = (self.block_detail(block).attributes, self.block_detail(block).align);
        // The spelling rides along. A comma in a quoted name is put back as it was.
        let stated = format!("align {old}");
        let others = self.text(old_attributes).split(',').filter(|part| !part.is_empty() && part.trim() != stated);
        let mut text = others.collect::<Vec<_>>().join(",").trim_start().to_owned();
        if align > 1 {
            text += &format!("{}align {align}", if text.is_empty() { "" } else { ", " });
        }
        let attributes = self.intern(&text);
        let detail = &mut self.block_details[block.index()];
        (detail.attributes, detail.align) = (attributes, align);
        self.journal.push(Edit::Align { block, old_attributes, old });
        Ok(())
    }
}
