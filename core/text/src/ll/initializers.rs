//! Reads the first value of a global into numbers at offsets.

use super::lexer::Lexer;
use super::types::TypeReader;
use crate::scanner::{Scanner, unescape};
use mirplug_abi::Type;
use mirplug_ir::float;
use mirplug_ir::llvm_ir::{DataLayout, IrType, Layouts, TypeTable};

/// A larger value is left unread.
const MAX_FIELDS: usize = 1 << 17;

/// A part of a global's first value.
#[derive(Clone, Debug)]
pub struct Field<'a> {
    /// Where it starts.
    pub offset: u64,
    /// How many bytes it takes.
    pub size: u64,
    /// What they hold.
    pub value: FieldValue<'a>,
}

/// What a [`Field`] holds.
#[derive(Clone, Copy, Debug)]
pub enum FieldValue<'a> {
    /// The bits of an integer or a float.
    Number(u128),
    /// `undef`.
    Undef,
    /// `poison`.
    Poison,
    /// An address or another expression, as it is written.
    Other(&'a str),
}

pub(super) fn read_initializer<'a>(
    lex: &mut Lexer<'a>,
    ty: IrType,
    types: &mut TypeTable,
    layout: &DataLayout,
) -> Option<Vec<Field<'a>>> {
    let mut reader = InitializerReader { lex, types, layout, fields: Vec::new() };
    reader.value(ty, 0).map(|()| reader.fields)
}

struct InitializerReader<'r, 'a> {
    lex: &'r mut Lexer<'a>,
    types: &'r mut TypeTable,
    layout: &'r DataLayout,
    fields: Vec<Field<'a>>,
}

impl<'a> InitializerReader<'_, 'a> {
    /// It nests no deeper than its type, which has a layout.
    fn value(&mut self, ty: IrType, offset: u64) -> Option<()> {
        let size = Layouts::new(self.types, self.layout).of(ty)?.store_size;
        if matches!(self.lex.peek(), b'[' | b'{' | b'<') {
            return self.parts(ty, offset);
        } else if self.lex.peek() == b'c' && self.lex.s.peek_at(1) == b'"' {
            self.lex.s.at += 1;
            let bytes = unescape(self.lex.token(Scanner::string).ok()?);
            return (offset..).zip(bytes).try_for_each(|(at, byte)| self.add(at, 1, FieldValue::Number(byte.into())));
        }
        let start = self.lex.at();
        while !self.lex.s.is_done() && !matches!(self.lex.peek(), b',' | b']' | b'}' | b'>') {
            self.lex.skip_item().ok()?;
        }
        let value = match (self.lex.since(start), self.types.resolve(ty)?) {
            ("zeroinitializer" | "null" | "false", _) => return Some(()),
            ("undef", _) => FieldValue::Undef,
            ("poison", _) => FieldValue::Poison,
            (text, IrType::Leaf(leaf)) => number(text, leaf).map_or(FieldValue::Other(text), FieldValue::Number),
            (text, _) => FieldValue::Other(text),
        };
        self.add(offset, size, value)
    }

    fn add(&mut self, offset: u64, size: u64, value: FieldValue<'a>) -> Option<()> {
        (self.fields.len() < MAX_FIELDS).then(|| self.fields.push(Field { offset, size, value }))
    }

    fn parts(&mut self, whole: IrType, offset: u64) -> Option<()> {
        let brackets =
            [(b'<', b'>'), (b'[', b']'), (b'{', b'}')].map(|(open, close)| self.lex.eat(open).then_some(close));
        let mut index = 0;
        while !matches!(self.lex.peek(), b']' | b'}' | b'>') {
            let part = TypeReader::new(self.lex, self.types, self.layout).any().ok()?;
            let stated = match self.types.resolve(whole)? {
                IrType::Leaf(vector) => IrType::Leaf(vector.element()),
                _ => self.types.parts(whole)?.nth(index)?,
            };
            let within = Layouts::new(self.types, self.layout).offset(whole, &[0, index as i64])?;
            (part == stated && part != whole).then(|| self.value(part, offset.wrapping_add_signed(within)))??;
            self.lex.eat(b',');
            index += 1;
        }
        brackets.into_iter().rev().flatten().all(|close| self.lex.eat(close)).then_some(())
    }
}

fn number(text: &str, ty: Type) -> Option<u128> {
    if ty.is_vector() || ty.holds_pointers() || ty.size > u128::BITS {
        None
    } else if ty.holds_floats() {
        float::parse(text, ty.kind).filter(|_| ty.size <= 64).map(|literal| literal.value.to_bits())
    } else {
        let value = if text == "true" { 1 } else { text.parse::<i128>().ok()? };
        Some(value.cast_unsigned() & u128::MAX >> (u128::BITS - ty.size))
    }
}
