//! Values. Constants and copies are no instructions in LLVM IR, so they are written where used.

use super::Writer;
use super::labels::Label;
use super::snippet::Snippet;
use crate::ll::types::put_type;
use crate::numbers;
use crate::output::{Output, needs_no_quotes};
use mirplug_abi::{Block, Inst, Opcode, Operand, OperandKind, Type};
use mirplug_ir::llvm_ir::IrType;

impl Writer<'_> {
    fn name(&mut self, label: Label) {
        match label {
            Label::Number(number) => self.out.put_index(number),
            Label::Name(name) => match self.f.text(name) {
                text if needs_no_quotes(text) && !text.starts_with(|c: char| c.is_ascii_digit()) => self.out.put(text),
                text => self.out.put_quoted(text),
            },
            _ => {}
        }
    }

    pub(super) fn block_name(&mut self, block: Block) {
        self.name(self.labels.blocks[block.index()]);
    }

    /// A fresh name, with its `%`.
    pub(super) fn helper(&mut self) -> String {
        let number = self.new_helper();
        self.helper_text(number)
    }

    pub(super) fn helper_text(&self, number: u32) -> String {
        ["%", self.labels.helper_prefix(self.f), itoa::Buffer::new().format(number)].concat()
    }

    /// The number in a fresh name.
    pub(super) fn new_helper(&mut self) -> u32 {
        self.helpers += 1;
        self.helpers
    }

    pub(super) fn helper_name(&mut self, number: u32) {
        match self.labels.helper_prefix(self.f) {
            "t" => self.out.put("%t"),
            prefix => self.out.put_between("%", prefix, ""),
        }
        self.out.put_index(number);
    }

    #[inline]
    pub(super) fn is_named(&self, result: Operand) -> bool {
        result.vreg().is_some_and(|vreg| self.labels.of(vreg) != Label::Missing)
    }

    /// `  %name = `.
    #[inline(always)]
    pub(super) fn assign(&mut self, result: &Operand) {
        self.out.put("  ");
        self.value(result);
        self.out.put(" = ");
    }

    #[inline(always)]
    pub(super) fn ty(&mut self, ty: Type) {
        match ty.is_opaque() {
            true => put_type(&mut self.out, self.f.types(), IrType::Leaf(ty)),
            false => self.types.put(&mut self.out, ty),
        }
    }

    #[inline(always)]
    pub(super) fn type_of(&mut self, operand: &Operand) {
        match operand.vreg() {
            Some(vreg) => self.ty(self.f.vreg(vreg).ty),
            None => self.type_of_other(operand),
        }
    }

    fn type_of_other(&mut self, operand: &Operand) {
        match operand.kind {
            OperandKind::INTEGER => self.ty(Type::scalar(operand.id)),
            OperandKind::WIDE_INTEGER => self.ty(Type::scalar(operand.value as u32)),
            OperandKind::IMMEDIATE => self.out.put("i32"),
            OperandKind::METADATA => self.out.put("metadata"),
            OperandKind::BLOCK => self.out.put("label"),
            _ => self.ty(Type::NONE),
        }
    }

    #[inline(always)]
    pub(super) fn typed(&mut self, operand: &Operand) {
        self.type_of(operand);
        self.out.push(b' ');
        self.value(operand);
    }

    pub(super) fn typed_list(&mut self, operands: &[Operand]) {
        for (index, operand) in operands.iter().enumerate() {
            if index > 0 {
                self.out.put(", ");
            }
            self.typed(operand);
        }
    }

    #[inline(always)]
    pub(super) fn value(&mut self, operand: &Operand) {
        match operand.vreg().map(|vreg| &self.labels.spellings[vreg.index()]) {
            Some(text) if text.is_known() => text.append_to(&mut self.out),
            _ => self.new_value(operand),
        }
    }

    fn new_value(&mut self, operand: &Operand) {
        let start = self.out.len();
        self.spell_out(operand);
        if let Some(vreg) = operand.vreg() {
            self.labels.spellings[vreg.index()] = Snippet::new(&self.out[start..]);
        }
    }

    fn spell_out(&mut self, operand: &Operand) {
        let text = || self.f.text(operand.name().unwrap_or_default());
        match (operand.vreg().map(|vreg| self.labels.of(vreg)), operand.kind) {
            (Some(label @ (Label::Number(_) | Label::Name(_))), _) => {
                self.out.push(b'%');
                self.name(label);
            }
            (Some(Label::Constant(def)), _) => self.constant(def),
            (_, OperandKind::REGISTER) => self.out.put("poison"),
            (_, OperandKind::BLOCK) => {
                self.out.push(b'%');
                self.block_name(Block(operand.id));
            }
            (_, OperandKind::GLOBAL) => self.out.put_between("@", text(), ""),
            (_, OperandKind::IMMEDIATE) => self.out.put_number(operand.value),
            _ => numbers::put_value(&mut self.out, self.f, *operand),
        }
    }

    fn constant(&mut self, def: Inst) {
        let operands = self.f.operands(def);
        let ty = self.f.type_of(operands[0]);
        match self.f.inst(def).opcode {
            Opcode::G_IMPLICIT_DEF => self.out.put("undef"),
            Opcode::G_POISON => self.out.put("poison"),
            Opcode::G_BUILD_VECTOR | Opcode::G_SPLAT_VECTOR => self.vector_constant(&operands[1..]),
            Opcode::G_CONSTANT if ty.holds_pointers() && operands[1].value == 0 => self.out.put("null"),
            Opcode::G_CONSTANT if ty.holds_pointers() => {
                self.out.put("inttoptr (");
                self.typed(&operands[1]);
                self.out.put(" to ");
                self.ty(ty);
                self.out.push(b')');
            }
            _ => self.spell_out(&operands[1]),
        }
    }

    fn is_zero(&self, lane: Operand) -> bool {
        let constant = lane.vreg().and_then(|vreg| self.f.operands(self.f.def(vreg)?).get(1).copied());
        constant.is_some_and(|it| match it.kind {
            OperandKind::INTEGER => it.value == 0,
            OperandKind::FLOAT => self.f.float(it).is_some_and(|value| value.to_bits() == 0),
            _ => self.f.wide_integer(it) == Some(&[0]),
        })
    }

    fn vector_constant(&mut self, lanes: &[Operand]) {
        let is_splat = lanes.iter().all(|lane| lane.id == lanes[0].id);
        if is_splat && self.is_zero(lanes[0]) {
            return self.out.put("zeroinitializer");
        }
        self.out.put(if is_splat { "splat (" } else { "<" });
        self.typed_list(if is_splat { &lanes[..1] } else { lanes });
        self.out.push(if is_splat { b')' } else { b'>' });
    }
}
