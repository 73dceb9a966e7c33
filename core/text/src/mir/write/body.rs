//! Blocks and instructions.

mod newer;

use super::Writer;
use super::patterns::Patterns;
use crate::mir::ALL_LANES;
use crate::mir::file::changes;
use crate::output::{Output, needs_no_quotes};
use mirplug_abi::{
    Block, Inst, InstFlags, LiveIn, Name, Namespace, Opcode, OpcodeInfo, Operand, Properties, Reg, Role, Slot,
};

impl Writer<'_> {
    pub(super) fn body(&mut self) {
        Patterns::with(self.f, |patterns| {
            for (index, block) in self.f.blocks().enumerate() {
                self.out.put(if index == 0 { "" } else { "  \n" });
                self.label(block);
                let has_lists = self.successors(block) | self.live_ins(block);
                if has_lists && self.f.block(block).first != Inst::NONE {
                    self.out.put("  \n");
                }
                self.instructions(patterns, block);
            }
        });
    }

    fn label(&mut self, block: Block) {
        let detail = self.f.block_detail(block);
        let (name, attributes) = (self.f.text(detail.name), self.f.text(detail.attributes));
        self.out.put("  bb.");
        self.out.put_number(self.f.block(block).number);
        if name.is_empty() || needs_no_quotes(name) {
            self.out.put_between(if name.is_empty() { "" } else { "." }, name, "");
            if !attributes.is_empty() {
                self.out.put_between(" (", attributes, ")");
            }
        } else {
            self.out.put(" (%ir-block.");
            self.out.put_quoted(name);
            self.out.put_between(if attributes.is_empty() { "" } else { ", " }, attributes, ")");
        }
        self.out.put(":\n");
    }

    fn successors(&mut self, block: Block) -> bool {
        let detail = self.f.block_detail(block);
        // An empty list is needed only where llc would otherwise assume some.
        let may_omit = || self.f.target().is_described() && self.f.implied_successors(block).is_empty();
        let is_open_ended = self.f.dialect().is_some_and(|dialect| dialect.open_ended.contains(&block));
        if !detail.successors_known || is_open_ended || (detail.successors.is_empty() && may_omit()) {
            return false;
        }
        self.out.put("    successors:");
        for (index, &successor) in detail.successors.iter().enumerate() {
            self.out.put(if index == 0 { " %bb." } else { ", %bb." });
            self.out.put_number(self.f.block(successor).number);
            if let Some(Some(weight)) = detail.weights.get(index) {
                let digit = |place: u32| b"0123456789abcdef"[(weight >> (4 * place) & 15) as usize];
                self.out.put("(0x");
                self.out.extend([7, 6, 5, 4, 3, 2, 1, 0].map(digit));
                self.out.push(b')');
            }
        }
        self.out.push(b'\n');
        true
    }

    fn live_ins(&mut self, block: Block) -> bool {
        let live_ins = &self.f.block_detail(block).live_ins;
        for (index, &LiveIn { reg, lanes }) in live_ins.iter().enumerate() {
            self.out.put(if index == 0 { "    liveins: $" } else { ", $" });
            self.spell(Namespace::REGISTER, reg.0);
            if lanes != ALL_LANES {
                self.out.put_display(format_args!(":0x{lanes:016X}"));
            }
        }
        self.out.put(if live_ins.is_empty() { "" } else { "\n" });
        !live_ins.is_empty()
    }

    fn instructions(&mut self, patterns: &mut Patterns, block: Block) {
        let f = self.f;
        let is_bundled = |inst: Inst| f.inst(inst).flags.has(InstFlags::BUNDLED);
        for inst in f.insts(block) {
            self.out.put("    ");
            if is_bundled(inst) {
                self.out.put("  ");
            }
            self.operation_by_pattern(patterns, inst);
            self.ending(inst);
            match (is_bundled(inst), f.inst(inst).next.get().is_some_and(is_bundled)) {
                (false, true) => self.out.put(" {\n"),
                (true, false) => self.out.put("\n    }\n"),
                _ => self.out.push(b'\n'),
            }
        }
    }

    /// An instruction up to its last operand.
    pub(super) fn operation(&mut self, inst: Inst) {
        let f = self.f;
        let (record, info, operands) = (f.inst(inst), f.opcode_info(inst), f.operands(inst));
        let results = operands.iter().take_while(|operand| is_result(operand)).count();
        let mut typed = 0;
        for (index, &result) in operands[..results].iter().enumerate() {
            self.register(result, true, true);
            self.shows_type(info, index, result, &mut typed);
            if index + 1 < results { self.out.put(", ") } else { self.out.put(" = ") }
        }
        record.flags.without(InstFlags::BUNDLED).names().for_each(|flag| self.out.put_between("", flag, " "));
        // LLVM's MIR has no poison, and undef is a sound stand-in.
        let is_foreign = record.opcode == Opcode::G_POISON && !f.is_from_ir();
        let dialect = f.dialect();
        match dialect.and_then(|_| changes::new_name(record.opcode)) {
            Some(name) => self.out.put(name),
            None => self.spell(Namespace::OPCODE, if is_foreign { Opcode::G_IMPLICIT_DEF.0 } else { record.opcode.0 }),
        }
        let hidden_types = dialect.and_then(|dialect| dialect.shown_types.get(&inst)).map_or(0, |shown| !shown);

        let declared = f.target().implicit_registers(info);
        let mut is_first = true;
        for (index, &operand) in operands.iter().enumerate().skip(results) {
            if dialect.is_some() && self.newer_operand(inst, index, &mut is_first) {
                continue;
            }
            self.separate(&mut is_first);
            if operand.is_reg() {
                let operand = if operand.is_implicit() && !declared.contains(&Reg(operand.id)) {
                    self.declared_register(info, operands, operand)
                } else {
                    operand
                };
                let shows_type = self.shows_type(info, index, operand, &mut typed);
                self.register(operand, false, shows_type && hidden_types.unbounded_shr(index as u32) & 1 == 0);
                let slot = Slot(record.first_operand + index as u32);
                if let Some(&comment) = dialect.and_then(|dialect| dialect.comments.get(&slot)) {
                    self.out.put_between(" ", f.text(comment), "");
                }
            } else {
                self.operand(operand);
            }
        }
    }

    /// What follows the operands.
    #[inline(always)]
    pub(super) fn ending(&mut self, inst: Inst) {
        let record = self.f.inst(inst);
        if record.debug_location != Name::NONE || record.access_count != 0 || self.f.annotations(inst).is_some() {
            self.trailers_and_accesses(inst);
        }
    }

    fn trailers_and_accesses(&mut self, inst: Inst) {
        let (f, record) = (self.f, self.f.inst(inst));
        let mut is_first = f.operands(inst).iter().all(is_result);
        for &(trailer, value) in f.annotations(inst).map(|annotations| &annotations.trailers[..]).unwrap_or_default() {
            if self.keeps_trailer(trailer) {
                self.separate(&mut is_first);
                self.out.put_between(trailer.keyword(), " ", f.text(value));
            }
        }
        if record.debug_location != Name::NONE {
            self.separate(&mut is_first);
            self.out.put_between("debug-location ", f.text(record.debug_location), "");
        }
        for (index, access) in f.accesses(inst).iter().enumerate() {
            self.out.put(if index == 0 { " :: " } else { ", " });
            let is_integer = f.dialect().is_some_and(|dialect| {
                let made = || dialect.has_kinds && f.opcode_info(inst).properties.has(Properties::GENERIC);
                dialect.integer_accesses.get(record.first_access as usize + index).copied().unwrap_or_else(made)
            });
            self.access(access, is_integer);
        }
    }

    #[inline]
    fn separate(&mut self, is_first: &mut bool) {
        if std::mem::take(is_first) { self.out.push(b' ') } else { self.out.put(", ") }
    }

    /// Of the operands that must have one type, llc shows it on the first. `typed` has a bit for each that it has shown.
    #[inline]
    fn shows_type(&self, info: &OpcodeInfo, index: usize, operand: Operand, typed: &mut u32) -> bool {
        if self.f.type_of(operand).is_none() {
            return false;
        }
        match self.f.target().operand_infos(info).get(index) {
            Some(wanted) if wanted.role == Role::TYPED && !info.properties.has(Properties::VARIADIC) => {
                let bit = 1 << wanted.type_index;
                std::mem::replace(typed, *typed | bit) & bit == 0
            }
            _ => true,
        }
    }
}

fn is_result(operand: &Operand) -> bool {
    operand.is_def() && !operand.is_implicit()
}
