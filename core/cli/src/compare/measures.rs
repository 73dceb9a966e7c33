//! What is measured.

use clap::ValueEnum;
use mirplug_wire::Figure;
use serde::{Deserialize, Serialize};

/// Its name is a key of the JSON, and a word on the command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Measure {
    Bytes,
    Instructions,
    Cycles,
    Stack,
    Spills,
    Reloads,
    Vgprs,
    Agprs,
    Sgprs,
    Scratch,
    Occupancy,
    Registers,
    Data,
    CompileSeconds,
    RunSeconds,
}

impl Measure {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    pub fn name(self) -> String {
        self.to_possible_value().expect("none is hidden").get_name().to_owned()
    }

    pub fn is_time(self) -> bool {
        matches!(self, Self::CompileSeconds | Self::RunSeconds)
    }

    pub fn is_better_higher(self) -> bool {
        self == Self::Occupancy
    }

    /// How much worse `after` is.
    pub fn harm(self, before: f64, after: f64) -> f64 {
        if self.is_better_higher() { before - after } else { after - before }
    }
}

impl From<Figure> for Measure {
    fn from(figure: Figure) -> Self {
        match figure {
            Figure::Instructions => Self::Instructions,
            Figure::Cycles => Self::Cycles,
            Figure::Stack => Self::Stack,
            Figure::Spills => Self::Spills,
            Figure::Reloads => Self::Reloads,
            Figure::Vgprs => Self::Vgprs,
            Figure::Agprs => Self::Agprs,
            Figure::Sgprs => Self::Sgprs,
            Figure::Scratch => Self::Scratch,
            Figure::Occupancy => Self::Occupancy,
        }
    }
}

/// The values of the measures that apply to a function or a file.
pub type Values = std::collections::BTreeMap<Measure, u64>;
