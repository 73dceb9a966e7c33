//! Local values and constants. Each constant is made once, at the start of the entry block.

use super::FunctionReader;
use crate::diagnostic::fail;
use crate::ll::types::usual_type;
use crate::ll::unsupported;
use crate::scanner::{Scanner, unescape};
use crate::{Result, numbers};
use mirplug_abi::{FloatConstant, Name, Opcode, Operand, OperandKind, Position, Type, VReg};
use mirplug_ir::NewInst;
use mirplug_ir::llvm_ir::{IrType, Label};
use std::hash::{Hash, Hasher};

/// A value: the registers of its leaves, which are consecutive.
#[derive(Clone, Copy)]
pub(super) struct Local {
    first: VReg,
    count: u32,
    /// Where it was first read, until it is defined.
    pub awaited_at: Option<u32>,
}

/// A constant as it is written.
#[derive(PartialEq, Eq)]
pub(super) struct Spelling<'a>(Type, &'a str);

impl Hash for Spelling<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(self.0.size << 8 ^ u32::from(self.0.lanes));
        state.write(self.1.as_bytes());
    }
}

const TEMPORARY: u32 = u32::MAX;

/// The number in a `%7` that starts `text`, with the text after it.
#[inline(always)]
pub(super) fn local_number(text: &[u8]) -> Option<(u32, &[u8])> {
    let [b'%', first @ b'0'..=b'9', rest @ ..] = text else { return None };
    let (mut number, mut rest) = (u32::from(first - b'0'), rest);
    while let [digit @ b'0'..=b'9', tail @ ..] = rest {
        (number, rest) = (number.checked_mul(10)?.checked_add((digit - b'0').into())?, tail);
    }
    Some((number, rest))
}

impl<'a> FunctionReader<'a> {
    /// What follows a `%`.
    #[inline(always)]
    pub(super) fn label(&mut self) -> Result<Label> {
        if self.lex.peek().is_ascii_digit() {
            self.lex.token(Scanner::unsigned).map(Label::Number)
        } else {
            self.name()
        }
    }

    pub(super) fn name(&mut self) -> Result<Label> {
        let spelling = self.lex.token(Scanner::ir_symbol)?;
        Ok(Label::Name(self.f.intern(&crate::scanner::unquote(spelling))))
    }

    pub(super) fn temporary(&mut self, ty: Type) -> VReg {
        self.new_vreg(Label::Number(TEMPORARY), ty)
    }

    #[inline(always)]
    fn new_vreg(&mut self, label: Label, ty: Type) -> VReg {
        let vreg = match label {
            Label::Number(number) => self.f.add_vreg(number, Name::NONE),
            Label::Name(name) => self.f.add_vreg(0, name),
        };
        self.f.vreg_mut(vreg).ty = ty;
        vreg
    }

    /// Pushes an operand for each leaf of the value `label`, whose leaves have these types.
    fn push_local(&mut self, label: Label, types: &[Type], at: usize, defines: bool) -> Result {
        let known = self.locals.get_mut(label).map(|local| {
            let before = *local;
            local.awaited_at = local.awaited_at.filter(|_| !defines);
            before
        });
        let local = match known {
            Some(local) if defines && local.awaited_at.is_none() => {
                return fail(at, format!("{} is defined twice", self.spell(label)));
            }
            Some(local) => {
                self.awaited -= usize::from(defines);
                local
            }
            None => {
                let first = VReg(self.f.vregs().len() as u32);
                let own = if types.len() == 1 { label } else { Label::Number(TEMPORARY) };
                types.iter().for_each(|&ty| _ = self.new_vreg(own, ty));
                let local = Local { first, count: types.len() as u32, awaited_at: (!defines).then_some(at as u32) };
                self.awaited += usize::from(!defines);
                self.locals.insert(label, local);
                local
            }
        };
        let vregs = (local.first.0..).map(VReg).take(local.count as usize);
        if !vregs.clone().map(|vreg| self.f.vreg(vreg).ty).eq(types.iter().copied()) {
            let elsewhere: Vec<Type> = vregs.map(|vreg| self.f.vreg(vreg).ty).collect();
            let (name, here, elsewhere) = (self.spell(label), self.spell_leaves(types), self.spell_leaves(&elsewhere));
            return fail(at, format!("{name} has type {here} here, but {elsewhere} elsewhere"));
        }
        if defines {
            self.results.extend(vregs.map(Operand::def))
        } else {
            self.inputs.extend(vregs.map(Operand::read))
        }
        Ok(())
    }

