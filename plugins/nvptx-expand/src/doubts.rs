//! Warns where the pass works for another GPU than the one that may have been meant, if that changes its result.

use crate::gpu::Gpu;
use mirplug_sdk::legalize::{Action, Query, Rules};
use mirplug_sdk::log;
use mirplug_sdk::prelude::*;
use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A module's warnings. They wait for its end, so that each comes once and in one order.
#[derive(Default)]
pub(crate) struct Doubts(Mutex<BTreeSet<String>>);

impl Doubts {
    /// `used` is the GPU that `f` is about to be expanded for.
    pub fn note(&self, f: &Function, used: Gpu) {
        let cpu = f.target().cpu();
        let (meant, warning) = match f.attribute("target-cpu") {
            Some(own) => {
                let Some(named) = Gpu::named(own, f.attribute("target-features").unwrap_or_default()) else { return };
                let meant = Gpu { ptx: named.ptx.max(used.ptx), ..named };
                if meant == used {
                    return;
                }
                let what = if own == cpu { "PTX version" } else { own };
                (meant, format!("`--cpu {cpu}` overrules the file's {what}, which packs other operations"))
            }
            None if used.sm == Gpu::DEFAULT_SM => {
                (Gpu::NEWEST, format!("{cpu}, the default GPU, packs less than later ones; name yours with `--cpu`"))
            }
            None => return,
        };
        let is_known = self.warnings().contains(&warning);
        if !is_known && treat_differently(f, used, meant) {
            self.warnings().insert(warning);
        }
    }

    pub fn report(&self) {
        self.warnings().iter().for_each(|warning| log::warn!("{warning}"));
    }

    fn warnings(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn treat_differently(f: &Function, a: Gpu, b: Gpu) -> bool {
    let differs = move |query: &Query| {
        let moved = |gpu: Gpu| gpu.register_lanes(query.ty()).filter(|_| query.moves_lanes());
        !query.ty().is_scalable() && (a.packed_lanes(query), moved(a)) != (b.packed_lanes(query), moved(b))
    };
    Rules::default().rule("differs", differs, Action::Scalarize).illegal(f).next().is_some()
}
