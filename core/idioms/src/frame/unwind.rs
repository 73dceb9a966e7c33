//! Follows the unwind directives, and compares what they say with what is so.

use super::state::{State, Tracked, Value};
use super::{Analysis, disturbs_frame};
use crate::cfi;
use crate::cpu::{Cpu, Roles, members};
use mirplug_abi::*;
use mirplug_ir::{Checkpoint, Fault, Function};
use mirplug_target::ObjectFormat;
use smallvec::SmallVec;
use std::collections::HashSet;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rule {
    AtOffset(i64),
    InRegister(Reg),
    Lost,
}

/// One row of the unwinder's table.
#[derive(Clone, Default)]
pub(crate) struct Table {
    /// None if there is no table, or it has an expression.
    cfa: Option<(Reg, i64)>,
    /// A register with no rule holds the caller's value.
    rules: SmallVec<[(Reg, Rule); 8]>,
    remembered: Vec<Self>,
}

impl Table {
    pub fn on_entry(roles: Roles) -> Self {
        let pushed = (roles.call_bytes() != 0).then_some((roles.link, Rule::AtOffset(-roles.call_bytes())));
        Self {
            cfa: Some((roles.stack_pointer, roles.call_bytes())),
            rules: pushed.into_iter().collect(),
            remembered: Vec::new(),
        }
    }

    fn rule(&self, reg: Reg) -> Option<Rule> {
        self.rules.iter().find(|(own, _)| *own == reg).map(|&(_, rule)| rule)
    }

    pub fn follow(&mut self, f: &Function, tracked: &Tracked, directive: Operand) {
        let (Cfi { offset, kind, reg, other }, roles) = (cfi::read(f, directive), tracked.roles);
        // DWARF has one number for a register of any width, and LLVM spells it as the narrowest.
        let whole = |reg| {
            let mut known =
                [roles.stack_pointer].into_iter().chain(tracked.saved.iter().copied()).chain(members(f, roles.general));
            known.find(|&own| reg != Reg::NONE && f.target().overlap(own, reg)).unwrap_or(reg)
        };
        let (reg, cfa) = (whole(reg), self.cfa);
        let rule = match kind {
            CfiKind::OFFSET => Some(Rule::AtOffset(offset)),
            CfiKind::REL_OFFSET => Some(cfa.map_or(Rule::Lost, |(_, distance)| Rule::AtOffset(offset - distance))),
            CfiKind::REGISTER => Some(Rule::InRegister(whole(other))),
            CfiKind::UNDEFINED => Some(Rule::Lost),
            CfiKind::RESTORE => Self::on_entry(roles).rule(reg),
            CfiKind::SAME_VALUE => None,
            CfiKind::REMEMBER_STATE => return self.remembered.push(Self { remembered: Vec::new(), ..self.clone() }),
            CfiKind::RESTORE_STATE => {
                return self.remembered.pop().into_iter().for_each(|row| (self.cfa, self.rules) = (row.cfa, row.rules));
            }
            _ => {
                self.cfa = match kind {
                    CfiKind::DEF_CFA => Some((reg, offset)),
                    CfiKind::DEF_CFA_REGISTER => cfa.map(|(_, distance)| (reg, distance)),
                    CfiKind::DEF_CFA_OFFSET => cfa.map(|(base, _)| (base, offset)),
                    CfiKind::ADJUST_CFA_OFFSET => cfa.map(|(base, distance)| (base, distance + offset)),
                    CfiKind::ESCAPE => None,
                    _ => cfa,
                };
                return;
            }
        };
        self.rules.retain(|(own, _)| *own != reg);
        self.rules.extend(rule.map(|rule| (reg, rule)));
    }
}

impl State {
    /// What the directives add to `reg` to get the CFA, if they count from it.
    pub fn cfa_offset_from(&self, reg: Reg) -> Option<i64> {
        self.table.cfa.filter(|&(base, _)| base == reg).map(|(_, distance)| distance)
    }

    /// Whether the directives say that a register holds a value that the caller wants back.
    pub fn must_describe(&self, reg: Reg) -> bool {
        self.tracked.saved.contains(&reg) && self.table.rule(reg).is_none()
    }

    /// The registers that the directives are wrong about. The stack pointer stands for the CFA.
    fn misdescribed(&self) -> impl Iterator<Item = Reg> {
        let cfa = self.table.cfa.filter(|&(base, distance)| self.distance_to_cfa(base) != Some(distance));
        let is_wrong = |&reg: &Reg| match self.table.rule(reg) {
            Some(Rule::AtOffset(offset)) => !self.slots.contains(&(offset, reg)),
            Some(Rule::InRegister(holder)) => self.value(holder) != Some(Value::Callers(reg)),
            Some(Rule::Lost) => false,
            None => self.value(reg) != Some(Value::Callers(reg)) && !self.tracked.reserved.contains(&reg),
        };
        let saved = self.tracked.saved.iter().copied().filter(move |reg| self.table.cfa.is_some() && is_wrong(reg));
        cfa.map(|_| self.tracked.roles.stack_pointer).into_iter().chain(saved)
    }

