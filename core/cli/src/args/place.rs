//! Where in LLVM's pipeline the passes run.

use mirplug_wire::{Anchor, Relation, SSA_ANCHOR};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// Each stage, and the LLVM pass that it is found by.
const STAGES: [(&str, Relation, &str); 7] = [
    ("generic", Relation::Generic, "irtranslator"),
    ("ssa", Relation::After, SSA_ANCHOR),
    ("pre-sched", Relation::Before, "machine-scheduler"),
    ("post-sched", Relation::After, "machine-scheduler"),
    ("post-ra", Relation::After, "prologepilog"),
    ("pre-emit", Relation::After, "livedebugvalues"),
    ("last", Relation::Last, ""),
];

/// The LLVM passes that only optimize, so that code is still right without them.
const REPLACEABLE: [&str; 21] = [
    "block-placement",
    "branch-folder",
    "dead-mi-elimination",
    "early-ifcvt",
    "early-machinelicm",
    "early-tailduplication",
    "gcn-dpp-combine",
    "machine-combiner",
    "machine-cp",
    "machine-cse",
    "machine-latecleanup",
    "machine-sink",
    "opt-phis",
    "peephole-opt",
    "postmisched",
    "postra-machine-sink",
    "shrink-wrap",
    "si-fold-operands",
    "si-load-store-opt",
    "si-peephole-sdwa",
    "tailduplication",
];

#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Place {
    written: String,
    anchor: Anchor,
}

impl Place {
    pub fn anchor(&self) -> Anchor {
        self.anchor.clone()
    }
}

impl FromStr for Place {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (relation, pass) = match (text.split_once('='), STAGES.iter().find(|(stage, ..)| *stage == text)) {
            (_, Some(&(_, relation, pass))) => (relation, pass),
            (Some(("after", pass)), _) if !pass.is_empty() => (Relation::After, pass),
            (Some(("replace", pass)), _) if REPLACEABLE.contains(&pass) => (Relation::Instead, pass),
            (Some(("replace", _)), _) => {
                return Err(format!("only a pass that merely optimizes can be replaced: {}", REPLACEABLE.join(", ")));
            }
            _ => {
                return Err(format!("expected {}, after=PASS or replace=PASS", STAGES.map(|stage| stage.0).join(", ")));
            }
        };
        Ok(Self { written: text.to_owned(), anchor: Anchor { relation, pass: pass.to_owned() } })
    }
}

impl TryFrom<String> for Place {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Place> for String {
    fn from(place: Place) -> Self {
        place.written
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}
