//! What a run has found. This is the format of `--json`, so fields are only ever added.

use super::code::Code;
use super::diff::Diff;
use super::measures::{Measure, Values};
use crate::measure::statistics::Estimate;
use serde::{Serialize, Serializer};
use std::collections::{BTreeMap, HashMap};

pub const FORMAT: u32 = 1;

#[derive(Default, Serialize)]
pub struct Results {
    pub format: u32,
    pub mirplug: &'static str,
    /// As on the command line.
    pub passes: String,
    /// The library that `before` comes from, unless that is a plain compile.
    pub against: Option<String>,
    pub totals: BTreeMap<Measure, Total>,
    pub run: Option<RunTime>,
    pub failures: Vec<Failed>,
    /// Captured modules for a target that the passes are not for.
    pub skipped: Vec<String>,
    pub files: Vec<File>,
}

#[derive(Serialize)]
pub struct Failed {
    pub name: String,
    pub error: String,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Sides<T> {
    pub before: T,
    pub after: T,
}

#[derive(Serialize)]
pub struct File {
    pub name: String,
    pub path: String,
    pub is_cached: bool,
    pub compile_seconds: Sides<f64>,
    #[serde(flatten)]
    pub values: Sides<Values>,
    pub functions: Vec<Function>,
}

#[derive(Serialize)]
pub struct Function {
    pub name: String,
    pub symbol: String,
    /// A function that a pass has added, or has made needless, is on one side only.
    #[serde(flatten)]
    pub values: Sides<Option<Values>>,
    #[serde(skip)]
    pub diff: Option<Diff>,
}

#[derive(Default, Serialize)]
pub struct Total {
    #[serde(serialize_with = "plainly")]
    pub before: f64,
    #[serde(serialize_with = "plainly")]
    pub after: f64,
    pub helped: usize,
    pub hurt: usize,
    pub best: Vec<Change>,
    pub worst: Vec<Change>,
}

#[derive(Serialize)]
pub struct Change {
    pub file: String,
    /// None for a measure of whole files.
    pub function: Option<String>,
    #[serde(flatten)]
    pub values: Sides<u64>,
}

#[derive(Serialize)]
pub struct RunTime {
    pub build_seconds: Sides<f64>,
    pub wall: Timed,
    pub cpu: Timed,
}

#[derive(Serialize)]
pub struct Timed {
    #[serde(flatten)]
    pub seconds: Sides<Estimate>,
    /// After over before, within each pair.
    pub ratio: Estimate,
    pub samples: Sides<Vec<f64>>,
}

/// A count has no `.0`.
fn plainly<S: Serializer>(value: &f64, out: S) -> Result<S::Ok, S::Error> {
    if value.fract() == 0.0 { out.serialize_u64(*value as u64) } else { out.serialize_f64(*value) }
}

impl Sides<u64> {
    pub fn harm(self, measure: Measure) -> f64 {
        measure.harm(self.before as f64, self.after as f64)
    }
}

impl Function {
    /// Pairs them by symbol. `diff` gets the symbol and the name, and both listings.
    pub fn pair(before: Code, after: Code, diff: impl Fn([&str; 2], Sides<&str>) -> Option<Diff>) -> Vec<Self> {
        let places: HashMap<_, _> = after.functions.iter().map(|function| function.symbol.clone()).zip(0..).collect();
        let mut left: Vec<_> = after.functions.into_iter().map(Some).collect();
        let partner = |old: super::code::Function| {
            let new = places.get(&old.symbol).and_then(|&place: &usize| left[place].take());
            (Some(old), new)
        };
        let mut pairs: Vec<_> = before.functions.into_iter().map(partner).collect();
        pairs.extend(left.into_iter().flatten().map(|new| (None, Some(new))));
        let function = |(old, new): (Option<super::code::Function>, Option<super::code::Function>)| {
            let (symbol, name) = old.as_ref().or(new.as_ref()).map(|it| (it.symbol.clone(), it.name.clone()))?;
            let [before, after] = [&old, &new].map(|side| side.as_ref().map_or("", |it| it.listing.as_str()));
            let diff = diff([&symbol, &name], Sides { before, after });
            Some(Self {
                name,
                symbol,
                diff,
                values: Sides { before: old.map(|it| it.values), after: new.map(|it| it.values) },
            })
        };
        pairs.into_iter().filter_map(function).collect()
    }

    /// A function that is not there takes nothing, but it has no occupancy.
    pub fn value(&self, measure: Measure) -> Option<Sides<u64>> {
        let on = |side: &Option<Values>| match side {
            Some(values) => values.get(&measure).copied(),
            None => (!measure.is_better_higher()).then_some(0),
        };
        Some(Sides { before: on(&self.values.before)?, after: on(&self.values.after)? })
    }
}

impl File {
    /// Its own value, or that of each function.
    pub fn values(&self, measure: Measure) -> impl Iterator<Item = (Option<&Function>, Sides<u64>)> {
        let own = self.values.before.get(&measure).zip(self.values.after.get(&measure));
        let functions =
            self.functions.iter().filter_map(move |function| Some((Some(function), function.value(measure)?)));
        own.map(|(&before, &after)| (None, Sides { before, after })).into_iter().chain(functions)
    }
}

impl Results {
    /// `top` is how many of the best and of the worst to name.
    pub fn add_up(&mut self, top: usize) {
        self.totals = Measure::all().filter_map(|measure| Some((measure, self.total(measure, top)?))).collect();
    }

    fn total(&self, measure: Measure, top: usize) -> Option<Total> {
        match measure {
            // Each file is timed once, which tells nothing of that file.
            Measure::CompileSeconds => {
                let sum = |side: fn(Sides<f64>) -> f64| self.files.iter().map(|file| side(file.compile_seconds)).sum();
                let (before, after) = (sum(|seconds| seconds.before), sum(|seconds| seconds.after));
                (!self.files.is_empty()).then(|| Total { before, after, ..Total::default() })
            }
            Measure::RunSeconds => self.run.as_ref().map(|RunTime { wall, .. }| Total {
                before: wall.seconds.before.median,
                after: wall.seconds.after.median,
                helped: (wall.ratio.high < 1.0).into(),
                hurt: (wall.ratio.low > 1.0).into(),
                ..Total::default()
            }),
            _ => self.count(measure, top),
        }
    }

    fn count(&self, measure: Measure, top: usize) -> Option<Total> {
        let all = || {
            self.files
                .iter()
                .flat_map(|file| file.values(measure).map(move |(function, values)| (file, function, values)))
        };
        all().next()?;
        let mut changed: Vec<_> = all().filter(|(.., values)| values.before != values.after).collect();
        changed.sort_by(|a, b| a.2.harm(measure).total_cmp(&b.2.harm(measure)));
        let (helped, hurt) = changed.split_at(changed.partition_point(|(.., values)| values.harm(measure) < 0.0));
        let change = |&(file, function, values): &(&File, Option<&Function>, _)| Change {
            file: file.name.clone(),
            function: function.map(|function| function.name.clone()),
            values,
        };
        Some(Total {
            before: all().map(|(.., values)| values.before as f64).sum(),
            after: all().map(|(.., values)| values.after as f64).sum(),
            helped: helped.len(),
            hurt: hurt.len(),
            best: helped.iter().take(top).map(change).collect(),
            worst: hurt.iter().rev().take(top).map(change).collect(),
        })
    }
}
