//! Turns each Rust item of the contract into C.

use crate::spelling::{Types, comment, shouted};
use quote::ToTokens;
use std::fmt::Write;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Expr, Fields, Ident, ImplItem, Item, ItemImpl, ItemStruct, LitStr, Token, Type, Visibility};

#[derive(Default)]
pub struct Header {
    types: Types,
    numbers: String,
    names: String,
    records: String,
}

impl Header {
    pub fn contract(&self) -> String {
        format!("{}{}\n{}\n{}", self.numbers, self.names, self.types.arrays(), self.records)
    }

    pub fn add(&mut self, item: &Item) {
        match item {
            Item::Struct(record) => self.record(record),
            Item::Impl(block) => self.constants_of(block),
            Item::Const(constant) if matches!(constant.vis, Visibility::Public(_)) => {
                let value = constant.expr.to_token_stream().to_string();
                let value = if value.starts_with('"') { value } else { value.replace('_', "") + "u" };
                _ = writeln!(self.numbers, "{}#define MP_{} {value}\n", comment(&constant.attrs, ""), constant.ident);
            }
            Item::Macro(call) if call.ident.is_none() => {
                let name = call.mac.path.to_token_stream().to_string();
                let parse = |input: ParseStream| match name.as_str() {
                    "handle" => self.handle(input),
                    "open_enum" | "flag_set" => self.named_values(input, name == "flag_set"),
                    "records" => {
                        input.parse::<syn::File>().map(|file| file.items.iter().for_each(|item| self.add(item)))
                    }
                    "shared_opcodes" => self.opcodes(input),
                    _ => panic!("teach the header about `{name}!`"),
                };
                parse.parse2(call.mac.tokens.clone()).unwrap();
            }
            _ => {}
        }
    }

    fn number_type(&mut self, attributes: &[Attribute], name: &Ident, repr: &Type) {
        let declaration = self.types.declare(repr, &format!("Mp{name}"));
        _ = writeln!(self.numbers, "{}typedef {declaration};", comment(attributes, ""));
    }

    fn define(&mut self, attributes: &[Attribute], owner: &Ident, name: &str, value: &str) {
        let (doc, prefix) = (comment(attributes, ""), shouted(&owner.to_string()));
        _ = writeln!(self.numbers, "{doc}#define MP_{prefix}_{name} {value}");
    }

    /// The `Name: repr` that each of our macros starts with.
    fn macro_type(&mut self, input: ParseStream) -> syn::Result<Ident> {
        let (attributes, name) = (input.call(Attribute::parse_outer)?, input.parse()?);
        input.parse::<Token![:]>()?;
        self.number_type(&attributes, &name, &input.parse()?);
        Ok(name)
    }

    fn handle(&mut self, input: ParseStream) -> syn::Result<()> {
        let name = self.macro_type(input)?;
        let (_, _, _, none): (Token![,], Ident, Token![=], Expr) =
            (input.parse()?, input.parse()?, input.parse()?, input.parse()?);
        self.define(&[], &name, "NONE", &(number(&none).unwrap() + "\n"));
        Ok(())
    }

    fn named_values(&mut self, input: ParseStream, are_bits: bool) -> syn::Result<()> {
        let (owner, items);
        owner = self.macro_type(input)?;
        syn::braced!(items in input);
        while !items.is_empty() {
            let (attributes, name): (_, Ident) = (items.call(Attribute::parse_outer)?, items.parse()?);
            let (_, value, _, _, _): (Token![=], Expr, Token![,], LitStr, Token![;]) =
                (items.parse()?, items.parse()?, items.parse()?, items.parse()?, items.parse()?);
            let value = number(&value).unwrap().replace('_', "");
            self.define(
                &attributes,
                &owner,
                &name.to_string(),
                &if are_bits { format!("(1u << {value})") } else { value },
            );
        }
        self.numbers.push('\n');
        Ok(())
    }

    fn opcodes(&mut self, input: ParseStream) -> syn::Result<()> {
        self.numbers += "/* The opcodes that all targets share. */\nenum {\n";
        while !input.is_empty() {
            _ = writeln!(self.numbers, "  MP_OPCODE_{},", input.parse::<Ident>()?);
        }
        self.numbers += "};\n\n";
        Ok(())
    }

    /// A table's id, and the constants that are plain numbers.
    fn constants_of(&mut self, block: &ItemImpl) {
        let Type::Path(path) = &*block.self_ty else { return };
        for item in &block.items {
            let ImplItem::Const(constant) = item else { continue };
            let is_shown = block.trait_.is_some() || matches!(constant.vis, Visibility::Public(_));
            if let Some(value) = number(&constant.expr).filter(|_| is_shown) {
                self.define(
                    &constant.attrs,
                    &path.path.segments[0].ident,
                    &constant.ident.to_string(),
                    &(value + "\n"),
                );
            }
        }
    }

    fn record(&mut self, record: &ItemStruct) {
        let name = &record.ident;
        if let Fields::Unnamed(fields) = &record.fields {
            return self.number_type(&record.attrs, name, &fields.unnamed[0].ty);
        } else if name == "Opaque" {
            return;
        }
        _ = writeln!(self.names, "typedef struct Mp{name} Mp{name};");
        _ = writeln!(self.records, "{}struct Mp{name} {{", comment(&record.attrs, ""));
        for field in &record.fields {
            let declaration = self.types.declare(&field.ty, &field.ident.to_token_stream().to_string());
            _ = writeln!(self.records, "{}  {declaration};", comment(&field.attrs, "  "));
        }
        self.records += "};\n\n";
    }
}

/// A literal, `u32::MAX`, or either in `Self(...)`.
fn number(value: &Expr) -> Option<String> {
    match value {
        Expr::Lit(literal) => Some(literal.to_token_stream().to_string()),
        Expr::Path(path) if path.to_token_stream().to_string() == "u32 :: MAX" => Some("UINT32_MAX".into()),
        Expr::Call(call) if call.func.to_token_stream().to_string() == "Self" => number(&call.args[0]),
        _ => None,
    }
}
