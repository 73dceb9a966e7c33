//! How Rust's types, names and doc comments are spelled in C.

use quote::ToTokens;
use std::collections::BTreeMap;
use syn::{Attribute, Expr, GenericArgument, Lit, PathArguments, PathSegment, ReturnType, Type};

#[derive(Default)]
pub struct Types {
    /// The element type of each array type that has been named.
    arrays: BTreeMap<String, String>,
}

impl Types {
    pub fn arrays(&self) -> String {
        self.arrays.iter().map(|(name, element)| format!("typedef MP_ARRAY_OF({element}) {name};\n")).collect()
    }

    /// Declares `name`, which may be empty, to have a type.
    pub fn declare(&mut self, ty: &Type, name: &str) -> String {
        // These are keywords in C or C++.
        let name = match name {
            "class" => "reg_class",
            "default" => "default_value",
            name => name,
        };
        match ty {
            Type::Ptr(pointer) => {
                let constant = if pointer.const_token.is_some() { "const " } else { "" };
                format!("{constant}{}", self.declare(&pointer.elem, &format!("*{name}")))
            }
            Type::BareFn(function) => {
                let name_of = |argument: &syn::BareFnArg| {
                    argument.name.as_ref().map(|(name, _)| name.to_string()).unwrap_or_default()
                };
                let parameters: Vec<_> =
                    function.inputs.iter().map(|argument| self.declare(&argument.ty, &name_of(argument))).collect();
                let inner =
                    format!("(*{name})({})", if parameters.is_empty() { "void".into() } else { parameters.join(", ") });
                match &function.output {
                    ReturnType::Type(_, result) => self.declare(result, &inner),
                    ReturnType::Default => format!("void {inner}"),
                }
            }
            Type::Path(path) => match &path.path.segments[0] {
                option if option.ident == "Option" => self.declare(argument_of(option), name),
                segment => format!("{} {name}", self.name(segment)).trim_end().to_owned(),
            },
            _ => panic!("teach the header about `{}`", ty.to_token_stream()),
        }
    }

    fn name(&mut self, segment: &PathSegment) -> String {
        match segment.ident.to_string().as_str() {
            "Array" => {
                let element = self.declare(argument_of(segment), "");
                let name = format!(
                    "Mp{}Array",
                    element
                        .trim_start_matches("Mp")
                        .replace("uint", "U")
                        .replace("int32", "I32")
                        .replace("int64", "I64")
                        .replace("_t", "")
                );
                self.arrays.insert(name.clone(), element);
                name
            }
            "Opaque" => "void".into(),
            "View" => "MpFunctionView".into(),
            "Target" => "MpTargetView".into(),
            "i32" => "int32_t".into(),
            "i64" => "int64_t".into(),
            unsigned @ ("u8" | "u16" | "u32" | "u64") => format!("uint{}_t", &unsigned[1..]),
            name => format!("Mp{name}"),
        }
    }
}

fn argument_of(segment: &PathSegment) -> &Type {
    let PathArguments::AngleBracketed(list) = &segment.arguments else { panic!("`{}` takes a type", segment.ident) };
    list.args
        .iter()
        .find_map(|argument| if let GenericArgument::Type(ty) = argument { Some(ty) } else { None })
        .unwrap()
}

/// `InstFlags` as `INST_FLAGS`.
pub fn shouted(name: &str) -> String {
    let mut out = String::new();
    for (before, letter) in std::iter::once('A').chain(name.chars()).zip(name.chars()) {
        out.extend((letter.is_uppercase() && before.is_lowercase()).then_some('_'));
        out.push(letter.to_ascii_uppercase());
    }
    out
}

/// A doc comment, without rustdoc's links.
pub fn comment(attributes: &[Attribute], indent: &str) -> String {
    let line = |attribute: &Attribute| match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    };
    let mut text = attributes.iter().filter_map(line).collect::<Vec<_>>().join(&format!("\n{indent}  "));
    while let Some((start, len)) = text.find("](crate").and_then(|start| Some((start, text[start..].find(')')?))) {
        text.replace_range(start + 1..=start + len, "");
    }
    let text = text.replace("[`", "`").replace("`]", "`");
    if text.is_empty() { text } else { format!("{indent}/*{text} */\n") }
}
