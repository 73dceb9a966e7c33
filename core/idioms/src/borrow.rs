//! Registers and flags that are always to be had, since they are saved and restored if need be.

use crate::cpu::{Cpu, Roles, class, members, register};
use crate::{Emitter, Frame, Result, cfi};
use mirplug_abi::*;
use mirplug_ir::refuse;

/// What code may keep below the stack pointer: on x86-64 by the System V ABI, and on AArch64 by Darwin's.
const RED_ZONE: i64 = 128;
/// AArch64's number for `NZCV` among its system registers.
const NZCV: i64 = 0xDA10;

impl Emitter<'_> {
    /// Fills `wanted`, and moves to the point at which those may be overwritten. Gives how far the stack pointer is
    /// lowered there.
    pub fn borrow_registers(&mut self, taken: &[Reg], wanted: &mut [Reg], frame: &mut Frame) -> Result<i64> {
        self.borrow(taken, wanted, frame, false)
    }

    /// With `always_saves`, it saves even a free register, which a pass may have borrowed and not yet read.
    pub(crate) fn borrow(
        &mut self,
        taken: &[Reg],
        wanted: &mut [Reg],
        frame: &mut Frame,
        always_saves: bool,
    ) -> Result<i64> {
        let roles = Roles::of(self.f)?;
        if !self.is_allocated() {
            for reg in wanted {
                *reg = self.f.new_vreg(roles.general, Bank::NONE, Type::NONE)?.into();
            }
            return Ok(0);
        }
        let (f, target) = (&*self.f, self.f.target());
        // Where a function's own convention is not known, that of the platform still tells which to leave alone.
        let Some(usual) = f.convention().cloned().or_else(|| target.convention()) else {
            return refuse(format_args!("the reserved registers of `{}` are not known", target.triple.as_str()));
        };
        let is_open = |&reg: &Reg| {
            let mut fixed = taken.iter().chain([&roles.link, &roles.frame_pointer]);
            !usual.reserves(reg) && !fixed.any(|&other| target.overlap(reg, other))
        };
        let mut open: Vec<_> =
            members(f, roles.general).filter(is_open).map(|it| (f.register_state(self.at, it), it)).collect();
        open.sort_by_key(|&(state, reg)| (state != RegState::NONE, usual.callee_saved.contains(&reg)));
        let Some(chosen) = open.get(..wanted.len()) else {
            return refuse(format_args!(
                "there are not {} general registers besides those that are taken",
                wanted.len()
            ));
        };
        wanted.iter_mut().zip(chosen).for_each(|(reg, &(_, found))| *reg = found);
        let unless_live = |state: RegState| if state.has(RegState::LIVE) { RegFlags::NONE } else { RegFlags::UNDEF };
        let busy = chosen.iter().filter(|(state, _)| always_saves || *state != RegState::NONE);
        let saved: Vec<_> = busy.map(|&(state, reg)| Operand::read(reg).with_flags(unless_live(state))).collect();
        if saved.is_empty() { Ok(0) } else { self.spill(roles, &saved, frame) }
    }

    /// Moves to a point at which the flags may be overwritten.
    pub fn borrow_flags(&mut self, taken: &[Reg], frame: &mut Frame) -> Result {
        let (roles, flags) = (Roles::of(self.f)?, self.f.target().flags_register);
        if flags == Reg::NONE || !self.f.register_state(self.at, flags).has(RegState::LIVE) {
            return Ok(());
        }
        let mut holder = [Reg::NONE];
        let restore = match roles.cpu {
            Cpu::X86 if self.is_allocated() => return self.spill(roles, &[Operand::read(flags)], frame).map(drop),
            // A later pass turns such copies into tests of the conditions that are read.
            Cpu::X86 if self.stage.has(Stage::SSA) => {
                let holder = self.f.new_vreg(class(self.f, "gr32"), Bank::NONE, Type::NONE)?.into();
                self.copy(holder, flags)?;
                self.insert(Opcode::COPY, &[Operand::def(flags), Operand::read(holder)], &[])?
            }
            Cpu::X86 => return refuse("x86's flags can be saved at `ssa` and after allocation, but not in between"),
            _ => {
                self.borrow_registers(taken, &mut holder, frame)?;
                let implicit = |operand: Operand| operand.with_flags(RegFlags::IMPLICIT);
                self.emit("MRS", &[Operand::def(holder[0]), Operand::imm(NZCV), implicit(Operand::read(flags))])?;
                self.emit("MSR", &[Operand::imm(NZCV), Operand::read(holder[0]), implicit(Operand::def(flags))])?
            }
        };
        self.at.before = restore;
        Ok(())
    }

    /// Saves registers below the stack pointer and its red zone, restores them, and moves to the point between.
    fn spill(&mut self, roles: Roles, saved: &[Operand], frame: &mut Frame) -> Result<i64> {
        if !self.f.is_frame_laid_out() && !self.f.objects().stack.is_empty() {
            return refuse("nothing can be saved between register allocation and the layout of the frame");
        } else if self.f.target().object_format() == Some(mirplug_target::ObjectFormat::Coff) {
            return refuse("Windows' unwind info cannot describe a stack pointer that moves in a function's body");
        }
        let (here, stack) = (frame.state_at(self.f, self.at)?, roles.stack_pointer);
        let is_flags = saved[0].reg() == Some(self.f.target().flags_register);
        let skipped = if roles.cpu == Cpu::Riscv { 0 } else { RED_ZONE };
        let bytes = skipped + if is_flags { 0 } else { (8 * saved.len()).next_multiple_of(16) as i64 };
        let note_depth = |emitter: &mut Self, depth: i64| match here.cfa_offset_from(stack) {
            Some(offset) => {
                emitter.cfi(Cfi { kind: CfiKind::DEF_CFA_OFFSET, offset: offset + depth, ..Cfi::default() })
            }
            None => Ok(()),
        };
        let slots = || saved.iter().zip((0..).step_by(8));
        let is_callers = |reg| here.must_describe(reg).then(|| here.distance_to_cfa(stack)).flatten();

        self.move_stack_pointer(roles, -bytes)?;
        note_depth(self, bytes)?;
        if is_flags {
            let direction = Operand::read(register(self.f, "df")).with_flags(RegFlags::IMPLICIT | RegFlags::UNDEF);
            self.emit("PUSHF64", &[direction])?;
            note_depth(self, bytes + 8)?;
        }
        for (&value, offset) in slots().filter(|_| !is_flags) {
            self.access_slot(roles, value, offset)?;
            if let Some(distance) = is_callers(Reg(value.id)) {
                self.describe_save(roles, Reg(value.id), offset - bytes - distance)?;
            }
        }
        let last_save = self.at.before.get().map_or(self.f.block(self.at.block).last, |next| self.f.inst(next).prev);

        if is_flags {
            self.emit("POPF64", &[])?;
            note_depth(self, bytes)?;
        }
        for (&value, offset) in slots().filter(|_| !is_flags) {
            self.access_slot(roles, Operand::def(Reg(value.id)), offset)?;
            if is_callers(Reg(value.id)).is_some() {
                self.cfi(Cfi { kind: CfiKind::RESTORE, reg: Reg(value.id), ..Cfi::default() })?;
            }
        }
        self.move_stack_pointer(roles, bytes)?;
        note_depth(self, 0)?;
        frame.accept_edits(self.f);
        self.at.before = self.f.inst(last_save).next;
        Ok(bytes + if is_flags { 8 } else { 0 })
    }

    /// LLVM mends x86's directives with one place for each register, and stops at a second. The value is then called lost.
    fn describe_save(&mut self, roles: Roles, reg: Reg, offset: i64) -> Result {
        let f = &*self.f;
        let mut directives = f
            .all_insts()
            .flat_map(|inst| f.operands(inst))
            .filter(|it| it.kind == OperandKind::CFI)
            .map(|&it| cfi::read(f, it));
        let is_elsewhere = |other: Cfi| other.kind == CfiKind::OFFSET && other.reg == reg && other.offset != offset;
        let is_lost = roles.cpu == Cpu::X86 && !f.is_final() && directives.any(is_elsewhere);
        drop(directives);
        self.cfi(Cfi {
            kind: if is_lost { CfiKind::UNDEFINED } else { CfiKind::OFFSET },
            reg,
            offset,
            other: Reg::NONE,
        })
    }

    fn move_stack_pointer(&mut self, roles: Roles, bytes: i64) -> Result {
        let stack = roles.stack_pointer;
        self.compute_address(stack, &Address::new(stack, bytes), &mut crate::Labels::default())
    }

    /// Loads a definition, and stores a use.
    fn access_slot(&mut self, roles: Roles, value: Operand, offset: i64) -> Result {
        let (stack, nothing) = (Operand::read(roles.stack_pointer), Operand::read(Reg::NONE));
        let x86 = [stack, Operand::imm(1), nothing, Operand::imm(offset), nothing];
        match (roles.cpu, value.is_def()) {
            (Cpu::X86, true) => self.emit("MOV64rm", &[&[value], &x86[..]].concat()),
            (Cpu::X86, false) => self.emit("MOV64mr", &[&x86[..], &[value]].concat()),
            (Cpu::AArch64, is_load) => {
                self.emit(if is_load { "LDRXui" } else { "STRXui" }, &[value, stack, Operand::imm(offset / 8)])
            }
            (Cpu::Riscv, is_load) => {
                self.emit(if is_load { "LD" } else { "SD" }, &[value, stack, Operand::imm(offset)])
            }
        }
        .map(drop)
    }

    fn cfi(&mut self, directive: Cfi) -> Result {
        let operand = cfi::operand(self.f, directive)?;
        self.insert(Opcode::CFI_INSTRUCTION, &[operand], &[]).map(drop)
    }
}
