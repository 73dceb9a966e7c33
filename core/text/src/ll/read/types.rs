//! Types. An aggregate is flattened into leaves, each of which becomes a register.

use super::lexer::Lexer;
use super::{FunctionReader, unsupported};
use crate::Result;
use crate::diagnostic::fail;
use crate::ll::template::FIELD;
use crate::scanner::{Scanner, WORD, unquote};
use mirplug_abi::{Type, TypeKind};
use std::ops::Range;

/// An aggregate with more parts than this is not worth a register for each.
const MAX_PARTS: usize = 1024;
const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Leaf(Type),
    /// A struct, an array, or `void`.
    Aggregate(Vec<Shape>),
}

impl Shape {
    pub fn leaves(&self, found: &mut impl Extend<Type>) {
        match self {
            Self::Leaf(ty) => found.extend([*ty]),
            Self::Aggregate(parts) => parts.iter().for_each(|part| part.leaves(found)),
        }
    }

    pub fn leaf_count(&self) -> usize {
        match self {
            Self::Leaf(_) => 1,
            Self::Aggregate(parts) => parts.iter().map(Self::leaf_count).sum(),
        }
    }

    /// Part `index`, and the leaves that it covers.
    pub fn part(&self, index: usize) -> Option<(&Self, Range<usize>)> {
        let Self::Aggregate(parts) = self else { return None };
        let (part, start) = (parts.get(index)?, parts[..index].iter().map(Self::leaf_count).sum());
        Some((part, start..start + part.leaf_count()))
    }

    /// Appends the indices that lead to each leaf, for a template.
    pub fn put_paths(&self, path: &str, out: &mut String) {
        match self {
            Self::Leaf(_) => out.extend([FIELD.encode_utf8(&mut [0; 4]), path]),
            Self::Aggregate(parts) => {
                parts.iter().enumerate().for_each(|(index, part)| part.put_paths(&format!("{path}, {index}"), out))
            }
        }
    }
}

pub(super) fn starts_type(word: &str) -> bool {
    let is_integer = word.strip_prefix('i').is_some_and(|bits| bits.starts_with(|c: char| c.is_ascii_digit()));
    is_integer
        || TypeKind::named(word).and_then(Type::float).is_some()
        || matches!(word, "ptr" | "void" | "token" | "metadata" | "label" | "target" | "x86_amx")
}

/// A type that starts `text` and is one of the commonest, spaced as LLVM prints it, with the text after it.
#[inline(always)]
pub(super) fn usual_type(text: &[u8]) -> Option<(Type, &[u8])> {
    let digit = |byte: &u8| u16::from(byte - b'0');
    let (lanes, rest) = match text {
        [b'<', ones @ b'1'..=b'9', b' ', b'x', b' ', rest @ ..] => (digit(ones), rest),
        [b'<', tens @ b'1'..=b'9', ones @ b'0'..=b'9', b' ', b'x', b' ', rest @ ..] => {
            (digit(tens) * 10 + digit(ones), rest)
        }
        _ => (0, text),
    };
    let (lane, rest) = match rest {
        [b'i', b'3', b'2', rest @ ..] => (Type::scalar(32), rest),
        [b'i', b'6', b'4', rest @ ..] => (Type::scalar(64), rest),
        [b'i', b'1', b'6', rest @ ..] => (Type::scalar(16), rest),
        [b'i', b'1', rest @ ..] => (Type::BOOL, rest),
        [b'i', b'8', rest @ ..] => (Type::scalar(8), rest),
        [b'f', b'l', b'o', b'a', b't', rest @ ..] => (Type::float(TypeKind::FLOAT)?, rest),
        [b'd', b'o', b'u', b'b', b'l', b'e', rest @ ..] => (Type::float(TypeKind::DOUBLE)?, rest),
        [b'h', b'a', b'l', b'f', rest @ ..] => (Type::float(TypeKind::HALF)?, rest),
        [b'p', b't', b'r', rest @ ..] => match rest.strip_prefix(b" addrspace(") {
            Some([space @ b'0'..=b'9', b')', rest @ ..]) => (Type::pointer(digit(space).into()), rest),
            _ => (Type::pointer(0), rest),
        },
        _ => return None,
    };
    match rest {
        [b'>', rest @ ..] if lanes != 0 => Some((lane.with_lanes(lanes), rest)),
        [next, ..] if lanes == 0 && !WORD.has(*next) => Some((lane, rest)),
        _ => None,
    }
}

