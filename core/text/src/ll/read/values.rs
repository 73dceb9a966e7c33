//! Local values and constants. Each constant is made once, at the start of the entry block.

use super::types::Shape;
use super::{FunctionReader, Label, unsupported};
use crate::diagnostic::fail;
use crate::scanner::Scanner;
use crate::{Result, numbers};
use mirplug_abi::{Name, Opcode, Operand, OperandKind, Position, Type, VReg};
use mirplug_ir::NewInst;
use smallvec::SmallVec;

/// A value: the registers of its leaves, which are consecutive.
#[derive(Clone, Copy)]
pub(super) struct Local {
    first: VReg,
    count: usize,
    /// Where it was first read, until it is defined.
    pub awaited_at: Option<usize>,
}

const TEMPORARY: u32 = u32::MAX;

impl<'a> FunctionReader<'a> {
    /// What follows a `%`.
    #[inline]
    pub(super) fn label(&mut self) -> Result<Label> {
        if self.lex.peek().is_ascii_digit() {
            return Ok(Label::Number(self.lex.token(Scanner::unsigned)?));
        }
        let spelling = self.lex.token(Scanner::symbol)?;
        Ok(Label::Name(self.f.intern(&crate::scanner::unquote(spelling))))
    }

    pub(super) fn temporary(&mut self, ty: Type) -> VReg {
        self.new_vreg(Label::Number(TEMPORARY), ty)
    }

    fn new_vreg(&mut self, label: Label, ty: Type) -> VReg {
        let vreg = match label {
            Label::Number(number) => self.f.add_vreg(number, Name::NONE),
            Label::Name(name) => self.f.add_vreg(0, name),
        };
        self.f.vreg_mut(vreg).ty = ty;
        vreg
    }

    /// Pushes an operand for each leaf of the value `label`, whose leaves have these types.
    #[inline]
    fn push_local(&mut self, label: Label, types: &[Type], at: usize, defines: bool) -> Result {
        let known = self.locals.get_mut(&label).map(|local| {
            let before = *local;
            local.awaited_at = local.awaited_at.filter(|_| !defines);
            before
        });
        let local = match known {
            Some(local) if defines && local.awaited_at.is_none() => {
                return fail(at, format!("{} is defined twice", self.spell(label)));
            }
            Some(local) => local,
            None => {
                let first = VReg(self.f.vregs().len() as u32);
                let own = if types.len() == 1 { label } else { Label::Number(TEMPORARY) };
                types.iter().for_each(|&ty| _ = self.new_vreg(own, ty));
                *self.locals.entry(label).or_insert(Local {
                    first,
                    count: types.len(),
                    awaited_at: (!defines).then_some(at),
                })
            }
        };
        let vregs = (local.first.0..).map(VReg).take(local.count);
        if !vregs.clone().map(|vreg| self.f.vreg(vreg).ty).eq(types.iter().copied()) {
            return fail(at, format!("{} has another type elsewhere", self.spell(label)));
        }
        if defines {
            self.results.extend(vregs.map(Operand::def))
        } else {
            self.inputs.extend(vregs.map(Operand::read))
        }
        Ok(())
    }

    /// Makes the results of the instruction being read.
    #[inline]
    pub(super) fn define(&mut self, types: &[Type]) -> Result {
        let label = self.result_label.take().unwrap_or(Label::Number(self.next_number));
        self.note_number(label, self.origin)?;
        self.push_local(label, types, self.origin, true)
    }

    pub(super) fn define_shape(&mut self, shape: &Shape) -> Result {
        let mut types = SmallVec::<[Type; 4]>::new();
        shape.leaves(&mut types);
        self.define(&types)
    }

    /// Reads a type and a value, and pushes the value.
    #[inline]
    pub(super) fn typed_leaf(&mut self) -> Result<Type> {
        let ty = self.leaf_type()?;
        self.leaf(ty).map(|()| ty)
    }

    /// Reads a value of a known type, and pushes it.
    #[inline]
    pub(super) fn leaf(&mut self, ty: Type) -> Result {
        let at = self.lex.at();
        if self.lex.s.eat(b'%') {
            let label = self.label()?;
            return self.push_local(label, &[ty], at, false);
        }
        let constant = self.constant(ty)?;
        self.inputs.push(Operand::read(constant));
        Ok(())
    }

    /// Reads a value of any shape, and pushes its leaves.
    pub(super) fn value(&mut self, shape: &Shape) -> Result {
        let parts = match shape {
            Shape::Leaf(ty) => return self.leaf(*ty),
            Shape::Aggregate(parts) => parts,
        };
        let at = self.lex.at();
        let mut types = Vec::new();
        shape.leaves(&mut types);
        if self.lex.s.eat(b'%') {
            let label = self.label()?;
            return self.push_local(label, &types, at, false);
        } else if matches!(self.lex.s.peek_word(), "zeroinitializer" | "undef" | "poison") {
            let word = self.lex;
            for ty in types {
                self.lex = word;
                self.leaf(ty)?;
            }
            self.lex = word;
            return self.lex.skip_item();
        } else if self.lex.peek() == b'c' {
            return unsupported(at, "a string constant");
        }
        let is_packed = self.lex.eat(b'<');
        let close = if self.lex.eat(b'[') { b']' } else { self.lex.expect(b'{').map(|()| b'}')? };
        for (index, part) in parts.iter().enumerate() {
            if index > 0 {
                self.lex.expect(b',')?;
            }
            self.skip_type()?;
            self.value(part)?;
        }
        self.lex.expect(close)?;
        if is_packed { self.lex.expect(b'>') } else { Ok(()) }
    }