    /// Makes the results of the instruction being read.
    #[inline(always)]
    pub(super) fn define(&mut self, types: &[Type]) -> Result {
        let label = self.result_label.take().unwrap_or(Label::Number(self.next_number));
        self.note_number(label, self.origin)?;
        match *types {
            [ty] => self.define_leaf(label, ty),
            _ => self.push_local(label, types, self.origin, true),
        }
    }

    fn define_leaf(&mut self, label: Label, ty: Type) -> Result {
        if self.locals.get_mut(label).is_some() {
            return self.push_local(label, &[ty], self.origin, true);
        }
        let first = self.new_vreg(label, ty);
        self.locals.insert(label, Local { first, count: 1, awaited_at: None });
        self.results.push(Operand::def(first));
        Ok(())
    }

    /// The same for a value of any type.
    pub(super) fn define_value(&mut self, ty: IrType) -> Result {
        if let IrType::Leaf(ty) = ty { self.define(&[ty]) } else { self.define(&self.leaves(ty)) }
    }

    /// Reads a type and a value, and pushes the value.
    pub(super) fn typed_leaf(&mut self) -> Result<Type> {
        if let Some((ty, [b' ', rest @ ..])) = usual_type(self.lex.s.rest()) {
            if self.known_number(ty, rest) {
                return Ok(ty);
            } else if let [b'0'..=b'9' | b'-', ..] = rest {
                self.lex.s.at = self.lex.s.text.len() - rest.len();
                return self.constant(ty).map(|constant| self.inputs.push(Operand::read(constant))).map(|()| ty);
            }
        }
        let ty = self.leaf_type()?;
        self.leaf(ty).map(|()| ty)
    }

    /// Reads a value of a known type, and pushes it.
    pub(super) fn leaf(&mut self, ty: Type) -> Result {
        if self.known_number(ty, self.lex.s.rest()) {
            return Ok(());
        }
        let at = self.lex.at();
        if self.lex.s.eat(b'%') {
            return self.local_leaf(ty, at);
        }
        let constant = self.constant(ty)?;
        self.inputs.push(Operand::read(constant));
        Ok(())
    }

    fn local_leaf(&mut self, ty: Type, at: usize) -> Result {
        let label = self.label()?;
        if self.push_known(label, ty) { Ok(()) } else { self.push_local(label, &[ty], at, false) }
    }

    /// Takes the commonest value, a `%7` that has been seen with this type, from `text`, a tail of the function.
    #[inline(always)]
    fn known_number(&mut self, ty: Type, text: &[u8]) -> bool {
        let Some((number, rest)) = local_number(text) else { return false };
        let is_known = self.push_known(Label::Number(number), ty);
        if is_known {
            self.lex.token(|s| s.at = s.text.len() - rest.len());
        }
        is_known
    }

    #[inline(always)]
    fn push_known(&mut self, label: Label, ty: Type) -> bool {
        match self.locals.get_mut(label) {
            Some(&mut Local { first, count: 1, .. }) if self.f.vreg(first).ty == ty => {
                self.inputs.push(Operand::read(first))
            }
            _ => return false,
        }
        true
    }

    /// Reads a type and a value of any kind, and pushes its leaves.
    pub(super) fn typed_value(&mut self) -> Result<IrType> {
        let ty = self.value_type()?;
        self.value(ty).map(|()| ty)
    }

