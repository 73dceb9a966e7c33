//! What the readers of an erased instruction's results get instead.

use super::body::Edited;
use mirplug_abi::*;
use mirplug_ir::{Function, NewInst, refuse};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum StandIn {
    /// An undefined value. That fits anywhere, but can hide a miscompile.
    Undefined,
    /// A register that the function is given, or else a constant.
    Defined,
    /// One of the instruction's own inputs.
    Input,
    /// The function's first value of that kind. A register that is written more than once keeps what it had.
    Earlier,
}

/// Whether an instruction is as simple as a stand-in, so that nothing is gained by putting one in its place.
pub(super) fn is_leaf(f: &Function, inst: Inst) -> bool {
    use Opcode as Op;
    match (f.inst(inst).opcode, f.operands(inst)) {
        (Op::COPY, [to, from]) => to.vreg().is_some() && from.vreg().is_none(),
        (Op::IMPLICIT_DEF | Op::G_IMPLICIT_DEF | Op::G_POISON | Op::G_CONSTANT | Op::G_FCONSTANT, _) => true,
        _ => false,
    }
}

pub(super) struct StandIns {
    kind: StandIn,
    /// The physical registers that the function names, found when first needed.
    taken: Option<Vec<Reg>>,
}

impl StandIns {
    pub fn new(kind: StandIn) -> Self {
        Self { kind, taken: None }
    }

    /// Makes it safe to erase `inst`, or else changes nothing and says so.
    pub fn replace_results(&mut self, f: &mut Function, inst: Inst) -> bool {
        let results = f.operands(inst).iter().copied().filter(|&operand| operand.is_def() && is_read(f, inst, operand));
        let start = f.checkpoint();
        let outcome = Vec::from_iter(results).into_iter().try_for_each(|result| self.replace(f, inst, result));
        outcome.inspect_err(|_| f.roll_back(start)).is_ok()
    }

    fn replace(&mut self, f: &mut Function, inst: Inst, result: Operand) -> Edited {
        let value = result.vreg().filter(|_| f.is_ssa());
        match (self.kind, value) {
            (StandIn::Input, Some(value)) => {
                let inputs = f.operands(inst).iter().filter(|operand| operand.is_use());
                let inputs = Vec::from_iter(inputs.filter_map(|operand| operand.vreg()));
                substitute(f, value, inputs.into_iter().find(|&input| is_alike(f, input, value)))
            }
            (StandIn::Earlier, Some(value)) => {
                let earlier = f.blocks().take(1).flat_map(|entry| f.insts(entry)).take_while(|&other| other != inst);
                let defs = earlier.flat_map(|other| f.operands(other)).filter(|operand| is_live_def(operand));
                let first = defs.filter_map(|def| def.vreg()).find(|&other| is_alike(f, other, value));
                substitute(f, value, first)
            }
            (StandIn::Earlier, None) => keep_old_value(f, inst, Reg(result.id)),
            _ if is_leaf(f, inst) => refuse("it is a stand-in already"),
            (StandIn::Defined, Some(value)) => self.define(f, inst, value),
            (StandIn::Undefined, _) => {
                let opcode = if f.type_of(result).is_none() { Opcode::IMPLICIT_DEF } else { Opcode::G_IMPLICIT_DEF };
                let result = Operand { tie: 0, ..result.without_flags(RegFlags::IMPLICIT | RegFlags::EARLY_CLOBBER) };
                f.insert(place_for(f, inst), &NewInst::new(opcode, &[result])).map(drop)
            }
            (StandIn::Defined | StandIn::Input, None) => refuse("this register is no SSA value"),
        }
    }

    fn define(&mut self, f: &mut Function, inst: Inst, value: VReg) -> Edited {
        let VRegRecord { ty, class, .. } = *f.vreg(value);
        if ty == Type::scalar(ty.size) {
            let operands = [Operand::def(value), Operand::integer(ty.size, 1)];
            return f.insert(place_for(f, inst), &NewInst::new(Opcode::G_CONSTANT, &operands)).map(drop);
        }
        let (Some(entry), Some(source)) = (f.blocks().next(), self.source_in(f, class)) else {
            return refuse("no register can hold it");
        };
        let start = Position { block: entry, before: f.block(entry).first };
        f.insert(start, &NewInst::new(Opcode::COPY, &[Operand::def(value), Operand::read(source)]))?;
        add_live_in(f, entry, source)
    }

