//! Reads what a module says of one of its globals or functions.

use super::attributes::read_attribute;
use super::initializers::{Field, read_initializer};
use super::lexer::Lexer;
use super::references::{definition, entity, lexer_over};
use super::types::{TypeReader, starts_type};
use crate::scanner::Scanner;
use mirplug_abi::AttributePlace;
use mirplug_ir::Function;
use mirplug_ir::llvm_ir::{Attribute, IrType, Layouts, TypeTable};

/// The linkages under which the linker may take another definition.
const REPLACEABLE: [&str; 5] = ["weak", "linkonce", "common", "appending", "externally_initialized"];
/// What ends a function's attributes.
const AFTER_ATTRIBUTES: [&str; 9] =
    ["section", "partition", "comdat", "align", "prefalign", "gc", "prefix", "prologue", "personality"];

/// A global or a function.
#[derive(Clone, Debug, Default)]
pub struct Symbol<'f> {
    /// What it is.
    pub kind: SymbolKind<'f>,
    /// Whether its address may be null.
    pub is_optional: bool,
    /// All of its text that `kind` does not hold.
    pub rest: Vec<&'f str>,
}

/// What a [`Symbol`] is.
#[derive(Clone, Debug, Default)]
pub enum SymbolKind<'f> {
    /// A function.
    Function {
        /// Whether the module has its body.
        is_defined: bool,
        /// Its own, its parameters' and its result's. Its linkage and calling convention count as the result's.
        attributes: Vec<Attribute>,
    },
    /// A variable.
    Variable(Variable<'f>),
    /// An alias, or something that could not be read.
    #[default]
    Other,
}

/// A global variable.
#[derive(Clone, Debug)]
pub struct Variable<'f> {
    /// Whether nothing may write it.
    pub is_constant: bool,
    /// Its size, if this definition is the one that the program gets.
    pub size: Option<u64>,
    /// The size of its type, which any definition has at least.
    pub least_size: u64,
    /// The alignment that it states.
    pub align: Option<u64>,
    /// Its first value as it is written; empty for a declaration.
    pub initializer: &'f str,
    /// The parts of a constant that are not zero, if it has a size and they could be read.
    pub fields: Option<Vec<Field<'f>>>,
}

/// The symbol with a key from [`global_key`](super::global_key), if the module of `f` has it.
pub fn symbol<'f>(f: &'f Function, key: &str) -> Option<Symbol<'f>> {
    let text = entity(f, key)?;
    let mut reader = SymbolReader { f, types: TypeTable::within(f.module().types.clone()), symbol: Symbol::default() };
    let kind = match definition(f, key) {
        Some(lex) => reader.variable(lex),
        None => reader.function(lexer_over(text)),
    };
    Some(kind.map_or_else(|| Symbol { rest: vec![text], ..Symbol::default() }, |kind| Symbol { kind, ..reader.symbol }))
}

struct SymbolReader<'f> {
    f: &'f Function,
    types: TypeTable,
    symbol: Symbol<'f>,
}

impl<'f> SymbolReader<'f> {
    fn ty(&mut self, lex: &mut Lexer<'f>) -> Option<IrType> {
        let start = lex.at();
        let ty = TypeReader::new(lex, &mut self.types, self.f.layout()).any().ok()?;
        self.symbol.rest.push(lex.since(start));
        Some(ty)
    }

    fn variable(&mut self, mut lex: Lexer<'f>) -> Option<SymbolKind<'f>> {
        while !matches!(self.symbol.rest.last(), Some(&("global" | "constant"))) {
            self.symbol.rest.push(lex.item().ok()?);
        }
        let has = |word: &str| self.symbol.rest.contains(&word);
        let (is_constant, is_optional) = (has("constant"), has("extern_weak"));
        let is_declaration = is_optional || has("external");
        let is_final = !is_declaration && !REPLACEABLE.into_iter().any(has);
        self.symbol.is_optional = is_optional;
        let ty = self.ty(&mut lex)?;
        let (mut value, start) = (lex, lex.at());
        while !is_declaration && !lex.s.is_done() && lex.peek() != b',' {
            lex.skip_item().ok()?;
        }
        let (initializer, mut align) = (lex.since(start), None);
        self.symbol.rest.push(&lex.s.text[lex.at()..]);
        while let Ok(item) = lex.item() {
            if item == "align" {
                align = lex.word().parse().ok();
            }
        }
        let own_size = Layouts::new(&self.types, self.f.layout()).of(ty).map(|layout| layout.alloc_size);
        let (size, least_size) = (own_size.filter(|_| is_final), own_size.unwrap_or(0));
        let has_fields = is_constant && size.is_some();
        let fields = has_fields.then(|| read_initializer(&mut value, ty, &mut self.types, self.f.layout())).flatten();
        Some(SymbolKind::Variable(Variable { is_constant, size, least_size, align, initializer, fields }))
    }

    fn function(&mut self, mut lex: Lexer<'f>) -> Option<SymbolKind<'f>> {
        let (is_defined, mut attributes) = (lex.word() == "define", Vec::new());
        while lex.peek() == b'!' {
            let start = lex.at();
            lex.eat(b'!').then(|| lex.word())?;
            lex.skip_metadata().ok()?;
            self.symbol.rest.push(lex.since(start));
        }
        read_attributes(&mut lex, AttributePlace::RESULT, starts_type, &mut attributes)?;
        self.symbol.is_optional = attributes.iter().any(|attribute| attribute.key == "extern_weak");
        self.ty(&mut lex)?;
        lex.eat(b'@').then(|| lex.token(Scanner::ir_symbol).ok())??;
        lex.expect(b'(').ok()?;
        let mut place = 0;
        while !lex.eat(b')') {
            if lex.eat_word("...") {
                self.symbol.rest.push("...");
                continue;
            }
            self.ty(&mut lex)?;
            read_attributes(&mut lex, AttributePlace(place), |_| false, &mut attributes)?;
            if lex.eat(b'%') {
                lex.skip_item().ok()?;
            }
            place += u32::from(lex.eat(b','));
        }
        read_attributes(&mut lex, AttributePlace::FUNCTION, |word| AFTER_ATTRIBUTES.contains(&word), &mut attributes)?;
        // A body may start on the same line.
        let rest = lex.s.text[lex.at()..].trim_start();
        self.symbol.rest.push(if rest.starts_with('{') { "{" } else { rest });
        let attributes = self.f.module().attribute_groups.expand(&attributes).cloned().collect();
        Some(SymbolKind::Function { is_defined, attributes })
    }
}

fn read_attributes(
    lex: &mut Lexer,
    place: AttributePlace,
    is_end: fn(&str) -> bool,
    list: &mut Vec<Attribute>,
) -> Option<()> {
    while matches!(lex.peek(), b'a'..=b'z' | b'"' | b'#') && !is_end(lex.s.peek_word()) {
        list.push(read_attribute(lex, place).ok()?);
    }
    Some(())
}
