//! Which passes run on which of a compiler's modules, and where in its pipeline.

use super::locked;
use crate::pipeline::Step;
use crate::{Error, ErrorKind, Pipeline, Registry};
use mirplug_target::architecture_of;
use mirplug_wire::{Anchor, MOST_PLACES, Relation, SSA_ANCHOR};
use std::collections::BTreeSet;
use std::sync::Mutex;

/// Passes, and their place in LLVM's pipeline.
#[derive(Clone)]
pub struct Placement {
    /// In the syntax of a pipeline.
    pub passes: String,
    /// The place.
    pub anchor: Anchor,
    /// The same as the user wrote it.
    pub stage: String,
}

/// Which modules a pass must suit, with its target and its place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    /// All of them.
    EachModule,
    /// One will do, since the command may compile for both a host and a device.
    SomeModule,
}

/// How near a pass has come to running.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    NoTarget,
    NoPlace,
    Ran,
}

pub(super) struct Schedule<'r> {
    /// No two have the same anchor.
    places: Vec<Placement>,
    all: Pipeline<'r>,
    fit: Fit,
    /// For each step.
    progress: Mutex<Vec<Progress>>,
    triples: Mutex<BTreeSet<String>>,
}

impl<'r> Schedule<'r> {
    pub fn new(registry: &'r Registry, placements: &[Placement], fit: Fit) -> Result<Self, Error> {
        let (mut places, mut all) = (Vec::<Placement>::new(), Pipeline::parse(registry, "")?);
        for placement in placements {
            let steps = Pipeline::parse(registry, &placement.passes)?.steps;
            if steps.is_empty() {
                let message = format!("name the passes to run at `{}` with `-p`", placement.stage);
                return Err(Error::new(ErrorKind::Usage, message));
            }
            let place = places.iter().position(|known| known.anchor == placement.anchor).unwrap_or(places.len());
            match places.get_mut(place) {
                Some(known) => known.passes.extend([",", &placement.passes]),
                None => places.push(placement.clone()),
            }
            all.steps.extend(steps.iter().map(|step| step.anew_at(place)));
        }
        for step in all.steps.iter_mut().filter(|step| step.pass.prepares()) {
            let anchor = Anchor { relation: Relation::After, pass: SSA_ANCHOR.into() };
            step.preparation = places.iter().position(|known| known.anchor == anchor).or_else(|| {
                places.push(Placement { passes: step.pass.name().into(), anchor, stage: "ssa".into() });
                Some(places.len() - 1)
            });
        }
        if places.len() > MOST_PLACES {
            return Err(Error::new(ErrorKind::Usage, format!("passes can run at no more than {MOST_PLACES} stages")));
        }
        let progress = Mutex::new(vec![Progress::NoTarget; all.steps.len()]);
        Ok(Self { places, all, fit, progress, triples: Mutex::default() })
    }

    pub fn anchor(&self, place: usize) -> Anchor {
        self.places[place].anchor.clone()
    }

    pub fn passes_at(&self, place: usize) -> &str {
        &self.places[place].passes
    }

    /// A pass for any target follows those beside it, so that what tidies up after a GPU's pass leaves the host alone.
    fn suits(&self, step: &Step, triple: &str) -> bool {
        let is_for_it = |step: &Step| step.pass.is_for(architecture_of(triple));
        let is_particular = |other: &&Step| other.place == step.place && !other.pass.is_for_any_target();
        let mut beside = self.all.steps.iter().filter(is_particular).peekable();
        self.fit == Fit::EachModule || (is_for_it(step) && (beside.peek().is_none() || beside.any(is_for_it)))
    }

    fn advance(&self, to: Progress, has_come_so_far: impl Fn(&Step) -> bool) {
        for (progress, step) in locked(&self.progress).iter_mut().zip(&self.all.steps) {
            if has_come_so_far(step) {
                *progress = to.max(*progress);
            }
        }
    }

    /// The places that have passes for a module.
    pub fn open(&self, triple: &str) -> Vec<usize> {
        locked(&self.triples).insert(triple.to_owned());
        self.advance(Progress::NoPlace, |step| self.suits(step, triple));
        let is_used =
            |&place: &usize| self.all.steps.iter().any(|step| step.is_due_at(place) && self.suits(step, triple));
        (0..self.places.len()).filter(is_used).collect()
    }

    /// Counts a module whose code is generated later. Only then can its places be looked for.
    pub fn defer(&self, triple: &str) {
        self.open(triple);
        self.advance(Progress::Ran, |step| self.suits(step, triple));
    }

    /// Passes of its own for a module, at those of its places that its pipeline has.
    pub fn passes_for(&self, triple: &str, places: &[usize]) -> Pipeline<'r> {
        let is_wanted = |step: &Step| places.contains(&step.place) && self.suits(step, triple);
        self.advance(Progress::Ran, is_wanted);
        self.all.with_steps(self.all.steps.iter().filter(|step| is_wanted(step)).map(|step| step.anew_at(step.place)))
    }

    /// Says that a module's pipeline lacks a place.
    pub fn miss(&self, triple: &str, place: usize) -> Result<(), Error> {
        if self.fit == Fit::EachModule { Err(self.never_reached(triple, place)) } else { Ok(()) }
    }

    fn never_reached(&self, triples: &str, place: usize) -> Error {
        let stage = &self.places[place].stage;
        Error::new(ErrorKind::Input, format!("LLVM's pipeline for {triples} never reaches `{stage}` with these flags"))
    }

    pub fn check_each_ran(&self) -> Result<(), Error> {
        let (triples, progress) = (locked(&self.triples), locked(&self.progress));
        // A pass for any target misses only because of another, which is then the one to name.
        let missed = self.all.steps.iter().zip(progress.iter()).filter(|(_, progress)| **progress != Progress::Ran);
        let Some((step, progress)) = missed.min_by_key(|(step, _)| step.pass.is_for_any_target()) else {
            return Ok(());
        };
        let list = |is_wanted: &dyn Fn(&str) -> bool| {
            triples.iter().map(String::as_str).filter(|triple| is_wanted(triple)).collect::<Vec<_>>().join(" and ")
        };
        if *progress == Progress::NoPlace {
            return Err(self.never_reached(&list(&|triple| self.suits(step, triple)), step.place));
        }
        let (name, needed) = (step.pass.name(), step.pass.targets());
        let message = format!("the pass `{name}` needs the target {needed}, but the code is for {}", list(&|_| true));
        Err(Error::new(ErrorKind::Input, message))
    }
}