    /// A register of `class`. One that the function does not name yet holds a value that is unlike any other.
    fn source_in(&mut self, f: &Function, class: RegClass) -> Option<Reg> {
        let taken = self.taken.get_or_insert_with(|| {
            let named = f.all_insts().flat_map(|inst| f.operands(inst)).filter_map(|operand| operand.reg());
            let mut named = Vec::from_iter(named.filter(|reg| reg.is_physical()));
            named.sort_unstable();
            named.dedup();
            named
        });
        let target = f.target();
        let given = f.blocks().take(1).flat_map(|entry| &f.block_detail(entry).live_ins).map(|live| live.reg);
        let all = given.chain((1..target.count(Namespace::REGISTER)).map(Reg));
        let members = Vec::from_iter(all.filter(|&reg| target.class_contains(class, reg) && !is_reserved(f, reg)));
        let fresh = members.iter().copied().find(|&reg| !taken.iter().any(|&other| target.overlap(reg, other)));
        taken.extend(fresh);
        fresh.or(members.first().copied())
    }
}

fn add_live_in(f: &mut Function, block: Block, reg: Reg) -> Edited {
    let others = f.block_detail(block).live_ins.iter().copied().filter(|live| live.reg != reg);
    f.set_live_ins(block, others.chain([LiveIn { reg, lanes: u64::MAX }]).collect())
}

fn is_live_def(operand: &Operand) -> bool {
    operand.is_def() && !operand.reg_flags().has(RegFlags::DEAD)
}

fn is_reserved(f: &Function, reg: Reg) -> bool {
    f.convention().is_some_and(|convention| convention.reserves(reg))
}

/// Whether another instruction may read what `inst` writes to `result`.
fn is_read(f: &Function, inst: Inst, result: Operand) -> bool {
    let (reg, InstRecord { block, next, .. }) = (Reg(result.id), *f.inst(inst));
    match result.vreg() {
        Some(vreg) => f.chain(f.vreg(vreg).first_use).any(|(reader, _)| reader != inst),
        None if !reg.is_physical() || !is_live_def(&result) || is_reserved(f, reg) => false,
        None => f.register_state(Position { block, before: next }, reg).has(RegState::LIVE),
    }
}

fn is_alike(f: &Function, one: VReg, other: VReg) -> bool {
    let kind = |vreg| (f.vreg(vreg).ty, f.vreg(vreg).class, f.vreg(vreg).bank);
    one != other && kind(one) == kind(other)
}

/// Where a stand-in for `inst` goes: in its place, but after any phi and before any terminator.
fn place_for(f: &Function, inst: Inst) -> Position {
    let InstRecord { block, opcode, .. } = *f.inst(inst);
    let ends_block = |&inst: &Inst| f.opcode_info(inst).properties.has(Properties::TERMINATOR);
    let before = if opcode.is_phi() {
        f.insts(block).find(|&other| !f.inst(other).opcode.is_phi())
    } else if ends_block(&inst) {
        f.insts(block).find(ends_block)
    } else {
        Some(inst)
    };
    Position { block, before: before.unwrap_or(Inst::NONE) }
}

fn substitute(f: &mut Function, old: VReg, new: Option<VReg>) -> Edited {
    let Some(new) = new else { return refuse("there is no such value") };
    f.rewrite_chain(f.vreg(old).first_use, |operand| Operand { id: Reg::from(new).0, ..operand })?;
    f.clear_kills(new)
}

/// Makes what `reg` holds before `inst` last beyond it.
fn keep_old_value(f: &mut Function, inst: Inst, reg: Reg) -> Edited {
    let (block, target) = (f.inst(inst).block, f.target());
    let covers = |whole: Reg| {
        let has_each_unit = || target.units_of(reg).iter().all(|unit| target.units_of(whole).contains(unit));
        whole == reg || (reg.is_physical() && has_each_unit())
    };
    let mut earlier = f.inst(inst).prev;
    while earlier != Inst::NONE {
        let operands = f.operands(earlier).to_vec();
        for (index, &operand) in (0..).zip(&operands) {
            if operand.reg().is_some_and(|other| other == reg || target.overlap(other, reg)) {
                f.set_operand(earlier, index, operand.without_flags(RegFlags::KILLED | RegFlags::DEAD))?;
            }
        }
        if operands.iter().any(|operand| operand.is_def() && covers(Reg(operand.id))) {
            return Ok(());
        } else if reg.is_physical() && operands.iter().any(|operand| operand.kind == OperandKind::REGISTER_MASK) {
            return refuse("a call may have overwritten it");
        }
        earlier = f.inst(earlier).prev;
    }
    if f.block_detail(block).live_ins.iter().any(|live| covers(live.reg)) {
        Ok(())
    } else if reg.is_physical() && f.block(block).prev == Block::NONE {
        add_live_in(f, block, reg)
    } else {
        refuse("it may hold nothing")
    }
}
