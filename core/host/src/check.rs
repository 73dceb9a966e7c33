//! Compares each function of a file with what a pipeline makes of it, or with its namesake in another file.

use crate::module::{Names, place_of};
use crate::{Error, Module, ModuleRun, Pipeline, Report, Settings, Source, pool};
use mirplug_check::Verdict;
use mirplug_ir::{Function, Globals, waived_fault};
use mirplug_text::mir;
use std::collections::BTreeMap;

/// How many inputs [`Settings::check`] tries.
pub(crate) const USUAL_RUNS: u32 = 100;

/// Reads, transforms and compares functions.
///
/// ```
/// use mirplug_host::{Checker, Pipeline, Registry, Report, Settings, Source, Verdict};
///
/// let (registry, settings) = (Registry::default(), Settings::default());
/// let pipeline = Pipeline::parse(&registry, "")?;
/// let checker = Checker::new(&pipeline, &settings, 100);
/// let before = Source::decode("a.ll", b"define i8 @f(i8 %x) {\n  %y = mul i8 %x, 2\n  ret i8 %y\n}")?;
/// let after = Source::decode("b.ll", b"define i8 @f(i8 %x) {\n  %y = shl i8 %x, 2\n  ret i8 %y\n}")?;
/// let mut report = Report::default();
/// let (before, after) = (checker.read(&before, &mut report)?, checker.read(&after, &mut report)?);
/// let mut verdicts = Vec::new();
/// checker.compare(&before, &after, |_, verdict| verdicts.push(verdict))?;
/// assert!(matches!(verdicts[..], [Verdict::Different(_)]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Checker<'a> {
    pipeline: &'a Pipeline<'a>,
    settings: &'a Settings,
    runs: u32,
}

/// The functions of a file, each read and verified.
pub struct Functions<'a> {
    name: &'a str,
    /// With the reason in place of one that cannot be compared.
    functions: Vec<(String, Result<Function, &'static str>)>,
}

impl Functions<'_> {
    /// Each name, with how many before it have it too, as `@0` and `@"0"` do.
    fn keys(&self) -> impl Iterator<Item = (&str, usize)> {
        let mut counts = BTreeMap::new();
        self.functions
            .iter()
            .map(move |(name, _)| (name.as_str(), *counts.entry(name).and_modify(|it| *it += 1).or_insert(0)))
    }
}

impl<'a> Checker<'a> {
    /// `pipeline` runs on each function of the second version, and `runs` is how many inputs to try.
    pub fn new(pipeline: &'a Pipeline<'a>, settings: &'a Settings, runs: u32) -> Self {
        Self { pipeline, settings, runs }
    }

    /// Reads a whole file.
    ///
    /// # Errors
    /// The first mistake in it.
    pub fn read<'s>(&self, source: &'s Source, report: &mut Report) -> Result<Functions<'s>, Error> {
        let module = Module::split(source, &self.settings.target)?;
        let read = |reader: &mut mir::Reader, index| {
            let mut report = Report::default();
            let function = module.read(index, reader, self.pipeline, true, &mut report);
            (index, function, report)
        };
        let (mut functions, mut names) = (Vec::new(), Names::default());
        pool::in_order(module.function_count(), self.settings.jobs, read, |(index, function, own_report)| {
            report.absorb(own_report);
            let Some(function) = function? else {
                functions.push((module.unread_name(index), Err("generic MIR cannot hold it")));
                return Ok(());
            };
            let (name, place) = (function.name().to_owned(), place_of(&function));
            let is_sound = waived_fault(&function, self.pipeline.operations()).is_none();
            functions.push((name.clone(), is_sound.then_some(function).ok_or("it fails verification")));
            names.add(&module, name, place)
        })?;
        Ok(Functions { name: source.name(), functions })
    }

    /// Gives each function's name and verdict, in order. `after` is taken through the pipeline first.
    ///
    /// # Errors
    /// If a pass fails.
    pub fn compare(
        &self,
        before: &Functions,
        after: &Functions,
        mut verdict: impl FnMut(&str, Verdict) + Send,
    ) -> Result<(), Error> {
        let (by_name, keys) = (BTreeMap::from_iter(after.keys().zip(&after.functions)), Vec::from_iter(before.keys()));
        let (mut added, mut report) = Default::default();
        let passes = ModuleRun::begin(self.pipeline, self.settings, after.name, &mut added, &mut report)?;
        let judge = |(): &mut (), index: usize| {
            let (name, old) = &before.functions[index];
            let found = match (old, by_name.get(&keys[index]).map(|(_, new)| new)) {
                (_, None) => Verdict::Unknown("the second file has no such function".into()),
                (Ok(old), Some(Ok(new))) => {
                    let mut new = new.clone();
                    let own_globals = &mut Globals::default();
                    passes.function(&mut new, own_globals, &mut Report::default())?;
                    passes.compare(old, &new, own_globals, self.runs)
                }
                (Err(why), _) | (_, Some(Err(why))) => Verdict::Unknown((*why).into()),
            };
            Ok((name, found))
        };
        let jobs = self.pipeline.jobs(self.settings);
        pool::in_order(before.functions.len(), jobs, judge, |result: Result<_, Error>| {
            result.map(|(name, found)| verdict(name, found))
        })?;
        passes.end(&mut added, &mut report)
    }
}
