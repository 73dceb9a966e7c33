//! Compares each function of a file with what a pipeline makes of it, or with its namesake in another file.

use crate::{Error, Module, ModuleRun, Pipeline, Report, Settings, Source, pool};
use mirplug_check::{Context, Verdict, compare};
use mirplug_ir::{Function, Globals};
use mirplug_text::mir;
use std::collections::BTreeMap;

/// Reads, transforms and compares functions.
pub struct Checker<'a> {
    /// The passes to run on each function of the second version; often none.
    pub pipeline: &'a Pipeline<'a>,
    /// How to read and run.
    pub settings: &'a Settings,
    /// How many inputs to try on generic code.
    pub runs: u32,
}

/// The functions of a file, each read and verified; `None` for one that generic MIR cannot hold.
pub struct Functions<'a> {
    name: &'a str,
    module: Module<'a>,
    functions: Vec<(String, Option<Function>)>,
}

impl Checker<'_> {
    /// Reads a whole file.
    pub fn read<'s>(&self, source: &'s Source, report: &mut Report) -> Result<Functions<'s>, Error> {
        let module = Module::split(source, &self.settings.target)?;
        let read = |reader: &mut mir::Reader, index| {
            let mut report = Report::default();
            let function = module.read(index, reader, self.pipeline, &mut report).and_then(|mut function| {
                function.iter_mut().try_for_each(|function| self.pipeline.verify_input(function, &mut report))?;
                Ok((
                    function.as_ref().map_or_else(|| module.unread_name(index), |function| function.name().to_owned()),
                    function,
                ))
            });
            (function, report)
        };
        let mut functions = Vec::new();
        pool::in_order(module.function_count(), self.settings.jobs, read, |_, (function, own_report)| {
            report.absorb(own_report);
            function.map(|function| functions.push(function))
        })?;
        Ok(Functions { name: source.name(), module, functions })
    }

    /// Gives each function's name and verdict, in order. `after` is taken through the pipeline first.
    pub fn compare(
        &self,
        before: &Functions,
        after: &Functions,
        mut verdict: impl FnMut(&str, Verdict) + Send,
    ) -> Result<(), Error> {
        let types =
            |name: &str| before.module.named_type(name).or_else(|| after.module.named_type(name)).map(str::to_owned);
        let context = Context {
            operations: self.pipeline.operations(),
            types: &types,
            runs: self.runs,
            seed: self.settings.seed,
        };
        let by_name: BTreeMap<&str, _> =
            after.functions.iter().map(|(name, function)| (name.as_str(), function)).collect();
        let (mut added, mut report) = Default::default();
        let passes = ModuleRun::begin(self.pipeline, self.settings, after.name, &mut added, &mut report)?;
        let judge = |(): &mut (), index: usize| {
            let (name, old) = &before.functions[index];
            let found = match (old, by_name.get(name.as_str())) {
                (_, None) => Verdict::Unknown("the second file has no such function".into()),
                (Some(old), Some(Some(new))) => {
                    let mut new = new.clone();
                    passes.function(&mut new, &mut Globals::default(), &mut Report::default())?;
                    compare(old, &new, &context)
                }
                _ => Verdict::Unknown("generic MIR cannot hold it".into()),
            };
            Ok((name, found))
        };
        let jobs = self.pipeline.jobs(self.settings);
        pool::in_order(before.functions.len(), jobs, judge, |(), result: Result<_, Error>| {
            result.map(|(name, found)| verdict(name, found))
        })?;
        passes.end(&mut added, &mut report)
    }
}
