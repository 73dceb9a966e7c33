//! Operand counts, kinds and classes, against the target description.

use super::opcode_name;
use crate::Function;
use mirplug_abi::*;

/// What is wrong, as plain data: putting it into words here would slow down every sound instruction.
#[derive(Clone, Copy)]
enum Problem {
    Miscounted,
    NoResult,
    UnwantedResult,
    NoRegister,
    NoImmediate,
    BrokenTie(usize),
    UndeclaredObject(&'static str, &'static str),
    UnwantedSubRegister,
    Unconstrained,
    WrongClass(RegClass),
    MissingImplicit(Operand),
}

type Outcome = Result<(), Problem>;

#[inline]
fn ensure(holds: bool, problem: Problem) -> Outcome {
    if holds { Ok(()) } else { Err(problem) }
}

#[inline]
pub(super) fn check(f: &Function, inst: Inst, info: &OpcodeInfo) -> super::Check {
    let checker = Checker { f, opcode: f.inst(inst).opcode, info, operands: f.operands(inst) };
    if checker.is_plainly_sound() {
        return Ok(());
    }
    checker.find_problem().map_err(|(index, problem)| checker.explain(opcode_name(f, inst), index, problem))
}

#[derive(Clone, Copy)]
struct Checker<'f> {
    f: &'f Function,
    opcode: Opcode,
    info: &'f OpcodeInfo,
    operands: &'f [Operand],
}

