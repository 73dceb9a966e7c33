//! Looks up the target's names, and explains those that it lacks.

use super::{FunctionReader, Reader};
use crate::diagnostic::fail;
use crate::mir::file::changes;
use crate::{Diagnostic, Result};
use hashbrown::HashMap;
use mirplug_abi::{Name, Namespace, Opcode, Operand};
use mirplug_ir::{Dialect, Loader};
use mirplug_target::{BACK_ENDS, Subtarget, TargetSpec, did_you_mean};

/// The few hundred names that a file uses. Hashing into these beats searching the description's tens of thousands.
#[derive(Default)]
pub(super) struct Known {
    arch: &'static str,
    by_space: [HashMap<&'static str, u32>; 5],
    pub patterns: Option<Box<super::patterns::Patterns>>,
    /// Whether the patterns are of LLVM 23's dialect.
    is_newer: bool,
    /// Whether a line of the function being read may mean something else than it did in another.
    pub skips_patterns: bool,
    /// The spelling of the function being read, if it is LLVM 23's.
    pub dialect: Option<Box<Dialect>>,
    /// A bit for each operand of the instruction being read that has shown its type, in that dialect.
    pub shown_types: u64,
    /// Its registers that have a comment, by index.
    pub comments: Vec<(u32, Name)>,
    /// The opcodes to take as undescribed, in that dialect.
    pub misfits: Vec<Opcode>,
    obstacle: Option<Diagnostic>,
    /// Whether the function being read has a class or a sub-register index that the description lacks.
    has_undescribed_parts: bool,
    /// Where the function being read first has an address in place of a hint.
    pub lost_hint: Option<usize>,
}

impl Known {
    pub fn switch_to(&mut self, target: &'static Subtarget, is_newer: bool) {
        if (self.arch, self.is_newer) != (target.arch.as_str(), is_newer) {
            let misfits = std::mem::take(&mut self.misfits);
            *self = Self { arch: target.arch.as_str(), is_newer, misfits, ..Self::default() };
        }
        (self.dialect, self.obstacle) = (is_newer.then(Box::default), None);
        (self.lost_hint, self.has_undescribed_parts) = (None, false);
        self.comments.clear();
        (self.skips_patterns, self.shown_types) = (!self.misfits.is_empty(), 0);
    }
}

impl Reader {
    /// Makes it take these opcodes as undescribed in the MIR of LLVM 23 and later, where it can.
    pub fn set_misfits(&mut self, opcodes: &[Opcode]) {
        opcodes.clone_into(&mut self.known.misfits);
    }

    /// What had to be left out of the function that was read last.
    pub fn loss(&self) -> Option<Diagnostic> {
        let message =
            "range and alias metadata that llc printed as an address is left out, because its content is lost";
        self.known.lost_hint.map(|at| Diagnostic::warning(at, message))
    }

    /// Whether the function that was read last has a class or a sub-register index that the description lacks.
    pub fn met_undescribed_parts(&self) -> bool {
        self.known.has_undescribed_parts
    }

    /// Why the description would mislead any pass about the function that was read last.
    pub fn obstacle(&self) -> Option<&Diagnostic> {
        self.known.obstacle.as_ref()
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
        } else if !self.takes_unknown_names() {
            return fail(at, unknown_name(target, space, name));
        }
        if matches!(space, Namespace::CLASS | Namespace::SUBREG) {
            (self.reader.known.skips_patterns, self.reader.known.has_undescribed_parts) = (true, true);
        } else if space == Namespace::REGISTER {
            self.note_obstacle(at, format!("`${name}` is not described, so nothing tells which registers it overlaps"));
        }
        self.f.undescribed(space, name).map_or_else(|| too_many_names(at), Ok)
    }

    /// The opcode whose name is at byte `at`.
    #[inline]
    pub(super) fn opcode(&mut self, name: &str, at: usize) -> Result<Opcode> {
        match self.described(Namespace::OPCODE, name) {
            Some(number) => Ok(Opcode(number)),
            None => match changes::old_opcode(name).filter(|_| self.reader.known.is_newer) {
                Some(renamed) => Ok(renamed),
                None => self.undescribed(Namespace::OPCODE, name, at).map(Opcode),
            },
        }
    }

    /// Whether a name that the description lacks is no mistake.
    pub(super) fn takes_unknown_names(&self) -> bool {
        self.reader.takes_any_name || (self.reader.known.is_newer && changes::predates(self.f.target()))
    }

    /// Whether an operand has a register, a class or a sub-register index that the description lacks.
    pub(super) fn has_undescribed_name(&self, operand: Operand) -> bool {
        let is_undescribed = |space, number: u32| number >= self.f.target().count(space);
        is_undescribed(Namespace::SUBREG, operand.sub_reg().0.into())
            || match operand.vreg() {
                Some(vreg) => is_undescribed(Namespace::CLASS, self.f.vreg(vreg).class.0.into()),
                None => operand.is_reg() && is_undescribed(Namespace::REGISTER, operand.id),
            }
    }

    /// With no description at all, passes already know that they know nothing.
    pub(super) fn note_obstacle(&mut self, at: usize, message: String) {
        if !self.reader.takes_any_name {
            self.reader.known.obstacle.get_or_insert_with(|| Diagnostic::error(at, message));
        }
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
