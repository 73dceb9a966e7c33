//! Applies rules until none matches. It is driven step by step, since the pass is asked about each match and may read
//! the function meanwhile.

use super::matcher::is_live_after;
use super::{Match, Purpose, Rule, Rules, Term};
use mirplug_abi::*;
use mirplug_idioms::Emitter;
use mirplug_ir::{EditError, Function, NewInst, refuse};
use smallvec::SmallVec;
use std::collections::HashSet;

type Result<T = ()> = std::result::Result<T, EditError>;

/// More rewrites than this for each instruction mean that rules undo each other.
const MOST_REWRITES: usize = 64;

pub(crate) struct Driver<'r> {
    rules: &'r Rules,
    pending: Vec<Inst>,
    root: Inst,
    /// The next rule and way to try on the root.
    next: (usize, u32),
    rewrites_left: usize,
    unkilled: HashSet<VReg>,
    /// How often each rule has been applied.
    pub counts: Vec<u64>,
}

struct Values<'a> {
    captures: &'a [Operand],
    computed: &'a [i64],
    /// That of the root, which every generic value in a result has.
    like: VRegRecord,
}

impl<'r> Driver<'r> {
    pub fn new(rules: &'r Rules, f: &Function) -> Result<Self> {
        if !f.is_ssa() || !std::ptr::eq(rules.target, f.target()) || rules.all.iter().any(|rule| rule.result.is_none())
        {
            return refuse("rules need SSA form, the target that they were made for, and a `=>` each");
        }
        let is_wanted = |&inst: &Inst| rules.all.iter().any(|rule| rule.is_for(f.inst(inst).opcode));
        let mut pending: Vec<Inst> =
            f.flow().order.iter().flat_map(|&block| f.insts(block)).filter(is_wanted).collect();
        pending.reverse();
        let (rewrites_left, counts) = (MOST_REWRITES * (f.inst_count() + 1), vec![0; rules.all.len()]);
        Ok(Self { rules, pending, root: Inst::NONE, next: (0, 0), rewrites_left, unkilled: HashSet::new(), counts })
    }

    /// The next match, with its rule's number and its root.
    pub fn find(&mut self, f: &Function) -> Option<(usize, Inst, Match)> {
        loop {
            let (index, way) = self.next;
            let Some(rule) = self.rules.all.get(index).filter(|_| f.contains(self.root)) else {
                (self.root, self.next) = (self.pending.pop()?, (0, 0));
                continue;
            };
            let is_for_root = rule.is_for(f.inst(self.root).opcode);
            self.next = if is_for_root && way + 1 < rule.way_count() { (index, way + 1) } else { (index + 1, 0) };
            if let Some(found) = is_for_root.then(|| rule.try_way(f, self.root, way, Purpose::Rewrite)).flatten() {
                return Some((index, self.root, found));
            }
        }
    }

