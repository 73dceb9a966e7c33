//! Reads a type.

use crate::Result;
use crate::diagnostic::fail;
use crate::ll::lexer::Lexer;
use crate::ll::unsupported;
use crate::scanner::{Scanner, WORD, unquote};
use mirplug_abi::{Type, TypeKind};
use mirplug_ir::llvm_ir::{Compound, DataLayout, IrType, TypeTable};

/// The types that are one word, and that nothing can look into.
const OPAQUE_KEYWORDS: [&str; 4] = ["token", "x86_amx", "label", "metadata"];

pub(in crate::ll) fn starts_type(word: &str) -> bool {
    let is_integer = word.strip_prefix('i').is_some_and(|bits| bits.starts_with(|c: char| c.is_ascii_digit()));
    is_integer
        || TypeKind::named(word).and_then(Type::float).is_some()
        || matches!(word, "ptr" | "void" | "target")
        || OPAQUE_KEYWORDS.contains(&word)
}

/// A type that starts `text` and is one of the commonest, spaced as LLVM prints it, with the text after it.
#[inline(always)]
pub(in crate::ll) fn usual_type(text: &[u8]) -> Option<(Type, &[u8])> {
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

/// Takes a type if it is a usual one.
pub(in crate::ll) fn take_usual_type(lex: &mut Lexer) -> Option<Type> {
    let (start, end) = (lex.at(), lex.end);
    let (ty, rest) = usual_type(lex.s.rest())?;
    lex.token(|s| s.at = s.text.len() - rest.len());
    if matches!(lex.peek(), b'*' | b'a' | b'(') {
        // It may go on, as a typed pointer or a function's type.
        (lex.s.at, lex.end) = (start, end);
        return None;
    }
    Some(ty)
}

pub(in crate::ll) struct TypeReader<'r, 'a> {
    lex: &'r mut Lexer<'a>,
    table: &'r mut TypeTable,
    data_layout: &'r DataLayout,
    depth: usize,
}

impl<'r, 'a> TypeReader<'r, 'a> {
    pub fn new(lex: &'r mut Lexer<'a>, table: &'r mut TypeTable, data_layout: &'r DataLayout) -> Self {
        Self { lex, table, data_layout, depth: 0 }
    }

    pub fn any(&mut self) -> Result<IrType> {
        let outer = self.depth;
        self.descend()?;
        let mut ty = match self.lex.peek() {
            b'<' => self.vector_or_packed()?,
            b'{' => self.fields(false)?,
            b'[' => self.array()?,
            b'%' => self.named()?,
            _ => self.word()?,
        };
        loop {
            ty = match self.lex.peek() {
                b'(' => self.descend().and_then(|()| self.function(ty))?,
                // Typed pointers are old, but LLVM still reads them.
                b'*' | b'a' if self.lex.peek() == b'*' || self.lex.s.peek_word() == "addrspace" => {
                    let space = self.address_space()?.unwrap_or(0);
                    self.lex.expect(b'*').map(|()| IrType::Leaf(Type::pointer(space)))?
                }
                _ => break,
            }
        }
        self.depth = outer;
        Ok(ty)
    }

    fn descend(&mut self) -> Result {
        self.depth += 1;
        if self.depth > TypeTable::MAX_DEPTH {
            return unsupported(self.lex.at(), &format!("a type of more than {} levels", TypeTable::MAX_DEPTH));
        }
        Ok(())
    }

    fn compound(&mut self, compound: Compound) -> IrType {
        IrType::Compound(self.table.intern(compound))
    }

    /// The number in `addrspace(1)`, if that is next.
    pub fn address_space(&mut self) -> Result<Option<u32>> {
        if !self.lex.eat_word("addrspace") {
            return Ok(None);
        }
        self.lex.expect(b'(')?;
        let at = self.lex.at();
        let space = match self.lex.peek() {
            b'"' => self.data_layout.address_space_named(&unquote(self.lex.token(Scanner::string)?)),
            _ => Some(self.lex.token(Scanner::unsigned)?),
        };
        match space {
            Some(..Type::FIRST_OPAQUE) => self.lex.expect(b')').map(|()| space),
            Some(_) => fail(at, "an address space has at most 24 bits"),
            None => fail(at, "the data layout names no such address space"),
        }
    }

    fn word(&mut self) -> Result<IrType> {
        let before = *self.lex;
        let word = self.lex.word();
        Ok(IrType::Leaf(match word.strip_prefix('i').and_then(|bits| bits.parse().ok()) {
            Some(bits @ 1..=Type::MAX_BITS) => Type::scalar(bits),
            Some(_) => return fail(before.at(), format!("an integer has 1 to {} bits", Type::MAX_BITS)),
            None if word == "ptr" => Type::pointer(self.address_space()?.unwrap_or(0)),
            None if word == "void" => return Ok(IrType::Void),
            None if word == "target" => self.target()?,
            None if let Some(float) = TypeKind::named(word).and_then(Type::float) => float,
            None => match OPAQUE_KEYWORDS.into_iter().find(|&keyword| keyword == word) {
                Some(keyword) => self.table.opaque_leaf(Compound::Keyword(keyword)),
                None => return before.s.expected("a type"),
            },
        }))
    }

    fn target(&mut self) -> Result<Type> {
        self.lex.expect(b'(')?;
        let (name, mut types, mut integers) = (self.lex.token(Scanner::string)?.into(), Vec::new(), Vec::new());
        while self.lex.eat(b',') {
            match self.lex.peek() {
                b'0'..=b'9' => integers.push(self.lex.token(Scanner::unsigned)?),
                _ => types.push(self.any()?),
            }
        }
        self.lex.expect(b')')?;
        Ok(self.table.opaque_leaf(Compound::Target { name, types: types.into(), integers: integers.into() }))
    }

    fn named(&mut self) -> Result<IrType> {
        let at = self.lex.at();
        self.lex.s.at += 1;
        let name = unquote(self.lex.token(Scanner::ir_symbol)?);
        let found = self.table.named(&name).map(IrType::Compound);
        found.map_or_else(|| fail(at, format!("there is no type `%{name}`")), Ok)
    }

    fn vector_or_packed(&mut self) -> Result<IrType> {
        self.lex.expect(b'<')?;
        let ty = if self.lex.peek() == b'{' { self.fields(true)? } else { self.vector()? };
        self.lex.expect(b'>').map(|()| ty)
    }

    fn vector(&mut self) -> Result<IrType> {
        let is_scalable = self.lex.eat_word("vscale") && self.lex.expect_word("x").map(|()| true)?;
        let (at, count) = (self.lex.at(), self.lex.token(Scanner::unsigned::<u32>)?);
        let lane = self.lex.expect_word("x").and_then(|()| self.any())?;
        let lane = match self.table.resolve(lane) {
            _ if count == 0 => return fail(at, "a vector has at least one lane"),
            Some(IrType::Leaf(lane)) if lane.is_opaque() => return unsupported(at, "a vector of a target's own type"),
            Some(IrType::Leaf(lane)) if !lane.is_vector() => lane,
            _ => return fail(at, "a vector's lanes are numbers or pointers"),
        };
        Ok(match u16::try_from(count) {
            Ok(lanes) => IrType::Leaf(Type { lanes, scalable: is_scalable.into(), ..lane }),
            Err(_) => self.compound(Compound::LongVector { count, is_scalable, lane }),
        })
    }

    fn array(&mut self) -> Result<IrType> {
        let count = self.lex.expect(b'[').and_then(|()| self.lex.token(Scanner::unsigned))?;
        let element = self.lex.expect_word("x").and_then(|()| self.part())?;
        self.lex.expect(b']').map(|()| self.compound(Compound::Array { count, element }))
    }

    fn fields(&mut self, is_packed: bool) -> Result<IrType> {
        let mut fields = Vec::new();
        self.lex.expect(b'{')?;
        while self.lex.peek() != b'}' && (fields.is_empty() || self.lex.eat(b',')) {
            fields.push(self.part()?);
        }
        self.lex.expect(b'}').map(|()| self.compound(Compound::Struct { fields: fields.into(), is_packed }))
    }

    fn part(&mut self) -> Result<IrType> {
        let at = self.lex.at();
        self.any().and_then(|ty| if ty == IrType::Void { fail(at, "only a result can be `void`") } else { Ok(ty) })
    }

    fn function(&mut self, result: IrType) -> Result<IrType> {
        let (mut parameters, mut is_variadic) = (Vec::new(), false);
        self.lex.expect(b'(')?;
        while !is_variadic && self.lex.peek() != b')' && (parameters.is_empty() || self.lex.eat(b',')) {
            is_variadic = self.lex.eat_word("...");
            if !is_variadic {
                parameters.push(self.part()?);
            }
        }
        self.lex.expect(b')')?;
        Ok(self.compound(Compound::Function { result, parameters: parameters.into(), is_variadic }))
    }
}