    fn explain(&self, f: &Function, reg: Reg) -> String {
        let (roles, name) = (self.tracked.roles, f.reg_name(reg));
        if let Some((base, distance)) = self.table.cfa.filter(|_| reg == roles.stack_pointer) {
            let truth = self
                .distance_to_cfa(base)
                .map_or("that register has changed".into(), |own| format!("it is at {own:+}"));
            return format!("it puts the caller's frame at {}{distance:+}, and {truth}", f.reg_name(base));
        }
        let what = if reg == roles.link { "the return address".into() } else { format!("the caller's {name}") };
        match self.table.rule(reg) {
            Some(Rule::AtOffset(offset)) => format!("it puts {what} at CFA{offset:+}, which holds something else"),
            _ => format!("it leaves {what} in a register that has been overwritten"),
        }
    }
}

fn is_directive(f: &Function, inst: Inst, kind: Option<CfiKind>) -> bool {
    let is_of_kind = |&operand: &Operand| kind.is_none_or(|kind| cfi::read(f, operand).kind == kind);
    f.inst(inst).opcode == Opcode::CFI_INSTRUCTION && f.operands(inst).iter().any(is_of_kind)
}

/// Calls `found` with the state before each instruction at which the directives are wrong, and the register concerned.
fn find_mismatches(f: &Function, mut found: impl FnMut(Inst, Reg, &State)) {
    let Ok(Analysis { tracked, entering, .. }) = Analysis::of(f) else { return };
    // The assembler reads the directives in layout order. Until the end, LLVM still mends them to follow the edges, and
    // but for x86 it leaves a `restore_state` once it has.
    let has_restore = || f.all_insts().any(|inst| is_directive(f, inst, Some(CfiKind::RESTORE_STATE)));
    let follows_edges = !f.is_final() && (tracked.roles.cpu == Cpu::X86 || !has_restore());
    let mut in_layout = Table::on_entry(tracked.roles);
    for block in f.blocks() {
        let is_reached = entering[block.index()].is_some();
        let mut state = entering[block.index()].clone().unwrap_or_else(|| State::unknown(&tracked));
        if !follows_edges {
            state.table = in_layout;
        }
        for inst in f.insts(block) {
            if is_reached && !f.opcode_info(inst).properties.has(Properties::META) {
                state.misdescribed().for_each(|reg| found(inst, reg, &state));
            }
            state.step(f, inst);
        }
        in_layout = state.table;
    }
}

/// Whether an instruction lies among harmless new ones, between one of LLVM's and the directive that describes that.
fn awaits_directive(f: &Function, inst: Inst, is_old: impl Fn(Inst) -> bool) -> bool {
    const FARTHEST: usize = 64;
    let Ok(tracked) = Roles::of(f).map(|roles| Tracked::of(f, roles)) else { return false };
    let first_of = |mut block: Block| {
        (0..FARTHEST).find_map(|_| {
            f.block(block)
                .first
                .get()
                .or_else(|| f.block_detail(block).successors.first().map(|&next| block = next).and(None))
        })
    };
    let next = |&inst: &Inst| {
        f.inst(inst).next.get().or_else(|| first_of(*f.block_detail(f.inst(inst).block).successors.first()?))
    };
    let is_harmless = |inst| !f.operands(inst).iter().any(|it| it.is_def() && tracked.overlaps(f, Reg(it.id)));
    let mut later = std::iter::successors(Some(inst), next).take(FARTHEST);
    later.find(|&it| is_old(it) || !is_harmless(it)).is_some_and(|it| is_old(it) && is_directive(f, it, None))
}

/// Checks that edits have not made a function's unwind info wrong anywhere that it was right.
///
/// # Errors
/// The first instruction at which they have.
pub fn check_unwind_info(f: &Function, since: Checkpoint) -> Result<(), Fault> {
    let has_table = || {
        let is_asked_for = f.attribute("uwtable").is_some() || f.attribute("nounwind").is_none();
        f.attribute("naked").is_none() && (is_asked_for || f.all_insts().any(|inst| is_directive(f, inst, None)))
    };
    if !f.is_frame_laid_out()
        || f.target().object_format() == Some(ObjectFormat::Coff)
        || !disturbs_frame(f, since)
        || !has_table()
    {
        return Ok(());
    }
    // LLVM's own directives are right only at calls, unless it is asked for more.
    let inherited = std::cell::LazyCell::new(|| {
        let (mut input, mut wrong) = (f.clone(), HashSet::new());
        input.roll_back(since);
        find_mismatches(&input, |inst, reg, _| _ = wrong.insert((inst, reg)));
        (input, wrong)
    });
    let mut first = None;
    find_mismatches(f, |inst, reg, state| {
        if first.is_some() {
            return;
        }
        let (input, wrong) = &*inherited;
        let is_old = |&inst: &Inst| input.contains(inst) && !input.opcode_info(inst).properties.has(Properties::META);
        let nearest = std::iter::successors(Some(inst), |&inst| f.inst(inst).next.get()).find(is_old);
        if awaits_directive(f, inst, |inst| input.contains(inst)) {
            return;
        }
        // Code that a pass has rebuilt, or put in a block of its own, has no old neighbour to go by.
        if nearest.map_or_else(|| !wrong.iter().any(|&(_, own)| own == reg), |old| !wrong.contains(&(old, reg))) {
            let message = format!("the unwind info no longer matches the code: {}", state.explain(f, reg));
            first = Some(Fault { block: f.inst(inst).block, inst: Some(inst), message });
        }
    });
    first.map_or(Ok(()), Err)
}
