//! What a file of LLVM 23 or later has, and its description may not.

use super::File;
use super::changes::{self, NEWER_LLVM};
use mirplug_abi::{Inst, TypeKind};
use mirplug_ir::Function;
use mirplug_target::{Subtarget, TargetError, TargetSpec};

impl File<'_> {
    /// Whether its functions for `target` are in the dialect of LLVM 23 and later.
    pub(in crate::mir) fn is_newer(&self, target: &Subtarget) -> bool {
        self.printer.unwrap_or(target.llvm_version()) >= NEWER_LLVM
    }

    /// Whether LLVM 23 or a later one printed it, and `target` comes from an earlier one.
    pub fn outruns(&self, target: &Subtarget) -> bool {
        self.is_newer(target) && changes::predates(target)
    }

    /// What passes have put into `function` that the LLVM which printed the file lacks, or would misread.
    pub fn outdated(&self, function: &Function) -> Option<String> {
        changes::outdated(function)
    }

    /// Whether `inst` is a phi of a float and a register with no kind, such as `s32`. To LLVM, that matches any.
    pub fn joins_kinds(&self, function: &Function, inst: Inst) -> bool {
        let Some(dialect) = function.dialect().filter(|_| function.inst(inst).opcode.is_phi()) else { return false };
        let vregs = || function.operands(inst).iter().filter_map(|operand| operand.vreg());
        let ty = |vreg| function.vreg(vreg).ty;
        let is_kindless = |vreg| ty(vreg).kind == TypeKind::SCALAR && !dialect.is_integer(vreg, ty(vreg).size);
        vregs().any(is_kindless) && vregs().any(|vreg| ty(vreg).holds_floats())
    }

    /// The CPU that `function` is for, if the description lacks it and nothing else says what the CPU can do.
    pub fn unknown_cpu(&self, function: &Function) -> Option<String> {
        let (cpu, target) = (self.targets.spec_for(function.name(), &self.flags).cpu, function.target());
        // For other targets, clang lists the features. A GPU's rules follow from its name alone.
        let is_known = matches!(&*cpu, "" | "generic") || cpu == target.cpu.as_str() || !target.is_described();
        (!is_known && (target.arch.as_str() == "amdgcn" || function.attribute("target-features").is_none()))
            .then_some(cpu)
    }

    /// `spec` without the file's own CPU and features that the description lacks. A flag's are still mistakes.
    pub(super) fn nearest_subtarget(&self, spec: &TargetSpec) -> Result<&'static Subtarget, TargetError> {
        let mut spec = spec.clone();
        let target = Subtarget::get(&spec).or_else(|_| {
            spec.cpu.clone_from(&self.flags.cpu);
            Subtarget::get(&spec)
        })?;
        let is_kept = |item: &&str| {
            !target.unknown_features().contains(&item.trim_start_matches(['+', '-']))
                || self.flags.features.split(',').any(|given| given == *item)
        };
        if target.unknown_features().is_empty() {
            return Ok(target);
        }
        spec.features = spec.features.split(',').filter(is_kept).collect::<Vec<_>>().join(",");
        Subtarget::get(&spec)
    }
}
