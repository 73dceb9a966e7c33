//! Looks up the target's names, and explains those that it lacks.

use super::FunctionReader;
use crate::Result;
use crate::diagnostic::fail;
use hashbrown::HashMap;
use mirplug_abi::Namespace;
use mirplug_ir::Loader;
use mirplug_target::{BACK_ENDS, Subtarget, TargetSpec, did_you_mean};

/// The few hundred names that a file uses. Hashing into these beats searching the description's tens of thousands.
#[derive(Default)]
pub(super) struct Known {
    arch: &'static str,
    by_space: [HashMap<&'static str, u32>; 5],
    pub patterns: Option<Box<super::patterns::Patterns>>,
}

impl Known {
    pub fn switch_to(&mut self, target: &'static Subtarget) {
        if self.arch != target.arch.as_str() {
            *self = Self { arch: target.arch.as_str(), ..Self::default() };
        }
    }
}

impl FunctionReader<'_> {
    /// The number of an opcode, register, class, sub-register index or bank, if the description has it.
    #[inline(always)]
    pub(super) fn described(&mut self, space: Namespace, name: &str) -> Option<u32> {
        self.reader.known.by_space[space.0 as usize].get(name).copied().or_else(|| self.search(space, name))
    }

    #[cold]
    fn search(&mut self, space: Namespace, name: &str) -> Option<u32> {
        let known = &mut self.reader.known.by_space[space.0 as usize];
        let target = self.f.target();
        let number = target.find(space, name).filter(|_| !name.is_empty())?;
        known.insert(target.name(space, number)?, number);
        Some(number)
    }

    /// The number of the name at byte `at`. With no description, any name gets one.
    #[inline]
    pub(super) fn number(&mut self, space: Namespace, name: &str, at: usize) -> Result<u32> {
        self.described(space, name).map_or_else(|| self.undescribed(space, name, at), Ok)
    }

    #[cold]
    pub(super) fn undescribed(&mut self, space: Namespace, name: &str, at: usize) -> Result<u32> {
        let target = self.f.target();
        if name.is_empty() {
            return self.s.expected(&format!("the name of a {}", space.name()));
        } else if !self.reader.takes_any_name {
            return fail(at, unknown_name(target, space, name));
        }
        self.f.undescribed(space, name).map_or_else(|| too_many_names(at), Ok)
    }
}

pub(super) fn too_many_names<T>(at: usize) -> Result<T> {
    fail(at, format!("a function may use at most {} undescribed names and target flags", Loader::MAX_NUMBERED_NAMES))
}

pub(super) fn unknown_name(target: &Subtarget, space: Namespace, name: &str) -> String {
    let has_it = |arch: &&str| {
        Subtarget::get(&TargetSpec::new(arch, "", "")).is_ok_and(|other| other.find(space, name).is_some())
    };
    let mut hint = did_you_mean(name, target.names(space));
    if let Some(arch) = BACK_ENDS.into_iter().find(has_it) {
        hint = format!(", though {arch} does{hint}");
    }
    format!("{} has no {} `{name}`{hint}", target.arch.as_str(), space.name())
}
