//! Where in LLVM's pipeline the passes run.

use std::fmt;
use std::str::FromStr;

/// Each stage, and the LLVM pass that it follows.
const STAGES: [(&str, &str); 4] = [
    ("generic", "irtranslator"),
    ("ssa", "finalize-isel"),
    ("post-ra", "prologepilog"),
    ("pre-emit", "livedebugvalues"),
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

#[derive(Clone)]
pub struct Place {
    written: String,
    for_bridge: String,
}

impl Place {
    /// `after=PASS` or `replace=PASS`.
    pub fn for_bridge(&self) -> &str {
        &self.for_bridge
    }

    pub fn needs_global_isel(&self) -> bool {
        self.written == "generic"
    }
}

impl FromStr for Place {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let for_bridge = match (text.split_once('='), STAGES.iter().find(|(stage, _)| *stage == text)) {
            (_, Some((_, pass))) => format!("after={pass}"),
            (Some(("after", pass)), _) if !pass.is_empty() => text.to_owned(),
            (Some(("replace", pass)), _) if REPLACEABLE.contains(&pass) => text.to_owned(),
            (Some(("replace", _)), _) => {
                return Err(format!("only a pass that merely optimizes can be replaced: {}", REPLACEABLE.join(", ")));
            }
            _ => return Err("expected generic, ssa, post-ra, pre-emit, after=PASS or replace=PASS".into()),
        };
        Ok(Self { written: text.to_owned(), for_bridge })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}
