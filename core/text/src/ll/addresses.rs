//! The offsets that `getelementptr` gives, in an instruction or in a constant expression.

use super::lexer::Lexer;
use super::types::TypeReader;
use crate::scanner::Scanner;
use mirplug_abi::{Name, Operand};
use mirplug_ir::Function;
use mirplug_ir::llvm_ir::{Construct, IrType, Layouts};

fn lexer_for(f: &Function, operand: Operand) -> Lexer<'_> {
    let text = f.text(Name(operand.id));
    Lexer::new(Scanner::new(text, 0..text.len()))
}

/// The bytes that `G_ELEMENT_PTR` adds for these indices. `element` is its type, which a pass may have given as text.
pub fn element_offset(f: &Function, element: Operand, indices: &[i64]) -> Option<i64> {
    if let Some(&(Construct::Element(ty), _)) = f.construct(element) {
        return f.layouts().offset(ty, indices);
    }
    let mut types = f.types().clone();
    let ty = TypeReader::new(&mut lexer_for(f, element), &mut types, f.layout()).any().ok()?;
    Layouts::new(&types, f.layout()).offset(ty, indices)
}

/// The global, as it is spelled, and the offset in a constant `getelementptr (T, ptr @g, i64 1, ...)`.
pub fn constant_address(f: &Function, expression: Operand) -> Option<(&str, i64)> {
    let (mut lex, mut types) = (lexer_for(f, expression), f.types().clone());
    lex.eat_word("getelementptr").then_some(())?;
    while !lex.eat(b'(') {
        let is_range = lex.eat_word("inrange");
        lex.skip_item().ok().filter(|()| is_range || !lex.s.is_done())?;
    }
    let mut read_type = |lex: &mut Lexer| TypeReader::new(lex, &mut types, f.layout()).any().ok();
    let element = read_type(&mut lex).filter(|_| lex.eat(b','))?;
    read_type(&mut lex).filter(|_| lex.s.eat(b'@'))?;
    let (global, mut indices) = (lex.token(Scanner::ir_symbol).ok()?, Vec::new());
    while lex.eat(b',') {
        let IrType::Leaf(index) = read_type(&mut lex)? else { return None };
        indices.push(Operand::integer(index.size.min(64), lex.token(Scanner::signed).ok()?).value);
    }
    Some((global, Layouts::new(&types, f.layout()).offset(element, &indices)?))
}