    /// Reads a value of a known type, and pushes its leaves.
    pub(super) fn value(&mut self, ty: IrType) -> Result {
        if let IrType::Leaf(ty) = ty { self.leaf(ty) } else { self.aggregate_value(ty) }
    }

    fn aggregate_value(&mut self, whole: IrType) -> Result {
        let (at, types) = (self.lex.at(), self.leaves(whole));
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
        } else if self.lex.s.eat(b'c') {
            return self.string_value(&types, at);
        }
        let is_packed = self.lex.eat(b'<');
        let close = if self.lex.eat(b'[') { b']' } else { self.lex.expect(b'{').map(|()| b'}')? };
        let parts: Vec<IrType> = self.f.types().parts(whole).into_iter().flatten().collect();
        for (index, part) in parts.into_iter().enumerate() {
            if index > 0 {
                self.lex.expect(b',')?;
            }
            self.any_type()?;
            self.value(self.holdable(part, at)?)?;
        }
        self.lex.expect(close)?;
        if is_packed { self.lex.expect(b'>') } else { Ok(()) }
    }

    /// The bytes of a `c"..."`.
    fn string_value(&mut self, leaves: &[Type], at: usize) -> Result {
        let (bytes, byte_type) = (unescape(self.lex.token(Scanner::string)?), Type::scalar(8));
        if bytes.len() != leaves.len() || leaves.iter().any(|&leaf| leaf != byte_type) {
            return fail(at, format!("this string has the type `[{} x i8]`", bytes.len()));
        }
        for byte in bytes {
            let first = self.inputs.len();
            self.inputs.extend([Operand::imm(0), Operand::integer(8, byte.into())]);
            let constant = self.add_constant(Opcode::G_CONSTANT, byte_type, first);
            self.inputs.push(Operand::read(constant));
        }
        Ok(())
    }

    pub(super) fn constant(&mut self, ty: Type) -> Result<VReg> {
        let start = self.lex.at();
        self.skip_constant()?;
        let text = self.lex.since(start);
        if let Some(&known) = self.constants.get(&Spelling(ty, text)) {
            return Ok(known);
        }
        self.new_constant(ty, text, start)
    }

    fn new_constant(&mut self, ty: Type, text: &'a str, start: usize) -> Result<VReg> {
        let after = (std::mem::replace(&mut self.lex.s.at, start), self.lex.end);
        // Its operands go on top of the inputs so far, the first being the place for its result.
        let first = self.inputs.len();
        self.inputs.push(Operand::imm(0));
        let opcode = self.constant_parts(ty, text)?;
        (self.lex.s.at, self.lex.end) = after;
        let vreg = self.add_constant(opcode, ty, first);
        self.constants.insert(Spelling(ty, text), vreg);
        Ok(vreg)
    }

    /// Makes a constant of the inputs from `first` on, and takes them off.
    fn add_constant(&mut self, opcode: Opcode, ty: Type, first: usize) -> VReg {
        let vreg = self.temporary(ty);
        self.inputs[first] = Operand::def(vreg);
        let previous = self.f.inst(self.last_constant);
        let at = Position { block: previous.block, before: previous.next };
        self.last_constant = self.f.insert(at, &NewInst::new(opcode, &self.inputs[first..]), self.origin as u32);
        self.inputs.truncate(first);
        vreg
    }

    fn skip_constant(&mut self) -> Result {
        match self.lex.peek() {
            b'-' | b'+' | b'0'..=b'9' => _ = self.lex.token(numbers::take_literal),
            b'<' => self.lex.skip_item()?,
            b'@' => _ = self.lex.token(|s| s.eat(b'@').then(|| s.ir_symbol())).transpose()?,
            b'a'..=b'z' => match self.lex.word() {
                "dso_local_equivalent" | "no_cfi" => self.lex.expect(b'@').and_then(|()| self.lex.skip_item())?,
                "true" | "false" | "null" | "none" | "undef" | "poison" | "zeroinitializer" => {}
                word if numbers::is_hex_literal(word) => {}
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

    /// Pushes a constant's operands, and returns its opcode.
    fn constant_parts(&mut self, ty: Type, text: &'a str) -> Result<Opcode> {
        let is_literal = !self.lex.peek().is_ascii_lowercase()
            || matches!(text, "true" | "false")
            || text.starts_with("u0x")
            || text.starts_with("f0x");
        let named = |this: &mut Self, kind, text| Operand::new(kind, this.f.intern(text).0, 0);
        let (opcode, operand) = match text {
            "undef" => return Ok(Opcode::G_IMPLICIT_DEF),
            "poison" => return Ok(Opcode::G_POISON),
            _ if ty.is_opaque() && !is_literal => (Opcode::G_CONSTANT_EXPR, named(self, OperandKind::IR_TEXT, text)),
            _ if ty.is_vector() && (text == "zeroinitializer" || text.starts_with("splat")) => {
                let is_splat = self.lex.eat_word("splat") && self.lex.eat(b'(');
                let lane = if is_splat { self.lane_constant(ty)? } else { self.constant(ty.element())? };
                let count = if ty.is_scalable() { 1 } else { ty.lane_count() };
                self.inputs.extend(std::iter::repeat_n(Operand::read(lane), count));
                return Ok(if ty.is_scalable() { Opcode::G_SPLAT_VECTOR } else { Opcode::G_BUILD_VECTOR });
            }
            _ if ty.is_vector() && self.lex.eat(b'<') => loop {
                let lane = self.lane_constant(ty)?;
                self.inputs.push(Operand::read(lane));
                if !self.lex.eat(b',') {
                    return Ok(Opcode::G_BUILD_VECTOR);
                }
            },
            "null" | "zeroinitializer" if ty.holds_pointers() => (Opcode::G_CONSTANT, Operand::integer(64, 0)),
            "zeroinitializer" => {
                let zero = match ty.holds_floats() {
                    true => self.f.new_float(FloatConstant::from_bits(ty.kind, 0)).map(|it| (Opcode::G_FCONSTANT, it)),
                    false => self.f.new_integer(ty.size, &[]).map(|it| (Opcode::G_CONSTANT, it)),
                };
                zero.or_else(|error| fail(self.lex.at(), error.to_string()))?
            }
            _ if ty.holds_pointers() && !ty.is_opaque() && text.starts_with('@') => {
                (Opcode::G_GLOBAL_VALUE, named(self, OperandKind::GLOBAL, &text[1..]))
            }
            _ if is_literal && (ty.is_vector() || ty.holds_pointers()) => {
                return self.lex.s.expected("a constant of this type");
            }
            _ if is_literal => self.literal(ty, &mut { self.lex.s })?,
            _ if text.starts_with("blockaddress") => return unsupported(self.lex.at(), "`blockaddress`"),
            _ => (Opcode::G_CONSTANT_EXPR, named(self, OperandKind::IR_TEXT, text)),
        };
        self.inputs.push(operand);
        Ok(opcode)
    }

    fn lane_constant(&mut self, vector: Type) -> Result<VReg> {
        let at = self.lex.at();
        if self.leaf_type()? == vector.element() {
            self.constant(vector.element())
        } else {
            fail(at, "this is not the type of the vector's lanes")
        }
    }

    fn literal(&mut self, ty: Type, s: &mut Scanner) -> Result<(Opcode, Operand)> {
        Ok(match ty.holds_floats() {
            true => (Opcode::G_FCONSTANT, numbers::float(s, &mut self.f, ty.kind)?),
            false => (Opcode::G_CONSTANT, numbers::integer(s, &mut self.f, ty.size)?),
        })
    }
}
