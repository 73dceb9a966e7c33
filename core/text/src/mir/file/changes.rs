//! Where LLVM 23's types and opcodes differ from LLVM 22's.

use hashbrown::HashMap;
use mirplug_abi::{Namespace, Opcode, RegClass, Slot, TypeKind};
use mirplug_ir::Function;
use mirplug_target::Subtarget;
use std::sync::LazyLock;

/// The first LLVM whose MIR has other forms than those that passes see.
pub(in crate::mir) const NEWER_LLVM: u32 = 23;

/// The opcodes that have only a new name.
const RENAMED: [(Opcode, &str); 2] =
    [(Opcode::G_CTLZ_ZERO_UNDEF, "G_CTLZ_ZERO_POISON"), (Opcode::G_CTTZ_ZERO_UNDEF, "G_CTTZ_ZERO_POISON")];

/// How LLVM 23 spells each float format in a generic type.
pub(in crate::mir) const FLOAT_TYPES: [(TypeKind, &str); 7] = [
    (TypeKind::HALF, "f16"),
    (TypeKind::BFLOAT, "bf16"),
    (TypeKind::FLOAT, "f32"),
    (TypeKind::DOUBLE, "f64"),
    (TypeKind::X86_FP80, "f80"),
    (TypeKind::FP128, "f128"),
    (TypeKind::PPC_FP128, "ppcf128"),
];

/// The index of the immediate that `SUBREG_TO_REG` has lost.
pub(in crate::mir) const LOST_IMMEDIATE: usize = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    /// The opcode is gone, or has other operands.
    Form,
    /// The opcode does more than it did.
    Effects,
    /// The class is gone.
    Class,
}

/// No two targets have a name of this list in common, unless all have.
static CHANGES: LazyLock<HashMap<String, Change>> = LazyLock::new(|| {
    let entries = include_str!("changes.txt").lines().filter_map(|line| line.split_once(' '));
    let mut changes = HashMap::new();
    for (heading, names) in entries {
        let names = names.split(' ');
        match heading {
            "form" => changes.extend(names.map(|name| (name.to_owned(), Change::Form))),
            "effects" => changes.extend(names.map(|name| (name.to_owned(), Change::Effects))),
            "class" => changes.extend(names.map(|name| (name.to_ascii_lowercase(), Change::Class))),
            _ => {}
        }
    }
    changes
});

/// Whether LLVM 23's forms must be turned into the description's and back. One from LLVM 23 itself needs none of that.
pub(in crate::mir) fn predates(target: &Subtarget) -> bool {
    target.llvm_version() < NEWER_LLVM
}

pub(in crate::mir) fn old_opcode(new_name: &str) -> Option<Opcode> {
    RENAMED.iter().find(|(_, name)| *name == new_name).map(|&(opcode, _)| opcode)
}

pub(in crate::mir) fn new_name(opcode: Opcode) -> Option<&'static str> {
    RENAMED.iter().find(|(old, _)| *old == opcode).map(|&(_, name)| name)
}

/// What is left of an opcode's change once the reader and the writer have converted it.
fn change_of(target: &Subtarget, opcode: Opcode) -> Option<Change> {
    let is_converted = opcode == Opcode::SUBREG_TO_REG || new_name(opcode).is_some();
    let name = target.name(Namespace::OPCODE, opcode.0).filter(|_| predates(target) && !is_converted)?;
    CHANGES.get(name).copied()
}

/// Whether the description of `opcode` would mislead a pass.
pub(in crate::mir) fn is_misdescribed(target: &Subtarget, opcode: Opcode) -> bool {
    change_of(target, opcode).is_some()
}

/// What a pass has put into `f` that LLVM 23 lacks or would misread. The reader leaves no such thing described.
pub(super) fn outdated(f: &Function) -> Option<String> {
    let target = f.dialect().map(|_| f.target()).filter(|target| predates(target))?;
    let mut opcodes = f.all_insts().map(|inst| f.inst(inst).opcode);
    if let Some(opcode) = opcodes.find(|&opcode| change_of(target, opcode) == Some(Change::Form)) {
        let name = f.name_of(Namespace::OPCODE, opcode.0);
        return Some(format!("{name}, which LLVM {NEWER_LLVM} lacks or gives other operands"));
    }
    let name = |class: RegClass| target.name(Namespace::CLASS, class.0.into());
    let mut classes = f.vregs().iter().filter(|vreg| vreg.first_def != Slot::NONE).filter_map(|vreg| name(vreg.class));
    let gone = classes.find(|&class| CHANGES.get(class) == Some(&Change::Class))?;
    Some(format!("a register in {gone}, a class that LLVM {NEWER_LLVM} lacks"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use mirplug_target::{BACK_ENDS, TargetSpec};

    #[test]
    fn each_changed_name_is_of_one_bundled_target() {
        let targets = BACK_ENDS.map(|arch| Subtarget::get(&TargetSpec::new(arch, "", "")).unwrap());
        assert!(CHANGES.len() > 1000);
        for (name, &change) in CHANGES.iter().filter(|(name, _)| !Opcode::SHARED_NAMES.contains(&name.as_str())) {
            let space = if change == Change::Class { Namespace::CLASS } else { Namespace::OPCODE };
            assert_eq!(targets.iter().filter(|target| target.find(space, name).is_some()).count(), 1, "{name}");
        }
    }
}