impl Checker<'_> {
    /// True for most sound instructions and for no other: those with only immediates and registers of the right
    /// classes, and just the implicit registers that are declared.
    #[inline]
    fn is_plainly_sound(self) -> bool {
        let target = self.f.target();
        let (described, declared) = (target.operand_infos(self.info), target.implicit_registers(self.info));
        if self.operands.len() != described.len() + declared.len() {
            return false;
        }
        let (explicit, implicit) = self.operands.split_at(described.len());
        let role_of = |operand: &Operand| operand.reg_flags() & (RegFlags::DEF | RegFlags::IMPLICIT);
        let is_explicit = |(index, (operand, wanted)): (usize, (&Operand, &OperandInfo))| {
            let is_result = index < self.info.def_count.into();
            if operand.kind == OperandKind::IMMEDIATE {
                return !is_result && wanted.tie == 0 && wanted.role != Role::REGISTER;
            }
            let Some(class) = operand.vreg().and_then(|vreg| self.f.vreg(vreg).class.get()) else { return false };
            let (sub_reg, wanted_class) = (operand.sub_reg(), target.operand_class(wanted));
            role_of(operand) == if is_result { RegFlags::DEF } else { RegFlags::NONE }
                && operand.tie == 0
                && wanted.role != Role::IMMEDIATE
                && ((sub_reg == SubReg::NONE && (wanted_class == class || wanted_class == RegClass::NONE))
                    || target.fits(class, sub_reg, wanted_class))
        };
        let is_declared = |(index, (operand, &reg)): (usize, (&Operand, &Reg))| {
            let written = if index < self.info.implicit_def_count.into() { RegFlags::DEF } else { RegFlags::NONE };
            role_of(operand) == RegFlags::IMPLICIT | written
                && operand.id == reg.0
                && operand.value == 0
                && operand.tie == 0
        };
        explicit.iter().zip(described.iter()).enumerate().all(is_explicit)
            && implicit.iter().zip(declared).enumerate().all(is_declared)
    }

    fn find_problem(self) -> Result<(), (usize, Problem)> {
        let target = self.f.target();
        let described = target.operand_infos(self.info);
        let Some((explicit, extra)) = self.operands.split_at_checked(described.len()) else {
            return Err((0, Problem::Miscounted));
        };
        let variadic = self.info.properties.has(Properties::VARIADIC);
        let with_roles = match self.opcode {
            // It declares a result that it may leave out, and that shifts all its other operands.
            Opcode::PATCHPOINT => 0,
            // LLVM lets the last listed operand of a variadic opcode stand for whatever follows.
            _ => described.len().saturating_sub(variadic.into()).max(self.info.def_count.into()),
        };
        for (index, (&operand, wanted)) in explicit.iter().zip(described.iter()).enumerate() {
            let role = if index < with_roles { self.check_role(index, operand, wanted) } else { Ok(()) };
            role.and_then(|()| self.check_operand(operand, || target.operand_class(wanted)))
                .map_err(|problem| (index, problem))?;
        }
        for (index, &operand) in (described.len()..).zip(extra) {
            use OperandKind as Kind;
            let may_follow =
                operand.is_implicit() || matches!(operand.kind, Kind::REGISTER_MASK | Kind::METADATA | Kind::MC_SYMBOL);
            let counted = ensure(may_follow || variadic, Problem::Miscounted);
            counted
                .and_then(|()| self.check_operand(operand, || RegClass::NONE))
                .map_err(|problem| (index, problem))?;
        }
        // A call's implicit registers depend on its convention.
        if self.info.properties.has(Properties::CALL) {
            Ok(())
        } else {
            self.check_implicit(extra).map_err(|problem| (0, problem))
        }
    }

    #[inline]
    fn check_role(self, index: usize, operand: Operand, wanted: &OperandInfo) -> Outcome {
        let is_optional_def = wanted.flags.has(OperandFlags::OPTIONAL_DEF);
        ensure(!operand.is_implicit(), Problem::Miscounted)?;
        if index < self.info.def_count.into() {
            return ensure(operand.is_def() || (is_optional_def && operand.is_reg()), Problem::NoResult);
        } else if !operand.is_reg() {
            return ensure(
                wanted.tie == 0 && (wanted.role != Role::REGISTER || operand.is_frame_index()),
                Problem::NoRegister,
            );
        }
        let may_define = || is_optional_def || self.info.properties.has(Properties::VARIADIC_DEFS);
        ensure(!operand.is_def() || may_define(), Problem::UnwantedResult)?;
        ensure(wanted.role != Role::IMMEDIATE, Problem::NoImmediate)?;
        let Some(tied) = usize::from(wanted.tie).checked_sub(1) else { return Ok(()) };
        let (own, other) = (Reg(operand.id), self.operands.get(tied).and_then(|other| other.reg()).unwrap_or_default());
        ensure(own == other || !own.is_physical() || !other.is_physical(), Problem::BrokenTie(tied))
    }

    #[inline(always)]
    fn check_operand(self, operand: Operand, wanted: impl FnOnce() -> RegClass) -> Outcome {
        let Some(reg) = operand.reg() else {
            return if operand.kind == OperandKind::IMMEDIATE { Ok(()) } else { self.check_reference(operand) };
        };
        if let Some(tied) = usize::from(operand.tie).checked_sub(1) {
            ensure(self.operands.get(tied).is_some_and(|other| other.is_def()), Problem::BrokenTie(tied))?;
        }
        let (target, sub_reg, wanted) = (self.f.target(), operand.sub_reg(), wanted());
        let Some(vreg) = reg.as_virtual().map(|vreg| self.f.vreg(vreg)) else {
            ensure(sub_reg == SubReg::NONE || reg == Reg::NONE, Problem::UnwantedSubRegister)?;
            return ensure(
                wanted == RegClass::NONE || reg == Reg::NONE || target.class_contains(wanted, reg),
                Problem::WrongClass(wanted),
            );
        };
        if vreg.class == RegClass::NONE {
            let is_stale_debug_use = self.opcode.is_debug() && vreg.first_def == Slot::NONE;
            ensure(!vreg.ty.is_none() || is_stale_debug_use, Problem::Unconstrained)?;
            ensure(sub_reg == SubReg::NONE, Problem::UnwantedSubRegister)?;
            return ensure(
                wanted == RegClass::NONE || self.info.properties.has(Properties::GENERIC),
                Problem::WrongClass(wanted),
            );
        }
        let fits_at_sight = sub_reg == SubReg::NONE && (wanted == RegClass::NONE || wanted == vreg.class);
        let is_undescribed = || {
            u32::from(vreg.class.0) >= target.count(Namespace::CLASS)
                || u32::from(sub_reg.0) >= target.count(Namespace::SUBREG)
        };
        let is_exempt = || !target.is_described() || self.opcode.is_debug() || is_undescribed();
        ensure(fits_at_sight || target.fits(vreg.class, sub_reg, wanted) || is_exempt(), Problem::WrongClass(wanted))
    }

    fn check_reference(self, operand: Operand) -> Outcome {
        let (prefix, key, exists) = match operand.kind {
            OperandKind::STACK_OBJECT => ("stack", "stack", self.f.stack_object(operand).is_some()),
            OperandKind::FIXED_STACK_OBJECT => ("fixed-stack", "fixedStack", self.f.stack_object(operand).is_some()),
            OperandKind::CONSTANT_POOL => ("const", "constants", self.f.pool_constant(operand).is_some()),
            OperandKind::JUMP_TABLE => ("jump-table", "jumpTable", self.f.jump_table(operand).is_some()),
            _ => return Ok(()),
        };
        ensure(exists, Problem::UndeclaredObject(prefix, key))
    }

    #[inline]
    fn check_implicit(self, extra: &[Operand]) -> Outcome {
        let target = self.f.target();
        for (index, &reg) in target.implicit_registers(self.info).iter().enumerate() {
            let defines = index < self.info.implicit_def_count.into();
            // A part will do: in wave32 code LLVM writes `$vcc_lo` where the opcode declares `$vcc`.
            let stands_for_it = |given: &Operand| {
                given.is_def() == defines && given.reg().is_some_and(|own| own == reg || target.overlap(own, reg))
            };
            let is_present = extra.get(index).is_some_and(stands_for_it) || extra.iter().any(stands_for_it);
            ensure(is_present, Problem::MissingImplicit(if defines { Operand::def(reg) } else { Operand::read(reg) }))?;
        }
        Ok(())
    }

    #[cold]
    fn explain(self, opcode: &str, index: usize, problem: Problem) -> String {
        let f = self.f;
        let operand = self.operands.get(index).copied().unwrap_or(Operand::imm(0));
        let (which, name) = (format!("operand {index} of {opcode}"), f.reg_name(operand.reg().unwrap_or_default()));
        match problem {
            Problem::Miscounted => {
                let found = self.operands.iter().filter(|operand| !operand.is_implicit()).count();
                let at_least = if self.info.properties.has(Properties::VARIADIC) { "at least " } else { "" };
                format!(
                    "{opcode} takes {at_least}{} explicit operands, counting results, but has {found}",
                    self.info.operand_count
                )
            }
            Problem::NoResult => format!("{which} is a result, so it must define a register"),
            Problem::UnwantedResult => format!("{which} is read, but it is written as a result"),
            Problem::NoRegister => format!("{which} must be a register, not this {}", operand.kind.name()),
            Problem::NoImmediate => format!("{which} must be an immediate, not a register"),
            Problem::BrokenTie(tied) => format!("{which} is tied to operand {tied}, which does not define {name}"),
            Problem::UndeclaredObject(prefix, key) => format!("%{prefix}.{} is not declared under `{key}`", operand.id),
            Problem::UnwantedSubRegister => format!("{name} has no class, so it takes no sub-register index"),
            Problem::Unconstrained if operand.vreg().is_some_and(|vreg| f.vreg(vreg).first_def == Slot::NONE) => {
                format!("{name} is read but never defined, and has no class or type{}", self.similar_register(&name))
            }
            Problem::Unconstrained => format!("{name} has neither a class nor a type{}", self.similar_register(&name)),
            Problem::WrongClass(wanted) => self.explain_class(&which, &name, operand, wanted),
            Problem::MissingImplicit(missing) => {
                let flag = if missing.is_def() { "implicit-def" } else { "implicit" };
                format!("{opcode} lacks its operand `{flag} {}`", f.reg_name(Reg(missing.id)))
            }
        }
    }

    fn explain_class(self, which: &str, name: &str, operand: Operand, wanted: RegClass) -> String {
        let class_name = |class: RegClass| self.f.name_of(Namespace::CLASS, class.0);
        let needs = format!("{which} must be in class {}", class_name(wanted));
        let Some(class) = operand.vreg().and_then(|vreg| self.f.vreg(vreg).class.get()) else {
            return format!("{needs}, which {name} is not");
        };
        let part = self.f.name_of(Namespace::SUBREG, operand.sub_reg().0);
        match operand.sub_reg() {
            SubReg::NONE => format!("{needs}, but {name} is in {}", class_name(class)),
            index if self.f.target().fits(class, index, RegClass::NONE) => {
                format!("{needs}, which {name}.{part} of {} is not", class_name(class))
            }
            _ => format!("{name} is in class {}, which has no {part}", class_name(class)),
        }
    }

    fn similar_register(self, name: &str) -> String {
        let named = self.f.vregs().iter().filter(|vreg| vreg.name != Name::NONE && vreg.first_def != Slot::NONE);
        let names: Vec<String> =
            named.map(|vreg| format!("%{}", self.f.text(vreg.name))).filter(|other| other != name).collect();
        mirplug_target::did_you_mean(name, names.iter().map(String::as_str))
    }
}