    /// Rewrites the last match, unless its result cannot stand there.
    pub fn rewrite(&mut self, f: &mut Function, stage: Stage, index: usize, found: &Match, computed: &[i64]) -> Result {
        let (Rule { text, result: Some(result), .. }, root) = (&self.rules.all[index], self.root) else {
            return Ok(());
        };
        let to = f.operands(root)[0].vreg().unwrap_or_default();
        let values = Values { captures: &found.captures, computed, like: *f.vreg(to) };
        if !values.fits(f, root, result)
            || !values.keeps_its_inputs(f, result)
            || !values.places_symbols_rightly(f, result, &[&[root], &found.inner[..]].concat())
            || (values.operand(result).is_some_and(Operand::is_reg) && is_widened(f, to))
        {
            return Ok(());
        }
        let Some(left) = self.rewrites_left.checked_sub(1) else {
            return refuse(format_args!("the rules never come to an end; `{text}` is one of those that go round"));
        };
        for vreg in found.captures.iter().filter_map(|capture| capture.vreg()).filter(|&it| self.unkilled.insert(it)) {
            f.clear_kills(vreg)?;
        }
        self.pending.extend(f.chain(f.vreg(to).first_use).map(|(reader, _)| reader));
        let (before, at) = (f.inst(root).prev, Position { block: f.inst(root).block, before: root });
        let alias = values.operand(result).filter(|it| it.value == 0).and_then(Operand::vreg);
        let constraints = |own: &VRegRecord| (own.class, own.bank, own.ty);
        if let Some(alias) = alias.filter(|&alias| constraints(f.vreg(alias)) == constraints(&values.like)) {
            let renamed = |operand| Operand { id: Reg::from(alias).0, ..operand }.without_flags(RegFlags::KILLED);
            f.rewrite_chain(f.vreg(to).first_use, renamed)?;
            f.rewrite_chain(f.vreg(to).first_debug_use, renamed)?;
            f.erase(root)?;
        } else {
            values.build(&mut Emitter::new(f, at, stage)?, result, to)?;
            // The root stays, so that its debug number and labels do.
            let last = f.inst(root).prev;
            let operands = f.operands(last).to_vec();
            let new =
                NewInst { debug_location: f.inst(root).debug_location, ..NewInst::new(f.inst(last).opcode, &operands) };
            f.erase(last).and_then(|()| f.replace(root, &new))?;
            self.pending.extend(
                std::iter::successors(Some(root), |&inst| f.inst(inst).prev.get()).take_while(|&it| it != before),
            );
        }
        (self.rewrites_left, self.root) = (left, Inst::NONE);
        self.counts[index] += 1;
        found.inner.iter().try_for_each(|&inst| erase_if_unused(f, inst))
    }
}

/// `SUBREG_TO_REG` relies on its input's instruction to have cleared the upper bits, which another register's may not.
fn is_widened(f: &Function, vreg: VReg) -> bool {
    f.chain(f.vreg(vreg).first_use).any(|(reader, _)| match f.inst(reader).opcode {
        Opcode::COPY => f.operands(reader)[0].vreg().is_some_and(|copy| is_widened(f, copy)),
        opcode => opcode == Opcode::SUBREG_TO_REG,
    })
}

fn erase_if_unused(f: &mut Function, inst: Inst) -> Result {
    let result = f.operands(inst)[0].vreg().map(|vreg| *f.vreg(vreg));
    let Some(result) = result.filter(|result| f.contains(inst) && result.first_use == Slot::NONE) else {
        return Ok(());
    };
    f.rewrite_chain(result.first_debug_use, |_| Operand::read(Reg::NONE)).and_then(|()| f.erase(inst))
}

