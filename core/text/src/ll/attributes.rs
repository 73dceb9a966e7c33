//! Reads and writes attributes.

use super::lexer::Lexer;
use crate::Result;
use crate::output::Output;
use crate::scanner::Scanner;
use mirplug_abi::AttributePlace;
use mirplug_ir::Function;
use mirplug_ir::llvm_ir::{Attribute, AttributeSyntax as Syntax};

/// The words that may follow a function's attributes, in its own header or as the start of the next entity.
#[rustfmt::skip]
const AFTER_FUNCTION_ATTRIBUTES: [&str; 16] = [
    "section", "partition", "comdat", "align", "prefalign", "gc", "prefix", "prologue", "personality", "define", "declare",
    "attributes", "target", "source_filename", "module", "uselistorder",
];

/// Reads the attribute, or the `#7`, that is next.
pub(super) fn read_attribute(lex: &mut Lexer, place: AttributePlace) -> Result<Attribute> {
    fn quoted<'a>(lex: &mut Lexer<'a>) -> Result<&'a str> {
        Ok(lex.token(Scanner::string)?.trim_matches('"'))
    }
    let (syntax, key, value) = if lex.s.eat(b'#') {
        (Syntax::Group(lex.token(Scanner::unsigned)?), "", "")
    } else if lex.peek() == b'"' {
        (Syntax::Quoted, quoted(lex)?, if lex.eat(b'=') { quoted(lex)? } else { "" })
    } else {
        match lex.word() {
            "" => return lex.s.expected("an attribute"),
            // A group writes `alignstack=16` for what is `alignstack(16)` elsewhere.
            key if lex.eat(b'=') => (Syntax::Enclosed, key, lex.item()?),
            key if lex.peek() == b'(' => (Syntax::Enclosed, key, lex.item().map(|all| all[1..all.len() - 1].trim())?),
            key @ ("align" | "cc") => (Syntax::Spaced, key, lex.item()?),
            key => (Syntax::Bare, key, ""),
        }
    };
    Ok(Attribute { place, syntax, key: key.into(), value: value.into() })
}

/// What follows a function's parameters, or fills a group, up to the first thing that is no attribute.
pub(super) fn function_attributes(mut lex: Lexer) -> Vec<Attribute> {
    let mut found = Vec::new();
    while matches!(lex.peek(), b'a'..=b'z' | b'"' | b'#') && !AFTER_FUNCTION_ATTRIBUTES.contains(&lex.s.peek_word()) {
        match read_attribute(&mut lex, AttributePlace::FUNCTION) {
            Ok(other) if matches!(&*other.key, "unnamed_addr" | "local_unnamed_addr" | "addrspace") => {}
            Ok(attribute) => found.push(attribute),
            // This text passes through, and LLVM judges it.
            Err(_) => break,
        }
    }
    found
}

/// A function's attributes, from the way that LLVM prints them.
pub fn read_function_attributes(text: &str) -> Vec<Attribute> {
    function_attributes(Lexer::new(Scanner::new(text, 0..text.len())))
}

/// A function's attributes, with those of its groups written out.
pub fn spell_function_attributes(function: &Function) -> String {
    let mut out = Vec::new();
    function.attributes().for_each(|attribute| put_attribute(&mut out, attribute));
    String::from_utf8_lossy(out.trim_ascii_start()).into_owned()
}

/// Those of a list that are about `place`, each after a space.
pub(super) fn put_attributes(out: &mut Vec<u8>, list: &[Attribute], place: AttributePlace) {
    list.iter().filter(|attribute| attribute.place == place).for_each(|attribute| put_attribute(out, attribute));
}

fn put_attribute(out: &mut Vec<u8>, Attribute { syntax, key, value, .. }: &Attribute) {
    out.put_between(if *syntax == Syntax::Quoted { " \"" } else { " " }, key, "");
    match *syntax {
        Syntax::Bare => {}
        Syntax::Spaced => out.put_between(" ", value, ""),
        Syntax::Enclosed => out.put_between("(", value, ")"),
        Syntax::Quoted if value.is_empty() => out.push(b'"'),
        Syntax::Quoted => out.put_between("\"=\"", value, "\""),
        Syntax::Group(number) => {
            out.push(b'#');
            out.put_index(number);
        }
    }
}
