//! Splits a `.mir` file into its documents: a module of LLVM IR, if any, and then the functions.

pub(super) mod changes;
mod cut;
mod newer;
mod version;

use crate::diagnostic::fail;
use crate::ll::ModuleHeader;
use crate::scanner::Scanner;
use crate::yaml::Parser;
use crate::{Diagnostic, Result, ll};
use changes::NEWER_LLVM;
use mirplug_target::{Subtarget, TargetSpec, did_you_mean};

use std::ops::Range;

const STRIDE: usize = 128;

/// A file whose functions have been found but not yet read.
pub struct File<'a> {
    text: &'a str,
    /// The embedded IR, from its `|`.
    pub(super) module: Option<&'a str>,
    pub(super) targets: ModuleHeader<'a>,
    flags: TargetSpec,
    functions: Vec<Range<usize>>,
    /// The LLVM that printed it, if that shows and is not 22.
    printer: Option<u32>,
}

impl<'a> File<'a> {
    /// Finds the documents of `text`. The file supplies what `flags` leaves out of the target.
    ///
    /// # Errors
    /// If the file holds no MIR, or ends inside its LLVM IR.
    pub fn split(text: &'a str, flags: &TargetSpec) -> Result<Self> {
        let mut functions = documents(text);
        let Some(first) = functions.first().cloned() else {
            return Err(
                Diagnostic::error(None, "the file holds no MIR: expected `---` and a function's `name:`").into()
            );
        };
        let s = Scanner::new(text, first.clone());
        if s.peek() == b';' || ll::File::is_likely(&text[first.clone()]) {
            return fail(
                s.at,
                "this is LLVM IR, not MIR; name the file `.ll`, or make MIR with `llc -stop-after=PASS`",
            );
        }
        let module = (s.peek() == b'|').then(|| &text[functions.remove(0)]);
        let printer = match functions.first() {
            Some(function) => version::printer_of(&text[function.clone()], module.unwrap_or_default()),
            None => cut::check_is_whole(text, first).map(|()| None)?,
        };
        let targets = ModuleHeader::scan(module.unwrap_or_default());
        Ok(Self { text, module, targets, flags: flags.clone(), functions, printer })
    }

    /// How many functions it has.
    pub fn function_count(&self) -> usize {
        self.functions.len()
    }

    /// The LLVM that printed the file, if its keys show that to be one before 22.
    pub fn older_llvm(&self) -> Option<u32> {
        self.printer.filter(|&version| version < NEWER_LLVM)
    }

    /// The file with only one of its functions.
    pub fn isolate(&self, index: usize) -> String {
        let module = self.module.map(|module| format!("--- {}\n...\n", module.trim_end())).unwrap_or_default();
        module + &self.document(index)
    }

    /// One function's text, from `---` to `...`.
    pub fn document(&self, index: usize) -> String {
        let Range { start, end } = self.functions[index];
        // A document's first key keeps its indent.
        let indent = &self.text[self.text[..start].trim_end_matches([' ', '\t']).len()..start];
        format!("---\n{indent}{}\n...\n", self.text[start..end].trim_end())
    }

    pub(super) fn function_text(&self, index: usize) -> Scanner<'a> {
        Scanner::new(self.text, self.functions[index].clone())
    }

    /// The subtarget of the function whose name is at byte `at`.
    pub(super) fn subtarget(&self, name: &str, at: usize, takes_any_cpu: bool) -> Result<&'static Subtarget> {
        if self.module.is_some() && !self.targets.has_function(name) {
            let hint = did_you_mean(name, self.targets.function_names());
            return fail(at, format!("the LLVM IR at the top of the file has no function `{name}`{hint}"));
        }
        let spec = self.targets.spec_for(name, &self.flags);
        let with_plain_cpu =
            |error| if takes_any_cpu { Subtarget::get(&TargetSpec::new(&spec.triple, "", "")) } else { Err(error) };
        let found =
            if self.printer == Some(NEWER_LLVM) { self.nearest_subtarget(&spec) } else { Subtarget::get(&spec) };
        found.or_else(with_plain_cpu).or_else(|error| fail(at, error.to_string()))
    }
}

/// What lies between `---` and `...` lines, from its first content; empty documents are left out.
fn documents(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut markers = vec![0];
    // `-` and `.` are neighbours.
    let is_mark = |here: u8, next: u8| (here == b'\n') & (next.wrapping_sub(b'-') < 2);
    let marks_in = |range: Range<usize>| range.filter(|&at| is_mark(bytes[at - 1], bytes[at]));
    let nexts = bytes.get(1..).unwrap_or_default().as_chunks::<STRIDE>().0;
    for (index, (here, next)) in bytes.as_chunks::<STRIDE>().0.iter().zip(nexts).enumerate() {
        // With no early exit, this takes many bytes at a time.
        if here.iter().zip(next).fold(false, |found, (&here, &next)| found | is_mark(here, next)) {
            markers.extend(marks_in(index * STRIDE + 1..(index + 1) * STRIDE + 1));
        }
    }
    markers.extend(marks_in(nexts.len() * STRIDE + 1..bytes.len()));
    markers.retain(|&at| match bytes[at..] {
        [b'-', b'-', b'-', ref rest @ ..] | [b'.', b'.', b'.', ref rest @ ..] => {
            rest.first().is_none_or(u8::is_ascii_whitespace)
        }
        _ => false,
    });

    let starts = std::iter::once(0).chain(markers.iter().map(|at| at + 3));
    let content = starts.zip(markers.iter().copied().chain([text.len()])).map(|(start, end)| {
        let mut parser = Parser::new(Scanner::new(text, start..end));
        parser.skip_to_content();
        while parser.s.eat_str("%YAML ") || parser.s.eat_str("%TAG ") {
            parser.s.take_line();
            parser.skip_to_content();
        }
        parser.s.at..end
    });
    content.filter(|range| !range.is_empty()).collect()
}