impl FunctionReader<'_> {
    /// Takes a type if it is a usual one.
    pub(super) fn usual_type(&mut self) -> Option<Type> {
        let (start, end) = (self.lex.at(), self.lex.end);
        let (ty, rest) = usual_type(self.lex.s.rest())?;
        self.lex.token(|s| s.at = s.text.len() - rest.len());
        if matches!(self.lex.peek(), b'*' | b'a' | b'(') {
            // It may go on, as a typed pointer.
            (self.lex.s.at, self.lex.end) = (start, end);
            return None;
        }
        Some(ty)
    }

    #[inline]
    pub(super) fn shape(&mut self) -> Result<Shape> {
        self.usual_type().map_or_else(|| self.shape_within(&mut { 1 + MAX_PARTS }, 0), |ty| Ok(Shape::Leaf(ty)))
    }

    /// A type that is one register.
    #[inline(always)]
    pub(super) fn leaf_type(&mut self) -> Result<Type> {
        self.usual_type().map_or_else(|| self.unusual_leaf_type(), Ok)
    }

    fn unusual_leaf_type(&mut self) -> Result<Type> {
        let at = self.lex.at();
        match self.shape()? {
            Shape::Leaf(ty) => Ok(ty),
            Shape::Aggregate(_) => fail(at, "expected a number, pointer or vector type"),
        }
    }

    /// Skips a type that only describes memory, and so may be of any size.
    pub(super) fn skip_type(&mut self) -> Result {
        if self.usual_type().is_none() {
            self.lex.eat(b'%');
            self.lex.skip_item()?;
        }
        while self.lex.eat_word("addrspace") || matches!(self.lex.peek(), b'(' | b'*') {
            self.lex.skip_item()?;
        }
        Ok(())
    }

    fn shape_within(&mut self, budget: &mut usize, depth: usize) -> Result<Shape> {
        let at = self.lex.at();
        if *budget == 0 || depth == MAX_DEPTH {
            return unsupported(
                at,
                &format!("an aggregate value of more than {MAX_PARTS} parts or {MAX_DEPTH} levels"),
            );
        }
        *budget -= 1;
        let mut shape = match self.lex.peek() {
            b'<' if self.lex.s.peek_at(1) != b'{' => Shape::Leaf(self.vector_type(budget, depth)?),
            b'<' | b'{' | b'[' | b'%' => self.aggregate(budget, depth + 1)?,
            _ => self.simple_type()?,
        };
        // Typed pointers are old, but LLVM still reads them.
        while self.skip_pointee_parameters() || self.lex.peek() == b'*' || self.lex.s.rest().starts_with(b"addrspace(")
        {
            shape = Shape::Leaf(Type::pointer(self.address_space()?));
            self.lex.expect(b'*')?;
        }
        Ok(shape)
    }

    /// Skips the parameters of a function type, if a pointer to it is what is being read.
    fn skip_pointee_parameters(&mut self) -> bool {
        let mut ahead = self.lex;
        let found = ahead.peek() == b'('
            && ahead.skip_item().is_ok()
            && (ahead.peek() == b'*' || ahead.s.peek_word() == "addrspace");
        if found {
            self.lex = ahead;
        }
        found
    }

    fn simple_type(&mut self) -> Result<Shape> {
        let before = self.lex;
        let word = self.lex.word();
        let leaf = match word.strip_prefix('i').and_then(|bits| bits.parse().ok()) {
            Some(bits @ 1..=Type::MAX_BITS) => Type::scalar(bits),
            Some(_) => return fail(before.at(), format!("an integer has 1 to {} bits", Type::MAX_BITS)),
            None if word == "ptr" => Type::pointer(self.address_space()?),
            None if word == "void" => return Ok(Shape::Aggregate(Vec::new())),
            None => match TypeKind::named(word).and_then(Type::float) {
                Some(float) => float,
                None if starts_type(word) => return unsupported(before.at(), &format!("a value of type `{word}`")),
                None => return before.s.expected("a type"),
            },
        };
        Ok(Shape::Leaf(leaf))
    }

    /// The number in `addrspace(1)`, if that is next.
    pub(super) fn address_space(&mut self) -> Result<u32> {
        if !self.lex.eat_word("addrspace") {
            return Ok(0);
        }
        self.lex.expect(b'(')?;
        if self.lex.peek() == b'"' {
            return unsupported(self.lex.at(), "a symbolic address space");
        }
        let space = self.lex.token(Scanner::unsigned)?;
        self.lex.expect(b')').map(|()| space)
    }

    fn vector_type(&mut self, budget: &mut usize, depth: usize) -> Result<Type> {
        self.lex.expect(b'<')?;
        let scalable = self.lex.eat_word("vscale") && self.lex.expect_word("x").map(|()| true)?;
        let at = self.lex.at();
        let lanes = match u16::try_from(self.lex.token(Scanner::unsigned::<u64>)?) {
            Ok(0) => return fail(at, "a vector has at least one lane"),
            Ok(lanes) => lanes,
            Err(_) => return unsupported(at, &format!("a vector of more than {} lanes", u16::MAX)),
        };
        self.lex.expect_word("x")?;
        match self.shape_within(budget, depth + 1)? {
            Shape::Leaf(lane) if !lane.is_vector() => {
                self.lex.expect(b'>').map(|()| Type { lanes, scalable: scalable.into(), ..lane })
            }
            _ => fail(at, "a vector's lanes are numbers or pointers"),
        }
    }

    fn aggregate(&mut self, budget: &mut usize, depth: usize) -> Result<Shape> {
        let at = self.lex.at();
        if self.lex.eat(b'%') {
            let name = unquote(self.lex.token(Scanner::symbol)?);
            let Some(&start) = self.file.types.get(&*name) else {
                return fail(at, format!("there is no type `%{name}`"));
            };
            if self.lex.peek() == b'*' {
                return Ok(Shape::Aggregate(Vec::new()));
            }
            let here =
                std::mem::replace(&mut self.lex, Lexer::new(Scanner::new(self.file.text, start..self.file.text.len())));
            let shape = self.shape_within(budget, depth);
            self.lex = here;
            return shape;
        }
        let mut parts = Vec::new();
        if self.lex.eat(b'[') {
            let count: u64 = self.lex.token(Scanner::unsigned)?;
            self.lex.expect_word("x")?;
            let element = self.lex;
            for _ in 0..count {
                self.lex = element;
                parts.push(self.shape_within(budget, depth)?);
            }
            if count == 0 {
                self.skip_type()?;
            }
            return self.lex.expect(b']').map(|()| Shape::Aggregate(parts));
        }
        let is_packed = self.lex.eat(b'<');
        self.lex.expect(b'{')?;
        while self.lex.peek() != b'}' && (parts.is_empty() || self.lex.eat(b',')) {
            parts.push(self.shape_within(budget, depth)?);
        }
        self.lex.expect(b'}')?;
        if is_packed {
            self.lex.expect(b'>')?;
        }
        Ok(Shape::Aggregate(parts))
    }
}
