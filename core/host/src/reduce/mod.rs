//! Cuts a file down for as long as a judge finds it interesting.
//!
//! A [`Cut`] lists things that might go, and makes a candidate without any run of them. The search tries ever shorter
//! runs. Each cut only simplifies, so the search ends; only candidates that read and verify reach the judge.

mod blocks;
mod body;
mod case;
mod header;
mod instructions;
mod module;
mod operands;
mod stand_ins;

use crate::{Error, Pipeline, Settings, Source};
use body::BodyCut;
use case::{Case, Reading};
use instructions::{Inputs, erase};
use stand_ins::StandIn;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

/// Things that might go from a case.
struct Cut<'a> {
    count: usize,
    /// The case without a run of them, unless that cannot be made.
    without: Box<dyn Fn(Range<usize>) -> Option<Case> + 'a>,
}

impl<'a> Cut<'a> {
    fn of<T: 'a>(items: Vec<T>, without: impl Fn(&[T]) -> Option<Case> + 'a) -> Option<Self> {
        Some(Self { count: items.len(), without: Box::new(move |run| without(&items[run])) })
    }
}

type FileCut = for<'a> fn(&Case, &'a Reading) -> Option<Cut<'a>>;

/// These are always taken to the end, since they make every later run quicker.
const FUNCTION_CUTS: [FileCut; 2] = [module::machine_functions, module::definitions];

const FILE_CUTS: [FileCut; 5] = [
    module::ir_of_machine_functions,
    module::attachments,
    module::unused_entities,
    |case, _| header::entries(case, header::TOP_LEVEL),
    |case, _| header::entries(case, header::NESTED),
];

/// With few blocks, each value reaches a return. It can then be observed there, and all that led on from it can go.
const BODY_CUTS: [BodyCut; 10] = [
    blocks::force_edges,
    blocks::merge,
    |f| erase(f, StandIn::Undefined, Inputs::Observed),
    operands::drop_optional,
    |f| erase(f, StandIn::Earlier, Inputs::Dropped),
    |f| erase(f, StandIn::Defined, Inputs::Observed),
    |f| erase(f, StandIn::Input, Inputs::Dropped),
    |f| erase(f, StandIn::Undefined, Inputs::Dropped),
    blocks::make_dead_ends,
    blocks::drop_live_ins,
];

/// Into how many runs a cut's items are split at most. Fine cuts wait until coarse ones have made the case small.
const FINENESS: [usize; 4] = [4, 16, 128, usize::MAX];

/// The search behind `mirplug reduce`. It is no part of the API.
pub struct Reducer<'a> {
    reading: Reading<'a>,
    input: Case,
    doubts: usize,
}

struct Search<'a, E> {
    reading: &'a Reading<'a>,
    judge: &'a mut dyn FnMut(&str) -> Result<bool, E>,
    best: Case,
    /// How many of its functions the verifier has doubts about.
    doubts: usize,
    /// The hash of each text that has been considered.
    seen: HashSet<u64>,
    hasher: RandomState,
    successes: usize,
}

impl<'a> Reducer<'a> {
    /// Reads and verifies the input.
    ///
    /// # Errors
    /// The first mistake in it.
    pub fn new(source: &Source, pipeline: &'a Pipeline<'a>, settings: &'a Settings) -> Result<Self, Error> {
        let reading = Reading { pipeline, settings, suspect: None };
        let (input, doubts) = reading.take_apart(source)?;
        Ok(Self { reading, input, doubts })
    }

    /// Keeps the function with this name, which saves the search for it.
    pub fn suspect(&mut self, function: &str) {
        self.reading.suspect = Some(function.into());
    }

    /// The last text that `judge` has accepted, if it has accepted any.
    ///
    /// # Errors
    /// The judge's first.
    pub fn run<E>(&self, judge: &mut dyn FnMut(&str) -> Result<bool, E>) -> Result<Option<String>, E> {
        let (reading, best, hasher) = (&self.reading, self.input.clone(), RandomState::new());
        let mut search =
            Search { reading, judge, best, doubts: self.doubts, seen: HashSet::new(), hasher, successes: 0 };
        for fineness in FINENESS {
            while search.round(fineness)? {}
        }
        Ok((search.successes > 0).then(|| search.best.text()))
    }
}

impl<'a, E> Search<'a, E> {
    /// Tries each cut, and tells whether any has worked.
    fn round(&mut self, fineness: usize) -> Result<bool, E> {
        let (reading, before) = (self.reading, self.successes);
        for cut in FUNCTION_CUTS {
            self.sweep(usize::MAX, |case| cut(case, reading))?;
        }
        for cut in FILE_CUTS {
            self.sweep(fineness, |case| cut(case, reading))?;
        }
        for index in 0..self.best.function_count() {
            for cut in BODY_CUTS {
                self.sweep(fineness, |case| body::cut(case, reading, index, cut))?;
            }
        }
        Ok(self.successes > before)
    }

    /// Goes from the last item to the first, so that a success leaves the places of those to come as they were.
    fn sweep(&mut self, fineness: usize, plan: impl Fn(&Case) -> Option<Cut<'a>>) -> Result<(), E> {
        let Some(mut cut) = plan(&self.best) else { return Ok(()) };
        let mut length = cut.count;
        while length > 0 && cut.count.div_ceil(length) <= fineness {
            let mut end = cut.count;
            while end > 0 {
                let start = end.saturating_sub(length);
                if (cut.without)(start..end).map_or(Ok(false), |candidate| self.consider(candidate))? {
                    let Some(next) = plan(&self.best) else { return Ok(()) };
                    cut = next;
                }
                end = start.min(cut.count);
            }
            length = if length == 1 { 0 } else { length.min(cut.count).div_ceil(2) };
        }
        Ok(())
    }

    fn consider(&mut self, candidate: Case) -> Result<bool, E> {
        let text = candidate.text();
        if candidate == self.best || !self.seen.insert(self.hasher.hash_one(&text)) {
            return Ok(false);
        }
        let doubts = self.reading.doubts_about(candidate.format, &text);
        let Some(doubts) = doubts.filter(|&doubts| doubts <= self.doubts) else { return Ok(false) };
        let is_kept = (self.judge)(&text)?;
        if is_kept {
            (self.best, self.doubts) = (candidate, doubts);
            self.successes += 1;
        }
        Ok(is_kept)
    }
}
