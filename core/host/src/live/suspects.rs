//! What passes are at work on or have failed on, as it came, so that a fault can be run again.

use super::function::Live;
use super::locked;
use crate::{Format, Reproducer, Source};
use mirplug_target::TargetSpec;
use mirplug_text::mir;
use std::sync::{Arc, Mutex};

pub(super) enum Suspect {
    Function(Live),
    /// LLVM IR.
    Module(Vec<u8>, TargetSpec),
}

/// Each with its place.
#[derive(Default)]
pub(super) struct Suspects(Mutex<Vec<(Arc<Suspect>, usize)>>);

impl Suspects {
    pub fn add(&self, suspect: Suspect, place: usize) -> Arc<Suspect> {
        let suspect = Arc::new(suspect);
        locked(&self.0).push((Arc::clone(&suspect), place));
        suspect
    }

    pub fn clear(&self, suspect: Arc<Suspect>) -> Option<Suspect> {
        locked(&self.0).retain(|(other, _)| !Arc::ptr_eq(other, &suspect));
        Arc::into_inner(suspect)
    }

    /// LLVM itself cannot read the file of a machine function, which has no real IR.
    pub fn reproducer(&self, function: &str) -> Option<(Reproducer, usize)> {
        let isolate = |suspect: &Suspect| match suspect {
            Suspect::Function(live) if live.message.name == function => {
                let function = live.load().ok()?;
                let mut text = mir::stand_in_module(&function).into_bytes();
                mir::write_function(&function, &mut text, &mut Vec::new());
                let (text, target) = (String::from_utf8_lossy(&text).into(), live.context.spec.clone());
                Some(Reproducer { text, format: Format::Mir, target })
            }
            Suspect::Function(_) => None,
            Suspect::Module(text, target) => Reproducer::of(&Source::decode("module.ll", text).ok()?, target, function),
        };
        locked(&self.0).iter().rev().find_map(|(suspect, place)| Some((isolate(suspect)?, *place)))
    }
}