    pub(super) fn constant(&mut self, ty: Type) -> Result<VReg> {
        let start = self.lex;
        self.skip_constant()?;
        let text = self.lex.since(start.at());
        if let Some(&known) = self.constants.get(&(ty, text)) {
            return Ok(known);
        }
        let after = std::mem::replace(&mut self.lex, start);
        let (opcode, operands) = self.constant_parts(ty, text)?;
        self.lex = after;
        let vreg = self.add_constant(opcode, ty, &operands);
        self.constants.insert((ty, text), vreg);
        Ok(vreg)
    }

    fn skip_constant(&mut self) -> Result {
        match self.lex.peek() {
            b'-' | b'+' | b'0'..=b'9' => {
                self.lex.token(|s| _ = s.take_while(|byte| crate::scanner::WORD.has(byte) || byte == b'+'))
            }
            b'<' => self.lex.skip_item()?,
            b'@' => _ = self.lex.token(|s| s.eat(b'@').then(|| s.symbol())).transpose()?,
            b'a'..=b'z' => match self.lex.word() {
                "dso_local_equivalent" | "no_cfi" => self.lex.expect(b'@').and_then(|()| self.lex.skip_item())?,
                "true" | "false" | "null" | "none" | "undef" | "poison" | "zeroinitializer" => {}
                word if word.starts_with("u0x") || word.starts_with("s0x") => {}
                _ => {
                    // An expression: its flags, such as `inbounds inrange(0, 8)`, and then its operands.
                    while self.lex.peek().is_ascii_lowercase() {
                        if self.lex.word() == "inrange" {
                            self.lex.skip_item()?;
                        }
                    }
                    if self.lex.peek() == b'(' { self.lex.skip_item()? } else { return self.lex.s.expected("a value") }
                }
            },
            _ => return self.lex.s.expected("a value"),
        }
        Ok(())
    }

    fn constant_parts(&mut self, ty: Type, text: &'a str) -> Result<(Opcode, Vec<Operand>)> {
        let is_literal =
            !self.lex.peek().is_ascii_lowercase() || matches!(text, "true" | "false") || text.starts_with("u0x");
        let named = |this: &mut Self, kind, text| vec![Operand::new(kind, this.f.intern(text).0, 0)];
        Ok(match text {
            "undef" => (Opcode::G_IMPLICIT_DEF, Vec::new()),
            "poison" => (Opcode::G_POISON, Vec::new()),
            _ if ty.is_vector() && (text == "zeroinitializer" || text.starts_with("splat")) => {
                let is_splat = self.lex.eat_word("splat") && self.lex.eat(b'(');
                let lane = if is_splat { self.lane_constant(ty)? } else { self.constant(ty.element())? };
                let lanes = vec![Operand::read(lane); if ty.is_scalable() { 1 } else { ty.lane_count() }];
                (if ty.is_scalable() { Opcode::G_SPLAT_VECTOR } else { Opcode::G_BUILD_VECTOR }, lanes)
            }
            _ if ty.is_vector() && self.lex.eat(b'<') => {
                let mut lanes = vec![Operand::read(self.lane_constant(ty)?)];
                while self.lex.eat(b',') {
                    lanes.push(Operand::read(self.lane_constant(ty)?));
                }
                (Opcode::G_BUILD_VECTOR, lanes)
            }
            "null" | "zeroinitializer" if ty.holds_pointers() => (Opcode::G_CONSTANT, vec![Operand::integer(64, 0)]),
            "zeroinitializer" => {
                let zero = if ty.holds_floats() { numbers::float_zero(ty.kind) } else { "0" };
                self.literal(ty, &mut Scanner::new(zero, 0..zero.len()))?
            }
            _ if ty.holds_pointers() && text.starts_with('@') => {
                (Opcode::G_GLOBAL_VALUE, named(self, OperandKind::GLOBAL, &text[1..]))
            }
            _ if is_literal && (ty.is_vector() || ty.holds_pointers()) => {
                return self.lex.s.expected("a constant of this type");
            }
            _ if is_literal => self.literal(ty, &mut { self.lex.s })?,
            _ if text.starts_with("blockaddress") => return unsupported(self.lex.at(), "`blockaddress`"),
            _ => (Opcode::G_CONSTANT_EXPR, named(self, OperandKind::IR_TEXT, text)),
        })
    }

    fn lane_constant(&mut self, vector: Type) -> Result<VReg> {
        let at = self.lex.at();
        if self.leaf_type()? == vector.element() {
            self.constant(vector.element())
        } else {
            fail(at, "this is not the type of the vector's lanes")
        }
    }

    fn literal(&mut self, ty: Type, s: &mut Scanner) -> Result<(Opcode, Vec<Operand>)> {
        Ok(match ty.holds_floats() {
            true => (Opcode::G_FCONSTANT, vec![numbers::float(s, &mut self.f, ty.kind)?]),
            false => (Opcode::G_CONSTANT, vec![numbers::integer(s, &mut self.f, ty.size)?]),
        })
    }

    fn add_constant(&mut self, opcode: Opcode, ty: Type, inputs: &[Operand]) -> VReg {
        let vreg = self.temporary(ty);
        let operands: SmallVec<[Operand; 8]> =
            std::iter::once(Operand::def(vreg)).chain(inputs.iter().copied()).collect();
        let previous = self.f.inst(self.last_constant);
        let at = Position { block: previous.block, before: previous.next };
        self.last_constant = self.f.insert(at, &NewInst::new(opcode, &operands), self.origin as u32);
        vreg
    }
}