impl Values<'_> {
    /// None for an instruction.
    fn operand(&self, term: &Term) -> Option<Operand> {
        match *term {
            Term::Operand(index) | Term::Constant(index) => Some(self.captures[index]),
            Term::Computed(index) => Some(Operand::imm(self.computed[index])),
            Term::Literal(value) => Some(Operand::imm(value)),
            Term::Register(reg) => Some(Operand::read(reg)),
            Term::Inst { .. } | Term::Anything => None,
        }
    }

    fn is_scalar(&self) -> bool {
        self.like.ty.kind == TypeKind::SCALAR && !self.like.ty.is_vector() && (1..=64).contains(&self.like.ty.size)
    }

    /// Whether each immediate fits its field, and no register that is still needed is overwritten.
    fn fits(&self, f: &Function, root: Inst, term: &Term) -> bool {
        let Term::Inst { opcode, inputs, .. } = term else {
            return self.like.ty.is_none() || self.is_scalar() || self.operand(term).is_some_and(Operand::is_reg);
        };
        let (target, info) = (f.target(), f.target().opcode_info(*opcode));
        let is_in_range = |(input, index): (&Term, usize)| {
            self.operand(input).and_then(Operand::as_imm).is_none_or(|value| target.field_holds(*opcode, index, value))
        };
        !target.implicit_defs(info).iter().any(|&reg| is_live_after(f, root, reg))
            && inputs.iter().zip(1..).all(is_in_range)
            && inputs.iter().all(|input| self.fits(f, root, input))
    }

    /// Whether no inner instruction overwrites a physical register that the result reads.
    fn keeps_its_inputs(&self, f: &Function, result: &Term) -> bool {
        let (target, all) = (f.target(), result.parts());
        let info =
            |term: &&Term| if let Term::Inst { opcode, .. } = term { Some(target.opcode_info(*opcode)) } else { None };
        let named = all.iter().filter_map(|term| self.operand(term)?.reg()).filter(|reg| reg.is_physical());
        let read: Vec<Reg> =
            all.iter().filter_map(info).flat_map(|it| target.implicit_uses(it)).copied().chain(named).collect();
        let mut written = all[1..].iter().filter_map(info).flat_map(|it| target.implicit_defs(it));
        !written.any(|&reg| read.iter().any(|&other| target.overlap(reg, other)))
    }

    /// A stack object or a symbol can stand only where LLVM has put it: at that operand of that opcode.
    fn places_symbols_rightly(&self, f: &Function, result: &Term, matched: &[Inst]) -> bool {
        let is_symbol = |operand: &Operand| !operand.is_reg() && operand.as_imm().is_none();
        let is_right = |term: &Term| match term {
            Term::Inst { opcode, inputs, .. } if opcode.target_index().is_some() => {
                inputs.iter().zip(1..).all(|(input, index)| {
                    let was_there = |symbol| {
                        matched
                            .iter()
                            .any(|&it| f.inst(it).opcode == *opcode && f.operands(it).get(index) == Some(&symbol))
                    };
                    self.operand(input).filter(is_symbol).is_none_or(was_there)
                })
            }
            _ => true,
        };
        !self.operand(result).is_some_and(|it| is_symbol(&it)) && result.parts().into_iter().all(is_right)
    }

    fn build(&self, out: &mut Emitter, term: &Term, to: VReg) -> Result {
        let Term::Inst { opcode, inputs, .. } = term else {
            let operand = self.operand(term).unwrap_or(Operand::imm(0));
            return match operand.as_imm() {
                Some(value) if self.is_scalar() => {
                    out.constant(to.into(), Operand::integer(self.like.ty.size, value).value)
                }
                Some(value) => out.constant(to.into(), value),
                None => out.insert(Opcode::COPY, &[Operand::def(to), operand], &[]).map(drop),
            };
        };
        let (target, mut operands) = (out.f.target(), SmallVec::<[Operand; 8]>::from_slice(&[Operand::def(to)]));
        let (info, like) = (target.opcode_info(*opcode), self.like);
        for (input, index) in inputs.iter().zip(1..) {
            let is_typed = target.operand_infos(info).get(index).is_some_and(|wanted| wanted.role == Role::TYPED);
            operands.push(match self.operand(input) {
                Some(number) if *opcode == Opcode::G_CONSTANT && self.is_scalar() => {
                    Operand::integer(like.ty.size, number.value)
                }
                Some(operand) if !is_typed || operand.is_reg() => operand,
                _ => {
                    let made_by =
                        if let Term::Inst { opcode, .. } = input { target.opcode_info(*opcode) } else { info };
                    let class =
                        target.operand_infos(made_by).get(0).and_then(|result| target.operand_class(result).get());
                    let vreg = match class {
                        Some(class) => out.f.new_vreg(class, Bank::NONE, Type::NONE)?,
                        None => out.f.new_vreg(like.class, like.bank, like.ty)?,
                    };
                    self.build(out, input, vreg).map(|()| Operand::read(vreg))?
                }
            });
        }
        let dead = RegFlags::IMPLICIT | RegFlags::DEAD;
        operands.extend(target.implicit_defs(info).iter().map(|&reg| Operand::def(reg).with_flags(dead)));
        out.insert(*opcode, &operands, &[]).map(drop)
    }
}
