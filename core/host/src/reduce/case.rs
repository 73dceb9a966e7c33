//! A file in the parts that are cut separately.

use crate::module::File;
use crate::{Error, Format, Module, Pipeline, Report, Settings, Source};
use mirplug_ir::{Function, waived_fault};
use mirplug_text::ll::{self, EntityKind};
use mirplug_text::mir;
use std::ops::Range;
use std::rc::Rc;

#[derive(Clone, PartialEq)]
pub(super) struct Case {
    pub format: Format,
    /// The LLVM IR, which in a `.mir` file may be empty.
    pub ir: Rc<str>,
    pub machine: Vec<MachineFunction>,
}

#[derive(Clone, PartialEq)]
pub(super) struct MachineFunction {
    pub name: Rc<str>,
    /// From `---` to `...`.
    pub document: Rc<str>,
}

impl Case {
    pub fn text(&self) -> String {
        if self.format == Format::Ll {
            return self.ir.to_string();
        }
        let module = if self.ir.is_empty() { String::new() } else { mir::ir_document(self.ir.lines()) };
        self.machine.iter().fold(module, |text, function| text + &function.document)
    }

    pub fn function_count(&self) -> usize {
        if self.format == Format::Ll { self.ir_bodies().len() } else { self.machine.len() }
    }

    pub fn with_ir(&self, ir: &str) -> Self {
        Self { ir: ir.into(), ..self.clone() }
    }

    /// The same with `function` for the one with this index, unless it cannot be written.
    pub fn with_function(&self, index: usize, function: &Function, reading: &Reading) -> Option<Self> {
        let mut text = Vec::new();
        if self.format == Format::Ll {
            ll::write_body(function, reading.pipeline.operations(), &mut text, &mut ll::Declarations::new()).ok()?;
            let Range { start, end } = *self.ir_bodies().get(index)?;
            return Some(self.with_ir(&[&self.ir[..start], str::from_utf8(&text).ok()?, &self.ir[end..]].concat()));
        }
        mir::write_function(function, &mut text, &mut Vec::new());
        let mut case = self.clone();
        case.machine[index].document = str::from_utf8(&text).ok()?.into();
        Some(case)
    }

    fn ir_bodies(&self) -> Vec<Range<usize>> {
        let body = |entity: ll::Entity| if let EntityKind::Function(body) = entity.kind { Some(body) } else { None };
        ll::entities(&self.ir).unwrap_or_default().into_iter().filter_map(body).collect()
    }
}

/// How cases are read.
pub(super) struct Reading<'a> {
    pub pipeline: &'a Pipeline<'a>,
    pub settings: &'a Settings,
    /// The name of a function that is known to matter.
    pub suspect: Option<String>,
}

impl Reading<'_> {
    /// The input's parts, and how many of its functions the verifier has doubts about.
    pub fn take_apart(&self, source: &Source) -> Result<(Case, usize), Error> {
        let (module, mut names) = (Module::split(source, &self.settings.target)?, Vec::new());
        let doubts = self.verify(&module, |function| names.push(Rc::from(function.name())))?;
        let File::Mir(file) = &module.file else {
            return Ok((Case { format: Format::Ll, ir: source.text().into(), machine: Vec::new() }, doubts));
        };
        let machine = names.into_iter().enumerate();
        let machine = machine.map(|(index, name)| MachineFunction { name, document: file.document(index).into() });
        Ok((Case { format: Format::Mir, ir: file.embedded_ir().into(), machine: machine.collect() }, doubts))
    }

    /// How many functions the verifier has doubts about, unless the text has a mistake.
    pub fn doubts_about(&self, format: Format, text: &str) -> Option<usize> {
        self.with_module(format, text, |module| self.verify(module, |_| ()).ok())
    }

    pub fn function(&self, case: &Case, index: usize) -> Option<Function> {
        self.with_module(case.format, &case.text(), |module| self.read(module, index, &mut Default::default()).ok()?)
    }

    fn with_module<T>(&self, format: Format, text: &str, work: impl FnOnce(&Module) -> Option<T>) -> Option<T> {
        let source = Source::decode("candidate", text.as_bytes()).ok()?;
        work(&Module::split_as(format, &source, &self.settings.target).ok()?)
    }

    fn read(&self, module: &Module, index: usize, reader: &mut mir::Reader) -> Result<Option<Function>, Error> {
        module.read(index, reader, self.pipeline, true, &mut Report::default())
    }

    /// Counts the functions that get by only since they cannot be read, or since a fault of theirs is let pass.
    fn verify(&self, module: &Module, mut each: impl FnMut(&Function)) -> Result<usize, Error> {
        let (operations, mut reader, mut doubts) = (self.pipeline.operations(), mir::Reader::default(), 0);
        for index in 0..module.function_count() {
            let function = self.read(module, index, &mut reader)?;
            function.iter().for_each(&mut each);
            let is_sound = |f: Function| !f.has_tolerated_fault() && waived_fault(&f, operations).is_none();
            doubts += usize::from(!function.is_some_and(is_sound));
        }
        Ok(doubts)
    }
}
