//! Writes the LLVM IR at the top of a `.mir` file.

use super::File;
use crate::{Result, globals, quote};
use mirplug_ir::{Function, Globals};
use std::borrow::Cow;
use std::fmt::Display;

/// What llc indents embedded IR by.
const INDENT: &str = "  ";

impl File<'_> {
    /// What comes before the functions, with `added` in it. A file with no IR gets some if it must: a stand-in for
    /// each of `functions`.
    ///
    /// # Errors
    /// If the module already has a name that is added.
    pub fn module_text(&self, added: &Globals, functions: &[String]) -> Result<[Cow<'_, str>; 3]> {
        let lines = globals::lines(self.module.unwrap_or_default(), added)?;
        let Some(module) = self.module.map(untabbed) else {
            let stand_ins = functions.iter().map(|name| stand_in(name, ""));
            let text = if lines.is_empty() { String::new() } else { ir_document(lines.into_iter().chain(stand_ins)) };
            return Ok(["".into(), text.into(), "".into()]);
        };
        let indent = indent_of(&module);
        let mut end = String::from(if module.ends_with('\n') { "" } else { "\n" });
        end.extend(lines.iter().flat_map(|line| [indent, line, "\n"]));
        Ok(["--- ".into(), module, (end + "...\n").into()])
    }

    /// Its LLVM IR as a `.ll` file would have it; empty if it has none.
    pub fn embedded_ir(&self) -> String {
        let module = untabbed(self.module.unwrap_or_default());
        let indent = indent_of(&module);
        // A comment of YAML may follow the IR.
        let lines = module.lines().skip(1).take_while(|line| !line.starts_with('#'));
        lines.flat_map(|line| [line.strip_prefix(indent).unwrap_or(line), "\n"]).collect()
    }
}

fn indent_of(module: &str) -> &str {
    let first_line = module.lines().skip(1).find(|line| !line.trim().is_empty()).unwrap_or(INDENT);
    &first_line[..first_line.len() - first_line.trim_start().len()]
}

/// IR that gives `function` its target and attributes, so that a file of that function alone reads as it did.
pub fn stand_in_module(function: &Function) -> String {
    let target = function.target();
    let stated = [("datalayout", function.layout().spelling()), ("triple", target.triple.as_str())];
    let stated = stated.into_iter().filter(|(_, value)| !value.is_empty());
    let lines = stated.map(|(key, value)| format!("target {key} = \"{value}\""));
    ir_document(lines.chain([stand_in(function.name(), &crate::ll::spell_function_attributes(function))]))
}

fn stand_in(name: &str, attributes: &str) -> String {
    format!("define void @{}() {attributes} {{ unreachable }}", quote(name))
}

/// The document at the top of a file, with these lines of LLVM IR.
pub fn ir_document(lines: impl Iterator<Item = impl Display>) -> String {
    format!("--- |\n{}...\n", lines.map(|line| format!("{INDENT}{line}\n")).collect::<String>())
}

/// llc takes no tab as YAML indentation.
fn untabbed(module: &str) -> Cow<'_, str> {
    if memchr::memchr(b'\t', module.as_bytes()).is_none() {
        return module.into();
    }
    let lines = module.split_inclusive('\n').map(|line| {
        let (indent, content) = line.split_at(line.len() - line.trim_start_matches([' ', '\t']).len());
        indent.replace('\t', "        ") + content
    });
    lines.collect::<String>().into()
}
